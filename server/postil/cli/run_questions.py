"""The questions of `postil run`, asked one line at a time."""

import contextlib
import getpass
import sys

import click

from postil.cli.output import line, paint
from postil.model.params import is_secret
from postil.model.run import Need


class Stopped(Exception):
    """The person said to stop."""


def choose(question: str, *choices: str, default: str = "", takes_yes: bool = True) -> tuple[str, str | None]:
    """Return the first word of a choice, and any note typed after `done` or `skip`.

    Yes means the first choice, and no means quit, which raises Stopped.
    """
    words = [each.split()[0].rstrip(",") for each in (*choices, "quit")]
    meanings = {"n": "quit", "no": "quit", "": default} | dict.fromkeys(("y", "yes") * takes_yes, words[0])
    meanings |= {typed: word for word in words for typed in (word[0], word)}
    listed = ", ".join(
        f"[{each[0].upper() if each == default else each[0]}]{each[1:]}" for each in (*choices, "quit")
    )
    while True:
        typed, _, note = ask(f"{paint(question, bold=True)} {listed}: ").strip().partition(" ")
        answer = meanings.get(typed.lower())
        if answer == "quit" and not note:
            raise Stopped
        if answer and (not note or answer in ("done", "skip")):
            return answer, note.strip() or None


def value(need: Need) -> str:
    """Ask for a param or a variable, until a required one has an answer."""
    name, description, default, required, _ = need
    about = f" ({line(description)})" if description else ""
    prompt = f"{paint(name, bold=True)}{about}{f' [{line(default)}]' if default else ''}: "
    while not (typed := ask(prompt, is_secret(name))).strip() and required:
        pass
    return typed or default or ""


def ask(prompt: str, hidden: bool = False) -> str:
    click.echo(prompt, nl=False)
    if sys.stdin.isatty():
        return getpass.getpass("") if hidden else input()
    answer = input()
    click.echo()
    return answer


def discard_typeahead() -> None:
    """Keys typed while a command ran must not approve the next, which nobody has seen yet."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        with contextlib.suppress(termios.error):
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
