"""Promotion in a terminal: its question, its report, and the offer at the end of a run on a draft."""

import sys

import click

from postil.cli.output import line, on_terminal, paint, warn
from postil.model.errors import Refused, Unseen
from postil.model.escape import visible
from postil.model.memory import Memory
from postil.model.teams import Promotion, propose_command
from postil.workspace import Workspace


def promote(
    workspace: Workspace, reference: str, to: str, team: str | None, *, force: bool, can_ask: bool
) -> Promotion:
    """Promote, and ask where that might undo something of the team's."""
    try:
        return workspace.teams.promote(reference, to, team, force=force)
    except Unseen as doubt:
        if not can_ask:
            raise
        warn(str(doubt), "warning")
        if not click.confirm("Propose yours as it stands?"):
            raise Refused("Nothing was proposed.") from None
        return workspace.teams.promote(reference, to, team, force=True)


def described(promotion: Promotion) -> str:
    lines = [paint(line(promotion.title), bold=True), line(promotion.message)]
    if promotion.team:
        steps = filter(None, (*promotion.commands, promotion.url))
        lines += ["", *(f"  {paint(visible(step), 'cyan')}" for step in steps), ""]
        lines.append("Yours stays until `postil team sync` finds it merged.")
    return "\n".join(lines)


def offer_to_propose(workspace: Workspace, playbook: Memory) -> None:
    """A run has ended. If it ran on a draft, this is when its author knows that the fix works."""
    if not playbook.draft or workspace.teams.versions.is_proposed(playbook):
        return
    later = f"`{propose_command(playbook)}` proposes it to the team."
    click.echo("\nIt ran on your draft, which only you have.")
    try:
        if on_terminal() and sys.stdin.isatty() and click.confirm("Propose it to the team now?"):
            promotion = promote(workspace, playbook.file, "team", None, force=False, can_ask=True)
            click.echo(described(promotion))
            for each in promotion.warnings:
                warn(each, "warning")
            return
    except Refused as refusal:  # The run itself has gone well.
        warn(str(refusal), "warning")
    except click.Abort:
        click.echo()
    click.echo(later)
