"""How a link must be spelt once files have moved, so that it leads where it led and keeps its form."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from urllib.parse import quote, unquote

from postil.library.links import Files, Known, Resolver
from postil.library.references import Directory, Name
from postil.markdown import names, sections
from postil.model.file_paths import is_markdown, without_suffix
from postil.model.links import Form, Link, Target, Way
from postil.model.memory import Memory
from postil.store.files import relative
from postil.store.scopes import Scopes
from postil.store.shelf import Folder

Moves = Mapping[str, str]
"""The new absolute path of each file and folder that moves. A folder's files are listed too."""

_UNSAFE = {
    Form.MARKDOWN: r"""[\s()<>#?"'`\\|\[\]:]|%(?=[0-9A-Fa-f]{2})""",
    Form.WIKI: r"[\[\]|#`]",
    Form.FIELD: r"""[\[\]{}#,"'`]|:(?= )|^[-?*&!|>@]""",
}


def rough_name(path: str) -> str:
    """Return what a link's target has in common with the name of whatever it can lead to."""
    name = re.sub(r"(?:\.html|(?::\d+)+(?:-\d+)?)$", "", path.rstrip("/\\"))
    return names.letters(names.file_name(without_suffix(name)).partition("#")[0].rpartition(":")[2])


def rough_names(file: str, memories: Iterable[Memory] = ()) -> set[str]:
    """Return the `rough_name` of each link that may lead to a file. `memories` are those that it holds."""
    called = [file, *(name for each in memories for name in (each.id, each.title, *names.aliases(each)))]
    if names.file_name(file) in ("index", "readme", "_index"):
        called += [os.path.dirname(file), "."]
    return set(map(rough_name, called))


def memory_place(scopes: Scopes, file: str) -> tuple[Folder, str] | None:
    """Return the folder that would read a file as a memory, and the file's name in it."""
    place = scopes.folder_of(file)
    return place if place and place[0].concerns(place[1], False) else None


def relocated(scopes: Scopes, memories: Sequence[Memory], file: str, text: Callable[[], str]) -> list[Memory]:
    """Return the memories of a file as they would be read from `file`, where ids and titles may differ."""
    if place := memory_place(scopes, file):
        return [place[0].parse(place[1], text())]
    path = relative(scopes.root, file) or file
    return [
        replace(each, file=file, path=path, id=each.id.replace(each.path, path, 1))
        for each in memories
        if each.source
    ]


def resolver_after(resolver: Resolver, moves: Moves, arrived: Sequence[Memory]) -> Resolver:
    """Return a resolver for the files as they would lie after the moves. `arrived` are the moved memories."""
    old, new, changed = resolver.known, Directory(arrived), {*moves, *moves.values()}

    def staying(memories: Iterable[Memory]) -> list[Memory]:
        return [each for each in memories if each.file not in changed]

    known = Known(
        lambda name, origin: [*staying(old.named(name, origin)), *new.candidates(name)],
        lambda label: [*staying(old.labelled(label)), *new.labelled(label)],
        lambda file: new.in_file(file) if file in changed else old.in_file(file),
    )
    return Resolver(resolver.root, known, _MovedFiles(resolver.files, moves))


class _MovedFiles:
    """The `Files` of a resolver, as they would be after some moves."""

    def __init__(self, files: Files, moves: Moves) -> None:
        self._files, self._moves = files, moves
        self.home, self.can_judge = files.home, files.can_judge
        self._sources = {new: old for old, new in moves.items()}
        self._folders: set[str] = set()
        self._by_name: dict[str, list[str]] = {}
        for file in self._sources:
            self._by_name.setdefault(names.file_name(file), []).append(file)
            while (file := os.path.dirname(file)) not in self._folders:
                self._folders.add(file)

    def exists(self, file: str, home: str) -> bool:
        is_new = file in self._sources or file in self._folders
        return is_new or (file not in self._moves and self._files.exists(file, home))

    def is_folder(self, file: str) -> bool:
        return file in self._folders or self._files.is_folder(self._sources.get(file, file))

    def named(self, name: str, folder: str) -> list[str]:
        arrived = (each for each in self._by_name.get(name, ()) if each.startswith(folder + os.sep))
        staying = (each for each in self._files.named(name, folder) if each not in self._moves)
        return [*dict.fromkeys((*staying, *(each for each in arrived if not self.is_folder(each))))]


