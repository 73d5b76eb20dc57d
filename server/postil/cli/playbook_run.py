"""`postil run`: a playbook's steps, one question at a time. The core says what is next; this shows it, and asks."""

import contextlib
import os
import textwrap
from collections.abc import Iterable, Sequence

import click

from postil.cli.output import line, paint, warn
from postil.cli.proposals import offer_to_propose
from postil.cli.run_questions import Stopped, ask, choose, discard_typeahead, value
from postil.markdown.prose import below_title
from postil.markdown.shell import placeholders
from postil.model.errors import Refused
from postil.model.escape import command, visible
from postil.model.memory import Scope
from postil.model.run import (
    BlockState,
    Launch,
    Need,
    Offer,
    Run,
    Step,
    outdated_params,
    rest_of_group,
    text_before,
)
from postil.workspace import Workspace

_MARKS = {
    BlockState.PENDING: ("○", None),
    BlockState.DONE: ("✓", "green"),
    BlockState.SKIPPED: ("–", "yellow"),
    BlockState.FAILED: ("✗", "red"),
    BlockState.RUNNING: ("▶", "cyan"),
    BlockState.INTERRUPTED: ("!", "red"),
}
_BY_HAND = {"done": BlockState.DONE, "skip": BlockState.SKIPPED}


def outline(run: Run) -> str:
    state = "finished" if run.finished else "under way" if run.started else "not started"
    rows = [
        f"{paint(line(run.playbook.title), bold=True)}  {paint(f'{line(run.playbook.path)} · {state}', dim=True)}"
    ]
    for step in run.steps:
        words = ", ".join(filter(None, ("optional" if step.optional else "", run.activity(step))))
        remark = paint(f" ({words})", dim=True) if words else ""
        rows.append(f"  {paint(*_MARKS[run.state_of(step)])} {step.number}. {_title(step)}{remark}")
    return "\n".join(rows)


