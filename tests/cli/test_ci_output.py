"""The command's output, and the templates that call it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from postil.store.templates import shipped
from tests.review.shop import anchored, change

HOSTILE = '"</table> ![x](https://evil.invalid/x) [y](command:z) | @all \\e[2J \\n::error::forged"'
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture
def drifted(project):
    anchored(project, "a,b", kind="decision", title=HOSTILE)
    project.commit()
    project.git("switch", "-qc", "work")
    change(project, "+ 1", "+ 2  # ``` \x1b[2J")
    return project


def test_json_and_exit_status(drifted):
    (problem,) = drifted.json("check", status=1)["problems"]
    assert (problem["code"], problem["anchor"], problem["line"]) == ("anchor-changed", "pay.py#refresh", 5)
    drifted.write(".postil/config.toml", 'check = "warning"')
    assert "1 warning in 1 memory" in drifted.run("check").stdout
    drifted.run("check", "--strict", status=1)


def test_annotations_are_one_line_each(drifted):
    rows = drifted.run("check", "--base", "main", "--format", "github", status=1).stdout.splitlines()
    assert [row.partition(",title=")[0] for row in rows[:-1]] == [
        "::error file=pay.py,line=2",
    ]


def test_an_annotation_keeps_its_files_name(project):
    project.memory("100%  sure", "[[nothing]]")
    assert "file=.postil/100%25  sure.md," in project.run("check", "--format", "github").stdout


def test_a_summary_is_never_too_long_for_github(project):
    for name in range(20):
        project.memory(f"links{name}", "".join(f"[[{'ü' * 150}{number}]]\n" for number in range(200)))
    summary = project.run("check", "--format", "markdown").stdout
    assert len(summary.encode()) < 2**20 and "cut short" in summary[-100:]


def test_hostile_text_stays_text(drifted):
    drifted.memory("playbooks/p", "1. <b>Go</b>\n```sh\npsql postgres://app:" + "invented-pw@db.invalid\n```")
    drifted.run("confirm", "a,b")
    for form in ("text", "github", "markdown"):
        output = drifted.run("check", "--base", "main", "--format", form, status=1).stdout
        assert "\x1b" not in output and "\n::error::" not in output and "invented-pw" not in output
    html = MarkdownIt("commonmark").enable("table").render(output)
    assert not any(tag in html for tag in ("<img", "<a ", "<b>", "@all"))
    assert (html.count("</table>"), html.count("language-diff")) == (1, 2)


def test_the_workflows_steps_fail_a_merge_and_write_the_summary(drifted, tmp_path):
    drifted.commit()
    drifted.git("switch", "-q", "--detach", "main")
    drifted.git("merge", "-q", "--no-ff", "work", "-m", "Merge")
    job = yaml.safe_load(shipped("templates/ci/github-workflow.yml").read_text())["jobs"]["postil"]
    scripts = [step["run"] for step in job["steps"] if step.get("run", "").startswith("postil")]
    summary = tmp_path / "summary.md"
    environment = os.environ | {"PATH": PATH, "BASE": "HEAD^1", "GITHUB_STEP_SUMMARY": str(summary)}
    statuses = [subprocess.call(["bash", "-ec", each], cwd=drifted.root, env=environment) for each in scripts]
    assert statuses == [1, 0]
    assert "anchor-changed" in summary.read_text()


def test_the_hook_stops_only_the_commit_that_brings_drift(project):
    anchored(project, kind="decision")
    project.git("init", "-q")
    shutil.copy(shipped("templates/ci/pre-commit"), project.root / ".git/hooks/pre-commit")
    (project.root / ".git/hooks/pre-commit").chmod(0o755)
    project.git("add", "-A")
    project.git("commit", "-qm", "First", PATH=PATH)
    change(project, "+ 1", "+ 2")
    project.git("commit", "-qam", "Stopped", check=False, PATH=PATH)
    project.git("commit", "-qam", "Forced", "--no-verify")
    change(project, "* 2", "* 3")
    project.git("commit", "-qam", "Unrelated", PATH=PATH)
    assert project.git("log", "--format=%s").split() == ["Unrelated", "Forced", "First"]
