"""Architecture decision records: MADR, Nygard's, log4brains', and those with a table on top."""

import posixpath
import re
import textwrap
from dataclasses import replace
from datetime import datetime
from urllib.parse import unquote

from postil.model import values
from postil.model.memory import Memory, Status
from postil.model.stated_status import STATED_STATUS
from postil.sources import decision_status, formats
from postil.sources.dates import dates_in
from postil.sources.decision_fields import statements
from postil.sources.document import SourceFile

_LINK = re.compile(r"\[([^\[\]]*)\]\(<?([^()#>]*)[^()]*\)")
_FILE = re.compile(
    rf"(?i)[^:]+{formats.SUFFIX}|"
    r"(?:[^:]*/)?(?:[a-z]+-){0,2}(?:adr-?\d|\d{3})[\d-]{0,12}[-_][^\W\d][\w-]*/?"
)
_NUMBER = re.compile(r"(?i)(?:\badr\W{0,2}(?:[a-z]+-)?|^\W*|(?<![\w.:/-])(?=0))(\d{1,4})\b(?![.-]\d)")
_BARE_SUCCESSOR = re.compile(r"(?i)\W*super[sc]e+ded\W*?((?:\[\]\(|ADR\W?\d).*)")
"""Without "by". Only where it opens the status: further on, it may say what this record superseded."""
_OF_ANOTHER = re.compile(r"(?i)(?:\bwhich|\bthat|\badr\W?0*(\d+)) (?:is|was|has been) $")


def read(source: SourceFile) -> list[Memory]:
    in_own_folder = re.match(r"(?i)(?:adr\W?)?\d", source.folder.rpartition("/")[2])
    if source.is_template or source.is_blank or (source.is_index and not in_own_folder):
        return []
    said = statements(source)
    lines = [_sentences(line) for line in said.get("status", ())]
    status = [sentence for line in lines for sentence in line]
    replacing, replaced_by = (
        [sentence for line in said.get(label, ()) for sentence in _sentences(line)]
        for label in ("supersedes", "superseded by")
    )
    older = _named(replacing, status, decision_status.PREDECESSOR, source)
    newer = _named(replaced_by, status, decision_status.SUCCESSOR, source)
    if not newer and status and (bare := _BARE_SUCCESSOR.match(status[0])):
        newer = _named([bare[1]], [], decision_status.SUCCESSOR, source)
    replaced = newer or any(
        not decision_status.NOTHING.fullmatch(each) and not decision_status.is_partial(each)
        for each in replaced_by[:1]
    )
    memory = source.memory(
        status=Status.OBSOLETE if replaced else decision_status.status(lines),
        replaced_by=newer[0] if newer else None,
        supersedes=older,
        created=source.parsed.created or _created(source, said),
        tags=source.parsed.tags or values.words(said.get("tags", [])[:1]),
    )
    if not replaced and decision_status.is_unread(status):
        typed = textwrap.shorten(_LINK.sub(r"\1", said["status"][0]).strip("-*+_ "), 40, placeholder="…")
        memory = replace(memory, extra={**memory.extra, STATED_STATUS: typed})
    return [memory]


def _sentences(line: str) -> list[str]:
    """A link's text is another record's title, whose words say nothing of this one."""

    def bare(link: re.Match[str]) -> str:
        target = link[2].strip().partition(' "')[0].rstrip("/")
        target = target.rpartition("/")[2] if "://" in target else target
        number = _NUMBER.search(link[1])
        return f"ADR-{number[1]}" if number and not _FILE.fullmatch(target) else f"[]({target or '.'})"

    return decision_status.sentences(_LINK.sub(bare, line))


def _named(
    labelled: list[str], status: list[str], phrase: re.Pattern[str], source: SourceFile
) -> tuple[str, ...]:
    """The records named under a label, or after a phrase in the status. One named "in part" anywhere stands."""
    claims = [(sentence, sentence) for sentence in labelled]
    for sentence in status:
        if found := phrase.search(sentence):
            subject = _OF_ANOTHER.search(sentence[: found.start()])
            if not subject or subject[1] == formats.record_number(source.path):
                claims.append((sentence, found[1]))
    wholly: dict[str, tuple[str, bool]] = {}
    for sentence, names in claims:
        for name in () if decision_status.NOTHING.fullmatch(names) else _references(names, source.folder):
            key = formats.record_number(name) or name
            first, whole = wholly.get(key, (name, True))
            wholly[key] = first, whole and not decision_status.is_partial(sentence)
    return tuple(name for name, whole in wholly.values() if whole)


def _references(text: str, folder: str) -> list[str]:
    """Find the records named by link, file name or number, from the text alone: the caller may not be allowed to
    see them.
    """
    links = [unquote(target) for _, target in _LINK.findall(text)]
    words = [each.rstrip(".") for each in re.findall(r"[\w./-]{4,}", _LINK.sub("", text))]
    paths = [posixpath.normpath(posixpath.join(folder, each)) for each in links if _FILE.fullmatch(each)]
    if found := paths + [each.lstrip("./") for each in words if _FILE.fullmatch(each)]:
        return found
    # A bare number in a sentence may be a version or a year.
    text = _LINK.sub("link", text)
    bare = re.fullmatch(r"[\W\d]*(?:and[\W\d]*)?", text)
    if numbers := re.findall(r"(?<![\d-])\d{1,9}(?![\d-])", text) if bare else _NUMBER.findall(text):
        return [f"ADR-{each}" for each in numbers]
    return re.findall(r"^\W*(\w+(?:-\w+)+)\W*$", text)


def _created(source: SourceFile, said: dict[str, list[str]]) -> datetime | None:
    """The date that it states, else that in its name, else the earliest of its changelog."""
    stated = dates_in([*said.get("date", ()), source.stem[:10], source.stem[:8]])
    return stated[0] if stated else min(dates_in(said.get("changelog", [])), default=None)
