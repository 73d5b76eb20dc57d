"""What is wrong with a memory's links: dead ones, ambiguous ones, and those that a rename left behind."""

import os
import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cached_property

from postil.editing.respelling import edits_for, heading_for, respelt
from postil.library.linking import lines_of
from postil.markdown import names, sections, spans
from postil.model.file_paths import is_markdown
from postil.model.links import Form, Link, Target, Way
from postil.model.memory import Memory, Scope
from postil.model.problem import Fix, Problem, Severity
from postil.review.catalog import Catalog
from postil.review.moved_links import Mend

CODES = ("dead-link", "dead-heading", "ambiguous-link", "moved-link")
"""The first sentence of such a problem's message names the link, and nothing that another file decides."""

_OTHER_SYNTAX = (
    r"(?i)\[\[(?: .*|_?TOC_?|_TOSP_|:\w+:|\d{1,4}|[\d.-]+(?:, *[\d.-]+)+|[\"'].*[\"']|\w+://.*)\]\]"
)
"""Shell tests, tables of contents, character classes, citations and nested lists."""
_MOST_FAULTS = 200
"""Of one file's links, besides those that `--fix` can mend. A dead link is sought in every place that it may mean."""
_TOO_MANY = f"Links are not checked from here on. Mend the {_MOST_FAULTS} above first."

_Fault = tuple[str, str, Fix | None]
"""A problem's code, message and fix."""


