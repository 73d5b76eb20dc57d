"""Tidying, one group at a time. The server says what can be done, and the plugins only ask."""

from postil.lsp import cards, rows
from postil.lsp.commands.registry import Call, command
from postil.lsp.rows import Row
from postil.lsp.server import notice, server
from postil.model import values
from postil.model.escape import one_line
from postil.model.tidy import Choice, Group, Tidied


@command("postil.tidy")
def groups(call: Call) -> Row:
    """`start` passes over the groups that were left for later."""
    workspace, start = call.workspace, max(0, call.get("start", int) or 0)
    found, total = workspace.tidy.page(start, max(1, call.get("limit", int) or 20))
    return {"groups": [_group(each) for each in found], "total": total} | rows.folder_of(workspace)


def _group(group: Group) -> Row:
    def choice(each: Choice) -> Row:
        number = 1 + [hit.memory for hit in group.hits].index(each.memories[0])
        argument = {
            "action": each.action.value,
            "refs": [memory.ref if memory.source else memory.file for memory in each.memories],
            "revisions": [memory.revision for memory in each.memories],
            "saves": [server.uri(memory.file) for memory in each.memories],
        }
        return {"title": each.title, "number": number, "argument": argument}

    return {
        "reason": group.reason.value,
        "why": one_line(group.why),
        "memories": [rows.row(hit) | cards.in_full(hit) for hit in group.hits],
        "choices": [*map(choice, group.choices)],
    }


@command("postil.tidy.act")
def act(call: Call) -> Row:
    refs, revisions = (map(str, values.items(call.options.get(key))) for key in ("refs", "revisions"))
    return _reported(call.workspace.tidy.act(call.need("action", str), *refs, revisions=[*revisions]))


@command("postil.tidy.undo")
def undo(call: Call) -> Row:
    return _reported(call.workspace.tidy.undo(call.get("undo", str)))


def _reported(done: Tidied) -> Row:
    return done.to_json() | {"message": notice(done.message)}
