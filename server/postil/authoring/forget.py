"""Forgetting, restoring and purging."""

import os

from postil.library.library import Library
from postil.library.references import Name
from postil.library.semantic import Semantic
from postil.model.errors import NotFound
from postil.model.memory import Memory
from postil.store.trash import Discarded, Trash


class Forgetter:
    def __init__(self, library: Library) -> None:
        self._library, self._scopes, self._caller = library, library.scopes, library.caller

    def forget(self, reference: str, *, purge: bool = False, revision: str | None = None) -> Memory:
        """Move a memory to the trash.

        `purge` erases it, with its copies there, its usage and its words in the index.
        """
        self._caller.require_writer()
        trash = Trash(self._scopes)
        if purge:
            self._caller.require_owner("Purging")
        try:
            memory = self._library.find(reference)
        except NotFound:
            if not purge:
                raise
            memory = self._discarded(trash, reference).memory
        else:
            self._caller.require_writer_of(memory)
            trash.put(memory, revision=revision, keep=not purge)
        if purge:
            for each in trash.items():
                if each.memory.ref == memory.ref:
                    trash.destroy(each)
            for index in self._library.indexes:
                if index.shelf.scope is memory.scope and memory.file.startswith(
                    f"{index.shelf.folder}{os.sep}"
                ):
                    index.purge()
            self._library.ledger.erase([memory])
            self._library.part(Semantic).erase(memory)
        self._library.saved([memory.file])
        return memory

    def restore(self, reference: str) -> Memory:
        self._caller.require_writer()
        trash = Trash(self._scopes)
        discarded = self._discarded(trash, reference)
        self._caller.require_writer(discarded.memory.scope)
        memory = trash.restore(discarded)
        self._library.saved([memory.file])
        return memory

    def _discarded(self, trash: Trash, reference: str) -> Discarded:
        items = [
            each
            for each in trash.items()
            if not each.memory.sensitivity.exceeds(self._caller.ceiling(each.memory.scope))
        ]
        named = Name(reference, self._scopes.root).among(each.memory for each in items)
        if not named:
            latest = (
                f" The trash last took {', '.join(each.memory.id for each in items[:5])}." if items else ""
            )
            raise NotFound(f"No memory called '{reference[:200]}' is in the trash.{latest}")
        return next(each for each in items if each.memory is named[0])
