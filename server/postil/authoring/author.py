"""Writing memories: new ones, and changes."""

import contextlib
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime
from typing import Any

from postil.authoring import governed
from postil.authoring.duplicates import near_duplicates
from postil.library.library import Library
from postil.library.view import View
from postil.markdown import hugo, prose
from postil.markdown.edit import edit, typed
from postil.markdown.front_matter import read_header
from postil.markdown.parse import read_fields
from postil.model import values
from postil.model.anchor import Anchor
from postil.model.errors import BadCall, Denied, Duplicate, NotFound, Refused
from postil.model.file_paths import from_package
from postil.model.memory import Kind, Memory, Scope, Sensitivity
from postil.search.schema import Facet
from postil.store import file_names, templates, writes
from postil.store.shelf import Folder
from postil.store.trash import Trash

_PRIVATE_KINDS = (Kind.CHECKPOINT, Kind.PLAN, Kind.FACT)
_ORDERED_KINDS = (Kind.CHECKPOINT, Kind.PLAN, Kind.ENTRY)
"""Several of these may be saved within a second, and their order matters."""

_NOT_FIELDS = {
    "body": "Give the new text by itself, as with --body.",
    "scope": "Use `postil promote` to share a memory more widely.",
    "path": "Move the file instead.",
}

Changes = Mapping[str, Any]
Revise = Callable[[Memory], tuple[Changes, str | None]]
"""Gets a memory as it is on disk, and gives the fields and the body to set."""


def with_own_fields(text: str, fields: Changes) -> tuple[str, Changes]:
    """A text that is a whole memory file brings its front matter. The fields given beside it come first."""
    text = hugo.as_yaml(text)
    header = read_header(text, "the text")
    if not header.body_start:
        return text, fields
    own, problems = read_fields(text, header, "the text")
    if header.damaged:
        raise Refused(f"Not saved: line {problems[0].line} of the text: {problems[0].message}")
    given = {name: value for name, value in typed(fields).items() if value is not None}
    return text[header.body_start :], own.pop("extra") | own | given


def _refuse_credentials_in(fields: Changes) -> None:
    for name, value in fields.items():
        for each in value if isinstance(value, tuple) else [value]:
            if isinstance(each, str):
                writes.refuse_credentials(each, f"`{name}`")


