"""The commands that show commits, and keep them as memories."""

from lsprotocol import types

from postil.lsp import commits, rows, sanitize
from postil.lsp.commands.pages import Block, opener, page
from postil.lsp.commands.registry import Call, command, offer
from postil.lsp.notifications import notifier
from postil.lsp.rows import Row
from postil.lsp.server import notice, server
from postil.model.commits import Commit
from postil.model.errors import BadCall
from postil.model.query import DEFAULT_LIMIT
from postil.workspace import Workspace

_INTRODUCTION = (
    "These commits say why, and their lines still stand. Keep one, and it shows at its code, "
    "and is flagged when that code changes. Nothing is saved until you say so."
)
_NOTHING = "No commit is left to suggest: none gives a reason for code that still stands."


def _keeping(workspace: Workspace, commit: Commit) -> list[types.Command | None]:
    target = commits.target(workspace, commit)
    return [
        offer("Keep as Memory", "postil.keep", target),
        offer("Keep and Edit", "postil.keep.edit", target),
    ]


@command("postil.commit")
def show(call: Call) -> Row:
    workspace = call.project
    commit = workspace.history.get(call.need("commit", str))
    if kept := workspace.history.kept(commit):
        title = sanitize.text(rows.label(kept.memory))
        standing = [Block(f"Kept as a memory: {title}", opener(kept, always=True))]
    else:
        places = ", ".join(sanitize.code(each.at) for each in workspace.history.anchors(commit))
        where = f"As a memory it would stand at {places}." if places else "None of its lines still stand."
        standing = [
            Block(commits.kept_in(workspace), _keeping(workspace, commit)),
            Block(f"*This is a commit, and nobody vouches for it.* {where}"),
        ]
    blocks = [Block(commits.heading(commit, 1)), *standing, Block(commits.message(commit))]
    return page(f"Commit {commit.short}", workspace, blocks)


@command("postil.suggest")
def suggest(call: Call) -> Row:
    workspace, limit = call.project, call.get("limit", int) or DEFAULT_LIMIT
    if limit < 1:
        raise BadCall("limit: give a whole number from 1.")
    found = workspace.history.suggest(call.get("path", str), limit)
    blocks = [
        Block("# Worth keeping, from git's history"),
        Block(f"{_INTRODUCTION} {commits.kept_in(workspace)}" if found.commits else _NOTHING),
    ]
    blocks += (Block(f"*{sanitize.text(note)}*") for note in found.notes)
    for commit in found.commits:
        skip = offer("Skip", "postil.skip", commits.target(workspace, commit))
        blocks += [
            Block(commits.heading(commit, 2), [*_keeping(workspace, commit), skip], commits.place(workspace)),
            Block(commits.message(commit)),
        ]
    return page("Suggestions", workspace, blocks) | found.to_json()


@command("postil.keep")
def keep(call: Call) -> Row:
    fields = {key: value for key, value in call.options.items() if key not in ("commit", "text", "scope")}
    if "revision" in fields:
        raise BadCall("revision: name the commit under `commit`.")
    hit = call.project.remember_commit(
        call.need("commit", str), call.get("text", str) or "", scope=call.get("scope", str), **fields
    )
    where = (
        f", at {hit.memory.anchors[0].at}" if hit.memory.anchors else ", with no anchor: its lines are gone"
    )
    return rows.reported(hit, f"Kept {{}} in {rows.place_of(hit)}{where}.")


@command("postil.keep.edit")
def keep_and_edit(call: Call) -> Row:
    row: Row = keep(call)
    server.show(row["ref"])
    return row


@command("postil.skip")
def skip(call: Call) -> Row:
    commit = call.project.history.skip(call.need("commit", str))
    notifier.announce()
    return {"commit": commit.hash, "message": notice(f"Commit {commit.short} will not be suggested again.")}
