from typing import Any

import click

from postil.cli.invocation import Invocation, invoked
from postil.cli.recall_flags import options_of, recall_options, show_answer


@click.command("recall")
@recall_options
@click.option(
    "--similar", is_flag=True, help="With -, also show the memories that only share words with the error."
)
@invoked
def command(invocation: Invocation, words: tuple[str, ...], similar: bool, **flags: Any) -> None:
    """Find memories; with no query, say where you were.

    Any text is a query. "Phrases" must match, and filters such as tag:db or since:monday apply.
    `-` reads an error from standard input and shows what explains it, and '*' lists. Commits that match well follow
    the memories; with --at PATH:LINE, those that changed that line.
    """
    reply = invocation.workspace.recall(commits=True, **options_of(invocation, words, flags))
    show_answer(invocation, reply, only_commits=flags["history"], similar=similar)
