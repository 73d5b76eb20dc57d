"""Following links in a library: the resolver over its index, and the line that a link's heading names."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from postil.library.library import Library
from postil.library.link_files import LinkFiles
from postil.library.links import Known, Resolver
from postil.library.view import View
from postil.markdown import names, sections
from postil.model.file_paths import is_markdown
from postil.model.links import Link, Target
from postil.model.memory import Memory
from postil.search.schema import Facet
from postil.store.files import relative


class Linking:
    """Makes the resolvers that follow links among a library's memories and files."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._live_files = LinkFiles(library.scopes, lambda: library.code, live=True)

    def files(self, *, fresh: bool = False) -> LinkFiles:
        """Return the files that links may lead to. A server keeps its listings for a moment, unless they must be `fresh`."""
        library = self._library
        is_kept = library.live and not fresh
        return self._live_files if is_kept else LinkFiles(library.scopes, lambda: library.code)

    def resolver(self, view: View, *, fresh: bool = False) -> Resolver:
        return Resolver(view.root, known_in(view), self.files(fresh=fresh))

    def meant(self, view: View, target: str, origin: Memory | None) -> Sequence[Memory]:
        """Return the memories that `[[target]]` means in a memory, or else anywhere."""
        link = Link(target.strip().removeprefix("[[").removesuffix("]]"))
        if not link.target:
            return ()
        if origin:
            return self.resolver(view).resolve(link, origin).memories
        return view.linked(target) or view.select(Facet.LABEL, [names.label(link.target)])

    def in_code(self, view: View, link: Link, path: str) -> tuple[Memory, ...]:
        """Return the memories that a link means in a file of the workspace."""
        origin = self.stand_in(str((self._library.root or Path()) / path))
        return self.resolver(view).resolve(link, origin).memories

    def stand_in(self, file: str) -> Memory:
        """Return an origin for the links of a file that is no memory, such as code or a README."""
        path = relative(self._library.root, file) or file
        return Memory(path, path, path=path, file=file)


def known_in(view: View) -> Known:
    """Return the ways to look up a view's memories in its index."""

    def in_file(file: str) -> list[Memory]:
        found = view.select(Facet.PATH, {file, relative(view.root, file) or file})
        return [each for each in found if each.file == file]

    return Known(
        lambda name, origin: view.with_records([name], [origin]),
        lambda label: view.select(Facet.LABEL, [label]),
        lru_cache(maxsize=None)(in_file),
    )


def lines_of(target: Target, files: LinkFiles) -> tuple[int, int] | None:
    """Return the lines that a link leads to, counting from 1, or None if what follows its `#` is not there.

    A file whose parts Postil cannot name, such as an image, has them all.
    """
    heading, file = target.link.heading, target.only
    if (
        not heading
        or not file
        or heading.lower() == "top"
        or heading.startswith((":~:", "/", "!", ">", "^begin", "*"))
    ):
        return 1, 1
    if passage := re.fullmatch(r"L(\d{1,9})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?", heading):
        first, text = int(passage[1]), files.text(file)
        if not text or first <= text.rstrip("\n").count("\n") + 1:
            return max(first, 1), max(first, int(passage[2] or 1))
    if is_markdown(file):
        memory = target.memories[0] if target.memories else None
        body, top = (memory.body, memory.body_line) if memory else (files.text(file), 1)
        if section := sections.find(body, heading):
            return top + section.row, top + section.row
        is_title = memory and names.letters(heading) == names.letters(memory.title)
        return (1, 1) if is_title or (not memory and not body) else None
    path = files.in_workspace(file) if re.fullmatch(r"[\w$.:]+", heading) else None
    if path and (source := files.code.source(path)) and source.language:
        from postil.anchors.places import extent

        if len(named := source.meanings(heading)) == 1:
            return extent(source, named[0])
        return None if source.parses else (1, 1)
    return None if passage else (1, 1)
