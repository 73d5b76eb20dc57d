"""The places where prose names code: a path or a name in backticks, or a link to a file."""

import posixpath
import re
from typing import NamedTuple
from urllib.parse import unquote

from postil.markdown import prose
from postil.markdown.links import links
from postil.model.links import Form

_PATH = r"@?((?:[\w.@+\[\]()-]*/)*[\w.@+\[\]-]*)(?::\d+(?:[-:]\d+)?|(?:#|::?)[\w.$:-]+(?:\(\))?)?"
_FILE_NAME = r".*\.[A-Za-z]\w{0,11}|\w*[a-z]file"
_STARTS_BLOCK = r"[ \t>]*(?:[-*+] |\d{1,9}[.)] |#{1,6} |\||$)"


class Mention(NamedTuple):
    """Text that may name code. `auth.py` could be a file or a symbol, so it has both readings."""

    written: str
    start: int
    path: str | None = None
    name: str | None = None
    """An identifier, with dots between its parts."""
    is_link: bool = False

    @property
    def file_name(self) -> str:
        return posixpath.basename(self.path or "")


def mentions(text: str) -> list[Mention]:
    """Return the mentions outside fenced code, in order. Whether they mean anything is not known here."""
    found = _links(text)
    for span in _code_spans(text):
        path, name = _path(span[1]), max(prose.code_names(span[0]), key=len, default=None)
        if path or name:
            found.append(Mention(span[1], span.start(1), path, name))
    return sorted(found, key=lambda each: each.start)


def file_names(text: str) -> set[str]:
    """Return the last part of each path that a text mentions."""
    paths = [*(each.path for each in _links(text)), *map(_path, {span[1] for span in _code_spans(text)})]
    return {posixpath.basename(each) for each in paths if each} - {""}


def _links(text: str) -> list[Mention]:
    linked = (each for each in links(text) if each.form is Form.MARKDOWN and each.target)
    return [Mention(each.target, each.start, unquote(each.target), is_link=True) for each in linked]


def _code_spans(text: str) -> list[re.Match[str]]:
    # Most texts with backticks have them only in fences, and are spared the search for those.
    has_spans = "`" in text and re.search(prose.CODE_SPAN, text)
    return [*re.finditer(prose.CODE_SPAN, prose.without_fences(text))] if has_spans else []


def _path(span: str) -> str | None:
    found = re.fullmatch(_PATH, span.replace("\\", "/"))
    path = found[1] if found else ""
    return path if ("/" in path and path.strip("./")) or re.fullmatch(_FILE_NAME, path) else None


def paragraph(text: str, offset: int) -> str:
    """Return the paragraph, list item or table row that holds an offset."""
    lines = prose.without_fences(text).split("\n")
    first = last = text.count("\n", 0, offset)

    def continues(number: int) -> bool:
        above = lines[number - 1].strip(" \t>")
        return bool(above) and not above.startswith("#") and not re.match(_STARTS_BLOCK, lines[number])

    while first and continues(first):
        first -= 1
    while last + 1 < len(lines) and continues(last + 1):
        last += 1
    return re.sub(r"^[\s>]*(?:[-*+]|\d+[.)]) ", "", "\n".join(lines[first : last + 1]))
