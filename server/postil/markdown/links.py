"""The links in a text, in every form that Obsidian, Foam, zk and GitHub know. Code and comments hold none."""

import re
from collections.abc import Iterator

from postil.markdown import prose
from postil.model.links import Form, Link
from postil.model.memory import Memory

WIKI = r"\[\[([^\[\]\n|#]{0,300}?)(?:#([^\[\]\n|]{0,300}?))?(?:\\?\|([^\[\]\n]{0,300}))?\]\]"
_TITLE = r"""(?:\s{1,9}(?:"[^"\n]{0,400}"|'[^\n]{0,400}?'|\([^()\n]{0,400}\)|=\d*x\d*))?[ \t]*+"""
_ELSEWHERE = r"(?![A-Za-z][A-Za-z0-9+-]{1,30}:(?!\d)|//)"
_TARGET = r"(?:<{0}([^<>\n]{{1,600}})>|{0}(?!<)((?:[^\s()\\]|\\.|\([^\s()]{{0,200}}\)){{1,600}}+))"
_INLINE = rf"\]\([ \t]*+{_TARGET.format(_ELSEWHERE)}{_TITLE}\)"
_ANY_INLINE = rf"\]\({_TARGET.format('')}{_TITLE}\)"
_DEFINITION = rf"(?m)^ {{0,3}}\[(?!\^)([^\[\]\n]{{1,300}})\]:[ \t]*+{_TARGET.format(_ELSEWHERE)}{_TITLE}$"
_ATTRIBUTE = r"<(?:a|img|video|audio|source)\s[^<>]{0,400}?(?<![\w:-])(?:href|src)="
_HTML = rf"""{_ATTRIBUTE}(["']){_ELSEWHERE}([^"'<>\n]{{1,600}})\1"""
_REFERENCE = r"(?<![\[\\])\[([^\[\]\n]{1,300})\](?:\[([^\[\]\n]{0,300})\])?(?![(:\]])"
_SIGNS = (("[[", WIKI), ("](", _INLINE), ("]:", _DEFINITION), ("href=", _HTML), ("src=", _HTML))
_LONGEST_LABEL, _MOST_BRACKETS = 500, 12


def links(text: str, start: int = 0) -> list[Link]:
    """Return the links of the body that begins at `start`, in order. Links to the web are left out."""
    body = text[start:]
    # Most bodies have none, and are spared the search for code.
    if not any(sign in body and re.search(pattern, body) for sign, pattern in _SIGNS):
        return []
    masked = "\n" * start + prose.without_code(body)
    definitions = [
        _markdown(text, found, found.span())._replace(
            label=text[slice(*found.span(1))], label_start=found.start(1)
        )
        for found in (re.finditer(_DEFINITION, masked) if "]:" in body else ())
    ]
    defined = {_folded(each.label): each for each in reversed(definitions)}
    found = [*_wiki(text, masked, defined), *_inline(text, masked), *_references(text, masked, defined)]
    used = {each.definition for each in found}
    # `[TODO]: later` defines nothing that anyone follows.
    found += (each for each in definitions if each in used or re.search(r"[./]\w", each.target))
    if "<" in body:
        found += (_markdown(text, each, each.span()) for each in re.finditer(_HTML, masked))
    return sorted((each for each in found if each.target or each.heading), key=lambda each: each.start)


def in_values(text: str, start: int, end: int) -> Iterator[Link]:
    """Yield the `"[[links]]"` among front-matter values. Without the quotes, YAML reads them as lists."""
    for found in re.compile(rf"""(?<=["']){WIKI}(?=["'])""").finditer(text, start, end):
        if found[1].strip():
            yield wiki_link(text, found)


def wiki_link(text: str, found: re.Match[str]) -> Link:
    """Make a link of a match of `WIKI`, which may have been found in a masked copy of `text`."""
    target, heading, label = (text[slice(*found.span(group))] for group in (1, 2, 3))
    start = found.start(1) + len(target) - len(target.lstrip())
    return Link(
        target.strip(),
        start,
        Form.WIKI,
        heading.rstrip(),
        found.start(2),
        found.span(),
        label,
        found.start(3),
    )


def _wiki(text: str, masked: str, defined: dict[str, Link]) -> Iterator[Link]:
    for found in re.finditer(WIKI, masked):
        is_label = re.compile(_ANY_INLINE).match(masked, found.end() - 1)  # `[[1]](https://...)`
        if not is_label and masked[found.start() - 1 : found.start()] != "\\":
            inner = text[found.start() + 2 : found.end() - 2]
            yield wiki_link(text, found)._replace(definition=defined.get(_folded(inner)))


def _inline(text: str, masked: str) -> Iterator[Link]:
    for found in re.finditer(_INLINE, masked):
        if (opening := _opening(masked, found.start())) is None:
            continue
        link = _markdown(text, found, (opening, found.end()))
        is_call = masked[opening - 1 : opening].isalnum() and re.fullmatch(r"[\w,]*", link.target)
        if not is_call or link.heading:  # `handlers[name](event)`
            yield link


def _opening(masked: str, closing: int) -> int | None:
    """Find the `[` that the `]` at `closing` closes, within its paragraph."""
    least = max(0, closing - _LONGEST_LABEL)
    least, depth, at = max(least, masked.rfind("\n\n", least, closing)), 0, closing
    for _ in range(_MOST_BRACKETS):
        if masked[at - 1 : at] != "\\":
            depth += 1 if masked[at] == "]" else -1
        if depth <= 0:
            return at if at < closing else None
        if (at := max(masked.rfind("[", least, at), masked.rfind("]", least, at))) < 0:
            break
    return None


def _markdown(text: str, found: re.Match[str], extent: tuple[int, int]) -> Link:
    """Make a link of a match in Markdown or HTML, whose last group is the target."""
    start, end = found.span(found.lastindex or 0)
    target, mark, heading = text[start:end].partition("#")
    angled = text[start - 1] == "<"
    after = start + len(target) + len(mark)
    return Link(target.partition("?")[0], start, Form.MARKDOWN, heading, after, extent, angled=angled)


def _references(text: str, masked: str, defined: dict[str, Link]) -> Iterator[Link]:
    for found in re.finditer(_REFERENCE, masked) if defined else ():
        start, end = found.span(2 if found[2] else 1)
        if definition := defined.get(_folded(text[start:end])):
            yield Link(text[start:end], start, Form.REFERENCE, extent=found.span(), definition=definition)


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())


def targets(memory: Memory) -> set[str]:
    """Return what a memory's links call their targets, in its body and in its front matter."""
    found = links(memory.body)
    if memory.extra and "[[" in (values := str([*memory.extra.values()])):
        found += in_values(values, 0, len(values))
    named = (name for each in found if each.form is not Form.REFERENCE for name in each.names)
    return {*memory.supersedes, memory.plan or "", memory.playbook or "", *named} - {""}
