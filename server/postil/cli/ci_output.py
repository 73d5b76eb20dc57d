"""A report for a pull request: GitHub's annotations, and a Markdown summary."""

import textwrap
from collections.abc import Iterator

from postil.markdown.credentials import masked
from postil.markdown.prose import below_title
from postil.markdown.render import block, simplify
from postil.model.escape import fenced, inline, one_line, visible
from postil.model.file_paths import from_package
from postil.model.memory import Memory
from postil.model.problem import Problem, Severity
from postil.model.report import Alert, Change, Report

_ANNOTATIONS = 10
"""GitHub shows so many of each level for a step."""
_ANNOTATION_CHARACTERS, _TEXT_CHARACTERS, _TEXT_WIDTH = 400, 4000, 120
_DIFF_LINES = 200
_DIFF_CHARACTERS = 200_000
"""Of all diffs and texts together."""
_SUMMARY_BYTES = 1_000_000
"""GitHub drops a job's summary that is over 1 MiB."""
_IN_MESSAGE, _IN_PROPERTY = "%\n", "%\n:,"
"""What a workflow command must escape."""


def github(report: Report) -> str:
    """Workflow commands, the weightiest first. Drift stands at the changed code, where the reviewer is looking."""
    alerts = {each.problem: each for each in report.alerts}
    levels: dict[str, list[str]] = {"error": [], "warning": [], "notice": list(_notices(report))}
    for problem in (*_weightiest(report), *report.notices):
        (path, line), message = (problem.path, problem.line), problem.message
        if alert := alerts.get(problem):
            path, line = alert.code or (path, line)
            said = one_line(_body(alert.memory))[:_ANNOTATION_CHARACTERS]
            message += f"\n\n{masked(alert.memory.title)} ({problem.path}:{problem.line})\n{said}".rstrip()
        title = f"Postil: {problem.code}"
        levels[problem.severity].append(
            _command(problem.severity, message, file=path, line=line, title=title)
        )
    for level, rows in levels.items():
        if (rest := len(rows) - _ANNOTATIONS + 1) > 1:
            message = (
                f"{rest:,} more {level}s are not shown here. The summary and `postil check` have them all."
            )
            rows[-rest:] = [_command(level, message, title="Postil")]
    return "\n".join([*(row for rows in levels.values() for row in rows), report.verdict])


def _weightiest(report: Report) -> list[Problem]:
    """Errors come first. A damaged memory outweighs drift, and drift outweighs the other warnings."""
    rank = {each.problem: number for number, each in enumerate(report.alerts)}
    return sorted(
        report.problems,
        key=lambda each: (
            (0, rank.get(each, -1)) if each.severity is Severity.ERROR else (1, rank.get(each, len(rank)))
        ),
    )


def _notices(report: Report) -> Iterator[str]:
    """What will run on people's machines comes first, then what quiets the check, then the rest."""

    def by_impact(*changes: Change) -> list[Change]:
        return sorted(changes, key=lambda each: -each.memory.impact)

    yield from (_command("notice", note, title="Postil") for note in report.notes)
    for change in (
        *by_impact(*(each for each in report.playbooks if each.diff and "command" in each.what)),
        *by_impact(*(each for each in report.playbooks if each.diff and "command" not in each.what)),
        *by_impact(*(each for each in report.vouched if each.what != "confirmed"), *report.retired),
        *by_impact(*(each for each in report.playbooks if not each.diff)),
        *by_impact(*(each for each in report.vouched if each.what == "confirmed")),
    ):
        message = f"{change.memory.title}: {what_changed(change)}"
        yield _command("notice", message, file=change.memory.path, title=f"Postil: {change.what}")
    annotated = {(each.memory.uid, each.problem.anchor) for each in report.alerts if each.code}
    for change in by_impact(*report.bearing):
        if change.code and (change.memory.uid, change.anchor) not in annotated:
            message = f"{change.memory.title} ({change.memory.path})"
            title = f"Postil: a {change.memory.kind} about this code"
            yield _command("notice", message, file=change.code[0], line=change.code[1], title=title)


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
    if report.problems or report.notices:
        rows = (
            f"| {p.severity} | {_text(p.path)}:{p.line} | {p.code} | {_text(p.message)} |"
            for p in (*_weightiest(report), *report.notices)
        )
        yield "\n".join(["| Severity | Where | Problem | Details |", "|---|---|---|---|", *rows])
    blocks = _Blocks()
    for alert in report.alerts:
        yield from _alert(alert, blocks)
    for heading, changes in report.lists.items():
        yield f"### {heading}"
        for change in changes:
            memory = change.memory
            yield f"- **{_text(memory.title)}** ({memory.kind}, {_text(memory.path)}): {_text(what_changed(change))}"
            if change.diff:
                yield "\n".join(f"  {row}" for row in blocks.of(change.diff, "diff").split("\n"))


class _Blocks:
    """Makes code blocks, for as long as the summary has room for them."""

    def __init__(self) -> None:
        self._room = _DIFF_CHARACTERS

    def of(self, text: str, language: str) -> str:
        lines = text.splitlines()
        shown = "\n".join(lines[:_DIFF_LINES])[: self._room]
        self._room -= len(shown)
        cut = f"The {language} is cut short here. `postil show` and `postil check --base` print all of it."
        is_cut = len(shown) < len("\n".join(lines))
        return "\n\n".join(filter(None, (shown and fenced(shown, language), cut if is_cut else "")))


def _alert(alert: Alert, blocks: _Blocks) -> Iterator[str]:
    """All that a reviewer needs to decide with nothing installed: the memory, the change, and what to paste."""
    problem, memory, found = alert.problem, alert.memory, alert.finding
    yield f"### {problem.severity.capitalize()}: {_text(masked(memory.title))}"
    if body := _body(memory):
        rows = body[:_TEXT_CHARACTERS].split("\n") + ["…"] * (len(body) > _TEXT_CHARACTERS)
        yield blocks.of("\n".join(textwrap.fill(row, _TEXT_WIDTH) for row in rows), "text")
    where = f", at {alert.code[0]}:{alert.code[1]}" if alert.code else ""
    happened = f"has changed{where}" if found.lines else f"is missing: {found.reason}"
    yield _text(f"This {memory.kind} is about {found.anchor.label}, which {happened}.")
    if found.diff or found.code:
        yield blocks.of(found.diff, "diff") if found.diff else blocks.of(found.code or "", "code")
    place = _text(f"{problem.path}:{problem.line}")
    if memory.source:
        yield f"Edit {place} to match."
    elif found.proposed:
        anchor = found.proposed._replace(at=from_package(memory.package, found.proposed.at))
        entry = "\n".join(f"  {row}" for row in block(simplify([anchor])))
        yield f"**If it still holds,** paste this over its anchor at {place}. {_text(found.note or '')}".rstrip()
        yield fenced(masked(entry), "yaml")
        yield "If not, edit the memory, or retire it with `status: obsolete`."
    else:
        yield f"Correct or remove its anchor at {place}, or retire the memory with `status: obsolete`."


def _body(memory: Memory) -> str:
    body = below_title(memory.body, memory.title).strip()
    parts = (each for each in (memory.summary, body) if each and each != memory.title)
    return masked("\n\n".join(parts))


def what_changed(change: Change) -> str:
    return " ".join(filter(None, (change.what, change.anchor, change.detail and f"({change.detail})")))


def _text(text: str) -> str:
    """A summary may be pasted into a comment, where `@name` would notify someone."""
    return inline(text).replace("@", "@\u200b")
