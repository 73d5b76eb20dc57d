"""Playbook runs: the one runner that the terminal and the editors obey. The reviewed file stays as it is."""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from postil.library import team_versions
from postil.library.library import Library
from postil.library.references import Name
from postil.library.view import View
from postil.model import values as typed
from postil.model.errors import BadCall, Denied, NotFound, Refused
from postil.model.memory import Kind, Memory, Status
from postil.model.params import checked, with_defaults
from postil.model.results import Review
from postil.model.run import BlockState, Command, Launch, Need, Run, Step, StepState, block_keys_of
from postil.model.run_log import OpenRun, RunLog
from postil.playbooks.checkpoint import leave_checkpoint
from postil.playbooks.launching import blocks_of, prepared
from postil.playbooks.marking import Mark, Marker, require_idle
from postil.playbooks.needs import needs
from postil.playbooks.record import Record
from postil.playbooks.run_store import RunStore, unstarted
from postil.playbooks.session import Prepared
from postil.playbooks.terminal import Terminal, execute

_INTERRUPTIONS = (129, 130, 137, 143)
"""The exit statuses of a command that was hung up on, stopped with Ctrl-C, or killed."""


class Runs:
    """Steps and their blocks count from 1. Nothing but `execute` runs a command.

    A Run in place of a reference means the playbook as it was then, whatever has happened to its file.
    """

    def __init__(self, library: Library) -> None:
        self._library, self._store = library, library.part(RunStore)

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
            return unstarted(playbook, self._warning(view, playbook))

        return self._store.read(self._library.ask(found))[0]

    def ready(self, reference: str | Run, *, restart: bool | None = None) -> Run:
        """The run, or Refused if the playbook cannot be run. With `restart` given, as `start` would find it."""
        self._library.caller.require_writer()
        run = self._store.read(reference)[0] if isinstance(reference, Run) else self.get(reference)
        if run.obstacle:
            raise Refused(run.obstacle)
        return (
            run
            if restart is None or (run.active and not restart)
            else self._store.with_progress(run, Record())
        )

    def log(self, reference: str) -> RunLog:
        """Return what each of the playbook's runs did, the latest first."""
        return self._store.log(self.get(reference))

    def unfinished(self) -> list[OpenRun]:
        """Return the runs that are under way, the newest first."""
        return self._store.open_runs()

    def start(
        self,
        reference: str | Run,
        params: Mapping[str, str] | None = None,
        *,
        resume: bool = False,
        first: int | None = None,
    ) -> Run:
        """Begin afresh; with `resume`, an unfinished run keeps its progress and the values that it has.

        If a param then changes, the run's `caution` says which steps had the old value. With `first`, that
        step is the next, and those before it count as taken by somebody else.
        """
        run = self.ready(reference)
        first_step = None if first is None else _step(run, first)

        def started(run: Run, record: Record) -> None:
            if resume and run.active:
                self._add_params(run, record, params or {})
            else:
                given = with_defaults(run.playbook, params or {})
                self._drop(run, record)
                record.begin(self._store.now())
                record.progress.params = given
            if first_step:
                marker = Marker(self._store, self._store.with_progress(run, record), record)
                marker.skip_to(first_step)
                marker.finish(may_finish=False)

        if first_step and first_step.optional:
            raise BadCall(
                f"Step {first} is optional, so no run goes on from it. Take it with --step {first}."
            )
        return self._store.change(run, started)[0]

    def abandon(self, reference: str) -> Run:
        """Drop the progress and the values, and leave no checkpoint. The log stays."""
        self._library.caller.require_writer()
        return self._store.change(self.get(reference), self._drop)[0]

    def mark(
        self,
        reference: str | Run,
        step: int,
        state: StepState | BlockState | str,
        folder: str | None = None,
        *,
        block: int | None = None,
        status: int | None = None,
        note: str | None = None,
    ) -> Run:
        """Tick a step or one of its blocks, or say that its command is `running`, or has ended with `status`.

        Settling the last step that is not optional finishes the run, which leaves a checkpoint.
        """
        try:
            state = typed.choice(BlockState, state)
        except ValueError as error:
            raise BadCall(f"state: {error}.") from None
        if status is not None:
            ended = BlockState.INTERRUPTED if status in _INTERRUPTIONS else BlockState.FAILED
            state = ended if status else BlockState.DONE
        run, mark, is_current = self._mark_for(reference, step, block, state, status)
        finishes = False

        def marked(run: Run, record: Record) -> None:
            nonlocal finishes
            if not run.started:
                record.begin(self._store.now())
            marker = Marker(self._store, run, record)
            marker.mark(mark._replace(note=note))
            record.progress.folder = folder or record.progress.folder
            finishes = marker.finish(may_finish=is_current)

        run, record = self._store.change(run, marked)
        if not is_current:
            with contextlib.suppress(NotFound):
                return self.get(run.playbook.ref)
        if not finishes:
            return run
        # Only the transaction that finishes a run leaves the checkpoint, however many editors have it open.
        self._store.end_session(run.token)
        run = self._store.with_progress(run, record)
        return replace(run, checkpoint=leave_checkpoint(self._library, run, record).id)

    def command(self, reference: str | Run, step: int, block: int | None = None) -> Command:
        """A step's shell blocks, or the one with that number. Run exactly the text that the person saw."""
        run = self._for_a_person(reference)
        blocks = blocks_of(run, _step(run, step), block)
        if lacking := [each.name for each in run.playbook.params if each.name not in run.params]:
            raise Refused(
                f"{run.playbook.path} needs {', '.join(lacking)}. Start the run, and give the values."
            )
        return Command("\n".join(each.script for each in blocks), dict(run.params), run.warnings)

    def prepare(
        self,
        reference: str | Run,
        step: int,
        block: int | None = None,
        values: Mapping[str, str] | None = None,
    ) -> Launch:
        """Prepare a block, by default the step's next. If no run is under way, this starts one.

        While the result has `needs`, ask for them and call again with all the answers in `values`. Then show it,
        and on a yes either `execute` it, or mark it `running`, start its `argv`, and mark it with its status.
        """
        run, values = self._for_a_person(reference), values or {}
        chosen = _step(run, step)
        block = block or run.next_block(chosen) or next(iter(chosen.required), 1)
        is_optional = chosen.optional or blocks_of(run, chosen, block)[0].optional
        # A rollback belongs to the run that it undoes, even if that has finished.
        goes_on = run.active or bool(run.started and is_optional)
        lacking = [each for each in run.playbook.params if not (goes_on and each.name in run.params)]
        if asked := tuple(Need(*each, each.default is None) for each in lacking if each.name not in values):
            return Launch(chosen.title, "", "", [], {}, [], "", run.warnings, step, block, needs=asked)
        given = {each.name: values[each.name] or each.default or "" for each in lacking}
        if not goes_on:
            run = self.start(run, given)
        elif given or not run.token:
            run = self._store.change(run, lambda run, record: self._add_params(run, record, given))[0]
        return self._launch(run, chosen, block, values)

    def launch(self, reference: str, step: int, block: int | None = None) -> Launch:
        """Prepare a block, or all of a step's as one script. Raises Refused where `prepare` would ask."""
        self.command(reference, step, block)
        run = self._begun(self.get(reference))
        launch = self._launch(run, _step(run, step), block, None)
        if launch.lacks:
            raise Refused(f"{launch.lacks} Run that again, or give the values.")
        return launch

    def execute(self, run: Run, launch: Launch) -> tuple[Run, int]:
        """Run a prepared command in this process's terminal. Return the run after it, and the exit status."""
        run = self.mark(run, launch.step, BlockState.RUNNING, block=launch.block)
        try:
            status = execute(launch.argv, launch.cwd, self.terminal(run).environment)
        except Refused as error:
            self.mark(run, launch.step, BlockState.FAILED, block=launch.block, note=str(error))
            raise
        return self.mark(run, launch.step, BlockState.DONE, block=launch.block, status=status), status

    def terminal(self, run: Run) -> Terminal:
        """The shell for the run's commands, in the folder where they last left it."""
        session = self._store.session(run.token)
        session.terminal = session.terminal or Terminal(
            self._library.root or Path.cwd(), run.folder, run.params
        )
        return session.terminal

    def close(self) -> None:
        """Stop vouching that commands are running. They then show as interrupted."""
        self._store.locks.close()

    def _for_a_person(self, reference: str | Run) -> Run:
        caller = self._library.caller
        if caller.agent or caller.remote:
            raise Denied("Only a person runs a playbook's commands, with `postil run` or in an editor.")
        if self._library.live:
            self._library.sync_git()
        return self.ready(reference)

    def _begun(self, run: Run) -> Run:
        """Return the run with a token, starting it if need be."""

        def begun(run: Run, record: Record) -> None:
            if not run.started:
                record.begin(self._store.now())

        return run if run.token else self._store.change(run, begun)[0]

    def _launch(self, run: Run, step: Step, block: int | None, values: Mapping[str, str] | None) -> Launch:
        """With no `values`, nobody can be asked, and blanks are only named."""
        run, record = self._store.read(run)
        require_idle(run, step, block)
        session, blocks = self._store.session(run.token), blocks_of(run, step, block)
        if session.params != run.params:  # What steps have made of the old values no longer holds.
            session.begin_with(run.params)
        terminal = self.terminal(run)
        lacking = needs(run, blocks, record, session, terminal)
        for need in (each for each in lacking if values and each.name in values):
            if value := checked(need.name, (values or {})[need.name], need.required):
                terminal.environment[need.name] = value
            if need.source:
                stored = record.details.variables.get(need.name)
                session.stamps[need.name] = stored.stamp if stored else ""
        unanswered = tuple(each for each in lacking if each.name not in (values or ()))
        ready = prepared(run, step, block, record, session, terminal, lacking)
        if any(each.source or values is not None for each in unanswered):
            return ready.launch._replace(argv=[], environment={}, needs=unanswered)
        session.prepared[step.number, block] = ready
        return ready.launch

    def _mark_for(
        self, reference: str | Run, step: int, block: int | None, state: BlockState, status: int | None
    ) -> tuple[Run, Mark, bool]:
        """Find what a mark is about, and say whether the playbook still has it: it may change while a command runs."""
        try:
            run = self.ready(reference)
        except Refused:
            if not (shown := self._store.running(str(reference), step)):
                raise
            return shown.run, _as_shown(shown, state, status), False
        shown = self._store.session(run.token).take(step, block, state, status)
        if not shown:
            if block is not None or state in (BlockState.RUNNING, BlockState.INTERRUPTED):
                blocks_of(run, _step(run, step), block)
            return run, Mark(_step(run, step), block, state, status), True
        if place := _place_now(shown, run):
            return run, Mark(*place, state, status, prepared=shown), True
        return shown.run, _as_shown(shown, state, status), False

    def _add_params(self, run: Run, record: Record, params: Mapping[str, str]) -> None:
        """Add to an unfinished run's params. A secret that this process was not told never takes its default."""
        given = with_defaults(run.playbook, {**run.params, **params}, withheld=record.details.withheld)
        self._store.session(record.token).secrets.clear()
        record.details.withheld = [name for name in record.details.withheld if name not in given]
        record.progress.params = given

    def _drop(self, run: Run, record: Record) -> None:
        for step in run.steps:
            require_idle(run, step, None)
        self._store.end_session(record.token)
        record.drop(self._store.now())

    def _warning(self, view: View, playbook: Memory) -> str | None:
        hit = self._library.hit(view, playbook)
        warnings = list(team_versions.warnings(hit))
        if hit.review in (Review.PROPOSED, Review.UNCOMMITTED) and not playbook.draft:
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


def _as_shown(shown: Prepared, state: BlockState, status: int | None) -> Mark:
    """Return a mark on a command as it was shown, for a playbook that no longer has it."""
    return Mark(_step(shown.run, shown.launch.step), shown.launch.block, state, status, prepared=shown)


def _place_now(shown: Prepared, run: Run) -> tuple[Step, int | None] | None:
    """Return the step and block that a command which was shown earlier is now, if the playbook still has it."""
    block, keys = shown.launch.block, block_keys_of(shown.run.steps)[shown.launch.step - 1]
    for step, own in zip(run.steps, block_keys_of(run.steps), strict=True):
        if block and keys[block - 1] in own:
            return step, own.index(keys[block - 1]) + 1
        if own == keys:
            return step, None
    return None
