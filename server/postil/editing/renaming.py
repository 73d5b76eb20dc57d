"""Renaming what a link calls a memory: its file, its id, its title, an alias or a heading."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from postil.editing.backlinks import Backlinks, Origin
from postil.editing.file_moves import edits_for_moves
from postil.editing.respelling import edits_for, escaped, heading_for
from postil.library.library import Library
from postil.library.linking import Linking
from postil.library.references import Name
from postil.markdown import names, render, sections
from postil.markdown.front_matter import read_header
from postil.markdown.parse import parse
from postil.markdown.spans import find_value, spots
from postil.model.editing import Backlink, Renaming, Role, Span
from postil.model.errors import BadCall, Refused
from postil.model.file_paths import without_suffix
from postil.model.links import Link, Target, Way
from postil.model.memory import Memory, Scope
from postil.store import file_names
from postil.store.files import relative

Edit = tuple[Backlink, str]

_FILE_NAME = r"\w[\w .,'()&+-]{0,119}(?<![. ])"


class Renamer:
    """Renames one memory. Nothing is written: each method returns the edits, for an editor to make."""

    def __init__(self, library: Library, memory: Memory, unsaved: Mapping[str, str]) -> None:
        self._library, self._memory, self._unsaved = library, memory, unsaved
        self._backlinks = Backlinks(library, unsaved)
        self._text = self._backlinks.text(memory.file)
        self._typed = parse(self._text)
        self._id = next((each for each in spots(self._text, self._typed) if each.role is Role.ID), None)

    def present_name(self, called: str) -> str:
        """Return what a rename from a link that says `called` would change."""
        if self._id and Name(called).id == self._id.text:
            return self._id.text
        places = self._label_places(called)
        return places[0].text.strip("\"'") if places else Path(self._memory.file).stem

    def rename(self, called: str, new: str) -> Renaming:
        """Rename whichever of its id, title or aliases is `called`, else its file."""
        self._require_writable()
        if self._id and Name(called).id == self._id.text:
            return self._rename_id(self._id, new.strip())
        if places := self._label_places(called):
            return self._rename_label(places, called, " ".join(new.split()))
        return self._rename_file(without_suffix(new.strip()))

    def rename_heading(self, heading: str, new: str) -> Renaming:
        self._require_writable()
        body, new = self._typed.body, " ".join(new.split())
        section = sections.find(body, heading)
        row = section.row + self._typed.body_line - 1 if section else 0
        start = sum(len(each) + 1 for each in self._text.split("\n")[:row])
        line = self._text[start:].partition("\n")[0]
        if not section or not section.level or section.name not in line:
            raise Refused(f"{self._memory.path} has no plain heading '{heading}'. Edit the file by hand.")
        if not names.letters(new) or sections.find(body, new) not in (None, section):
            raise BadCall(f"'{new}' is empty, or another heading of {self._memory.path}. Choose another.")
        start += line.index(section.name)
        edits = [self._edit(Span(Role.LINK, section.name, start, start + len(section.name)), new)]
        was_title = section.name == self._memory.title and not self._field("title")
        for origin, target in self._followed():
            link = target.link
            above, mark, last = link.heading.rpartition("#")
            if link.heading and sections.find(body, link.heading) == section:
                spot = origin.spot(
                    link.heading_start + len(above + mark), link.heading_start + len(link.heading)
                )
                edits.append((spot, heading_for(link._replace(heading=last), new)))
            if was_title and target.way is Way.TITLE:
                edits += self._respelt([(origin, target)], new)
        return Renaming(edits, None)

    def _rename_id(self, own: Span, new: str) -> Renaming:
        self._require_free(new, r"\w[\w.-]{0,79}(?<!\.)")
        edits = [
            edit
            for origin, target in self._followed()
            if Name(target.link.target).id == own.text
            for edit in _edits(origin, target.link, target.link.target.removesuffix(own.text) + new)
            if target.way is Way.NAME
        ]
        return Renaming([self._edit(own, new), *edits], None)

    def _rename_file(self, new: str) -> Renaming:
        self._require_free(new, _FILE_NAME)
        file = self._memory.file
        return _moved(self._library, file, new + Path(file).suffix, self._unsaved)

    def _rename_label(self, places: list[Span], old: str, new: str) -> Renaming:
        if not new or re.search(r"[\[\]|#]", new):
            raise BadCall(f"'{new}' will not do as a name: a link cannot hold [, ], | or #.")
        library, memory = self._library, self._memory
        taken = library.ask(lambda view: library.part(Linking).resolver(view).resolve(Link(new), memory))
        if others := [each for each in taken.memories if each.file != memory.file]:
            raise Refused(f"'{new}' already names {others[0].path}. Choose another name.")
        quoted = render.flow(new)
        edits = [self._edit(each, quoted if each.role is Role.FIELD else new) for each in places]
        links = [
            (origin, target)
            for origin, target in self._followed()
            if target.way in (Way.TITLE, Way.ALIAS) and names.label(target.link.target) == names.label(old)
        ]
        return Renaming([*edits, *self._respelt(links, new)], None)

    def _respelt(self, links: list[tuple[Origin, Target]], new: str) -> list[Edit]:
        return [edit for origin, to in links for edit in _edits(origin, to.link, escaped(new, to.link))]

    def _label_places(self, called: str) -> list[Span]:
        """Return where the title or alias that a link uses is typed. Nothing if it uses the file's name."""
        label, text, found = names.label(called), self._text, []
        if Name(called, self._library.root).among([self._memory]):
            return []
        for name in ("title", "aliases", "alias"):
            typed = [self._typed.title] if name == "title" else names.aliases(self._typed)
            for value in (each for each in typed if names.label(each) == label):
                if (field := self._field(name)) and (match := find_value(value, text, *field)):
                    start, end = match.span()
                    is_quoted = text[start - 1] in "\"'" and text[end : end + 1] == text[start - 1]
                    start, end = start - is_quoted, end + is_quoted
                    found.append(Span(Role.FIELD, text[start:end], start, end))
        if names.label(title := self._typed.title) == label:
            heading = re.compile(rf"(?m)^ {{0,3}}#{{1,6}}[ \t]+({re.escape(title)})[ \t#]*$")
            if match := heading.search(text, read_header(text).body_start):
                found.append(Span(Role.LINK, title, *match.span(1)))
        return found

    def _field(self, name: str) -> tuple[int, int] | None:
        entries = read_header(self._text).entries
        return next(((each.node.start, each.node.end) for each in entries if each.name == name), None)

    def _followed(self) -> list[tuple[Origin, Target]]:
        found = self._backlinks.followed(self._memory)
        return [each for each in found if each[0].memory.scope is not Scope.TEAM]

    def _edit(self, span: Span, text: str) -> Edit:
        return Backlink(self._memory.file, self._text, span), text

    def _require_writable(self) -> None:
        if self._memory.source or self._memory.scope is Scope.TEAM:
            raise Refused(f"{self._memory.path} is read-only here. Rename it where it is kept.")

    def _require_free(self, new: str, allowed: str) -> None:
        if not re.fullmatch(allowed, new) or file_names.slug(new) == f"{new.lower()}-note":
            raise BadCall(f"'{new}' will not do as a name. Try '{file_names.slug(new)}'.")
        named = self._library.ask(lambda view: view.linked(new))
        if taken := [each for each in named if each.file != self._memory.file]:
            raise Refused(f"'{new}' already names {taken[0].path}. Choose another name.")


def rename_attachment(library: Library, file: str, new: str, unsaved: Mapping[str, str]) -> Renaming:
    """Return the edits that give a linked file, which is no memory, a new name in its folder."""
    new = new.strip() + ("" if Path(new.strip()).suffix else Path(file).suffix)
    if not relative(library.root, file) or os.path.isdir(file):
        raise Refused(f"{file} is no file of this workspace. Rename it in the file tree.")
    if not re.fullmatch(_FILE_NAME, new):
        raise BadCall(f"'{new}' will not do as a name. Use letters, digits, spaces and dashes.")
    return _moved(library, file, new, unsaved)


def _moved(library: Library, file: str, name: str, unsaved: Mapping[str, str]) -> Renaming:
    target = os.path.join(os.path.dirname(file), name)
    if os.path.lexists(target) and not os.path.samefile(target, file):
        raise Refused(f"{target} exists. Choose another name.")
    return Renaming(
        edits_for_moves(library, {file: target}, unsaved), (file, target) if target != file else None
    )


def _edits(origin: Origin, link: Link, target: str) -> list[Edit]:
    return [(origin.spot(start, end), text) for start, end, text in edits_for([(link, target)], origin.links)]
