import contextlib
import json
import sqlite3
import subprocess
from datetime import UTC, datetime

import pytest

from postil.model.errors import Refused
from postil.model.memory import Scope
from tests.project import POSTIL, eventually

WHEN = "2025-03-05T09:30:00Z"


def put(folder, name, data):
    file = folder / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(data if isinstance(data, str) else json.dumps(data), encoding="utf-8")


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def engram(tmp_path):
    store = tmp_path / "engram"
    lessons = [
        {
            "id": "01",
            "summary": "Bake at 200",
            "created_at": WHEN,
            "domain": "oven,bread",
            "status": "superseded",
        },
        {"id": "02", "summary": "Bake at 220 #", "detail": "烤箱", "tier": "verified", "mood": {"a": ["b"]}},
        {"id": "03", "summary": "Try rye", "tier": "staging", "sensitivity": "private", "created_at": "soon"},
    ]
    put(store, "knowledge/lessons.json", lessons)
    put(
        store,
        "knowledge/decisions.json",
        [{"id": "04", "question": "Flour?", "choice": "Spelt", "reasoning": "Taste"}],
    )
    put(store, "knowledge/relations.json", [{"src": "02", "rel": "supersedes", "dst": "01"}])
    put(store, "knowledge/overflow_archive/lessons.jsonl", {"id": "05", "summary": "Old", "tier": "archived"})
    steps = [{"order": 2, "action": "Bake"}, {"order": 1, "action": "Knead", "detail": "Ten minutes"}]
    put(store, "playbooks/06.json", {"id": "06", "title": "A loaf", "triggers": ["bread"], "steps": steps})
    put(store, "playbooks/_index.json", [{"id": "06"}])
    put(store, "contexts/cli/2025-03-05T09-30-00.md", "# Session\n## Project: /bakery\n\nFed the starter.\n")
    put(store, "identity/profile.json", {"role": "baker"})
    put(store, "identity/preferences.json", {"work_patterns": {"hours": "early"}, "communication": "short"})
    return store


