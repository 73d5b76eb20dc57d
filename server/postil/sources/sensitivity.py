"""The sensitivity that another tool's row states, read as front matter's is."""

import json
from collections.abc import Mapping
from functools import cache

from postil.markdown.parse import parse
from postil.model import values
from postil.model.memory import Sensitivity


def stated(*rows: object) -> Sensitivity | None:
    """The highest that any of them names. One that cannot be read is secret."""
    levels = [
        _level(value)
        for row in rows
        if isinstance(row, Mapping)
        for name, value in row.items()
        if value not in (None, "") and _means_sensitivity(str(name))
    ]
    return max(levels, key=list(Sensitivity).index, default=None)


def _level(value: object) -> Sensitivity:
    try:
        return values.choice(Sensitivity, value)
    except ValueError:
        return Sensitivity.SECRET


@cache
def _means_sensitivity(name: str) -> bool:
    """Say whether a key is `sensitivity`, in any case or misspelt."""
    return parse(f"---\n{json.dumps(name)}: x\n---\n").sensitivity is Sensitivity.SECRET
