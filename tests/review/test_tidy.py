"""A store that has aged: what `tidy` finds and does, the filters by age and author, and writes to several memories."""

import itertools
import os
import pty
import random
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

from postil.authoring.duplicates import all_duplicates
from postil.model.errors import BadCall, Conflict, NotFound, Refused
from postil.model.memory import Memory
from postil.store import files
from tests.project import POSTIL

SAYING = (
    "# Drain the queue before a deploy\n\nWorkers that are stopped halfway bill each customer twice, because "
    "the broker delivers every unacknowledged message again after restart. Pause producers, watch depth reach "
    "zero, wait one full visibility timeout, then roll pods gradually while finance monitors refunds closely. "
    "Nightly exports, weekly invoices, dunning letters, webhooks, ledger snapshots, audits behave likewise.\n"
)
CODE = "def pay():\n    return 1\n\n\ndef fee():\n    return 2\n"


def found(workspace, **options):
    groups = workspace.tidy.groups(**options)
    return [(each.reason, *sorted(hit.memory.id for hit in each.hits)) for each in groups]


def contents(project):
    return {each: each.read_bytes() for each in project.root.glob(".postil/**/*.md")}


@pytest.fixture
def aged(project):
    project.write("pay.py", CODE)
    project.memory("a", SAYING)
    project.memory("b", SAYING + "Really.")
    project.memory("round-up", "Round up", kind="convention", anchors="[pay.py#pay]", created="2020-01-01")
    project.memory("round-down", "Cut cents off", kind="decision", anchors="[pay.py#pay]")
    project.memory("fees", "Fees are flat", kind="convention", anchors="[pay.py#fee]")
    project.memory("note", "Slow on Mondays", anchors="[pay.py#fee]", author="Ana Silva")
    project.memory("hack", "Restart it twice", kind="workaround", created="2020-01-01", author="Anand")
    project.memory("read", "Old but read", created="2020-01-01")
    project.memory("retired", SAYING, status="obsolete", created="2020-01-01")
    return project


def test_groups_come_by_their_use_and_nothing_changes(aged):
    workspace, before = aged.open(), contents(aged)
    workspace.show("read")
    assert found(workspace) == [
        ("duplicate", "a", "b"),
        ("same-code", "round-down", "round-up"),
        ("stale", "hack"),
    ]
    assert [each["reason"] for each in aged.json("tidy")["groups"]] == ["duplicate", "same-code", "stale"]
    assert contents(aged) == before and workspace.review.check().errors == 0


def test_what_is_dealt_with_stays_quiet_until_it_changes(aged):
    workspace = aged.open()
    workspace.tidy.act("skip", "a", "b")
    workspace.tidy.act("confirm", "round-up", "round-down")
    workspace.tidy.act("confirm", "hack")
    workspace.tidy.act("retire", "read")
    assert (found(workspace), len(found(workspace, skipped=True))) == ([], 2)
    workspace.update("b", {"tags": "x"})
    assert found(workspace) == [("duplicate", "a", "b")]


def test_code_that_has_changed_is_not_confirmed_unseen(aged):
    workspace = aged.open()
    workspace.review.confirm("round-up")
    aged.write("pay.py", CODE.replace("1", "3"))
    assert "confirm" not in {each.action for each in workspace.tidy.groups()[1].choices}
    with pytest.raises(Refused, match="has changed"):
        workspace.tidy.act("confirm", "round-up", "round-down")


def test_a_merge_loses_nothing_and_can_be_undone(project):
    project.write("pay.py", CODE)
    project.memory("guide", "# Guide\n\n## Steps\n")
    project.memory("linking", "[[old]]")
    project.memory("kept", SAYING + "[[guide]]", tags="[ops]  # Ours", anchors="[pay.py#pay]")
    links = (
        "#oncall [[guide]] [how](../guide.md#steps) [[kept]] https://example.invalid/a.\n\n[r]: ../../pay.py"
    )
    fields = {"tags": "[Ops, db]", "symptoms": "[billed twice]", "anchors": "[pay.py#fee]", "impact": 0.9}
    project.memory("deep/old", SAYING + links, **fields)
    workspace = project.open()
    workspace.review.check(fix=True)
    before, pins = contents(project), {*workspace.get("kept").anchors, *workspace.get("old").anchors}
    done = workspace.tidy.act("merge", "kept", "old")
    kept = workspace.get("kept")
    assert (kept.tags, kept.symptoms, set(kept.anchors)) == (("ops", "db", "oncall"), ("billed twice",), pins)
    assert kept.body.endswith(
        "See also: [how](guide.md#steps), [r](../pay.py), <https://example.invalid/a>\n"
    )
    assert (kept.impact, workspace.show("old").superseded_by) == (0.9, "kept")
    assert "# Ours" in Path(kept.file).read_text() and workspace.review.check().problems == ()
    assert workspace.tidy.undo(done.undo).memories[0].id == "kept" and contents(project) == before
    with pytest.raises(NotFound):
        workspace.tidy.undo()


