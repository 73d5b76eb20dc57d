"""The commands that save and change memories."""

from postil.lsp import rows
from postil.lsp.commands.registry import Call, command
from postil.lsp.commands.teams import promoted
from postil.lsp.rows import Row
from postil.lsp.server import server
from postil.model.anchor import Anchor
from postil.model.escape import one_line

RETIRED_IN_DRAFT = "Retired {} in your draft. The team keeps it until you propose that."


def _anchor(call: Call) -> Anchor | None:
    """Return the anchor for the call's file, cursor or selection."""
    if call.file and call.get("whole_file", bool):
        return call.owner.drafts.anchor_at(call.file, None, False, None)
    if not call.file or not (selection := call.selection):
        return None
    first, last = selection.start.line + 1, selection.end.line + 1
    last -= last > first and selection.end.character == 0  # Whole lines end at the start of the next.
    is_selected, whole = selection.start != selection.end, bool(call.get("whole_symbol", bool))
    return call.owner.drafts.anchor_at(call.file, (first, last), is_selected, call.unsaved, whole=whole)


@command("postil.anchor")
def anchor(call: Call) -> Row:
    if (found := _anchor(call)) and found.is_statement:
        return {"at": found.at, "quote": one_line(found.quote or ""), "symbol": one_line(found.symbol or "")}
    return {"at": found.at if found else None}


@command("postil.remember")
def remember(call: Call) -> Row:
    fields, text, at = _fields(call), call.get("text", str) or "", _anchor(call)
    is_draft = "text" not in call.options and "title" not in fields
    if is_draft:
        fields["title"] = f"About {at.symbol or at.at}" if at else "A new memory"
    unsaved = call.unsaved if at and "anchors" not in fields else None
    fields = ({"anchors": [at]} if at else {}) | fields
    hit = call.owner.remember(
        text, scope=call.get("scope", str), outline=is_draft, unsaved=unsaved, fields=fields
    )
    if is_draft:
        server.show(hit.memory.file)
    where = f" at {hit.memory.anchors[0].label}" if hit.memory.anchors else ""
    alike = f" It says nearly the same as {hit.duplicates[0]}." if hit.duplicates else ""
    return rows.reported(hit, f"Remembered {{}}{where}, in {rows.place_of(hit)}.{alike}")


@command("postil.template")
def template(call: Call) -> Row:
    """Return the text and the file of a memory to write by hand: a new one, or with `ref` that one's successor."""
    title = call.need("title", str)
    if call.get("ref", str):
        found = call.workspace.starters.successor(call.reference, title)
    else:
        at = _anchor(call)
        fields = ({"anchors": [at]} if at else {}) | _fields(call)
        found = call.owner.starters.new(fields, call.get("scope", str), call.unsaved if at else None)
    return {"uri": server.uri(found.file), "text": found.text}


def _fields(call: Call) -> Row:
    return {key: value for key, value in call.options.items() if key not in ("text", "scope")}


@command("postil.checkpoint")
def checkpoint(call: Call) -> Row:
    hit = call.project.checkpoint(call.need("text", str), scope=call.get("scope", str), fields=_fields(call))
    return rows.reported(hit, f"Saved the checkpoint {{}} in {rows.place_of(hit)}.")


@command("postil.forget")
def forget(call: Call) -> Row:
    hit = call.workspace.show(call.reference, record=False)
    aftermath = call.workspace.aftermath(call.reference)
    if call.workspace.forget(call.reference).draft:
        return rows.reported(call.workspace.show(hit.memory.file, record=False), RETIRED_IN_DRAFT)
    return (
        rows.reported(hit, " ".join(["Moved {} to the trash.", *aftermath.sentences])) | aftermath.to_json()
    )


@command("postil.restore")
def restore(call: Call) -> Row:
    return rows.reported(call.workspace.restore(call.need("ref", str)), "Restored {}.")


@command("postil.feedback")
def feedback(call: Call) -> Row:
    helpful = call.need("helpful", bool)
    call.workspace.feedback(call.reference, helpful)
    hit = call.workspace.show(call.reference, record=False)
    return rows.reported(hit, f"{{}} will rank {'higher' if helpful else 'lower'} for you.")


@command("postil.promote")
def promote(call: Call) -> Row:
    workspace = call.workspace
    promotion = workspace.teams.promote(call.reference, call.need("to", str), call.get("team", str))
    hit = workspace.show(call.reference if promotion.team else promotion.path, record=False)
    return rows.row(hit) | promoted(promotion)
