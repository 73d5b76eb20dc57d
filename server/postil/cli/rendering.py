"""Memories as text for people."""

import textwrap
from collections.abc import Iterable, Iterator

from postil.cli.output import line, on_terminal, paint, warn
from postil.markdown.prose import below_title
from postil.model.anchor import Drift, Finding
from postil.model.badges import badges_of
from postil.model.escape import command, visible
from postil.model.memory import Scope
from postil.model.problem import Problem
from postil.model.results import Detail, Hit
from postil.model.times import local

_COLOURS = {"explains": "green", "workspace": "magenta", "kind": "cyan", "place": "blue", "conflict": "red"}
_COLOURS |= dict.fromkeys(("status", "successor", "proposal"), "yellow")
_DRIFT_COLOURS = {Drift.CHANGED: "yellow", Drift.MISSING: "red", Drift.MOVED: "yellow"}
_UNJUDGED = {Drift.UNKNOWN: "code does not parse", Drift.UNPINNED: "unpinned"}


def _width() -> int:
    """Return the terminal's width."""
    import shutil

    return min(shutil.get_terminal_size().columns, 110)


def wrapped(text: str, indent: str = "  ") -> str:
    if not on_terminal():
        return indent + line(text)
    return textwrap.fill(line(text), _width() - 1, initial_indent=indent, subsequent_indent=indent)


def _badges(hit: Hit, workspace: bool) -> str:
    """Render a memory's badges. A terminal has room for more of them than an editor's list."""
    named = workspace and hit.memory.scope is not Scope.USER
    words = {"workspace": hit.workspace if named else None, **badges_of(hit)}
    words["drift"] = words["drift"] or _UNJUDGED.get(hit.drift)
    words["successor"] = hit.superseded_by and f"superseded by {hit.superseded_by}"
    words["proposal"] = f"would replace {', '.join(hit.would_replace)}" if hit.would_replace else None
    colours = {**_COLOURS, "drift": _DRIFT_COLOURS.get(hit.drift)}
    return paint(" · ", dim=True).join(
        paint(line(word), colours.get(name), dim=not colours.get(name), bold=name == "conflict")
        for name, word in words.items()
        if word
    )


def _where(hit: Hit) -> str:
    memory = hit.memory
    parts = (
        "" if memory.id in memory.path else memory.id,
        memory.path,
        " ".join(f"#{tag}" for tag in memory.tags),
    )
    return paint("  " + "  ".join(map(line, filter(None, parts))), dim=True)


def brief(hit: Hit, *, workspace: bool = False) -> str:
    """Render a memory as a search result."""
    memory = hit.memory
    if hit.detail is Detail.COMPACT:
        return f"{paint(line(memory.id), dim=True)}  {line(memory.title)}  {_badges(hit, workspace)}"
    rows = [f"{paint(line(memory.title), bold=True)}  {_badges(hit, workspace)}"]
    if hit.detail is Detail.FULL and not hit.pointer:
        rows.append(textwrap.indent(visible(below_title(memory.body, memory.title)).strip("\n"), "  "))
    elif hit.snippet and hit.snippet != memory.title:
        rows.append(wrapped(hit.snippet))
    rows.append(_where(hit))
    if hit.duplicates:
        rows.append(paint(f"  The same text is in {line(', '.join(hit.duplicates))}.", dim=True))
    if hit.pointer and hit.detail is Detail.FULL:
        rows.append(paint(f"  For its steps: {command('postil', 'show', memory.id)}", dim=True))
    if terms := hit.explain:
        factors = ", ".join(
            f"{name} {value:g}" for name, value in (terms["utility"] | terms["context"]).items()
        )
        evidence = f" + evidence {terms['evidence']:g}" if terms["evidence"] else ""
        version = (
            f"; matched its old version {line(terms['matched_version'])}"
            if "matched_version" in terms
            else ""
        )
        why = f"score {terms['score']:g} = (relevance {terms['relevance']:g}{evidence}) × {terms['weight']:g} from {factors}"
        rows.append(paint(f"  {why}{'' if terms['every_word'] else '; lacks a word'}{version}", "green"))
    return "\n".join(filter(None, rows))


