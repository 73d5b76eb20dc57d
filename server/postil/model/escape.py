"""Memories are data: these make their text inert wherever it is shown."""

import re

# Control characters, and the direction overrides that can make text read as something else.
_UNSAFE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def visible(text: str) -> str:
    """Spell out control characters, so that text is safe for a terminal."""
    return re.sub(_UNSAFE, lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def without_colours(log: str) -> str:
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", log) if "\x1b" in log else log


def one_line(text: str) -> str:
    return " ".join(visible(text).split())


def inline(text: str) -> str:
    """Escape text for one line of Markdown, so that no markup, link, image or HTML takes effect."""
    return re.sub(r"[\\`*_\[\]<>|~&$#!]|:(?=//)|(?<=www)\.", r"\\\g<0>", one_line(text))


def fenced(text: str, language: str = "") -> str:
    """A Markdown code block that the text cannot close."""
    longest = max(map(len, re.findall(r"`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{visible(text).rstrip()}\n{fence}"
