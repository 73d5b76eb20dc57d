import os
import shlex
import textwrap

import click

from postil.cli import rendering
from postil.cli.invocation import Invocation, invoked
from postil.cli.output import line, paint, warn
from postil.model.escape import shell_word
from postil.model.results import Hit
from postil.setup.demo import Demo, make_demo
from postil.setup.installation import command_line


@click.command("demo")
@click.argument("place", metavar="[FOLDER]", required=False, type=click.Path(file_okay=False))
@invoked
def command(invocation: Invocation, place: str | None) -> None:
    """See Postil at work in a small invented project.

    It is made in a scratch folder, or in FOLDER if that is new or empty. Your own memories are not touched.
    """
    demo = make_demo(place and os.path.join(invocation.folder or "", place))
    examples = [{"arguments": each.arguments, "answer": each.answer.to_json()} for each in demo.examples]
    data = {"path": str(demo.root), "memories": demo.memories, "examples": examples, "notes": demo.notes}
    invocation.report(data, lambda: _tour(demo))
    for note in demo.notes:
        warn(note)


def _tour(demo: Demo) -> str:
    parts = [
        f"Made a small web shop with {demo.memories} memories in {paint(line(str(demo.root)), bold=True)}"
    ]
    for caption, arguments, answer in demo.examples:
        shown = (
            rendering.whole(answer)
            if isinstance(answer, Hit)
            else "\n\n".join(map(rendering.brief, answer.memories))
        )
        parts.append(f"{paint(f'# {caption}', dim=True)}\n{_typed('postil', *arguments)}\n{shown}")
    postil = shlex.join(command_line())
    steps = f"""\
        cd {shell_word(str(demo.root))}
        Terminal  {postil} status; README.md has more to try
        VS Code   {postil} setup vscode; code . shop/checkout.py
                  Hover over `refresh`, or run "Postil: Recall" from the command palette.
        Neovim    {postil} setup nvim; nvim shop/checkout.py
                  Press K on `refresh`, or run :Postil recall"""
    parts.append(f"{paint('Your turn', bold=True)}\n{textwrap.indent(textwrap.dedent(steps), '  ')}")
    return "\n\n".join(parts)


def _typed(*words: str) -> str:
    return paint(f"$ {shlex.join(words)}", "green", bold=True)
