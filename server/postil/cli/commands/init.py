import os
import textwrap
from pathlib import Path

import click

from postil.cli.hosts import choose_host, host_option, install_option
from postil.cli.invocation import Invocation, invoked
from postil.cli.output import line, paint, warn
from postil.model.errors import Refused
from postil.model.escape import visible
from postil.model.teams import Host
from postil.setup import starter
from postil.workspace import NO_WORKSPACE

_SUGGEST = "postil suggest                              keep the best reasons from git's history\n"
_NEXT = """\
postil remember "..." --anchor PATH#NAME    save what you have just learned
postil status                               see what this repository knows already
postil setup vscode|nvim|claude|...         bring it into your editor or agent"""


@click.command("init")
@click.option("--ci/--no-ci", default=None, help="Add a GitHub or GitLab job that checks each pull request.")
@install_option
@host_option
@click.option("--owners", metavar="@TEAM", help="Add a CODEOWNERS file that asks them to review memories.")
@click.option("--hook/--no-hook", default=None, help="Add a git hook that checks before each commit.")
@invoked
def command(
    invocation: Invocation,
    ci: bool | None,
    install: str | None,
    host: str | None,
    owners: str | None,
    hook: bool | None,
) -> None:
    """Add .postil/ with a README and a config. No file is overwritten.

    On a terminal and without flags, it offers the files that bring memories into review.
    """
    workspace = invocation.workspace
    if (root := workspace.root) is None:
        raise Refused(NO_WORKSPACE)
    flagged = any(each is not None for each in (ci, install, owners, hook))
    asks = not flagged and invocation.can_ask
    known = Host(host) if host else workspace.teams.host_of(root)
    if asks and (root / ".git").exists():
        ci, owners, hook = _ask(root, known or Host.GITHUB)
    ci = ci or (bool(install) and ci is None)
    if (ci or owners) and not (known := choose_host(invocation, str(root), known)):
        warn(
            "The repository's host is not known, so these are GitHub's files. For GitLab's, give --host gitlab."
        )
    written: list[starter.Written] = []
    try:
        written += starter.write_starter(root)
        workspace.opened()
        if ci:
            written += starter.write_job(root, known or Host.GITHUB, install)
        if owners:
            written.append(starter.write_codeowners(root, owners, known or Host.GITHUB))
        if hook:
            written.append(starter.write_hook(root))
    finally:
        if written and not invocation.json:
            click.echo("\n".join(map(_row, written)))
    more = "" if flagged or asks else "\npostil init --ci --owners @TEAM --hook      check memories in review"
    suggest = _SUGGEST if workspace.history.is_available else ""
    data = {"workspace": str(root), "files": [each._asdict() for each in written]}
    invocation.report(
        data, lambda: f"\n{paint('Next', bold=True)}\n{textwrap.indent(suggest + _NEXT + more, '  ')}"
    )


def _ask(root: Path, host: Host) -> tuple[bool, str, bool]:
    def lacks(file: str | Path | None) -> bool:
        return file is not None and not os.path.lexists(root / file)

    ci = lacks(starter.job_file(host)) and click.confirm("Check memories on each pull request?")
    question = "Who reviews them? (@user or @org/team; Enter skips)"
    owners = (
        click.prompt(question, "", show_default=False) if lacks(starter.codeowners_file(root, host)) else ""
    )
    return ci, owners, lacks(starter.hook_file(root)) and click.confirm("Check them before each commit?")


def _row(file: starter.Written) -> str:
    verb = paint("Wrote", "green", bold=True) if file.created else paint("Kept ", dim=True)
    advice = f"\n{textwrap.indent(visible(file.advice), ' ' * 6)}" if file.advice else ""
    return f"{verb} {line(file.path)}{advice}"
