"""`postil check`: the problems of the saved memories, and mending those that need no judgement."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace

from postil.authoring.author import Author
from postil.library.library import Library
from postil.markdown.edit import edit_spans
from postil.model.errors import Denied, Refused
from postil.model.escape import command
from postil.model.memory import Memory
from postil.model.problem import Problem, Severity
from postil.model.report import Change, Report
from postil.review import link_rules
from postil.review.alerts import alerts
from postil.review.audit import Audit, text_of
from postil.review.branch_changes import Changes
from postil.review.fixes import anchor_edits, is_shifted, mended_anchors, resolved
from postil.review.gone_mentions import with_gone_mentions
from postil.review.link_rules import LinkInspection
from postil.review.long_layers import personal_notes
from postil.review.merge_base import MergeBase, fork_point
from postil.store import writes
from postil.store.scopes import FOLDER


class Checker:
    def __init__(self, library: Library) -> None:
        self._library, self._scopes = library, library.scopes

    def check(
        self, base: str | None, fix: bool, personal: bool, diffs: bool = False, *, notices: bool = False
    ) -> Report:
        library, git = self._library, self._scopes.git
        library.caller.require_owner("Checking")
        personal = personal or not library.root
        commit = None if base is None else fork_point(git, base)
        if commit:
            library.code.at_commit(commit)  # A search for moved code must see it, even in a shallow clone.

        def read() -> tuple[Audit, MergeBase | None]:
            audit = Audit(library, personal)
            return audit, MergeBase(git, commit, library.code, audit) if git and commit else None

        audit, earlier = read()
        fixed: list[Change] = []
        failures: list[Problem] = []

        def tried(mend: Callable[[Memory, Audit], Iterator[Change]], memory: Memory) -> list[Change]:
            try:
                return list(mend(memory, audit))
            except Denied:
                raise
            except Refused as refusal:
                failures.append(Problem(memory.path, 1, Severity.ERROR, "not-fixed", f"Not fixed: {refusal}"))
                return []

        for mend in (self._resolve, self._relink, self._reanchor) if fix else ():
            troubled = [
                m for m in audit.memories if not m.source and (not earlier or _concerns(m, audit, earlier))
            ]
            if changes := [change for memory in troubled for change in tried(mend, memory)]:
                fixed += changes
                audit, earlier = read()
        library.code.flush()
        unread = [each for each in audit.unread if not earlier or earlier.touches(each.path)]
        problems = dict.fromkeys(
            [*unread, *(p for m in audit.memories for p in _problems(m, audit, earlier))]
        )
        total = len({*audit.unread, *(each for found in audit.problems.values() for each in found)})
        ordered = tuple(sorted([*problems, *failures], key=lambda each: (each.path, each.line)))
        notes = (*self._notes(), *(() if personal else personal_notes(self._scopes)))
        report = Report(
            ordered, len(audit.memories), commit, total - len(problems), tuple(fixed), notes=notes
        )
        if earlier or diffs:
            report = replace(
                report, alerts=alerts(ordered, audit, library.code, earlier.code if earlier else None)
            )
        if notices and git:
            report = with_gone_mentions(
                report, git, (m for m in audit.memories if not audit.catalog.why_unjudged(m))
            )
        return Changes(earlier).added_to(report) if earlier else report

    def _notes(self) -> tuple[str, ...]:
        """A sparse checkout leaves out every folder that it was not told of."""
        root, checkout = self._library.root, self._library.code.checkout
        if root and not os.path.exists(root / FOLDER) and checkout.withholds(FOLDER):
            return (f"{FOLDER}/ is not checked out. Run `git sparse-checkout add {FOLDER}`.",)
        return ()

    def _resolve(self, memory: Memory, _: Audit) -> Iterator[Change]:
        if memory.conflicted:
            self._library.caller.require_writer(memory.scope)
            folder, name = self._scopes.locate(memory)
            code = self._library.code
            result = writes.rewrite(
                self._scopes.home, folder, name, lambda old: resolved(old, code, memory.path) or old
            )
            self._library.saved([result.file])
            if not result.conflicted:
                yield Change(
                    result, "resolved", f"a conflict of pins; now `{command('git', 'add', result.path)}`"
                )

    def _relink(self, memory: Memory, audit: Audit) -> Iterator[Change]:
        if not any(each.code in link_rules.CODES for each in audit.problems[memory.uid]):
            return
        inspection = LinkInspection(memory, text_of(memory), audit.catalog)
        if edits := inspection.edits():
            self._library.caller.require_writer(memory.scope)
            folder, name = self._scopes.locate(memory)
            writes.rewrite(
                self._scopes.home, folder, name, lambda old: edit_spans(old, edits), memory.revision
            )
            self._library.saved([memory.file])
            for old, new in dict.fromkeys((each.link.target, each.spelling) for each in inspection.mends()):
                yield Change(memory, "relinked", f"{old} to {new}")

    def _reanchor(self, memory: Memory, audit: Audit) -> Iterator[Change]:
        is_damaged = any(
            each.severity is Severity.ERROR or each.code == "encoding" for each in memory.problems
        )
        if not is_damaged and (mended := mended_anchors(audit.findings[memory.uid], self._library.code)):
            Author(self._library).revise(memory, lambda current: (anchor_edits(current, mended), None))
            for old, new in mended.items():
                self._library.code.keep(new)
                what = (
                    "pinned"
                    if old.at == new.at
                    else "renumbered"
                    if old.path == new.path and old.lines
                    else "moved"
                )
                yield Change(memory, what, None if what == "pinned" else f"to {new.at}", old.at)


def _concerns(memory: Memory, audit: Audit, base: MergeBase) -> bool:
    """Say whether the branch has left anything of this memory to mend."""
    shifted = (each for each in audit.findings[memory.uid] if is_shifted(each))
    return bool(base.brought_about(memory)) or any(base.touches(each.anchor.path) for each in shifted)


def _problems(memory: Memory, audit: Audit, base: MergeBase | None) -> list[Problem]:
    return base.brought_about(memory) if base else audit.problems[memory.uid]
