import contextlib
import re
import sqlite3

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from postil.model.tokens import tokens

KEYS = (
    "query learnings count patterns context total_matches total_available compact max_results "
    "tokens_used tokens_budget tokens_truncated duplicates_collapsed"
)
COMPACT = {"id", "summary", "tags", "impact", "status"}


@pytest.fixture
def agent(serve):
    return serve("trw")


def ids(reply):
    return [row["id"] for row in reply["learnings"]]


def test_rows_are_full_compact_or_ultra_compact(project, agent):
    given = {"summary": "Fares: retry twice", "detail": "They time out.", "tags": ["fare"], "impact": 0.9}
    given |= {"evidence": ["log 12"], "type": "workaround"}
    saved = agent("trw_learn", **given)
    assert saved["status"] == "recorded" and (project.root / saved["path"]).exists()
    reply = agent("trw_recall", query="fares")
    assert set(reply) == set(KEYS.split())
    assert (reply["count"], reply["compact"], reply["max_results"], reply["tokens_budget"]) == (
        1,
        False,
        25,
        8000,
    )
    (row,) = reply["learnings"]
    assert (given | {"id": saved["learning_id"], "status": "active"}).items() <= row.items()
    assert row["created"] == row["updated"] and "superseded" not in row
    for arguments in ({}, {"query": "*"}, {"query": "fares", "compact": True}):
        assert set(agent("trw_recall", **arguments)["learnings"][0]) == COMPACT
    assert "detail" in agent("trw_recall", compact=False)["learnings"][0]
    ultra = agent("trw_recall", query="fares", ultra_compact=True)
    assert "trw_session_start" in ultra.pop("ceremony_hint")
    assert ultra == {"learnings": [{"id": row["id"], "summary": row["summary"]}], "count": 1}


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ({}, "both mine one"),
        ({"tags": ["db", "ops"]}, "both"),
        ({"min_impact": 0.7}, "one"),
        ({"status": "resolved"}, "done"),
        ({"status": "obsolete"}, "gone"),
        ({"topic": "Fares"}, "one"),
        ({"include_tiers": ["project"]}, "both one"),
        ({"include_tiers": []}, "both one"),
        ({"include_tiers": ["user"]}, "both mine one"),
    ],
)
def test_filters(project, agent, arguments, found):
    project.memory("both", "Both.", tags="[db, ops]")
    project.memory("one", "One.", tags="[db]", impact=0.7, topic="fares")
    project.memory("done", "Done.", status="resolved")
    project.memory("gone", "Gone.", status="obsolete")
    project.memory("stop", "Stopped.", kind="checkpoint")
    project.write(project.home / "user/mine.md", "Mine.")
    reply = agent("trw_recall", **arguments)
    assert sorted(ids(reply)) == found.split() and "topic_filter_ignored" not in reply


def test_an_unknown_topic_is_ignored_with_a_warning(project, agent):
    project.memory("a", "A note.")
    reply = agent("trw_recall", topic="nope")
    assert (ids(reply), reply["topic_filter_ignored"]) == (["a"], True)
    assert "nope" in reply["topic_filter_warning"]


def test_zero_results_is_unlimited_and_duplicates_collapse(project, agent):
    for number in range(41):
        project.memory(f"m{number}", f"Note {number % 40}")
    capped, every = agent("trw_recall"), agent("trw_recall", max_results=0)
    assert (capped["count"], capped["total_available"], capped["tokens_truncated"]) == (25, 40, False)
    assert (every["count"], every["duplicates_collapsed"]) == (40, 1)


def test_the_budget_bounds_the_reply(project, agent):
    for number in range(9):
        project.memory(f"m{number}", f"# Lock {number}\n\n" + "lock 锁 " * 5 * number**2, kind="convention")
    project.memory("architecture", "Layers. " * 40)

    @settings(max_examples=25)
    @given(st.integers(65, 3000), st.booleans())
    def check(budget, compact):
        reply = agent("trw_recall", query="lock", token_budget=budget, compact=compact)
        assert tokens(reply) == reply["tokens_used"] <= budget
        assert reply["tokens_truncated"] or reply["count"] == 9

    check()


