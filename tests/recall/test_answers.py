from datetime import UTC, datetime

import pytest

from postil import BadCall
from tests.project import Project

NOW = datetime(2026, 6, 1, 12, tzinfo=UTC)


def ids(reply):
    return [hit.memory.id for hit in reply.memories]


@pytest.fixture
def stocked(project):
    project.memory("db/pool", "Cache the pool", tags="[DB, ops]", impact=0.9, created="2026-06-01T11:00:00Z")
    project.memory("decisions/ttl", "Cache for an hour", tags="[db]", created="2026-05-30T18:00:00Z")
    project.memory("draft", "Cache nothing", status="proposed", created="2026-01-01")
    project.memory("gone", "Cache all", status="obsolete", created="2026-01-01")
    project.memory("expired", "Cache till May", created="2026-01-01", valid_until="2026-05-01")
    project.memory("coming", "Cache from July", valid_from="2026-07-01")
    workspace = project.open(clock=lambda: NOW)
    workspace.remember("Cache mine", scope="user", id="mine", created="2025-01-01")
    return workspace


@pytest.mark.parametrize(
    "query, options, expected",
    [
        ("cache", {}, "db/pool decisions/ttl draft mine"),
        ("cache", {"kind": "decision"}, "decisions/ttl"),
        ("cache", {"tag": ["db", "OPS"]}, "db/pool"),
        ("cache", {"tag": '["db","ops"]'}, "db/pool"),
        ("cache", {"topic": "DB"}, "db/pool"),
        ("cache", {"status": "obsolete"}, "gone"),
        ("cache", {"status": "all"}, "db/pool decisions/ttl draft gone mine"),
        ("cache", {"scope": ["user", "private"]}, "mine"),
        ("cache", {"min_impact": 0.9}, "db/pool"),
        ("cache", {"since": "2h"}, "db/pool"),
        ("cache", {"days": 3}, "db/pool decisions/ttl"),
        ("cache", {"since": "2026-05-01", "until": "2026-05-30"}, "decisions/ttl"),
        ("cache", {"as_of": "2026-02-01"}, "draft expired mine"),
        ("cache", {"as_of": "2026-07-01"}, "coming db/pool decisions/ttl draft mine"),
        ("cache tag:db kind:decision", {}, "decisions/ttl"),
        ("cache scope:user", {}, "mine"),
        ("since:2h", {}, "db/pool"),
        ("topic:db", {}, "db/pool"),
        ("status:obsolete", {}, "gone"),
        ("hour tag:unheard", {}, "decisions/ttl"),
        ("hour kind:lesson", {"raw": True}, "decisions/ttl"),
        ("cache kind:lesson", {"kind": "decision"}, "decisions/ttl"),
        ("cache scope:project", {"scope": "user"}, "mine"),
        ("cache status:all", {"status": "obsolete"}, "gone"),
        ("cache since:9w", {"since": "2h"}, "db/pool"),
        ("mine", {"scope": "user"}, "mine"),
        ("", {"tag": "db"}, "db/pool decisions/ttl"),
    ],
)
def test_filters(stocked, query, options, expected):
    reply = stocked.recall(query, **options)
    assert sorted(ids(reply)) == expected.split() and reply.total_matches == len(reply.memories)
    assert reply.briefing is None


@pytest.mark.parametrize(
    "options, allowed",
    [
        ({"since": "the other day"}, "2h"),
        ({"since": "1M"}, "mo for months"),
        ({"at": "absent.py:0"}, "from 1"),
        ({"as_of": "2026-02-30"}, "not a real date"),
        ({"status": "open"}, "active, proposed, resolved, obsolete, or all"),
        ({"kind": "note"}, "lesson"),
        ({"budget": -1}, "0 or more"),
        ({"budget": 5}, "minimum"),
        ({"min_impact": 5}, "0 to 1"),
        ({"context": "mood=good"}, "domain=VALUE"),
        ({"workspace": "some"}, "all"),
        ({"at": "../outside.py"}, "outside"),
        ({"at": "absent.py:3"}, "absent.py"),
        ({"tgs": "x"}, "tag"),
    ],
)
def test_a_wrong_option_is_named_with_what_is_allowed(stocked, options, allowed):
    with pytest.raises(BadCall, match=allowed) as error:
        stocked.recall("cache", **options)
    assert next(iter(options)) in str(error.value)


