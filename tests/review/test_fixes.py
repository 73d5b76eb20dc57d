"""`check --fix` and `confirm`."""

from datetime import UTC, datetime

import pytest

from postil.model.caller import Caller
from postil.model.errors import Denied, Refused
from tests.review.shop import CODE, anchored, change, check, found


def confirm(project, day):
    return project.open(clock=lambda: datetime(2025, 3, day, tzinfo=UTC)).review.confirm("rule")


def test_fix_pins_and_follows_but_never_confirms(project):
    moved, changed = anchored(project), anchored(project, "changed", "pay.py#charge")
    new = project.write(
        ".postil/new.md", b"---\r\nanchors:\r\n  - pay.py#charge\r\ntags: [b, a] # keep\r\n---\r\nNew\r\n"
    )
    change(project, "refresh", "renew")
    change(project, "* 2", "* 3")
    before = {file: file.read_bytes() for file in (moved, changed, new)}
    previews = {file: project.open().review.fixed(file, data.decode()) for file, data in before.items()}

    report = check(project, fix=True)
    assert [(each.memory.id, each.what) for each in report.fixed] == [("new", "pinned"), ("rule", "moved")]
    assert found(report) == [("anchor-changed", "warning")]
    assert moved.read_bytes() == before[moved].replace(b"refresh", b"renew")
    assert changed.read_bytes() == before[changed]
    assert new.read_bytes().endswith(b"\r\ntags: [b, a] # keep\r\n---\r\nNew\r\n")
    assert previews == {file: file.read_bytes().decode() for file in before}


def test_fix_leaves_a_damaged_file(project):
    project.write("pay.py", CODE)
    file = project.memory("rule", "Text", anchors="[pay.py#charge]", tags="[db")
    before = file.read_bytes()
    assert check(project, fix=True).errors == 1
    assert file.read_bytes() == before


def merged(project, ours, theirs, code, at="pay.py#refresh", style="merge", also=lambda: None):
    """Two branches change the function, and confirm the memory. The merge's code is `code`."""
    file = anchored(project, at=at, kind="decision")
    project.commit()
    for branch, day, new in (("theirs", 9, theirs), ("ours", 2, ours)):
        project.git("switch", "-qc", branch, "main")
        change(project, "+ 1", new)
        confirm(project, day)
        if branch == "theirs":
            also()
        project.commit()
    project.git("-c", f"merge.conflictStyle={style}", "merge", "theirs", check=False)
    assert "<<<<<<<" in file.read_text()
    if code:
        project.write("pay.py", CODE.replace("+ 1", code))
    return file


@pytest.mark.parametrize(
    ("ours", "theirs", "code", "options", "day", "problems"),
    [
        ("+ 2", "+ 2", "+ 2", {}, 9, []),
        ("+ 2", "+ 3", "+ 2", {}, 2, []),
        ("+ 2", "+ 3", "+ 3", {"style": "diff3"}, 9, []),
        ("+ 2", "+ 3", "+ 2", {"style": "diff3", "at": "pay.py:1-2"}, 2, []),
        ("+ 2", "+ 3", "+ 2", {"at": "pay.py:1-2"}, 2, []),
        ("+ 2", "+ 3", "+ 5", {}, 9, [("anchor-changed", "error")]),
    ],
)
def test_a_conflict_of_pins_keeps_the_one_that_fits(project, ours, theirs, code, options, day, problems):
    file = merged(project, ours, theirs, code, **options)
    assert "--fix" in check(project).problems[0].message
    preview = project.open().review.fixed(file, file.read_text())
    assert found(check(project, fix=True)) == problems
    assert project.open().get("rule").verified.day == day
    assert file.read_text() == preview


@pytest.mark.parametrize("more", [None, "impact: 0.9", "# A comment."])
def test_a_wider_conflict_or_one_still_in_the_code_is_left(project, more):
    def also():
        change(project, "verified:", f"{more}\nverified:" if more else "verified:", ".postil/rule.md")

    file = merged(project, "+ 2", "+ 3", more and "+ 2", also=also)
    before = file.read_bytes()
    assert found(check(project, fix=True)) == [("conflict", "error")]
    with pytest.raises(Refused, match="conflict"):
        confirm(project, 10)
    assert file.read_bytes() == before


def test_confirm_ends_the_doubt_by_the_smallest_diff(project):
    anchored(project)
    anchored(project, "fine", "pay.py#charge")
    project.commit()
    change(project, "+ 1", "+ 2")
    (hit,) = project.open().review.doubtful(diffs=True)
    assert (hit.memory.id, hit.drift) == ("rule", "changed")
    assert "+    return token + 2" in hit.findings[0].diff
    assert project.json("confirm", "rule")["memories"][0]["drift"] == "intact"
    assert project.git("diff", "--numstat", ".postil").split() == ["2", "1", ".postil/rule.md"]
    assert project.open().review.doubtful() == []


def test_confirm_pins_what_the_editor_shows(project):
    anchored(project)
    project.commit()
    hit = project.open().review.examine("rule", {"pay.py": CODE.replace("+ 1", "+ 2")})
    assert hit.drift == "changed" and "+    return token + 2" in hit.findings[0].diff
    project.open().review.confirm("rule", unsaved={str(project.root / "pay.py"): CODE.replace("+ 1", "+ 2")})
    assert found(check(project)) == [("anchor-changed", "warning")]
    change(project, "+ 1", "+ 2")
    assert found(check(project)) == []


def test_confirm_is_all_or_nothing_and_for_people_alone(project):
    file = anchored(project)
    project.memory("lost", "Lost", anchors="[gone.py#f]")
    before = file.read_bytes()
    with pytest.raises(Refused, match=r"lost\.md.*gone\.py"):
        project.open().review.confirm("rule", "lost")
    with pytest.raises(Denied):
        project.open(caller=Caller(agent=True)).review.confirm("rule")
    assert file.read_bytes() == before
