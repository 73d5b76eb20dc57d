"""The jobs that `init --ci` and `team init` write, for GitHub and for GitLab. No host is contacted."""

import json
import os
import subprocess
import sys

import pytest
import yaml

from postil.model.errors import BadCall
from postil.store import ci_files, hosts
from postil.store.git import Git
from tests.editors import tools
from tests.project import Project

PATH = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"
URL = "git+https://git.invalid/postil.git@v1"


def hosted(project, url):
    project.commit()
    project.git("remote", "add", "origin", url)
    return project


def run_job(project, job, **environment):
    """Run a GitLab job's script as its runner does, but for the install."""
    script = "\n".join(each for each in job["script"] if "pip install" not in each)
    status = subprocess.call(
        ["bash", "-ec", script], cwd=project.root, env=os.environ | {"PATH": PATH} | environment
    )
    return status, json.loads((project.root / job["artifacts"]["reports"]["codequality"]).read_text())


@pytest.mark.parametrize(
    ("given", "installs"),
    [
        ("git@git.invalid:org/postil.git", "git+ssh://git@git.invalid/org/postil.git"),
        ("git@git.invalid:postil.git@v2", "git+ssh://git@git.invalid/postil.git@v2"),
        ("ssh://git@git.invalid:2222/org/postil.git", "git+ssh://git@git.invalid:2222/org/postil.git"),
        ("https://git.invalid/postil.git", "git+https://git.invalid/postil.git"),
        ("https://git.invalid/org/postil", "git+https://git.invalid/org/postil"),
        (URL, URL),
        (
            "https://files.invalid/postil-1-py3-none-any.whl",
            "https://files.invalid/postil-1-py3-none-any.whl",
        ),
        ("tools/postil", "./tools/postil"),
    ],
)
def test_an_address_becomes_one_that_pip_takes(project, given, installs):
    source = ci_files.source(project.root, given)
    assert source.requirement == installs
    assert ("CI needs" in (source.advice or "")) == installs.startswith("git+")


def test_a_url_with_a_password_is_refused(project):
    with pytest.raises(BadCall, match="credential"):
        ci_files.source(project.root, "https://me:" + "invented" + "@git.invalid/postil.git")


def test_an_install_from_a_checkout_becomes_its_remote_at_its_commit(project, tmp_path, monkeypatch):
    checkout = Project(tmp_path / "postil")
    checkout.write("pyproject.toml", "")
    commit = checkout.commit()
    monkeypatch.setattr(ci_files, "installed_from", lambda: str(checkout.root))
    lost = ci_files.source(project.root, None)
    assert str(checkout.root) not in lost.requirement and "cannot run yet" in lost.advice
    checkout.git("remote", "add", "origin", "https://me:" + "invented" + "@git.invalid/org/postil.git")
    source = ci_files.source(project.root, None)
    assert source.requirement == f"git+https://git.invalid/org/postil.git@{commit}"
    assert f"Push {commit[:10]}" in source.advice and "private" in source.advice
    checkout.git("update-ref", "refs/remotes/origin/main", commit)
    assert "Push" not in ci_files.source(project.root, None).advice


@pytest.mark.parametrize(
    ("url", "sign", "page"),
    [
        (
            "git@gitlab.acme.invalid:ops/sub/books.git",
            None,
            "gitlab.acme.invalid/ops/sub/books/-/merge_requests/new?",
        ),
        (
            "https://git.acme.invalid/ops/books",
            ".gitlab-ci.yml",
            "git.acme.invalid/ops/books/-/merge_requests/new?",
        ),
        (
            "git@github.acme.invalid:ops/books.git",
            ".gitlab-ci.yml",
            "github.acme.invalid/ops/books/compare/postil/x",
        ),
        ("https://git.acme.invalid/ops/books", None, None),
    ],
)
def test_the_host_is_told_by_its_name_or_by_the_repositorys_files(project, url, sign, page):
    if sign:
        project.write(sign, "")
    found = hosts.new_request(Git(hosted(project, url).root), "postil/x")
    assert found.startswith(f"https://{page}") if page else found is None


