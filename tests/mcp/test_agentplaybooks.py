from functools import partial

import pytest

UUID = "0b1e7c52-3f0a-4c1d-9e55-7a2d6c8b9f10"
ROW = (
    "key value tags tier summary description priority parent_key memory_at updated_at is_archived "
    "access_count metadata"
)


@pytest.fixture
def agent(project, serve):
    project.memory("playbooks/season", "# Season\n\n1. Open.", id=UUID)
    return serve("agentplaybooks")


@pytest.fixture
def call(agent):
    return partial(agent.json, playbook_id=UUID)


def keys(rows):
    return " ".join(row["key"] for row in rows)


def test_reading_counts_and_changes_nothing(project, agent, call):
    file = project.root / call("write_memory", key="a/b c", value={"n": 1})["path"]
    before = file.read_bytes(), file.stat().st_mtime_ns
    first, second = call("read_memory", key="a/b c"), call("read_memory", key="a/b c")
    assert set(ROW.split()) <= set(first)
    usual = {"tier": "contextual", "priority": 50, "is_archived": False, "metadata": {}, "tags": []}
    assert usual.items() <= first.items() and first["memory_at"] == first["updated_at"]
    assert (first["access_count"], first["last_accessed_at"], second["access_count"]) == (0, None, 1)
    assert second["last_accessed_at"] and (file.read_bytes(), file.stat().st_mtime_ns) == before
    hints = agent.tools()["read_memory"].annotations
    assert (hints.read_only_hint, hints.idempotent_hint, hints.destructive_hint) == (False, False, False)


def test_values_come_back_exactly(call):
    for value in (None, False, 0, 1.0, 2**70, "", "12", '{"a": 1}', " x\r\n", [[]], {"z": None, "a": "```"}):
        call("write_memory", key="../k\n", value=value)
        assert repr(call("read_memory", key="../k\n")["value"]) == repr(value)


def test_fields_left_out_keep_their_values(call):
    fields = {"tags": ["x"], "description": "D", "summary": "S", "tier": "longterm", "priority": 9}
    fields |= {"parent_key": "p", "memory_type": "hierarchical", "status": "blocked", "is_archived": True}
    fields |= {"metadata": {"n": [1, "1", None]}, "memory_at": "2025-01-01T00:00:00Z"}
    call("write_memory", key="k", value=1, **fields)
    call("write_memory", key="k", value=2)
    assert (fields | {"value": 2}).items() <= call("read_memory", key="k").items()
    row = call("write_memory", key="k", value=2, tags=[], is_archived=False, parent_key="")
    assert (row["tags"], row["is_archived"], row["parent_key"]) == ([], False, None)


def test_searching(call):
    for day, (key, value, fields) in enumerate(
        [
            ("Mail", 1, {"tags": ["x"], "tier": "working"}),
            ("b", {"deep": 'say "MAIL"'}, {"tags": ["y"], "status": "failed"}),
            ("c", 1, {"description": "email", "memory_type": "hierarchical"}),
            ("d", 1, {"summary": "mailbox", "is_archived": True}),
            ("e", 1234, {}),
        ],
        1,
    ):
        call("write_memory", key=key, value=value, memory_at=f"2025-01-0{day}T12:00:00Z", **fields)
    for arguments, found in [
        ({}, "e c b Mail"),
        ({"search": "mAil", "scope": "all"}, "d c b Mail"),
        ({"search": '"mail"'}, "b"),
        ({"search": "23"}, "e"),
        ({"tags": ["x", "y"]}, "b Mail"),
        ({"tier": "working"}, "Mail"),
        ({"memory_type": "hierarchical"}, "c"),
        ({"status": "failed"}, "b"),
        ({"scope": "archived"}, "d"),
        ({"after": "2025-01-02", "before": "2025-01-03"}, "c b"),
        ({"limit": 2, "offset": 1}, "c b"),
    ]:
        assert keys(call("search_memory", **arguments)) == found, arguments


def test_the_context_goes_by_tier_and_priority(call):
    for key, tier, priority in (
        ("w", "working", 1),
        ("lo", None, 5),
        ("hi", None, 90),
        ("l", "longterm", 50),
    ):
        call("write_memory", key=key, value=key, summary="S", tier=tier, priority=priority, tags=[key])
    call("write_memory", key="gone", value=1, is_archived=True)
    assert call("get_memory_context", expand_keys=["lo"]) == {
        "tiers": {
            "working": [{"key": "w", "value": "w", "tags": ["w"], "priority": 1}],
            "contextual": [
                {"key": "hi", "summary": "S", "tags": ["hi"], "priority": 90},
                {"key": "lo", "value": "lo", "tags": ["lo"], "priority": 5},
            ],
        },
        "total_items": 3,
    }
    assert keys(call("get_memory_context", max_items=1)["tiers"]["contextual"]) == "hi"
    narrowed = call("get_memory_context", include_tiers=["longterm", "contextual"], tags_filter=["l", "lo"])
    assert {tier: keys(rows) for tier, rows in narrowed["tiers"].items()} == {
        "longterm": "l",
        "contextual": "lo",
    }


