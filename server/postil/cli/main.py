"""The `postil` command: finds a subcommand, and turns every failure into a message and an exit status."""

import contextlib
import importlib
import io
import os
import sys
from typing import NoReturn

import click

from postil import __version__
from postil.cli import commands, output
from postil.cli.invocation import Invocation, common_options
from postil.model.errors import BadCall, PostilError

_GROUPS = {
    "Every day": "recall remember show edit checkpoint plan run",
    "Keeping memories true": "check confirm update forget restore feedback tidy",
    "Finding and bringing in": "list status suggest import entry",
    "Sharing": "promote team",
    "Setting up": "demo init setup semantic doctor",
    "For editors and agents": "lsp mcp brief hook",
}


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _GROUPS.items():
            found = ((name, self.get_command(ctx, name)) for name in names.split())
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{name:10}", each.get_short_help_str(200)) for name, each in found if each]
                )

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (name.removesuffix(".py") for name in os.listdir(commands.__path__[0]))
        return sorted(name.rstrip("_") for name in names if not name.startswith(("_", ".")))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = f"{cmd_name}_" if cmd_name == "import" else cmd_name
        command: click.Command = importlib.import_module(f"{commands.__name__}.{module}").command
        return command


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, message="postil %(version)s")
@common_options
def postil() -> None:
    """Memory for a codebase, and for the people and coding agents who work in it.

    \b
    postil demo                    see it at work in a scratch project
    postil remember "..."          save what you have just learned
    postil recall token refresh    find it again
    postil recall                  where was I?
    """


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    invocation = Invocation()
    status = _run(invocation)
    invocation.close()
    try:
        sys.stdout.flush()
    except OSError as error:
        status = status if isinstance(error, BrokenPipeError) else _failed(invocation, "error", str(error), 1)
    with contextlib.suppress(OSError):
        sys.stderr.flush()
    # All is closed and flushed. Tearing Python down would add a tenth to a recall's time.
    os._exit(status)


def _run(invocation: Invocation) -> int:
    try:
        return postil.main(prog_name="postil", standalone_mode=False, obj=invocation) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 2
    except click.ClickException as error:
        hint = ""
        if isinstance(error, click.NoSuchOption):
            hint = f" To pass {error.option_name} as text, put -- before it."
        elif isinstance(error, click.UsageError) and error.ctx:
            hint = f" See `{error.ctx.command_path} --help`."
        invocation.json = invocation.json or "--json" in sys.argv
        return _failed(invocation, BadCall.code, error.format_message() + hint, error.exit_code)
    except PostilError as error:
        return _failed(invocation, error.code, str(error), 2 if isinstance(error, BadCall) else 1)
    except (click.Abort, KeyboardInterrupt):
        return 130
    except Exception as error:
        if os.environ.get("POSTIL_DEBUG"):
            raise
        cause = str(error) if isinstance(error, OSError) else f"Postil has a fault: {error!r}"
        return _failed(invocation, "error", f"{cause}. Set POSTIL_DEBUG=1 to see where.", 1)


def _failed(invocation: Invocation, code: str, message: str, status: int) -> int:
    with contextlib.suppress(OSError):
        output.warn(message, "error")
        if invocation.json:
            output.print_json({"error": {"code": code, "message": message}})
    return status
