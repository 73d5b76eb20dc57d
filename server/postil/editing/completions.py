"""What may be typed next in a memory. Half-typed YAML does not parse, so this reads line by line."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from postil.library.library import Library
from postil.library.view import View
from postil.markdown.spans import NAMING_FIELDS, Buffer
from postil.model import values
from postil.model.editing import TITLE, Completion, CompletionKind, Completions
from postil.model.fields import FIELDS
from postil.model.memory import Kind, Memory
from postil.model.query import Query
from postil.recall.answer import answer
from postil.recall.workspaces import searched_together
from postil.search.schema import Facet
from postil.store import templates

_MOST_MEMORIES = 30
_MOST_FILES = 100
_FACETS = {"tags": Facet.TAG, "topic": Facet.TOPIC}


def complete(library: Library, buffer: Buffer, offset: int) -> Completions | None:
    text = buffer.text
    line_start = text.rfind("\n", 0, offset) + 1
    before, after = text[line_start:offset], text[offset : offset + 400].partition("\n")[0]

    def replacing(typed: str, rest: str, found: Iterator[Completion], searched: bool = False) -> Completions:
        remainder = re.match(rest, after)
        end = offset + (remainder.end() if remainder else 0)
        return Completions(offset - len(typed), end, list(found), searched)

    if link := re.search(r"\[\[([^\[\]|#]*)$", before[-400:]):
        closed = re.match(r"[^\[\]|#]*(?=\]\]|[|#][^\[\]]*\]\])", after)
        found = _memories(library, buffer.memory, link[1], "" if closed else "]]")
        return replacing(link[1], re.escape(closed[0]) if closed else "", found, searched=True)
    if re.fullmatch(r"\s*\w*\s*", text[:100]):
        return Completions(line_start, offset, list(_templates(library)))
    above = re.fullmatch(r"(?s)\s*-{3,}[ \t]*\n(.*)", text[:line_start].removeprefix("\ufeff"))
    if not above or re.search(r"(?m)^(?:-{3,}|\.\.\.)[ \t]*$", above[1]):
        return None
    if re.fullmatch(r"\w*", before):
        return replacing(before, r"\w*(?::[ \t]*)?", _fields(buffer, line_start))
    keys = re.findall(r"(?m)^([\w-]+)[ \t]*:", above[1] + before)
    name = keys[-1].lower().replace("-", "_") if keys else ""
    value = re.fullmatch(r"(?:[\w-]+[ \t]*:[ \t]+|[ \t]*-[ \t]+|[ \t]+)(.*)", before)
    if name not in FIELDS or not value:
        return None
    if name == "anchors":
        if re.match(r"(?:pin|quote):", value[1]):
            return None
        typed = re.split(r"""^\[|, *|["']|\bat: +""", value[1])[-1]
        return replacing(typed, r"""[^\s,\]}"']*""", _places(library, typed), searched="#" not in typed)
    typed = re.split(r"""[\s,\["'#]""", value[1])[-1]
    if name in NAMING_FIELDS:
        kinds = () if name == "supersedes" else (Kind(name),)
        return replacing(
            typed, r"[\w./-]*", _memories(library, buffer.memory, typed, "", kinds), searched=True
        )
    return replacing(typed, r"[\w-]*", _values(library, buffer.memory, name))


def _templates(library: Library) -> Iterator[Completion]:
    for kind in Kind:
        text = templates.fill(kind, library.root, "", {"title": TITLE}).decode()
        yield Completion(CompletionKind.TEMPLATE, kind, text, f"A new {kind}")


def _fields(buffer: Buffer, line_start: int) -> Iterator[Completion]:
    present = {each.text for each in buffer.spots() if each.role == "field" and each.start != line_start}
    for name, field in FIELDS.items():
        if name not in present and field.kind in (None, buffer.memory.kind):
            is_list = field.read in (values.anchors, values.texts, values.params)
            yield Completion(
                CompletionKind.FIELD, name, f"{name}:\n  - " if is_list else f"{name}: ", help=field.help
            )


def _values(library: Library, memory: Memory, name: str) -> Iterator[Completion]:
    yield from (Completion(CompletionKind.VALUE, each, each) for each in FIELDS[name].choices)
    if FIELDS[name].read is values.moment:
        today = f"{library.clock():%Y-%m-%d}"
        yield Completion(CompletionKind.VALUE, today, today, "today")
    if name in _FACETS:
        present = {tag.casefold() for tag in memory.tags} if name == "tags" else set()
        for word, count in library.ask(lambda view: view.finder.facet_values(_FACETS[name])).most_common(
            1000
        ):
            if word not in present:
                yield Completion(CompletionKind.VALUE, word, word, f"{count} in use")


def _memories(
    library: Library, origin: Memory, typed: str, closing: str, kinds: tuple[Kind, ...] = ()
) -> Iterator[Completion]:
    """Offer memories by the start of the file's name, then by recall."""

    def found(view: View) -> list[Completion]:
        start = f"{Facet.NAME}:{typed.casefold()}"
        terms = view.finder.starting_with("facet", start, _MOST_MEMORIES) if typed and not kinds else ()
        named = view.select(Facet.NAME, [each.partition(":")[2] for each in terms])[:_MOST_MEMORIES]
        query = Query(
            typed.replace("-", " ").strip() or "*", kinds=kinds, limit=_MOST_MEMORIES, budget=0, compact=True
        )
        recalled = (hit.memory for hit in answer(searched_together([(library, view)]), query).memories)
        others = {each.uid: each for each in (*named, *recalled) if each.file != origin.file}
        return [
            Completion(CompletionKind.MEMORY, name := _name(view, each, origin), name + closing, each.title)
            for each in others.values()
        ]

    return iter(library.ask(found))


def _name(view: View, memory: Memory, origin: Memory) -> str:
    """The most readable name that means this memory alone."""
    for name in (Path(memory.file).stem, memory.id, memory.ref):
        if [each.uid for each in view.linked(name, origin)] == [memory.uid]:
            return name
    return memory.path


def _places(library: Library, typed: str) -> Iterator[Completion]:
    """A file's symbols after `#`; else a folder's entries, then any file whose path holds the text."""
    if not library.root:
        return
    path, mark, _ = typed.partition("#")
    if mark:
        for symbol in library.code.symbols(path):
            yield Completion(CompletionKind.SYMBOL, symbol.name, f"{path}#{symbol.name}", symbol.kind)
        return
    paths = [each for each in library.code.files() if not each.startswith(".postil/")]
    cut = typed.rfind("/") + 1
    entries = {each[: each.find("/", cut) + 1] or each: None for each in paths if each.startswith(typed)}
    entries |= {each: None for each in paths if typed.casefold() in each.casefold()} if typed[cut:] else {}
    for each in islice(entries, _MOST_FILES):
        yield Completion(CompletionKind.FOLDER if each.endswith("/") else CompletionKind.FILE, each, each)
