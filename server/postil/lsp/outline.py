"""A memory's outline: its fields, its headings, and a playbook's steps."""

from collections.abc import Iterator, Sequence

from lsprotocol import types

from postil.lsp.documents import Document
from postil.lsp.server import server
from postil.markdown.blocks import headings
from postil.markdown.front_matter import read_header
from postil.markdown.spans import Buffer
from postil.markdown.steps import steps
from postil.model.escape import one_line
from postil.model.memory import Kind

_STEP_LEVEL = 7
_MOST = 2000


@server.about(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, types.DocumentSymbolOptions(label="Postil"))
def outline(
    params: types.DocumentSymbolParams, document: Document
) -> list[types.DocumentSymbol] | list[types.SymbolInformation] | None:
    drafts = server.folders.holding(document.file, wait=False).drafts
    if not (buffer := drafts.read(document.file, document.text)):
        return None
    if server.client_can("text_document.document_symbol.hierarchical_document_symbol_support"):
        return _tree(document, buffer)
    return list(_flat(document.uri, _tree(document, buffer)))


def _flat(
    uri: str, symbols: Sequence[types.DocumentSymbol], parent: str | None = None
) -> Iterator[types.SymbolInformation]:
    for each in symbols:
        yield types.SymbolInformation(
            location=types.Location(uri, each.range), name=each.name, kind=each.kind, container_name=parent
        )
        yield from _flat(uri, each.children or (), each.name)


def _tree(document: Document, buffer: Buffer) -> list[types.DocumentSymbol]:
    """Build the outline, from kinds of symbol that every client knows."""

    def symbol(name: str, kind: types.SymbolKind, start: int, end: int) -> types.DocumentSymbol:
        whole = document.range(start, end)
        first_line = types.Range(whole.start, min(whole.end, document.span(whole.start.line).end))
        return types.DocumentSymbol(one_line(name) or "…", kind, whole, first_line, children=[])

    memory, header, text = buffer.memory, read_header(buffer.text), buffer.text
    top = []
    if header.entries:
        top.append(symbol("Front matter", types.SymbolKind.Namespace, 0, header.body_start - 1))
        top[0].children = [
            symbol(each.key, types.SymbolKind.Field, each.start, max(each.start, each.node.end))
            for each in header.entries[:_MOST]
        ]
    parts = {
        document.offset(types.Position(memory.body_line - 1 + row, 0)): (level, name)
        for row, level, name in headings(memory.body)
    }
    for step in steps(memory.body, memory.body_line) if memory.kind is Kind.PLAYBOOK else ():
        parts.setdefault(
            document.offset(types.Position(step.line - 1, 0)), (_STEP_LEVEL, f"{step.number}. {step.title}")
        )
    above: list[tuple[int, types.DocumentSymbol]] = []
    for start, (level, name) in sorted(parts.items())[:_MOST]:
        while above and above[-1][0] >= level:
            above.pop()[1].range.end = document.range(start - 1, start - 1).end
        found = symbol(
            name,
            types.SymbolKind.Number if level == _STEP_LEVEL else types.SymbolKind.String,
            start,
            len(text),
        )
        if above:
            above[-1][1].children = [*(above[-1][1].children or ()), found]
        else:
            top.append(found)
        above.append((level, found))
    return top
