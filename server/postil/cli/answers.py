"""Recall's answers and briefings as text for people."""

import textwrap
from collections.abc import Iterator

from postil.cli import commits
from postil.cli.output import line, paint, warn
from postil.cli.rendering import brief, problem, wrapped
from postil.model import values
from postil.model.escape import command, visible
from postil.model.memory import Kind
from postil.model.results import Briefing, Detail, Digest, Hit, Recall
from postil.model.run_log import OpenRun
from postil.model.times import local


def answer(reply: Recall, *, similar: bool = True) -> str:
    """Without `similar`, the memories that only share words with an error are counted, not shown."""
    whole, (reply, folded) = reply, reply.explaining()
    several = reply.workspaces is not None
    gap = "\n" if all(hit.detail is Detail.COMPACT for hit in whole.memories) else "\n\n"
    listed = gap.join(brief(hit, workspace=several) for hit in reply.memories)
    if reply.briefing:
        parts = [
            *_briefing(reply.briefing, several),
            _section("About the files that this branch changes", listed),
        ]
    elif reply.explained is None:
        parts = [listed or ("" if reply.omitted else "No memory matches.")]
    else:
        parts = [listed if reply.explained else "No memory explains this."]
    if folded and similar:
        others = (brief(hit, workspace=several) for hit in whole.memories if not hit.explains)
        parts.append(_section("These only share words with it", gap.join(others)))
        reply = whole
    elif folded:
        sharing = "1 memory only shares" if folded == 1 else f"{folded:,} memories only share"
        parts.append(paint(f"{sharing} words with it. To see more, add --similar.", dim=True))
    counts = (
        f"  {line(each.name)}: {each.matches}  {paint(line(each.path), dim=True)}"
        for each in reply.workspaces or ()
    )
    parts.append(_section("Workspaces", "\n".join(counts)))
    if reply.omitted:
        parts.append(paint(f"{reply.omitted:,} more. Raise --limit or --budget to see them.", dim=True))
    parts.append(_section("From git's history (commits, not memories)", commits.listed(reply.history or ())))
    empty = 'Nothing to resume yet. Save where you are with `postil checkpoint "..."`, or search: `postil recall WORDS`.'
    return "\n\n".join(filter(None, parts)) or empty


def _section(title: str, text: str) -> str:
    return f"{paint(title, 'magenta', bold=True)}\n{text}" if text.strip() else ""


def _briefing(briefing: Briefing, several: bool) -> Iterator[str]:
    yield _section("Open runs", "\n".join(map(_open_run, briefing.runs)))
    for name, layer in [("identity", briefing.identity), *briefing.layers.items()]:
        if layer:
            fields = "".join(
                f"{key}: {', '.join(map(str, values.items(value)))}\n" for key, value in layer.fields.items()
            )
            title = name.replace("project_user", "private").replace("_", " ").capitalize()
            yield _section(title, textwrap.indent(visible(fields + layer.content).strip("\n"), "  "))
    rows = (
        f"  {line(hit.memory.title)}  {paint(line(hit.memory.id), dim=True)}" for hit in briefing.conventions
    )
    yield _section("Conventions", "\n".join(rows))
    yield _section("Active plan", brief(briefing.plan) if briefing.plan else "")
    if briefing.digest:
        yield _section(f"{briefing.digest.checkpoint_count} checkpoints", _digest(briefing.digest))
    else:
        yield _section("Checkpoints", "\n".join(_checkpoint(hit, several) for hit in briefing.checkpoints))


def _open_run(run: OpenRun) -> str:
    again = paint(command("postil", "run", run.playbook.id), "cyan")
    facts = paint(f"started {run.age} · {run.progress}", dim=True)
    return (
        f"  {paint(line(run.playbook.title), bold=True)}  {facts}\n    {line(run.whereabouts)}\n    {again}"
    )


def _checkpoint(hit: Hit, several: bool) -> str:
    memory = hit.memory
    if hit.detail is Detail.FULL or memory.kind is not Kind.CHECKPOINT:
        return brief(hit, workspace=several)
    when = f"{local(memory.created):%Y-%m-%d %H:%M}" if memory.created else "undated"
    where = ", ".join(filter(None, (hit.workspace if several else None, memory.git and memory.git.branch)))
    rows = [f"  {paint(when, dim=True)}  {line(memory.title)}  {paint(line(where), 'blue')}".rstrip()]
    rest = hit.snippet.removeprefix(memory.title.removesuffix("…")).strip(" .")
    return "\n".join(
        rows + [wrapped(each, "    ") for each in (rest, memory.next and f"Next: {memory.next}") if each]
    )


def _digest(digest: Digest) -> str:
    sections = (*digest.local_days, ("Themes", [", ".join(digest.themes)]), ("Blockers", digest.blockers))
    sections += (("Decisions", digest.decisions), ("Next", [digest.next or ""]))
    return "\n".join(
        f"  {paint(title, bold=True)}\n" + "\n".join(f"    - {line(each)}" for each in rows)
        for title, rows in sections
        if any(rows)
    )


def remarks(reply: Recall) -> None:
    """Problems and notes go to standard error, so that a pipe gets the answer alone."""
    for each in reply.problems:
        problem(each)
    if reply.problems_omitted:
        warn(f"{reply.problems_omitted:,} more problems; `postil check --personal` lists them.")
    for note in reply.notes:
        warn(note)