class Author:
    """Saves new memories and changes, as far as the library's caller may."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._scopes, self._caller = library.scopes, library.caller

    def now(self, kind: Kind) -> datetime:
        present = self._library.clock()
        return present.replace(
            microsecond=present.microsecond // 1000 * 1000 if kind in _ORDERED_KINDS else 0
        )

    def create(
        self,
        text: str,
        fields: Changes,
        scope: Scope | None = None,
        *,
        unique: bool = False,
        outline: bool = False,
        unsaved: str | None = None,
    ) -> tuple[Memory, list[Memory]]:
        """Save a new memory, and name its near-duplicates; with `unique`, refuse if it has any.

        `unsaved` is the editor's text of the anchored file.
        """
        folder, data = self.compose(text, fields, scope, outline=outline, unsaved=unsaved)
        # Otherwise two equal saves at once would each find no duplicate.
        with self._scopes.home.locked(f"{folder.folder}#unique") if unique else contextlib.nullcontext():
            return self._save(folder, data, unique)

    def _save(self, folder: Folder, data: bytes, unique: bool) -> tuple[Memory, list[Memory]]:
        new = folder.parse("draft.md", data)
        alike: list[Memory] = []
        with contextlib.suppress(Refused):  # Saving never depends on the index.
            if unique:
                self._library.look_again(folder)
            alike = self._library.ask(lambda view: near_duplicates(view, new, self._library.clock()))
        self._library.require_room(folder.scope)
        if alike and unique:
            other = alike[0]
            raise Duplicate(
                f"Not saved: {other.ref} ({other.title!r}) says nearly the same. "
                f"Update it, or save this with supersedes={other.id!r}."
            )
        name = file_names.of_memory(new)
        if not self._caller.is_owner:
            name += f"-{file_names.new_id()}"  # A number after the name would betray a hidden namesake.
        memory = writes.create(self._scopes.home, folder, f"{name}.md", data)
        self._library.saved([memory.file])
        return memory, alike

    def usual_scope(self, kind: Kind) -> Scope:
        """Return where a new memory of this kind goes unless a scope is asked for."""
        personal = kind in _PRIVATE_KINDS or self._caller.remote
        return Scope.USER if not self._scopes.root else Scope.PRIVATE if personal else Scope.PROJECT

    def compose(
        self, text: str, fields: Changes, scope: Scope | None, *, outline: bool, unsaved: str | None
    ) -> tuple[Folder, bytes]:
        """Return the folder that a new memory goes to, and its file's content, without saving it."""
        self._caller.require_writer()
        given = {name: value for name, value in typed(fields).items() if value is not None}
        kind = given.setdefault("kind", Kind.LESSON)
        scope = scope or self.usual_scope(kind)
        self._caller.require_writer(scope)
        if not text.strip() and not given.get("title") and not given.get("summary"):
            raise BadCall("There is nothing to remember. Give some text, or a title.")
        writes.refuse_oversize(len(text))
        writes.refuse_credentials(text)
        self._refuse_confirming(given.keys() & {"verified", "check"})
        _refuse_credentials_in(given)
        self._require_free(given.get("id"), scope)

        given |= governed.marks(self._library, given, None)
        usual = {
            "id": file_names.new_id(),
            "created": self.now(kind),
            "sensitivity": self._scopes.usual_sensitivity,
        }
        given = usual | {"author": self._author_name()} | given | self._resolved(given, None, scope, unsaved)
        anchors = values.anchors(given.get("anchors"))
        if package := self._package(anchors) if scope is Scope.PROJECT else "":
            given["anchors"] = [each._replace(at=from_package(package, each.at)) for each in anchors]
        data = templates.fill(kind, self._scopes.root, text, given, outline=outline)
        folder = self._scopes.writable(scope)
        return self._scopes.of_package(package) or folder, data

    def _package(self, anchors: Collection[Anchor]) -> str:
        """Return the innermost package that has memories of its own and holds all the anchors, if one does."""
        known = self._scopes.packages.find() if anchors and self._scopes.packages else {}
        holding = (each for each in known if all(anchor.path.startswith(f"{each}/") for anchor in anchors))
        return max(holding, key=len, default="")

    def update(
        self, memory: Memory, changes: Changes, body: str | None = None, revision: str | None = None
    ) -> Memory:
        """Set fields on the file as it is now. New anchors are pinned, and those that stay keep their pins."""
        return self.revise(*self.revision(memory, changes, body, revision))

    def revision(
        self, memory: Memory, changes: Changes, body: str | None = None, revision: str | None = None
    ) -> tuple[Memory, Revise, str | None]:
        """Vet an update, and return what `revise` takes to make it. Nothing is written."""
        self._caller.require_writer(memory.scope)
        changes = typed(changes)
        self._refuse_confirming(changes.keys() & {"verified", "check"})
        if wrong := changes.keys() & _NOT_FIELDS.keys() - memory.extra.keys():
            raise BadCall(f"`{min(wrong)}` is no front-matter field. {_NOT_FIELDS[min(wrong)]}")
        _refuse_credentials_in(changes)
        if changes.get("id") != memory.id:
            self._require_free(changes.get("id"), memory.scope)
        if memory.anchors and changes.get("kind") is Kind.CHECKPOINT:
            self._refuse_confirming(["kind"])  # Checkpoints are never judged.
        if body is not None:
            writes.refuse_credentials(body, known=memory.body)
            body = body.rstrip("\n") + "\n"
            if memory.updated or not memory.scope.reach:  # Elsewhere git knows.
                changes.setdefault("updated", self.now(memory.kind))
        level = changes.get("sensitivity", memory.sensitivity) or Sensitivity.WORK
        if not self._caller.is_owner and memory.sensitivity.exceeds(level):
            raise Denied("Only the owner may lower a memory's sensitivity.")
        changes |= self._resolved(changes, memory, memory.scope, None)
        changes |= governed.marks(self._library, changes, memory)
        if "anchors" in changes:
            revision = revision or memory.revision  # Its pins were taken from this reading.

        def change(current: Memory) -> tuple[Changes, str | None]:
            """A new body without a heading keeps the old one, which may be the title."""
            heading = current.body.removesuffix(prose.below_title(current.body, current.title))
            if body is None or not heading or body.lstrip().startswith("# "):
                return changes, body
            return changes, f"{heading}\n\n{body}"

        return memory, change, revision

    def revise(self, memory: Memory, change: Revise, revision: str | None = None) -> Memory:
        """Under the lock, `change` gets the memory as it is on disk, and gives the fields and body to set."""
        return self.revise_all([(memory, change, revision)])[0]

    def revise_all(self, revisions: Iterable[tuple[Memory, Revise, str | None]]) -> list[Memory]:
        """As `revise`, for several memories: if one cannot be changed, none is."""
        results = writes.rewrite_all(self._scopes.home, [self._rewrite(*each) for each in revisions])
        self._library.saved([each.file for each in results])
        return results

    def _rewrite(self, memory: Memory, change: Revise, revision: str | None) -> writes.Rewrite:
        self._caller.require_writer_of(memory)
        folder, name = self._scopes.locate(memory)

        def rewritten(old: bytes) -> bytes:
            current = folder.parse(name, old)
            if current.sensitivity.exceeds(self._caller.ceiling(current.scope)):
                raise NotFound(f"{memory.path} has been moved or deleted. Recall it again.")
            return edit(old, *change(current), memory.path)

        # Over the network it cannot always be known what a writer has read.
        keep = Trash(self._scopes).keep_replaced if self._caller.remote else None
        return writes.Rewrite(folder, name, rewritten, revision, keep)

    def _require_free(self, wanted: str | None, scope: Scope) -> None:
        named = self._library.ask(lambda view: view.select(Facet.ID, [wanted])) if wanted else []
        if any(each.scope is scope for each in named):
            raise Refused(
                f"The id '{wanted}' is taken in the {scope} scope. Update that memory, or choose another."
            )

    def _resolved(
        self, fields: Changes, old: Memory | None, scope: Scope, unsaved: str | None
    ) -> dict[str, Any]:
        """Anchors with their pins, and `supersedes` with the ids that its names mean."""
        found: dict[str, Any] = {}
        if "anchors" in fields:
            kept = old.anchors if old else ()
            anchors = [new for each in fields["anchors"] or () for new in self._pinned(each, kept, unsaved)]
            found["anchors"] = tuple(dict.fromkeys(anchors))
            self._refuse_confirming(["anchors"] if set(kept) - set(anchors) else [])
        if fields.get("supersedes"):
            had = old.supersedes if old else ()
            found["supersedes"] = [
                each if each in had else self._predecessor(each, old, scope) for each in fields["supersedes"]
            ]
        return found

    def _pinned(self, anchor: Anchor, kept: Collection[Anchor], unsaved: str | None) -> list[Anchor]:
        """Return the anchor pinned, or those of the memory's own that it names."""
        if anchor in kept or (anchor.pin and not self._caller.agent):
            return [anchor]
        same = [each for each in kept if each.identity == anchor.identity]
        if not same and self._caller.agent and not anchor.quote:
            same = [each for each in kept if each.at == anchor.at]  # It may not widen a statement's anchor.
        if same:
            return same
        if not self._scopes.root:
            raise Refused("An anchor needs a workspace. Run Postil inside the project that holds the code.")
        if not self._caller.is_local_owner:
            governed.require_plain_code(self._library, anchor)
        pinned = self._library.code.pin(anchor.at, text=unsaved, quote=anchor.identity[1])
        return [next((each for each in kept if each.identity == pinned.identity), pinned)]

    def _predecessor(self, reference: str, successor: Memory | None, scope: Scope) -> str:
        """Return the name to put in `supersedes`. Raises if that would make a ring, or is not the caller's to do."""

        def resolve(view: View) -> str:
            old = view.find(reference)
            governed.require_may_retire(self._library, old, scope)
            earlier, seen = [old], set()
            while successor and earlier:
                if (each := earlier.pop()).uid == successor.uid:
                    raise BadCall(
                        f"supersedes: with {old.ref}, this memory would supersede itself. Name an older one."
                    )
                if each.uid not in seen:
                    seen.add(each.uid)
                    earlier += (found for name in each.supersedes for found in view.linked(name, each))
            return old.id if len(view.linked(old.id)) == 1 else old.ref

        return self._library.ask(resolve)

    def _refuse_confirming(self, fields: Collection[str]) -> None:
        if fields and self._caller.agent:
            raise Denied(
                f"An agent may not change `{min(fields)}` that way: only a person can vouch for a memory, with "
                "`postil confirm`. Add anchors, correct the text, or supersede the memory instead."
            )

    def _author_name(self) -> str | None:
        if self._caller.agent:
            return None
        git = self._scopes.git
        return self._scopes.user_config.author or (git and git.ask("config", "user.name")) or None
