"""Reading and changing runs in the ledger, with what this process alone knows of them."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

from postil.library.library import Library
from postil.library.references import Name
from postil.library.view import View
from postil.markdown.blocks import MOST_CHARACTERS, MOST_LINES, is_too_long
from postil.markdown.credentials import masked
from postil.markdown.steps import Outline, outline
from postil.model.errors import Refused
from postil.model.memory import Kind, Memory
from postil.model.params import fault, is_secret
from postil.model.run import BlockState, Run, keys_of
from postil.model.run_log import OpenRun, RunLog
from postil.model.times import iso
from postil.playbooks.record import Record, logged_runs
from postil.playbooks.running_locks import RunningLocks
from postil.playbooks.session import Prepared, Session
from postil.playbooks.states import with_progress
from postil.search.schema import Facet
from postil.store.files import saved_text
from postil.store.run_tables import RunTables, StoredRun

_MARKUPS = {".adoc": "AsciiDoc", ".rst": "reStructuredText"}


def unstarted(playbook: Memory, warning: str | None = None) -> Run:
    """Return a playbook's steps, as a run that has no states yet."""
    markup = next((name for suffix, name in _MARKUPS.items() if playbook.path.lower().endswith(suffix)), None)
    steps, doubts, unrun = Outline() if markup else outline(playbook.body, playbook.body_line)
    where, obstacle = f"{playbook.path}:{playbook.body_line}", None
    if markup:
        obstacle = f"{playbook.path} is {markup}, and cannot be run: only Markdown can. Follow it by hand, or convert it."
    elif param := next(filter(fault, playbook.params), None):
        header = saved_text(playbook.file).split("\n")[: playbook.body_line]
        line = next((number for number, row in enumerate(header, 1) if param.name in row), 1)
        obstacle = f"{playbook.path}:{line}: {fault(param)}"
    elif playbook.conflicted:
        line = next((each.line for each in playbook.problems if each.code == "conflict"), 1)
        obstacle = f"{playbook.path}:{line}: it has an unresolved merge conflict. Resolve it, then run it."
    elif is_too_long(playbook.body):
        obstacle = f"{where}: with over {MOST_LINES:,} lines or {MOST_CHARACTERS:,} characters, it has no steps. Split it."
    elif not steps:
        obstacle = f"{where}: it has no steps. Write them as a numbered list, or as headings."
    said = tuple(f"{playbook.path}:{line}: {doubt}" for line, doubt in doubts)
    return Run(playbook, steps, (), {}, warning, obstacle=obstacle, doubts=said, unrun=unrun)


