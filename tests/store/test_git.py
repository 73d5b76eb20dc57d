"""What Postil assumes of git, under users' settings and in unusual repositories."""

import os
import subprocess

import pytest

from postil.model.errors import BadCall, Refused
from postil.store.git import pathspec
from tests.project import Project
from tests.review.shop import CODE, anchored, change, check, found
from tests.teams.team import TeamRepository

SETTINGS = {
    "color.ui": "always",
    "color.grep": "always",
    "core.quotepath": "true",
    "core.autocrlf": "true",
    "core.abbrev": "5",
    "diff.noprefix": "true",
    "diff.renames": "copies",
    "diff.relative": "true",
    "diff.external": "false",
    "diff.autoRefreshIndex": "false",
    "format.pretty": "oneline",
    "grep.lineNumber": "true",
    "i18n.logOutputEncoding": "UTF-16",
    "log.decorate": "full",
    "log.follow": "true",
    "log.showRoot": "false",
    "log.showSignature": "true",
    "status.branch": "true",
    "status.showUntrackedFiles": "no",
    "submodule.recurse": "true",
}
ODD = ":(top)pä y*.py"


@pytest.fixture(autouse=True)
def home(isolated, monkeypatch):
    """Git before 2.32 finds the user's settings by this alone."""
    monkeypatch.setenv("HOME", os.path.dirname(os.environ["GIT_CONFIG_GLOBAL"]))


def configure(project, settings):
    for key, value in settings.items():
        project.git("config", "--file", os.environ["GIT_CONFIG_GLOBAL"], key, value)


def sign(project):
    """Give HEAD a signature, which `log.showSignature` then has something to say about."""
    header, _, message = project.git("cat-file", "commit", "HEAD").partition("\n\n")
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n \n none\n -----END PGP SIGNATURE-----"
    file = project.write(".git/signed", f"{header}\n{signature}\n\n{message}\n".encode())
    project.git("update-ref", "HEAD", project.git("hash-object", "-wt", "commit", str(file)))


def clone_of(project, *options):
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "-q", *options, project.root.as_uri(), "../clone")
    return Project(project.root.with_name("clone"))


def reviews(project):
    return {hit.memory.id: hit.review for hit in project.open().list().memories}


@pytest.mark.parametrize(
    ("settings", "environment"),
    [
        *(
            ({key: value}, {})
            for key, value in SETTINGS.items()
            if key.startswith(("color.ui", "i18n", "log.showS"))
        ),
        (SETTINGS, {}),
        ({}, {"GIT_DEFAULT_HASH": "sha256"}),
        ({}, {"GIT_DEFAULT_REF_FORMAT": "reftable"}),  # Gits before 2.45 ignore it.
        ({"init.defaultBranch": "trunk"}, {"GIT_ICASE_PATHSPECS": "1"}),
    ],
    ids=lambda given: "-".join(list(given)[:2]),
)
def test_answers_do_not_depend_on_the_users_git(project, monkeypatch, settings, environment):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    configure(project, {"init.defaultBranch": (base := settings.get("init.defaultBranch", "main"))})
    project.write(ODD, CODE + "# See [[rule]]\n")
    project.write("notes.txt", "Some notes\n")
    project.write("HEAD", "A file that is called like a ref\n")
    anchored(project, at=f"{ODD}#refresh")
    anchored(project, "notes", "notes.txt")
    anchored(project, "untouched", "pay.py")
    project.commit(date="2025-01-01T00:00:00Z")
    sign(project)
    project.git("pack-refs", "--all")
    project.git("switch", "-qc", "work")
    change(project, "+ 1", "+ 2", ODD)
    (project.root / "notes.txt").rename(project.root / "moved.txt")
    project.memory("new", "New\n")
    project.commit()
    sign(project)
    project.write("loose/file.txt", "Untracked\n")
    os.utime(project.root / "pay.py", (0, 0))
    configure(project, settings)

    index = (project.root / ".git/index").read_bytes()
    workspace, report = project.open(), check(project, base)
    assert [each.code for each in report.problems] == ["anchor-moved", "anchor-changed"]
    assert [each.memory.id for each in report.bearing] == ["notes", "rule"]
    assert reviews(project) == {"new": "proposed"} | dict.fromkeys(("rule", "notes", "untouched"), "merged")
    rule = workspace.show("rule")
    assert rule.memory.created.year == 2025
    assert "+    return token + 2" in rule.findings[0].diff
    assert [each.file for each in workspace.drafts.backlinks(rule.memory, {})] == [str(project.root / ODD)]
    assert {ODD, "loose/file.txt"} <= workspace.library.changed_files()
    assert (project.root / ".git/index").read_bytes() == index


