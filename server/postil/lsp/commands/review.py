"""The commands behind reviewing drift, and the one list of the memories that need it."""

from collections.abc import Sequence
from concurrent.futures import Future

from lsprotocol import types

from postil.lsp import cards, rows
from postil.lsp.commands.registry import Call, command
from postil.lsp.commands.write import RETIRED_IN_DRAFT
from postil.lsp.documents import file_of
from postil.lsp.rows import Row
from postil.lsp.server import notice, server
from postil.model.badges import DRIFT
from postil.model.errors import Refused
from postil.model.memory import Status
from postil.model.results import Hit, worst_first
from postil.workspace import Workspace, saved_text


def _unsaved() -> dict[str, str]:
    """Return the text of each file with unsaved edits. Confirming pins that, so a review shows and counts it."""
    return {file: text for file, text in server.documents.texts().items() if text != saved_text(file)}


def in_doubt(workspaces: Sequence[Workspace], *, afresh: bool = False) -> list[Hit]:
    """Return the memories to review in all these folders. One that several of them hold comes once."""
    unsaved = _unsaved()
    hits = (hit for each in workspaces for hit in each.review.in_doubt(unsaved, afresh=afresh))
    return worst_first({(hit.memory.file, hit.memory.id): hit for hit in hits}.values())


def _whole(workspace: Workspace, hit: Hit, several: bool = False) -> Row:
    row = rows.row(hit, several)
    row["anchors"] = [
        each.to_json() | ({"uri": server.uri(hit.root / each.path)} if hit.root and each.path else {})
        for each in hit.findings
    ] or row.get("anchors", [])
    diff = "\n".join(each.diff.rstrip("\n") for each in hit.findings if each.diff)
    return row | cards.in_full(hit) | {"diff": diff, "seen": workspace.review.seen(hit)}


@command("postil.show")
def show(call: Call) -> Row:
    workspace = call.workspace
    hit = workspace.show(call.reference, record=False)
    if hit.findings and (unsaved := _unsaved()):
        hit = workspace.review.examine(rows.target(hit)["ref"], unsaved)
    return _whole(workspace, hit)


@command("postil.doubtful")
def doubtful(call: Call) -> Row:
    workspaces, unsaved = server.folders.beside(call.project), _unsaved()
    by_root, found = {each.root: each for each in workspaces}, []
    for hit in in_doubt(workspaces, afresh=True):
        workspace = by_root[hit.root]
        if (now := workspace.review.examine(rows.target(hit)["ref"], unsaved)).drift.doubtful:
            found.append(_whole(workspace, now, len(workspaces) > 1))
    return {"memories": found}


def _ask_with_diff(workspace: Workspace, hit: Hit) -> None:
    """Stand in for a review page: put the diff in a question, and confirm just that if the answer is yes."""
    lines = [f"Does “{rows.label(hit.memory)}” still hold? It is in {rows.place_of(hit)}."]
    for found in (each for each in hit.findings if each.drift.doubtful):
        lines.append(f"{found.anchor.at}: {DRIFT[found.drift]}. {found.note or ''}".rstrip())
        lines += (found.diff or found.code or "").splitlines()
    question = "\n".join(map(notice, lines))
    call = Call(rows.target(hit) | {"seen": workspace.review.seen(hit)})

    def answered(answer: Future[types.MessageActionItem | None]) -> None:
        if answer.cancelled():
            return
        if answer.exception():  # The editor cannot ask.
            server.tell("Nothing was confirmed. In a terminal, `postil show` has the diff.")
        elif (item := answer.result()) and item.title == "Confirm":
            server.later(lambda: server.tell(confirm(call)["message"]))

    choices = [types.MessageActionItem(title) for title in ("Confirm", "Cancel")]
    server.window_show_message_request(
        types.ShowMessageRequestParams(types.MessageType.Warning, question, choices)
    ).add_done_callback(answered)


@command("postil.confirm")
def confirm(call: Call) -> Row:
    """`shown` is the one file that a quick fix has on show. Code that is in doubt elsewhere must be seen first.

    With `ask`, code that is in doubt is put to the user, and nothing is written until they agree.
    """
    if call.get("ask", bool):
        hit = call.workspace.review.examine(call.reference, _unsaved())
        if hit.drift.doubtful:
            _ask_with_diff(call.workspace, hit)
            return rows.row(hit)
    if shown := file_of(call.get("shown", str) or ""):
        hit = call.workspace.review.examine(call.reference, _unsaved())
        for found in (each for each in hit.findings if each.drift.doubtful and each.path):
            if hit.root and str(hit.root / (found.path or "")) != shown:
                raise Refused(
                    f"Its code in {found.path} has changed too. Review the memory to see all of it."
                )
    [hit] = call.workspace.review.confirm(call.reference, unsaved=_unsaved(), seen=call.get("seen", str))
    notes = "".join(f" {each.note}" for each in hit.findings if each.note)
    return rows.reported(hit, f"Confirmed {{}}.{notes}")


@command("postil.retire")
def retire(call: Call) -> Row:
    was = call.workspace.get(call.reference).status
    hit = call.workspace.update(call.reference, {"status": "obsolete"}, revision=call.get("revision", str))
    message = RETIRED_IN_DRAFT if hit.memory.draft else "Retired {}: it is now obsolete."
    return rows.reported(hit, message) | {"was": was.value}


@command("postil.reinstate")
def reinstate(call: Call) -> Row:
    """Undo `postil.retire`. `was` is the status that it reported."""
    was = call.get("was", str)
    hit = call.workspace.update(call.reference, {"status": None if was == Status.ACTIVE else was})
    return rows.reported(hit, "{} is no longer retired.")
