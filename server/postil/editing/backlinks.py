"""The links that lead to a memory: in other memories, in other Markdown files, and in the comments of code."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from postil.editing.respelling import memory_place, rough_name, rough_names
from postil.library.library import Library
from postil.library.linking import Linking
from postil.library.view import View
from postil.markdown import links, names, spans
from postil.markdown.parse import parse
from postil.model.editing import Backlink, Role, Span
from postil.model.file_paths import is_markdown
from postil.model.links import Link, Target, Way
from postil.model.memory import Memory, Scope
from postil.search.schema import Facet
from postil.store import files
from postil.store.files import relative, saved_text

_MOST_WORDS = 200
"""Past so many names, git is asked for every file with a link instead."""


class Origin(NamedTuple):
    """A file that holds links. For one that is no memory, `memory` only stands in."""

    memory: Memory
    text: str
    links: list[Link]
    is_memory: bool = True

    def spot(self, start: int, end: int, link: Link | None = None) -> Backlink:
        span = Span(Role.LINK, self.text[start:end], start, end, link)
        return Backlink(self.memory.file, self.text, span, self.memory.scope is not Scope.TEAM)


class Backlinks:
    """Finds the links to a memory. `unsaved` has the text of each file that an editor holds."""

    def __init__(self, library: Library, unsaved: Mapping[str, str]) -> None:
        self._library, self._unsaved, self._linking = library, unsaved, library.part(Linking)

    def to(self, memory: Memory) -> list[Backlink]:
        """Return the links to a memory. Those that lead through a `[name]: target` line count once, at that line."""
        return [
            origin.spot(target.link.start, target.link.end, target.link)
            for origin, target in self.followed(memory)
            if target.way is not Way.SELF
        ]

    def followed(self, memory: Memory) -> list[tuple[Origin, Target]]:
        """Return each link that means this memory alone, its own `[[#heading]]` links too."""
        wanted = rough_names(memory.file, [memory])

        def found(view: View) -> Iterator[tuple[Origin, Target]]:
            resolver = self._linking.resolver(view)
            for origin in self.origins(view, wanted, [memory], [memory.file]):
                for link in origin.links:
                    if not link.target or may_mean(link, wanted):
                        target = resolver.resolve(link, origin.memory)
                        if target.only == memory.file and target.way is not Way.DEFINITION:
                            yield origin, target

        return self._library.ask(lambda view: [*found(view)])

    def origins(
        self, view: View, wanted: Collection[str], memories: Sequence[Memory], also: Collection[str] = ()
    ) -> Iterator[Origin]:
        """Yield the files that may link to one of the `wanted` rough names, and those in `also`.

        Files that are no memories are searched only for links to `memories`.
        """
        targets = [each for each in view.finder.facet_values(Facet.LINK) if rough_name(each) in wanted]
        known = {each.file: each for each in view.select(Facet.LINK, targets)}
        in_file = self._linking.resolver(view).known.in_file
        others = []
        for file in sorted({*known, *also, *self._unsaved, *self._mentioning(memories)}):
            if place := memory_place(self._library.scopes, file):
                if file in known or file in self._unsaved or in_file(file):
                    memory = place[0].parse(place[1], text := self.text(file))
                    yield Origin(memory, text, spans.links_in(text, memory))
            elif is_markdown(file) and (saved := in_file(file)):
                yield Origin(saved[0], text := self.text(file), spans.links_in(text, parse(text)))
            else:
                others.append(file)
        yield from filter(None, map(self._other, others))

    def _mentioning(self, memories: Sequence[Memory]) -> list[str]:
        """Return the workspace's files that hold one of the memories' names."""
        root, git = self._library.root, self._library.scopes.git
        if not root or not memories:
            return []
        words = {
            spelt
            for each in memories
            for word in (each.id, Path(each.file).stem, each.title, *names.aliases(each))
            for spelt in (word, quote(word, errors="replace"))
            if spelt.isprintable()
        }
        words = words if len(words) <= _MOST_WORDS else {"[[", "](", "]:"}
        searched = "grep", "-zlIiF", "--untracked", *(f"-e{word}" for word in sorted(words))
        return [str(root / path) for path in (git.names(*searched) if git else self._library.code.files())]

    def _other(self, file: str) -> Origin | None:
        """Read the links of a file that is no memory. In code, they count wherever a hover would show one."""
        from postil.library.cursor import link_at

        root = self._library.root
        if (
            not root
            or not (path := relative(root, file))
            or not files.inside(root, path)
            or os.path.islink(file)
        ):
            return None
        text, found = self.text(file), []
        if is_markdown(file):
            found = links.links(text)
        elif "[[" in text and (source := self._library.code.source(path, text)):
            line, counted = 1, 0
            for match in re.finditer(links.WIKI, text):
                line, counted = line + text.count("\n", counted, match.start()), match.start()
                column = match.start() - text.rfind("\n", 0, match.start()) - 1
                if match[1].strip() and link_at(source, line, column):
                    found.append(links.wiki_link(text, match))
        return Origin(self._linking.stand_in(file), text, found, is_memory=False) if found else None

    def text(self, file: str) -> str:
        return self._unsaved[file] if file in self._unsaved else saved_text(file)


def may_mean(link: Link, wanted: Collection[str]) -> bool:
    """Say whether a link can lead to something with one of these rough names. This is quicker than resolving it."""
    return any(rough_name(each) in wanted for each in link.names)