def test_a_merge_respects_scopes_and_later_edits(project):
    project.memory("shared", SAYING)
    project.memory("secret", SAYING, sensitivity="secret")
    workspace = project.open()
    workspace.remember(SAYING, scope="private", id="mine", tags="x")
    for kept, other, said in (("mine", "shared", "more widely"), ("shared", "secret", "is secret")):
        with pytest.raises(Refused, match=said):
            workspace.tidy.act("merge", kept, other)
    with pytest.raises(Conflict):
        workspace.tidy.act("merge", "shared", "mine", revisions=["earlier"])
    workspace.tidy.act("merge", "shared", "mine")
    assert (workspace.get("shared").supersedes, workspace.get("mine").status) == ((), "obsolete")
    workspace.update("shared", {"topic": "later"})
    with pytest.raises(Conflict, match="edited since"):
        workspace.tidy.undo()
    assert workspace.get("mine").status == "obsolete"


def test_an_undo_that_an_earlier_version_stored_still_works(project):
    stored = Path(__file__).parents[1] / "release/tidy"
    shutil.copytree(stored, project.home)
    workspace = project.open()
    assert workspace.tidy.undo().memories[0].status == "active"


def test_duplicates_are_those_that_comparing_every_pair_finds():
    chance, texts = random.Random(1), []
    words = ["".join(chance.choices("bdgkmprtvz", k=7)) + "o" for _ in range(3000)]
    for _ in range(120):
        own = chance.sample(words, chance.choice([5, 12, 40, 150]))
        cut = chance.randrange(len(own) // 4 + 1)
        texts += [own, own[cut:] + chance.sample(words, chance.randrange(cut + 1))]
    pairs = itertools.combinations(enumerate(map(set, texts)), 2)
    expected = {(m, n) for (m, a), (n, b) in pairs if len(a & b) / len(a | b) >= 0.8}
    groups = all_duplicates(Memory(str(n), "", " ".join(each)) for n, each in enumerate(texts))
    assert {tuple(int(memory.id) for memory in each) for each in groups} == expected
    assert 40 < len(expected) < 120


def test_a_terminal_goes_through_the_groups(aged):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*POSTIL, "tidy"], cwd=aged.root, stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        os.close(theirs)
        os.write(ours, b"what\nm1\nu\nm2\n\nr\nq\n")
        said = b""
        while b"Done." not in said:
            said += os.read(ours, 4096)
        assert process.wait(60) == 0
    os.close(ours)
    workspace = aged.open()
    assert (workspace.get("a").supersedes, workspace.get("b").supersedes) == ((), ("a",))
    assert found(workspace) == [("same-code", "round-down", "round-up"), ("stale", "read")]


def test_filters_by_freshness_and_author(aged):
    aged.commit(date="2024-01-01T00:00:00Z")
    workspace = aged.open(clock=lambda: datetime(2024, 2, 15, tzinfo=UTC))

    def ids(query="", **options):
        return sorted(hit.memory.id for hit in workspace.recall(query, **options).memories)

    assert ids(freshness="stale") == ids("freshness:stale") == ["hack", "read", "round-up"]
    assert ids("queue", freshness="aging,fresh") == ["a", "b"]
    assert ids(author="ana") == ["hack", "note"]
    assert ids("author:silva") == ids(author="ANA", freshness="aging") == ["note"]
    assert ids(author="nobody") == []
    with pytest.raises(BadCall, match="fresh, aging"):
        ids(freshness="old")


def test_several_are_updated_or_none(aged):
    aged.memory("broken", "Text", tags="[db")
    before = contents(aged)
    aged.run("update", "a", "broken", "status=resolved", status=1)
    assert contents(aged) == before
    rows = aged.json("update", "a", "b", "--set", "status=resolved")["memories"]
    assert [(each["id"], each["status"]) for each in rows] == [("a", "resolved"), ("b", "resolved")]


def test_several_are_forgotten_or_none(aged, monkeypatch):
    workspace, before = aged.open(), contents(aged)
    with pytest.raises(NotFound):
        workspace.forget_all(["a", "nothing"])
    create = files.create

    def filling_up(path, data, *more, **options):
        if b"Restart it twice" in data:
            raise Refused("The disk is full.")
        return create(path, data, *more, **options)

    with monkeypatch.context() as patch, pytest.raises(Refused, match="full"):
        patch.setattr(files, "create", filling_up)
        workspace.forget_all(["a", "b", "hack"], purge=True)
    assert contents(aged) == before
    assert "postil restore a b" in aged.run("forget", "a", "b").stdout
    aged.run("restore", "a", "b")
    assert contents(aged) == before
    workspace.forget_all(["a", "b"], purge=True)
    with pytest.raises(NotFound):
        workspace.restore("b")