def whole(hit: Hit) -> str:
    """One memory, with its anchors and the changes of its code."""
    memory = hit.memory
    dates = (("created", memory.created), ("updated", memory.updated), ("verified", memory.verified))
    facts = [f"{name} {local(moment):%Y-%m-%d}" for name, moment in dates if moment]
    facts += filter(
        None, (memory.author and f"by {memory.author}", memory.origin and f"from {memory.origin}", hit.review)
    )
    rows = [f"{paint(line(memory.title), bold=True)}  {_badges(hit, False)}", _where(hit)]
    rows += [paint(f"  {line(', '.join(facts))}", dim=True)] if facts else []
    rows += ["", wrapped(memory.summary, "")] if memory.summary and memory.summary != memory.title else []
    rows += ["", _markdown(below_title(memory.body, memory.title)), ""]
    rows += [f"Next: {line(memory.next)}"] if memory.next else []
    rows += (f"{paint('symptom', dim=True)}  {line(each)}" for each in memory.symptoms)
    for finding in hit.findings or [Finding(each, Drift.NONE) for each in memory.anchors]:
        rows += _finding(finding)
    if hit.drift.doubtful and not memory.source:
        rows.append(
            f"\nIf it still holds: {command('postil', 'confirm', memory.id)}"
            f"\nIf not: {command('postil', 'edit', memory.id)}"
        )
    return "\n".join(rows).replace("\n\n\n", "\n").rstrip()


def _finding(finding: Finding) -> Iterator[str]:
    colour = None if finding.drift in _UNJUDGED else _DRIFT_COLOURS.get(finding.drift, "green")
    state = paint(("anchor" if finding.drift is Drift.NONE else finding.drift).ljust(7), colour)
    more = f" → {finding.moved_to}" if finding.moved_to else f" ({finding.reason})" if finding.reason else ""
    yield f"{state}  {line(finding.anchor.label + more)}"
    yield from change(finding, "  ")


def change(finding: Finding, indent: str) -> Iterator[str]:
    """Render how an anchor's code has changed, and what a new pin covers."""
    if finding.diff:
        yield textwrap.indent(diff(finding.diff), indent)
    elif finding.code:
        yield paint(f"{indent}The code as it was pinned is not known. It now reads:", dim=True)
        yield textwrap.indent(visible(finding.code).rstrip("\n"), indent)
    if finding.note:
        yield indent + line(finding.note)


def diff(text: str) -> str:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    return "\n".join(paint(row, colours.get(row[:1])) for row in visible(text).rstrip("\n").split("\n"))


def _markdown(text: str) -> str:
    text = visible(text).strip("\n")
    if not on_terminal() or len(text) > 100_000:
        return text
    from rich.console import Console
    from rich.markdown import Markdown

    console = Console(width=_width())
    with console.capture() as capture:
        # Markdown decodes `&#27;`, so entities are shown as typed.
        console.print(Markdown(text.replace("&#", "&\u200b#"), hyperlinks=False, code_theme="ansi_dark"))
    return capture.get().strip("\n")


def problem(found: Problem) -> None:
    warn(f"{line(found.path)}:{found.line}: {line(found.message)}", found.severity)


def saved(hit: Hit, verb: str = "Saved") -> str:
    """After a write: the memory, and a word on any near-duplicate."""
    text = f"{paint(verb, 'green', bold=True)} {whole(hit)}"
    if hit.duplicates:
        other, new = hit.duplicates[0], hit.memory.id
        text += f"\n\n{paint(f'This is a near-duplicate of {line(other)}.', 'yellow')}"
        text += f"\nTo replace it: {command('postil', 'update', new, set=f'supersedes={other}')}"
        text += f"\nTo keep it instead: {command('postil', 'forget', new)}"
    return text


def several(hits: Iterable[Hit], verb: str) -> str:
    """After a write to several memories: a line for each."""
    done = paint(verb, "green", bold=True)
    return "\n".join(
        f"{done} {line(hit.memory.title)}  {paint(line(hit.memory.path), dim=True)}" for hit in hits
    )
