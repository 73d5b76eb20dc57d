"""A workspace's shelves with their indexes, as one caller may use them. Every feature builds on it."""

import os
import threading
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast
from weakref import WeakValueDictionary

from postil.library.incremental import IncrementalCache
from postil.library.snippet import snippet_of
from postil.library.team_versions import standing
from postil.library.view import View
from postil.model import limits
from postil.model.anchor import Anchor, Drift, Finding
from postil.model.caller import Caller
from postil.model.errors import Refused
from postil.model.in_force import counted, why_out_of_force, why_unjudged
from postil.model.memory import Memory, Scope, Sensitivity
from postil.model.problem import Problem, Severity
from postil.model.results import Detail, Freshness, Hit
from postil.model.times import Clock
from postil.search.index import Index, Progress
from postil.search.schema import key_of
from postil.search.snapshot import IndexDamaged
from postil.sources.shelf import source_shelves
from postil.store import files
from postil.store.cache import Memo
from postil.store.git import Git
from postil.store.git_facts import GitFactsCache
from postil.store.home import digest
from postil.store.ledger import Ledger
from postil.store.scopes import NO_WORKSPACE, Scopes
from postil.store.shelf import Folder, Shelf

if TYPE_CHECKING:
    from postil.anchors.code import Code

T = TypeVar("T")


