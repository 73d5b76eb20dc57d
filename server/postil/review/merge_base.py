"""Which problems a branch has brought about, and which its base had already."""

import tomllib
from collections import Counter
from dataclasses import replace
from functools import cached_property

from postil.anchors.code import Code
from postil.library.link_files import LinkFiles
from postil.markdown.encoding import decode
from postil.model import values
from postil.model.anchor import Anchor, Drift, Finding
from postil.model.errors import Refused
from postil.model.memory import CheckLevel, Memory
from postil.model.problem import Problem, Severity
from postil.review import link_rules
from postil.review.audit import Audit, text_of
from postil.review.catalog import Catalog
from postil.review.earlier_memories import EarlierMemories
from postil.review.moved_links import MovedLinks
from postil.review.rules import Inspection
from postil.store.git import Git
from postil.store.scopes import FOLDER


class MergeBase:
    """The working tree's audit, seen against an earlier commit."""

    def __init__(self, git: Git, commit: str, code: Code, audit: Audit) -> None:
        self.git, self.commit, self.audit = git, commit, audit
        self.code, self.code_now = code.at_commit(commit), code
        self.earlier = EarlierMemories(git, commit, audit)
        self.touches = self.earlier.touches
        scopes = audit.catalog.files.scopes
        files, moved_links = LinkFiles(scopes, lambda: self.code), MovedLinks(scopes, commit)
        self.catalog = Catalog(files, self.earlier.memories, audit.catalog.present, moved_links)

    @cached_property
    def default_level(self) -> CheckLevel | None:
        """Return the config's `check` as it was at the base."""
        if (path := f"{FOLDER}/config.toml") not in self.earlier.changed:
            return self.audit.config.check
        try:
            return values.choice(
                CheckLevel, tomllib.loads(decode(self.earlier.read(path) or b"").text)["check"]
            )
        except (ValueError, KeyError, RecursionError):
            return None

    def new_problems(self) -> list[Problem]:
        unread = (each for each in self.audit.unread if self.touches(each.path))
        return [*dict.fromkeys([*unread, *(p for m in self.audit.memories for p in self.brought_about(m))])]

    def brought_about(self, memory: Memory) -> list[Problem]:
        """Return a memory's problems, less those that it had at the base.

        Code that had drifted already and is changed again gives a warning: old drift fails nobody.
        """
        problems, old = self.audit.problems[memory.uid], self.earlier.before.get(memory.uid)
        if not problems or old is None:
            return problems
        now = {each.anchor: each for each in self.audit.findings[memory.uid]}
        troubled = replace(
            old, anchors=tuple(a for a in old.anchors if a in now and now[a].drift is not Drift.INTACT)
        )
        findings = self.catalog.findings(troubled, lambda anchor: self._judge(anchor, now[anchor]))
        text = text_of(memory)
        was = self.earlier.texts.get(old.uid, text)
        inspection = Inspection(old, was, self.catalog)
        had = inspection.problems(findings, self.default_level)
        old_rows, rows = was.split("\n"), text.split("\n")
        known = Counter(_essence(each, inspection.subjects.get(each), old_rows) for each in had)
        new = []
        for problem in problems:
            found = self.audit.subjects.get(problem, (None, None))[1]
            known[essence := _essence(problem, found, rows)] -= 1
            if known[essence] < 0:
                new.append(problem)
            elif found and self._has_changed_again(found):
                message = f"This branch changes unconfirmed code again. {problem.message}"
                new.append(again := problem._replace(severity=Severity.WARNING, message=message))
                self.audit.subjects[again] = memory, found
        return new

    def _has_changed_again(self, found: Finding) -> bool:
        if found.drift is not Drift.CHANGED or not found.path or not self.touches(found.path):
            return False
        return _state(self.code, found.anchor) != _state(self.code_now, found.anchor)

    def _judge(self, anchor: Anchor, now: Finding) -> Finding:
        """Judge an anchor at the base. Where the branch has left its code alone, the present finding serves."""
        is_same = (
            now.path and not now.moved_to and now.drift is not Drift.MISSING and not self.touches(now.path)
        )
        if is_same or (self._is_withheld(anchor.path) and not self.touches(anchor.path)):
            return now
        return self.code.judge(anchor, follow=True)

    def _is_withheld(self, path: str) -> bool:
        return any(each.checkout.withholds(path) for each in (self.code, self.code_now))


def _state(code: Code, anchor: Anchor) -> str | None:
    """Return the pin that a changed anchor's code has now, or None if its statement is gone."""
    try:
        now = code.repin(anchor)
    except Refused:
        return None
    return now.pin if now.is_statement == anchor.is_statement else None


def _essence(problem: Problem, found: Finding | None, rows: list[str]) -> tuple[object, ...]:
    """Return what stays the same of a problem as lines shift and files are renamed."""
    row = "".join(rows[problem.line - 1 : problem.line]).strip()
    about = problem.message.partition(". ")[0] if problem.code in link_rules.CODES else row
    return problem.code, problem.severity, found.anchor if found else about
