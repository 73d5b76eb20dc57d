"""A playbook's steps: the list items or the headings that hold its commands, section by section."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from postil.markdown.blocks import is_too_long
from postil.markdown.step_parts import Mark, parts
from postil.model.run import Block, Step

_OPENING = 7
"""The level of the text above the first heading."""
_LEAD_IN = r"\W*(?:(?:step|phase|part|appendix) \w+\W+|[\d.]+\W+)?(?:how to |steps to |to )?"
_UNDOING = r"roll(?:ing|ed)?[- ]?backs?|back(?:ing)?[- ]?out|undo(?:ing)?|revert(?:ing)?"
_TROUBLE = r"trouble-?shoot(?:ing)?"
_FAILURE = (
    r"fail(?:s|ed|ure|ures)?|wrong|errors?|problems?|breaks?|broken|(?:not|\w+n.t) (?:work|help|succeed)"
)
_OPTIONAL = re.compile(
    rf"(?i){_LEAD_IN}(?:(?:{_UNDOING}|{_TROUBLE}|optional|abort(?:ing)?)\b"
    rf"|(?:only )?(?:if|when|in case|on|should|what (?:to do )?if) (?:[\w']+ ){{0,4}}?(?:{_FAILURE})\b"
    rf"|(?!prepare|test|verify|plan|check|confirm|enable|disable)\w+ (?:and |& |/ )?(?:rollback|{_TROUBLE})\b"
    r"(?: (?:plan|procedure|steps|tips|guide)s?)?\W*$"
    r"|.*\((?:optional|only if|if needed|if necessary|rollback)\b)"
)
_BACKGROUND = re.compile(
    r"(?i)\W*(?:(?:additional|further|related|useful|more) \w+|notes?|references?|resources|links|see also"
    r"|background|history|changelog|contacts?|owners?|appendix.*|glossary|faq|license|table of contents)\W*"
)


class Outline(NamedTuple):
    steps: tuple[Step, ...] = ()
    doubts: tuple[tuple[int, str], ...] = ()
    """The lines at which a slip in the Markdown may hide commands, each with the remedy."""
    unrun: tuple[int, ...] = ()
    """The lines of commands that are never offered: those in quotes, and those for other shells."""


class _Section(NamedTuple):
    """A heading with the rows up to the next, of whatever level."""

    heading: Mark
    end: int
    above: tuple[Mark, ...]
    """The headings that it lies under, less the playbook's title."""
    is_title: bool
    groups: bool
    """Whether a deeper heading follows."""
    optional: Mark | None
    """The heading that makes it optional."""
    items: Sequence[Mark]
    blocks: Sequence[Block]

    @property
    def has_loose_blocks(self) -> bool:
        """Whether a command stands directly under the heading, before any item."""
        return bool(self.blocks) and (not self.items or self.blocks[0].line < self.items[0].row)


def steps(body: str, first_line: int = 1) -> list[Step]:
    """Lines count from `first_line`, which `Memory.body_line` turns into lines of the file."""
    return list(outline(body, first_line).steps)


def speaks_of_failure(prose: str) -> bool:
    """Say whether the words before a block offer it as a remedy, as "If that fails, undo it" does."""
    return bool(re.search(rf"(?i)\b(?:{_FAILURE}|{_UNDOING}|otherwise)\b", prose))


@lru_cache(maxsize=16)
def outline(body: str, first_line: int = 1) -> Outline:
    """Return the steps. Each shell block outside quotes and comments is in exactly one of them."""
    if is_too_long(body):
        return Outline()
    rows = body.replace("\r\n", "\n").replace("\r", " ").split("\n")
    marks, blocks, doubts, unrun = parts("\n".join(rows))
    sections = list(_sections([each for each in marks if not each.aside], blocks, len(rows)))
    result: list[Step] = []
    for section, mark, end in _chosen(sections, rows):
        text, line = "\n".join(rows[mark.row : end]).rstrip(), mark.row + first_line
        last = line + text.count("\n")
        own = tuple(
            each._replace(line=each.line + first_line, end=min(each.end + first_line, last))
            for each in _between(section.blocks, mark.row, end)
        )
        above = section.above if mark.level or section.is_title else (*section.above, section.heading)
        optional = bool(section.optional) or (bool(own) and all(each.optional for each in own))
        heading, group = above[-1].title if above else None, section.optional and section.optional.title
        result.append(Step(len(result) + 1, mark.title, line, last, text, own, heading, optional, group))
    if all(each.optional for each in result):  # Then they are the procedure, and no way out of one.
        result = [each._replace(optional=False, group=None) for each in result]
    placed = tuple((row + first_line, doubt) for row, doubt in doubts)
    return Outline(tuple(result), placed, tuple(row + first_line for row in unrun))