def test_a_page_is_never_short_while_matches_remain(project):
    for number in range(120):
        project.memory(f"copy{number}", "# Cache\nCache cache", tags="[noise]")
    for number in range(12):
        project.memory(f"weak{number}", f"{'Other words. ' * 30} cache {number}", tags="[wanted]")
    workspace = project.open()
    assert len(workspace.recall("cache", tag="wanted").memories) == 10
    reply = workspace.recall("cache")
    assert (len(reply.memories), reply.total_matches, reply.duplicates_collapsed) == (10, 13, 119)
    assert workspace.list("cache").total_matches == len(workspace.list("cache").memories) == 132


def test_a_star_lists_compactly_newest_first(stocked):
    reply = stocked.recall("*")
    assert ids(reply) == ["db/pool", "decisions/ttl", "draft", "mine"]
    assert {row["snippet"] for row in reply.to_json()["memories"]} == {""}


@pytest.mark.parametrize(
    "fields, freshness",
    [
        ({}, "unknown"),
        ({"created": "2026-05-02T12:00:00Z"}, "fresh"),
        ({"created": "2026-05-01"}, "aging"),
        ({"created": "2026-01-01"}, "stale"),
        ({"created": "2020-01-01", "verified": "2026-05-30"}, "fresh"),
    ],
)
def test_freshness(project, fields, freshness):
    project.memory("a", "Text", **fields)
    assert project.open(clock=lambda: NOW).recall("text").memories[0].freshness == freshness


@pytest.mark.parametrize(
    "better, worse, options",
    [
        ({"impact": 0.9}, {}, {}),
        ({}, {"status": "proposed"}, {}),
        ({}, {"status": "resolved"}, {}),
        ({"kind": "decision", "created": "2025-01-01"}, {"kind": "lesson", "created": "2026-01-01"}, {}),
        ({"kind": "lesson", "created": "2026-04-01"}, {"kind": "workaround", "created": "2026-04-01"}, {}),
        ({"domain": "billing"}, {"domain": "search"}, {"context": "domain=Billing"}),
        ({"phase": "review"}, {"phase": "design"}, {"context": {"phase": "review"}}),
        ({"team": "core"}, {"team": "web"}, {"context": "team=core"}),
        ({"anchors": "b.py"}, {"anchors": "a.py"}, {"file": "b.py"}),
        ({"anchors": "b.py"}, {"anchors": "c.py"}, {}),
    ],
)
def test_utility_and_context_reorder_equal_matches(project, better, worse, options):
    project.write("a.py", "")
    project.write("b.py", "")
    project.memory("a-worse", "Cache one", **worse)
    project.memory("b-better", "Cache two", **better)
    assert ids(project.open(clock=lambda: NOW).recall("cache", **options)) == ["b-better", "a-worse"]


def test_the_branchs_changes_raise_their_memories(project):
    for name in "ab":
        project.write(f"{name}.py", "")
        project.memory(name, f"Cache {name}{name}", anchors=f"{name}.py")
    project.commit()
    project.write("b.py", "x = 1")
    assert project.ids("cache") == ["b", "a"]


def test_feedback_counts_and_explain_shows_it(project):
    project.memory("a", "Cache one")
    project.memory("b", "Cache two")
    project.run("feedback", "b", "helpful")
    first, second = (row["explain"] for row in project.json("recall", "cache", "--explain")["memories"])
    assert project.ids("cache") == ["b", "a"]
    assert first["utility"]["feedback"] > second["utility"]["feedback"] == 1
    assert first["score"] == pytest.approx(first["relevance"] * first["weight"], abs=0.002)


