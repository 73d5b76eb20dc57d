"""A memory's tags: those of its front matter, and `#inline` ones. `infra/redis` lies below `infra`."""

import re

from postil.markdown import prose
from postil.model.memory import Memory

# The sign comes first, so that the search can skip to it.
_TAG = r"#(?<!\S#)(\w[\w/-]{0,99}+)(?!\.\w)"
_COLOUR = r"(?i)[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8}"
_NO_COLOURS = frozenset("2fa add b2b b2c bad cafe db2 dba dead decade e2e ec2 facade face feed".split())


def inline(body: str) -> list[str]:
    """Return the `#tags` in a text. Numbers of issues, colours, code and the headings of links are none."""
    if not re.search(_TAG, body):
        return []
    text = re.sub(r"\[\[[^\[\]\n]{1,600}\]\]", "\0", prose.without_code(body))
    found = (each.rstrip("/-") for each in re.findall(_TAG, text))
    return [*dict.fromkeys(each for each in found if _is_word(each))]


def _is_word(tag: str) -> bool:
    return any(map(str.isalpha, tag)) and (tag.lower() in _NO_COLOURS or not re.fullmatch(_COLOUR, tag))


def of(memory: Memory) -> list[str]:
    """Return a memory's tags of both sorts, as typed."""
    return [*dict.fromkeys((*memory.tags, *inline(memory.body)))]


def with_parents(memory: Memory) -> set[str]:
    """Return every tag that finds the memory, in lower case: its own, and those that they lie below."""
    own = {tag.casefold() for tag in of(memory)}
    return own | {tag[:at] for tag in own if "/" in tag for at, mark in enumerate(tag) if mark == "/" and at}
