"""Code actions: quick fixes in a memory, and what can be done about the memories at the cursor."""

from collections.abc import Iterator

from lsprotocol import types

from postil.lsp import diagnostics, lenses, rows
from postil.lsp.commands.registry import offer
from postil.lsp.documents import Document
from postil.lsp.server import server
from postil.model.escape import one_line
from postil.workspace import Workspace

_FIX = types.CodeActionKind.QuickFix
_FIX_ALL = "source.fixAll.postil"
_TITLE = 50


@server.about(types.TEXT_DOCUMENT_CODE_ACTION)
def actions(
    params: types.CodeActionParams, document: Document
) -> list[types.CodeAction] | list[types.Command]:
    workspace, context = server.folders.holding(document.file), params.context
    lines = range(params.range.start.line, params.range.end.line + 1)
    # What is offered everywhere, or is slow to work out, waits to be asked for: no light bulb on every line.
    asked = context.trigger_kind is not types.CodeActionTriggerKind.Automatic
    if workspace.drafts.holds(document.file):
        found = [
            *_fixes(workspace, document, lines),
            *(_fix_all(workspace, document) if asked or context.only else ()),
        ]
    else:
        found = [
            *_about_memories(document, lines, asked),
            *(_anywhere(document, params) if asked else ()),
        ]
    if asked:
        found += (_action(each) for line, each in lenses.in_memory(workspace, document) if line in lines)
    wanted = tuple(map(_prefix, context.only or ())) or ("",)
    offered = [each for each in found if each and _prefix(each.kind).startswith(wanted)]
    if server.client_can("text_document.code_action.code_action_literal_support"):
        return offered
    return [each.command for each in offered if each.command]


def _prefix(kind: types.CodeActionKind | str | None) -> str:
    """A kind includes those below it, as `source.fixAll` does `source.fixAll.postil`."""
    return f"{getattr(kind, 'value', kind)}."


def _action(command: types.Command | None, *about: types.Diagnostic) -> types.CodeAction | None:
    kind = _FIX if about else None
    if not command:
        return None
    return types.CodeAction(command.title, kind=kind, diagnostics=about or None, command=command)


def _edit(document: Document, edit: types.TextEdit) -> types.WorkspaceEdit:
    return types.WorkspaceEdit(changes={document.uri: [edit]})


def _fixes(workspace: Workspace, document: Document, lines: range) -> Iterator[types.CodeAction | None]:
    for problem in workspace.review.problems_in(document.file, document.text):
        line, fix = problem.line - 1, problem.fix
        if line not in lines:
            continue
        diagnostic = diagnostics.of_problem(document, problem)
        if fix and fix.old in document.line(line):
            start = document.offset(types.Position(line, 0)) + document.line(line).index(fix.old)
            edit = _edit(document, document.edit(start, start + len(fix.old), fix.new))
            yield types.CodeAction(
                one_line(fix.title), kind=_FIX, diagnostics=[diagnostic], is_preferred=True, edit=edit
            )
        elif problem.code == "anchor-unpinned":
            yield from _fix_all(workspace, document, diagnostic)
        elif problem.code == "anchor-changed":
            for hit in workspace.drafts.saved_in(document.file):
                yield _action(lenses.confirming(hit), diagnostic)


def _fix_all(
    workspace: Workspace, document: Document, *about: types.Diagnostic
) -> Iterator[types.CodeAction]:
    fixed = workspace.review.fixed(document.file, document.text)
    if fixed != document.text:
        yield types.CodeAction(
            "Pin the anchors" if about else "Fix all that `postil check --fix` would",
            kind=_FIX if about else _FIX_ALL,
            diagnostics=about or None,
            edit=_edit(document, document.edit_to(fixed)),
        )


def _about_memories(document: Document, lines: range, asked: bool) -> Iterator[types.CodeAction | None]:
    seen = set()
    for mark in server.folders.marks(document.file, document.text):
        first, last = (asked and mark.finding.lines) or (mark.line, mark.line)
        if first - 1 >= lines.stop or last - 1 < lines.start or mark.hit.memory.uid in seen:
            continue
        seen.add(mark.hit.memory.uid)
        title, target = f"“{rows.label(mark.hit.memory, _TITLE)}”", rows.target(mark.hit)
        if mark.finding.drift.doubtful:
            diagnostic = diagnostics.of_mark(document, mark)
            if "postil.client.review" in server.settings.client_commands:
                yield _action(offer(f"Review {title}", "postil.client.review", target), diagnostic)
            yield _action(offer(f"Open {title}", "postil.open", target), diagnostic)
            if not mark.hit.memory.source:
                placed, shown = f"{title} in {rows.place_of(mark.hit)}", {"shown": document.uri}
                yield _action(offer(f"Confirm {placed}", "postil.confirm", target | shown), diagnostic)
                yield _action(offer(f"Retire {placed}", "postil.retire", target), diagnostic)
        elif asked:
            yield _action(offer(f"Open {title}", "postil.open", target))


def _anywhere(document: Document, params: types.CodeActionParams) -> Iterator[types.CodeAction | None]:
    others = {each.message: each for each in params.context.diagnostics if each.source != diagnostics.SOURCE}
    for message, diagnostic in others.items():
        title = "Seen this before?" + (f" {one_line(message)[:_TITLE]}" if len(others) > 1 else "")
        question = {"uri": document.uri, "query": message, "raw": True, "title": "Seen this before?"}
        yield _action(offer(title, "postil.client.recall", question), diagnostic)
    ends = {
        name: {"line": end.line, "character": end.character}
        for name, end in (("start", params.range.start), ("end", params.range.end))
    }
    yield _action(offer("Remember this…", "postil.client.remember", {"uri": document.uri, "range": ends}))