def test_utility_never_lifts_a_poor_match_over_a_good_one(project):
    project.memory(
        "good",
        "# Cache\nWarm the cache.",
        impact=0,
        kind="workaround",
        created="2020-01-01",
        status="resolved",
    )
    project.memory("poor", f"# Misc\n{'Other words. ' * 60} cache", impact=1, domain="x", phase="x", team="x")
    workspace = project.open()
    for _ in range(10):
        workspace.feedback("poor", True)
        workspace.feedback("good", False)
    assert ids(workspace.recall("cache", context=["domain=x", "phase=x", "team=x"])) == ["good", "poor"]


def test_accesses_are_counted_unless_it_is_only_typing(project):
    project.memory("a", "Cache")
    workspace = project.open(clock=lambda: NOW)
    workspace.recall("cach", record=False)
    workspace.list()
    workspace.recall("cache")
    assert workspace.show("a").usage[:2] == (1, NOW)
    assert workspace.show("a").usage.accesses == 2


def test_a_playbook_is_a_pointer_unless_it_is_asked_for(project):
    project.memory(
        "playbooks/deploy",
        "# Deploy\nShips a release.\n\n1. Drain the zeppelin\n2. Restart\n",
        triggers="[ship it]",
    )
    workspace = project.open()
    for query in ("zeppelin", "deploy", "*"):
        [row] = workspace.recall(query, full=True).to_json()["memories"]
        assert row["pointer"] and row["snippet"] == "Ships a release." and "Drain" not in str(row)
    assert "Drain" in workspace.recall("playbooks/deploy", full=True).to_json()["memories"][0]["body"]
    assert "Drain" in workspace.show("deploy").to_json()["body"]


def test_all_workspaces(project, tmp_path):
    with Project(tmp_path / "depot") as depot:
        depot.open().remember("Cache in the depot")
        depot.open().checkpoint("Depot work")
    workspace = project.open()
    workspace.remember("Cache in the shop")
    workspace.remember("Cache everywhere", scope="user")
    reply = workspace.recall("cache", workspace="all")
    assert sorted(hit.workspace for hit in reply.memories) == ["depot", "shop", "shop"]
    assert [(each.name, each.matches, each.checkpoints) for each in reply.workspaces] == [
        ("shop", 2, 0),
        ("depot", 1, 1),
    ]
    assert workspace.recall("cache").total_matches == 2


def test_a_stated_id_or_a_playbooks_id_finds_it(project):
    project.memory("playbooks/pb", "# Deploy\n1. Drain")
    project.memory("note", "Text", id="k3v9x2m7")
    assert (project.ids("playbooks/pb"), project.ids("k3v9x2m7")) == (["playbooks/pb"], ["k3v9x2m7"])


def test_at_a_use_of_a_symbol_and_with_a_column(project):
    project.write("store.py", "class Store:\n    def refresh(self):\n        return 1\n")
    project.write("use.py", "from store import Store\n\ns = Store()\ns.refresh()\n")
    project.memory("method", "About refreshing", anchors="store.py#Store.refresh")
    project.memory("file", "About the file", anchors="use.py")
    assert project.ids("", at="use.py:4") == project.ids("", at="use.py:4:3") == ["method", "file"]
    assert project.ids("", at="use.py:2") == ["file"]


def test_the_stock_words_and_folders_of_a_trace_match_nothing(project):
    project.memory("a", "Build the most recent file, line by line.", anchors="other.py")
    trace = 'Traceback (most recent call last):\n  File "/ci/build/q.py", line 10, in main\nZeroDivisionError'
    assert project.ids(trace, raw=True) == project.ids("at run (/ci/build/q.py:3:4)", raw=True) == []
