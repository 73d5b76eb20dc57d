"""The Resume page: the briefing, with the plan, the checkpoints and the five layers to act on."""

from collections.abc import Iterator

from postil.lsp import cards, rows, sanitize
from postil.lsp.commands.pages import Block, opener, page
from postil.lsp.commands.registry import Call, command, offer
from postil.lsp.rows import Row, folder_of
from postil.lsp.server import notice, server
from postil.model import values
from postil.model.errors import BadCall
from postil.model.memory import Scope
from postil.model.results import Briefing, Hit, Layer, LayerName, Recall
from postil.workspace import Workspace

_CHECKPOINTS, _MORE_CHECKPOINTS = 5, 15
_LAYERS = {
    LayerName.USER_INSTRUCTIONS: ("Your instructions", "Rules for agents, in all your projects."),
    LayerName.TEAM_INSTRUCTIONS: ("Team instructions", "Rules for agents, in all of a team's projects."),
    LayerName.PROJECT_INSTRUCTIONS: ("Project instructions", "Rules for agents, for all who work here."),
    LayerName.USER_MEMORY: ("Your memory", "Standing facts, in all your projects."),
    LayerName.PROJECT_USER_MEMORY: ("Your memory of this project", "Standing facts, for you alone."),
}


@command("postil.resume")
def resume(call: Call) -> Row:
    workspace, most = call.project, max(1, call.get("checkpoints", int) or _CHECKPOINTS)
    reply = workspace.recall(budget=0, limit=most + 1, record=False)
    return page(f"Resume {workspace.name or ''}".strip(), workspace, _blocks(workspace, reply, most))


def _blocks(workspace: Workspace, reply: Recall, most: int) -> Iterator[Block]:
    here, found = folder_of(workspace), reply.briefing
    assert found is not None
    yield Block(
        f"# Resume {sanitize.text(workspace.name or '')}".strip(),
        [
            offer("Checkpoint", "postil.client.checkpoint", here),
            offer("Stand-up", "postil.client.standup", here),
        ],
    )
    if reply.indexing:
        yield Block("*Still indexing, so this may be incomplete.*")
    for problem in reply.problems[:3]:
        yield Block(f"⚠ {sanitize.text(f'{problem.path}:{problem.line}: {problem.message}')}")
    yield from _open_runs(found, here)
    yield from _plan(found.plan, here)
    yield from _checkpoints(found, here, most)
    if reply.memories:
        yield Block("## About the files that this branch changes")
        yield from (Block(cards.listed([hit]), opener(hit)) for hit in reply.memories)
    yield Block("## Instructions and memory")
    if found.identity:
        yield Block(cards.joined("### Identity", _text_of(found.identity)))
    yield from (_layer(workspace, name, layer) for name, layer in found.layers.items())


def _open_runs(found: Briefing, here: Row) -> Iterator[Block]:
    if found.runs:
        yield Block("## Open runs")
    for run in found.runs:
        playbook, facts = here | {"ref": run.playbook.ref}, f"started {run.age} · {run.progress}"
        title = sanitize.text(rows.label(run.playbook))
        yield Block(
            f"- **{title}** · {facts} · {sanitize.text(run.whereabouts)}",
            [
                offer("Go on", "postil.client.run", playbook | {"resume": True}),
                offer("Log", "postil.client.runLog", playbook),
            ],
        )


def _plan(plan: Hit | None, here: Row) -> Iterator[Block]:
    if not plan:
        yield Block(
            "## Plan\n\nNo plan is active.", [offer("Make or choose one", "postil.client.plan", here)]
        )
        return
    yield Block("## Active plan", [offer("Finish or switch", "postil.client.plan", here)])
    yield Block(cards.whole(plan.memory), opener(plan))


def _checkpoints(found: Briefing, here: Row, most: int) -> Iterator[Block]:
    yield Block("## Checkpoints")
    if not found.checkpoints:
        yield Block("Nothing to resume yet. Save a checkpoint before you stop, and it will be here.")
    for hit in found.checkpoints[:most]:
        git = hit.memory.git
        branch = f" on {sanitize.code(git.branch)}" if git and git.branch else ""
        yield Block(cards.whole(hit.memory, rows.when(hit.memory.created) + branch), opener(hit))
    if len(found.checkpoints) > most:
        more = offer("Show more", "postil.client.resume", here | {"checkpoints": most + _MORE_CHECKPOINTS})
        yield Block("*There are earlier checkpoints.*", [more])


def _text_of(layer: Layer) -> str:
    fields = (f"{key}: {', '.join(map(str, values.items(each)))}" for key, each in layer.fields.items())
    return cards.joined(
        *map(sanitize.text, fields), sanitize.markdown(layer.content[: cards.PAGE_CHARACTERS])
    )


def _layer(workspace: Workspace, name: LayerName, layer: Layer | None) -> Block:
    title, purpose = _LAYERS[name]
    which = folder_of(workspace) | {"layer": name.value}
    if layer:
        text = _text_of(layer) or f"*Empty. {purpose}*"
        return Block(f"### {title}\n\n{text}", [offer("Open", "postil.layer", which)])
    if not workspace.root and name.scope is not Scope.USER:
        return Block(f"### {title}\n\n*Open a project's folder to have these.*")
    if name.scope is not Scope.TEAM:
        create = offer(f"Create in {rows.place(workspace.name, name.scope)}", "postil.layer", which)
        return Block(f"### {title}\n\n*Not set. {purpose}*", [create])
    drafts = [
        offer(f"Draft for {team} (team scope)", "postil.layer", which | {"team": team})
        for team in workspace.layers.teams_to_draft_for()
    ]
    remedy = "" if drafts else " `postil team add NAME URL` joins a team."
    return Block(f"### {title}\n\n*Not set. {purpose}*{remedy}", drafts)


@command("postil.layer")
def open_layer(call: Call) -> Row:
    """Open one of the five layers, and create its file if it is not set."""
    workspace = call.project
    try:
        name = LayerName(call.need("layer", str))
    except ValueError:
        raise BadCall(f"layer: use one of {', '.join(LayerName)}.") from None
    files, said = workspace.layers.files(name), None
    if not files:
        files = [workspace.layers.start(name, call.get("team", str))]
        said = f"Created {name.file_name} in {rows.place(workspace.name, name.scope)}."
    for file in files:
        server.show(file)
    return {"uri": server.uri(files[0]), "message": said and notice(said)}
