"""What a memory takes over from those that are merged into it: anchors, tags, symptoms and links."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from postil.editing.respelling import respelt
from postil.library.links import Resolver
from postil.markdown import names, prose, spans, tags
from postil.model.links import Form, Link, Way
from postil.model.memory import Memory
from postil.review.audit import text_of

_ADDRESS = r"\b[a-z][a-z0-9+]{1,20}://(?:[^\s<>()\[\]\"'`\0]|\([^\s()]*\))+(?<![.,;:!?*_])"


def taken_over(
    kept: Memory, others: Sequence[Memory], resolver: Resolver
) -> tuple[dict[str, Any], str | None]:
    """Return the fields and the body that `kept` needs so that nothing of the others is lost."""
    anchors = {each.identity: each for each in kept.anchors}
    own_tags, more_tags = {each.casefold() for each in tags.of(kept)}, dict[str, str]()
    for other in others:
        for anchor in other.anchors:
            if anchor.identity not in anchors or (anchor.pin and not anchors[anchor.identity].pin):
                anchors[anchor.identity] = anchor
        more_tags |= {each.casefold(): each for each in tags.of(other) if each.casefold() not in own_tags}
    fields: dict[str, Any] = {
        "anchors": tuple(anchors.values()),
        "tags": (*kept.tags, *more_tags.values()),
        "impact": max(each.impact for each in (kept, *others)),
    }
    for name in ("symptoms", "triggers"):
        fields[name] = tuple(
            dict.fromkeys(value for each in (kept, *others) for value in getattr(each, name))
        )
    known = {key for key, _ in _links(kept, kept, resolver)} | {(each.file, "") for each in (kept, *others)}
    links = {key: text for each in others for key, text in _links(each, kept, resolver) if key not in known}
    body = f"{kept.body.rstrip()}\n\nSee also: {', '.join(links.values())}\n" if links else None
    return {name: value for name, value in fields.items() if value != getattr(kept, name)}, body


def _links(memory: Memory, kept: Memory, resolver: Resolver) -> Iterator[tuple[tuple[str, str], str]]:
    """Yield where each of a memory's links leads, with the link as `kept` must spell it."""
    text = text_of(memory)
    for link in spans.links_in(text, memory):
        if link.form in (Form.FIELD, Form.REFERENCE) or not link.target:
            continue
        was = resolver.resolve(link, memory)
        if was.way is not Way.DEFINITION:
            target = was.only and respelt(was, memory, resolver, kept, was.only)
            yield (was.only or link.target, names.letters(was.link.heading)), _alone(was.link, target, text)
    for address in re.findall(_ADDRESS, prose.without_code(memory.body)):
        yield (address, ""), f"<{address}>"


def _alone(link: Link, target: str | None, text: str) -> str:
    """Spell a link so that it stands by itself. One that was dead stays as it was typed."""
    start, end = link.extent
    spelt = text[start : link.start] + (target or link.target) + text[link.end : end]
    if link.form is Form.WIKI or (spelt.startswith("[") and not link.label):
        return " ".join(spelt.split())
    whole = (target or link.target) + f"#{link.heading}" * bool(link.heading)
    return f"[{link.label or os.path.basename(link.target)}]({f'<{whole}>' if ' ' in whole else whole})"
