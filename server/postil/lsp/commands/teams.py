"""Teams in an editor: syncing them, and proposing, merging or discarding a draft."""

from collections.abc import Iterator

from lsprotocol import types

from postil.lsp import rows
from postil.lsp.commands.registry import Call, command, offer
from postil.lsp.rows import Row
from postil.lsp.server import notice, server
from postil.model.errors import Conflict, Unseen
from postil.model.memory import Memory, Scope, TeamChange
from postil.model.results import Hit
from postil.model.teams import Outcome, Promotion, TeamStatus
from postil.workspace import Workspace

_PROPOSE = "postil.client.propose"


def lenses(workspace: Workspace, hit: Hit) -> Iterator[types.Command | None]:
    """Offer what can be done with your version of a team's memory, and with an old copy."""
    target, change = rows.target(hit), hit.team_change
    if hit.memory.draft or hit.twin:
        own = "Your draft" if hit.memory.draft else "Your copy of the team's"
        if change in (TeamChange.RETIRED, TeamChange.DELETED):
            own += f" (the team has {change} its own)"
        is_proposed = workspace.teams.versions.is_proposed(hit.memory)
        doing = "proposed: Push" if is_proposed else "unreviewed: Propose"
        yield offer(
            f"✎ {own}, {doing} to {rows.place(None, Scope.TEAM, rows.team_of(hit))}", _PROPOSE, target
        )
        yield offer("Discard", "postil.team.discard", target)
    if change in (TeamChange.CHANGED, TeamChange.DIFFERENT):
        yield offer("⚠ The team's has changes that yours lacks: Merge", "postil.team.merge", target)
    if hit.old_copy:
        yield offer(f"⚠ This copy is {hit.old_copy}: Sync", "postil.team.sync", {"folder": target["folder"]})


def offer_to_propose(workspace: Workspace, playbook: Memory) -> None:
    """A run has ended. If it ran on a draft, this is when its author knows that the fix works."""
    if playbook.draft and not workspace.teams.versions.is_proposed(playbook):
        team = workspace.teams.versions.team_of(playbook)
        place = rows.place(None, Scope.TEAM, team and team.name)
        message = notice(f"“{rows.label(playbook, 60)}” ran on your draft. Propose it to {place}?")
        target = {"ref": playbook.file} | rows.folder_of(workspace)
        if _PROPOSE in server.settings.client_commands:
            server.protocol.notify("postil/offerProposal", target | {"message": message})
        else:
            server.tell(f"{message} The lens at its top does that.")


@command("postil.team.sync")
def sync(call: Call) -> Row:
    teams = call.workspace.teams.sync(call.get("team", str))
    said = [line for each in teams for line in _synced(each)]
    message = "\n".join(said) or "You have no teams. Join one with `postil team add NAME URL`."
    failed = any(each.error for each in teams)
    return {"teams": [each.to_json() for each in teams], "failed": failed, "message": notice(message)}


def _synced(team: TeamStatus) -> list[str]:
    if team.error:
        return [team.error + (f" The last copy still serves; it is {team.age}." if team.age else "")]
    kept = (f"What the default branch lacks is kept on the branch {each}." for each in team.kept)
    return [f"The team {team.name} {'was updated' if team.changed else 'is up to date'}.", *team.notes, *kept]


@command("postil.team.propose")
def propose(call: Call) -> Row:
    """Without a `promotion`, the reply's `obstacle` says what a person must settle: `conflict` or `unseen`."""
    force = bool(call.get("force", bool))
    try:
        promotion = call.workspace.teams.promote(call.reference, "team", call.get("team", str), force=force)
    except (Conflict, Unseen) as obstacle:
        return {"obstacle": obstacle.code, "message": notice(str(obstacle))}
    return promoted(promotion)


def promoted(promotion: Promotion) -> Row:
    lines = (promotion.message, *promotion.commands, promotion.url, *promotion.warnings)
    return {"promotion": promotion.to_json(), "message": notice("\n".join(filter(None, lines)))}


@command("postil.team.discard")
def discard(call: Call) -> Row:
    memory = call.workspace.get(call.reference)
    outcome = call.workspace.teams.versions.discard(call.reference)
    theirs = call.workspace.linked(f"team:{memory.id}")
    return _reply(outcome, theirs[0].memory.file if theirs else memory.file) | {"ref": memory.ref}


@command("postil.team.merge")
def merge(call: Call) -> Row:
    file = call.workspace.get(call.reference).file
    return _reply(call.workspace.teams.versions.merge(call.reference), file)


def _reply(outcome: Outcome, file: str) -> Row:
    return outcome.to_json() | {"uri": server.uri(file), "message": notice(outcome.message)}
