"""A memory, and the small vocabularies of its fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from enum import StrEnum
from operator import attrgetter
from typing import Any, NamedTuple

from postil.model.anchor import Anchor
from postil.model.file_paths import package_of
from postil.model.problem import Problem
from postil.model.times import iso


class Kind(StrEnum):
    LESSON = "lesson"
    DECISION = "decision"
    INCIDENT = "incident"
    WORKAROUND = "workaround"
    CONVENTION = "convention"
    FACT = "fact"
    CHECKPOINT = "checkpoint"
    PLAN = "plan"
    PLAYBOOK = "playbook"
    ENTRY = "entry"

    @property
    def decays(self) -> bool:
        """Whether age alone is a reason to doubt it. A decision or a rule holds until it is replaced."""
        return self not in (Kind.DECISION, Kind.CONVENTION, Kind.PLAYBOOK)

    @property
    def folder(self) -> str:
        return "entries" if self is Kind.ENTRY else f"{self.value}s"


SPECIAL_NAMES = {"instructions.md": Kind.CONVENTION, "memory.md": Kind.FACT, "identity.md": Kind.FACT}
"""At a scope's root these files are the layers and the identity, of these kinds."""


SET_BY_TRUSTED = "set_by_trusted"
"""The key in the front matter that says which of `id` and `supersedes` a trusted caller has set."""


class Status(StrEnum):
    ACTIVE = "active"
    PROPOSED = "proposed"
    RESOLVED = "resolved"
    OBSOLETE = "obsolete"


class Scope(StrEnum):
    PROJECT = "project"
    TEAM = "team"
    USER = "user"
    PRIVATE = "private"

    @property
    def reach(self) -> int:
        """How widely the scope is shared. A memory hides none that reaches further."""
        return 1 if self is Scope.PROJECT else 2 if self is Scope.TEAM else 0

    @property
    def spans_projects(self) -> bool:
        """Whether it serves many repositories, most of which never had the code that its memories anchor."""
        return self in (Scope.USER, Scope.TEAM)


class Sensitivity(StrEnum):
    PUBLIC = "public"
    WORK = "work"
    CONFIDENTIAL = "confidential"
    SECRET = "secret"

    def exceeds(self, ceiling: "Sensitivity") -> bool:
        order = list(Sensitivity)
        return order.index(self) > order.index(ceiling)


