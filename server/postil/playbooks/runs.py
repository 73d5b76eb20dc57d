"""Playbook runs. Progress lives in the ledger, so that the reviewed file stays as it is."""

import contextlib
import json
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from postil.authoring.journal import Journal
from postil.library.library import Library
from postil.library.references import Name
from postil.library.view import View
from postil.markdown.credentials import masked
from postil.markdown.shell import placeholders
from postil.markdown.steps import MOST_PARTS, steps
from postil.model import values
from postil.model.errors import BadCall, Denied, Refused
from postil.model.escape import inline, one_line, visible
from postil.model.memory import Kind, Memory, Scope, Status
from postil.model.params import is_secret, require_harmless, settle
from postil.model.results import Review
from postil.model.run import Command, Launch, Run, Step, StepState, keys_of
from postil.model.times import iso
from postil.playbooks.terminal import Terminal


class _Progress(NamedTuple):
    """A run as the ledger keeps it."""

    started: str
    params: dict[str, str]
    states: dict[str, str]
    finished: str | None = None
    folder: str = "."

    @staticmethod
    def read(saved: str | None) -> "_Progress | None":
        with contextlib.suppress(ValueError, TypeError):
            return _Progress(**json.loads(saved or ""))
        return None


class Runs:
    """Nothing here runs a command. Steps and their blocks count from 1.

    A Run in place of a reference means the playbook as it was then, whatever has happened to its file.
    """

    def __init__(self, library: Library) -> None:
        self._library, self._ledger = library, library.ledger
        self._terminals: dict[str, Terminal] = {}
        """By playbook, what the steps that an editor launched have left for the next."""

    def get(self, reference: str) -> Run:
        """The playbook with its latest run, if it has had one."""

        def found(view: View) -> Run:
            name = Name(reference, self._library.root)
            named = name.among(view.candidates([name]))
            playbook = name.only([each for each in named if each.kind is Kind.PLAYBOOK] or named)
            if playbook.kind is not Kind.PLAYBOOK:
                raise Refused(
                    f"{playbook.path} is a {playbook.kind}, not a playbook. "
                    "Set `kind: playbook` in it, or see `postil list --kind playbook`."
                )
            outline = tuple(steps(playbook.body, playbook.body_line))
            return Run(playbook, outline, (), {}, self._warning(view, playbook))

        run = self._library.ask(found)
        return _with(run, _Progress.read(self._ledger.run_state(run.playbook)))

    def start(
        self, reference: str | Run, params: Mapping[str, str] | None = None, *, resume: bool = False
    ) -> Run:
        """Begin afresh; with `resume`, an unfinished run keeps its progress and the values that it has."""
        run = self.ready(reference, restart=not resume)
        given = settle(run.playbook, {**run.params, **(params or {})})
        if not (run.active and run.params == given):
            self._terminals.pop(run.playbook.uid, None)

        def started(old: _Progress) -> _Progress:
            return (old if resume and not old.finished else self._fresh())._replace(params=given)

        return self._change(run, started)

    def mark(self, reference: str | Run, step: int, state: StepState | str, folder: str | None = None) -> Run:
        """Settling the last step finishes the run, which leaves a checkpoint."""
        run = self.ready(reference)
        try:
            state = values.choice(StepState, state)
        except ValueError as error:
            raise BadCall(f"state: {error}.") from None
        if terminal := self._terminals.get(run.playbook.uid):
            folder = terminal.take_up()
        key = keys_of(run.steps)[_step(run, step).number - 1]
        return self._change(
            run, lambda old: old._replace(states=old.states | {key: state}, folder=folder or old.folder)
        )

    def command(self, reference: str | Run, step: int, block: int | None = None) -> Command:
        """A step's shell blocks, or the one with that number. Run exactly the text that the person saw."""
        caller = self._library.caller
        if caller.agent or caller.remote:
            raise Denied("Only a person runs a playbook's commands, with `postil run` or in an editor.")
        if self._library.live:
            self._library.sync_git()
        run = self.ready(reference)
        playbook, blocks = run.playbook, _step(run, step).blocks
        if block is not None:
            blocks = blocks[block - 1 : block] if block > 0 else ()
        if not blocks:
            raise Refused(
                f"Step {step} of {playbook.path} has no such shell block. Do it by hand, then tick it."
            )
        script = "\n".join(each.script for each in blocks)
        if visible(script) != script:
            raise Refused(
                f"{playbook.path}:{blocks[0].line}: the command holds control characters, so what is shown "
                "would not be what runs. Remove them."
            )
        if lacking := [each.name for each in playbook.params if each.name not in run.params]:
            raise Refused(f"{playbook.path} needs {', '.join(lacking)}. Start the run, and give the values.")
        return Command(script, dict(run.params), run.warning)

    def terminal(self, run: Run) -> Terminal:
        """A new shell for the run's commands, in the folder where they last left it."""
        return Terminal(
            self._library.root or Path.cwd(), run.folder, run.params, self._library.scopes.home.cache
        )

    def launch(self, reference: str, step: int) -> Launch:
        """Prepare a step for an editor's terminal. `mark` then takes up its folder and variables."""
        run = self.get(reference)
        script, params, warning = self.command(reference, step)
        terminal = self._terminals.setdefault(run.playbook.uid, self.terminal(run))
        given = {name: terminal.environment.get(name, value) for name, value in params.items()}
        blanks = ", ".join([*placeholders(script), *(f"${name}" for name in terminal.unset(script))])
        language = run.steps[step - 1].blocks[0].language
        return Launch(
            one_line(run.steps[step - 1].title),
            script,
            language,
            terminal.command_line(script, language),
            dict(terminal.environment.items() - os.environ.items()) | given,
            [f"{name}={'(hidden)' if is_secret(name) else one_line(value)}" for name, value in given.items()],
            os.path.normpath(terminal.root / terminal.folder),
            " ".join(filter(None, [warning, blanks and f"Nothing fills in {blanks}."])) or None,
        )

    def abandon(self, reference: str) -> Run:
        """Drop the progress and the values, and leave no checkpoint."""
        self._library.caller.require_writer()
        run = self.get(reference)
        self._ledger.change_run(run.playbook, lambda _: None)
        self._terminals.pop(run.playbook.uid, None)
        return _with(run, None)

    def ready(self, reference: str | Run, *, restart: bool | None = None) -> Run:
        """The run, or Refused if the playbook cannot be run. With `restart` given, as `start` would find it."""
        self._library.caller.require_writer()
        run = reference if isinstance(reference, Run) else self.get(reference)
        require_harmless(run.playbook)
        if run.playbook.conflicted:
            raise Refused(f"{run.playbook.path} has an unresolved merge conflict. Resolve it, then run it.")
        if not run.steps:
            raise Refused(
                f"{run.playbook.path} has no steps, or over {MOST_PARTS:,}. Write them as a numbered list, or as headings."
            )
        return run if restart is None or (run.active and not restart) else _with(run, None)

    def _fresh(self) -> _Progress:
        return _Progress(iso(self._library.clock().replace(microsecond=0)), {}, {})

    def _change(self, run: Run, change: Callable[[_Progress], _Progress]) -> Run:
        """Store a run's progress.

        Only the transaction that finishes it leaves the checkpoint, however many editors have it open.
        """
        finishes = False

        def changed(saved: str | None) -> str:
            nonlocal finishes
            progress = change(_Progress.read(saved) or self._fresh())
            is_over = not _with(run, progress).remaining
            if finishes := is_over and not progress.finished:
                public = {name: value for name, value in progress.params.items() if not is_secret(name)}
                progress = progress._replace(finished=self._fresh().started, params=public)
            return json.dumps((progress if is_over else progress._replace(finished=None))._asdict())

        run = _with(run, _Progress.read(self._ledger.change_run(run.playbook, changed)))
        if not run.active:
            self._terminals.pop(run.playbook.uid, None)
        return replace(run, checkpoint=self._checkpoint(run).id) if finishes else run

    def _checkpoint(self, run: Run) -> Memory:
        playbook = run.playbook
        rows = [f"# Ran {' '.join(playbook.title.split())}", "", f"Playbook: [[{playbook.ref}]]", ""]
        rows += (f"- {name}: {inline(masked(value))}" for name, value in run.params.items())
        rows += [""] * bool(run.params)
        rows += (
            f"{step.number}. {step.title} ({state})"
            for step, state in zip(run.steps[:500], run.states, strict=False)
        )
        fields = {"tags": ["run"], "sensitivity": playbook.sensitivity}
        scope = Scope.PRIVATE if self._library.root else Scope.USER
        return Journal(self._library).checkpoint(masked("\n".join(rows)), fields, scope)

    def _warning(self, view: View, playbook: Memory) -> str | None:
        hit, warnings = self._library.hit(view, playbook), []
        if hit.review in (Review.PROPOSED, Review.UNCOMMITTED):
            why = "has uncommitted changes" if hit.review is Review.UNCOMMITTED else "is not merged"
            warnings.append(
                f"This playbook differs from the default branch's: it {why}, so it may be unreviewed."
            )
        elif hit.review and os.path.islink(playbook.file):
            warnings.append("This playbook is a link, so it was not compared with the default branch's.")
        if hit.superseded_by:
            warnings.append(f"It is superseded by {hit.superseded_by}.")
        elif playbook.status is not Status.ACTIVE:
            warnings.append(f"Its status is {playbook.status}.")
        if hit.drift.doubtful:
            warnings.append("Its code has changed since it was last confirmed.")
        return " ".join(warnings) or None


def _step(run: Run, number: int) -> Step:
    if not 1 <= number <= len(run.steps):
        raise BadCall(f"{run.playbook.path} has no step {number}. Give one from 1 to {len(run.steps)}.")
    return run.steps[number - 1]


def _with(run: Run, progress: _Progress | None) -> Run:
    """The playbook as it is now, with the progress that still applies to it."""
    progress = progress or _Progress("", {}, {})
    declared = [each.name for each in run.playbook.params]
    return replace(
        run,
        states=tuple(StepState(progress.states.get(key, StepState.PENDING)) for key in keys_of(run.steps)),
        params={name: progress.params[name] for name in declared if name in progress.params},
        folder=progress.folder,
        started=values.moment(progress.started) if progress.started else None,
        finished=values.moment(progress.finished) if progress.finished else None,
    )
