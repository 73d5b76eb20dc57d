"""Forgetting, restoring and purging."""

from pathlib import Path

from postil.library.library import Library
from postil.library.references import Name
from postil.library.semantic import Semantic
from postil.model.errors import NotFound, Refused
from postil.model.escape import command
from postil.model.memory import Memory
from postil.search.index import erase_indexes
from postil.store import files
from postil.store.git_facts import erase_facts
from postil.store.trash import Discarded, Trash


class Forgetter:
    def __init__(self, library: Library) -> None:
        self._library, self._scopes, self._caller = library, library.scopes, library.caller

    def forget(self, reference: str, *, purge: bool = False, revision: str | None = None) -> Memory:
        """Move a memory to the trash.

        `purge` erases it, with its copies there, its usage and its words in every index.
        """
        memory, is_live = self.meant(reference, purge=purge)
        if is_live:
            self._caller.require_writer_of(memory)
            Trash(self._scopes).put(memory, revision=revision, keep=not purge)
        if purge:
            self.erase(memory)
        self._library.saved([memory.file])
        return memory

    def meant(self, reference: str, *, purge: bool = False) -> tuple[Memory, bool]:
        """Return the memory that `forget` would take, and whether it is live rather than in the trash."""
        self._caller.require_writer()
        if not purge:
            return self._library.find(reference), True
        self._caller.require_owner("Purging")
        name = Name(reference, self._scopes.root)
        live, items = self._library.ask(lambda view: view.candidates([name])), self._items()
        named = [each for each in live if self._is_exactly(name, each)]
        named = [each for each in named if each.scope.reach < 2] or named  # A team's is never purged.
        count = len(named)
        for each in (each for each in items if self._is_exactly(name, each.memory)):
            if not any(each.is_copy_of(other) for other in named):
                named.append(each.memory)
        if len(named) > 1:
            listed = ", ".join(
                f"{each.ref} ({each.path}{', in the trash' * (at >= count)})"
                for at, each in enumerate(named[:8])
            )
            raise Refused(f"Nothing was purged: '{reference}' names {listed}. Give scope:id or the path.")
        if named:
            return named[0], bool(count)
        if alike := name.among([*live, *(each.memory for each in items)]):
            raise Refused(
                f"Nothing was purged: that cannot be undone, so it takes a whole id or path. If {alike[0].path} "
                f"is meant, run: {command('postil', 'forget', alike[0].ref, purge=True)}"
            )
        raise NotFound(f"No memory is called '{reference[:200]}', here or in the trash.")

    def _is_exactly(self, name: Name, memory: Memory) -> bool:
        """Say whether the name is the memory's id, its whole path, or its path in its scope's folder."""
        if name.scope not in (None, memory.scope):
            return False
        place = self._scopes.folder_of(memory.file)
        whole = {memory.path, *([place[1]] if place else [])}
        stems = {each.rpartition(".")[0] for each in whole}
        return name.id in {memory.id, *whole, *stems} or memory.file in name.places()

    def erase(self, *memories: Memory) -> None:
        """Leave no trace of memories whose files are gone."""
        library, trash = self._library, Trash(self._scopes)
        gone, items = [*memories], self._items()
        while copies := [each for each in items if any(map(each.is_copy_of, gone))]:
            for each in copies:
                trash.destroy(each)
                items.remove(each)
                gone.append(each.memory)
        for folder, name in filter(None, map(self._scopes.folder_of, {each.file for each in gone})):
            with self._scopes.home.locked(folder.folder):
                files.sweep(Path(folder.file(name)).parent)
        trash.drop_version_records(gone)
        library.ledger.erase(gone)
        for version in gone:
            library.part(Semantic).erase(version)
        erase_facts(self._scopes.home.cache)
        erase_indexes(self._scopes.home.cache, library.indexes)

    def restore(self, reference: str) -> Memory:
        self._caller.require_writer()
        discarded = self._discarded(reference)
        self._caller.require_writer_of(discarded.memory)
        memory = Trash(self._scopes).restore(discarded)
        self._library.saved([memory.file])
        return memory

    def _items(self) -> list[Discarded]:
        """Return what the caller may see of the trash: the forgotten memories, then the replaced texts."""
        items = sorted(Trash(self._scopes).items(replaced=True), key=lambda each: each.replaced)
        ceiling = self._caller.ceiling
        return [each for each in items if not each.memory.sensitivity.exceeds(ceiling(each.memory.scope))]

    def _discarded(self, reference: str) -> Discarded:
        items = self._items()
        named = Name(reference, self._scopes.root).among(each.memory for each in items)
        if not named:
            latest = (
                f" The trash last took {', '.join(each.memory.id for each in items[:5])}." if items else ""
            )
            raise NotFound(f"No memory called '{reference[:200]}' is in the trash.{latest}")
        return next(each for each in items if each.memory is named[0])
