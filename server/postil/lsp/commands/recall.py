"""The commands that find and show memories."""

from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from lsprotocol import types

from postil.lsp import commits, rows
from postil.lsp.commands.registry import Call, command
from postil.lsp.filter_offers import offers_for
from postil.lsp.rows import Row, folder_of
from postil.lsp.server import notice, server
from postil.model.errors import BadCall, PostilError
from postil.model.query import Query
from postil.model.results import Recall
from postil.workspace import Workspace

_CHOICES = 6


def _workspace(call: Call) -> Workspace:
    return call.owner if call.get("here", bool) else call.project


def _recalled(call: Call, **defaults: Any) -> tuple[Recall, bool]:
    """Return the answer, and whether it comes from several folders."""
    own, *others = server.folders.beside(_workspace(call))
    options = defaults | {
        key: value
        for key, value in call.options.items()
        if key not in ("here", "title", "offers", "why", "fold")
    }
    if clash := options.keys() & {"beside", "record", "label"}:
        raise BadCall(f"'{min(clash)}' is not an option of recall.")
    line = call.selection.start.line + 1 if call.selection else None
    if call.get("here", bool):
        if not call.file:
            raise BadCall("Open a file first, to recall the memories about its code.")
        options["at"] = f"{call.file}:{line}" if line else call.file
    if call.file and own.root and call.file != str(own.root):
        options = {"file": call.file, "line": line} | options
    if not isinstance(query := options.pop("query", ""), str):
        raise BadCall("query: give text.")
    # Finding the commits behind a line runs git, which a keystroke must not.
    options["commits"] = options.get("commits") and not options.get("at")
    reply = own.recall(query, beside=others, record=False, **options)
    return (_with_reasons(call, own, reply, query) if call.get("why", bool) else reply), bool(others)


def _with_reasons(call: Call, workspace: Workspace, reply: Recall, text: str) -> Recall:
    """Add the commits behind the cursor's line or the selection; with a text, those of the file that match it."""
    at = call.file or ""
    if selection := call.selection:
        first, last = selection.start.line + 1, selection.end.line + (selection.end.character > 0)
        at += f":{first}-{max(first, last)}"
    try:
        found = workspace.history.recall(Query(text, at, history=True, budget=0), call.unsaved)
    except PostilError as error:  # The memories are still worth showing.
        return replace(reply, history=(), notes=(*reply.notes, str(error)))
    return replace(reply, history=found.history, notes=(*reply.notes, *found.notes))


def _offers(call: Call) -> list[Row]:
    """Take a filter that is still being typed out of the call's query, and return the ways to finish it."""
    if call.get("raw", bool):
        return []
    query = call.get("query", str) or ""
    rest, offers = offers_for(query, server.folders.beside(call.project))
    if rest != query:
        call.options["query"] = rest if rest.strip() else "*"
    return offers


@command("postil.recall")
def recall(call: Call) -> Row:
    """A budget bounds the whole reply, so a row's additions come only where it is lifted."""
    offers = _offers(call) if call.get("offers", bool) else None
    reply, several = _recalled(call, commits=True, loosen=offers is not None)
    folded = 0
    if call.get("fold", bool):
        reply, folded = reply.explaining()
    data = reply.to_json() | ({} if offers is None else {"offers": offers})
    more = {"folded": folded, "notice": offers is not None and _notice(reply)}
    data |= {name: value for name, value in more.items() if value}
    several = several or reply.workspaces is not None
    if call.options.get("budget") == 0:
        for row, hit in zip(data["memories"], reply.memories, strict=True):
            row |= rows.additions(hit, several)
            if reply.explained is not None and not hit.explains:
                row["badges"].insert(0, "only shares words")
        own = _workspace(call)
        for row, added in zip(
            data.get("history", ()), commits.additions(own, reply.history or ()), strict=True
        ):
            row |= added
        wants_commits = call.options.get("commits") is not False and not call.get("why", bool)
        if wants_commits and not (reply.history or reply.total_matches) and commits.leads_to_history(own):
            data["suggests"] = folder_of(own)
    return data


def _notice(reply: Recall) -> str | None:
    """Return what a picker must say above its rows, lest they be taken for what was asked."""
    if reply.history == ():
        return " ".join(reply.notes) or "No commit says why"
    return "No memory explains this" if reply.explained is False and not reply.indexing else reply.phrase_note


@command("postil.choose")
def choose(call: Call) -> None:
    hits = _recalled(call, query="*", limit=_CHOICES, budget=0, loosen=True)[0].memories
    choices = {notice(f"{number}. {rows.label(hit.memory, 60)}"): hit for number, hit in enumerate(hits, 1)}

    def chosen(answer: Future[types.MessageActionItem | None]) -> None:
        if answer.cancelled():
            return
        if answer.exception():  # The editor cannot ask, so it gets the best.
            server.tell(f"Also: {'; '.join(list(choices)[1:])}")
            server.later(open_memory, Call(rows.target(hits[0])))
        elif (item := answer.result()) and item.title in choices:
            server.later(open_memory, Call(rows.target(choices[item.title])))

    if not hits:
        server.tell("No memory matches.")
    elif len(hits) == 1:
        open_memory(Call(rows.target(hits[0])))
    else:
        items = [types.MessageActionItem(title) for title in choices]
        question = types.ShowMessageRequestParams(types.MessageType.Info, "Open which memory?", items)
        server.window_show_message_request(question).add_done_callback(chosen)


@server.answer(types.WORKSPACE_SYMBOL)
def as_symbols(params: types.WorkspaceSymbolParams) -> list[types.WorkspaceSymbol]:
    """The one search box that a plain client has. An editor with a picker keeps its symbols for code."""
    if "postil.client.recall" in server.settings.client_commands or not params.query.strip():
        return []
    return [
        types.WorkspaceSymbol(
            location=server.location(hit.memory.file),
            name=rows.label(hit.memory),
            kind=types.SymbolKind.File,
            container_name=", ".join(rows.badges(hit)),
        )
        for hit in _recalled(Call({"query": params.query}), budget=0, compact=True)[0].memories
    ]


@command("postil.open")
def open_memory(call: Call) -> Row:
    memory = call.workspace.get(call.reference)
    call.workspace.record_access([memory])
    if call.get("show", bool) is not False:
        server.show(memory.file)
    return {"uri": server.uri(memory.file)}
