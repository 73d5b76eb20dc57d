"""`postil check --fix`: mending the saved memories where that needs no judgement."""

from collections.abc import Callable, Iterator

from postil.authoring.author import Author
from postil.library.library import Library
from postil.markdown.edit import edit_spans
from postil.model.errors import Denied, Refused
from postil.model.escape import command
from postil.model.memory import Memory
from postil.model.problem import Problem, Severity
from postil.model.report import Change
from postil.review import link_rules
from postil.review.audit import Audit, text_of
from postil.review.fixes import anchor_edits, is_shifted, mended_anchors
from postil.review.link_rules import LinkInspection
from postil.review.merge_base import MergeBase
from postil.review.pin_conflicts import resolved
from postil.store import writes


class Fixer:
    def __init__(self, library: Library) -> None:
        self._library, self._scopes = library, library.scopes
        self.fixed: list[Change] = []
        self.failures: list[Problem] = []
        """One for each file that could not be rewritten. The others are mended all the same."""

    def run(self, audit: Audit, base: MergeBase | None) -> tuple[Audit, MergeBase | None]:
        """Mend conflicts, then links, then anchors, and return the audit and the base as they then stand."""
        for mend in (self._resolve, self._relink, self._reanchor):
            before = len(self.fixed)
            for memory in [
                m for m in audit.memories if not m.source and (not base or _concerns(m, audit, base))
            ]:
                try:
                    self.fixed += mend(memory, audit)
                except Denied:
                    raise
                except Refused as refusal:
                    message = f"Not fixed: {refusal}"
                    self.failures.append(Problem(memory.path, 1, Severity.ERROR, "not-fixed", message))
            if len(self.fixed) > before:
                audit = Audit(self._library, audit.personal)
                base = base and MergeBase(base.git, base.commit, self._library.code, audit)
        return audit, base

    def _rewrite(
        self, memory: Memory, change: Callable[[bytes], bytes], revision: str | None = None
    ) -> Memory:
        self._library.caller.require_writer(memory.scope)
        result = writes.rewrite(self._scopes.home, *self._scopes.locate(memory), change, revision)
        self._library.saved([result.file])
        return result

    def _resolve(self, memory: Memory, _: Audit) -> Iterator[Change]:
        if memory.conflicted:
            result = self._rewrite(memory, lambda old: resolved(old, self._library.code, memory.path) or old)
            if not result.conflicted:
                yield Change(
                    result, "resolved", f"a conflict of pins; now `{command('git', 'add', result.path)}`"
                )

    def _relink(self, memory: Memory, audit: Audit) -> Iterator[Change]:
        if not any(each.code in link_rules.CODES for each in audit.problems[memory.uid]):
            return
        inspection = LinkInspection(memory, text_of(memory), audit.catalog)
        if edits := inspection.edits():
            self._rewrite(memory, lambda old: edit_spans(old, edits), memory.revision)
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
                if old.at == new.at:
                    yield Change(memory, "pinned", None, old.at)
                else:
                    what = "renumbered" if old.path == new.path and old.lines else "moved"
                    yield Change(memory, what, f"to {new.at}", old.at)


def _concerns(memory: Memory, audit: Audit, base: MergeBase) -> bool:
    """Say whether the branch has left anything of this memory to mend."""
    shifted = (each for each in audit.findings[memory.uid] if is_shifted(each))
    return bool(base.brought_about(memory)) or any(base.touches(each.anchor.path) for each in shifted)
