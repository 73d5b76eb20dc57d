"""Memories as Markdown that is safe to render."""

import json
import re
import sys
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from postil.lsp import sanitize
from postil.lsp.rows import badges, label, past_title, place_of, target, when
from postil.lsp.server import server
from postil.markdown.prose import below_title
from postil.model.anchor import Drift, Finding
from postil.model.escape import fenced
from postil.model.memory import Kind, Memory
from postil.model.results import Hit
from postil.model.times import local

_FULL_CARDS = 3
_HOVER_CHARACTERS, _HOVER_WIDTH = 1200, 80
PAGE_CHARACTERS = 30_000


def joined(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))


def title(memory: Memory) -> str:
    """Some editors show a link's address in full, so only those that take command links get one."""
    if not server.settings.command_links:
        return sanitize.text(label(memory))
    # VS Code takes the escapes off brackets in a link's text, and then parses it again.
    return f"[{sanitize.text(label(memory).replace('[', '(').replace(']', ')'))}]({server.uri(memory.file)})"


def _facts(hit: Hit, *more: str | None) -> str:
    return " · ".join(sanitize.text(each) for each in (*badges(hit), *more) if each)


def _body(memory: Memory, most: int, width: int = sys.maxsize) -> str:
    body = below_title(memory.body, memory.title)
    body = past_title(body, memory.title) if body.startswith(memory.title) else body.strip("\n")
    if len(body) > most:
        cut = max(body.rfind("\n", most // 2, most), 0) or most
        return joined(sanitize.markdown(body[:cut], width), "…")
    return "" if body.strip() == memory.title else sanitize.markdown(body, width)


def _summary(memory: Memory) -> str | None:
    return sanitize.text(memory.summary[:1000]) if memory.summary and memory.summary != memory.title else None


def _warning(hit: Hit) -> str | None:
    if hit.superseded_by:
        newer = server.folders.holding(str(hit.root) if hit.root else None).browsing.neighbours(hit)[1]
        return f"⚠ *Replaced by* {', '.join(title(each.memory) for each in newer) or 'a newer memory'}"
    if hit.memory.conflicted:
        return "⚠ *A merge conflict is unresolved, so this is not settled advice.*"
    return "⚠ *Its code is not what it was when this was last confirmed.*" if hit.drift.doubtful else None


def _actions(hit: Hit) -> str:
    def link(text: str, command: str, **more: Any) -> str:
        return f"[{text}](command:{command}?{quote(json.dumps([target(hit) | more]), safe='')})"

    links = [link("Open", "postil.open")]
    if hit.drift.doubtful and "postil.client.review" in server.settings.client_commands:
        links.append(link("Review", "postil.client.review"))
    for text, helpful in (("Helpful", True), ("Not helpful", False)):
        links.append(link(text, "postil.feedback", helpful=helpful, announce=True))
    return " · ".join(links)


def hover(hits: Sequence[Hit]) -> str:
    def card(hit: Hit) -> str:
        memory = hit.memory
        text = sanitize.text(hit.snippet) if memory.kind is Kind.PLAYBOOK else None
        return joined(
            f"**{title(memory)}**  \n{_facts(hit, memory.author)}",
            _warning(hit),
            joined(_summary(memory), _body(memory, _HOVER_CHARACTERS, _HOVER_WIDTH))
            if text is None
            else text,
            _actions(hit) if server.settings.command_links else sanitize.code(memory.path),
        )

    return "\n\n---\n\n".join(filter(None, [*map(card, hits[:_FULL_CARDS]), listed(hits[_FULL_CARDS:])]))


def in_full(hit: Hit) -> dict[str, str]:
    """Return what a row adds when its memory is shown whole, and may be changed from there."""
    place = place_of(hit)
    return {"markdown": _page(hit, place), "place": place}


def _page(hit: Hit, place: str) -> str:
    """The details have a bullet of their own, so as not to join a list of the body's."""
    memory = hit.memory
    moment = memory.verified or memory.touched
    date = f"{'verified ' if memory.verified else ''}{local(moment):%Y-%m-%d}" if moment else None
    date = when(memory.created) if memory.kind is Kind.CHECKPOINT else date
    origin = re.sub(r"^git:(\w{10})\w+$", r"from commit \1", memory.origin or "")
    details = [f"* Next: {sanitize.text(memory.next)}"] if memory.next else []
    details += (f"* Symptom: {sanitize.code(each)}" for each in memory.symptoms)
    details += (f"* Code: {state(each)}" for each in hit.findings)
    details += (f"* Code: {sanitize.code(each.at)}" for each in memory.anchors if not hit.findings)
    details += [f"* Tags: {sanitize.text(', '.join(memory.tags))}"] if memory.tags else []
    return joined(
        f"# {sanitize.text(label(memory))}",
        _facts(hit, memory.author, origin, date),
        _warning(hit),
        _summary(memory),
        _body(memory, PAGE_CHARACTERS),
        "\n".join([*details, f"* File: {sanitize.code(memory.path)}, in {sanitize.text(place)}"]),
    )


def whole(memory: Memory, facts: str = "") -> str:
    """One memory among others on a page: its title with some facts, and all its text."""
    return joined(
        " · ".join(filter(None, (f"**{title(memory)}**", facts))),
        _summary(memory),
        _body(memory, PAGE_CHARACTERS),
        memory.next and f"Next: {sanitize.text(memory.next)}",
    )


def state(finding: Finding) -> str:
    """An anchor, and how its code stands."""
    said = sanitize.code(finding.anchor.at)
    said += (
        f" at {sanitize.code(finding.anchor.quote)}"
        if finding.anchor.is_statement and finding.anchor.quote
        else ""
    )
    if finding.drift not in (Drift.NONE, Drift.INTACT):
        said += f" · {finding.drift}"
    if finding.moved_to:
        return f"{said}, now {sanitize.code(finding.moved_to)}"
    return f"{said}: {sanitize.text(finding.reason)}" if finding.reason else said


def excerpt(finding: Finding, code: str | None, most_lines: int = 30) -> str:
    lines = (code or "").splitlines()
    suffix = (finding.path or "").rpartition(".")[2]
    shown = "\n".join(lines[:most_lines] + ["…"] * (len(lines) > most_lines))[:PAGE_CHARACTERS]
    return joined(state(finding), code and fenced(shown, suffix if suffix.isalnum() else "text"))


def listed(hits: Sequence[Hit]) -> str:
    return "\n".join(f"- **{title(hit.memory)}** · {_facts(hit)}" for hit in hits)
