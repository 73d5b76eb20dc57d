"""What a check found: problems, and for a branch the lists that its reviewer needs."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from postil.model.anchor import Finding
from postil.model.memory import Memory
from postil.model.problem import Problem, Severity


class Change(NamedTuple):
    """One line of a list: what happened to a memory, or to its code."""

    memory: Memory
    what: str
    detail: str | None = None
    anchor: str | None = None
    diff: str | None = None
    code: tuple[str, int] | None = None
    """The file and line where the anchored code is now."""

    def to_json(self) -> dict[str, Any]:
        memory = self.memory
        row = {"id": memory.id, "title": memory.title, "kind": memory.kind.value, "path": memory.path}
        more = {"change": self.what, "detail": self.detail, "anchor": self.anchor, "diff": self.diff}
        return row | {name: value for name, value in more.items() if value}


class Alert(NamedTuple):
    """A problem of changed or missing code, with all that it takes to decide on it."""

    problem: Problem
    memory: Memory
    finding: Finding
    code: tuple[str, int] | None
    """The file and line where the code changed. None if the file is gone."""

    def to_json(self) -> dict[str, Any]:
        row = {"id": self.memory.id, "title": self.memory.title, **self.problem.to_json()}
        where = {"changed": {"path": self.code[0], "line": self.code[1]}} if self.code else {}
        return row | {"finding": self.finding.to_json()} | where


LISTS = {
    "fixed": "Fixed",
    "vouched": "Confirmed, unpinned or unanchored",
    "playbooks": "Changed playbooks",
    "bearing": "Memories about the changed code",
    "added": "Added",
    "edited": "Edited",
    "retired": "Retired",
}
"""A report's lists with their headings, in the order of showing."""


@dataclass(frozen=True)
class Report:
    problems: tuple[Problem, ...] = ()
    checked: int = 0
    base: str | None = None
    """The commit that the branch was compared with."""
    preexisting: int = 0
    """Problems that the base has too, and that are left out."""
    fixed: tuple[Change, ...] = ()
    vouched: tuple[Change, ...] = ()
    """Whatever quiets the check: new pins, removed pins and anchors, and a lower `check`."""
    playbooks: tuple[Change, ...] = ()
    bearing: tuple[Change, ...] = ()
    added: tuple[Change, ...] = ()
    edited: tuple[Change, ...] = ()
    retired: tuple[Change, ...] = ()
    notes: tuple[str, ...] = ()
    alerts: tuple[Alert, ...] = ()
    """Those of the problems that are about drift, the weightiest first. Only with a base, or if asked for."""
    notices: tuple[Problem, ...] = ()
    """Mentions of code that has gone. They fail nothing."""

    @property
    def errors(self) -> int:
        return sum(each.severity is Severity.ERROR for each in self.problems)

    @property
    def lists(self) -> dict[str, tuple[Change, ...]]:
        """The report's lists that are not empty, by heading."""
        return {heading: getattr(self, name) for name, heading in LISTS.items() if getattr(self, name)}

    @property
    def verdict(self) -> str:
        counts = {"error": self.errors, "warning": len(self.problems) - self.errors}
        found = (
            " and ".join(f"{n:,} {word}{'s' * (n != 1)}" for word, n in counts.items() if n) or "No problems"
        )
        where = f"{self.checked:,} {'memory' if self.checked == 1 else 'memories'}"
        gone = f" {n:,} notice{'s' * (n != 1)}." if (n := len(self.notices)) else ""
        older = f" {self.preexisting:,} more from before this branch." if self.preexisting else ""
        return f"{found}{f' since {self.base[:10]}' if self.base else ''} in {where}.{older}{gone}"

    def to_json(self) -> dict[str, Any]:
        reply: dict[str, Any] = {
            "problems": [each.to_json() for each in self.problems],
            "checked": self.checked,
        }
        if self.base:
            reply |= {"base": self.base, "preexisting": self.preexisting}
        if self.notices:
            reply["notices"] = [each.to_json() for each in self.notices]
        if self.alerts:
            reply["alerts"] = [each.to_json() for each in self.alerts]
        for name in LISTS:
            if getattr(self, name) or (self.base and name != "fixed"):
                reply[name] = [each.to_json() for each in getattr(self, name)]
        return reply | ({"notes": list(self.notes)} if self.notes else {})
