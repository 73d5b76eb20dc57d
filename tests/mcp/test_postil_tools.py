import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from postil.model.query import OPTIONS
from postil.model.tokens import quarters, tokens
from tests.anchors.test_statements import PROXY
from tests.project import Project, eventually

CODE = "def refresh(token):\n    return token + 1\n\n\ndef other():\n    return 2\n"


@pytest.fixture
def agent(serve):
    return serve()


def ids(reply):
    return [row["id"] for row in reply["memories"]]


def test_the_set_is_small_and_says_what_it_does(agent):
    tools = agent.tools()
    assert len(tools) <= 8
    assert tokens([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools.values()]) < 1800
    assert all(tool.output_schema and tool.annotations.open_world_hint is False for tool in tools.values())
    assert {name for name, tool in tools.items() if tool.annotations.read_only_hint} == {"recall", "show"}
    destructive = {name for name, tool in tools.items() if tool.annotations.destructive_hint}
    assert destructive == {"update", "forget", "plan", "entry"}


def test_recall_takes_every_option_of_the_command_line(agent):
    assert set(agent.tools()["recall"].input_schema["properties"]) == {
        "query",
        "raw",
        *(o.name for o in OPTIONS),
    }


@pytest.mark.parametrize(
    ("arguments", "flags"),
    [
        ({"query": "refresh token"}, ["refresh token"]),
        ({"query": "*", "tag": "db, ops"}, ["*", "--tag", "db", "--tag", "ops"]),
        ({"query": "*", "tag": '["db","ops"]', "limit": "1"}, ["*", "--tag", "db,ops", "--limit", "1"]),
        ({"kind": "decision", "topic": None}, ["--kind", "decision"]),
        ({}, []),
    ],
)
def test_recall_answers_as_the_command_line_does(project, agent, arguments, flags):
    project.memory("a", "# Refresh tokens are single-use", tags="[db, ops]")
    project.memory("b", "# Keep the token in a cookie", kind="decision", tags="[db]")
    project.memory("instructions", "Write tests.")
    result = agent.raw("recall", **arguments)
    assert result.structured_content == project.json("recall", *flags) == json.loads(result.content[0].text)


def test_a_line_in_a_long_function_pins_its_statement(project, agent):
    project.write("web.py", PROXY)
    saved = agent("remember", text="Each header is logged", anchors=["web.py:14"])
    project.write("web.py", PROXY.replace("count(name)", "tally(name)"))
    [anchor] = agent("show", id=saved["id"])["anchors"]
    assert (anchor["quote"], anchor["drift"], anchor["lines"]) == ("log(name, value)", "intact", [14, 14])


def test_instructions_are_marked_apart_from_facts(project, agent):
    project.memory("instructions", "Always lint.")
    project.memory("a", "Lint takes a minute.", author="the reviewer")
    rows = {row["id"]: row for row in agent("recall", query="lint")["memories"]}
    assert rows["instructions"]["instructions"] is True
    assert "instructions" not in rows["a"]
    assert (rows["a"]["author"], rows["a"]["path"]) == ("the reviewer", ".postil/a.md")
    assert agent("recall")["layers"]["project_instructions"]["instructions"] is True


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("recall", {"query": "x", "budget": 0}, "budget: 0 is not allowed"),
        ("recall", {"query": "x", "budget": "0"}, "budget: 0 is not allowed"),
        ("recall", {"query": "x", "budget": -1}, "budget: '-1'"),
        ("recall", {"query": "x", "budget": 2}, "The minimum"),
        ("recall", {"since": "soonish"}, "since: 'soonish' is not a date"),
        ("recall", {"status": "open"}, "active, proposed, resolved, obsolete"),
        ("recall", {"kind": ["poem"]}, "kind: 'poem'"),
        ("recall", {"limit": True}, "limit: 'True'"),
        ("recall", {"tags": ["db"]}, "'tags' is not an argument of recall"),
        ("recall", {"query": "x", "workspace": "nowhere"}, "nowhere does not exist"),
        ("recall", {"query": "x", "workspace": "a\0b"}, "bad-call"),
        ("show", {}, "id is missing"),
        ("show", {"id": "nope"}, "No memory is called 'nope'"),
        ("remember", {"text": " "}, "nothing to remember"),
        ("remember", {"text": "x", "impact": 3}, "from 0 to 1"),
        ("remember", {"text": "x", "scope": "world"}, "scope: 'world'"),
        ("update", {"id": "a"}, "nothing to update"),
        ("plan", {"action": "burn"}, "save, activate, complete"),
        ("plan", {"action": "activate"}, "id is missing"),
        ("entry", {"action": "set", "playbook": "p", "key": "k"}, "value is missing"),
    ],
)
def test_bad_input_is_named(agent, tool, arguments, named):
    assert named in agent.error(tool, **arguments)