class LinkInspection:
    """Follows each link of one memory. `text` is its whole file, with `\\n` for every line end."""

    def __init__(self, memory: Memory, text: str, catalog: Catalog) -> None:
        self._memory, self._text, self._catalog = memory, text, catalog

    def problems(self) -> Iterator[Problem]:
        line, counted = 1, 0
        for link, (code, message, fix), _ in self._faulty:
            line, counted = line + self._text.count("\n", counted, link.start), link.start
            yield Problem(self._memory.path, line, Severity.WARNING, code, message, fix=fix)

    def mends(self) -> list[Mend]:
        """Return the links that a rename left behind, each with its new target."""
        return [mend for _, _, mend in self._faulty if mend]

    def edits(self) -> list[tuple[int, int, str]]:
        """Return the splices of the text that carry out the mends."""
        return edits_for([(each.link, each.spelling) for each in self.mends()], self._links)

    @cached_property
    def _links(self) -> list[Link]:
        return spans.links_in(self._text, self._memory)

    @cached_property
    def _faulty(self) -> list[tuple[Link, _Fault, Mend | None]]:
        """Return each link that has a problem, with its mend if it has one."""
        memory, catalog, unmended = self._memory, self._catalog, 0
        found: list[tuple[Link, _Fault, Mend | None]] = []
        for link in self._links:
            is_shell = link.form is Form.WIKI and self._text.startswith("[[ ", link.extent[0])
            if link.form is Form.REFERENCE or is_shell:
                continue
            target = catalog.resolver.resolve(link, memory)
            # A shared memory's other readers do not have this user's personal ones.
            shared = tuple(each for each in target.memories if each.scope.reach or not memory.scope.reach)
            target = target._replace(memories=shared)
            mend = catalog.moved_links.mend(link, target, memory, catalog.resolver, catalog.files)
            if not (fault := self._fault(link, target, mend)):
                continue
            if (unmended := unmended + (not mend)) > _MOST_FAULTS:
                return [*found, (link, ("dead-link", _TOO_MANY, None), None)]
            found.append((link, fault, mend))
        return found

    def _fault(self, link: Link, target: Target, mend: Mend | None) -> _Fault | None:
        shown = self._catalog.files.shown
        if mend:
            remedy = f"Since a rename, {shown(mend.file)} is '{mend.spelling}' from here. Run `postil check --fix`."
            if target.places:
                return (
                    "moved-link",
                    f"'{link.target}' is out of date. {remedy}",
                    self._fix(mend.link, mend.spelling),
                )
            return "dead-link", f"{self._dead(link)} {remedy}", self._fix(mend.link, mend.spelling)
        if target.only:
            # A definition is checked on its own line. Tools make badges of HTML links that lead nowhere.
            is_html = not link.target and self._text[link.extent[0]] == "<"
            return (
                None
                if target.way is Way.DEFINITION or is_html or lines_of(target, self._catalog.files)
                else self._dead_heading(target)
            )
        if target.places:
            if len({each.ref for each in target.memories}) == 1:
                return None  # That is `duplicate-id`.
            paths = ", ".join(map(shown, target.places[:5])) + ", and more" * (len(target.places) > 5)
            message = f"'{link.target}' is ambiguous. It could mean {paths}. Give an id or a longer path."
            return "ambiguous-link", message, None
        # Only those who have joined a team can tell what it holds.
        if target.way is Way.UNKNOWN or link.target.startswith(f"{Scope.TEAM}:") or link.definition:
            return None
        if re.fullmatch(_OTHER_SYNTAX, self._text[slice(*link.extent)]) or self._is_subscript(link):
            return None
        meant = self._nearest(link := target.link)
        remedy = f"Did you mean '{meant}'?" if meant else "Correct the name or remove it."
        return "dead-link", f"{self._dead(link)} {remedy}", self._fix(link, meant) if meant else None

    def _is_subscript(self, link: Link) -> bool:
        """Say whether the brackets follow a word: in R and pandas, `rows[[name]]` picks a column."""
        before = self._text[link.extent[0] - 1 : link.extent[0]]
        return link.form is Form.WIKI and before.isascii() and before.isalnum()

    def _dead(self, link: Link) -> str:
        is_file = re.search(r"\.[A-Za-z]\w{0,4}$", link.target) and not is_markdown(link.target)
        if link.form is Form.MARKDOWN or (is_file and link.form is Form.WIKI):
            return f"There is no file '{link.target}'."
        return f"No {'shared ' * bool(self._memory.scope.reach)}memory is called '{link.target}'."

    def _nearest(self, link: Link) -> str | None:
        """Return the spelling of a memory or file that the dead link may have meant."""
        memory, catalog = self._memory, self._catalog
        name = names.file_name(link.target)
        titled = {each.id for each in catalog.resolver.known.labelled(names.label(link.target))}
        if link.form is Form.FIELD and len(titled) == 1:
            return titled.pop()
        if (
            link.form is not Form.MARKDOWN
            and "/" not in link.target
            and (near := catalog.nearest(link.target, memory))
        ):
            return near
        if link.form is Form.FIELD or not catalog.may_suggest():
            return None
        beside = os.path.dirname(memory.file)
        for folder in dict.fromkeys((catalog.files.home(memory), str(catalog.root or beside))):
            listed = catalog.files.listing(folder)
            alike = [each for each in listed if each[:1] == name[:1] and abs(len(each) - len(name)) < 4]
            for each in get_close_matches(name, alike, 1, 0.85):
                if len(listed[each]) == 1 and listed[each][0] != memory.file:
                    way = Way.PATH if link.form is Form.MARKDOWN else Way.NAME
                    was = Target(link, way, files=(os.path.join(beside, link.target),), base=beside)
                    return respelt(was, memory, catalog.resolver, memory, listed[each][0])
        return None

    def _dead_heading(self, target: Target) -> _Fault:
        link, files, file = target.link, self._catalog.files, target.places[0]
        noun = "heading" if is_markdown(file) else "line or symbol"
        if not self._catalog.may_suggest():
            known = []
        elif is_markdown(file):
            body = target.memories[0].body if target.memories else files.text(file)
            known = [each.name for each in sections.sections(body) if each.level]
        else:
            known = [each.name for each in files.code.symbols(files.shown(file))]
        by_folded = {names.letters(each): each for each in known[:500]}
        near = get_close_matches(names.letters(link.heading), by_folded, 1, 0.75)
        fix, remedy = None, "Correct what follows the `#`, or remove it."
        if near:
            meant = heading_for(link, by_folded[near[0]]) if is_markdown(file) else by_folded[near[0]]
            fix = Fix(f"Change to #{meant}", f"{link.target}#{link.heading}", f"{link.target}#{meant}")
            remedy = f"Did you mean '#{meant}'?"
        where = f"'{link.target}'" if link.target else "This file"
        return "dead-heading", f"{where} has no {noun} '{link.heading}'. {remedy}", fix

    def _fix(self, link: Link, target: str) -> Fix:
        """Return the fix for a link. The characters around its target tell that from the same word elsewhere."""
        before = after = ""
        if link.form is not Form.FIELD:
            before = self._text[max(0, link.start - 2) : link.start].rpartition("\n")[2]
            after = self._text[link.end : link.end + 1].strip()
        return Fix(f"Change to {target}", before + link.target + after, before + target + after)