class RunStore:
    def __init__(self, library: Library) -> None:
        self._library, self._tables = library, RunTables(library.ledger)
        self._sessions: dict[str, Session] = {}
        self.locks = RunningLocks(library.scopes.home.data)

    def now(self) -> str:
        return iso(self._library.clock().replace(microsecond=0))

    def session(self, token: str) -> Session:
        return self._sessions.setdefault(token, Session()) if token else Session()

    def read(self, run: Run) -> tuple[Run, Record]:
        """Return the run as the ledger has it now, and its record."""
        stored = self._tables.read(run.playbook, run.token)
        if stored == StoredRun() and self._follow_rename(run):
            stored = self._tables.read(run.playbook)
        return self.with_progress(run, record := Record(stored)), record

    def with_progress(self, run: Run, record: Record) -> Run:
        """Return the run with a record's progress, and with the secret params that this process was given."""
        run = with_progress(run, record, lambda block: self.locks.is_held(record.token, block))
        known = {**self.session(record.token).secrets, **run.params}
        return replace(
            run, params={each.name: known[each.name] for each in run.playbook.params if each.name in known}
        )

    def change(self, run: Run, change: Callable[[Run, Record], None]) -> tuple[Run, Record]:
        """Change a run's record in one transaction, and return both as they then are."""
        result, was_exposed = (run, Record()), False

        def changed(stored: StoredRun) -> tuple[StoredRun, list[str]]:
            nonlocal result, was_exposed
            record = Record(stored)
            record.adopt()
            was_exposed = self._withhold_secrets(run, record)  # The first release stored them.
            self._note_interruptions(record)
            change(self.with_progress(run, record), record)
            self._withhold_secrets(run, record)
            record.details.title, record.details.keys = run.playbook.title, keys_of(run.steps)
            result = self.with_progress(run, record), record
            return record.stored()

        self._tables.change(run.playbook, run.token, changed)
        if was_exposed:
            self._tables.scrub()
        return result

    def end_session(self, token: str) -> None:
        self._sessions.pop(token, None)

    def running(self, reference: str, step: int) -> Prepared | None:
        """Return a step's command that this process has started, even if its playbook has gone since."""
        name = Name(reference, self._library.root)
        for session in list(self._sessions.values()):
            for place, shown in list(session.started.items()):
                if place[0] == step and name.among([shown.run.playbook]):
                    return session.started.pop(place)
        return None

    def log(self, run: Run) -> RunLog:
        run, record = self.read(run)
        record.adopt()
        self._note_interruptions(record)
        return RunLog(
            run.playbook, tuple(logged_runs([*self._tables.log(run.playbook), *record.entries], record))
        )

    def open_runs(self) -> list[OpenRun]:
        """Return the unfinished runs of the playbooks that the caller may see, the newest first."""
        found, present = [], self._library.clock()
        with contextlib.suppress(Refused):  # A ledger that cannot be used is among recall's problems.
            refs = [ref for ref, stored in self._tables.all().items() if Record(stored).active]
            for playbook in self._library.ask(lambda view: self._named(view, refs)) if refs else ():
                run, _ = self.read(unstarted(playbook))
                if run.started and run.active and run.remaining:
                    step, seconds = run.remaining[0], int((present - run.started).total_seconds())
                    state = run.state_of(step).value
                    found.append(
                        OpenRun(playbook, run.started, seconds, run.progress, step.number, step.title, state)
                    )
        return sorted(found, key=lambda each: each.seconds)

    def _named(self, view: View, refs: list[str]) -> list[Memory]:
        """Return the playbooks of these names, and any that may be one of them renamed."""
        wanted = set(refs)
        named = [each for each in view.candidates([Name(ref) for ref in refs]) if each.ref in wanted]
        if lost := wanted - {each.ref for each in named}:
            titles = {
                Record(stored).details.title for ref, stored in self._tables.all().items() if ref in lost
            }
            named += (each for each in view.select(Facet.KIND, [Kind.PLAYBOOK]) if each.title in titles)
        return list({each.ref: each for each in named if each.kind is Kind.PLAYBOOK}.values())

    def _follow_rename(self, run: Run) -> bool:
        """Take over the run of a playbook that is gone and had these steps, or this title and some of them."""
        caller, playbook, keys = self._library.caller, run.playbook, keys_of(run.steps)
        if not keys or not caller.is_owner or self._library.indexing:
            return False
        commands = {key for key, step in zip(keys, run.steps, strict=True) if step.blocks}
        for ref, stored in self._tables.all().items():
            record = Record(stored)
            known = set(record.details.keys or record.progress.states)
            # Steps without commands prove little: many runbooks have just Meaning, Impact and Diagnosis.
            is_same = known & commands and (known == set(keys) if record.details.keys else known <= set(keys))
            is_like = is_same or (record.details.title == playbook.title and known & set(keys))
            if is_like and ref.startswith(f"{playbook.scope}:") and self._is_gone(ref):
                self._tables.rename(ref, playbook)
                return True
        return False

    def _is_gone(self, ref: str) -> bool:
        return all(each.ref != ref for each in self._library.ask(lambda view: view.candidates([Name(ref)])))

    def _withhold_secrets(self, run: Run, record: Record) -> bool:
        """Move the secret params from a record to this process's memory, and say whether there were any."""
        defaults, params = {each.name: each.default for each in run.playbook.params}, record.progress.params
        names = [
            name
            for name, value in params.items()
            if value != defaults.get(name) and (is_secret(name) or masked(value) != value)
        ]
        self.session(record.token).secrets.update((name, params.pop(name)) for name in names)
        record.details.withheld = sorted({*record.details.withheld, *names})
        return bool(names)

    def _note_interruptions(self, record: Record) -> None:
        for block in [each for each in record.details.running if not self.locks.is_held(record.token, each)]:
            event = record.details.running.pop(block)
            record.log(event=event | {"note": "Its terminal or editor was closed while it ran."})
            record.details.blocks[block] = BlockState.INTERRUPTED
