"""`postil tidy`: what is worth a look in a store that has aged, and merging, confirming, retiring or skipping it."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from postil.library.library import Library
from postil.library.linking import Linking
from postil.library.view import View
from postil.markdown.edit import edit
from postil.markdown.parse import revision_of
from postil.model.errors import BadCall, Conflict, NotFound, Refused
from postil.model.escape import command
from postil.model.memory import Memory, Status
from postil.model.tidy import Action, Group, Tidied, is_writable, why_not_kept
from postil.review.merging import taken_over
from postil.review.reviewer import Reviewer
from postil.review.tidy_groups import groups_in
from postil.search import conditions
from postil.store import writes
from postil.store.home import digest
from postil.store.shelf import Folder
from postil.store.trash import Trash

_SKIPPED = "tidy:"

_Edit = tuple[Memory, Mapping[str, Any], str | None]
"""A memory as it was read, with the fields and the body to set."""


class Tidy:
    def __init__(self, library: Library) -> None:
        self._library, self._scopes = library, library.scopes

    def groups(self, limit: int | None = None, *, skipped: bool = False) -> list[Group]:
        """Return the groups, the most useful first; with `skipped`, those that were skipped too. It changes nothing."""
        return self.page(0, limit, skipped=skipped)[0]

    def page(self, start: int, limit: int | None, *, skipped: bool = False) -> tuple[list[Group], int]:
        """Return some of the groups, and the number of them all."""
        library = self._library
        library.caller.require_owner("Tidying")

        def found(view: View) -> tuple[list[Group], int]:
            present, quiet = library.clock(), set() if skipped else library.ledger.dismissed(_SKIPPED)
            memories = view.current(view.finder.select(conditions.ANYTHING), present)
            settled = [view.dated(each) for each in memories if not each.conflicted]
            groups = groups_in(settled, library.ledger, present)
            groups = [each for each in groups if not quiet or _subject(each.memories) not in quiet]
            return [
                Group(each.reason, tuple(library.hit(view, memory) for memory in each.memories), each.why)
                for each in groups[start:][:limit]
            ], len(groups)

        return library.ask(found)

    def act(self, action: Action | str, *references: str, revisions: Sequence[str] = ()) -> Tidied:
        """Merge memories into the first, or confirm, retire or skip them. If one cannot be changed, none is.

        With the `revisions` that were on show, raises Conflict if a file has changed since.
        """
        library = self._library
        library.caller.require_owner("Tidying")
        if action not in tuple(Action) or not references:
            raise BadCall(f"Give one of {', '.join(Action)}, and the memories that it is for.")
        memories = library.ask(lambda view: [*dict.fromkeys(map(view.find, references))])
        for memory, revision in zip(memories, revisions, strict=False):
            if memory.revision != revision:
                raise Conflict(f"{memory.path} has changed since it was shown. Look at it again.")
        acts = {"merge": self._merge, "confirm": self._confirm, "retire": self._retire, "skip": self._skip}
        return acts[action](memories)

    def undo(self, name: str | None = None) -> Tidied:
        """Take back a merge or a retirement: the one of that name, else the latest."""
        library, trash = self._library, Trash(self._scopes)
        library.caller.require_owner("Tidying")
        items = [each for each in trash.items(replaced=True) if "tidied" in each.about]
        name = name or next((each.about["tidied"] for each in items), None)
        if not (items := [each for each in items if each.about["tidied"] == name]):
            raise NotFound("There is no merge or retirement to undo.")
        rewrites = []
        for each in items:
            old = (each.item / "memory.md").read_bytes()
            place = self._scopes.locate(each.memory)
            if (present := writes.read(*place)) != old and revision_of(present) != each.about["after"]:
                raise Conflict(
                    f"Nothing was undone: {each.memory.path} has been edited since. To get its earlier text back "
                    f"all the same, run: {command('postil', 'restore', each.memory.ref)}"
                )
            rewrites.append(writes.Rewrite(*place, _replacing(old), revision_of(present)))
        memories = writes.rewrite_all(self._scopes.home, rewrites)
        for each in items:
            trash.destroy(each)
        library.saved([each.file for each in memories])
        return Tidied(f"Put {_titles(memories)} back as before.", tuple(memories))

    def _merge(self, memories: list[Memory]) -> Tidied:
        """Have the first supersede the others. A personal one is retired, since colleagues could not follow that."""
        kept, *others = memories
        if not others:
            raise BadCall("A merge needs the memory to keep, and then at least one other.")
        library = self._library

        def planned(view: View) -> list[_Edit]:
            reason = why_not_kept(kept, tuple(others))
            if not reason and not view.current([kept], library.clock()):
                reason = f"{kept.path} is not in force"
            if reason:
                raise Refused(f"Not merged: {reason}. Keep another one, or retire this one.")
            fields, body = taken_over(kept, others, library.part(Linking).resolver(view, fresh=True))
            personal = [each for each in others if each.scope.reach < kept.scope.reach]
            if replaced := [_name(view, each, kept) for each in others if each not in personal]:
                fields["supersedes"] = (*kept.supersedes, *replaced)
            return [(kept, fields, body), *((each, {"status": Status.OBSOLETE}, None) for each in personal)]

        return self._write(library.ask(planned), f"Merged {_titles(others)} into {_titles([kept])}.")

    def _retire(self, memories: list[Memory]) -> Tidied:
        edits: list[_Edit] = [(each, {"status": Status.OBSOLETE}, None) for each in memories]
        return self._write(edits, f"Retired {_titles(memories)}.")

    def _confirm(self, memories: list[Memory]) -> Tidied:
        """Confirm memories whose code is intact. Tidying shows no code, so it vouches for none that has changed."""
        library = self._library
        for memory in library.ask(
            lambda view: [each for each in memories if library.drift(view, each, library.code.judge).doubtful]
        ):
            raise Refused(
                f"The code of {memory.path} has changed. See how, with: {command('postil', 'show', memory.ref)}"
            )
        own = [each.file for each in memories if is_writable(each)]
        confirmed = {hit.memory.file: hit.memory for hit in (Reviewer(library).confirm(*own) if own else ())}
        memories = [confirmed.get(each.file, each) for each in memories]
        if len(memories) > 1:  # They still share their code, and that has now been looked at.
            library.ledger.dismiss(_subject(memories))
        return Tidied(f"Confirmed {_titles(memories)}.", tuple(memories))

    def _skip(self, memories: list[Memory]) -> Tidied:
        self._library.ledger.dismiss(_subject(memories))
        return Tidied(f"Skipped {_titles(memories)}.", tuple(memories))

    def _write(self, edits: list[_Edit], message: str) -> Tidied:
        """Make the edits, all or none. Each file's earlier text goes to the trash, under one name for `undo`."""
        trash, name = Trash(self._scopes), os.urandom(6).hex()

        def rewrite(memory: Memory, fields: Mapping[str, Any], body: str | None) -> writes.Rewrite:
            def change(old: bytes) -> bytes:
                return edit(old, fields, body, memory.path)

            def keep(folder: Folder, file_name: str, old: bytes) -> None:
                about: dict[str, Any] = {
                    "tidied": name,
                    "after": revision_of(change(old)),
                    "package": memory.package or None,
                }
                trash.keep(folder.scope, file_name, old, replaced=True, **about)

            self._library.caller.require_writer_of(memory)
            return writes.Rewrite(*self._scopes.locate(memory), change, memory.revision, keep)

        memories = writes.rewrite_all(self._scopes.home, [rewrite(*each) for each in edits])
        self._library.saved([each.file for each in memories])
        return Tidied(message, tuple(memories), name)


def _replacing(data: bytes) -> Callable[[bytes], bytes]:
    return lambda _: data


def _name(view: View, memory: Memory, origin: Memory) -> str:
    """Return the name that means this memory alone in the `supersedes` of `origin`."""
    names = (each for each in (memory.id, memory.ref, memory.path) if "," not in each)
    if found := next((each for each in names if view.linked(each, origin) == [memory]), None):
        return found
    raise Refused(f"Not merged: `supersedes` cannot name {memory.path} alone. Give it an `id` of its own.")


def _subject(memories: Sequence[Memory]) -> str:
    """Return what the ledger keeps of a skipped group. It changes with any of the files, and betrays none."""
    return _SKIPPED + digest(ascii(sorted((each.ref, each.revision) for each in memories)))


def _titles(memories: Sequence[Memory]) -> str:
    more = f" and {len(memories) - 3:,} more" if len(memories) > 3 else ""
    return ", ".join(f"“{each.title}”" for each in memories[:3]) + more
