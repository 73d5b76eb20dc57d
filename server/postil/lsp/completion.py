"""Completion in a memory."""

import re

from lsprotocol import types

from postil.lsp.documents import Document
from postil.lsp.server import server
from postil.model.editing import TITLE, Completion, CompletionKind
from postil.model.escape import one_line

_Kind = types.CompletionItemKind
_KINDS = {
    CompletionKind.FIELD: _Kind.Field,
    CompletionKind.VALUE: _Kind.Value,
    CompletionKind.MEMORY: _Kind.Reference,
    CompletionKind.FOLDER: _Kind.Folder,
    CompletionKind.FILE: _Kind.File,
    CompletionKind.TEMPLATE: _Kind.Snippet,
}


@server.about(
    types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["[", "(", "#", "/"])
)
def completion(params: types.CompletionParams, document: Document) -> types.CompletionList | None:
    drafts = server.folders.holding(document.file).drafts
    buffer = drafts.read(document.file, document.text)
    if not (found := buffer and drafts.complete(buffer, document.offset(params.position))):
        return None
    typed = document.text[found.start : document.offset(params.position)]
    snippets = server.client_can("text_document.completion.completion_item.snippet_support")

    def filter_text(each: Completion) -> str | None:
        if (
            found.searched
        ):  # An editor would drop what was found by its words rather than by its first letters.
            return typed or None
        return each.text if each.sort is CompletionKind.SYMBOL else None

    def item(rank: int, each: Completion) -> types.CompletionItem:
        is_snippet = snippets and each.sort is CompletionKind.TEMPLATE
        return types.CompletionItem(
            one_line(each.label),
            kind=_kind(each),
            detail=None if each.sort is CompletionKind.SYMBOL else one_line(each.detail) or None,
            documentation=_help(each.help) if each.help else None,
            sort_text=f"{rank:05}",
            filter_text=filter_text(each),
            insert_text_format=types.InsertTextFormat.Snippet if is_snippet else None,
            text_edit=document.edit(found.start, found.end, _snippet(each.text) if is_snippet else each.text),
        )

    return types.CompletionList(
        is_incomplete=found.searched, items=[item(*each) for each in enumerate(found.candidates)]
    )


def _kind(candidate: Completion) -> _Kind:
    """A client that lists no kinds knows only the protocol's first, up to `Reference`."""
    kind = _KINDS.get(candidate.sort) or getattr(_Kind, candidate.detail.capitalize(), _Kind.Class)
    if kind <= _Kind.Reference or server.client_can(
        "text_document.completion.completion_item_kind.value_set"
    ):
        return kind
    return _Kind.File if kind is _Kind.Folder else _Kind.Class


def _help(text: str) -> types.MarkupContent | str:
    formats = server.client_can("text_document.completion.completion_item.documentation_format") or ()
    markdown = types.MarkupKind.Markdown
    return types.MarkupContent(markdown, text) if markdown in formats else text


def _snippet(template: str) -> str:
    """The title is the first stop, and the outline below it the second."""
    above, title, below = re.sub(r"[$}\\]", r"\\\g<0>", template).partition(f"# {TITLE}\n")
    return f"{above}# ${{1:{TITLE}}}\n\n${{2:{below.strip()}}}\n" if title else above
