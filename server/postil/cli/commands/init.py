import os
import sys
import textwrap
from pathlib import Path

import click

from postil.cli.invocation import Invocation, invoked
from postil.cli.output import line, on_terminal, paint
from postil.model.errors import Refused
from postil.model.escape import visible
from postil.setup import starter
from postil.workspace import NO_WORKSPACE

_NEXT = """\
postil remember "..." --anchor PATH#NAME    save what you have just learned
postil status                               see what this repository knows already
postil setup vscode|nvim|claude|...         bring it into your editor or agent"""


@click.command("init")
@click.option("--ci/--no-ci", default=None, help="Add a GitHub workflow that checks each pull request.")
@click.option(
    "--install", metavar="URL|PATH", help="Where CI gets Postil. Default: where this one came from."
)
@click.option("--owners", metavar="@TEAM", help="Add a CODEOWNERS file that asks them to review memories.")
@click.option("--hook/--no-hook", default=None, help="Add a git hook that checks before each commit.")
@invoked
def command(
    invocation: Invocation, ci: bool | None, install: str | None, owners: str | None, hook: bool | None
) -> None:
    """Add .postil/ with a README and a config. No file is overwritten.

    On a terminal and without flags, it offers the files that bring memories into review.
    """
    workspace = invocation.workspace
    if (root := workspace.root) is None:
        raise Refused(NO_WORKSPACE)
    flagged = any(each is not None for each in (ci, install, owners, hook))
    asks = not flagged and not invocation.json and on_terminal() and sys.stdin.isatty()
    if asks and (root / ".git").exists():
        ci, owners, hook = _ask(root)
    written: list[starter.Written] = []
    try:
        written += starter.write_starter(root)
        workspace.opened()
        if ci or (install and ci is None):
            written.append(starter.write_workflow(root, install))
        if owners:
            written.append(starter.write_codeowners(root, owners))
        if hook:
            written.append(starter.write_hook(root))
    finally:
        if written and not invocation.json:
            click.echo("\n".join(map(_row, written)))
    more = "" if flagged or asks else "\npostil init --ci --owners @TEAM --hook      check memories in review"
    data = {"workspace": str(root), "files": [each._asdict() for each in written]}
    invocation.report(data, lambda: f"\n{paint('Next', bold=True)}\n{textwrap.indent(_NEXT + more, '  ')}")


def _ask(root: Path) -> tuple[bool, str, bool]:
    def lacks(file: str | Path | None) -> bool:
        return file is not None and not os.path.lexists(root / file)

    ci = lacks(starter.WORKFLOW) and click.confirm("Check memories on each GitHub pull request?")
    question = "Who reviews them? (@user or @org/team; Enter skips)"
    owners = click.prompt(question, "", show_default=False) if lacks(starter.codeowners_file(root)) else ""
    return ci, owners, lacks(starter.hook_file(root)) and click.confirm("Check them before each commit?")


def _row(file: starter.Written) -> str:
    verb = paint("Wrote", "green", bold=True) if file.created else paint("Kept ", dim=True)
    advice = f"\n{textwrap.indent(visible(file.advice), ' ' * 6)}" if file.advice else ""
    return f"{verb} {line(file.path)}{advice}"