def test_a_budget_of_zero_in_the_config_does_not_lift_it(project, agent):
    project.write(".postil/config.toml", "budget = 0")
    project.memory("a", "lock " * 9000)
    assert agent("recall", query="lock", full=True)["tokens_used"] <= 4000


def test_no_reply_exceeds_its_budget(project, agent):
    for number in range(12):
        project.memory(f"m{number}", f"# Lock {number}\n\n" + "lock 锁 </b> \x85 " * 9 * number)

    @settings(max_examples=25)
    @given(st.integers(60, 2500), st.booleans())
    def check(budget, full):
        assert quarters(agent.text("recall", query="lock", budget=budget, full=full)) <= budget * 4

    check()


def test_remember_show_update_forget(project, agent):
    saved = agent("remember", text="Take the lock first.", title="Locks", tags="db, ops")
    assert (saved["tags"], saved["origin"], saved["author"]) == (["db", "ops"], "mcp:coder", None)
    assert ids(agent("recall", query="lock")) == [saved["id"]]
    agent("update", id=saved["id"], text="Take both locks.", fields={"tags": None, "impact": 0.9})
    agent("update", id=saved["id"], feedback="helpful")
    shown = agent("show", id=saved["id"])
    assert (shown["body"], shown["tags"], shown["impact"]) == ("# Locks\n\nTake both locks.\n", [], 0.9)
    assert (shown["usage"]["accesses"], shown["usage"]["helpful"]) == (1, 1)
    agent("forget", id=saved["id"])
    assert ids(agent("recall", query="lock")) == []
    assert project.open().restore(saved["id"]).memory.title == "Locks"


def test_a_near_duplicate_is_refused_unless_it_supersedes(project, agent):
    project.memory("old", "Retry the fare service twice before giving up on it")
    text = "Retry the fare service twice before giving up"
    assert "supersedes='old'" in agent.error("remember", text=text)
    new = agent("remember", text=text, supersedes=["old"])
    assert ids(agent("recall", query="fare")) == [new["id"]]


@pytest.mark.parametrize("reading", [("show", {"id": "a"}), ("recall", {"query": "lock"})])
@pytest.mark.parametrize("writing", [("update", {"text": "Mine."}), ("forget", {})])
def test_a_persons_edit_survives_an_agents_write(project, agent, reading, writing):
    project.memory("a", "Take the lock.")
    agent(reading[0], **reading[1])
    file = project.memory("a", "Take the lock, gently.")
    eventually(lambda: ids(agent("recall", query="gently")))  # A snippet is not a new reading.
    assert agent.error(writing[0], id="a", **writing[1]).startswith("conflict:")
    assert file.read_text() == "Take the lock, gently."
    agent("show", id="a")
    agent(writing[0], id="a", **writing[1])


def test_a_revision_that_is_passed_counts(project, agent):
    project.memory("a", "Take the lock.")
    first = agent("show", id="a")["revision"]
    agent("update", id="a", text="Second.", revision=first)
    assert agent.error("update", id="a", text="Third.", revision=first).startswith("conflict:")


