"""The stand-up: recent checkpoints of all workspaces by day and project, as a page and as text to paste."""

from collections.abc import Iterator
from datetime import date

from postil.lsp import cards, rows, sanitize
from postil.lsp.commands.pages import Block, opener, page
from postil.lsp.commands.registry import Call, command, offer
from postil.lsp.rows import Row, folder_of
from postil.model.escape import one_line
from postil.model.standup import Standup


@command("postil.standup")
def standup(call: Call) -> Row:
    span, workspace = call.get("span", str) or "day", call.project
    found = workspace.standup(span)
    heading, other = f"Stand-up since {_named(found.first_day)}", "week" if span == "day" else "day"
    switch = offer(f"Last {other}", "postil.client.standup", folder_of(workspace) | {"span": other})
    blocks = [Block(f"# {heading}", [switch]), *_blocks(found)]
    text = "\n\n".join([heading, *_paragraphs(found)]) + "\n"
    return page("Stand-up", workspace, blocks) | {"text": text}


def _named(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B}"


def _remarks(found: Standup) -> list[tuple[str, str]]:
    """Return the digest's lines, each as its name and its text."""
    remarks = [("Themes", ", ".join(found.digest.themes))]
    remarks += (("Decided", each) for each in found.digest.decisions)
    remarks += (("Blocked", each) for each in found.digest.blockers)
    remarks += (("Next", f"{project}: {step}") for project, step in found.next_steps.items())
    return [(name, one_line(said)) for name, said in remarks if said]


def _blocks(found: Standup) -> Iterator[Block]:
    for day, projects in found.days.items():
        yield Block(f"## {_named(day)}")
        for project, hits in projects.items():
            yield Block(f"### {sanitize.text(project)}")
            for hit in hits:
                parts = (f"- {cards.title(hit.memory)}", sanitize.text(rows.excerpt(hit)))
                yield Block(" · ".join(filter(None, parts)), opener(hit))
    if not found.days:
        yield Block("No checkpoint in any workspace. Save one when you stop, and it will be here.")
    elif remarks := _remarks(found):
        lines = (f"- **{name}:** {sanitize.text(said)}" for name, said in remarks)
        yield Block("## Digest\n\n" + "\n".join(lines))
    if found.incomplete:
        yield Block(f"*{found.incomplete}, so this may be incomplete.*")


def _paragraphs(found: Standup) -> Iterator[str]:
    for day, projects in found.days.items():
        lines = [_named(day)]
        for project, hits in projects.items():
            lines += [f"- {project}", *(f"  - {rows.label(hit.memory)}" for hit in hits)]
        yield "\n".join(lines)
    if remarks := _remarks(found):
        yield "\n".join(f"{name}: {said}" for name, said in remarks)