@pytest.fixture
def trw(tmp_path):
    """Its database is open, with rows that are only in the write-ahead log."""
    store = tmp_path / "trw"
    (store / ".trw/memory").mkdir(parents=True)
    rows = [
        ("L-1", "Poll", '["a"]', 0.7, "workaround", WHEN, "2025-04-01", "L-2", "{}", "default"),
        ("L-2", "[Push]", "[]", 0.4, "pattern", "2025-04-01", None, None, '{"k": "v"}', "default"),
        ("L-3", "Tabs", "[]", 0.5, "convention", WHEN, None, None, "{}", "user:local"),
        ("c-1", "Canary", "[]", 0.5, "pattern", WHEN, None, None, '{"system_canary": "true"}', "default"),
    ]
    with contextlib.closing(sqlite3.connect(store / ".trw/memory/memory.db")) as db:
        db.execute("PRAGMA journal_mode = WAL")
        columns = "id, content, tags, importance, type, created_at, invalid_from, invalidated_by, metadata, namespace"
        db.execute(f"CREATE TABLE memories ({columns})")
        db.executemany("INSERT INTO memories VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        db.commit()
        yield store


@pytest.fixture
def goldfish(tmp_path):
    store = tmp_path / "goldfish"
    put(
        store,
        ".memories/2025-03-05/a.md",
        f"---\nid: c1\ntimestamp: {WHEN}\ntags: [a]\nimpact: Big\nbriefId: b\n---\nDid it.\n",
    )
    for name in "ab":
        put(
            store,
            f".memories/briefs/{name}.md",
            f"---\nid: {name}\ntitle: Plan {name}\nstatus: active\n---\nGo.\n",
        )
    put(store, ".memories/.active-brief", "b")
    return store


VALUES = {"a/b": {"n": [1, None]}, "A b": " text ", "../x": None, "n": "007"}


@pytest.fixture
def agentplaybooks(tmp_path):
    shared = {
        "playbook_id": "p-1",
        "status": "pending",
        "priority": 70,
        "memory_at": WHEN,
        "metadata": {"n": 1},
    }
    put(
        tmp_path,
        "export/memories.json",
        [shared | {"key": key, "value": value} for key, value in VALUES.items()],
    )
    return tmp_path / "export"


@pytest.mark.parametrize(
    ("tool", "count"), [("engram", 8), ("trw", 3), ("goldfish", 3), ("agentplaybooks", 5)]
)
def test_a_dry_run_is_the_plan_and_a_second_run_adds_nothing(project, request, tool, count):
    store = request.getfixturevalue(tool)
    before = contents(store)
    plan = project.json("import", tool, store, "--dry-run")
    assert project.ids(status="all", superseded=True) == []
    done = project.json("import", tool, store)
    assert [row["id"] for row in done["imported"]] == [row["id"] for row in plan["imported"]]
    again = project.json("import", tool, store)
    assert (len(done["imported"]), again["imported"], len(again["present"])) == (count, [], count)
    assert project.json("check", "--personal")["problems"] == []
    assert contents(store) == before


def test_engram(project, engram):
    workspace = project.open()
    workspace.imports.run("engram", engram)
    old, new, staged = map(workspace.show, ("user:01", "02", "03"))
    assert (old.superseded_by, old.memory.domain) == ("02", ("oven", "bread"))
    assert old.memory.created == datetime(2025, 3, 5, 9, 30, tzinfo=UTC)
    assert (new.memory.title, new.memory.extra) == (
        "Bake at 220 #",
        {"engram_tier": "verified", "mood": {"a": ["b"]}},
    )
    assert (staged.memory.status, staged.memory.sensitivity) == ("proposed", "confidential")
    assert staged.memory.extra["created_at"] == "soon"
    assert (workspace.get("04").extra["choice"], workspace.get("05").status) == ("Spelt", "obsolete")
    assert workspace.get("06").body == "# A loaf\n\n1. Knead\n\n   Ten minutes\n\n2. Bake\n"
    assert not workspace.recall().briefing.checkpoints  # That session is another project's.
    briefing = workspace.recall(workspace="all").briefing
    assert briefing.checkpoints[0].memory.title == "Fed the starter."
    assert briefing.identity.fields == {
        "role": "baker",
        "work_patterns": ["hours: early"],
        "preferences": ["communication: short"],
    }


def test_what_is_skipped_is_listed_with_its_reason(project, engram):
    secret = "postgres://app:" + "invented-pw" + "@db.invalid/x"
    rows = [3, {"id": "a"}, {"id": "b", "summary": secret}, {"id": "mine", "summary": "Theirs"}]
    put(
        engram,
        "knowledge/lessons.json",
        [*rows, {"id": "c", "summary": "One"}, {"id": "c", "summary": "Two"}],
    )
    put(engram, "knowledge/decisions.json", "[{")
    put(project.home, "user/identity.md", "Mine.\n")
    put(project.home, "user/mine.md", "Mine.\n")
    result = project.json("import", "engram", engram)
    reasons = {row["what"]: row["reason"] for row in result["skipped"]}
    expected = {
        "knowledge/lessons.json, row 1": "not an object",
        "knowledge/lessons.json, row 2 (a)": "no text",
        "knowledge/decisions.json": "line 1 is not JSON",
        "b": "password",
        "mine": "has that name already",
        "identity": "left as it is",
    }
    assert reasons.keys() == expected.keys()
    assert all(expected[what] in reason for what, reason in reasons.items()), reasons
    assert {"One", "Two"} <= {row["title"] for row in result["imported"]}
    assert (project.home / "user/identity.md").read_text() == "Mine.\n"


def test_what_was_edited_or_forgotten_stays_so(project, engram):
    workspace = project.open()
    workspace.imports.run("engram", engram)
    workspace.update("02", body="Edited.")
    workspace.forget("03")
    outcome = workspace.imports.run("engram", engram)
    assert (outcome.imported, [each.what for each in outcome.skipped]) == ((), ["03"])
    assert "Edited." in workspace.get("02").body


def test_a_killed_import_is_finished_by_running_it_again(project, tmp_path):
    rows = [{"id": f"n{n}", "summary": f"Lesson {n % 50}"} for n in range(300)]
    put(tmp_path, "big/knowledge/lessons.json", rows)
    with subprocess.Popen(
        [*POSTIL, "import", "engram", tmp_path / "big"], cwd=project.root, stdout=subprocess.DEVNULL
    ) as run:
        eventually(lambda: any(project.home.glob("user/lessons/*.md")))
        run.kill()
    project.run("import", "engram", tmp_path / "big")
    assert sorted(hit.memory.id for hit in project.open().list().memories) == sorted(
        row["id"] for row in rows
    )


def test_trw(project, trw):
    workspace = project.open()
    outcome = workspace.imports.run("trw", trw)
    assert [(each.id, each.title, each.kind, each.scope, each.impact) for each in outcome.imported] == [
        ("L-1", "Poll", "workaround", "project", 0.7),
        ("L-2", "[Push]", "lesson", "project", 0.4),
        ("L-3", "Tabs", "convention", "user", 0.5),
    ]
    assert [each.what for each in outcome.skipped] == ["memory.db (c-1)"]
    assert (project.ids("poll"), project.ids("poll", as_of="2025-03-20")) == (["L-2"], ["L-1"])
    assert workspace.get("L-2").extra["trw_metadata"] == {"k": "v"}


def test_trw_without_its_database(project, tmp_path):
    put(
        tmp_path,
        "t/.trw/learnings/entries/a.yaml",
        "id: L-1\nsummary: Poll\nstatus: resolved\ncreated: '2025-03-05'\ntags:\n- a\n",
    )
    put(tmp_path, "t/.trw/learnings/entries/b.yaml", "id: [")
    outcome = project.open().imports.run("trw", tmp_path / "t")
    assert [(each.id, each.status, each.tags, each.created.day) for each in outcome.imported] == [
        ("L-1", "resolved", ("a",), 5)
    ]
    assert [each.what for each in outcome.skipped] == ["b.yaml"]


@pytest.mark.parametrize(("scope", "scopes"), [(None, ["private", "user"]), (Scope.PROJECT, ["project"] * 2)])
def test_trws_copies_are_not_shared_unasked(project, tmp_path, scope, scopes):
    put(tmp_path, "t/.trw/learnings/entries/a.yaml", "id: L-1\nsummary: I like tabs\n")
    put(tmp_path, "t/.trw/learnings/entries/b.yaml", "id: L-2\nsummary: I like tea\nscope: user\n")
    outcome = project.open().imports.run("trw", tmp_path / "t", scope=scope)
    assert [each.scope for each in outcome.imported] == scopes
    assert "lack supersession" in outcome.notes[0]


def test_trws_committed_copies_are_the_projects(project):
    project.write(".trw/learnings/entries/a.yaml", "id: L-1\nsummary: Prices are cents\n")
    project.commit()
    project.write(".trw/learnings/entries/b.yaml", "id: L-2\nsummary: I like tabs\n")
    outcome = project.open().imports.run("trw", project.root)
    assert [each.scope for each in outcome.imported] == ["project", "private"]


@pytest.mark.parametrize(
    ("stated", "level"),
    [
        ({"sensitivity": "restricted"}, "secret"),
        ({"Sensitivty": ["work"]}, "secret"),
        ({"sensitivity": "public", "metadata": {"sensitivity": "private"}}, "confidential"),
        ({"sensitivity": "public"}, "public"),
        ({"sensitivity": None}, "work"),
    ],
)
@pytest.mark.parametrize(
    ("tool", "name", "row"),
    [
        ("engram", "knowledge/lessons.json", {"summary": "A"}),
        ("trw", "learnings/entries/a.yaml", {"summary": "A"}),
        ("agentplaybooks", "memories.json", {"key": "k", "value": 1}),
    ],
)
def test_a_sensitivity_that_cannot_be_read_is_secret(project, tmp_path, tool, name, row, stated, level):
    put(tmp_path / "s", name, row | stated if tool == "trw" else [row | stated])
    assert project.open().imports.run(tool, tmp_path / "s").imported[-1].sensitivity == level


def test_goldfish(project, goldfish):
    workspace = project.open()
    workspace.imports.run("goldfish", goldfish)
    briefing = workspace.recall().briefing
    memory = briefing.checkpoints[0].memory
    assert (memory.id, memory.body, memory.tags, memory.plan, memory.source) == (
        "c1",
        "Did it.\n",
        ("a",),
        "b",
        None,
    )
    assert (memory.extra, briefing.plan.memory.title) == ({"impact_note": "Big"}, "Plan b")


def test_agentplaybooks(project, agentplaybooks):
    workspace = project.open()
    workspace.imports.run("agentplaybooks", agentplaybooks)
    assert {key: workspace.entries.get("p-1", key).value() for key in VALUES} == VALUES
    entry = workspace.entries.get("p-1", "a/b")
    assert (entry.priority, entry.memory.state, entry.memory.metadata, entry.at.day) == (
        70,
        "pending",
        {"n": 1},
        5,
    )
    workspace.entries.delete("p-1", "a/b")
    assert workspace.entries.set("p-1", "a/b", 1).memory.file == entry.memory.file


@pytest.mark.parametrize("tool", ["engram", "trw", "goldfish", "agentplaybooks"])
def test_a_folder_without_a_store_is_refused(project, tool):
    with pytest.raises(Refused, match=r"holds no .* Give"):
        project.open().imports.run(tool, project.root)
