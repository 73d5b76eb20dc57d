"""Checkpoints and plans: the record of work that the briefing reads."""

from collections.abc import Mapping
from typing import Any

from postil.authoring.author import Author
from postil.library.library import Library
from postil.model.errors import NotFound, Refused
from postil.model.file_paths import is_postils
from postil.model.memory import GitState, Kind, Memory, Scope, Sensitivity, Status
from postil.recall.briefing import active_plan, open_plans

_MOST_FILES = 30


class Journal:
    """One plan is active in a workspace. The others wait as `proposed`, or are `resolved`."""

    def __init__(self, library: Library) -> None:
        self._library, self._author = library, Author(library)

    def checkpoint(self, text: str, fields: Mapping[str, Any], scope: Scope | None) -> Memory:
        self._library.caller.require_writer(scope)
        recorded: dict[str, Any] = {}
        if git := self._library.scopes.git:
            changed = [path for path in git.uncommitted() if not is_postils(path)]
            changed = self._library.disclosable(changed)
            recorded["git"] = GitState(git.branch(), git.commit("HEAD"), tuple(changed[:_MOST_FILES]))
        if plan := self.active():
            recorded["plan"] = plan.id
            if plan.sensitivity.exceeds(self._library.scopes.usual_sensitivity or Sensitivity.WORK):
                recorded["sensitivity"] = plan.sensitivity  # It names the plan, and tells of its work.
        given = {name: value for name, value in fields.items() if value is not None}
        return self._author.create(text, recorded | given | {"kind": Kind.CHECKPOINT}, scope)[0]

    def active(self) -> Memory | None:
        return self._library.ask(lambda view: active_plan(self._library, view))

    def save(self, text: str, fields: Mapping[str, Any], scope: Scope | None, activate: bool) -> Memory:
        status = Status.ACTIVE if activate else Status.PROPOSED
        plan = self._author.create(text, {**fields, "kind": Kind.PLAN, "status": status}, scope)[0]
        if activate:
            self._set_others_aside(plan)
        return plan

    def activate(self, reference: str) -> Memory:
        plan = self._set_status(self._plan(reference), Status.ACTIVE)
        self._set_others_aside(plan)
        return plan

    def complete(self, reference: str | None) -> Memory:
        self._library.caller.require_writer()
        plan = self._plan(reference) if reference else self.active()
        if plan is None:
            raise NotFound("No plan is active. Name one; `postil list --kind plan` shows them.")
        return self._set_status(plan, Status.RESOLVED)

    def _plan(self, reference: str) -> Memory:
        self._library.caller.require_writer()
        plan = self._library.find(reference)
        if plan.kind is not Kind.PLAN:
            raise Refused(
                f"{plan.ref} is a {plan.kind}, not a plan. `postil list --kind plan` shows the plans."
            )
        return plan

    def _set_status(self, plan: Memory, status: Status) -> Memory:
        return self._author.update(plan, {"status": status, "updated": self._author.now(Kind.PLAN)})

    def _set_others_aside(self, plan: Memory) -> None:
        """Make the other open plans `proposed`. A personal plan comes first anyway, so it leaves the shared ones."""
        for other in self._library.ask(lambda view: open_plans(self._library, view)):
            if other.uid != plan.uid and not other.source and other.scope.reach <= plan.scope.reach:
                self._author.update(other, {"status": Status.PROPOSED})