class PlaybookRun:
    """A run in the terminal. It keeps to the playbook as it was read, even if a step switches branches."""

    def __init__(self, workspace: Workspace, run: Run) -> None:
        self._runs, self._run, self._root = workspace.runs, run, str(workspace.root or os.getcwd())
        self._workspace = workspace
        self._again = f"`{self._command()}` resumes here."

    def through(
        self, given: dict[str, str], restart: bool, first: int | None = None, only: int | None = None
    ) -> int:
        """Take the steps that remain, or `only` one. The exit status is 1 if a step failed or the input ended."""
        try:
            self._start(given, restart, first, only)
            if only:
                return 0 if self._take_alone(self._run.steps[only - 1]) else 1
            while self._run.remaining:
                if not self._take(step := self._run.remaining[0]):
                    return self._recover(step)
        except Stopped:
            click.echo(f"Stopped. {self._again}")
            return 0
        except EOFError:
            click.echo()
            warn(f"The input ended with no answer, so the run stops. {self._again}", "error")
            return 1
        self._finish()
        return 0

    def _start(self, given: dict[str, str], restart: bool, first: int | None, only: int | None) -> None:
        last = self._runs.ready(self._run)
        run = self._run = self._runs.ready(last, restart=restart)
        if only and not (restart or given) and last.finished and last.steps[only - 1].optional:
            self._run = last
            return
        click.echo(outline(run))
        if run.warnings:
            warn(run.warnings, "warning")
        for each in (each for each in run.recovery if run.steps[each.step - 1].optional and not only):
            warn(f"`{self._command(step=each.step)}` offers “{each.title}” instead.")
        if outdated := outdated_params(run, given):
            was = ", ".join(f"{name}={line(old)}" for name, old in outdated.items())
            click.echo(f"\nThe run under way has {was}, and its ticks were earned with that.")
            restart = choose("Start a new run?", "restart", "go on with these ticks")[0] == "restart"
            given = dict(run.params) | given
        if not run.active and (opening := below_title(text_before(run, 1), run.playbook.title).strip()):
            click.echo(f"\n{visible(opening)}")
        lacking = (each for each in run.playbook.params if each.name not in {*given, *run.params})
        asked = _answers(Need(*each, each.default is None) for each in lacking)
        self._run = self._runs.start(run, given | asked, resume=not restart, first=first)

    def _finish(self) -> None:
        run = self._run
        _prose(text_before(run, len(run.steps) + 1))
        left = f" It left the private checkpoint {run.checkpoint}." if run.checkpoint else ""
        click.echo(f"\n{paint('Finished', 'green', bold=True)} {line(run.playbook.title)}.{left}")
        if run.passed_over:
            click.echo(f"{run.passed_over} `{self._command(step='N')}` takes one step.")
        for doubt in run.doubts:
            warn(doubt, "warning")
        click.echo(f"`{self._command(log=True)}` prints the log.")
        offer_to_propose(self._workspace, run.playbook)

    def _take_alone(self, step: Step) -> bool:
        """Take a step on request, with all its blocks, and then the rest of its optional section."""
        was_active = self._run.active
        if self._run.states[step.number - 1].settled:
            self._run = self._runs.mark(self._run, step.number, BlockState.PENDING)
        for each in rest_of_group(self._run, step):
            if not self._take(each, optional_too=True):
                warn(f"Step {each.number} failed.", "error")
                return False
        if was_active and self._run.finished:
            self._finish()
        return True

    def _take(self, step: Step, optional_too: bool = False) -> bool:
        """Offer a step's blocks one by one. Return False as soon as one fails."""
        steps = self._run.steps
        if step.number > 1:
            _prose(text_before(self._run, step.number))
        place = paint(f"Step {step.number} of {len(steps)}", "magenta", bold=True)
        click.echo(f"\n{place}  {paint(_title(step), bold=True)}")
        for number in range(1, len(step.blocks) + 1):
            if self._run.block_states[step.number - 1][number - 1].settled:
                continue
            if number not in step.required and not optional_too:
                _prose(step.prose(number))
                offers = self._command(step=step.number)
                click.echo(paint(f"\n  Passed over as optional. `{offers}` offers it.", dim=True))
            elif not self._offer(step, number):
                return False
        _prose(step.prose(len(step.blocks) + 1))
        if not step.blocks:
            answer, note = choose("Done?", "done", "skip", default="done")
            self._run = self._runs.mark(self._run, step.number, _BY_HAND[answer], note=note)
        return True

    def _offer(self, step: Step, number: int) -> bool:
        """Show one block, and run that very text on a yes. Return False if it fails."""
        runs, values = self._runs, dict[str, str]()
        try:
            while not (launch := runs.prepare(self._run, step.number, number, values)).script:
                values |= _answers(launch.needs)
        except Refused as error:
            self._leave_to_the_person(step, number, error)
            return True
        self._show(launch)
        source = next((each.source for each in launch.needs if each.source), None)
        again = [f"again from {source.title}"] if source else []
        of = f" ({number} of {len(step.blocks)})" if len(step.blocks) > 1 else ""
        yes = "yes, with values that I give" if source else "yes"
        answer, note = choose(f"Run this{of}?", yes, *again, "done by hand", "skip")
        if answer in _BY_HAND:
            self._run = runs.mark(self._run, step.number, _BY_HAND[answer], block=number, note=note)
            return True
        if source and answer == "again":
            setter = self._run.steps[source.step - 1]
            return self._offer(setter, source.block or 1) and self._offer(step, number)
        while launch.needs:
            values |= _answers(launch.needs)
            launch = runs.prepare(self._run, step.number, number, values)
        self._run, status = runs.execute(self._run, launch)
        discard_typeahead()
        if status:
            click.echo(paint(f"Exit status {status}.", "red"))
        return not status

    def _leave_to_the_person(self, step: Step, number: int, error: Refused) -> None:
        """A block that cannot be run here, as when its shell is not installed, need not end the run."""
        if self._runs.ready(self._run).activity(step) is BlockState.RUNNING:
            raise error
        _prose(step.prose(number))
        _prose(step.blocks[number - 1].script)
        warn(str(error), "error")
        answer, note = choose("It cannot be run here.", "done by hand", "skip", takes_yes=False)
        self._run = self._runs.mark(self._run, step.number, _BY_HAND[answer], block=number, note=note)

    def _show(self, launch: Launch) -> None:
        _prose(launch.prose)
        rows = [f"{paint('│', dim=True)} {paint(row, 'cyan')}" for row in launch.script.split("\n")]
        folder = os.path.relpath(launch.cwd, self._root) if launch.cwd.startswith(self._root) else launch.cwd
        rows += [paint(f"in {line(folder)}", dim=True)] if folder != "." else []
        rows += (paint(each, dim=True) for each in launch.shown)
        click.echo("".join(f"\n  {row}" for row in rows))
        if launch.warning:
            warn(launch.warning, "warning")
        if placeholders(launch.script):
            warn("Fill in the blanks and run it yourself, then answer d.")
        for need in (each for each in launch.needs if each.source):
            warn(f"${need.name} is not set in this shell: {need.description}.", "warning")

    def _recover(self, failed: Step) -> int:
        """After a failure, offer the playbook's rollbacks and remedies. Nothing is taken unasked."""
        failed = next((each for each in self._run.steps if self._run.state_of(each).went_wrong), failed)
        what = "was interrupted" if self._run.activity(failed) else "failed"
        warn(f"Step {failed.number} {what}, so the run stops. {self._again}", "error")
        if (playbook := self._run.playbook).scope is Scope.TEAM:
            warn(
                f"If the step is wrong, `{command('postil', 'edit', playbook.ref)}` fixes it in your own draft."
            )
        with contextlib.suppress(Stopped, EOFError):
            while self._run.recovery and (offer := _chosen(self._run.recovery)):
                step = self._run.steps[offer.step - 1]
                if step.optional:
                    self._take_alone(step)
                elif offer.block:
                    self._offer(step, offer.block)
                click.echo(
                    f"\nStep {failed.number} is still to do: {self._again} "
                    f"`{self._command(abandon=True)}` ends the run."
                )
        return 1

    def _command(self, **options: object) -> str:
        return command("postil", "run", self._run.playbook.id, **options)


def _answers(needs: Iterable[Need]) -> dict[str, str]:
    return {each.name: value(each) for each in needs}


def _chosen(offers: Sequence[Offer]) -> Offer | None:
    """List a playbook's remedies, and return the one that the person picks."""
    click.echo(f"\n{paint('For a failure, the playbook has:', bold=True)}")
    keys = {str(number): each for number, each in enumerate(offers, 1)}
    for key, each in keys.items():
        click.echo(f"  {key}. {each.title} {paint(f'(step {each.step})', dim=True)}")
    keys |= dict.fromkeys(("y", "yes"), offers[0]) if len(offers) == 1 else {}
    question = "[y]es" if len(offers) == 1 else "its number"
    return keys.get(ask(f"{paint('Look at one?', bold=True)} {question}, [Q]uit: ").strip().lower())


def _prose(text: str) -> None:
    if text := text.strip("\n"):
        click.echo(f"\n{textwrap.indent(visible(text), '  ')}")


def _title(step: Step) -> str:
    return line(f"{step.section} › {step.title}" if step.section else step.title)