def respelt(was: Target, old_origin: Memory, resolver: Resolver, origin: Memory, file: str) -> str | None:
    """Return the target that makes a link in `origin` lead to `file` the way that it `was`.

    Each spelling is tried on the resolver. Where the old way cannot name the file alone, another does.
    """
    link, fallback = was.link._replace(definition=None, label=""), None
    beside = was.way is Way.PATH and was.base == os.path.dirname(old_origin.file)
    for spelling in dict.fromkeys(_spellings(was, old_origin, resolver, origin, file)):
        now = resolver.resolve(link._replace(target=spelling, heading=""), origin)
        if now.only == file:
            if now.way is was.way and (not beside or now.base == os.path.dirname(origin.file)):
                return spelling
            fallback = fallback or spelling
    return fallback


def _spellings(
    was: Target, old_origin: Memory, resolver: Resolver, origin: Memory, file: str
) -> Iterator[str]:
    """Yield the targets that might lead to `file`: the old one, those of its style, and then any."""
    link, old = was.link, was.places[0]
    yield link.target
    typed, memories = unquote(link.target), resolver.known.in_file(file)
    here, is_page = os.path.dirname(origin.file), is_markdown(file)
    ends = [file]
    if is_page and not is_markdown(typed):
        ends.insert(0, without_suffix(file) + ".html" * typed.endswith(".html"))
        if was.way is Way.PATH and rough_name(typed) != rough_name(old):
            ends.insert(0, os.path.dirname(file))  # The link names the folder of an index page.
    slash = "/" * typed.endswith("/")

    def from_folder(base: str, lead: str = "") -> Iterator[str]:
        for end in ends:
            path = os.path.relpath(end, base).replace(os.sep, "/")
            yield escaped(
                ("" if path.startswith("..") else lead) + path + slash * (end != file or not is_page), link
            )

    if was.way is Way.PATH:
        lead = "./" if typed.startswith("./") or (link.form is not Form.MARKDOWN and typed[0] == ".") else ""
        if was.base == os.path.dirname(old_origin.file) and typed[0] != "/":
            yield from from_folder(here, lead)
        elif was.base == without_suffix(old_origin.file):
            yield from from_folder(without_suffix(origin.file), lead)
        elif file.startswith(was.base + os.sep):
            yield from from_folder(was.base, "/" * (typed[0] == "/"))
    else:
        scope = Name(link.target).scope
        prefix, bare = (f"{scope}:", typed.partition(":")[2]) if scope else ("", typed)
        if was.memories and memories and "/" in bare:
            for trait in ("id", "path"):
                if getattr(was.memories[0], trait) == bare:
                    yield prefix + escaped(getattr(memories[0], trait), link)
        top = resolver.files.home(memories[0]) if memories else resolver.root
        for end in ends:
            parts = os.path.relpath(end, top or here).split(os.sep)
            for count in range(min(bare.count("/") + 1, len(parts)), len(parts) + 1):
                yield prefix + escaped("/".join(parts[-count:]), link)
    if link.form is not Form.MARKDOWN:
        yield from (escaped(name, link) for each in memories for name in (each.id, each.ref))
    yield from from_folder(here, "" if link.form is Form.MARKDOWN else "./")
    yield from from_folder(here, "./")


def escaped(path: str, link: Link) -> str:
    """Escape what would end a link of that form, and whatever its old target escaped by choice."""
    unsafe = r"[<>#?`\\]|%(?=[0-9A-Fa-f]{2})" if link.angled else _UNSAFE[link.form]
    if "%20" in link.target:
        unsafe += "| "
    if re.search(r"%[C-Fc-f][0-9A-Fa-f]%", link.target):
        unsafe += r"|[^\x00-\x7f]"
    return re.sub(unsafe, lambda found: quote(found[0], safe="").replace("-", "%2D"), path)


def heading_for(link: Link, heading: str) -> str:
    """Spell a heading as the link spelt its old one: as GitHub's slug, or as its text."""
    is_text = link.heading != link.heading.lower() or " " in unquote(link.heading)
    if not is_text and (link.form is Form.MARKDOWN or "-" in link.heading):
        return sections.slug(heading)
    plain = " ".join(re.sub(r"[\[\]|#^`]", " ", heading).split())
    return escaped(plain, link) if link.form is Form.MARKDOWN else plain


def edits_for(changed: Sequence[tuple[Link, str]], links: Sequence[Link]) -> list[tuple[int, int, str]]:
    """Return the splices that give links their new targets. `links` are all that the text holds.

    Foam defines `[name]: name.md` for each `[[name]]`, so that GitHub can follow it. That name follows too.
    """
    edits = {(link.start, link.end, target) for link, target in changed}
    shared = {each.definition for each in links if each.form is Form.REFERENCE}
    for link, target in changed:
        if (defined := link.definition) and defined not in shared and defined.label.startswith(link.target):
            start = defined.label_start
            edits.add((start, start + len(link.target), target))
    return sorted(edits)
