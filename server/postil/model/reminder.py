"""A memory that an agent is given unasked, because of what its tool has just done."""

from enum import StrEnum
from typing import NamedTuple

from postil.model.results import Hit


class Reason(StrEnum):
    """Why a memory comes, the most pressing first. Each value is what the agent is told."""

    DOUBTFUL = "Your edit changed the code that this memory is about. Check that it still holds."
    EXPLAINS = "It explains the error that your command printed."
    EDITED = "It is about the code that you edited."
    READ = "It is about the code that you read."
    MENTIONS = "It mentions the file that you read, or a name in it."


class Reminder(NamedTuple):
    hit: Hit
    reason: Reason
    text: str
    """What the memory says: its body, a playbook's opening, or the paragraph that mentions the code."""
    anchor: str | None = None

    def to_json(self) -> dict[str, str]:
        hit, memory = self.hit, self.hit.memory
        row = {"why": self.reason, "title": memory.title, "text": self.text, "anchor": self.anchor}
        row |= {"id": memory.id, "kind": memory.kind, "scope": memory.scope, "source": memory.source}
        row |= {"author": memory.author, "origin": memory.origin, "review": hit.review, "drift": hit.drift}
        row |= {"status": memory.status, "unsettled": "merge conflict" if memory.conflicted else None}
        return {key: str(value) for key, value in row.items() if value and (key, value) not in _USUAL}


_USUAL = (("drift", "none"), ("status", "active"))