def test_the_tree(call):
    for key, parent in zip("abcd", (None, *"abc"), strict=True):
        call("write_memory", key=key, value=key, summary="S", parent_key=parent, status="pending")
    whole = call("get_memory_tree")
    assert (whole["root"], whole["total_nodes"]) == (None, 3)
    assert whole["tree"][0]["children"][0]["children"] == [
        {
            "key": "c",
            "tier": "contextual",
            "priority": 50,
            "status": "pending",
            "summary": "S",
            "children": [],
        }
    ]
    part = call("get_memory_tree", root_key="b", max_depth=1, include_values=True)
    assert (part["root"], part["tree"][0]["value"], part["total_nodes"]) == ("b", "c", 1)


def test_an_entry_cannot_be_its_own_ancestor(agent, call):
    for key, parent in ("ba", "cb"):
        call("write_memory", key=key, value=1, parent_key=parent)
    for key, parent in ("aa", "ab", "ac", "bc"):
        refusal = agent.error("write_memory", playbook_id=UUID, key=key, value=2, parent_key=parent)
        assert refusal.startswith(f"bad-call: parent_key: '{parent}' is ")
    assert [row["value"] for row in call("search_memory")] == [1, 1]
    assert call("write_memory", key="c", value=1, parent_key="a")["parent_key"] == "a"


def test_deleting(agent, call):
    call("write_memory", key="k", value=1)
    assert call("delete_memory", key="k") == {"success": True}
    assert call("search_memory", scope="all") == []


def test_a_persons_edit_survives(project, agent, call):
    file = project.root / call("write_memory", key="k", value="First")["path"]
    call("read_memory", key="k")
    call("write_memory", key="k", value="Second")
    file.write_text(file.read_text().replace("Second", "Mine"))
    assert agent.error("write_memory", playbook_id=UUID, key="k", value=3).startswith("conflict:")
    assert agent.error("delete_memory", playbook_id=UUID, key="k").startswith("conflict:")
    assert call("read_memory", key="k")["value"] == "Mine"
    assert call("write_memory", key="k", value=3)["value"] == 3


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        *((tool, {"key": "nope"}, "no entry 'nope'") for tool in ("read_memory", "delete_memory")),
        ("get_memory_tree", {"root_key": "nope"}, "no entry 'nope'"),
        *(
            (tool, {"playbook_id": "x"}, "No playbook is called 'x'")
            for tool in ("search_memory", "get_memory_context")
        ),
        ("write_memory", {"playbook_id": "x", "key": "k", "value": 1}, "No playbook"),
        ("write_memory", {"key": "k"}, "value is missing"),
        ("write_memory", {"key": "k", "value": 1, "priority": 0}, "from 1 to 100"),
        ("write_memory", {"key": "k", "value": 1, "tier": "hot"}, "working, contextual, longterm"),
        ("write_memory", {"key": "k", "value": 1, "memory_at": "soon"}, "memory_at: 'soon'"),
        ("search_memory", {"after": "soon"}, "after: 'soon'"),
        ("search_memory", {"offset": -1}, "offset: -1"),
    ],
)
def test_bad_input_is_named(agent, tool, arguments, named):
    assert named in agent.error(tool, **({"playbook_id": UUID} | arguments))


def test_errors_use_its_own_names(project, agent):
    project.memory("names", "# Names", kind="playbook")
    window = {"after": "2025-02-01", "before": "2025-01-01"}
    assert "before is earlier than after" in agent.error("search_memory", playbook_id="names", **window)


def test_a_playbook_answers_to_its_uuid_in_any_case_and_to_its_guid(project, serve):
    uuid = "f66d1fff-40aa-5bd1-9f3d-c9f4ea8457b5"
    project.memory("board", "# Board", kind="playbook", id=uuid, guid="aB3x9")
    agent = serve("agentplaybooks")
    agent("write_memory", playbook_id=uuid.upper(), key="gate", value=4)
    for name in (uuid, uuid.upper(), "aB3x9"):
        assert agent("read_memory", playbook_id=name, key="gate")["value"] == 4
