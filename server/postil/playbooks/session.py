"""What one process knows of a run and never stores: secret params, variables' values, and its running commands."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from postil.model.run import BlockState, Launch, Run

if TYPE_CHECKING:
    from postil.playbooks.terminal import Shell, Terminal


class Prepared(NamedTuple):
    """A command that was shown to the person, with the playbook as it was then."""

    run: Run
    launch: Launch
    shell: "Shell"
    stays: bool
    """Whether the run's folder stays as it is, since the block has a `cwd` of its own."""


class Session:
    """One run, as this process knows it."""

    def __init__(self) -> None:
        self.secrets: dict[str, str] = {}
        self.terminal: Terminal | None = None
        self.params: dict[str, str] | None = None
        """Those that the terminal began with."""
        self.stamps: dict[str, str] = {}
        """The variables whose values the terminal has, each with the stamp of its setting."""
        self.prepared: dict[tuple[int, int | None], Prepared] = {}
        """By step and block."""
        self.started: dict[tuple[int, int | None], Prepared] = {}

    def begin_with(self, params: Mapping[str, str]) -> None:
        """Drop the terminal and its variables if a param has changed. One that is only added changes nothing."""
        if self.terminal and (self.params or {}).items() <= params.items():
            self.terminal.environment |= {
                name: params[name] for name in params.keys() - set(self.params or ())
            }
        else:
            self.terminal, self.stamps, self.prepared = None, {}, {}
        self.params = dict(params)

    def take(self, step: int, block: int | None, state: BlockState, status: int | None) -> Prepared | None:
        """Return the command that a mark is about, or None if it is a tick by hand."""
        for known in (self.started, self.prepared):
            for place, shown in reversed(known.items()):
                if place[0] != step or block not in (None, place[1]):
                    continue
                if state is BlockState.RUNNING:
                    if known is self.prepared:
                        self.started[place] = known.pop(place)
                        return shown
                    continue
                has_begun = known is self.started or bool(shown.shell.reports)
                outcome = shown.shell.outcome()
                has_ended = status is not None or state.went_wrong or (outcome and outcome.succeeded)
                if has_begun and has_ended and (state is BlockState.DONE or state.went_wrong):
                    return known.pop(place)
        return None

    def hidden(self, text: str) -> str:
        """Return a text without the secret params' values."""
        for value in sorted(filter(None, self.secrets.values()), key=len, reverse=True):
            text = text.replace(value, "(hidden)")
        return text

    def public(self, params: Mapping[str, str]) -> dict[str, str]:
        return {name: value for name, value in params.items() if name not in self.secrets}
