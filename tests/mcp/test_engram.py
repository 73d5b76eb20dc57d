import json
from datetime import UTC, datetime, timedelta

import pytest

from postil.model.tokens import tokens
from tests.project import Project

IDENTITY = """
    ---
    role: pilot
    language: 中文
    preferences:
      - editor: vim
      - short answers
    work_patterns: []
    ---
    Flies at night.
    """


@pytest.fixture
def agent(serve):
    return serve("engram")


def ids(reply):
    return [item["id"] for item in reply["knowledge"]]


def test_the_result_is_a_json_string_with_empty_parts_left_out(project, agent):
    project.write(project.home / "user/identity.md", IDENTITY)
    reply = json.loads(agent("get_recall", project_folder=str(project.root), query="x")["result"])
    assert reply == {
        "identity": {"role": "pilot", "language": "中文", "preferences": ["editor: vim", "short answers"]},
        "recent_activity": {},
        "knowledge": [],
        "meta": {
            "project": str(project.root),
            "query": "x",
            "token_budget": 2000,
            "governance": {"excluded_count": 0, "trust_level": "unrestricted"},
            "collapsed_versions": 0,
        },
    }
    card = agent.text("get_identity_card")
    assert card.startswith("# ") and "- Role: pilot" in card and "Flies at night." in card


def test_lessons_and_decisions_carry_provenance_and_freshness(project, agent):
    verified = (datetime.now(UTC) - timedelta(days=40)).strftime("%Y-%m-%dT%H:%M:%SZ")
    theirs = "{source_agent: reviewer, run_id: run-7}"
    project.memory("a", "# Fares are cents", domain="[db, ops]", verified=verified, provenance=theirs)
    project.memory("b", "# Which queue for fares?\n\nThe outbox.", kind="decision")
    project.memory("c", "Fares checked.", kind="checkpoint")
    items = {item["id"]: item for item in agent.json("get_recall", query="fares")["knowledge"]}
    lesson, decision = items.pop("a"), items.pop("b")
    assert items == {}
    assert (lesson["type"], lesson["summary"], lesson["domain"]) == ("lesson", "Fares are cents", "db,ops")
    provenance = {"source_agent": "reviewer", "run_id": "run-7", "last_validated_at": verified}
    assert provenance.items() <= lesson["provenance"].items()
    assert lesson["freshness"].pop("as_of") > verified
    assert lesson["freshness"] == {"freshness_status": "aging", "age_days": 40, "basis": "last_validated_at"}
    wanted = {"type": "decision", "question": "Which queue for fares?", "choice": "The outbox."}
    assert wanted.items() <= decision.items()
    assert "freshness" not in agent.text("get_recall", include_freshness=False)


@pytest.mark.parametrize(("limit", "count"), [(None, 8), (0, 1), (-3, 1), (3, 3), (99, 20)])
def test_the_limit_is_clamped(project, agent, limit, count):
    for number in range(22):
        project.memory(f"m{number}", f"Note {number}")
    assert len(ids(agent.json("get_recall", limit=limit, token_budget=9000))) == count


def test_the_budget_bounds_the_knowledge_alone(project, agent):
    project.write(project.home / "user/identity.md", f"---\nrole: {'pilot ' * 500}\n---\n")
    for number in range(6):
        project.memory(f"m{number}", f"缓存失效 {number}")
        project.memory(f"p{number}", f"# 缓存 {number}", kind="playbook")
    for budget in (1, 60, 150, 400, 2000):
        reply = agent.json("get_recall", query="缓存", token_budget=budget, include_playbooks=True)
        assert tokens(reply["knowledge"]) <= budget and len(reply["identity"]["role"]) > 2000
        assert len(reply["knowledge"]) + reply["meta"]["governance"]["excluded_count"] == 8
        assert tokens([item for item in reply["knowledge"] if item["type"] == "playbook"]) <= max(
            1, budget / 4
        )
    assert reply["meta"]["governance"]["excluded_count"] == 0
    assert "token_budget: 0" in agent.error("get_recall", token_budget=0)