def test_a_hooks_variables_do_not_lead_to_its_repository(project, tmp_path):
    anchored(project)
    project.commit()
    other = Project(tmp_path / "other")
    other.commit()
    names = {"GIT_DIR": "", "GIT_INDEX_FILE": "index", "GIT_OBJECT_DIRECTORY": "objects"}
    variables = {name: str(other.root / ".git" / below) for name, below in names.items()}
    assert project.json("show", "rule", **variables)["review"] == "merged"


@pytest.mark.parametrize("ref_format", ["files", "reftable"])
def test_a_workspace_in_a_worktree_sees_each_commit(project, tmp_path, monkeypatch, ref_format):
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", ref_format)
    project.commit()
    project.git("worktree", "add", "-q", "--detach", "../tree")
    with Project(tmp_path / "tree") as tree:
        anchored(tree)
        change(tree, "+ 1", "+ 2")
        workspace = tree.open()
        assert workspace.show("rule").review == "uncommitted"
        change(tree, "+ 2", "+ 1")
        commit = tree.commit()
        change(tree, "+ 1", "+ 2")
        hit = workspace.show("rule")
        assert (hit.review, bool(hit.findings[0].diff)) == ("proposed", True)
        project.git("merge", "-q", commit)
        assert workspace.show("rule").review == "merged"


def test_the_remote_may_have_any_name(project):
    project.memory("a", "One\n")
    project.commit()
    project.git("branch", "release")
    with clone_of(project, "--origin", "github") as clone:
        clone.memory("b", "Two\n")
        clone.commit()
        assert reviews(clone) == {"a": "merged", "b": "proposed"}
        assert [each.memory.id for each in check(clone, "release").added] == ["b"]
        with pytest.raises(BadCall, match="git fetch github next:refs/remotes/github/next"):
            check(clone, "github/next")


def test_a_tag_called_like_the_branch(project):
    project.commit()
    project.git("tag", "main")
    assert project.json("checkpoint", "Here")["git"]["branch"] == "main"


def test_a_branchs_files_after_criss_cross_merges(project):
    project.commit()
    project.git("branch", "work")
    ours = project.commit("Ours")
    project.git("switch", "-q", "work")
    theirs = project.commit("Theirs")
    for branch, other in (("main", theirs), ("work", ours)):
        project.git("switch", "-q", branch)
        project.git("merge", "-q", "-m", "Merge", other)
    project.write("pay.py", CODE)
    project.commit()
    assert project.open().library.changed_files() == {"pay.py"}


@pytest.mark.parametrize("base", ["HEAD", "main"])
def test_a_repository_that_git_refuses_gives_gits_reason(project, monkeypatch, base):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setenv("LANGUAGE", "de")
    project.memory("a", "One\n")
    project.commit()
    project.git("config", "core.repositoryFormatVersion", "99")
    assert reviews(project) == {"a": None}
    with pytest.raises(Refused, match="fatal: Expected git repo version"):
        check(project, base)


def test_a_partial_clone_fetches_nothing(project, monkeypatch):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    anchored(project)
    project.commit()
    change(project, "+ 1", "+ 2")
    project.commit()
    with clone_of(project, "--filter=blob:none") as clone:
        objects = sorted((clone.root / ".git/objects").rglob("*"))
        hit = clone.open().show("rule")
        assert (hit.drift, hit.review, hit.findings[0].diff) == ("changed", "merged", None)
        assert found(check(clone, "HEAD^")) == [("anchor-changed", "warning")]
        assert sorted((clone.root / ".git/objects").rglob("*")) == objects


def test_code_outside_a_sparse_checkout_is_not_missing(project):
    project.write("shop/pay.py", CODE)
    for name, at in enumerate(("shop/pay.py#refresh", "shop/pay.py", "shop", "shop/*.py")):
        anchored(project, f"rule-{name}", at)
    project.memory("wrong", "Text", anchors="[shop/never.py]")
    project.commit()
    with clone_of(project, "--sparse") as clone:
        assert "git sparse-checkout add .postil" in check(clone).notes[0]
        clone.git("sparse-checkout", "set", ".postil")
        assert found(check(clone, fix=True)) == [("anchor-unknown", "warning")] * 4 + [
            ("anchor-missing", "error")
        ]
        assert found(check(clone, "HEAD")) == []
        clone.git("sparse-checkout", "add", "shop")
        assert found(check(clone)) == [("anchor-missing", "error")]