@pytest.mark.parametrize(
    "arguments", [{}, {"ultra_compact": True}, {"topic": "nope"}, {"query": "lock 锁 " * 40}], ids=range(4)
)
def test_a_budget_too_small_for_the_keys_names_the_minimum(project, agent, arguments):
    for number in range(12):
        project.memory(f"m{number}", f"Lock {number}.", impact="much")
    (least,) = {
        int(re.search(r"The minimum here is (\d+)", refusal)[1])
        for refusal in (agent.error("trw_recall", token_budget=each, **arguments) for each in (1, 20))
    }
    assert f"is {least}." in agent.error("trw_recall", token_budget=least - 1, **arguments)
    assert {hit.usage.accesses for hit in project.open().list(full=True).memories} == {0}
    for budget in range(least, least + 60, 3):
        assert tokens(agent("trw_recall", token_budget=budget, **arguments)) <= budget


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("kind:incident", ["outage"]),
        ("fares kind:incident", ["outage"]),
        ("tag:db", ["cents"]),
        ("kind:playbook", []),
        ("status:obsolete", []),
    ],
)
def test_a_filter_in_the_query_is_never_dropped(project, agent, query, found):
    project.memory("outage", "Fares timed out.", kind="incident")
    project.memory("cents", "Fares are cents.", tags="[db]")
    project.memory("refund", "Refund fares.", kind="playbook")
    for tool in ("trw_recall", "trw_session_start"):
        assert ids(agent(tool, query=query)) == found


def test_superseded_rows_rank_strictly_below_and_as_of_goes_back(project, agent):
    project.memory("old", "# Fare fare fare", created="2025-01-01", impact=1)
    project.memory(
        "new", "Back off on a fare " + "and more " * 50, created="2025-02-01", supersedes="old", impact=0
    )
    assert ids(agent("trw_recall", query="fare")) == ["new"]
    reply = agent("trw_recall", query="fare", include_superseded=True)
    assert ids(reply) == ["new", "old"]
    assert (reply["learnings"][1]["superseded"], reply["learnings"][1]["invalidated_by"]) == (True, "new")
    for moment, found in (
        ("2024-12-31", []),
        ("2025-01-15T10:00:00+00:00", ["old"]),
        ("2025-02-01", ["new"]),
    ):
        assert ids(agent("trw_recall", query="fare", as_of=moment)) == found


def test_patterns_and_context(project, agent):
    project.memory("cents", "Fares are cents.", kind="convention")
    project.memory("tabs", "Indent with tabs.", kind="convention")
    project.memory("slow", "Fares are slow.")
    project.memory("architecture", "# Layers\n\nThree of them.")
    project.write(project.home / "user/conventions.md", "Not the project's.")
    reply = agent("trw_recall", query="fares")
    assert [row["id"] for row in reply["patterns"]] == ["cents"]
    assert {name: row["detail"] for name, row in reply["context"].items()} == {
        "architecture": "Three of them."
    }


def test_the_shard_is_recorded_with_the_accesses(project, agent):
    project.memory("a", "A note.")
    agent("trw_recall", shard_id="shard-7")
    assert project.open().show("a", record=False).usage.accesses == 1
    with contextlib.closing(sqlite3.connect(project.home / "ledger/ledger.sqlite")) as ledger:
        assert any("shard-7" in row for row in ledger.execute("SELECT * FROM labelled_accesses"))


def test_learning_keeps_every_field(project, agent):
    more = {"expires": "2999-01-01", "domain": ["db"], "phase_affinity": ["review"], "team_origin": "fares"}
    name = agent("trw_learn", summary="Keys may flicker", type="hypothesis", scope="user", **more)[
        "learning_id"
    ]
    memory = project.open().get(name)
    assert (memory.scope, memory.valid_until.year, memory.problems) == ("user", 2999, ())
    assert (memory.domain, memory.phase, memory.team) == (("db",), ("review",), "fares")
    row = agent("trw_recall", query="flicker")["learnings"][0]
    assert (row["type"], row["detail"]) == ("hypothesis", "")
    assert name in agent.error("trw_learn", summary="Keys may flicker")


