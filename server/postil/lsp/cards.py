"""Memories and the briefing as Markdown that is safe to render."""

import json
import sys
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from postil.lsp import sanitize
from postil.lsp.rows import badges, label, target
from postil.lsp.server import server
from postil.markdown.prose import below_title
from postil.model import values
from postil.model.anchor import Drift, Finding
from postil.model.escape import fenced
from postil.model.memory import Kind, Memory
from postil.model.results import Briefing, Hit, Recall

_FULL_CARDS = 3
_HOVER_CHARACTERS, _HOVER_WIDTH = 1200, 80
_PAGE_CHARACTERS = 30_000


def _joined(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))


def _title(memory: Memory) -> str:
    """Some editors show a link's address in full, so only those that take command links get one."""
    if not server.settings.command_links:
        return sanitize.text(label(memory))
    # VS Code takes the escapes off brackets in a link's text, and then parses it again.
    return f"[{sanitize.text(label(memory).replace('[', '(').replace(']', ')'))}]({server.uri(memory.file)})"


def _facts(hit: Hit, *more: str | None) -> str:
    return " · ".join(sanitize.text(each) for each in (*badges(hit), *more) if each)


def _body(memory: Memory, most: int, width: int = sys.maxsize) -> str:
    body = below_title(memory.body, memory.title).strip("\n")
    if len(body) > most:
        cut = max(body.rfind("\n", most // 2, most), 0) or most
        return _joined(sanitize.markdown(body[:cut], width), "…")
    return "" if body.strip() == memory.title else sanitize.markdown(body, width)


def _summary(memory: Memory) -> str | None:
    return sanitize.text(memory.summary[:1000]) if memory.summary and memory.summary != memory.title else None


def _warning(hit: Hit) -> str | None:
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
        return _joined(
            f"**{_title(memory)}**  \n{_facts(hit, memory.author)}",
            _warning(hit),
            _joined(_summary(memory), _body(memory, _HOVER_CHARACTERS, _HOVER_WIDTH))
            if text is None
            else text,
            _actions(hit) if server.settings.command_links else sanitize.code(memory.path),
        )

    return "\n\n---\n\n".join(filter(None, [*map(card, hits[:_FULL_CARDS]), _listed(hits[_FULL_CARDS:])]))


def page(hit: Hit) -> str:
    """One memory in full. Its details have a bullet of their own, so as not to join a list of the body's."""
    memory = hit.memory
    moment = memory.verified or memory.touched
    date = f"{'verified ' * bool(memory.verified)}{moment:%Y-%m-%d}" if moment else None
    details = [f"* Next: {sanitize.text(memory.next)}"] if memory.next else []
    details += (f"* Symptom: {sanitize.code(each)}" for each in memory.symptoms)
    details += (f"* Code: {state(each)}" for each in hit.findings)
    details += (f"* Code: {sanitize.code(each.at)}" for each in memory.anchors if not hit.findings)
    details += [f"* Tags: {sanitize.text(', '.join(memory.tags))}"] if memory.tags else []
    return _joined(
        f"# {sanitize.text(label(memory))}",
        _facts(hit, memory.author, memory.origin, date),
        _warning(hit),
        _summary(memory),
        _body(memory, _PAGE_CHARACTERS),
        "\n".join([*details, f"* File: {sanitize.code(memory.path)}"]),
    )


def state(finding: Finding) -> str:
    """An anchor, and how its code stands."""
    said = sanitize.code(finding.anchor.at)
    if finding.drift not in (Drift.NONE, Drift.INTACT):
        said += f" · {finding.drift}"
    if finding.moved_to:
        return f"{said}, now {sanitize.code(finding.moved_to)}"
    return f"{said}: {sanitize.text(finding.reason)}" if finding.reason else said


def excerpt(finding: Finding, code: str | None, most_lines: int = 30) -> str:
    lines = (code or "").splitlines()
    suffix = (finding.path or "").rpartition(".")[2]
    shown = "\n".join(lines[:most_lines] + ["…"] * (len(lines) > most_lines))[:_PAGE_CHARACTERS]
    return _joined(state(finding), code and fenced(shown, suffix if suffix.isalnum() else "text"))


def _listed(hits: Sequence[Hit]) -> str:
    return "\n".join(f"- **{_title(hit.memory)}** · {_facts(hit)}" for hit in hits)


def briefing(reply: Recall, name: str | None) -> str:
    sections = [*(_sections(reply.briefing) if reply.briefing else ())]
    sections.append(("About the files that this branch changes", _listed(reply.memories)))
    empty = "Nothing to resume yet. Save a checkpoint before you stop, and it will be here."
    return _joined(
        f"# Resume {sanitize.text(name or '')}".strip(),
        "*Still indexing, so this may be incomplete.*" if reply.indexing else None,
        _joined(*(f"## {title}\n\n{text}" for title, text in sections if text)) or empty,
        *(f"⚠ {sanitize.text(f'{each.path}:{each.line}: {each.message}')}" for each in reply.problems[:3]),
    )


def _sections(found: Briefing) -> Iterator[tuple[str, str]]:
    if plan := found.plan:
        yield "Active plan", _joined(f"**{_title(plan.memory)}**", _body(plan.memory, _PAGE_CHARACTERS))
    yield "Checkpoints", "\n".join(map(_checkpoint, found.checkpoints))
    for name, layer in (("identity", found.identity), *found.layers.items()):
        if layer:
            fields = (
                f"{key}: {', '.join(map(str, values.items(each)))}" for key, each in layer.fields.items()
            )
            title = name.replace("project_user", "private").replace("_", " ").capitalize()
            yield (
                title,
                _joined(*map(sanitize.text, fields), sanitize.markdown(layer.content[:_PAGE_CHARACTERS])),
            )


def _checkpoint(hit: Hit) -> str:
    memory = hit.memory
    when = f"{memory.created.astimezone():%Y-%m-%d %H:%M}" if memory.created else "undated"
    branch = f" on {sanitize.code(memory.git.branch)}" if memory.git and memory.git.branch else ""
    following = f"\n  - Next: {sanitize.text(memory.next)}" if memory.next else ""
    return f"- **{_title(memory)}** · {when}{branch}{following}"
