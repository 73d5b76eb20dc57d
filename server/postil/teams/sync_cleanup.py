"""What a sync does with your own versions: those that the team has merged go to the trash, and the rest are told of."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from postil.library.library import Library
from postil.library.references import is_twin
from postil.library.view import View
from postil.model.errors import Refused
from postil.model.escape import command
from postil.model.memory import Memory, Scope, Status
from postil.model.teams import discard_command, merge_command, propose_command, quoted_title
from postil.search.schema import Facet
from postil.store import files, own_versions, writes
from postil.store.git import Git
from postil.store.scopes import Scopes
from postil.teams.clone import Clone
from postil.teams.merging import Merged
from postil.teams.own_version import OwnVersion
from postil.teams.revisions import nearest


class SyncCleanup:
    """Call `record_twins` before a sync and `run` after it, with the team's lock held."""

    def __init__(self, library: Library, clone: Clone) -> None:
        self._library, self._clone, self._folder = library, clone, clone.folder()

    def record_twins(self) -> None:
        """Record the copies that were made by hand, before a sync changes or deletes the team's own."""
        scopes, known = self._library.scopes, own_versions.read(self._folder.store)
        for mine, name in self._library.ask(self._twins):
            key = own_versions.key_of(mine, scopes.place(mine.scope))
            if key not in known or known[key].file != mine.file:
                with contextlib.suppress(Refused):
                    version = OwnVersion(scopes, self._clone, mine, writes.read(*scopes.locate(mine)), name)
                    record = version.record
                    if not record.revision and not record.branch and version.history:
                        record = record._replace(revision=nearest(version.history, version.text).digest)
                    version.note(record)

    def _twins(self, view: View) -> list[tuple[Memory, str]]:
        others = view.select(Facet.SCOPE, [each for each in Scope if each is not Scope.TEAM])
        ids = {each.id for each in others if not each.source}
        theirs = {
            each.id: (each, name)
            for each in (view.select(Facet.ID, ids) if ids else ())
            if (name := self._folder.name_of(each.file))
        }
        return [(m, theirs[m.id][1]) for m in others if m.id in theirs and is_twin(m, theirs[m.id][0])]

    def run(self, before: str | None) -> list[str]:
        """Return a note on each version that has gone or needs a look. `before` is the commit that was served."""
        with files.writing(self._folder.clone):
            self._follow_renames(before)
            drafts = self._folder.draft_names()
        notes = list[str]()
        for version in self._versions(drafts, notes):
            try:
                notes += self._clean_up(version)
            except Refused as error:
                notes.append(f"Your version of {quoted_title(version.memory)} was left as it is. {error}")
        return notes

    def _versions(self, drafts: list[str], notes: list[str]) -> Iterator[OwnVersion]:
        """Yield your twins, then your drafts. Drop the records of those that are gone, adding to `notes`."""
        folder, own = self._folder, self._library.scopes
        for key, record in own_versions.read(folder.store).items():
            if folder.name_of(record.file):
                if record.name not in drafts:
                    own_versions.put(folder.store, key, None)
                    notes += self._ended(record)
                continue
            scopes = (
                Scopes(Path(record.root), own.home) if record.root and Path(record.root) != own.root else own
            )
            if place := scopes.folder_of(record.file):
                with contextlib.suppress(Refused):
                    data = writes.read(*place)
                    memory = place[0].parse(place[1], data)
                    if own_versions.key_of(memory, scopes.place(memory.scope)) == key:
                        yield OwnVersion(scopes, self._clone, memory, data)
                        continue
            if not record.branch:
                own_versions.put(folder.store, key, None)
        for name in drafts:
            with contextlib.suppress(Refused):
                data = writes.read(folder, name)
                yield OwnVersion(own, self._clone, folder.parse(name, data), data)

    def _ended(self, record: own_versions.Record) -> list[str]:
        """A draft that the team has merged word for word is no draft any longer, and needs no trash."""
        with contextlib.suppress(Refused):
            data = writes.read(self._folder, record.name)
            version = OwnVersion(
                self._library.scopes, self._clone, self._folder.parse(record.name, data), data
            )
            version.record = record
            merged = version.close_merged_branch()
            version.note(None)
            if merged:
                return [f"The team has merged your draft of {quoted_title(version.memory)}."]
        return []

    def _clean_up(self, version: OwnVersion) -> list[str]:
        """Discard a version that adds nothing to the team's text. Return a note, if it has gone or needs a look."""
        memory, named, is_new = version.memory, quoted_title(version.memory), not version.was_shared
        merged = version.close_merged_branch()
        if self._has_nothing_new(version) and (merged or version.is_draft or version.record.base is not None):
            if memory.scope is Scope.PROJECT:
                drop = command("postil", "forget", memory.ref)
                return (
                    [f"The team has merged {named}. Drop the project's copy with `{drop}`."] if merged else []
                )
            self._discard(version, is_new)
            what = "merged" if merged or version.theirs is not None else "deleted"
            return [f"The team has {what} {named}, so your {version.noun} is in the trash."]
        if merged:
            if version.is_draft and version.record.base == version.theirs:
                with version.scopes.home.locked(self._folder.folder):
                    self._folder.put(version.name, writes.read(self._folder, version.name))
            return [
                f"The team has merged {named}, but you have edited it since. "
                f"Yours stays: `{propose_command(memory)}` proposes the rest."
            ]
        if version.theirs is None and version.was_shared:
            return [f"The team has deleted {named}. Yours is kept; `{discard_command(memory)}` drops it."]
        is_behind = (
            version.path in version.served.bases
            if version.is_draft
            else version.record.revision != version.their_revision
        )
        if version.theirs is None or not is_behind:
            return []
        return [
            f"The team has changed its own since your {version.noun} of {named} began. "
            f"`{merge_command(memory)}` brings that in."
        ]

    def _has_nothing_new(self, version: OwnVersion) -> bool:
        if version.branch:
            return False
        if version.theirs is None:
            is_retirement = version.is_draft and version.memory.status is Status.OBSOLETE
            return version.text == version.record.base or (is_retirement and version.was_shared)
        return version.start.known and version.joined() == Merged(version.theirs)

    def _discard(self, version: OwnVersion, is_new: bool) -> None:
        theirs = None if version.is_draft else version.their_data
        heir = self._folder.parse(version.name, theirs) if theirs else None
        version.discard(became=heir)
        # Until now its name meant your copy, so that is where its use and its runs were noted.
        if heir and is_new and version.scopes is self._library.scopes:
            self._library.ledger.inherit(heir, version.memory)

    def _follow_renames(self, before: str | None) -> None:
        """A draft goes where the team has moved its file."""
        folder, served = self._folder, self._folder.served()
        if not before or not served.bases.keys() - served.blobs.keys():
            return
        for old, new in Git(folder.clone).renames(before, served.commit).items():
            was, name = folder.name_of(folder.clone / old), folder.name_of(folder.clone / new)
            if old not in served.bases or not was or name not in served.memories or not name:
                continue
            with self._library.scopes.home.locked(folder.folder):
                if (data := folder.draft(was)) and not folder.draft(name):
                    if record := own_versions.read(folder.store).get(folder.file(was)):
                        moved = record._replace(name=name, file=folder.file(name))
                        own_versions.put(folder.store, moved.file, moved)
                        own_versions.put(folder.store, folder.file(was), None)
                    folder.put(name, data, served.bases[old])
                    folder.put(was, None)
