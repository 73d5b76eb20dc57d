"""One consistent look at a workspace's memories: what one caller can see, with git's facts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TypeVar, cast

from postil.library.incremental import Derived, IncrementalCache
from postil.library.references import Directory, Name, keys_of
from postil.library.versions import Chains, Versions, successions
from postil.model.in_force import why_out_of_force
from postil.model.memory import Memory, Scope
from postil.model.problem import Problem
from postil.model.results import Review
from postil.search import conditions
from postil.search.finder import Finder
from postil.search.schema import Facet, Flag
from postil.search.snapshot import Snapshot
from postil.sources.formats import ADR
from postil.store.git_facts import GitFactsCache
from postil.store.team_copy import ASIDE, shows_drafts

T = TypeVar("T")

_SHOWN_PROBLEMS = 50


class View:
    """The memories at one moment. A view never changes, so it keeps whatever it works out."""

    def __init__(
        self,
        root: Path | None,
        snapshots: Sequence[Snapshot],
        all_git_facts: Sequence[GitFactsCache],
        problems: Sequence[Problem],
        incremental: IncrementalCache,
    ) -> None:
        self.root = root
        self.finder = Finder(snapshots)
        self._git_facts, self._facts = all_git_facts, [git_facts.facts for git_facts in all_git_facts]
        self._problems = problems
        self.team_folders = [each.shelf for each in snapshots if each.shelf.scope is Scope.TEAM]
        self._windows: tuple[datetime, bool] | None = None
        self._incremental, self._results = incremental, dict[object, object]()

    def select(self, facet: Facet, values: Iterable[str]) -> list[Memory]:
        """The memories with any of these values, of any status."""
        return self.finder.select(conditions.has(facet, values))

    def candidates(self, names: Sequence[Name]) -> list[Memory]:
        """Return every memory that these names might mean."""
        by_id = conditions.has(Facet.ID, {name.id for name in names})
        return self.finder.select(
            conditions.either(
                [by_id, conditions.has(Facet.NAME, {each for n in names for each in n.file_names})]
            )
        )

    def with_records(self, names: Sequence[Name], origins: Iterable[Memory]) -> list[Memory]:
        """Return the candidates, and for a decision record all others: the index lacks their numbers."""
        found = self.candidates(names)
        if any(each.source == ADR.name for each in origins):
            found += (each for each in self.select(Facet.KIND, [ADR.kind]) if each.source == ADR.name)
        return [*dict.fromkeys(found)]

    def find(self, reference: str) -> Memory:
        """The one memory of that name. Raises NotFound, or Refused if there are several."""
        name = Name(reference, self.root)
        return name.only(self.candidates([name]), reviewed=not any(map(shows_drafts, self.team_folders)))

    def linked(self, target: str, origin: Memory | None = None) -> list[Memory]:
        """The memories that an id, a file's name or a path means in `origin`."""
        name = Name(target, self.root)
        candidates = self.with_records([name], [origin] if origin else [])
        return name.seen_from(origin, candidates) if origin else name.among(candidates)

    def current(self, memories: Iterable[Memory], present: datetime) -> list[Memory]:
        """Return those that are in force."""
        successor = self.versions(present).successor
        return [each for each in memories if not why_out_of_force(each, successor(each), present)]

    def kept(self, work: "Callable[[View], Derived[T]]") -> T:
        """What `work` gives, for this view or an earlier one if no change since bears on it."""
        if work not in self._results:
            self._results[work] = self._incremental.get(work, self.finder, self._facts, lambda: work(self))
        return cast(T, self._results[work])

    def versions(self, moment: datetime, *, strict: bool = False) -> Versions:
        return self.kept(View._chains).at(moment, strict=strict)

    def _chains(self) -> Derived[Chains]:
        root, versioned = self.root, [self.dated(each) for each in self.select(Facet.FLAG, [Flag.VERSIONED])]
        claimed = {text for each in versioned for text in (*each.supersedes, each.replaced_by) if text}
        names = {text: Name(text, root) for text in claimed}
        candidates = self.with_records([*names.values()], versioned) if names else []
        directory, keys = Directory(candidates), {key for name in names.values() for key in name.keys}

        def linked(text: str, origin: Memory) -> Iterable[Memory]:
            return map(self.dated, names[text].seen_from(origin, directory.candidates(names[text])))

        return Derived(
            Chains(successions(versioned, linked)),
            (*versioned, *candidates),
            lambda new: bool(new.supersedes or new.replaced_by or keys & keys_of(new)),
        )

    def _in_git(self, memory: Memory) -> tuple[GitFactsCache, str] | None:
        """Return the repository that may hold a memory's file, and the file's path there."""
        for git_facts in self._git_facts if memory.scope.reach else ():
            if (path := git_facts.path_of(memory.file)) is not None:
                return git_facts, path.replace(f"/{ASIDE}/", "/")
        return None

    def dated(self, memory: Memory) -> Memory:
        """Return the memory with `created` and `updated` from git where the file has none."""
        if (memory.created and memory.updated) or not (tracked := self._in_git(memory)):
            return memory
        added, changed = tracked[0].facts.dates.get(tracked[1], (None, None))
        if not (changed or (added and not memory.created)):
            return memory
        # The commit that adds a file is no update of it.
        first, last = (datetime.fromtimestamp(each, UTC) if each else None for each in (added, changed))
        return replace(memory, created=memory.created or first, updated=memory.updated or last)

    @cached_property
    def dated_by_git(self) -> list[Memory]:
        """The memories that state no `created` but have dates in git, without their bodies."""
        undated = self.select(Facet.FLAG, [Flag.UNDATED]) if self._git_facts else []
        return [replace(dated, body="") for each in undated if (dated := self.dated(each)) is not each]

    def has_windows(self, present: datetime) -> bool:
        """Whether any memory ever expires or has yet to begin. If none does, queries skip those filters."""
        if self._windows is None or present < self._windows[0]:
            ever = datetime.max.replace(tzinfo=UTC)
            bounded = conditions.either(
                [conditions.up_to("closes", ever), conditions.after("opens", present)]
            )
            self._windows = present, self.finder.count(bounded) > 0
        return self._windows[1]

    def review(self, memory: Memory) -> Review | None:
        tracked = self._in_git(memory)
        if tracked and memory.scope is Scope.TEAM:  # The copy's own list has told the two apart.
            return Review.UNCOMMITTED if memory.draft else Review.MERGED
        return tracked[0].review(tracked[1], memory.revision) if tracked else None

    @cached_property
    def problem_count(self) -> int:
        return len(self._problems) + self.finder.problem_count()

    @cached_property
    def first_problems(self) -> list[Problem]:
        return self.problems(_SHOWN_PROBLEMS)

    def problems(self, limit: int | None = None) -> list[Problem]:
        """The worst first."""
        return [*self._problems, *islice(self.finder.problems(), limit)][:limit]
