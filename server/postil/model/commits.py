"""A commit, as recall and `suggest` show it."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from postil.model.times import iso, local

ORIGIN = "git:"
"""With a commit's hash, the `origin` of a memory that was made from it."""
SWEEP = 25
"""A commit that changes more files than this is about none of them."""
_SHOWN_FILES = 8


class Commit(NamedTuple):
    """Its text is untrusted. Credentials are masked, and trailers that say nothing are left out."""

    hash: str
    title: str
    body: str = ""
    author: str = ""
    time: int = 0
    """When it was written, in Unix seconds."""
    files: tuple[str, ...] = ()
    """Of a sweep, only the first."""
    file_count: int = 0
    reverts: str | None = None
    """The hash of the commit that it undoes, perhaps cut short."""
    reverted_by: str | None = None
    snippet: str = ""

    @property
    def short(self) -> str:
        return self.hash[:10]

    @property
    def date(self) -> datetime:
        return datetime.fromtimestamp(self.time, UTC)

    @property
    def text(self) -> str:
        return f"{self.title}\n{self.body}"

    @property
    def badges(self) -> list[str]:
        """The words that stand beside its title, so that nobody takes it for a memory."""
        words = [f"commit {self.short}", f"{local(self.date):%Y-%m-%d}", self.author]
        return [*filter(None, words), *([f"reverted by {self.reverted_by[:10]}"] if self.reverted_by else [])]

    def to_json(self) -> dict[str, Any]:
        row: dict[str, Any] = {
            "commit": self.hash,
            "title": self.title,
            "snippet": self.snippet,
            "author": self.author,
            "date": iso(self.date),
            "files": list(self.files[:_SHOWN_FILES]),
        }
        optional = {"files_omitted": max(0, self.file_count - _SHOWN_FILES), "reverted_by": self.reverted_by}
        return row | {name: value for name, value in optional.items() if value}


class Commits(NamedTuple):
    """Commits that were asked for, and what the history lacks."""

    commits: tuple[Commit, ...] = ()
    notes: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        reply: dict[str, Any] = {"history": [each.to_json() for each in self.commits]}
        return reply | ({"notes": list(self.notes)} if self.notes else {})
