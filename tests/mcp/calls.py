"""A valid call of every tool, aimed at the memories of one sensitivity that `furnish` writes."""

from typing import NamedTuple

ALL_SETS = "postil,engram,goldfish,trw,agentplaybooks,scenario"
LEVELS = ("public", "work", "confidential", "secret")


class Call(NamedTuple):
    tool: str
    arguments: dict
    needs: str = "reader"
    """reader, writer or owner."""
    aimed: bool = True
    """Whether it shows or changes those memories. Otherwise it only adds its own."""


def mark(level):
    """A word that only the memories of that sensitivity hold."""
    return f"zq{level}mark"


def furnish(project, level):
    day = f"2024-03-0{LEVELS.index(level) + 1}"
    common = {"sensitivity": level, "created": day}

    def write(name, body, **fields):
        project.memory(f"{name}-{level}", f"# Ferry {name} {mark(level)}\n\n{body}", **common, **fields)

    write("lesson", f"Ferry {'ferry ' * len(level)}. See [[lesson-secret]].", anchors="[app.py]", topic=level)
    write("spare", "A spare.", tags=f"[{mark(level)}]")
    write("learning", "A learning.", kind="convention")
    write("checkpoint", "Done.", kind="checkpoint")
    write("plan", "Steps.", kind="plan", status="proposed")
    write("playbook", "1. Go.", kind="playbook")
    write("faulty", "Its impact is wrong.", impact="huge")
    write("successor", "Newer.", supersedes=f"[replaced-{level}]")
    project.memory(f"twin-{level}", "# Ferry twins say the same", **common)
    for key in ("kept", "spare", "other"):
        entry = {"kind": "entry", "playbook": "shared", "key": f"{key}-{level}", "tier": "working"}
        project.memory(f"entry-{key}-{level}", mark(level), **common, **entry)


def furnish_shared(project):
    """What every caller sees."""
    project.write("app.py", "x = 1\n")
    common = {"sensitivity": "public", "created": "2024-01-01"}
    project.memory("shared", "# Shared\n\n1. Go.", kind="playbook", **common)
    for level in LEVELS:
        project.memory(
            f"replaced-{level}", f"# Ferry, replaced by one of level {LEVELS.index(level)}", **common
        )


def calls(level, root):
    """Reads, then writes."""
    shared, confirmed = {"playbook_id": "shared"}, {"user_confirmed": True}
    lesson, plan, kept = f"lesson-{level}", f"plan-{level}", f"kept-{level}"
    return [
        Call("recall", {"query": "ferry", "limit": 50, "budget": 50000, "explain": True}),
        Call("recall", {"query": "*", "limit": 99, "budget": 50000, "superseded": True}),
        Call("recall", {"query": mark(level)[:-2]}),
        Call("recall", {"at": "app.py", "full": True}),
        Call("recall", {"query": "ferry", "workspace": "all", "limit": 50, "budget": 50000}, "owner"),
        Call("recall", {}, "owner"),
        Call("show", {"id": lesson}),
        Call("entry", {"action": "get", "playbook": "shared", "key": kept}),
        Call("entry", {"action": "tree", "playbook": "shared"}),
        Call("get_recall", {"query": mark(level), "include_playbooks": True}, "owner"),
        Call("get_identity_card", {}, "owner", aimed=False),
        Call("get_relevant_knowledge", {"project_folder": str(root), "limit": 20}),
        Call("get_recent_context", {"limit": 9}),
        Call("goldfish_recall", {"full": True}, "owner"),
        Call("goldfish_recall", {"search": "ferry", "full": True}),
        Call("goldfish_recall", {"workspace": "all"}, "owner"),
        Call("goldfish_plan", {"action": "list"}),
        Call("brief", {"action": "get", "id": plan}),
        Call("trw_recall", {"query": "ferry", "max_results": 0}),
        Call("trw_recall", {"topic": level}),
        Call("trw_session_start", {}),
        Call("read_memory", {**shared, "key": kept}),
        Call("search_memory", shared),
        Call("get_memory_context", shared),
        Call("get_memory_tree", {**shared, "include_values": True}),
        Call("memory_recall", {}, "owner", aimed=False),
        Call("memory_get", {"layer": "project_user_memory"}, "owner", aimed=False),
        Call("scenario_tool_execute_read", {"name": "memory_recall"}, "owner", aimed=False),
        Call("teams_list", {}, aimed=False),
        Call("update", {"id": lesson, "fields": {"impact": 0.6}, "feedback": "helpful"}, "writer"),
        Call("forget", {"id": f"spare-{level}"}, "writer"),
        Call("plan", {"action": "activate", "id": plan}, "writer"),
        Call("goldfish_plan", {"action": "complete", "id": plan}, "writer"),
        Call("entry", {"action": "delete", "playbook": "shared", "key": f"other-{level}"}, "writer"),
        Call("trw_learn_update", {"learning_id": f"learning-{level}", "impact": 0.9}, "writer"),
        Call("delete_memory", {**shared, "key": f"spare-{level}"}, "writer"),
        Call("write_memory", {"playbook_id": f"playbook-{level}", "key": "new", "value": 1}, "writer"),
        Call("write_memory", {**shared, "key": kept, "value": 1}, "writer", aimed=False),
        Call("remember", {"text": f"Apples {level}"}, "writer", aimed=False),
        Call("checkpoint", {"text": "Stopped."}, "writer", aimed=False),
        Call("goldfish_checkpoint", {"description": "Stopped."}, "writer", aimed=False),
        Call("save_agent_context", {"tool": "t", "content": "Stopped."}, "writer", aimed=False),
        Call("add_lesson", {"summary": f"Pears {level}", **confirmed}, "writer", aimed=False),
        Call("add_decision", {"question": "Figs?", "choice": level, **confirmed}, "writer", aimed=False),
        Call(
            "add_playbook", {"title": f"Plums {level}", "triggers": "p", **confirmed}, "writer", aimed=False
        ),
        Call("trw_learn", {"summary": f"Limes {level}"}, "writer", aimed=False),
        Call("memory_set", {"content": "Tea."}, "owner", aimed=False),
        Call(
            "scenario_tool_execute_delete",
            {"name": "memory_set", "parameters": {"content": "Coffee."}},
            "owner",
            aimed=False,
        ),
        Call("memory_delete", {"layer": "project_user_memory"}, "owner", aimed=False),
    ]
