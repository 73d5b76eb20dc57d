"""Skeletons: an empty memory file offers to become a lesson, a decision, a playbook and so on."""

from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from postil.lsp.commands.registry import Call, command, offer
from postil.lsp.documents import Document
from postil.lsp.server import server
from postil.model.editing import TITLE
from postil.model.errors import BadCall, Refused
from postil.model.memory import Kind
from postil.workspace import Workspace

_USUAL = (Kind.LESSON, Kind.DECISION, Kind.INCIDENT, Kind.WORKAROUND, Kind.CONVENTION, Kind.PLAYBOOK)


def offers(workspace: Workspace, document: Document) -> Iterator[types.Command | None]:
    """Make a command for each usual kind, the folder's own first, if the document is an empty memory."""
    if not document.text.strip() and (buffer := workspace.drafts.read(document.file, "")):
        for number, kind in enumerate(dict.fromkeys((buffer.memory.kind, *_USUAL))):
            title = kind.capitalize() if number else f"Start from a skeleton: {kind.capitalize()}"
            yield offer(title, "postil.skeleton", {"uri": document.uri, "kind": kind.value})


@command("postil.skeleton")
def skeleton(call: Call) -> None:
    """Fill an empty memory with its kind's template, titled after the file."""
    document, kind = server.documents.get(call.need("uri", str)), call.need("kind", str)
    drafts = call.workspace.drafts
    buffer = document and not document.text.strip() and drafts.read(document.file, "")
    if not document or not buffer:
        raise Refused("A skeleton fills only an empty memory file that is open. Open a new one in .postil/.")
    found = drafts.complete(buffer, 0)
    templates = {each.label: each.text for each in (found.candidates if found else ())}
    if kind not in templates:
        raise BadCall(f"kind: use one of {', '.join(templates)}.")
    words = Path(document.file).stem.replace("-", " ").replace("_", " ")
    text = templates[kind].replace(f"# {TITLE}\n", f"# {words[:1].upper()}{words[1:]}\n", 1)
    edit = types.WorkspaceEdit(changes={document.uri: [document.edit(0, len(document.text), text)]})
    server.workspace_apply_edit(types.ApplyWorkspaceEditParams(edit, f"New {kind}"))
