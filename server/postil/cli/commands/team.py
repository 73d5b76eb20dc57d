import os

import click

from postil.cli import output
from postil.cli.hosts import choose_host, host_option, install_option
from postil.cli.invocation import Invocation, common_options, invoked
from postil.cli.output import line, paint
from postil.model import escape
from postil.model.badges import badges_of
from postil.model.results import Hit
from postil.model.teams import TeamStatus

_NONE = (
    "You have no teams. Join one with `postil team add NAME URL`, or start one with `postil team init DIR`."
)


@click.group("team")
@common_options
def command() -> None:
    """Share playbooks and rules between repositories, through git."""


@command.command()
@click.argument("name")
@click.argument("source", metavar="[URL|PATH]", required=False)
@click.option("--everywhere", is_flag=True, help="Serve in all your workspaces, not only in this one.")
@invoked
def add(invocation: Invocation, name: str, source: str | None, everywhere: bool) -> None:
    """Fetch a team's memories, and recall them in this workspace.

    Nothing is written to the workspace. A team that you have added elsewhere needs only its name.
    """
    if source and os.path.isdir(folder := os.path.join(invocation.folder or "", source)):
        source = folder
    team = invocation.workspace.teams.add(name, source, everywhere=everywhere)
    where = "all your workspaces" if everywhere else "this workspace, and those whose config names it"
    where = where if everywhere or team.serving else "the workspaces whose config names it"
    invocation.report(team.to_json(), lambda: f"Added {_heading(team)}\nIt serves {where}.")


@command.command()
@click.argument("name", required=False)
@click.option("--force", is_flag=True, help="Follow a default branch whose history was rewritten.")
@invoked
def sync(invocation: Invocation, name: str | None, force: bool) -> int:
    """Fast-forward one team, or all, to the default branch."""
    teams = invocation.workspace.teams.sync(name, force=force)
    lines = [
        f"{'Updated' if each.changed else 'Unchanged'} {_heading(each)}" for each in teams if not each.error
    ]
    invocation.report(
        {"teams": [each.to_json() for each in teams]}, lambda: "\n".join(lines) if teams else _NONE
    )
    for team in teams:
        for note in team.notes:
            output.warn(note)
        for branch in team.kept:
            output.warn(f"What the default branch lacks is kept on the branch {branch} in {team.repository}.")
        if team.error:
            output.warn(
                team.error + (f" The last copy still serves; it is {team.age}." if team.age else ""), "error"
            )
    return int(any(each.error for each in teams))


@command.command("list")
@invoked
def list_(invocation: Invocation) -> None:
    """Show your teams, how old each copy is, and your drafts."""
    teams, drafts = invocation.workspace.teams.list(), invocation.workspace.teams.versions.drafts()
    invocation.report(
        {"teams": [each.to_json() for each in teams], "drafts": [each.to_json() for each in drafts]},
        lambda: "\n".join([*map(_row, teams), *map(_draft, drafts)]) or _NONE,
    )


@command.command()
@click.argument("name")
@click.option("--force", is_flag=True, help="Even if you have drafts, or branches that were never pushed.")
@invoked
def remove(invocation: Invocation, name: str, force: bool) -> None:
    """Drop a team from all your workspaces, and delete Postil's copy of it."""
    team = invocation.workspace.teams.remove(name, force=force)
    invocation.report(
        team.to_json(), lambda: line(f"Removed the team {team.name}. {team.source} is untouched.")
    )


@command.command()
@click.argument("target", metavar="[DIR]", default=".", type=click.Path(file_okay=False))
@click.option("--owner", metavar="@HANDLE", help="Who reviews changes, for CODEOWNERS.")
@host_option
@install_option
@invoked
def init(
    invocation: Invocation, target: str, owner: str | None, host: str | None, install: str | None
) -> None:
    """Start a team repository, with its CI check, CODEOWNERS and pull request checklist."""
    folder = os.path.join(invocation.folder or "", target)
    written, notes = invocation.workspace.teams.start(
        folder, owner, host=choose_host(invocation, folder, host), install=install
    )
    lines = [f"Wrote {line(str(each))}" for each in written] or ["All the files are there already."]
    lines.append(
        "Commit and push them, then run `postil team add NAME URL` in a project. README.md has the rest."
    )
    invocation.report({"written": [str(each) for each in written], "notes": notes}, lambda: "\n".join(lines))
    for note in notes:
        output.warn(note)


def _heading(team: TeamStatus) -> str:
    count = f"{team.memories} {'memory' if team.memories == 1 else 'memories'}"
    version = f"{team.branch} at {team.commit[:8]}" if team.commit else "read in place, without review"
    return f"{paint(team.name, bold=True)}: " + (line(f"{count}, {version}") if team.path else "no copy yet")


def _draft(hit: Hit) -> str:
    about = ", ".join(filter(None, (hit.memory.id, badges_of(hit)["status"], badges_of(hit)["team"])))
    return f"{paint('Draft', 'yellow', bold=True)} {line(hit.memory.title)}  {paint(line(about), dim=True)}"


def _row(team: TeamStatus) -> str:
    if not team.added:
        hint = escape.command("postil", "team", "add", team.name, team.source or "URL")
        return f"{paint(team.name, bold=True)}: named by this workspace, but not added\n  {hint}"
    facts = (_heading(team), team.age, None if team.serving else "not used in this workspace")
    failure = f"\n  {paint('The last sync failed.', 'red')} {line(team.error)}" if team.error else ""
    return f"{', '.join(filter(None, facts))}\n  {paint(line(str(team.source)), dim=True)}{failure}"
