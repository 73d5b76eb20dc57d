"""A report for a pull request: GitHub's annotations, and a Markdown summary."""

from collections.abc import Iterator

from postil.model.escape import fenced, inline, visible
from postil.model.report import Change, Report

_DIFF_LINES = 200
_DIFF_CHARACTERS = 200_000
"""Of all diffs together."""
_SUMMARY_BYTES = 1_000_000
"""GitHub drops a job's summary that is over 1 MiB."""
_IN_MESSAGE, _IN_PROPERTY = "%\n", "%\n:,"
"""What a workflow command must escape."""


def github(report: Report) -> str:
    """Workflow commands. A notice at the changed code puts a memory where the reviewer is looking."""
    rows = [
        _command(p.severity, p.message, file=p.path, line=p.line, title=f"Postil: {p.code}")
        for p in report.problems
    ]
    for change in (*report.vouched, *report.retired, *report.playbooks):
        message = f"{change.memory.title}: {_said(change)}"
        rows.append(_command("notice", message, file=change.memory.path, title=f"Postil: {change.what}"))
    for change in report.bearing:
        if change.code:
            message = f"{change.memory.title} ({change.memory.path})"
            title = f"Postil: a {change.memory.kind} about this code"
            rows.append(_command("notice", message, file=change.code[0], line=change.code[1], title=title))
    rows += (_command("notice", note, title="Postil") for note in report.notes)
    return "\n".join([*rows, report.verdict])


def _command(level: str, message: str, **properties: object) -> str:
    def escaped(value: object, marks: str) -> str:
        return "".join(f"%{ord(each):02X}" if each in marks else each for each in visible(str(value)))

    listed = ",".join(f"{name}={escaped(value, _IN_PROPERTY)}" for name, value in properties.items())
    return f"::{level} {listed}::{escaped(message, _IN_MESSAGE)}"


def markdown(report: Report) -> str:
    data = "\n\n".join(_sections(report)).encode()
    if len(data) > _SUMMARY_BYTES:
        data = data[:_SUMMARY_BYTES].rpartition(b"\n")[0]
        data += b"\n\nThe summary is cut short here. `postil check` prints all of it."
    return data.decode()


def _sections(report: Report) -> Iterator[str]:
    yield f"## Postil\n\n{report.verdict}"
    yield from (f"> {_text(note)}" for note in report.notes)
    if report.problems:
        rows = (
            f"| {p.severity} | {_text(p.path)}:{p.line} | {p.code} | {_text(p.message)} |"
            for p in report.problems
        )
        yield "\n".join(["| Severity | Where | Problem | Details |", "|---|---|---|---|", *rows])
    room = _DIFF_CHARACTERS
    for heading, changes in report.lists.items():
        yield f"### {heading}"
        for change in changes:
            memory = change.memory
            yield f"- **{_text(memory.title)}** ({memory.kind}, {_text(memory.path)}): {_text(_said(change))}"
            if change.diff:
                lines = change.diff.splitlines()
                shown = "\n".join(lines[:_DIFF_LINES])[:room]
                room -= len(shown)
                if shown:
                    yield "\n".join(f"  {row}" for row in fenced(shown, "diff").split("\n"))
                if len(shown) < len("\n".join(lines)):
                    yield "  The diff is cut short here. `postil check --base` prints all of it."


def _said(change: Change) -> str:
    return " ".join(filter(None, (change.what, change.anchor))) + (
        f" ({change.detail})" if change.detail else ""
    )


def _text(text: str) -> str:
    """A summary may be pasted into a comment, where `@name` would notify someone."""
    return inline(text).replace("@", "@\u200b")
