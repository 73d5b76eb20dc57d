"""The title of a memory that states none."""

import re

from postil.markdown import prose
from postil.model.file_paths import without_suffix

_SECTIONS = frozenset(
    """symptom symptoms context background summary overview introduction description problem issue cause impact
    status meaning goal purpose steps prerequisites notes details decision solution fix workaround tl;dr why what
    """.split()
) | {"what happened", "root cause", "problem statement"}
"""Headings that open a part of a note, and say nothing of what it is about."""
_NAMELESS = frozenset(("readme", "index", "memory", "untitled", "note", "notes"))


def implied(body: str, summary: str | None, file_name: str) -> str:
    """Return the first heading, or without one the first line. The file's name comes before a section's heading."""
    headings = prose.headings(body)
    first, spaced = next(headings, None), spaced_name(file_name)
    if first is None:
        return spaced or prose.first_line(summary or body) or without_suffix(file_name)
    is_section = first.text.casefold().strip(" :*?") in _SECTIONS
    if spaced and first.level > 1 and not is_section:
        is_section = bool(body[: first.start].strip()) or any(each.level <= first.level for each in headings)
    return (is_section and (spaced or _spoken(file_name, first.text))) or first.text[:400]


def spaced_name(path: str) -> str:
    """Return a file's name if it was written as a title is, with spaces, as in Obsidian."""
    name = re.sub(r"(?i)\.md$", "", re.split(r"[/\\]", path)[-1]) if " " in path else ""
    return name if " " in name and not re.fullmatch(r"(?i)untitled \d+|[\d\W]+", name) else ""


def _spoken(file_name: str, heading: str) -> str:
    """Return a name such as `disk-full.md` in words, or nothing if it says no more than the heading."""
    name = re.sub(r"[-_]+(?!\d\d\b)", " ", re.sub(r"(?i)\.md$", "", file_name)).strip()
    words = {word for word in name.casefold().split() if word.isalpha()}
    return name[:1].upper() + name[1:] if words - _NAMELESS - set(heading.casefold().split()) else ""
