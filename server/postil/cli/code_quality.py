"""A report for a merge request on GitLab: its Code Quality format."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator

from postil.cli.ci_output import what_changed
from postil.model.escape import one_line
from postil.model.problem import Severity
from postil.model.report import Report

_Issue = tuple[str, str, str, int, str]
"""Its severity, check's name, path, line and description."""


def gitlab(report: Report) -> str:
    """GitLab shows issues of one fingerprint once, and compares branches by it, so it holds no line number."""
    rows, seen = [], Counter[str]()
    for severity, check, path, line, description in _issues(report):
        seen[name := json.dumps([check, path, description])] += 1
        rows.append(
            {
                "description": one_line(description),
                "check_name": f"postil/{check}",
                "fingerprint": hashlib.sha256(f"{name}{seen[name]}".encode()).hexdigest(),
                "severity": severity,
                "location": {"path": path, "lines": {"begin": max(1, line)}},
            }
        )
    return json.dumps(rows, indent=1)


def _issues(report: Report) -> Iterator[_Issue]:
    at_code = {each.problem: each for each in report.alerts if each.code}
    for each in report.problems:
        severity, alert = "major" if each.severity is Severity.ERROR else "minor", at_code.get(each)
        # The reviewer is looking at the code, and the memory may not be in the diff.
        if alert and alert.code:
            yield severity, each.code, *alert.code, f"{alert.memory.title} ({each.path}): {each.message}"
        else:
            yield severity, each.code, each.path, each.line, each.message
    yield from (("info", each.code, each.path, each.line, each.message) for each in report.notices)
    for change in (*report.playbooks, *report.vouched, *report.retired):
        yield "info", "review", change.memory.path, 1, f"{change.memory.title}: {what_changed(change)}"
    for change in report.bearing:
        if change.code:
            memory = change.memory
            about = f"A {memory.kind} about this code: {memory.title} ({memory.path})"
            yield "info", "memory", *change.code, about
