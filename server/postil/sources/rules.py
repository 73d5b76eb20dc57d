"""Agents' rules: `AGENTS.md`, `CLAUDE.md`, and the rule files of Cursor, Copilot, Claude and their kin."""

from typing import Any

from postil.markdown import prose
from postil.model import values
from postil.model.anchor import Anchor
from postil.model.memory import CheckLevel, Memory
from postil.sources.document import SourceFile

_GLOB_FIELDS = ("globs", "applyto", "paths", "filematchpattern")


def read(source: SourceFile) -> list[Memory]:
    whole_folder = f"/{source.path}".endswith(source.format.files)
    # A `CLAUDE.md` that only includes `AGENTS.md` says nothing of its own.
    if source.has_no_text and not source.fields.get("description"):
        return []
    # Globs start from the folder that holds the tool's own.
    base, hidden, _ = f"/{source.path}".partition("/.")
    base = base.lstrip("/") if hidden else source.folder if whole_folder else ""
    base = source.format.applies_to or base
    globs = [glob for name in _GLOB_FIELDS for glob in _globs(source.fields.get(name))]
    if base:
        globs = [f"{base}/{glob if '/' in glob else f'**/{glob}'}" for glob in globs] or [f"{base}/**"]
    anchors = (*source.parsed.anchors, *(Anchor(glob) for glob in dict.fromkeys(globs)))
    title = source.typed("title") or _title(source) or (source.path if whole_folder else source.spoken_name)
    return [source.memory(title=title, anchors=anchors, check=source.parsed.check or CheckLevel.OFF)]


def _title(source: SourceFile) -> str | None:
    """Rule files often have no title, or only their own file's name for one."""
    heading = None if source.heading == source.name else source.heading
    clear = heading and source.sole_heading and source.parsed.body.lstrip().startswith("#")
    return heading if clear else prose.first_line(source.typed("description")) or heading


def _globs(value: Any) -> list[str]:
    """A list, or one text with commas. Those that exclude (`!x`) are dropped: an anchor cannot."""
    texts = (each for each in values.items(value) if isinstance(each, str))
    lines = (each[1:-1] if each.startswith("[") and each.endswith("]") else each for each in texts)
    globs = (
        part.strip("\"' ") for line in lines for row in line.splitlines() for part in values.patterns(row)
    )
    return [glob.removeprefix("./").lstrip("/") for glob in globs if glob.strip("./") and glob[0] != "!"]
