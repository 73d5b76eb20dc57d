"""What recall answers, and its one JSON shape."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from postil.model.anchor import Drift, Finding
from postil.model.commits import Commit
from postil.model.freshness import Freshness as Freshness
from postil.model.memory import Kind, Memory, Scope, plain
from postil.model.problem import Problem
from postil.model.query import Query
from postil.model.run_log import OpenRun
from postil.model.stated_status import stated_status


class Review(StrEnum):
    MERGED = "merged"
    PROPOSED = "proposed"
    UNCOMMITTED = "uncommitted"


class Detail(StrEnum):
    COMPACT = "compact"
    NORMAL = "normal"
    FULL = "full"

    @staticmethod
    def asked(query: Query) -> "Detail":
        return Detail.FULL if query.full else Detail.COMPACT if query.compact else Detail.NORMAL


class MatchedBy(StrEnum):
    """Why a memory explains an error."""

    SYMPTOM = "symptom"
    FRAME = "frame"
    WORDS = "words"


class Usage(NamedTuple):
    """What the ledger knows of one memory."""

    accesses: int = 0
    last_access: datetime | None = None
    helpful: int = 0
    unhelpful: int = 0


@dataclass(frozen=True, repr=False)
class Hit:
    """A memory as an answer shows it: with git's dates filled in, and judged."""

    memory: Memory
    workspace: str | None = None
    snippet: str = ""
    freshness: Freshness = Freshness.UNKNOWN
    drift: Drift = Drift.NONE
    review: Review | None = None
    superseded_by: str | None = None
    would_replace: tuple[str, ...] = ()
    """Memories that it supersedes only as a proposal, so that both still show."""
    duplicates: tuple[str, ...] = ()
    """Memories that say the same: collapsed into this one by recall, or pointed out by `remember`."""
    findings: tuple[Finding, ...] = ()
    """Its anchors, judged one by one. Only `show` fills these."""
    usage: Usage | None = None
    explain: Mapping[str, Any] | None = None
    detail: Detail = Detail.NORMAL
    pointer: bool = False
    """A playbook that was not asked for itself, and so carries no steps."""
    truncated: bool = False
    root: Path | None = None
    """Of the workspace that found it: two may share a name."""
    out_of_force: str | None = None
    """Why it does not hold now, such as `expired` or `archived`."""
    explains: bool = False
    """It explains the error of a `raw` query, and does not only share words with it."""
    matched_by: MatchedBy | None = None
    mentioned: bool = False
    """It is not anchored at the code that was asked about, but names it. The snippet is that paragraph."""
    twin: bool = False
    """It is your own copy, in another scope, of a team's memory."""
    team_change: str | None = None
    """Of a draft or a twin: a `TeamChange`, if there is one."""
    old_copy: str | None = None
    """The age of the team's copy that it comes from, if that is old or could not be renewed."""

    def __repr__(self) -> str:
        return f"Hit({self.memory!r}, drift={self.drift})"

    def to_json(self) -> dict[str, Any]:
        memory = self.memory
        row: dict[str, Any] = {
            "id": memory.id,
            "title": memory.title,
            "kind": memory.kind.value,
            "scope": memory.scope.value,
            "workspace": self.workspace,
            "path": memory.path,
            "tags": list(memory.tags),
            "status": memory.status.value,
            "snippet": self.snippet,
            "freshness": self.freshness.value,
            "drift": self.drift.value,
            "review": plain(self.review),
            "superseded_by": self.superseded_by,
        }
        if self.detail is Detail.COMPACT:
            row["snippet"] = ""
        elif self.detail is Detail.FULL:
            row |= memory.to_json()
            if self.pointer:
                del row["body"]
            if self.findings:
                row["anchors"] = [finding.to_json() for finding in self.findings]
        optional: dict[str, Any] = {
            "explains": self.explains,
            "matched_by": plain(self.matched_by),
            "draft": memory.draft,
            "twin": self.twin,
            "team_change": plain(self.team_change),
            "old_copy": self.old_copy,
            "source": memory.source,
            "out_of_force": self.out_of_force,
            "stated_status": stated_status(memory),
            "mentioned": self.mentioned,
            "instructions": memory.is_instructions,
            "conflicted": memory.conflicted,
            "would_replace": list(self.would_replace),
            "duplicates": list(self.duplicates),
            "usage": self.usage and plain(self.usage._asdict()),
            "explain": self.explain,
            "pointer": self.pointer,
            "truncated": self.truncated,
        }
        if self.detail is not Detail.COMPACT:
            optional |= {"author": memory.author, "origin": memory.origin}
            if memory.kind is Kind.PLAYBOOK:
                optional["triggers"] = list(memory.triggers)
            if memory.kind is Kind.CHECKPOINT:
                optional |= {"created": plain(memory.created), "next": memory.next}
        return row | {name: value for name, value in optional.items() if value}


def worst_first(hits: Iterable[Hit]) -> list[Hit]:
    """Put memories in the order of a review: by drift, then by impact."""
    return sorted(hits, key=lambda hit: (-list(Drift).index(hit.drift), -hit.memory.impact, hit.memory.path))


class Hover(NamedTuple):
    """The memories about a word. Lines count from 1; columns from 0, in code points."""

    hits: tuple[Hit, ...]
    line: int
    start: int
    end: int


class Mark(NamedTuple):
    """A memory at one of its anchors. `line` holds the symbol's name or starts the passage, else is 1."""

    hit: Hit
    finding: Finding
    line: int