def title_among(headings: Sequence[Mark]) -> Mark | None:
    """Return the heading that names the whole playbook, if one does."""
    stands_alone = bool(headings) and all(each.level > headings[0].level for each in headings[1:])
    return headings[0] if stands_alone and (headings[0].level == 1 or len(headings) > 1) else None


def _between(blocks: Sequence[Block], start: int, end: int) -> Sequence[Block]:
    first, last = (bisect_left(blocks, row, key=lambda block: block.line) for row in (start, end))
    return blocks[first:last]


def _sections(marks: list[Mark], blocks: list[Block], length: int) -> Iterator[_Section]:
    headings, items = [each for each in marks if each.level], [each for each in marks if not each.level]
    title, opening = title_among(headings), Mark(0, "Commands", _OPENING)
    # In a playbook called "Roll back a release", rolling back is the procedure.
    purpose = [
        each
        for each in (_UNDOING, _TROUBLE)
        if title and re.match(rf"(?i){_LEAD_IN}(?:{each})\b", title.title)
    ]

    def is_optional(heading: Mark) -> bool:
        is_purpose = any(re.match(rf"(?i){_LEAD_IN}(?:{each})\b", heading.title) for each in purpose)
        return not is_purpose and bool(_OPTIONAL.match(heading.title))

    above: tuple[Mark, ...] = ()
    optional: Mark | None = None
    for heading, after in pairwise([opening, *headings, Mark(length, "")]):
        is_title = heading is title or heading is opening
        above = tuple(each for each in above if each.level < heading.level)
        if optional not in above:
            optional = heading if not is_title and is_optional(heading) else None
        first, last = (bisect_left(items, row, key=lambda item: item.row) for row in (heading.row, after.row))
        groups = after.level > heading.level
        own = _between(blocks, heading.row, after.row)
        yield _Section(heading, after.row, above, is_title, groups, optional, items[first:last], own)
        above = above if is_title else (*above, heading)


def _list_holds_commands(section: _Section) -> bool:
    """Say whether a block lies in an item, or between two items of one list."""
    for item, after in zip(section.items, [*section.items[1:], None], strict=False):
        goes_on = (
            after and (after.number != "1" or item.number == "1") and bool(after.number) == bool(item.number)
        )
        if _between(section.blocks, item.row, after.row if after and goes_on else item.end):
            return True
    return False


def _heading_holds_commands(section: _Section, rows: list[str]) -> bool:
    """Say whether a block stands directly under the heading, or after prose that follows a list without any."""
    if section.has_loose_blocks or not section.blocks or _list_holds_commands(section):
        return section.has_loose_blocks
    fence = section.blocks[0].line
    item = next(each for each in reversed(section.items) if each.row <= fence)
    return not item.number or any(row.strip() for row in rows[item.end : fence])


def _chosen(sections: list[_Section], rows: list[str]) -> Iterator[tuple[_Section, Mark, int]]:
    """Yield each step's section, its heading or item, and the row after it."""
    required = [each for each in sections if not each.optional]
    by_headings = any(_heading_holds_commands(each, rows) for each in required if not each.is_title)
    by_lists = not by_headings and any(each.items for each in required)
    has_commands = any(each.blocks for each in required)
    listed = False
    for section in sections:
        heading, items = section.heading, section.items
        itemised = bool(items) and (
            by_lists or _list_holds_commands(section) or (section.is_title and not section.blocks)
        )
        if itemised:
            if section.has_loose_blocks:
                yield section, heading, items[0].row
            for item, after in pairwise([*items, Mark(section.end, "")]):
                yield section, item, after.row
            listed = listed or (has_commands and not section.is_title and not section.optional)
        elif section.blocks:
            yield section, heading, section.end
        elif heading.level != _OPENING and not (section.is_title and len(sections) > 2):
            has_text = any(row.strip() for row in rows[heading.end : section.end])
            # Beside lists, a section of prose is a step once the procedure has begun under a heading.
            follows = section.optional or (listed and not _BACKGROUND.fullmatch(heading.title))
            if (has_text and follows) if by_lists else (has_text or not section.groups):
                yield section, heading, section.end
