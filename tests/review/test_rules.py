"""What `check` reports, and that the editors' diagnostics agree."""

import pytest

from postil.review.audit import Audit
from tests.review.shop import CODE, anchored, change, check, found

CHANGED, MISSING = ("+ 1", "+ 2"), (CODE.partition("\n\n")[0], "")


@pytest.mark.parametrize(
    ("fields", "config", "edit", "expected"),
    [
        ({}, "", ("+ 1", "+ (1)  # Why."), None),
        ({}, "", CHANGED, "anchor-changed warning"),
        ({"impact": 0.69}, "", CHANGED, "anchor-changed warning"),
        ({"impact": 0.7}, "", CHANGED, "anchor-changed error"),
        ({"kind": "convention"}, "", CHANGED, "anchor-changed error"),
        ({"kind": "decision"}, "", CHANGED, "anchor-changed error"),
        ({"kind": "playbook"}, "", CHANGED, "anchor-changed error"),
        ({"check": "error"}, "", CHANGED, "anchor-changed error"),
        ({"kind": "decision", "check": "warning"}, "", CHANGED, "anchor-changed warning"),
        ({"kind": "decision", "check": "off"}, "", CHANGED, None),
        ({}, "error", CHANGED, "anchor-changed error"),
        ({"kind": "decision"}, "warning", CHANGED, "anchor-changed warning"),
        ({"check": "error"}, "off", CHANGED, "anchor-changed error"),
        ({}, "", MISSING, "anchor-missing error"),
        ({}, "off", MISSING, None),
        ({"check": "error"}, "", ("refresh", "renew"), "anchor-moved warning"),
        ({"check": "error"}, "", ("(token):", "(token"), "anchor-unknown warning"),
        ({"kind": "checkpoint"}, "", MISSING, None),
        ({"status": "obsolete"}, "", MISSING, None),
        ({"valid_until": "2020-01-01"}, "", MISSING, None),
    ],
)
def test_severity(project, fields, config, edit, expected):
    anchored(project, **fields)
    project.write(".postil/config.toml", f'check = "{config}"' if config else "")
    change(project, *edit)
    assert found(check(project)) == ([tuple(expected.split())] if expected else [])


def test_a_superseded_memory_is_not_judged(project):
    anchored(project)
    project.memory("newer", "Newer", supersedes="rule")
    change(project, *MISSING)
    assert found(check(project)) == []


def test_every_problem_has_its_line_and_the_editor_gets_the_same(project):
    project.write("pay.py", CODE)
    project.memory("a", "One", id="twin")
    project.memory("b", "Two", tags="x", id="twin")
    project.memory("c", "C", supersedes="d")
    project.memory("d", "D", supersedes="[c, gone]")
    project.memory("e", "After the cycle", supersedes="c")
    project.memory("f", "Itself", supersedes="f")
    project.memory("links", "[[c]] `[[code]]` [[ -f x ]] [[team:elsewhere]]\n[[same]]\n[[nowhere]]")
    project.memory("one/same", "Same")
    project.memory("two/same", "Same")
    project.memory("leak", "Use\npostgres://app:" + "invented-pw@db.invalid/x", tags="db")
    project.memory("merge", "a\n<<<<<<< HEAD\n[[b]]\n=======\n[[z]]\n>>>>>>> other\n")
    project.memory("quoted", "```\n<<<<<<< HEAD\n```\n")
    project.memory("broken", "Text", tags="[db")
    project.memory("ties", "T", anchors="\n  - pay.py#charge\n  - pay.py\n  - pay.p\n  - ../outside.py")
    problems = check(project).problems
    assert [(p.path.removeprefix(".postil/"), p.line, p.code, p.severity) for p in problems] == [
        ("a.md", 2, "duplicate-id", "error"),
        ("b.md", 3, "duplicate-id", "error"),
        ("broken.md", 2, "front-matter", "error"),
        ("c.md", 2, "supersession-cycle", "error"),
        ("d.md", 2, "supersession-cycle", "error"),
        ("d.md", 2, "dead-link", "warning"),
        ("f.md", 2, "supersession-cycle", "error"),
        ("leak.md", 5, "credential", "error"),
        ("links.md", 2, "ambiguous-link", "warning"),
        ("links.md", 3, "dead-link", "warning"),
        ("merge.md", 2, "conflict", "error"),
        ("ties.md", 3, "anchor-unpinned", "warning"),
        ("ties.md", 5, "anchor-missing", "error"),
        ("ties.md", 6, "anchor-missing", "error"),
    ]
    assert ".postil/b.md" in problems[0].message and "invented" not in str(problems)
    review, files = project.open().review, sorted(project.root.glob(".postil/**/*.md"))
    assert [each for file in files for each in review.problems_in(file, file.read_text())] == list(problems)


def test_unsaved_text_gets_fixes_that_mend_it(project):
    file = anchored(project)
    project.memory("rotate-signing-keys", "Rotate")
    change(project, "refresh", "renew")
    review, rows = project.open().review, (file.read_text() + "See [[rotate-singing-keys|this]].").split("\n")
    problems = review.problems_in(file, "\r\n".join(rows))
    assert [each.code for each in problems] == ["anchor-moved", "dead-link"]
    for each in problems:
        rows[each.line - 1] = rows[each.line - 1].replace(each.fix.old, each.fix.new, 1)
    assert review.problems_in(file, "\n".join(rows)) == []


@pytest.mark.parametrize(
    "path", ["README.md", ".postil/README.md", ".postil/templates/a.md", ".postil/a.txt"]
)
def test_other_files_have_no_problems(project, path):
    assert project.open().review.problems_in(project.root / path, "[[nowhere]]") == []


def test_personal_scopes_neither_fail_nor_mend_a_check(project):
    workspace = project.open()
    workspace.remember("Mine, see [[nowhere]]", scope="user", id="mine")
    project.memory("shared", "See [[mine]]")
    assert [each.path for each in check(project).problems] == [".postil/shared.md"]
    assert found(check(project, personal=True)) == [("dead-link", "warning")] * 2


def test_a_source_never_fails_the_build(project):
    project.write(".postil/config.toml", 'sources = [{ path = "ops", kind = "playbook" }]')
    project.write(
        "ops/a.md", "---\ntags: [db\n---\n# A\n[[wiki]] postgres://app:" + "invented-pw@db.invalid\n"
    )
    report = check(project, fix=True)
    assert (report.checked, report.errors, report.fixed) == (1, 0, ())
    assert ("credential", "warning") in found(report) and ("dead-link", "warning") not in found(report)


def test_it_builds_no_index_and_leaves_the_workspace_clean(project):
    anchored(project)
    project.commit()
    assert project.json("check")["problems"] == []
    assert not list(project.cache.rglob("meta.json"))
    assert project.git("status", "--porcelain") == ""


def test_check_sees_a_record_superseded_by_its_number(project):
    project.write("docs/adr/0001-old.md", "# Old\n\nStatus: accepted\n")
    project.write("docs/adr/0002-new.md", "# New\n\nStatus: accepted\n\nSupersedes: ADR-0001\n")
    workspace = project.open()
    versions = Audit(workspace.library, False).catalog.versions
    assert versions.successor(workspace.get("0001-old")).title == "New"
