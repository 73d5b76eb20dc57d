"""What every command shares: `-C DIR`, `--json`, the workspace, and text from standard input."""

import sys
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import click

from postil.cli import output
from postil.markdown.encoding import decode
from postil.model import limits
from postil.model.errors import PostilError

if TYPE_CHECKING:
    from postil.workspace import Workspace

F = TypeVar("F", bound=Callable[..., Any])


class Invocation:
    def __init__(self) -> None:
        self.folder: str | None = None
        self.json = False

    @cached_property
    def workspace(self) -> "Workspace":
        from postil.workspace import Workspace

        return Workspace(self.folder or ".", progress=output.Progress())

    @property
    def can_ask(self) -> bool:
        """Whether a person is there to answer questions."""
        return not self.json and output.on_terminal() and sys.stdin.isatty()

    def report(self, data: Any, for_people: Callable[[], str]) -> None:
        """Print a result as JSON or for people, whichever was asked for."""
        if self.json:
            output.print_json(data)
        elif text := for_people():
            click.echo(text)

    def close(self) -> None:
        if "workspace" in vars(self):
            self.workspace.close()


def _store(context: click.Context, parameter: click.Parameter, value: Any) -> None:
    if value:
        setattr(context.find_root().ensure_object(Invocation), parameter.name or "", value)


def common_options(function: F) -> F:
    shared: dict[str, Any] = {"expose_value": False, "callback": _store, "is_eager": True}
    folder = click.option(
        "-C", "folder", type=click.Path(), metavar="DIR", help="Run as if in this folder.", **shared
    )
    return folder(click.option("--json", is_flag=True, help="Print JSON.", **shared)(function))


def invoked(function: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command the common options, and pass it the Invocation first. It may return an exit status."""
    return common_options(click.pass_obj(function))


def memory_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[Any]:
    """Shell completion for an argument that names a memory."""
    from click.shell_completion import CompletionItem

    try:
        hits = (
            context.find_root()
            .ensure_object(Invocation)
            .workspace.recall("*", limit=2000, budget=0, record=False)
            .memories
        )
    except PostilError:
        return []
    plain = (hit.memory for hit in hits if hit.memory.id.isprintable())
    return [
        CompletionItem(each.id, help=output.line(each.title)) for each in plain if each.id.startswith(typed)
    ]


memory_argument = click.argument("reference", metavar="ID", shell_complete=memory_names)


def text_of(words: tuple[str, ...]) -> str:
    """The arguments as one text; `-` reads standard input, up to just past the limit of a memory."""
    if words == ("-",):
        return decode(sys.stdin.buffer.read(limits.MEMORY_BYTES + 4)).text
    return " ".join(words)
