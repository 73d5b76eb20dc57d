import click

from postil.cli.invocation import Invocation, invoked
from postil.cli.output import line, paint, warn
from postil.model.times import local
from postil.setup.status import Overview, overview

_MOST_FOLDERS = 12
_MOST_DOUBTFUL = 5
_BAR = 20
_START = 'Save one with `postil remember "..."`, or see Postil at work with `postil demo`.'
_SUGGEST = "\n`postil suggest` finds the commits in git's history that are worth keeping."


@click.command("status")
@invoked
def command(invocation: Invocation) -> None:
    """Show what this workspace knows."""
    known = overview(invocation.workspace)
    invocation.report(known.to_json(), lambda: _told(known) if known.total else _start(invocation, known))
    if known.problems and not invocation.json:
        warn(f"Problems in files: {known.problems:,}. `postil check` lists them.", "warning")
    for note in known.notes:
        warn(note)


def _head(known: Overview) -> str:
    head = f"{known.total:,} {'memory' if known.total == 1 else 'memories'}"
    head = paint(head, bold=True) + (f" in {line(known.workspace)}" if known.workspace else "")
    return head + (
        paint(f", and {known.retired:,} superseded or obsolete", dim=True) if known.retired else ""
    )


def _start(invocation: Invocation, known: Overview) -> str:
    return f"{_head(known)}. {_START}{_SUGGEST if invocation.workspace.history.is_available else ''}"


def _told(known: Overview) -> str:
    counts = {"Kinds": known.kinds, "Scopes": known.scopes, "Sources": known.sources, "Code": known.drift}
    tallies = [
        f"  {paint(label.ljust(8), dim=True)} {' · '.join(f'{count:,} {name}' for name, count in tally.items())}"
        for label, tally in counts.items()
        if tally
    ]
    doubtful = [
        f"{paint(hit.drift.ljust(10), 'yellow')}  {line(hit.memory.title)}  {paint(line(hit.memory.id), dim=True)}"
        for hit in known.doubtful
    ]
    recent = [
        f"{paint(f'{local(hit.memory.touched):%Y-%m-%d}', dim=True)}  {line(hit.memory.title)}  "
        + paint(hit.memory.kind, "cyan")
        for hit in known.recent
        if hit.memory.touched
    ]
    widest = max((len(line(name)) for name in list(known.folders)[:_MOST_FOLDERS]), default=0)
    most = max(_BAR, *known.folders.values(), 0)
    folders = [
        f"{line(name).ljust(widest)}  {paint('■' * -(-count * _BAR // most), 'cyan')} {count:,}"
        for name, count in known.folders.items()
    ]
    sections = (
        _section("Their code has changed", doubtful, _MOST_DOUBTFUL),
        _section("Latest", recent, len(recent)),
        _section("Code with memories", folders, _MOST_FOLDERS),
    )
    return "\n\n".join(["\n".join([_head(known), *tallies]), *filter(None, sections)])


def _section(title: str, rows: list[str], most: int) -> str:
    more = [paint(f"and {len(rows) - most:,} more", dim=True)] if len(rows) > most else []
    return "\n  ".join([paint(title, bold=True), *rows[:most], *more]) if rows else ""
