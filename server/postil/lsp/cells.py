"""A notebook's cells. They are no files, so only a hover looks at them."""

from urllib.parse import urlsplit

from lsprotocol import types

from postil.lsp.documents import Document, Documents, file_of

_SCHEME = "vscode-notebook-cell"
_SUFFIXES = {
    "python": "py",
    "javascript": "js",
    "typescript": "ts",
    "ruby": "rb",
    "rust": "rs",
    "csharp": "cs",
}


class Cells:
    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._by_uri: dict[str, Document] = {}

    def get(self, uri: str) -> Document | None:
        return self._by_uri.get(uri)

    def open(self, item: types.TextDocumentItem) -> None:
        """A cell is read as a file of its language, which lies beside its notebook."""
        if item.uri.startswith(f"{_SCHEME}:") and (notebook := file_of(f"file://{urlsplit(item.uri).path}")):
            suffix = _SUFFIXES.get(item.language_id, item.language_id)
            self.put(self._documents.make(item.uri, f"{notebook}.{suffix}", item.text, item.version))

    def put(self, cell: Document) -> None:
        self._by_uri[cell.uri] = cell

    def close(self, uri: str) -> None:
        self._by_uri.pop(uri, None)

    def others(self, cell: Document) -> str:
        """Return the text of the notebook's other cells in that language, which hold its imports."""
        cells = list(self._by_uri.values())
        return "".join(f"{each.text}\n" for each in cells if each.file == cell.file and each.uri != cell.uri)
