"""CodeTour's tours: each step is a note, anchored where the tour stops."""

import json
import re
from dataclasses import replace
from typing import Any

from postil.markdown import prose
from postil.model.anchor import Anchor
from postil.model.memory import CheckLevel, Memory, Sensitivity
from postil.model.problem import Problem, Severity
from postil.sources import tour_patterns
from postil.sources.document import SourceFile
from postil.sources.sensitivity import stated

_KEY = re.compile(r'"description"\s*:')


def read(source: SourceFile) -> list[Memory]:
    try:
        tour = json.loads(source.text, strict=False)
        steps = [dict(each) for each in tour["steps"]]
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        message = "This is not a tour with a list of `steps`, so it was read as plain text. Correct its JSON."
        problem = Problem(source.path, getattr(error, "lineno", 1), Severity.WARNING, "source", message)
        level = Sensitivity.SECRET if '"sensitivity"' in source.text.lower() else source.parsed.sensitivity
        return [source.memory(problems=(problem,), sensitivity=level)]
    name = _text(tour, "title") or source.spoken_name
    whole = source.memory(topic=name, check=CheckLevel.OFF)
    lines = _description_lines(source.text)
    memories = []
    for number, step in enumerate(steps, 1):
        body = _text(step, "description")
        heading = next(prose.headings(body), None)
        title = _text(step, "title") or (heading.text if heading else f"{name}, step {number}")
        memories.append(
            replace(
                whole,
                id=f"{source.path}#{number}",
                title=title[:400],
                body=f"{body}\n",
                summary=(_text(tour, "description") or None) if number == 1 else None,
                anchors=_anchors(source, step, current=not tour.get("ref")),
                sensitivity=stated(tour, step) or whole.sensitivity,
                extra={"tour": name, "step": number},
                body_line=lines[number - 1] if len(lines) == len(steps) else 1,
            )
        )
    return memories


def _text(row: dict[str, Any], name: str) -> str:
    value = row.get(name)
    return value.strip() if isinstance(value, str) else ""


def _anchors(source: SourceFile, step: dict[str, Any], *, current: bool) -> tuple[Anchor, ...]:
    """The lines of a tour that was recorded at some `ref` say nothing of the file today."""
    names = (_text(step, name).removeprefix("./") for name in ("file", "directory"))
    file, folder = (name and tour_patterns.target(source.root, source.path, name) for name in names)
    pattern = _text(step, "pattern") if file and not (current and step.get("line")) else ""
    if pattern and (found := tour_patterns.line_of(source.root, file, pattern)):
        return (Anchor(f"{file}:{found}"),)
    match step if file and current else None:
        case {"selection": {"start": {"line": int(first)}, "end": {"line": int(last)}}} if 0 < first < last:
            file += f":{first}-{last}"
        case {"line": int(line)} | {"selection": {"start": {"line": int(line)}}} if line > 0:
            file += f":{line}"
    return (Anchor(file or folder),) if file or folder.strip("./") else ()


def _description_lines(text: str) -> list[int]:
    """Find the line of each step's description, so that opening a step lands on it.

    The tour's own stands further left.
    """
    keys = [
        (row, found.start()) for row, each in enumerate(text.split("\n"), 1) if (found := _KEY.search(each))
    ]
    deepest = max((column for _, column in keys), default=0)
    return [row for row, column in keys if column == deepest]
