"""What `check --fix` makes of anchors. It never vouches for code that has changed."""

import contextlib
from collections.abc import Mapping

from postil.anchors.code import Code
from postil.anchors.places import Place
from postil.model.anchor import Anchor, Drift, Finding
from postil.model.errors import Refused
from postil.model.memory import Memory


def mended_anchors(findings: list[Finding], code: Code) -> dict[Anchor, Anchor]:
    """Return the new form of each anchor that has moved or was never pinned, and of each passage that has shifted."""
    mended = {}
    for found in findings:
        if found.drift is Drift.MOVED and found.moved_to and found.anchor.pin:
            mended[found.anchor] = found.anchor._replace(at=found.moved_to)
        elif found.drift in (Drift.MOVED, Drift.UNPINNED):
            with contextlib.suppress(Refused):
                mended[found.anchor] = code.repin(found.anchor)
        elif is_shifted(found):
            mended[found.anchor] = found.anchor._replace(at=Place(found.anchor.path, lines=found.lines).at)
    return mended


def is_shifted(found: Finding) -> bool:
    """Say whether a passage is intact at other lines than its anchor names. That is no problem, but misleads."""
    return (
        found.drift is Drift.INTACT
        and bool(found.anchor.lines)
        and found.lines not in (None, found.anchor.lines)
    )


def anchor_edits(memory: Memory, replacements: Mapping[Anchor, Anchor]) -> dict[str, object]:
    """Return the change of fields that replaces these anchors, which is empty if that changes nothing."""
    anchors = tuple(replacements.get(each, each) for each in memory.anchors)
    return {"anchors": tuple(dict.fromkeys(anchors))} if anchors != memory.anchors else {}
