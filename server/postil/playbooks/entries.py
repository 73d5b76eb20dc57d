"""A playbook's keyed entries: JSON values by key, each a Markdown file of kind `entry`."""

import json
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Any

from postil.authoring.author import Author
from postil.library.library import Library
from postil.markdown.edit import compose, typed
from postil.model import values
from postil.model.entry import DEEPEST, Entry, Node, value_body
from postil.model.errors import BadCall
from postil.model.escape import one_line
from postil.model.fields import FIELDS
from postil.model.in_force import status_of
from postil.model.memory import Kind, Memory, Scope, Sensitivity, State, Status, Tier
from postil.model.results import Usage
from postil.playbooks.entry_files import EntryFiles
from postil.playbooks.entry_tree import trees
from postil.store import file_names, writes
from postil.store.trash import Trash

_SETTABLE = (
    *("tags", "summary", "description", "tier", "priority", "parent", "state", "archived"),
    *("metadata", "memory_at", "memory_type", "origin"),
)


class Entries:
    """`playbook` is any name of one. An unknown playbook or key raises NotFound."""

    def __init__(self, library: Library) -> None:
        self._library, self._scopes, self._caller = library, library.scopes, library.caller
        self._author, self._files = Author(library), EntryFiles(library)

    def get(self, playbook: str, key: str) -> Entry:
        """Return an entry as its file is now, archived or not. No access is counted."""
        return self._files.required(self._files.playbook(playbook), key)

    def read(self, playbook: str, key: str) -> tuple[Entry, Usage]:
        """Return an entry and its usage so far, and count this as an access."""
        entry = self.get(playbook, key)
        entry.value()
        usage = self.usage([entry])[0]
        self._library.ledger.record_access([entry.memory], self._library.clock())
        return entry, usage

    def usage(self, entries: Iterable[Entry]) -> list[Usage]:
        return self._library.ledger.usage([each.memory for each in entries])

    def set(
        self,
        playbook: str,
        key: str,
        value: Any,
        fields: Mapping[str, Any] | None = None,
        *,
        revisions: Mapping[str, str] | None = None,
    ) -> Entry:
        """Create or overwrite. Fields that are left out or None keep their values; "" clears one.

        `revisions` are those read, by file: Conflict if the entry's has changed since.
        """
        self._caller.require_writer()
        changes = _checked(key, value, fields or {})
        owner, body = self._files.playbook(playbook), value_body(value)
        with self._scopes.home.locked(f"{owner.file}#entries"):
            if (parent := changes.get("parent")) and key in self._files.lineage(owner, parent):
                where = "the entry itself" if parent == key else f"below {key[:200]!r}"
                raise BadCall(f"parent: {parent[:200]!r} is {where}. Name another parent, or none.")
            now = self._author.now(Kind.ENTRY)
            if not (old := self._files.find(owner, key)):
                return Entry(self._create(owner, key, body, changes | {"created": now}))
            changes.pop("origin", None)

            def change(current: Memory) -> tuple[Mapping[str, Any], str]:
                raised = (
                    {"sensitivity": owner.sensitivity}
                    if owner.sensitivity.exceeds(current.sensitivity)
                    else {}
                )
                return changes | raised | {"updated": now}, body

            return Entry(self._author.revise(old.memory, change, (revisions or {}).get(old.memory.file)))

    def delete(self, playbook: str, key: str, *, revisions: Mapping[str, str] | None = None) -> Entry:
        """Move it to the trash. Its children stay."""
        self._caller.require_writer()
        owner = self._files.playbook(playbook)
        with self._scopes.home.locked(f"{owner.file}#entries"):
            entry = self._files.required(owner, key)
            self._caller.require_writer(entry.memory.scope)
            Trash(self._scopes).put(entry.memory, revision=(revisions or {}).get(entry.memory.file))
        self._library.saved([entry.memory.file])
        return entry

    def search(
        self,
        playbook: str,
        text: str = "",
        *,
        any_tag: Collection[str] = (),
        tier: Tier | None = None,
        type: str | None = None,
        state: State | None = None,
        archived: bool | None = False,
        after: datetime | None = None,
        before: datetime | None = None,
    ) -> list[Entry]:
        """Newest first. `text` is a substring, in any case. `archived=None` takes both sorts."""
        tags = {tag.casefold() for tag in any_tag}
        found = [
            each
            for each in self._files.all(self._files.playbook(playbook))
            if archived in (None, status_of(each.memory) is Status.OBSOLETE)
            and tier in (None, each.tier)
            and type in (None, each.type)
            and state in (None, each.memory.state)
            and (not tags or tags.intersection(map(str.casefold, each.memory.tags)))
            and (not after or (each.at and each.at >= after))
            and (not before or (each.at and each.at <= before))
            and (not text or each.holds(text))
        ]
        return sorted(found, key=lambda each: (each.age, each.key))

    def by_priority(self, playbook: str, any_tag: Collection[str] = ()) -> list[Entry]:
        """Return the entries that are not archived: the highest priority first, then the newest."""
        return sorted(self.search(playbook, any_tag=any_tag), key=lambda each: -each.priority)

    def by_tier(
        self, playbook: str, tiers: Iterable[Tier], most: int, any_tag: Collection[str] = ()
    ) -> dict[Tier, list[Entry]]:
        """The first `most` of each tier, by priority."""
        entries = self.by_priority(playbook, any_tag)
        return {tier: [each for each in entries if each.tier is tier][:most] for tier in tiers}

    def tree(self, playbook: str, root: str | None = None, depth: int = DEEPEST) -> list[Node]:
        """Return the entries that are not archived, under their parents; with `root`, those below that key."""
        if root is not None:
            self.get(playbook, root)
        return trees(self.by_priority(playbook), root, max(1, min(depth, DEEPEST)))

    def _create(self, playbook: Memory, key: str, body: str, fields: Mapping[str, Any]) -> Memory:
        """Beside the playbook, or in the private scope where that changes by pull request."""
        scope = playbook.scope
        if scope is Scope.TEAM or (self._caller.remote and scope.reach):
            scope = Scope.PRIVATE
        level = self._scopes.usual_sensitivity
        if playbook.sensitivity.exceeds(level or Sensitivity.WORK):
            level = playbook.sensitivity
        given: dict[str, Any] = {"id": file_names.new_id(), "title": one_line(key[:200]), "kind": Kind.ENTRY}
        given |= {"key": key, "playbook": self._files.name_of(playbook), "sensitivity": level, **fields}
        data = compose({name: given[name] for name in (*FIELDS, *given) if name in given}, body).encode()
        folder_name, stem = file_names.of_entry(playbook.scope, playbook.id, key)
        if not self._caller.is_owner:
            stem += f"-{file_names.new_id()}"  # A number after the name would betray a hidden namesake.
        memory = writes.create(
            self._scopes.home, self._scopes.writable(scope), f"{folder_name}/{stem}.md", data
        )
        self._library.saved([memory.file])
        return memory


def _checked(key: str, value: Any, fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields to set, once it is sure that all will come back exactly. Raises BadCall."""
    if not key:
        raise BadCall("key: it is empty. Give at least one character.")
    if unknown := fields.keys() - set(_SETTABLE):
        raise BadCall(f"'{min(unknown)[:100]}' is not a field of an entry; use {', '.join(_SETTABLE)}.")
    given = {name: each for name, each in fields.items() if each is not None}
    level: list[Any] = [value, given.get("metadata")]
    for _ in range(DEEPEST):
        nested = [
            each.values() if isinstance(each, dict) else each for each in level if type(each) in (dict, list)
        ]
        level = [part for each in nested for part in each]
    try:
        if level:
            raise ValueError(f"it is nested more than {DEEPEST} deep")
        json.dumps([key, value, given], allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError) as error:
        raise BadCall(f"The entry cannot be saved as JSON: {error}. Simplify it.") from None
    changes = {name: None if each == "" else each for name, each in typed(given).items()}
    try:
        return changes | ({"memory_at": values.moment(at)} if (at := changes.get("memory_at")) else {})
    except ValueError as error:
        raise BadCall(f"memory_at: {error}.") from None
