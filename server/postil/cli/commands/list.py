from typing import Any

import click

from postil.cli.invocation import Invocation, invoked
from postil.cli.recall_flags import options_of, recall_options, show_answer


@click.command("list")
@recall_options
@invoked
def command(invocation: Invocation, words: tuple[str, ...], **flags: Any) -> None:
    """List every match, with no limit and no budget."""
    options = options_of(invocation, words, flags)
    options["compact"] = flags["compact"] or not (invocation.json or flags["full"] or flags["explain"])
    show_answer(invocation, invocation.workspace.list(**options), only_commits=flags["history"])