@pytest.fixture
def library(project, tmp_path):
    """A submodule at `lib` that git is told to overlook, with a memory about its code."""
    source = Project(tmp_path / "library")
    source.write("pay.py", CODE)
    source.commit()
    project.commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(source.root), "lib")
    project.write("pay.py", "")
    anchored(project, at="lib/pay.py#refresh")
    project.commit()
    project.git("config", "diff.ignoreSubmodules", "all")
    return Project(project.root / "lib")


def test_a_submodule_that_is_not_checked_out_is_not_missing(project, library):
    with clone_of(project) as clone:
        (problem,) = check(clone).problems
        assert problem.code == "anchor-unknown" and "submodule lib" in problem.message
        assert found(check(clone, "HEAD")) == []


@pytest.mark.parametrize(
    ("old", "code"),
    [("+ 1", "anchor-changed"), ("def refresh(token):\n    return token + 1", "anchor-missing")],
)
def test_drift_in_a_submodule_is_the_doing_of_the_branch_that_moves_it(project, library, old, code):
    change(library, old, "")
    commit = library.commit()
    assert [each.code for each in check(project, "HEAD").problems] == [code]
    project.git("update-index", "--cacheinfo", f"160000,{commit},lib")
    project.git("-c", "diff.ignoreSubmodules=none", "commit", "-qm", "Move it")
    assert found(check(project, "HEAD")) == []


def test_paths_fit_on_a_windows_command_line(project):
    paths = [f"packages/{'long-' * 20}{number}/AGENTS.md" for number in range(400)]
    assert len(subprocess.list2cmdline(pathspec(paths))) < 30_000
    for path in paths:
        project.write(path, "# Rules\n\nBe kind.\n")
    project.commit()
    assert list(reviews(project).values()) == ["merged"] * len(paths)


@pytest.fixture
def team(tmp_path):
    return TeamRepository(tmp_path)


def served(project):
    return {hit.memory.id for hit in project.open().list(scope="team").memories}


@pytest.mark.parametrize("hash_name", ["sha1", "sha256"])
def test_a_teams_copy_under_the_users_settings(project, tmp_path, monkeypatch, hash_name):
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DEFAULT_HASH", hash_name)
        team = TeamRepository(tmp_path)
    project.commit()
    templates = project.write("../templates/info/attributes", "*.png binary\n").parents[1]
    more = {"init.templateDir": str(templates), "clone.defaultRemoteName": "up", "fetch.prune": "true"}
    configure(project, SETTINGS | more | {"safe.bareRepository": "explicit"})
    teams = project.open().teams
    added = teams.add("platform", str(team.remote))
    assert served(project) == {"deploy", "instructions"}
    project.write(f"{added.path}/mine.md", "Mine\n")
    assert [(each.error, each.kept) for each in teams.sync()] == [(None, ())]
    assert [each.memory.id for each in teams.versions.drafts()] == ["mine"]
    assert teams.promote("mine", "team").path == ".postil/mine.md"


def test_a_teams_checkout_may_be_sparse_and_call_its_remote_anything(project, team):
    project.memory("mine", "# Mine\n")
    project.commit()
    team.git("remote", "rename", "origin", "github")
    team.memory("unpushed", "Not reviewed\n")
    team.commit()
    team.git("sparse-checkout", "init", "--cone")
    configure(project, {"core.autocrlf": "true", "core.safecrlf": "true"})
    teams = project.open().teams
    teams.add("platform", str(team.root))
    assert served(project) == {"deploy", "instructions"}
    promotion = teams.promote("mine", "team")
    assert "push -u github" in promotion.commands[0]
    assert team.git("diff", "--name-status", "github/main", promotion.branch) == "A\t.postil/mine.md"


@pytest.mark.parametrize("ref_format", ["files", "reftable"])
def test_a_teams_checkout_that_has_moved_on_is_noted(project, tmp_path, monkeypatch, ref_format):
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", ref_format)
    team = TeamRepository(tmp_path)
    project.commit()
    project.open().teams.add("platform", str(team.root))
    team.git("pack-refs", "--all")
    assert not project.open().recall("drain").notes
    team.publish("more", "More\n")
    team.git("pack-refs", "--all")
    assert "main has moved" in project.open().recall("drain").notes[0]