def test_playbooks_are_pointers_at_the_end_and_only_if_asked(project, agent):
    project.memory("a", "Refunds take a week.")
    for name in "xyz":
        body = f"# Refund {name}\n\n1. Press the hidden button."
        project.memory(
            name, body, kind="playbook", triggers="[refund]", summary="Long. " * 90, created="2025-01-01"
        )
    assert ids(agent.json("get_recall", query="refund")) == ["a"]
    text = agent.text("get_recall", query="refund button", include_playbooks=True)
    lesson, *pointers = json.loads(text)["knowledge"]
    assert (lesson["id"], len(pointers)) == ("a", 2) and "hidden" not in text
    assert set(pointers[0]) == {"type", "id", "title", "triggers", "description", "version", "updated_at"}
    assert (pointers[0]["triggers"], len(pointers[0]["description"])) == (["refund"], 240)


def test_versions_collapse_unless_asked(agent):
    old = agent.json("add_lesson", summary="Retry fares twice", user_confirmed=True)["id"]
    new = agent.json("add_lesson", summary="Back off on fares", supersedes=old, user_confirmed=True)["id"]
    for query in ("", "fares"):
        reply = agent.json("get_recall", query=query)
        assert (ids(reply), reply["meta"]["collapsed_versions"]) == ([new], 1)
        assert ids(agent.json("get_recall", query=query, collapse_versions=False)) == [new, old]


@pytest.mark.parametrize(
    ("level", "told"), [("owner", "private-self"), ("trusted", None), ("external", None)]
)
def test_only_the_owner_may_recall(project, agent, level, told):
    project.write(project.home / "config.toml", f'governance = true\ncallers = {{ coder = "{level}" }}')
    for tool in ("get_recall", "get_identity_card"):
        assert agent.text(tool).startswith("ENGRAM_GOVERNANCE_REFUSAL:") == (told is None)
    if told:
        assert agent.json("get_recall")["meta"]["governance"]["trust_level"] == told


def test_private_means_confidential(project, agent):
    project.memory("a", "Hidden.", sensitivity="private")
    project.memory("b", "Shown.")
    project.write(project.home / "config.toml", 'governance = true\ncallers = { coder = "trusted" }')
    (item,) = agent.json("get_relevant_knowledge", project_folder=".")["items"]
    assert item["id"] == "b" and "freshness" not in item


def test_the_folder_chooses_the_project(project, agent, tmp_path):
    folder = str(Project(tmp_path / "depot").root)
    agent("add_lesson", summary="Pallets are heavy", project_folder=folder, user_confirmed=True)
    assert ids(agent.json("get_recall")) == []
    (item,) = agent.json("get_relevant_knowledge", project_folder=folder, include_freshness=True)["items"]
    assert (item["summary"], item["freshness"]["freshness_status"]) == ("Pallets are heavy", "fresh")
    assert "project_folder is missing" in agent.error("get_relevant_knowledge")


def test_contexts(agent):
    for tool, content in (("one", "First."), ("two", "Second."), ("two", "Third.")):
        agent("save_agent_context", tool=tool, content=content, session_id=f"s-{content[0]}")

    def contents(**arguments):
        return [each["content"] for each in agent.json("get_recent_context", **arguments)["sessions"]]

    assert (contents(), contents(tool="one"), contents(limit=2)) == (
        ["Third."],
        ["First."],
        ["Third.", "Second."],
    )
    (last,) = agent.json("get_recent_context")["sessions"]
    activity = {"last_tool": "two", "when": last["modified_at"], "session_id": "s-T"}
    assert agent.json("get_recall")["recent_activity"] == activity


@pytest.mark.parametrize(
    ("tool", "arguments", "body"),
    [
        ("add_lesson", {"summary": "Use: cents"}, "# Use: cents\n"),
        ("add_lesson", {"summary": "用分", "detail": "Floats drift."}, "# 用分\n\nFloats drift.\n"),
        (
            "add_decision",
            {"question": "Queue?", "choice": "Outbox", "reasoning": "Safe."},
            "# Queue?\n\nOutbox\n\nSafe.\n",
        ),
        (
            "add_playbook",
            {
                "title": "Refund",
                "triggers": "refund, storm",
                "description": "After a storm.",
                "steps_json": '[{"order": 2, "action": "Pay"}, {"order": 1, "action": "List", "detail": "All."}]',
            },
            "# Refund\n\nAfter a storm.\n\n1. List\n\n   All.\n2. Pay\n",
        ),
    ],
)
def test_nothing_is_added_until_the_user_confirms(project, agent, tool, arguments, body):
    assert agent.json(tool, **arguments)["status"] == "confirmation_required"
    assert not (project.root / ".postil").exists()
    saved = agent.json(tool, **arguments, domain="db,ops", source_tool="editor", user_confirmed=True)
    memory = project.open().get(saved["id"])
    assert (memory.body, memory.domain, memory.origin, memory.problems) == (body, ("db", "ops"), "editor", ())
    assert memory.triggers == (("refund", "storm") if tool == "add_playbook" else ())
    assert saved["id"] in agent.error(tool, **arguments, user_confirmed=True)