class LayerName(StrEnum):
    """The five layers: `instructions.md` holds rules that people wrote, `memory.md` standing facts."""

    USER_INSTRUCTIONS = "user_instructions"
    TEAM_INSTRUCTIONS = "team_instructions"
    PROJECT_INSTRUCTIONS = "project_instructions"
    USER_MEMORY = "user_memory"
    PROJECT_USER_MEMORY = "project_user_memory"

    @property
    def scope(self) -> Scope:
        return Scope.PRIVATE if self is LayerName.PROJECT_USER_MEMORY else Scope(self.partition("_")[0])

    @property
    def file_name(self) -> str:
        return f"{self.rpartition('_')[2]}.md"


class Layer(NamedTuple):
    """A layer's text, or the identity's, with where it came from."""

    content: str
    scope: Scope
    path: str
    revision: str
    fields: Mapping[str, Any]
    """Its own front-matter fields, such as an identity's `role`."""
    updated: datetime | None = None
    truncated: bool = False

    def to_json(self) -> dict[str, Any]:
        provenance = {"scope": self.scope.value, "path": self.path, "revision": self.revision}
        if self.updated:
            provenance["updated"] = plain(self.updated)
        rules = self.path.endswith("instructions.md")
        optional = {"instructions": rules, "fields": plain(self.fields), "truncated": self.truncated}
        return {"content": self.content, "provenance": provenance} | {k: v for k, v in optional.items() if v}


Days = tuple[tuple[str, tuple[str, ...]], ...]


class Digest(NamedTuple):
    """Many checkpoints, distilled from their fields and text."""

    checkpoint_count: int
    days: Days
    """Each date in UTC, oldest first, with its checkpoints' titles."""
    themes: tuple[str, ...]
    blockers: tuple[str, ...]
    decisions: tuple[str, ...]
    next: str | None
    truncated: bool = False
    local_days: Days = ()
    """The same by the person's own days, to show. JSON does not have them."""

    def to_json(self) -> dict[str, Any]:
        row: dict[str, Any] = plain(self._asdict())
        del row["local_days"]
        return row | {"days": [{"date": date, "done": list(titles)} for date, titles in self.days]}


class Briefing(NamedTuple):
    """Where was I? The memories that bear on the branch's changes are in `Recall.memories`."""

    identity: Layer | None
    layers: Mapping[LayerName, Layer | None]
    plan: Hit | None
    checkpoints: tuple[Hit, ...]
    """Newest first."""
    digest: Digest | None = None
    memory_count: int = 0
    """How many memories are in force."""
    conventions: tuple[Hit, ...] = ()
    """The weightiest of those that apply everywhere."""
    runs: tuple[OpenRun, ...] = ()
    """The unfinished runs of playbooks, the newest first."""

    def to_json(self) -> dict[str, Any]:
        row = {
            "runs": [each.to_json() for each in self.runs],
            "identity": self.identity and self.identity.to_json(),
            "layers": {name.value: layer and layer.to_json() for name, layer in self.layers.items()},
            "plan": self.plan and self.plan.to_json(),
            "checkpoints": [hit.to_json() for hit in self.checkpoints],
            "memory_count": self.memory_count,
            "conventions": [hit.to_json() for hit in self.conventions],
        }
        return row | ({"digest": self.digest.to_json()} if self.digest else {})


class WorkspaceCount(NamedTuple):
    name: str
    path: str
    matches: int
    checkpoints: int
    last_activity: datetime | None


@dataclass(frozen=True)
class Recall:
    """The answer to a query."""

    query: str
    memories: tuple[Hit, ...] = ()
    total_matches: int = 0
    omitted: int = 0
    """Matches that the limit or the budget left out."""
    tokens_used: int = 0
    problems: tuple[Problem, ...] = ()
    problems_omitted: int = 0
    indexing: bool = False
    notes: tuple[str, ...] = ()
    duplicates_collapsed: int = 0
    versions_collapsed: int = 0
    briefing: Briefing | None = None
    workspaces: tuple[WorkspaceCount, ...] | None = None
    explained: bool | None = None
    """Whether any memory explains the error. None unless the query is `raw`."""
    phrase_note: str | None = None
    """Of the notes, the one that says that a phrase matched nothing."""
    history: tuple[Commit, ...] | None = None
    """Commits that match. They are not memories, and no count includes them."""

    def explaining(self) -> tuple["Recall", int]:
        """Return an error's answer without the memories that only share words with it, and their number."""
        hits = tuple(hit for hit in self.memories if hit.explains)
        if self.explained is None or (self.explained and len(hits) == len(self.memories)):
            return self, 0  # Those that explain come first, so more of them may have been left out.
        return replace(self, memories=hits, total_matches=len(hits), omitted=0), self.total_matches - len(
            hits
        )

    def to_json(self) -> dict[str, Any]:
        reply: dict[str, Any] = {"query": self.query}
        if self.briefing:
            reply |= self.briefing.to_json()
        reply |= {
            "memories": [hit.to_json() for hit in self.memories],
            "total_matches": self.total_matches,
            "omitted": self.omitted,
            "tokens_used": self.tokens_used,
            "problems": [problem.to_json() for problem in self.problems],
        }
        if self.explained is not None:
            reply["explained"] = self.explained
        if self.history is not None:
            reply["history"] = [each.to_json() for each in self.history]
        if self.workspaces is not None:
            reply["workspaces"] = [plain(each._asdict()) for each in self.workspaces]
        optional = {
            "problems_omitted": self.problems_omitted,
            "indexing": self.indexing,
            "notes": list(self.notes),
            "duplicates_collapsed": self.duplicates_collapsed,
            "versions_collapsed": self.versions_collapsed,
        }
        return reply | {name: value for name, value in optional.items() if value}
