"""The stand-up: recent checkpoints of all workspaces by day and project, as a page and as text to paste."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta

from postil.lsp import cards, rows, sanitize
from postil.lsp.commands.pages import Block, folder_of, opener, page
from postil.lsp.commands.registry import Call, command, offer
from postil.lsp.rows import Row
from postil.model.checkpoints import CheckpointFilter
from postil.model.errors import BadCall
from postil.model.escape import one_line
from postil.model.query import Query
from postil.model.results import Digest, Hit, Recall
from postil.model.times import local
from postil.workspace import Workspace

_WEEK, _MOST = 7, 500

Days = dict[date, dict[str, list[Hit]]]


@command("postil.standup")
def standup(call: Call) -> Row:
    span, workspace = call.get("span", str) or "day", call.project
    if span not in ("day", "week"):
        raise BadCall("span: use day or week.")
    reply, first, hits = _recent(workspace, span)
    days: Days = {}
    for hit in reversed(hits):
        days.setdefault(_day_of(hit), {}).setdefault(_project_of(hit), []).append(hit)
    digest = workspace.digest([(hit.memory, None) for hit in hits])
    heading, remarks = f"Stand-up since {_named(first)}", _remarks(digest, hits)

    other = "week" if span == "day" else "day"
    switch = offer(f"Last {other}", "postil.client.standup", folder_of(workspace) | {"span": other})
    blocks = [Block(f"# {heading}", [switch]), *_blocks(days)]
    if not hits:
        blocks.append(Block("No checkpoint in any workspace. Save one when you stop, and it will be here."))
    elif remarks:
        lines = (f"- **{name}:** {sanitize.text(said)}" for name, said in remarks)
        blocks.append(Block("## Digest\n\n" + "\n".join(lines)))
    if reply.indexing or len(hits) == _MOST:
        cause = "Still indexing" if reply.indexing else f"These are the latest {_MOST}"
        blocks.append(Block(f"*{cause}, so this may be incomplete.*"))
    text = "\n\n".join(_paragraphs(heading, days, remarks)) + "\n"
    return page("Stand-up", workspace, blocks) | {"text": text}


def _recent(workspace: Workspace, span: str) -> tuple[Recall, date, list[Hit]]:
    """Return the first day of the span, and its checkpoints, newest first.

    The last day is the latest one with any work, so that Monday's stand-up has Friday's.
    """
    today = workspace.clock().astimezone().date()
    first = today - timedelta(days=_WEEK)
    window = Query("*", since=datetime.combine(first, time.min).astimezone(), all_workspaces=True)
    reply = workspace.checkpoints(window, CheckpointFilter(), _MOST)
    hits = [hit for hit in reply.memories if hit.memory.created]
    if span == "day":
        first = max((day for day in map(_day_of, hits) if day < today), default=today - timedelta(days=1))
    return reply, first, [hit for hit in hits if _day_of(hit) >= first]


def _day_of(hit: Hit) -> date:
    assert hit.memory.created is not None
    return local(hit.memory.created).date()


def _named(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B}"


def _project_of(hit: Hit) -> str:
    """A checkpoint in the user scope belongs to the project that it names, and to no other."""
    if hit.memory.scope.spans_projects:
        return one_line(str(hit.memory.extra.get("project") or "No project"))
    return one_line(hit.workspace or "")


def _remarks(digest: Digest, hits: Sequence[Hit]) -> list[tuple[str, str]]:
    """Return the digest's lines. Each project has a next step of its own: that of its latest checkpoint."""
    latest = {_project_of(hit): hit.memory.next for hit in reversed(hits)}
    found = [("Themes", ", ".join(digest.themes))]
    found += (("Decided", each) for each in digest.decisions)
    found += (("Blocked", each) for each in digest.blockers)
    found += (("Next", f"{project}: {step}") for project, step in latest.items() if step)
    return [(name, one_line(said)) for name, said in found if said]


def _blocks(days: Days) -> Iterator[Block]:
    for day, projects in days.items():
        yield Block(f"## {_named(day)}")
        for project, hits in projects.items():
            yield Block(f"### {sanitize.text(project)}")
            for hit in hits:
                rest = sanitize.text(rows.excerpt(hit))
                yield Block(f"- {cards.title(hit.memory)}{f' · {rest}' * bool(rest)}", opener(hit))


def _paragraphs(heading: str, days: Days, remarks: Sequence[tuple[str, str]]) -> Iterator[str]:
    yield heading
    for day, projects in days.items():
        lines = [_named(day)]
        for project, hits in projects.items():
            lines += [f"- {project}", *(f"  - {rows.label(hit.memory)}" for hit in hits)]
        yield "\n".join(lines)
    if remarks:
        yield "\n".join(f"{name}: {said}" for name, said in remarks)
