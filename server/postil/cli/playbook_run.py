"""`postil run`: a playbook's steps, one question at a time."""

import contextlib
import getpass
import sys
import textwrap

import click

from postil.cli.output import line, paint, warn
from postil.markdown.prose import below_title
from postil.markdown.shell import placeholders
from postil.model.escape import visible
from postil.model.memory import Param
from postil.model.params import is_secret
from postil.model.run import Run, Step, StepState
from postil.workspace import Workspace

_MARKS = {
    StepState.PENDING: ("○", None),
    StepState.DONE: ("✓", "green"),
    StepState.SKIPPED: ("–", "yellow"),
    StepState.FAILED: ("✗", "red"),
}
_BY_HAND = {"done": StepState.DONE, "skip": StepState.SKIPPED}


class _Stopped(Exception):
    """The person said to stop."""


def outline(run: Run) -> str:
    state = "finished" if run.finished else "under way" if run.started else "not started"
    rows = [
        f"{paint(line(run.playbook.title), bold=True)}  {paint(f'{line(run.playbook.path)} · {state}', dim=True)}"
    ]
    rows += (
        f"  {paint(*_MARKS[each])} {step.number}. {_title(step)}"
        for step, each in zip(run.steps, run.states, strict=True)
    )
    return "\n".join(rows)


class PlaybookRun:
    """A run in the terminal. It keeps to the playbook as it was read, even if a step switches branches."""

    def __init__(self, workspace: Workspace, run: Run) -> None:
        self._runs, self._run = workspace.runs, run

    def through(self, given: dict[str, str], restart: bool) -> int:
        """The exit status: 1 if a step failed or the input ended."""
        run = self._runs.ready(self._run, restart=restart)
        playbook, again = run.playbook, f"`postil run {line(run.playbook.id)}` resumes here."
        click.echo(outline(run))
        if run.warning:
            warn(run.warning, "warning")
        opening = "\n".join(playbook.body.split("\n")[: run.steps[0].line - playbook.body_line])
        if not run.active and (opening := below_title(opening, playbook.title).strip()):
            click.echo(f"\n{visible(opening)}")
        try:
            asked = {p.name: _value(p) for p in playbook.params if p.name not in {*given, *run.params}}
            run = self._runs.start(run, given | asked, resume=not restart)
            terminal = self._terminal = self._runs.terminal(run)
            for step in run.remaining:
                state = self._take(run, step)
                run = self._runs.mark(run, step.number, state, terminal.folder if state.settled else None)
                if state is StepState.FAILED:
                    warn(f"Step {step.number} failed, so the run stops. {again}", "error")
                    return 1
        except _Stopped:
            click.echo(f"Stopped. {again}")
            return 0
        except EOFError:
            click.echo()
            warn(f"The input ended with no answer, so the run stops. {again}", "error")
            return 1
        left = f" It left the private checkpoint {run.checkpoint}." if run.checkpoint else ""
        click.echo(f"\n{paint('Finished', 'green', bold=True)} {line(playbook.title)}.{left}")
        return 0

    def _take(self, run: Run, step: Step) -> StepState:
        click.echo(
            f"\n{paint(f'Step {step.number} of {len(run.steps)}', 'magenta', bold=True)}  {paint(_title(step), bold=True)}"
        )
        rows = step.text.split("\n")
        shown = 0 if step.title.endswith("…") else 1
        while shown < len(rows) and (row := rows[shown].strip()) and f" {row} " in f"{step.title} ":
            shown += 1  # The title has these lines already.
        states = []
        for number, block in enumerate(step.blocks, 1):
            _prose(rows[shown : block.line - step.line])
            shown = block.end - step.line + 1
            states.append(self._offer(run, step, number))
            if StepState.FAILED in states:
                return StepState.FAILED
        _prose(rows[shown:])
        if not states:
            return _BY_HAND[_choose("Done?", "done", "skip", default="done")]
        return StepState.DONE if StepState.DONE in states else StepState.SKIPPED

    def _offer(self, run: Run, step: Step, number: int) -> StepState:
        """Show one block, and run that very text on a yes."""
        terminal = self._terminal
        script, params, warning = self._runs.command(run, step.number, number)
        rows = [f"{paint('│', dim=True)} {paint(row, 'cyan')}" for row in script.split("\n")]
        rows += [paint(f"in {line(terminal.folder)}", dim=True)] if terminal.folder != "." else []
        for param in run.playbook.params:
            value = terminal.environment.get(param.name, params[param.name])
            shown = "(hidden)" if is_secret(param.name) and value != param.default else visible(value)
            rows.append(paint(f"{param.name}={shown}", dim=True))
        click.echo("".join(f"\n  {row}" for row in rows))
        if warning:
            warn(warning, "warning")
        if blanks := placeholders(script):
            warn(f"Fill in {', '.join(blanks)} and run it yourself, then answer d.")
        of = f" ({number} of {len(step.blocks)})" if len(step.blocks) > 1 else ""
        if (answer := _choose(f"Run this{of}?", "yes", "done by hand", "skip")) != "yes":
            return _BY_HAND[answer]
        for name in terminal.unset(script):
            if value := _value(Param(name, "the command reads it, and it is not set", "")):
                terminal.environment[name] = value
        status = terminal.run(script, step.blocks[number - 1].language)
        _discard_typeahead()
        if status:
            click.echo(paint(f"Exit status {status}.", "red"))
        return StepState.FAILED if status else StepState.DONE


def _prose(rows: list[str]) -> None:
    if text := textwrap.dedent("\n".join(rows)).strip("\n"):
        click.echo(f"\n{textwrap.indent(visible(text), '  ')}")


def _title(step: Step) -> str:
    return line(f"{step.section} › {step.title}" if step.section else step.title)


def _choose(question: str, *choices: str, default: str = "") -> str:
    """The first word of a choice. Yes means the first of them, and no means quit."""
    words = [each.split()[0] for each in (*choices, "quit")]
    meanings = {"y": words[0], "yes": words[0], "n": "quit", "no": "quit", "": default}
    meanings |= {typed: word for word in words for typed in (word, word[0])}
    listed = ", ".join(
        f"[{each[0].upper() if each == default else each[0]}]{each[1:]}" for each in (*choices, "quit")
    )
    while not (answer := meanings.get(_ask(f"{paint(question, bold=True)} {listed}: ").strip().lower())):
        pass
    if answer == "quit":
        raise _Stopped
    return answer


def _value(param: Param) -> str:
    about = f" ({line(param.description)})" if param.description else ""
    prompt = f"{paint(param.name, bold=True)}{about}{f' [{line(param.default)}]' if param.default else ''}: "
    while not (value := _ask(prompt, is_secret(param.name))) and param.default is None:
        pass
    return value or param.default or ""


def _ask(prompt: str, hidden: bool = False) -> str:
    click.echo(prompt, nl=False)
    if sys.stdin.isatty():
        return getpass.getpass("") if hidden else input()
    answer = input()
    click.echo()
    return answer


def _discard_typeahead() -> None:
    """Keys typed while a command ran must not approve the next, which nobody has seen yet."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        with contextlib.suppress(termios.error):
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
