"""The places in a body that a link's `#heading` can name: headings, `^block` ids and HTML ids."""

import re
from functools import lru_cache
from typing import NamedTuple

from postil.markdown import blocks, prose
from postil.markdown.names import folded, letters

_OWN_ID = r"\s*\{:?\s*#([\w.:-]+)[^{}\n]*\}"
_MARKED = (
    rf"""(?m)(?<![^\s\])])(\^[\w-]+)[ \t]*$|<\w[^<>]{{0,300}}?\s(?:id|name)=["']?([^"'\s<>]+)|{_OWN_ID[3:]}"""
)


class Section(NamedTuple):
    """Rows count from 0 at the start of the body. A block or an HTML id has level 0."""

    name: str
    row: int
    level: int = 0


@lru_cache(maxsize=64)
def sections(body: str) -> list[Section]:
    found = [Section(_plain(text), row, level) for row, level, text in blocks.headings(body)]
    row = position = 0
    for mark in re.finditer(_MARKED, prose.without_fences(body)):
        row, position = row + body.count("\n", position, mark.start()), mark.start()
        found.append(Section(mark[mark.lastindex or 0], row))
    return found


def _plain(heading: str) -> str:
    """Return a heading as it reads, without the targets of its links, its HTML and its ids."""
    text = re.sub(
        rf"{_OWN_ID}|\s\^[\w-]+$|</?(?:a|span|img|sup|kbd|code|b|i|em|br)\b[^<>]*>", "", heading[:400]
    )
    return re.sub(r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1", text).strip()


def slug(heading: str) -> str:
    """Return the name by which GitHub links to a heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def find(body: str, heading: str) -> Section | None:
    """Find a section by its text or by any tool's slug. `Steps#Drain` is a heading below another."""
    known = sections(body)
    wanted = folded(heading).strip().removeprefix("user-content-")
    if wanted.startswith("^"):
        block = re.split(r"[,:]", wanted)[0]
        return next((each for each in known if folded(each.name) == block), None)
    if found := _named(known, wanted):
        return found[0]
    if repeated := re.fullmatch(r"(.+)[-_](\d{1,3})", wanted):  # The second `Steps` is `steps-1`.
        return next(iter(_named(known, repeated[1])[int(repeated[2]) :]), None)
    if passage := re.fullmatch(r"(.+?)(?:,\d+(?::#.*)?|:#.*)", wanted):  # Dendron's `first,1:#last`.
        return find(body, passage[1])
    section = None
    for part in wanted.split("#"):
        below = [each for each in known if not section or each.row > section.row]
        if not (section := next(iter(_named(below, part)), None)):
            break
    return section


def _named(known: list[Section], wanted: str) -> list[Section]:
    exact = [each for each in known if wanted in (folded(each.name), slug(each.name))]
    rough = letters(wanted)
    return exact or [each for each in known if rough and letters(each.name) == rough]


def text_of(body: str, section: Section) -> str:
    """Return a section's text: up to the next heading of its rank, or for a block its paragraph."""
    rows = body.split("\n")
    if not section.level:
        above = "\n".join(rows[: section.row + 1])
        return above.rpartition("\n\n")[2]
    ends = (each.row for each in sections(body) if each.row > section.row and 0 < each.level <= section.level)
    return "\n".join(rows[section.row : next(ends, None)])
