"""The reviewer's lists: what a branch did to the memories, and which of them bear on its code."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property

from postil.anchors.code import by_file
from postil.model.anchor import Anchor, Drift, Finding
from postil.model.file_paths import is_postils
from postil.model.in_force import why_out_of_force
from postil.model.memory import CheckLevel, Kind, Memory, Scope
from postil.model.report import Change, Report
from postil.review.alerts import diff_of
from postil.review.merge_base import MergeBase
from postil.review.playbook_changes import playbook_changes
from postil.review.rules import level_of

_STRICTEST_FIRST = list(CheckLevel)


class BranchChanges:
    def __init__(self, base: MergeBase) -> None:
        self._base, self._audit, self._code = base, base.audit, base.code_now
        self._files = [path for path in base.earlier.changed if not is_postils(path)]

    def added_to(self, report: Report) -> Report:
        base, catalog = self._base, self._audit.catalog
        added, edited, vouched, playbooks, bearing = (list[Change]() for _ in range(5))
        retired = [self._retired(old, old, "deleted") for old in base.earlier.removed]
        for memory in (each for each in self._audit.memories if each.scope is Scope.PROJECT):
            old = base.earlier.before.get(memory.uid)
            bearing += self._bearing(memory) if old else ()
            if Kind.PLAYBOOK in (memory.kind, old and old.kind) and old is not memory:
                playbooks += playbook_changes(old, memory)
            if old is None:
                added.append(Change(memory, "added"))
            elif (
                (why := catalog.why_unjudged(memory))
                and not memory.conflicted
                and not base.catalog.why_unjudged(old)
            ):
                retired.append(self._retired(old, memory, why))
            else:
                vouched += self._vouched(old, memory)
                successor = base.catalog.versions.successor(old)
                if successor and not why_out_of_force(
                    memory, catalog.versions.successor(memory), catalog.present
                ):
                    edited.append(Change(memory, "in force again", f"{successor.id} no longer supersedes it"))
                if fields := _edited(old, memory):
                    edited.append(Change(memory, "edited", ", ".join(fields)))
        was, now = base.default_level or "unset", self._audit.config.check or "unset"
        return replace(
            report,
            vouched=tuple(vouched),
            playbooks=tuple(playbooks),
            bearing=tuple(bearing),
            added=tuple(added),
            edited=tuple(edited),
            retired=tuple(retired),
            notes=(
                *report.notes,
                *[f"This branch changes the config's `check` from {was} to {now}."] * (was != now),
            ),
        )

    @cached_property
    def _rewritten(self) -> set[Anchor]:
        """Find the anchors whose code reads differently or has moved."""
        findings = {each.anchor: each for found in self._audit.findings.values() for each in found}
        touches, then, now = cache(self._base.touches), self._base.code, self._code
        return {
            each.anchor
            for each in (findings[anchor] for anchor in by_file(findings) if anchor.symbol or anchor.lines)
            if touches(each.anchor.path) or (each.path and touches(each.path))
            if each.moved_to or then.text(each.anchor, whole=True) != now.text(each.anchor, whole=True)
        }

    def _bearing(self, memory: Memory) -> Iterator[Change]:
        """Yield at most one line, for the narrowest anchor whose text the branch has changed. Drift comes first."""
        for found in sorted(self._audit.findings[memory.uid], key=_breadth):
            anchor, place = found.anchor, self._code.place(found.anchor.at)
            if place and place.is_pinnable:
                path = found.path or place.path
                if anchor not in self._rewritten:
                    continue
            elif not (path := next((each for each in self._files if self._code.covers(anchor, each)), "")):
                continue
            what = found.drift if found.drift.doubtful or found.drift is Drift.MOVED else "touched"
            where = (
                (path, found.lines[0] if found.lines else 1)
                if self._base.earlier.changed.get(path) != "D"
                else None
            )
            yield Change(memory, str(what), anchor=anchor.at, code=where)
            return

    def _vouched(self, old: Memory, new: Memory) -> Iterator[Change]:
        """Yield each way in which the branch has quieted a memory: by a new pin, a lost one or a lower severity."""
        if new.conflicted:
            return
        kept, before = set(new.anchors), set(old.anchors)
        fresh = [each for each in new.anchors if each not in before]
        lost = [self._code.judge(each, follow=True) for each in old.anchors if each not in kept]
        changes = [change for found in lost if (change := self._fate(new, found, fresh))]
        yield from changes
        if new.verified != old.verified and not any(each.what == "confirmed" for each in changes):
            yield Change(new, "confirmed", "its pins are unchanged" if new.anchors else None)
        changed, gone = (
            (level_of(old, drift, self._base.default_level), level_of(new, drift, self._audit.config.check))
            for drift in (Drift.CHANGED, Drift.MISSING)
        )
        was, now = changed if changed[0] is not changed[1] else gone
        if kept & before and _STRICTEST_FIRST.index(now) > _STRICTEST_FIRST.index(was):
            # A new default is one note, and a line only for the memories that it quiets now.
            diff = self._diffs(self._audit.findings[new.uid])
            if diff or old is not new:
                yield Change(new, "relaxed", f"drift counted as {was}, now as {now}", diff=diff)

    def _fate(self, memory: Memory, found: Finding, fresh: list[Anchor]) -> Change | None:
        """Say what became of an anchor that the memory no longer has, unless it only followed its code."""
        old = found.anchor
        heirs = [each for each in fresh if each.at in (old.at, found.moved_to)]
        heirs.sort(key=lambda each: (each.pin != old.pin, not self._is_same_place(each, found)))
        heirs = heirs or [
            each for each in fresh if old.pin and each.pin == old.pin and not found.drift.doubtful
        ]
        heirs = heirs or [each for each in fresh if self._is_same_place(each, found)]
        if not heirs:
            detail = f"now at {', '.join(each.at for each in fresh[:5])}" if fresh else None
            return Change(memory, "unanchored", detail, old.at, self._diff(old))
        heir = heirs[0]
        if old.pin and not heir.pin:
            return Change(memory, "unpinned", None, old.at, self._diff(old))
        if heir.pin == old.pin and not found.drift.doubtful:
            return None
        diff = self._diff(old)
        return Change(memory, "confirmed", None, heir.at, diff) if old.pin or diff else None

    def _is_same_place(self, anchor: Anchor, found: Finding) -> bool:
        """Say whether two anchors mean one place, as a passage does under new line numbers."""
        now = self._code.judge(anchor)
        return bool(found.lines) and (now.path, now.lines) == (found.path, found.lines)

    def _retired(self, old: Memory, shown: Memory, why: str) -> Change:
        return Change(
            shown, why, diff=self._diffs([self._code.judge(each, follow=True) for each in old.anchors])
        )

    def _diffs(self, findings: list[Finding]) -> str | None:
        return "".join(self._diff(each.anchor) or "" for each in findings if each.drift.doubtful) or None

    def _diff(self, anchor: Anchor) -> str | None:
        return diff_of(anchor, self._code, self._base.code)


def _breadth(found: Finding) -> tuple[bool, ...]:
    return not found.drift.doubtful, not found.lines, found.anchor.may_be_glob


def _edited(old: Memory, new: Memory) -> list[str]:
    if old is new:
        return []
    was, now = old.to_json(), new.to_json()
    names = [
        name for name in now if was[name] != now[name] and name not in ("revision", "verified", "anchors")
    ]
    return names + ["anchors"] * ([each.at for each in old.anchors] != [each.at for each in new.anchors])
