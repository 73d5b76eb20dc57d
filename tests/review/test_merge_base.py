"""`check --base`: what a branch brought about, and the reviewer's lists."""

import re

import pytest

from postil.model.errors import BadCall, Refused
from tests.project import Project
from tests.review.shop import anchored, change, check, found

RULE = ".postil/rule.md"
ERROR = [("anchor-changed", "error")]


def branch(project):
    project.commit()
    project.git("switch", "-qc", "work")


def listed(changes):
    return [(each.memory.id, each.what) for each in changes]


def test_old_problems_block_nobody(project):
    anchored(project, "old", "pay.py#charge", kind="decision")
    anchored(project, kind="decision")
    project.memory("untidy", "[[nowhere]]\npostgres://app:" + "invented-pw@db.invalid", anchors="[gone.py]")
    project.memory("target", "Target")
    project.memory("linking", "[[target]]")
    change(project, "* 2", "* 3")
    branch(project)
    change(project, "* 3", "* 3  # Only a comment.")
    change(project, "[[nowhere]]", "More.\n[[nowhere]]", ".postil/untidy.md")
    project.git("mv", ".postil/old.md", ".postil/renamed.md")
    report = check(project, "main")
    assert (found(report), report.preexisting, report.added, report.retired) == ([], 4, (), ())

    change(project, "+ 1", "+ 2")
    project.git("rm", "-q", ".postil/target.md")
    project.commit()
    project.memory("untracked", "Twin", id="rule")
    assert [(each.path, each.code) for each in check(project, "main").problems] == [
        (".postil/linking.md", "dead-link"),
        (RULE, "duplicate-id"),
        (RULE, "anchor-changed"),
        (".postil/untracked.md", "duplicate-id"),
    ]


def test_what_the_base_did_since_the_fork_is_not_the_branchs(project):
    anchored(project, kind="decision")
    branch(project)
    project.commit()
    project.git("switch", "-q", "main")
    change(project, "+ 1", "+ 2")
    project.memory("later", "Later")
    project.commit()
    project.git("switch", "-q", "work")
    assert not check(project, "main").lists
    project.git("merge", "--no-commit", "main")
    for base in ("main", "HEAD"):
        report = check(project, base)
        assert (found(report), report.lists, report.preexisting) == ([], {}, 1)


def test_the_reviewer_sees_what_bears_on_the_change(project):
    for name, at in {"rule": "pay.py#refresh", "other": "pay.py#charge", "glob": "*.py", "all": "**"}.items():
        anchored(project, name, at)
    project.memory("old", "Old")
    project.memory("told", "Before")
    branch(project)
    change(project, "+ 1", "+ 2")
    project.memory("new", "New", supersedes="old")
    project.memory("told", "After")
    report = check(project, "main")
    assert listed(report.bearing) == [("glob", "touched"), ("rule", "changed")]
    assert listed(report.added) == [("new", "added")]
    assert listed(report.retired) == [("old", "superseded by new")]
    assert listed(report.edited) == [("told", "edited")]


def rewrite(pattern, new):
    return lambda project: project.write(RULE, re.sub(pattern, new, (project.root / RULE).read_text()))


@pytest.mark.parametrize(
    ("silence", "what"),
    [
        (lambda project: project.open().review.confirm("rule"), "confirmed"),
        (rewrite(r"pin: v1", "pin: v9"), "confirmed"),
        (rewrite(r" +pin: .*\n", ""), "unpinned"),
        (rewrite(r"anchors:.*\n.*\n.*\n", ""), "unanchored"),
        (rewrite(r"#refresh\n.*", ""), "unanchored"),
        (rewrite("anchors:", "anchor_list:"), "unanchored"),
        (rewrite("kind: decision", "kind: decision\ncheck: off"), "relaxed"),
        (rewrite("kind: decision", "kind: lesson"), "relaxed"),
        (lambda project: project.write(".postil/config.toml", 'check = "warning"'), "relaxed"),
        (rewrite("kind: decision", "kind: checkpoint"), "a checkpoint"),
        (rewrite("kind: decision", "kind: decision\nstatus: proposed"), "proposed"),
        (rewrite("kind: decision", "kind: decision\nvalid_until: 2020-01-01"), "expired"),
        (lambda project: project.memory("new", "New", supersedes="rule"), "superseded by new"),
        (lambda project: project.git("mv", RULE, ".postil/README.md"), "deleted"),
    ],
)
def test_nobody_silences_the_check_unseen(project, silence, what):
    anchored(project, kind="decision")
    branch(project)
    change(project, "+ 1", "+ 2")
    silence(project)
    project.commit()
    report = check(project, "main")
    (seen,) = (*report.vouched, *report.retired)
    assert (report.errors, seen.memory.id, seen.what) == (0, "rule", what)
    assert "-    return token + 1\n+    return token + 2\n" in seen.diff


