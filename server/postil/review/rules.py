"""What is wrong with one memory. `postil check` and the editors' diagnostics both come from here."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

from postil.markdown.credentials import unmarked_credentials
from postil.markdown.encoding import unix_lines
from postil.markdown.front_matter import read_header
from postil.markdown.spans import find_value
from postil.model import params
from postil.model.anchor import Anchor, Drift, Finding
from postil.model.escape import command
from postil.model.file_paths import from_package
from postil.model.memory import CheckLevel, Kind, Memory
from postil.model.problem import Fix, Problem, Severity
from postil.review import near_anchors
from postil.review.catalog import Catalog
from postil.review.link_rules import LinkInspection

_WEIGHTY_KINDS = (Kind.CONVENTION, Kind.DECISION, Kind.PLAYBOOK)
_WEIGHTY_IMPACT = 0.7


def level_of(memory: Memory, drift: Drift, default: CheckLevel | None) -> CheckLevel:
    """Return how an anchor's drift counts. `default` is the config's `check`."""
    chosen = memory.check or default
    if chosen is CheckLevel.OFF or drift is Drift.INTACT:
        return CheckLevel.OFF
    if memory.source or not drift.doubtful:
        return CheckLevel.WARNING
    weighty = drift is Drift.MISSING or memory.kind in _WEIGHTY_KINDS or memory.impact >= _WEIGHTY_IMPACT
    return chosen or (CheckLevel.ERROR if weighty else CheckLevel.WARNING)


class Inspection:
    """Applies every rule to one memory. `text` is its whole file."""

    def __init__(self, memory: Memory, text: str, catalog: Catalog) -> None:
        self._memory, self._text, self._catalog = memory, unix_lines(text), catalog
        self.subjects: dict[Problem, Finding] = {}
        """The finding behind each problem of an anchor, once `problems` has run."""

    def problems(self, findings: list[Finding], default: CheckLevel | None) -> list[Problem]:
        """Return the memory's problems, by line. Another tool's file has a style of its own, and gets only warnings."""
        memory = self._memory
        found = [*memory.problems, *self._credentials(), *self._anchors(findings, default)]
        if memory.source:
            found = [each._replace(severity=Severity.WARNING) for each in found]
        elif not memory.conflicted:
            found += (
                *self._identity(),
                *LinkInspection(memory, self._text, self._catalog).problems(),
                *self._params(),
            )
        elif re.search(r"(?m)^<{7}.*\n\s*(?:pin|verified):", self._text):
            hint = " If only pins and `verified` differ, resolve the code, then run `postil check --fix`."
            found[0] = found[0]._replace(message=found[0].message + hint)
        return sorted(found, key=lambda problem: problem.line)

    def _credentials(self) -> Iterator[Problem]:
        for line, what in unmarked_credentials(self._text, of_another_tool=bool(self._memory.source)):
            message = f"This line holds {what}. Say where it is kept instead, and rotate it if it was shared."
            message += (
                " If it is a sample, put `<!-- postil: not-a-secret -->` on the line or above its block."
            )
            yield self._problem(line, Severity.ERROR, "credential", message)

    def _identity(self) -> Iterator[Problem]:
        memory = self._memory
        if others := self._catalog.namesakes(memory):
            paths = ", ".join(each.path for each in others[:5])
            message = f"The id '{memory.id}' is also that of {paths}. Give one of them another."
            yield self._problem(self._line_of("id"), Severity.ERROR, "duplicate-id", message)
        if memory.supersedes and (old := self._catalog.cycles.get(memory.uid)):
            loop = "itself" if old.uid == memory.uid else f"{old.path}, which leads back here"
            message = f"A cycle: it supersedes {loop}. Keep `supersedes` in the newer memory alone."
            yield self._problem(self._line_of("supersedes"), Severity.ERROR, "supersession-cycle", message)

    def _params(self) -> Iterator[Problem]:
        for param in self._memory.params if self._memory.kind is Kind.PLAYBOOK else ():
            if message := params.fault(param):
                yield self._problem(self._line_of("params", param.name), Severity.ERROR, "param", message)

    def _anchors(self, findings: list[Finding], default: CheckLevel | None) -> Iterator[Problem]:
        memory = self._memory
        for found in findings:
            if (level := level_of(memory, found.drift, default)) is CheckLevel.OFF:
                continue
            at, moved = found.anchor.at, found.moved_to if found.drift is Drift.MOVED else None
            typed, message = from_package(memory.package, at), _explained(memory, found)
            line = self._anchor_lines.get(found.anchor, 1)
            is_lost = found.drift is Drift.MISSING and not memory.source and self._catalog.may_suggest()
            near = near_anchors.nearest(self._catalog.files.code, found.anchor) if is_lost else None
            meant = from_package(memory.package, moved or near or "") if moved or near else None
            fix = Fix(f"Change to {meant}", typed, meant) if meant and not memory.source else None
            message += f" Did you mean {meant}?" if near else ""
            problem = Problem(memory.path, line, Severity(level), f"anchor-{found.drift}", message, at, fix)
            self.subjects[problem] = found
            yield problem

    @cached_property
    def _anchor_lines(self) -> dict[Anchor, int]:
        """Return the line of each anchor. Two statements of one symbol have the same `at`."""
        start, end = self._spans.get("anchors", (0, 0))
        lines = {}
        for anchor in self._memory.anchors:
            found = find_value(from_package(self._memory.package, anchor.at), self._text, start, end)
            lines[anchor] = self._line(found.start() if found else start)
            start = found.end() if found else start
        return lines

    def _problem(self, line: int, severity: Severity, code: str, message: str) -> Problem:
        return Problem(self._memory.path, line, severity, code, message)

    def _line_of(self, field: str, value: str = "") -> int:
        """Return the line of a field, or of one of its values."""
        start, end = self._spans.get(field, (0, 0))
        found = find_value(value, self._text, start, end)
        return self._line(found.start() if found else start)

    def _line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    @cached_property
    def _spans(self) -> dict[str, tuple[int, int]]:
        return {each.name: (each.start, each.node.end) for each in read_header(self._text).entries}

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(each.end() for each in re.finditer("\n", self._text))]


def _explained(memory: Memory, found: Finding) -> str:
    at, why = found.anchor.label, f": {found.reason}" if found.reason else ""
    confirm = (
        f"If it still holds, run `{command('postil', 'confirm', memory.id)}`; if not, edit or retire it."
    )
    cause, remedy = {
        Drift.UNPINNED: ("is not pinned, so a change would go unnoticed", "Run `postil check --fix`."),
        Drift.UNKNOWN: (f"cannot be judged: {found.reason}", ""),
        Drift.MOVED: (f"has moved to {found.moved_to}", "Run `postil check --fix`."),
        Drift.CHANGED: (
            f"has {f'moved to {found.moved_to} and ' if found.moved_to else ''}changed "
            f'since "{memory.title}" was last confirmed{why}',
            confirm,
        ),
        Drift.MISSING: (f"is missing: {found.reason}", "Correct or remove the anchor, or retire the memory."),
    }[found.drift]
    return f"{at} {cause}. {'Edit this file to match.' if memory.source and remedy else remedy}".rstrip()
