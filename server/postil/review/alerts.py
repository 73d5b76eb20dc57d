"""Drift as a reviewer needs it: each doubtful anchor with its diff, and the line of code that changed."""

import re
from collections.abc import Iterable

from postil.anchors.code import Code
from postil.markdown.credentials import masked
from postil.model.anchor import Anchor, Finding
from postil.model.problem import Problem, Severity
from postil.model.report import Alert
from postil.review.audit import Audit


def alerts(problems: Iterable[Problem], audit: Audit, code: Code, base: Code | None) -> tuple[Alert, ...]:
    """Return the problems that are about changed or missing code, the weightiest first."""
    subjects = ((each, audit.subjects.get(each)) for each in problems)
    doubtful = [(problem, *subject) for problem, subject in subjects if subject and subject[1].drift.doubtful]
    found = []
    for problem, memory, judged in sorted(
        doubtful, key=lambda each: each[2].anchor.at
    ):  # Few files stay parsed.
        finding = code.reviewed(judged.anchor)
        where = _changed_line(finding, code)
        diff = masked(finding.diff) if finding.diff else diff_of(finding.anchor, code, base)
        finding = finding._replace(
            diff=diff, code=masked(finding.code) if finding.code and not diff else None
        )
        found.append(Alert(problem, memory, finding, where))
    return tuple(sorted(found, key=_weight))


def diff_of(anchor: Anchor, code: Code, base: Code | None) -> str | None:
    """Return the code's diff since it was pinned if that is known, else since the base. Credentials are masked."""
    if diff := code.diff(anchor):
        return masked(diff)
    rows = unified(base.text(anchor) or "", code.text(anchor) or "", 3) if base else None
    return rows and f"--- a/{anchor.path}\n+++ b/{anchor.path}\n{rows}"


def unified(old: str, new: str, context: int = 1000) -> str | None:
    """Return a diff without its headers and with credentials masked, or None if the texts are equal."""
    from difflib import unified_diff

    rows = list(unified_diff(old.splitlines(), new.splitlines(), n=context, lineterm=""))[3:]
    return masked("".join(f"{row}\n" for row in rows)) or None


def _weight(alert: Alert) -> tuple[object, ...]:
    problem = alert.problem
    return problem.severity is not Severity.ERROR, -alert.memory.impact, problem.path, problem.line


def _changed_line(found: Finding, code: Code) -> tuple[str, int] | None:
    """Return where the code first differs, or where it was if it is gone. None if its file is gone too."""
    if not found.path or not (source := code.source(found.path)):
        return None
    quote = "".join((found.anchor.quote or "").split())
    changes: list[tuple[int, str]] = []
    line = 1
    for row in (found.diff or "").split("\n")[2:]:
        if hunk := re.match(r"@@ -(\d+)\S* \+(\d+)", row):
            line = int(hunk[2 if found.lines else 1])
        elif row.startswith(("+", "-")):
            changes.append((line, "".join(row[1:].split())))
        line += row.startswith(("+", " "))
    quoted = (number for number, text in changes if quote and len(text) > 3 and quote[: len(text)] in text)
    first, last = found.lines or (1, len(source.lines))
    line = next(quoted, changes[0][0] if changes else first)
    return found.path, max(first, min(line, last))
