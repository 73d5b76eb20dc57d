"""What is wrong with a file: the one list behind diagnostics, `check` and recall's warnings."""

from enum import StrEnum
from typing import Any, NamedTuple


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTICE = "notice"
    """Only in a report's `notices`. It fails nothing."""


class Fix(NamedTuple):
    """A remedy that an editor can apply: on the problem's line, replace the first `old` with `new`."""

    title: str
    old: str
    new: str


class Problem(NamedTuple):
    """One fault in one file. Lines count from 1."""

    path: str
    line: int
    severity: Severity
    code: str
    message: str
    anchor: str | None = None
    fix: Fix | None = None

    def to_json(self) -> dict[str, Any]:
        row: dict[str, Any] = {
            "path": self.path,
            "line": self.line,
            "severity": self.severity.value,
            "code": self.code,
            "message": self.message,
        }
        if self.anchor is not None:
            row["anchor"] = self.anchor
        return row