def test_gitlab_gets_a_job_that_fails_on_drift_and_leaves_a_report(project):
    project.write("pay.py", "def pay():\n    return 1\n")
    project.open().remember("Pay once", anchors=["pay.py#pay"], kind="decision")
    hosted(project, "git@gitlab.invalid:acme/shop.git").run("init", "--install", URL, "--owners", "@ops")
    assert (
        not (project.root / ".github").exists()
        and "@ops" in (project.root / ".gitlab/CODEOWNERS").read_text()
    )
    (include,) = yaml.safe_load((project.root / ".gitlab-ci.yml").read_text())["include"]
    job = yaml.safe_load((project.root / include["local"]).read_text())["postil"]
    assert URL in job["script"][0]
    base = project.commit()
    assert run_job(project, job) == (0, [])
    project.write("pay.py", "def pay():\n    return 2\n")
    project.commit()
    status, issues = run_job(project, job, CI_MERGE_REQUEST_DIFF_BASE_SHA=base)
    assert status == 1 and issues[0]["severity"] == "major"
    assert issues[0]["check_name"] == "postil/anchor-changed"
    assert {"path": "pay.py", "lines": {"begin": 1}} in [each["location"] for each in issues]
    assert len({each["fingerprint"] for each in issues}) == len(issues)


def test_a_pipeline_that_exists_is_kept_and_told_what_it_needs(project):
    pipeline = project.write(".gitlab-ci.yml", "build:\n  script: make\n")
    assert "local: .gitlab/ci/postil.yml" in project.run("init", "--install", URL).stdout
    assert pipeline.read_text() == "build:\n  script: make\n"


def test_an_unknown_host_is_named(project):
    assert "--host gitlab" in hosted(project, "git@git.invalid:shop.git").run("init", "--ci").stderr


def test_a_teams_repository_on_gitlab(project):
    hosted(project, "https://gitlab.invalid/acme/playbooks.git")
    project.run("team", "init", "--owner", "@ops", "--install", URL)
    assert not (project.root / ".github").exists()
    assert "\n* @ops\n" in (project.root / ".gitlab/CODEOWNERS").read_text()
    assert (project.root / ".gitlab/merge_request_templates/Default.md").exists()
    job = yaml.safe_load((project.root / ".gitlab/ci/postil.yml").read_text())["memories"]
    project.memory("lessons/broken", "Text.\n", tags="[db")
    status, issues = run_job(project, job)
    assert (status, issues[0]["location"]["path"]) == (1, ".postil/lessons/broken.md")


def test_a_teams_workflow_installs_without_variables_which_forks_lack(project):
    project.open().teams.start(project.root, host="github", install=URL)
    workflow = (project.root / ".github/workflows/postil.yml").read_text()
    assert f'pip install "{URL}"' in workflow and "${{" not in workflow


def test_a_merge_queue_is_compared_with_the_target_branch(project):
    project.write("pay.py", "def pay():\n    return 1\n")
    project.open().remember("Pay once", anchors=["pay.py#pay"], kind="decision")
    project.run("init", "--install", URL, "--host", "github")
    project.git("update-ref", "refs/remotes/origin/main", project.commit())
    project.git("switch", "-qc", "queue")
    project.git("branch", "-D", "main")
    project.write("pay.py", "def pay():\n    return 2\n")
    project.commit("The entry ahead in the queue")
    project.commit("This entry")
    job = yaml.safe_load((project.root / ".github/workflows/postil.yml").read_text())["jobs"]["postil"]
    assert "merge_group.base_ref" in job["env"]["BASE"]
    script = next(step["run"] for step in job["steps"] if step.get("run", "").startswith("postil"))
    environment = os.environ | {"PATH": PATH, "BASE": "refs/heads/main"}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=project.root, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1 and "anchor-changed" in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["project", "team"])
def test_the_jobs_pass_actionlint_and_gitlabs_schema(project, kind):
    actionlint = tools._from_conda_forge(
        "actionlint", "actionlint", tools.TOOLS / "actionlint/bin/actionlint"
    )
    schemas = tools.TOOLS / "check-jsonschema/bin/check-jsonschema"
    tools._from_conda_forge("check-jsonschema", "check-jsonschema", schemas)
    for host in ("github", "gitlab"):
        project.run(*(["team"] * (kind == "team")), "init", "--host", host, "--install", URL)
    for command in (
        [actionlint, ".github/workflows/postil.yml"],
        [schemas, "--builtin-schema", "vendor.gitlab-ci", ".gitlab-ci.yml", ".gitlab/ci/postil.yml"],
    ):
        done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
