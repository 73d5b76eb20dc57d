"""What importing another tool's store reports."""

from typing import Any, NamedTuple

from postil.model.memory import Memory

TOOLS = ("engram", "trw", "goldfish", "agentplaybooks")


class Skipped(NamedTuple):
    what: str
    reason: str


class Outcome(NamedTuple):
    dry_run: bool
    imported: tuple[Memory, ...]
    """In a dry run, those that would be."""
    present: tuple[Memory, ...]
    """Those that an earlier run brought. They are left as they are."""
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        def row(memory: Memory) -> dict[str, str]:
            return {name: str(getattr(memory, name)) for name in ("id", "title", "kind", "scope", "path")}

        return {
            "dry_run": self.dry_run,
            "imported": [*map(row, self.imported)],
            "present": [*map(row, self.present)],
            "skipped": [each._asdict() for each in self.skipped],
            "notes": list(self.notes),
        }