def test_updating(project, agent):
    old = agent("trw_learn", summary="Retry fares")["learning_id"]
    new = agent("trw_learn", summary="Back off", detail="On fares.", type="hypothesis")["learning_id"]
    reply = agent(
        "trw_learn_update", learning_id=new, summary="Back off twice", type="pattern", supersedes=old
    )
    assert reply == {"learning_id": new, "changes": "summary, type, supersedes", "status": "updated"}
    (row,) = agent("trw_recall", query="fares")["learnings"]
    assert (row["summary"], row["detail"], row["type"]) == ("Back off twice", "On fares.", "pattern")
    agent("trw_learn_update", learning_id=new, detail="Always.", status="resolved", feedback="unhelpful")
    hit = project.open().show(new)
    assert (hit.memory.body, hit.memory.status, hit.usage.unhelpful) == (
        "# Back off twice\n\nAlways.\n",
        "resolved",
        1,
    )
    missing = agent("trw_learn_update", learning_id="L-none", impact=1)
    assert missing["status"] == "not_found" and "L-none" in missing["error"]


def test_a_persons_edit_survives(project, agent):
    project.memory("a", "Take the lock.")
    agent("trw_recall", query="lock")
    file = project.memory("a", "Take the lock, gently.")
    assert agent.error("trw_learn_update", learning_id="a", detail="Mine.").startswith("conflict:")
    assert file.read_text() == "Take the lock, gently."


def test_a_session_starts_with_learnings_and_names_faults(project, agent):
    project.memory("a", "Fares are slow.", impact="huge")
    project.memory("b", "Seats flicker.")
    reply = agent("trw_session_start", query="fares")
    assert (ids(reply), reply["learnings_count"], reply["success"]) == (["a"], 1, True)
    assert reply["errors"][0].startswith(".postil/a.md:2")
    assert agent("trw_session_start")["learnings_count"] == 2


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("trw_recall", {"as_of": "x"}, "as_of: 'x' is not a date"),
        ("trw_recall", {"token_budget": 0}, "token_budget: 0"),
        ("trw_recall", {"max_results": -1}, "max_results: -1"),
        ("trw_recall", {"status": "open"}, "active, resolved, obsolete"),
        ("trw_learn", {"summary": " "}, "empty"),
        ("trw_learn", {"summary": "x", "expires": "soon"}, "expires: 'soon'"),
        ("trw_learn_update", {"learning_id": "a"}, "nothing to update"),
    ],
)
def test_bad_input_is_named(agent, tool, arguments, named):
    assert named in agent.error(tool, **arguments)


def test_a_listing_goes_by_utility(project, agent):
    project.memory("best", "Prices are cents.", impact=1, created="2020-01-01")
    for number in range(60):
        project.memory(f"n{number}", f"Trifle {number}.", impact=0.1, created="2025-06-01")
    assert ids(agent("trw_recall", query="*"))[0] == ids(agent("trw_session_start"))[0] == "best"


def test_the_callers_context_comes_from_the_config_and_the_branch(project, agent):
    for name, fields in {
        "a": {},
        "b": {"team": "ops"},
        "c": {"phase": "review"},
        "d": {"domain": "fares"},
    }.items():
        project.memory(name, f"Retry {name * 3}.", created="2026-01-01", **fields)
    project.write(".postil/config.toml", 'context = { phase = "Review", team = "ops" }')
    project.commit()
    project.write("src/fares/table.py", "RATE = 2")
    assert ids(agent("trw_recall")) == ids(agent("trw_recall", query="retry")) == ["d", "c", "b", "a"]


def test_a_compact_row_says_that_it_is_superseded(project, agent):
    project.memory("old", "Retry twice.")
    project.memory("new", "Back off.", supersedes="old")
    rows = agent("trw_recall", include_superseded=True)["learnings"]
    assert [(row["id"], row.get("invalidated_by")) for row in rows] == [("new", None), ("old", "new")]
    assert rows[1]["superseded"] is True
