"""A decision record's status in words that Postil cannot read. The record stays in force, and shows them."""

from postil.model.memory import Memory

STATED_STATUS = "stated_status"
"""The key under which a record's `extra` holds them."""


def stated_status(memory: Memory) -> str:
    return str(memory.extra.get(STATED_STATUS, ""))[:40] if memory.source else ""
