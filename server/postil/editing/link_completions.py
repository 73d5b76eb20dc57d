"""What may be typed next in a link or a `#tag`: memories, files, headings and tags in use."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from postil.editing.respelling import escaped, heading_for
from postil.library.library import Library
from postil.library.linking import Linking
from postil.library.links import Resolver
from postil.library.view import View
from postil.markdown import names, prose, sections, tags
from postil.markdown.front_matter import read_header
from postil.markdown.spans import Buffer
from postil.model.editing import Completion, CompletionKind, Completions
from postil.model.file_paths import is_markdown, without_suffix
from postil.model.links import Form, Link
from postil.model.memory import Kind, Memory
from postil.model.query import Query
from postil.recall.answer import answer
from postil.recall.workspaces import searched_together
from postil.search.schema import Facet

_MOST_MEMORIES = 30
_MOST_FILES = 50
_WIKI = r"(!?)\[\[([^\[\]|#]*)(?:#([^\[\]|]*))?$"
_MARKDOWN = (
    r"(?:(!?)\[[^\[\]]*\]\(|^ {0,3}\[[^\[\]^]+\]: +)(?:<([^<>#]*)|(?!<)([^\s()#:]*))(?:#([^\s()<>]*))?$"
)


def in_link(library: Library, buffer: Buffer, offset: int) -> Completions | None:
    """Complete the link or the tag that the cursor is in, if it is in one."""
    text, origin = buffer.text, buffer.memory
    before = text[max(0, offset - 400) : offset].rpartition("\n")[2]
    after = text[offset : offset + 400].partition("\n")[0]
    if found := re.search(_WIKI, before):
        link, heading = Link(found[2]), found[3]
        rest = re.match(r"[^\[\]|#]*?(?=\]\]|(?:\\?\||#)[^\[\]]*\]\])", after)
        closing = "" if rest else "]]"
    elif found := re.search(_MARKDOWN, before):
        link, heading = (
            Link(found[2] or found[3] or "", form=Form.MARKDOWN, angled=found[2] is not None),
            found[4],
        )
        rest, closing = re.match(r"[^<>#]*(?=[>#])" if link.angled else r"[^\s()#]*", after), ""
    else:
        return _tags(library, buffer, offset, before, after)

    def candidates(view: View) -> list[Completion]:
        resolver = library.part(Linking).resolver(view)
        if heading is not None:
            return [*_parts(library, resolver, link._replace(heading=heading), origin)]
        if re.match(r"\.\.?/|/", link.target):
            return [*_entries(library, link, origin)]
        files = [*islice(_files(library, link, origin, is_embed=bool(found[1])), _MOST_FILES)]
        if link.form is Form.WIKI:
            notes = [
                *_labels(view, resolver, link.target, origin),
                *memories(library, view, origin, link.target),
            ]
        else:
            notes = [
                Completion(CompletionKind.MEMORY, path, escaped(path, link), each.title)
                for each in _sought(library, view, origin, unquote(link.target).rpartition("/")[2])
                if resolver.files.home(each) == resolver.files.home(origin) or each.scope is origin.scope
                for path in [_from(origin, each.file)]
            ]
        return [*files, *notes] if found[1] else [*notes, *files]

    offered = [
        each._replace(text=each.text + closing * (each.sort is not CompletionKind.FOLDER))
        for each in library.ask(candidates)
    ]
    typed = link.target if heading is None else heading
    return Completions(offset - len(typed), offset + (rest.end() if rest else 0), offered, searched=True)


def memories(
    library: Library, view: View, origin: Memory, typed: str, kinds: tuple[Kind, ...] = ()
) -> Iterator[Completion]:
    """Offer memories by name: those whose file's name starts so, then those that recall finds."""
    for memory in _sought(library, view, origin, typed, kinds):
        yield Completion(CompletionKind.MEMORY, name := _name(view, memory, origin), name, memory.title)


def _sought(
    library: Library, view: View, origin: Memory, typed: str, kinds: tuple[Kind, ...] = ()
) -> list[Memory]:
    named = _starting(view, Facet.NAME, names.folded(typed)) if not kinds else []
    words = without_suffix(typed).replace("-", " ").strip() or "*"
    query = Query(words, kinds=kinds, limit=_MOST_MEMORIES, budget=0, compact=True)
    recalled = (hit.memory for hit in answer(searched_together([(library, view)]), query).memories)
    return [*{each.uid: each for each in (*named, *recalled) if each.file != origin.file}.values()]


def _starting(view: View, facet: Facet, start: str) -> list[Memory]:
    terms = view.finder.starting_with("facet", f"{facet}:{start}", _MOST_MEMORIES) if start else ()
    return view.select(facet, [each.partition(":")[2] for each in terms])[:_MOST_MEMORIES]


def _name(view: View, memory: Memory, origin: Memory) -> str:
    """Return the most readable name that means this memory alone."""
    for name in (Path(memory.file).stem, memory.id, memory.ref):
        if [each.uid for each in view.linked(name, origin)] == [memory.uid]:
            return escaped(name, Link(""))
    return memory.path


