"""The links that lead to a memory, and a rename that keeps them whole."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from postil.library.at_code import MemoriesAtCode
from postil.library.library import Library
from postil.library.references import Name, keys_of
from postil.library.view import View
from postil.markdown import prose
from postil.markdown.parse import parse
from postil.markdown.spans import spots
from postil.model.editing import Backlink, Renaming, Role, Span
from postil.model.errors import BadCall, Refused
from postil.model.memory import Kind, Memory, Scope
from postil.search.schema import Facet
from postil.store import file_names, files
from postil.store.files import relative, saved_text


class Backlinks:
    def __init__(self, library: Library, unsaved: Mapping[str, str]) -> None:
        self._library, self._unsaved = library, unsaved

    def to(self, memory: Memory) -> list[Backlink]:
        found = self._library.ask(lambda view: list(self._in_memories(view, memory)))
        return [*found, *self._in_code(memory, {each.file for each in found})]

    def rename(self, memory: Memory, old: str, new: str) -> Renaming:
        if memory.source or memory.scope is Scope.TEAM:
            raise Refused(f"{memory.path} is read-only here. Rename it where it is kept.")
        text = self._text(memory.file)
        own = next((each for each in spots(text, parse(text)) if each.role is Role.ID), None)
        is_id = own is not None and Name(old).id == own.text
        new = new.strip() if is_id else new.strip().removesuffix(".md")
        if not re.fullmatch(r"\w[\w.-]{0,79}(?<!\.)", new) or file_names.slug(new) == f"{new.lower()}-note":
            raise BadCall(f"'{new}' will not do as a name. Try '{file_names.slug(new)}'.")
        if taken := [each for each in self._library.ask(lambda v: v.linked(new)) if each.file != memory.file]:
            raise Refused(f"'{new}' already names {taken[0].path}. Choose another name.")
        links = [each for each in self.to(memory) if each.writable]
        by_id = [each for each in links if own and Name(each.spot.text).id == own.text]
        if own and is_id:
            edits = [(each, each.spot.text.removesuffix(own.text) + new) for each in by_id]
            return Renaming([(Backlink(memory.file, text, own), new), *edits], None)
        target = os.path.join(os.path.dirname(memory.file), f"{new}.md")
        if os.path.lexists(target) and not os.path.samefile(target, memory.file):
            raise Refused(f"{target} exists. Choose another name.")
        stem = re.compile(rf"(?i){re.escape(Path(memory.file).stem)}(?=(\.md)?$)")
        edits = [(each, stem.sub(new, each.spot.text)) for each in links if each not in by_id]
        return Renaming(edits, (memory.file, target) if target != memory.file else None)

    def _in_memories(self, view: View, memory: Memory) -> Iterator[Backlink]:
        linking = [
            each
            for facet in (Facet.LINK, Facet.PLAYBOOK)
            for each in view.select(
                facet, [t for t in view.finder.facet_values(facet) if _may_mean(t, memory)]
            )
        ]
        linking += view.select(Facet.KIND, [Kind.CHECKPOINT]) if memory.kind is Kind.PLAN else []
        for file, text in self._unsaved.items():
            if file.lower().endswith(".md") and (place := self._library.scopes.folder_of(file)):
                linking.append(place[0].parse(place[1], text))
        for file, origin in sorted({each.file: each for each in linking}.items()):
            text = self._text(file)
            for spot in spots(text, parse(text)):
                meant = (
                    spot.role is Role.LINK and _may_mean(spot.text, memory) and view.linked(spot.text, origin)
                )
                if meant and [each.file for each in meant] == [memory.file]:
                    yield Backlink(file, text, spot, origin.scope is not Scope.TEAM)

    def _in_code(self, memory: Memory, done: set[str]) -> Iterator[Backlink]:
        """Yield the links to a memory in code files, wherever a hover would take the brackets for a link."""
        library, root = self._library, self._library.root
        if not root:
            return
        words = sorted({memory.id, Path(memory.file).stem})
        git = library.scopes.git
        searched = ("grep", "-z", "-l", "-I", "-i", "-F", "--untracked", *(f"-e{word}" for word in words))
        paths = set(git.names(*searched) if git else library.code.files())
        for path in sorted(paths | {path for file in self._unsaved if (path := relative(root, file))}):
            file = str(root / path)
            if file in done or library.scopes.folder_of(file) or not files.inside(root, path):
                continue
            for found in re.finditer(prose.LINK, text := self._text(file)):
                if not _may_mean(target := found[1].strip(), memory):
                    continue
                line, column = (
                    text.count("\n", 0, found.start()) + 1,
                    found.start() - text.rfind("\n", 0, found.start()) - 1,
                )
                hover = library.part(MemoriesAtCode).hover(path, line, column, text)
                if (
                    hover
                    and hover.start == column
                    and [hit.memory.file for hit in hover.hits] == [memory.file]
                ):
                    start = text.index(target, found.start())
                    yield Backlink(file, text, Span(Role.LINK, target, start, start + len(target)))

    def _text(self, file: str) -> str:
        return self._unsaved[file] if file in self._unsaved else saved_text(file)


def _may_mean(target: str, memory: Memory) -> bool:
    return not Name(target).keys.isdisjoint(keys_of(memory))