def test_drift_is_seen_and_cannot_be_confirmed_away(project, agent):
    project.write("auth.py", CODE)
    project.commit()
    saved = agent("remember", text="Tokens are single-use.", anchors=["auth.py#refresh"])
    assert ids(agent("recall", at="auth.py:2")) == ids(agent("recall", at="auth.py")) == [saved["id"]]
    project.commit()
    project.write("auth.py", CODE.replace("+ 1", "* 2"))
    eventually(lambda: agent("recall", at="auth.py")["memories"][0]["drift"] == "changed")
    assert "+    return token * 2" in agent("show", id=saved["id"])["anchors"][0]["diff"]
    for fields in ({"verified": "2030-01-01"}, {"check": "off"}, {"anchors": None}, {"kind": "checkpoint"}):
        assert agent.error("update", id=saved["id"], fields=fields).startswith("denied:")
    assert agent("update", id=saved["id"], fields={"anchors": ["auth.py#refresh"]})["drift"] == "changed"


def test_the_briefing_has_the_plan_and_the_checkpoints(project, agent):
    project.commit()
    project.write("new.py", "")
    first = agent("plan", action="save", text="Ship the fares.", title="Fares")
    second = agent("plan", action="save", text="Ship the seats.")
    agent("update", id=first["id"], text="Ship all the fares.")
    saved = agent("checkpoint", text="Seat map drawn.", next="Test it.")
    assert (saved["git"]["files"], saved["plan"]) == (["new.py"], second["id"])
    agent("plan", action="activate", id=first["id"])
    briefing = agent("recall")
    assert (briefing["plan"]["id"], briefing["checkpoints"][0]["next"]) == (first["id"], "Test it.")
    assert agent("plan", action="complete")["status"] == "resolved"
    assert agent("recall")["plan"] is None


def test_entries(project, agent):
    project.memory("playbooks/ship", "1. Ship.", id="ship")
    agent("entry", action="set", playbook="ship", key="a", value=None)
    agent("entry", action="set", playbook="ship", key="a/b", value=[1], fields={"parent": "a"})
    assert agent("entry", action="get", playbook="ship", key="a")["value"] is None
    assert agent("entry", action="tree", playbook="ship")["tree"][0]["children"][0]["value"] == [1]
    agent("entry", action="delete", playbook="ship", key="a")
    assert agent.error("entry", action="get", playbook="ship", key="a").startswith("not-found:")


def test_a_value_read_in_the_tree_guards_a_persons_edit(project, agent):
    project.memory("playbooks/ship", "1. Ship.", id="ship")
    file = project.memory("entries/k", "First", playbook="ship", key="k")
    agent("entry", action="tree", playbook="ship")
    file.write_text(file.read_text().replace("First", "Mine"))
    assert agent.error("entry", action="set", playbook="ship", key="k", value=1).startswith("conflict:")


def test_the_owner_reaches_other_workspaces(project, agent, tmp_path):
    other = Project(tmp_path / "depot")
    saved = agent("remember", text="Pallets are heavy.", workspace=str(other.root))
    assert (other.root / saved["path"]).exists()
    assert ids(agent("recall", query="pallets")) == []
    for where in ("all", str(other.root)):
        assert agent("recall", query="pallets", workspace=where)["memories"][0]["workspace"] == "depot"


def test_reading_leaves_the_workspace_clean(project, agent):
    project.memory("playbooks/ship", "# Ship\n\n1. Go.\n\n   ```sh\n   touch ran\n   ```\n", id="ship")
    project.commit()
    assert "touch ran" not in agent.text("recall", query="ship it", full=True)
    assert "touch ran" in agent("show", id="ship")["body"]
    agent.ask("get_prompt", "ship")
    assert project.git("status", "--porcelain") == ""


def test_what_cannot_be_read_is_named(project, agent):
    project.write(".postil/a.md", "---\ntags: [db\n---\nLocks.")
    assert agent("recall", query="locks")["problems"][0]["path"] == ".postil/a.md"


def test_recall_takes_a_pasted_report_and_says_what_explains_an_error(project, serve):
    project.memory("docker", "# Start Docker\nOr you get connect ECONNREFUSED.")
    agent = serve()
    assert agent("recall", query='It says "no luck"\nwhen Docker is down')["total_matches"] == 1
    (row,) = agent("recall", query="Error: connect ECONNREFUSED 127.0.0.1:5432", raw=True)["memories"]
    assert (row["explains"], row["matched_by"]) == (True, "words")
    reply = agent("recall", query="fatal: cannot start the pager", raw=True)
    assert reply["explained"] is False and "explains" not in reply["memories"][0]