def _labels(view: View, resolver: Resolver, typed: str, origin: Memory) -> Iterator[Completion]:
    """Offer the aliases that start with what is typed, and the titles once it looks like one."""
    start, is_title = names.label(typed), typed != typed.lower() or " " in typed
    for memory in _starting(view, Facet.LABEL, start):
        for label in (*[memory.title] * is_title, *names.aliases(memory)):
            fits = names.label(label).startswith(start) and not re.search(r"[\[\]|#…]", label)
            is_new = memory.file != origin.file and label != Path(memory.file).stem
            if fits and is_new and resolver.resolve(Link(label), origin).only == memory.file:
                yield Completion(CompletionKind.MEMORY, label, label, memory.path)


def _parts(library: Library, resolver: Resolver, link: Link, origin: Memory) -> Iterator[Completion]:
    """Offer the headings and blocks of the link's target, or the symbols of its code."""
    target, files = resolver.resolve(link, origin), library.part(Linking).files()
    typed = names.letters(link.heading)
    if not (file := target.only):
        return
    if not is_markdown(file):
        for symbol in library.code.symbols(files.shown(file)):
            if typed in names.letters(symbol.name):
                yield Completion(CompletionKind.SYMBOL, symbol.name, symbol.name, symbol.kind)
        return
    seen: dict[str, int] = {}
    for section in sections.sections(target.memories[0].body if target.memories else files.text(file)):
        text = heading_for(link._replace(heading=""), section.name) if section.level else section.name
        seen[text] = repeats = seen.get(text, -1) + 1
        if typed in names.letters(section.name) and not (repeats and link.form is Form.WIKI):
            yield Completion(
                CompletionKind.VALUE,
                section.name,
                f"{text}-{repeats}" if repeats else text,
                "#" * section.level,
            )


def _entries(library: Library, link: Link, origin: Memory) -> Iterator[Completion]:
    """Offer what lies in the folder that a typed path names."""
    files, (folder, _, start) = library.part(Linking).files(), unquote(link.target).rpartition("/")
    home = files.home(origin)
    top = str(library.root or home) if link.form is Form.MARKDOWN else home
    place = os.path.normpath(
        top + folder if link.target[0] == "/" else os.path.join(os.path.dirname(origin.file), folder)
    )
    if not files.exists(place, home) or not os.path.isdir(place):
        return
    listed = sorted(
        each for each in os.listdir(place) if each[0] != "." and start.casefold() in each.casefold()
    )
    for name in listed[: 4 * _MOST_FILES]:
        if os.path.isdir(os.path.join(place, name)):
            yield Completion(CompletionKind.FOLDER, f"{name}/", escaped(f"{folder}/{name}/", link))
        else:
            typed = without_suffix(name) if link.form is Form.WIKI else name
            yield Completion(CompletionKind.FILE, name, escaped(f"{folder}/{typed}", link))


def _files(library: Library, link: Link, origin: Memory, *, is_embed: bool) -> Iterator[Completion]:
    """Offer attachments whose path holds what is typed, and in a Markdown link the code too."""
    files, typed = library.part(Linking).files(), names.folded(link.target)
    home = files.home(origin)
    has_code = link.form is Form.MARKDOWN and library.root and files.in_workspace(origin.file)
    for folder in (
        dict.fromkeys((home, str(library.root)) if has_code else (home,)) if typed or is_embed else ()
    ):
        for namesakes in files.listing(folder).values():
            for file in namesakes:
                path = file[len(folder) + 1 :].replace(os.sep, "/")
                is_hidden = path.startswith(".") or "/." in path or path == "config.toml"
                if typed in path.casefold() and not is_hidden and not (folder == home and is_markdown(path)):
                    if link.form is Form.MARKDOWN:
                        path = _from(origin, file)
                    elif len(namesakes) == 1:
                        path = os.path.basename(file)
                    yield Completion(CompletionKind.FILE, path, escaped(path, link))


def _from(origin: Memory, file: str) -> str:
    return os.path.relpath(file, os.path.dirname(origin.file)).replace(os.sep, "/")


def _tags(library: Library, buffer: Buffer, offset: int, before: str, after: str) -> Completions | None:
    """Complete a `#tag` in the body. A lone `#` that starts a line begins a heading instead."""
    found = re.search(r"(?<!\S)#([\w/-]*)$", before)
    if not found or before.strip() == "#" or offset < (start := read_header(buffer.text).body_start):
        return None
    if prose.without_code(buffer.text[start:])[offset - start - len(found[0])] != "#":
        return None
    counts = library.ask(lambda view: view.finder.facet_values(Facet.TAG))
    offered = [
        Completion(CompletionKind.VALUE, tag, tag, f"{count} in use")
        for tag, count in counts.most_common(1000)
        if tags.inline(f"#{tag}") == [tag]
    ]
    rest = re.match(r"[\w/-]*", after)
    return Completions(offset - len(found[1]), offset + (rest.end() if rest else 0), offered)