@pytest.mark.parametrize("steps", ["[", '{"action": "x"}', "[1]", '[{"detail": "x"}]'])
def test_malformed_steps_are_refused(agent, steps):
    assert "steps_json" in agent.error("add_playbook", title="T", triggers="t", steps_json=steps)


@pytest.mark.parametrize(("query", "found"), [("kind:incident", ["outage"]), ("status:obsolete", ["floats"])])
def test_a_filter_in_the_query_is_never_dropped(project, agent, query, found):
    project.memory("outage", "Fares timed out.", kind="incident")
    project.memory("floats", "Fares are floats.", status="obsolete")
    project.memory("cents", "Fares are cents.")
    project.memory("refund", "Refund fares.", kind="playbook")
    assert ids(agent.json("get_recall", query=query, include_playbooks=True)) == found


def test_with_no_query_the_branch_comes_first_then_the_project_by_weight(project, agent):
    project.write("fares.py", "RATE = 1\n")
    project.memory("changed", "Rates are cents.", anchors="[fares.py]", impact=0.1, created="2020-01-01")
    project.memory("weighty", "Never drop a table.", impact=1, created="2021-01-01")
    project.memory("slight", "Tabs are wide.", impact=0.2, created="2022-01-01")
    project.commit()
    project.write("fares.py", "RATE = 2\n")
    for name, about in (("general", ""), ("ours", project.root.name), ("theirs", "depot")):
        text = f"---\nproject: {about}\nimpact: {0.6 if about else 1}\ncreated: 2023-01-01\n---\nNote {name}."
        project.write(project.home / f"user/{name}.md", text)
    order = ["changed", "weighty", "ours", "slight", "general"]
    assert ids(agent.json("get_recall")) == order
    items = agent.json("get_relevant_knowledge", project_folder=".", limit=2)["items"]
    assert [each["id"] for each in items] == order[:2]
    assert ids(agent.json("get_recall", query="theirs")) == ["theirs"]


def test_imported_sessions_stay_with_their_project(project, agent, tmp_path):
    project.commit()
    project.git("worktree", "add", "-q", str(tmp_path / "side"))
    sessions = {"01": f"C:\\code\\{project.root.name}", "02": "/code/depot"}
    for day, folder in sessions.items():
        project.write(
            tmp_path / f"store/contexts/cli/2025-01-{day}T10-00-00.md", f"## Project: {folder}\n\nDone."
        )
    project.run("import", "engram", tmp_path / "store")

    def days(folder):
        found = agent.json("get_recent_context", project_folder=str(folder), limit=9)["sessions"]
        return [each["session_id"][8:10] for each in found]

    assert days(project.root) == days(tmp_path / "side") == ["01"]
    assert (days(Project(tmp_path / "depot").root), days(Project(tmp_path / "blog").root)) == (["02"], [])
    assert agent.json("get_recall")["recent_activity"]["session_id"].startswith("2025-01-01")


def test_pointers_count_towards_the_limit(project, agent):
    for number in range(25):
        project.memory(f"n{number}", f"Ferry note {number}.")
    for name in ("board", "refund"):
        project.memory(name, f"# Ferry {name}\n1. Do it.", kind="playbook")
    for limit, sorts in {20: ["lesson"] * 18 + ["playbook"] * 2, 1: ["lesson"]}.items():
        reply = agent.json(
            "get_recall", query="ferry", limit=limit, include_playbooks=True, token_budget=9000
        )
        assert [row["type"] for row in reply["knowledge"]] == sorts
        assert reply["meta"]["governance"]["excluded_count"] == 0


def test_a_fact_is_knowledge_and_the_identity_is_not(project, agent):
    project.memory("port", "Staging listens on 8443.", kind="fact")
    project.write(project.home / "user/identity.md", "I look after staging.")
    for query in ("staging", ""):
        assert [row["id"] for row in agent.json("get_recall", query=query)["knowledge"]] == ["port"]
