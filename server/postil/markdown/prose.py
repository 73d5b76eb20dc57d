"""A body's structure, by quick scans: code fences, headings and conflict markers.

Indexing runs these on every file, where a full Markdown parser would cost ten times as much.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FENCE = r"(?m)^[ \t>]{0,12}(?:[-*+] +|\d{1,3}[.)] +)?(`{3,}|~{3,})([^\n]*)"
_HEADING = r"(?m)^ {0,3}(#{1,6})[ \t]+(\S[^\n]*)"
_UNDERLINED = r"\s*([^\s#>*|`~<-][^\n]{0,200})\n {0,3}(?:={3,6}|={8,}|-{3,})[ \t]*(?:\n|\Z)"
# The backtick comes first, so that the search can skip to it.
CODE_SPAN = r"`(?<!``)([^`\n]{1,200})`(?!`)"
_INLINE_CODE = (
    r"(?<![`\\])(`{1,8}+)(?!`)(?:[^\n]|\n(?![ \t]*+(?:[\n#|]|[-*+] |\d+[.)] ))){1,1000}?(?<!`)\1(?!`)"
    r"|<!--(?s:.*?)(?:-->|\Z)|<(pre|code|script|style)\b[^<>]{0,200}>(?s:(?!<\2).){0,4000}?</\2>|\$\$[^$]{1,4000}\$\$"
    r"|%%(?<!\S%%)(?s:.{0,4000}?)%%"
)
_INDENTED_CODE = (
    r"(?m)^(?![-*+] |\d+[.)] |!!!|\?\?\?|===|:|<|\[\^)\S[^\n]*+\n(?:[ \t]*+\n)++"
    r"((?:(?: {4}|\t)(?![ \t]*+(?:[-*+]|\d+[.)]) )[^\n]*+\n*+)++)"
)
_TITLE_LENGTH = 100


class Heading(NamedTuple):
    level: int
    text: str
    start: int
    end: int


def without_fences(body: str) -> str:
    """The body with fenced code blanked out, so that offsets and line numbers still hold."""
    if "```" not in body and "~~~" not in body:
        return body
    parts: list[str] = []
    position, opened = 0, None
    for fence in re.finditer(_FENCE, body):
        if opened is None:
            if fence[1][0] == "~" or "`" not in fence[2]:
                parts.append(body[position : fence.start()])
                position, opened = fence.start(), fence[1]
        elif fence[1].startswith(opened) and not fence[2].strip():
            parts.append(_blank(body[position : fence.end()]))
            position, opened = fence.end(), None
    return "".join(parts) + (_blank(body[position:]) if opened else body[position:])


def without_code(body: str) -> str:
    """The body with code, formulas and comments masked by NUL characters, so that offsets still hold."""
    text = without_fences(body)
    if "\n\n    " in body or "\n\n\t" in body:
        text = re.sub(_INDENTED_CODE, lambda found: found[0].removesuffix(found[1]) + _blank(found[1]), text)
    return re.sub(_INLINE_CODE, lambda code: "\0" * len(code[0]), text)


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def headings(body: str) -> Iterator[Heading]:
    if underlined := re.match(_UNDERLINED, body[:1000]):
        yield Heading(1, underlined[1].strip(), underlined.start(1), underlined.end())
    for found in re.finditer(_HEADING, without_fences(body)):
        text = found[2].rstrip()
        unclosed = text.rstrip("#")
        yield Heading(len(found[1]), unclosed.rstrip() if unclosed.endswith(" ") else text, *found.span())


def first_line(body: str) -> str:
    """The opening of a text, short enough for a title."""
    found = re.search(r"(?m)^[ \t]{0,40}(?!<!--|```|~~~|[<=>]{7})(?:[-*>] +)?([^\s][^\n]{0,400})", body)
    line = found[1].strip() if found else ""
    if len(line) <= _TITLE_LENGTH:
        return line
    if sentence := re.match(rf".{{15,{_TITLE_LENGTH}}}?(?:[.!?](?= )|。)", line):
        return sentence[0].rstrip(".。")
    return line[:_TITLE_LENGTH].rsplit(" ", 1)[0].rstrip(",;:") + "…"


def below_title(body: str, title: str) -> str:
    """The body without the heading that repeats the title."""
    found = re.match(r"\s*#{1,6}[ \t]+([^\n]*)", body[:2000])
    return body[found.end() :] if found and found[1].strip() == title else body


def code_names(text: str) -> set[str]:
    """Identifiers named in backticks: `Store.refresh()` gives `Store.refresh` and `refresh`."""
    names: set[str] = set()
    for span in re.findall(CODE_SPAN, text) if "`" in text else ():
        if found := re.fullmatch(r"@?((?:[^\W\d]|\$)[\w$]*(?:(?:\.|::|#|->)[\w$]+)*)[?!]?(?:\(.*\))?", span):
            parts = re.split(r"\.|::|#|->", found[1])
            names |= {".".join(parts), parts[-1]}
    return names


def conflict_line(text: str) -> int | None:
    """The line of the first merge-conflict marker outside a code fence, or anywhere if Postil's merge left it."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return None
    found = re.search(r"(?m)^(?:<{7}(?: |$)|>{7} (?!>))", without_fences(text))
    found = found or re.search(r"(?m)^(?:<{7} yours|>{7} the team's)$", text)
    return text.count("\n", 0, found.start()) + 1 if found else None