class Library:
    """One caller's indexes of a workspace. It keeps them current, and hands out a `View` to ask.

    With `common`, a library of the same workspace and level, all that is not personal is taken from that one.
    """

    def __init__(
        self,
        scopes: Scopes,
        caller: Caller,
        clock: Clock,
        progress: Progress | None = None,
        common: "Library | None" = None,
    ) -> None:
        self.common = common
        self._lent = WeakValueDictionary[str, Index]()
        self.scopes, self.caller, self.clock, self.progress = scopes, caller, clock, progress
        scopes.drafts = caller.is_local_owner and not caller.agent
        self.root = scopes.root
        self.name = self.root.name if self.root else None
        self.ledger = Ledger(scopes)
        self.live = False
        """Whether a watcher keeps it current, so that a question need not look at the disk."""
        self.flooded = False
        """Whether so many files are changing that the watcher waits for the end."""
        self.on_change: Callable[[], None] = lambda: None
        self.notes: tuple[str, ...] = ()
        self._old_copies: tuple[tuple[Path, str], ...] = ()
        self.polling_note: str | None = None
        self._indexes: dict[str, Index] = {}
        self._lent_facts = WeakValueDictionary[Path, GitFactsCache]()
        self._git_facts: dict[Path, GitFactsCache] = {}
        self._problems: tuple[Problem, ...] = ()
        self._parts: dict[object, object] = {}
        self._view = Memo[View]()
        self._incremental = IncrementalCache()
        self._changed = frozenset[str]()
        self._root_inode = self._inode()
        self._lock = threading.Lock()

    @cached_property
    def code(self) -> "Code":
        from postil.anchors.code import Code

        if self.common:
            return self.common.code
        if self.root and (ceiling := self.caller.ceiling(Scope.PROJECT)) is not Sensitivity.SECRET:
            from postil.anchors.governed import GovernedCheckout
            from postil.library.hidden import hidden_paths

            hidden = Memo[frozenset[str]]()
            checkout = GovernedCheckout(
                self.root, lambda: hidden.get(view := self.latest(), lambda: hidden_paths(view))
            )
            return Code(self.root, self.scopes.cache / ceiling, checkout)
        return Code(self.root or self.scopes.home.data / "user", self.scopes.cache)

    def disclosable(self, paths: Iterable[str]) -> list[str]:
        """Return these paths of the workspace, less those that would betray a memory hidden from the caller."""
        if self.caller.is_owner:
            return list(paths)
        if self.indexing:
            self.view()
        return [path for path in paths if not self.code.checkout.conceals(path)]

    def part(self, kind: "Callable[[Library], T]") -> T:
        """Return this library's one instance of a class that is built on it, such as `Semantic`."""
        return cast(T, self._parts.get(kind) or self._parts.setdefault(kind, kind(self)))

    @property
    def indexes(self) -> list[Index]:
        return list(self._indexes.values())

    @property
    def indexing(self) -> bool:
        return (
            self.flooded or not self._indexes or any(index.busy or not index.whole for index in self.indexes)
        )

    def shelves(self) -> list[Shelf]:
        """Return the shelves that the config names now. Reading them directly needs no index, and hides nothing."""
        folders = self.scopes.folders()
        return [folders[0], *filter(None, [self.scopes.packages]), *source_shelves(self.scopes), *folders[1:]]

    def arrange(self) -> None:
        """Give each shelf an index, which holds only what the caller may see."""
        scopes, caller = self.scopes, self.caller
        if self.common and not self.common.live:
            self.common.arrange()
        with self._lock:
            self._indexes = {
                shelf.identity: self._indexes.get(shelf.identity) or self._index_of(shelf)
                for shelf in self.shelves()
            }
        teams = scopes.teams()
        problems = (*scopes.config.problems, *scopes.user_config.problems, *teams.problems)
        self._root_inode = self._inode()
        if self.root and self._root_inode is None:
            message = "The workspace has been moved or deleted. Open it at its new place."
            problems += (Problem(str(self.root), 1, Severity.ERROR, "workspace", message),)
        self._problems = problems if caller.is_owner else ()
        self.notes = teams.notes if self.root or teams.folders else (NO_WORKSPACE,)
        self._old_copies = teams.old

    def _index_of(self, shelf: Shelf) -> Index:
        """Return a shelf's index: one for all the libraries that have this one in common. The lock is held."""
        if self.common and shelf.scope.reach:
            with self.common._lock:
                return self.common._index_of(shelf)
        if (index := self._lent.get(shelf.identity)) is None:
            index = Index(shelf, self.scopes.home.cache, self.caller.ceiling(shelf.scope))
            self._lent[shelf.identity] = index
        return index

    def sync(self) -> bool:
        """Catch up with every file, and say whether any had changed."""
        self.arrange()
        watched = self.common.indexes if self.common and self.common.live else []
        pending = [each for each in self.indexes if each not in watched or each.needs_sync]
        for index in pending:
            index.hurry = not self.live
        return any([index.sync(progress=self.progress) for index in pending])  # noqa: C419

    def saved(self, paths: Iterable[str | Path]) -> None:
        """Files were just written or removed. A server shows that at once; a command syncs anyway."""
        if not self.live:
            return
        self.arrange()
        paths = list(paths)
        for index in self.indexes:
            names = [name for file in paths if (name := name_on(index.shelf, str(file), False))]
            # A long update is not waited for: the watcher has seen this write too.
            if names and not index.busy:
                index.sync(names)
        self.on_change()

    def look_again(self, folder: Folder) -> None:
        """Catch up with a folder now, where a server would wait for its watcher to tell of another's write."""
        shelf = folder if folder.identity in self._indexes else self.scopes.packages or folder
        if self.live and (index := self._indexes.get(shelf.identity)) and index.whole and not index.busy:
            index.sync()

    def sync_git(self) -> bool:
        """Catch up with git's refs, and say whether they had moved."""
        places: dict[Path, set[str]] = {}
        links: dict[str, str] = {}
        for index in self.indexes:
            shelf = index.shelf
            if shelf.root and index.snapshot.stamps and Git.at(shelf.root):
                names = [""] if isinstance(shelf, Folder) else index.snapshot.stamps
                real = files.inside(shelf.root, shelf.folder) or shelf.folder
                below = (real if real.is_relative_to(shelf.root) else shelf.folder).relative_to(shelf.root)
                if below != shelf.folder.relative_to(shelf.root):
                    links[f"{shelf.folder}{os.sep}"] = f"{real}{os.sep}"
                found = {name.rpartition("/")[0] or name for name in names}
                places.setdefault(shelf.root, set()).update((below / name).as_posix() for name in found)
        innermost_first = sorted(places, reverse=True)
        all_git_facts = {root: (self.common or self)._facts_of(root) for root in innermost_first}
        moved = [git_facts.refresh(places[root], links) for root, git_facts in all_git_facts.items()]
        self._git_facts = all_git_facts
        return any(moved)

    def _facts_of(self, root: Path) -> GitFactsCache:
        with self._lock:
            cache = self.scopes.home.cache / "workspaces" / digest(root)
            found = self._lent_facts.get(root) or GitFactsCache(Git(root), cache)
            return self._lent_facts.setdefault(root, found)

    def view(self) -> View:
        """The memories as they are now."""
        if not self.live:
            self.sync()
            self.sync_git()
        elif self._root_inode != self._inode() or any(
            each.whole and each.needs_sync for each in self.indexes
        ):
            # No watch sees the workspace itself move, nor the cache being damaged or getting room again.
            self.sync()
            self.on_change()
        return self.latest()

    def _inode(self) -> int | None:
        return files.inode(self.root) if self.root else None

    def latest(self) -> View:
        """Return the view as of the last sync, without a look at the disk."""
        snapshots, all_git_facts = [index.snapshot for index in self.indexes], list(self._git_facts.values())
        state = snapshots, [each.facts for each in all_git_facts], self._problems
        return self._view.get(
            state, lambda: View(self.root, snapshots, all_git_facts, self._problems, self._incremental)
        )

    def ask(self, question: Callable[[View], T]) -> T:
        """Put a question to the view; if an index turns out to be damaged, rebuild it and ask again."""
        try:
            return question(self.view())
        except IndexDamaged:
            for index in self.indexes:
                index.rebuild()
            return question(self.view())
        finally:
            if not self.live and "code" in vars(self):
                self.code.flush()

    def find(self, reference: str) -> Memory:
        return self.ask(lambda view: view.find(reference))

    def require_room(self, scope: Scope, count: int = 1) -> None:
        """Raises Refused if so many more would pass the limit, by the last look at the files."""
        shelves = (
            each for each in self.indexes if each.shelf.scope is scope and isinstance(each.shelf, Folder)
        )
        if sum(len(each.snapshot.stamps) for each in shelves) + count > limits.MEMORIES:
            raise Refused(
                f"Not saved: the {scope} scope may hold {limits.MEMORIES:,} memories. Forget some, or move them out."
            )

    def changed_files(self, about: Collection[Anchor] | None = None) -> frozenset[str]:
        """Return the files that the branch has changed, committed or not.

        If `about` is given, only paths under those anchors are checked, which is faster, and a server answers
        from its watcher's last look.
        """
        git = self.scopes.git
        if git is None:
            return frozenset()
        if about is not None and (watching := self.common or self).live:
            return watching._changed
        git_facts = self._git_facts.get(git.root)
        committed = git_facts.facts.branch_files if git_facts else git.branch_files()
        if about is None:
            self._changed = frozenset(self.disclosable([*git.uncommitted(), *committed]))
            return self._changed
        # Asking git about a few paths spares it a look at the whole tree.
        places = {
            each.path if not each.may_be_glob else each.stem.rpartition("/")[0] or "." for each in about
        }
        within = sorted(
            each for each in places if each and not os.path.isabs(each) and ".." not in each.split("/")
        )
        return frozenset(self.disclosable([*(git.uncommitted(*within) if within else ()), *committed]))

    def judges(self, view: View, memory: Memory) -> bool:
        """Say whether the memory has anchors whose drift counts."""
        present = self.clock()
        return bool(memory.anchors and self.root) and not why_unjudged(
            memory, view.versions(present).successor(memory), present
        )

    def findings(self, view: View, memory: Memory, judge: Callable[[Anchor], Finding]) -> list[Finding]:
        """Judge the memory's anchors, and return the findings that count."""
        return counted(memory, map(judge, memory.anchors)) if self.judges(view, memory) else []

    def drift(self, view: View, memory: Memory, judge: Callable[[Anchor], Finding] | None = None) -> Drift:
        """Return a memory's drift.

        A server answers from what its watcher has judged, so that no keystroke parses code.
        """
        return Drift.worst(each.drift for each in self.findings(view, memory, judge or self._last_finding))

    def _last_finding(self, anchor: Anchor) -> Finding:
        return (self.code.known if self.live else self.code.judge)(anchor) or Finding(anchor, Drift.UNKNOWN)

    def hit(
        self, view: View, memory: Memory, detail: Detail = Detail.NORMAL, snippet: str | None = None
    ) -> Hit:
        """A memory as an answer shows it."""
        present, memory = self.clock(), view.dated(memory)
        versions = view.versions(present)
        successor = versions.successor(memory)
        twin, team_change = standing(self.scopes, view, memory)
        ages = (age for clone, age in self._old_copies if memory.file.startswith(f"{clone}{os.sep}"))
        return Hit(
            memory,
            workspace=self.name,
            snippet=snippet_of(memory) if snippet is None else snippet,
            freshness=Freshness.of(memory, present),
            drift=self.drift(view, memory),
            review=view.review(memory),
            superseded_by=successor.id if successor else None,
            would_replace=tuple(versions.proposals.get(key_of(memory), ())) if versions.proposals else (),
            out_of_force=why_out_of_force(memory, successor, present),
            twin=twin,
            team_change=team_change,
            old_copy=next(ages, None),
            detail=detail,
            root=self.root,
        )

    def examined(self, view: View, memory: Memory, code: "Code | None" = None, *, diffs: bool = True) -> Hit:
        """Return a memory in full, with each anchor followed in `code`, and the diffs of what has changed."""

        def judge(anchor: Anchor) -> Finding:
            files = code or self.code
            found = files.judge(anchor, follow=True)
            # The cache knows files that git ignores, and those are the owner's alone.
            is_trusted = self.caller.is_local_owner
            is_shown = diffs and found.drift.doubtful and (is_trusted or not files.is_ignored(found))
            return files.reviewed(anchor) if is_shown else found

        findings = tuple(self.findings(view, memory, judge))
        drift, usage = Drift.worst(each.drift for each in findings), self.ledger.usage([memory])[0]
        return replace(self.hit(view, memory, Detail.FULL), findings=findings, drift=drift, usage=usage)


def name_on(shelf: Shelf, path: str, is_folder: bool) -> str | None:
    """A path's name on a shelf, if a change there concerns it."""
    prefix = f"{shelf.folder}{os.sep}"
    name = path[len(prefix) :].replace(os.sep, "/") if path.startswith(prefix) else None
    return name if name and shelf.concerns(name, is_folder) else None
