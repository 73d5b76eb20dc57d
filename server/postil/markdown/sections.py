"""The places in a body that a link's `#heading` can name: headings, `^block` ids and HTML ids."""

import re
from functools import lru_cache
from itertools import islice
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
    wanted = folded(heading).strip().removeprefix("user-content-")
    if wanted.startswith("^"):
        return next(iter(_by_name(body)[0].get(re.split(r"[,:]", wanted)[0], ())), None)
    if found := _named(body, wanted):
        return found[0]
    if repeated := re.fullmatch(r"(.+)[-_](\d{1,3})", wanted):  # The second `Steps` is `steps-1`.
        return next(islice(_named(body, repeated[1]), int(repeated[2]), None), None)
    if passage := re.fullmatch(r"(.+?)(?:,\d+(?::#.*)?|:#.*)", wanted):  # Dendron's `first,1:#last`.
        return find(body, passage[1])
    section = None
    for part in wanted.split("#"):
        named = _named(body, part, section.row if section else -1)
        if not (section := named[0] if named else None):
            break
    return section


def _named(body: str, wanted: str, below: int = -1) -> list[Section]:
    """Return the sections below a row that have this name or slug, or failing that its letters."""
    for table, key in zip(_by_name(body), (wanted, letters(wanted)), strict=True):
        found = table.get(key, [])
        if found := found if below < 0 else [each for each in found if each.row > below]:
            return found
    return []


@lru_cache(maxsize=64)
def _by_name(body: str) -> tuple[dict[str, list[Section]], dict[str, list[Section]]]:
    """Return the sections by their folded names and their slugs, and by their letters alone."""
    exact, rough = dict[str, list[Section]](), dict[str, list[Section]]()
    for each in sections(body):
        for name in {folded(each.name), slug(each.name)}:
            exact.setdefault(name, []).append(each)
        if name := letters(each.name):
            rough.setdefault(name, []).append(each)
    return exact, rough


def text_of(body: str, section: Section) -> str:
    """Return a section's text: up to the next heading of its rank, or for a block its paragraph."""
    rows = body.split("\n")
    if not section.level:
        above = "\n".join(rows[: section.row + 1])
        return above.rpartition("\n\n")[2]
    ends = (each.row for each in sections(body) if each.row > section.row and 0 < each.level <= section.level)
    return "\n".join(rows[section.row : next(ends, None)])
