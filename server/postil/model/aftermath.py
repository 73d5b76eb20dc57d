"""What forgetting a memory does to the others."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from postil.model.escape import one_line
from postil.model.memory import Memory

_NAMED = 5


class Aftermath(NamedTuple):
    returning: tuple[Memory, ...] = ()
    """The memories that it superseded, and that are in force again without it."""
    broken_links: tuple[tuple[str, int], ...] = ()
    """The path and line of each link to it."""

    @staticmethod
    def joined(each_alone: "Sequence[Aftermath]", forgotten: Sequence[Memory]) -> "Aftermath":
        """Return what forgetting several does. What they would do to each other does not count."""
        gone = {each.path for each in forgotten}
        returning = {
            memory: None for each in each_alone for memory in each.returning if memory.path not in gone
        }
        links = {link for each in each_alone for link in each.broken_links if link[0] not in gone}
        return Aftermath(tuple(returning), tuple(sorted(links)))

    @property
    def sentences(self) -> list[str]:
        said = []
        if self.returning:
            names = _some([f"{each.id} ({one_line(each.title)[:80]})" for each in self.returning])
            said.append(f"In force again, since it no longer supersedes them: {names}.")
        if self.broken_links:
            places = _some([f"{path}:{line}" for path, line in self.broken_links])
            said.append(f"These links to it are now broken: {places}.")
        return said

    def to_json(self) -> dict[str, Any]:
        """Return the lists that are not empty."""
        lists: dict[str, Any] = {
            "in_force_again": [
                {"id": each.id, "title": each.title, "path": each.path} for each in self.returning
            ],
            "broken_links": [{"path": path, "line": line} for path, line in self.broken_links],
        }
        return {name: rows for name, rows in lists.items() if rows}


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