class CheckLevel(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    OFF = "off"


class Tier(StrEnum):
    WORKING = "working"
    CONTEXTUAL = "contextual"
    LONGTERM = "longterm"


class State(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    BLOCKED = "blocked"


class TeamChange(StrEnum):
    """What a team has done to its own memory since your version of it began."""

    CHANGED = "changed"
    RETIRED = "retired"
    DELETED = "deleted"
    DIFFERENT = "different"
    """The texts differ, and it is not known who has changed what."""


class GitState(NamedTuple):
    """Where the work stood when a checkpoint was saved."""

    branch: str | None = None
    commit: str | None = None
    files: tuple[str, ...] = ()


class Param(NamedTuple):
    """An input of a playbook. It reaches commands as the environment variable `name`."""

    name: str
    description: str | None = None
    default: str | None = None


@dataclass(frozen=True, repr=False, eq=False)
class Memory:
    """One Markdown file, read. `model.fields` describes the front-matter fields."""

    id: str
    title: str
    body: str = ""
    kind: Kind = Kind.LESSON
    status: Status = Status.ACTIVE
    summary: str | None = None
    tags: tuple[str, ...] = ()
    topic: str | None = None
    impact: float = 0.5
    domain: tuple[str, ...] = ()
    phase: tuple[str, ...] = ()
    team: str | None = None
    created: datetime | None = None
    updated: datetime | None = None
    verified: datetime | None = None
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    supersedes: tuple[str, ...] = ()
    anchors: tuple[Anchor, ...] = ()
    check: CheckLevel | None = None
    symptoms: tuple[str, ...] = ()
    author: str | None = None
    origin: str | None = None
    sensitivity: Sensitivity = Sensitivity.WORK
    git: GitState | None = None
    next: str | None = None
    plan: str | None = None
    triggers: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()
    params: tuple[Param, ...] = ()
    playbook: str | None = None
    key: str | None = None
    parent: str | None = None
    tier: Tier | None = None
    priority: int | None = None
    state: State | None = None
    archived: bool = False
    metadata: Mapping[str, Any] | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Front-matter fields that Postil does not know, as typed."""

    scope: Scope = Scope.PROJECT
    path: str = ""
    """Relative to the workspace, with `/`, for scope `project`; absolute otherwise."""
    file: str = ""
    """The absolute path."""
    source: str | None = None
    """The convention that the file follows, if it is another tool's and so read-only."""
    replaced_by: str | None = None
    """The successor that a source's file names itself, as decision records do."""
    revision: str = ""
    """A digest of the file's bytes, to detect an edit since it was read."""
    body_line: int = 1
    """The line of the file on which `body` starts."""
    conflicted: bool = False
    problems: tuple[Problem, ...] = ()
    draft: bool = False
    """It is your own unreviewed version of a team's memory, and stands in its place."""
    team_change: str | None = None
    """Of a draft: a `TeamChange`, if there is one."""

    def __repr__(self) -> str:
        return f"Memory({self.scope}:{self.id}, {self.title!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Memory) and _values(self) == _values(other)

    def __hash__(self) -> int:
        return hash(self.uid)

    @property
    def uid(self) -> str:
        """Unique even where two files claim one id, or one file holds several memories."""
        return f"{self.file}\n{self.id}"

    @property
    def ref(self) -> str:
        """The name to pass to commands."""
        return f"{self.scope}:{self.id}"

    @property
    def package(self) -> str:
        """The folder of a monorepo whose own `.postil/` holds it, or nothing."""
        return package_of(self.path)

    @property
    def is_instructions(self) -> bool:
        """Rules that people wrote for agents, as against remembered facts."""
        if self.source:
            return self.kind is Kind.CONVENTION
        return self.kind is Kind.CONVENTION and self.path.replace("\\", "/").endswith("/instructions.md")

    @property
    def set_by_trusted(self) -> tuple[str, ...]:
        """The fields that a trusted caller chose, and that so have no effect on what is hidden from it."""
        marked = self.extra.get(SET_BY_TRUSTED) or ()
        return tuple(map(str, marked if isinstance(marked, list | tuple) else [marked]))

    @property
    def yields_to_trusted(self) -> bool:
        """Whether a trusted caller may see and edit it."""
        name = self.path.replace("\\", "/").rpartition("/")[2].lower()
        personal = name in SPECIAL_NAMES and not self.scope.reach
        read_only = self.source or self.scope is Scope.TEAM or self.is_instructions
        return not (personal or read_only or self.sensitivity.exceeds(Sensitivity.WORK))

    @property
    def can_drift(self) -> bool:
        """Whether its anchors are judged while it is current. Checkpoints are history, and never are."""
        return bool(self.anchors) and self.status is Status.ACTIVE and self.kind is not Kind.CHECKPOINT

    @property
    def start(self) -> datetime | None:
        return self.valid_from or self.created

    @property
    def touched(self) -> datetime | None:
        """When it last changed."""
        return self.updated or self.created

    @property
    def vouched(self) -> datetime | None:
        """When someone last wrote, changed or confirmed it. Freshness and decay count from then."""
        return max(filter(None, (self.verified, self.updated, self.created)), default=None)

    @property
    def text(self) -> str:
        """All that it says: title, summary and body."""
        return f"{self.title}\n{self.summary or ''}\n{self.body}"

    def valid_at(self, moment: datetime) -> bool:
        """Whether its own window holds the moment. A successor may close it earlier."""
        start = self.start
        return (start is None or start <= moment) and (self.valid_until is None or moment < self.valid_until)

    def to_json(self) -> dict[str, Any]:
        return {
            each.name: plain(getattr(self, each.name)) for each in fields(self) if each.name not in _INNER
        }


_values = attrgetter(*(each.name for each in fields(Memory)))
_INNER = frozenset({"file", "problems", "body_line", "replaced_by", "conflicted", "draft", "team_change"})


def plain(value: Any) -> Any:
    """A field's value as JSON data."""
    if isinstance(value, StrEnum):
        return value.value
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, datetime):
        return iso(value)
    if isinstance(value, Anchor | Param | GitState):
        return {name: plain(part) for name, part in value._asdict().items() if part is not None}
    if isinstance(value, Mapping):
        return {str(name): plain(part) for name, part in value.items()}
    if isinstance(value, tuple | list):
        return [plain(part) for part in value]
    return str(value)
