"""What may be typed next in a memory. Half-typed YAML does not parse, so this reads line by line."""

import re
from collections.abc import Iterator
from itertools import islice

from postil.editing import link_completions
from postil.library.library import Library
from postil.markdown.spans import NAMING_FIELDS, Buffer
from postil.model import values
from postil.model.editing import TITLE, Completion, CompletionKind, Completions
from postil.model.fields import FIELDS
from postil.model.file_paths import from_root, is_postils
from postil.model.memory import Kind, Memory
from postil.search.schema import Facet
from postil.store import templates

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

    if linking := link_completions.in_link(library, buffer, offset):
        return linking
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
        return replacing(
            typed,
            r"""[^\s,\]}"']*""",
            _places(library, buffer.memory.package, typed),
            searched="#" not in typed,
        )
    typed = re.split(r"""[\s,\["'#]""", value[1])[-1]
    if name in NAMING_FIELDS:
        kinds = () if name == "supersedes" else (Kind(name),)
        named = library.ask(
            lambda view: [*link_completions.memories(library, view, buffer.memory, typed, kinds)]
        )
        return replacing(typed, r"[\w./-]*", iter(named), searched=True)
    return replacing(typed, r"[\w/-]*", _values(library, buffer.memory, name))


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
        today = f"{library.clock().astimezone():%Y-%m-%d}"
        yield Completion(CompletionKind.VALUE, today, today, "today")
    if name in _FACETS:
        present = {tag.casefold() for tag in memory.tags} if name == "tags" else set()
        for word, count in library.ask(lambda view: view.finder.facet_values(_FACETS[name])).most_common(
            1000
        ):
            if word not in present:
                yield Completion(CompletionKind.VALUE, word, word, f"{count} in use")


def _places(library: Library, package: str, typed: str) -> Iterator[Completion]:
    """Offer a file's symbols after `#`; else a folder's entries, then any file whose path holds the text."""
    if not library.root:
        return
    path, mark, _ = typed.partition("#")
    if mark:
        for symbol in library.code.symbols(from_root(package, path)):
            yield Completion(CompletionKind.SYMBOL, symbol.name, f"{path}#{symbol.name}", symbol.kind)
        return
    top = f"{package}/" if package else ""
    paths = [
        each[len(top) :] for each in library.code.files() if each.startswith(top) and not is_postils(each)
    ]
    cut = typed.rfind("/") + 1
    entries = {each[: each.find("/", cut) + 1] or each: None for each in paths if each.startswith(typed)}
    entries |= {each: None for each in paths if typed.casefold() in each.casefold()} if typed[cut:] else {}
    for each in islice(entries, _MOST_FILES):
        yield Completion(CompletionKind.FOLDER if each.endswith("/") else CompletionKind.FILE, each, each)