def test_following_moved_code_is_no_confirmation_and_fix_keeps_to_the_branch(project):
    anchored(project)
    project.memory("untidy", "Old", anchors="[other.py#f]")
    project.write("other.py", "def f(): pass\n")
    branch(project)
    project.git("mv", "pay.py", "payments.py")
    report = check(project, "main", fix=True)
    assert (listed(report.fixed), report.vouched, found(report)) == ([("rule", "moved")], (), [])


@pytest.mark.parametrize("path", [".postil/playbooks/ship.md", "ops/ship.md"])
def test_a_changed_playbook_names_its_steps_and_commands(project, path):
    project.write(".postil/config.toml", 'sources = [{ path = "ops", kind = "playbook" }]')
    project.write(path, "# Ship\n1. Build\n```sh\nmake\n```\n2. Test\n3. Wait\n4. Tell\n\n   Them.\n")
    branch(project)
    project.write(
        path, "# Ship\n1. Tag\n```sh\ntag\n```\n2. Build\n```sh\nmake all\n```\n3. Test\n4. Tell\n\n   Us.\n"
    )
    assert [(each.what, each.detail, each.diff) for each in check(project, "main").playbooks] == [
        ("step added", "1. Tag", "+tag\n"),
        ("command changed", "2. Build", "-make\n+make all\n"),
        ("step removed", "3. Wait", None),
        ("step reworded", "4. Tell", "-Them.\n+Us.\n"),
    ]


def test_a_linked_memory_folder_is_compared_too(project):
    anchored(project)
    (project.root / ".postil").rename(project.root / "notes")
    (project.root / ".postil").symlink_to("notes")
    project.memory("kept", "Before")
    branch(project)
    project.git("rm", "-q", "notes/rule.md")
    project.memory("kept", "After")
    report = check(project, "main")
    assert listed(report.retired + report.edited) == [("rule", "deleted"), ("kept", "edited")]


@pytest.fixture
def clone(project, tmp_path):
    """One commit deep, at the merge of a branch that changes the code, as CI checks a pull request out."""
    anchored(project, kind="decision")
    branch(project)
    change(project, "+ 1", "+ 2")
    project.commit()
    project.commit("One more")
    project.git("switch", "-qc", "queue", "main")
    project.git("merge", "-q", "--no-ff", "work", "-m", "Merge")
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), str(tmp_path / "clone"))
    with Project(tmp_path / "clone") as made:
        yield made


@pytest.mark.parametrize("base", ["origin/main", "main", "HEAD^1"])
def test_a_shallow_clone_says_what_to_fetch(clone, base):
    assert found(check(clone)) == ERROR
    with pytest.raises(Refused) as refusal:
        check(clone, base)
    clone.git(*str(refusal.value).partition(": git ")[2].split())
    assert found(check(clone, base)) == ERROR


def test_a_shallow_merge_needs_only_its_parent(clone):
    clone.git("fetch", "-q", "--depth=1", "origin", "main:main", "work:work")
    assert found(check(clone, "main")) == ERROR
    clone.open().review.confirm("rule")
    assert "+    return token + 2" in check(clone, "main").vouched[0].diff
    clone.git("switch", "-qf", "work")
    with pytest.raises(Refused, match="fetch-depth: 0"):
        check(clone, "main")


def test_a_base_that_cannot_be_had_is_an_error(project):
    with pytest.raises(Refused, match="git repository"):
        check(project, "main")
    project.commit()
    for base in ("nowhere", "--output=x", ""):
        with pytest.raises(BadCall, match="no commit"):
            check(project, base)
