"""What a name means: an id, `scope:id`, a unique file name, or a path."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from postil.markdown import names
from postil.model.errors import NotFound, Refused
from postil.model.file_paths import is_markdown, without_suffix
from postil.model.memory import Memory, Scope, Sensitivity
from postil.sources.formats import ADR, record_name, record_number, series


def keys_of(memory: Memory) -> set[str]:
    """Return the keys to file a memory under. If a name means it, one of them is among `Name.keys`."""
    keys = {memory.id, names.file_name(memory.path)}
    return keys | _record_keys(memory.path) if memory.source == ADR.name else keys


def _record_keys(path: str) -> set[str]:
    return {record_name(path), record_number(path) or ""} - {""}


def _last_two(path: str) -> str:
    return "/".join(path.split("/")[-2:])


def nearest_first(origin: Memory, named: Iterable[Memory]) -> list[Memory]:
    """Of several that a link could mean, keep the shared ones, others than itself, and its scope's and package's."""
    found = list(named)
    found = [each for each in found if each.scope.reach or not origin.scope.reach] or found
    found = [each for each in found if each.uid != origin.uid] or found
    found = [each for each in found if each.scope is origin.scope] or found
    return [each for each in found if each.package == origin.package] or found


def is_twin(mine: Memory, theirs: Memory) -> bool:
    """Say whether a memory is a copy of a team's in another scope. A file's name alone may be a coincidence."""
    if mine.id != theirs.id or mine.source or mine.scope is Scope.TEAM or theirs.scope is not Scope.TEAM:
        return False
    is_named_so = f"/{names.folded_path(mine.path)}".endswith(f"/{names.folded_path(mine.id)}")
    return not is_named_so or mine.title == theirs.title


class Name:
    """The text by which a person, a field or a link calls a memory."""

    def __init__(self, text: str, root: Path | str | None = None) -> None:
        self.text = text
        bare = text.strip().removeprefix("[[").removesuffix("]]")
        prefix, colon, rest = bare.partition(":")
        self.scope = Scope(prefix) if colon and prefix in tuple(Scope) else None
        self.id = rest if self.scope else bare
        self._ending = "/" + names.folded_path(self.id).removeprefix("./")
        self.file_name = self._ending.rpartition("/")[2]
        self._root = root
        # `notes.markdown` may also be `notes.markdown.md`.
        self._endings = (self._ending, self._ending + self.id[len(without_suffix(self.id)) :].lower())
        self.file_names = {each.rpartition("/")[2] for each in self._endings}

    @property
    def keys(self) -> set[str]:
        return {self.id, *self.file_names} | _record_keys(self.id)

    @property
    def folder_and_file(self) -> str | None:
        """Its last two parts, if it can mean a path only by ending in them, as `deploy/index` can."""
        is_plain = "/" in self._ending[1:] and "/." not in f"/{self.id}" and not is_markdown(self.id)
        return _last_two(self._ending) if is_plain else None

    def among(self, memories: Iterable[Memory]) -> list[Memory]:
        """Return the memories of this name: by id if any, else by whole path, else by the end of the path."""
        memories = [each for each in memories if self.scope in (None, each.scope)]
        if by_id := [each for each in memories if each.id == self.id]:
            # An id that a trusted caller chose yields to a namesake that may have been hidden from it.
            if len(by_id) > 1 and any(each.sensitivity.exceeds(Sensitivity.WORK) for each in by_id):
                return [each for each in by_id if "id" not in each.set_by_trusted] or by_id
            return by_id
        places = self.places() if memories and is_markdown(self.id) else ()
        by_path = [each for each in memories if each.file in places]
        return by_path or [
            each for each in memories if f"/{names.folded_path(each.path)}".endswith(self._endings)
        ]

    def places(self) -> set[str]:
        """Return the absolute paths that the name may be."""
        if "\0" in self.id:
            return set()
        paths = {os.path.abspath(self.id), os.path.abspath(os.path.join(self._root or "", self.id))}
        return paths | {
            os.path.join(os.path.realpath(os.path.dirname(each)), os.path.basename(each)) for each in paths
        }

    def seen_from(self, origin: Memory, memories: Iterable[Memory]) -> list[Memory]:
        """Return the memories that the name means in `origin`. `library/links.py` adds titles and files.

        A shared memory means a shared one if it can, and a package's memory one of that package.
        """
        memories = list(memories)
        if self.id.startswith(("./", "../")):
            file = os.path.normpath(os.path.join(os.path.dirname(origin.file), unquote(self.id)))
            if beside := [
                each for each in memories if names.folded_path(each.file) == names.folded_path(file)
            ]:
                return beside
        own = (each for each in memories if each.package == origin.package and each.uid != origin.uid)
        named = self.among(own) if origin.package else []
        named = named or self.among(each for each in memories if each.scope.reach or not origin.scope.reach)
        named = named or self.among(memories)
        if origin.source == ADR.name and len(named) != 1:
            named = self._record(origin, memories) or named
        return nearest_first(origin, named)

    def _record(self, origin: Memory, memories: list[Memory]) -> list[Memory]:
        """Return the decision record that another means: by name, else by number. Each folder may count from one."""
        name, number = record_name(self.id), record_number(self.id)
        records = [each for each in memories if each.source == ADR.name and each.uid != origin.uid]
        folder = series(self.id if "/" in self.id else origin.path)
        own = [each for each in records if series(each.path) == folder]
        named = [each for each in records if record_name(each.path) == name] or [
            each for each in own if number and record_number(each.path) == number
        ]
        named.sort(key=lambda each: (-len(os.path.commonpath([each.path, origin.path])), each.path))
        return named[:1]

    def only(self, memories: Iterable[Memory], *, reviewed: bool = False) -> Memory:
        """Return the one memory of this name. Raises NotFound or Refused.

        Of a team's memory and a twin of it, the twin is meant, unless only `reviewed` text may be.
        """
        named = self.among(memories)
        pairs = [(mine, theirs) for theirs in named if theirs.scope is Scope.TEAM for mine in named]
        passed_over = [pair[not reviewed] for pair in pairs if is_twin(*pair)]
        named = [each for each in named if each not in passed_over]
        if not named:
            raise NotFound(
                f"No memory is called '{self.text[:200]}'. Give an id, scope:id, a file name or a path; "
                "recall lists them."
            )
        if len(named) > 1:
            listed = ", ".join(f"{each.ref} ({each.path})" for each in named[:8])
            raise Refused(f"'{self.text}' names {len(named)} memories: {listed}. Give scope:id or the path.")
        return named[0]


class Directory:
    """Memories at hand, to look up by name without an index."""

    def __init__(self, memories: Iterable[Memory]) -> None:
        self.by_key: dict[str, list[Memory]] = {}
        self._by_file: dict[str, list[Memory]] = {}
        self._by_id: dict[str, list[Memory]] = {}
        for memory in memories:
            self._by_file.setdefault(memory.file, []).append(memory)
            self._by_id.setdefault(memory.id, []).append(memory)
            for key in keys_of(memory):
                self.by_key.setdefault(key, []).append(memory)

    def candidates(self, name: Name) -> list[Memory]:
        """Return every memory that the name might mean."""
        if not name.folder_and_file:
            return [*dict.fromkeys(each for key in name.keys for each in self.by_key.get(key, ()))]
        # A thousand folders may each have an `index.md`.
        records = self._by_folder_and_file.get("", [])
        ending = self._by_folder_and_file.get(name.folder_and_file, [])
        return [*dict.fromkeys((*self.with_id(name.id), *ending, *records))]

    @cached_property
    def _by_folder_and_file(self) -> dict[str, list[Memory]]:
        """Memories by the last two parts of their paths. Decision records, which go by number too, are under ""."""
        found: dict[str, list[Memory]] = {}
        for memory in (each for memories in self._by_file.values() for each in memories):
            key = "" if memory.source == ADR.name else _last_two(names.folded_path(memory.path))
            found.setdefault(key, []).append(memory)
        return found

    def with_id(self, id: str) -> list[Memory]:
        return self._by_id.get(id, [])

    def in_file(self, file: str) -> list[Memory]:
        return self._by_file.get(file, [])

    def labelled(self, label: str) -> list[Memory]:
        """Return the memories with this title or alias, as `names.label` folds it."""
        return self._by_label.get(label, [])

    @cached_property
    def _by_label(self) -> dict[str, list[Memory]]:
        found: dict[str, list[Memory]] = {}
        for memory in (each for memories in self._by_file.values() for each in memories):
            for label in names.labels(memory):
                found.setdefault(label, []).append(memory)
        return found
