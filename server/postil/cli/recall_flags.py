"""What `recall` and `list` share: their flags, made from the one declaration of recall's options."""

import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

import click

from postil.cli import answers, commits
from postil.cli.invocation import Invocation
from postil.markdown.encoding import decode
from postil.model import limits
from postil.model.anchor import Anchor
from postil.model.errors import BadCall
from postil.model.query import OPTIONS
from postil.model.results import Recall


def recall_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for each in reversed(OPTIONS):
        flag = f"--{each.name.replace('_', '-')}"
        shape: dict[str, Any] = {"is_flag": True} if each.type is bool else {"metavar": each.metavar}
        function = click.option(flag, multiple=each.type is list, help=each.help, **shape)(function)
    return click.argument("words", metavar="[QUERY|-|'*']", nargs=-1)(function)


def options_of(invocation: Invocation, words: tuple[str, ...], flags: Mapping[str, Any]) -> dict[str, Any]:
    options = {**flags, "at": flags["at"] and from_here(invocation, flags["at"])}
    if words != ("-",):
        return options | {"query": " ".join(words)}
    text = _log()
    if not text.strip():
        raise BadCall("Standard input is empty. Pipe an error in, as in `pytest 2>&1 | postil recall -`.")
    return options | {"query": text, "raw": True}


def from_here(invocation: Invocation, at: str) -> str:
    """An anchor typed in a subfolder starts from there, if that is where its file is."""
    here = os.path.abspath(invocation.folder or ".")
    first = Anchor.typed(at).path.partition("*")[0]
    found = first and not os.path.isabs(at) and os.path.exists(os.path.join(here, first))
    return (
        os.path.join(here, at) if found and os.path.realpath(here) != str(invocation.workspace.root) else at
    )


def _log() -> str:
    """Standard input of any length, in bounded memory: its head and its tail."""
    head, tail = sys.stdin.buffer.read(limits.QUERY_BYTES), b""
    while chunk := sys.stdin.buffer.read(1 << 20):
        tail = (tail + chunk)[-limits.QUERY_BYTES :]
    return decode(head + tail).text


def show_answer(
    invocation: Invocation, reply: Recall, *, only_commits: bool = False, similar: bool = True
) -> None:
    def text() -> str:
        return (
            commits.listed(reply.history or ()) or "No commit matches."
            if only_commits
            else answers.answer(reply, similar=similar)
        )

    invocation.report(reply.to_json(), text)
    if not invocation.json:
        answers.remarks(reply)
