"""Files as an editor has them: which are memories, and what their links and anchors lead to."""

import contextlib
from collections.abc import Mapping

from postil.editing.backlinks import Backlinks
from postil.editing.completions import complete
from postil.editing.destinations import destinations
from postil.editing.file_moves import edits_for_moves
from postil.editing.renaming import Renamer, rename_attachment
from postil.library.library import Library, name_on
from postil.library.linking import Linking
from postil.library.view import View
from postil.markdown.spans import Buffer
from postil.model.anchor import Anchor, Finding
from postil.model.editing import Backlink, Completions, Destination, Renaming, Role
from postil.model.errors import Refused
from postil.model.links import Link, Target
from postil.model.memory import Memory
from postil.model.results import Hit
from postil.search.schema import Facet, Flag
from postil.store.cache import Memo
from postil.store.files import relative
from postil.store.shelf import Folder


class Buffers:
    """What an editor asks about its open files. Files are absolute paths.

    `unsaved` has the text of each file that the editor holds.
    """

    def __init__(self, library: Library) -> None:
        self._library = library
        self._anchors = Memo[set[Anchor]]()

    def holds(self, file: str) -> bool:
        """Say whether a file is, or once saved will be, a memory in a scope's folder."""
        return self._folder_of(file) is not None

    def read(self, file: str, text: str) -> Buffer | None:
        """Parse an editor's text as a memory, or return None if the file is in no scope's folder."""
        found = self._folder_of(file)
        return Buffer(found[0].parse(found[1], text), text) if found else None

    def saved_in(self, file: str) -> list[Hit]:
        """Return the memories that were read from a file, another tool's too."""
        library = self._library
        paths = {file, relative(library.root, file) or file}
        return library.ask(lambda view: [library.hit(view, each) for each in view.select(Facet.PATH, paths)])

    def drifted(self) -> list[Hit]:
        """Return the doubtful memories, as a server last judged them: quick enough for a status bar."""
        library = self._library

        def found(view: View) -> list[Hit]:
            anchors = self._anchors.get(
                view, lambda: {a for each in view.select(Facet.FLAG, [Flag.ANCHORED]) for a in each.anchors}
            )
            known = filter(None, map(library.code.known, anchors))
            paths = {each.anchor.path.rstrip("/") for each in known if each.drift.doubtful}
            hits = (library.hit(view, each) for each in view.select(Facet.FILE, paths))
            return sorted((hit for hit in hits if hit.drift.doubtful), key=lambda hit: -hit.memory.impact)

        return library.ask(found)

    def code_of(self, draft: Buffer, at: str, offset: int = 0) -> tuple[Finding, str | None] | None:
        """Return where one of the memory's anchors leads, and the code there.

        `offset` is where it stands in the text, which tells two statements of one symbol apart.
        """
        if not self._library.root:
            return None
        earlier = sum(
            each.role is Role.ANCHOR and each.text == at and each.end < offset for each in draft.spots()
        )
        named = [each for each in draft.memory.anchors if each.at == at]
        anchor = named[min(earlier, len(named) - 1)] if named else Anchor(at)
        return self._library.code.judge(anchor, follow=True), self._library.code.text(anchor)

    def anchor_for(
        self, file: str, lines: tuple[int, int] | None, selected: bool, text: str | None
    ) -> str | None:
        """Return the `at` of `anchor_at`."""
        found = self.anchor_at(file, lines, selected, text)
        return found.at if found else None

    def anchor_at(
        self,
        file: str,
        lines: tuple[int, int] | None,
        selected: bool,
        text: str | None,
        *,
        whole: bool = False,
    ) -> Anchor | None:
        """Pin what a note at the cursor or on a selection is about: a statement, symbol or passage, else the file.

        `whole` asks for the symbol instead of one of its statements.
        """
        if not (path := relative(self._library.root, file)) or self.holds(file):
            return None
        if lines is None:
            return Anchor(path)
        code, (first, last) = self._library.code, lines
        symbols = code.symbols(path, text=text)
        if first < last:
            starting = (each for each in symbols if each.lines[0] <= first <= each.name_line)
            places = [f"{path}#{each.name}" for each in starting if each.lines[1] == last]
            places.append(f"{path}:{first}-{last}")
        else:
            is_inside = any(each.lines[0] <= first <= each.lines[1] for each in symbols)
            places = [f"{path}:{first}"] if is_inside or selected or not symbols else []
        for at in (*places, path):
            with contextlib.suppress(Refused):
                return code.pin(at, text=text, whole=whole)
        return None

    def complete(self, draft: Buffer, offset: int) -> Completions | None:
        return complete(self._library, draft, offset)

    def backlinks(self, memory: Memory, unsaved: Mapping[str, str]) -> list[Backlink]:
        """Return every link to it, in memories and in the code's comments."""
        return Backlinks(self._library, unsaved).to(memory)

    def follow(self, link: Link, origin: Memory) -> Target:
        """Return what a link leads to, in the memory that holds it."""
        library = self._library
        return library.ask(lambda view: library.part(Linking).resolver(view).resolve(link, origin))

    def destinations(self, target: Target, unsaved: Mapping[str, str]) -> list[Destination]:
        """Return the places that a link leads to, each with what stands there."""
        return destinations(self._library, target, unsaved)

    def renamer(self, memory: Memory, unsaved: Mapping[str, str]) -> Renamer:
        return Renamer(self._library, memory, unsaved)

    def rename(self, memory: Memory, old: str, new: str, unsaved: Mapping[str, str]) -> Renaming:
        """Return the edits that change its id, title or alias, if that is `old`, or else its file's name.

        Nothing is written.
        """
        return self.renamer(memory, unsaved).rename(old, new)

    def rename_attachment(self, file: str, new: str, unsaved: Mapping[str, str]) -> Renaming:
        """Return the edits that change the name of a linked file that is no memory. Nothing is written."""
        return rename_attachment(self._library, file, new, unsaved)

    def move(self, moves: Mapping[str, str], unsaved: Mapping[str, str]) -> list[tuple[Backlink, str]]:
        """Return the edits that keep links whole, for files and folders that are about to get these new paths."""
        return edits_for_moves(self._library, moves, unsaved)

    def _folder_of(self, file: str) -> tuple[Folder, str] | None:
        library = self._library
        for shelf in [index.shelf for index in library.indexes] or library.shelves():
            if isinstance(shelf, Folder) and (name := name_on(shelf, file, False)):
                return shelf, name
        packages = library.scopes.packages
        return library.scopes.folder_of(file) if packages and name_on(packages, file, False) else None
