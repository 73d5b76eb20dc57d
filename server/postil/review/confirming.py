"""`postil confirm`: pinning memories' code anew, once a person has looked at it."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from postil.anchors.code import Code
from postil.authoring.author import Author
from postil.library.library import Library
from postil.model.anchor import Anchor, Drift, Finding
from postil.model.errors import BadCall, Denied, Refused
from postil.model.memory import Memory, Scope
from postil.model.problem import Severity
from postil.model.results import Hit
from postil.review.fixes import anchor_edits


def confirm(library: Library, references: Sequence[str], code: Code, seen: str | None) -> list[Hit]:
    """Do the work of `Reviewer.confirm`."""
    if library.caller.agent:
        raise Denied("Only a person can vouch for a memory. Ask one to run `postil confirm`, or correct it.")
    if not references:
        raise BadCall("Name the memories to confirm. `postil check` lists those in doubt.")
    memories = library.ask(lambda view: dict.fromkeys(map(view.find, references)))
    shown = library.ask(lambda view: [library.examined(view, each, code) for each in memories])
    repinned = {old: new for memory in memories for old, new in _repinned(library, memory, code).items()}
    vouching = {each.proposed: each for hit in shown for each in hit.findings if each.proposed}
    is_as_shown = all(repinned.get(each.anchor) == new for new, each in vouching.items())
    if not is_as_shown or (seen and [seen] != [token_for(each) for each in shown]):
        raise Refused(
            "The memory or its code has changed since it was shown. Look again; nothing was confirmed."
        )

    def vouched(memory: Memory) -> tuple[dict[str, object], None]:
        return anchor_edits(memory, repinned) | {"verified": library.clock().replace(microsecond=0)}, None

    try:
        confirmed = Author(library).revise_all((memory, vouched, memory.revision) for memory in memories)
    except Refused as refusal:
        raise type(refusal)(f"{refusal} Nothing was confirmed.") from None
    for anchor in repinned.values():
        code.keep(anchor)

    def with_diff(found: Finding) -> Finding:
        was = vouching.get(found.anchor, found)
        return found._replace(diff=was.diff, note=was.note, code=was.code)

    hits = library.ask(lambda view: [library.examined(view, each, code, diffs=False) for each in confirmed])
    return [replace(hit, findings=tuple(map(with_diff, hit.findings))) for hit in hits]


def token_for(hit: Hit) -> str:
    """Return a digest of an examined memory's text, and of its code that is in doubt."""
    doubts = [(each.anchor, each.proposed) for each in hit.findings if each.drift.doubtful]
    return hashlib.sha256(ascii((hit.memory.revision, doubts)).encode()).hexdigest()[:16]


def _repinned(library: Library, memory: Memory, code: Code) -> dict[Anchor, Anchor]:
    """Return the new form of each of a memory's anchors. Raises Refused if one cannot be pinned."""
    library.caller.require_writer(memory.scope)
    library.scopes.locate(memory)
    if error := next((each for each in memory.problems if each.severity is Severity.ERROR), None):
        raise Refused(f"{error.path}:{error.line}: {error.message} Nothing was confirmed.")
    # The user's own memories may be about the code of other repositories.
    elsewhere = memory.scope is Scope.USER
    here = (
        a for a in memory.anchors if not elsewhere or code.judge(a, follow=True).drift is not Drift.MISSING
    )
    try:
        return {each: code.repin(each) for each in here}
    except Refused as refusal:
        raise Refused(f"{memory.path}: {refusal} Nothing was confirmed.") from None
