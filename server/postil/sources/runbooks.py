"""Runbooks, as playbooks."""

import re

from postil.model.memory import Memory
from postil.sources import formats
from postil.sources.document import SourceFile

_ALERT = re.compile(r"[A-Za-z][a-z0-9]*(?:[A-Z][a-z0-9]*){2,}|[A-Z][a-z]+[A-Z][a-z]+")
_ENTRY = re.compile(r"\]\((?!\w+://|#)|\{\{[<%]")
"""A link to another page, or a site generator's list of them."""
_STEP = re.compile(r"(?im)^ {0,3}(?:(?:\d+[.)]|[-*+] \[[ x]\]|#+ (?:step )?\d+\W?) +(?![*_]*\[)\S|```|~~~)")
_LONGEST_INTRODUCTION = 300


def read(source: SourceFile) -> list[Memory]:
    if source.is_template or source.has_no_text or (source.is_index and _only_lists(source)):
        return []
    # A runbook is often named for the alert that sends people to it.
    alerts = [source.stem] if not source.stem.isupper() and _ALERT.fullmatch(source.stem) else []
    return [source.memory(symptoms=tuple(dict.fromkeys((*source.parsed.symptoms, *alerts))))]


def _only_lists(source: SourceFile) -> bool:
    """`runbooks/redis/README.md` is the runbook itself, however short, unless it only introduces others."""
    body = source.parsed.body
    if formats.of_folder(source.folder) is not None:
        return True
    if _STEP.search(body):
        return False
    rows = (row.strip() for row in body.splitlines() if not _ENTRY.search(row) and not row.startswith("#"))
    introduces = _ENTRY.search(body) or source.stem.lower() not in ("readme", "index")
    return len("".join(rows)) <= (_LONGEST_INTRODUCTION if introduces else 0)
