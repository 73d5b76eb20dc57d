"""How a draft or a twin stands to the team's memory, and what to tell the person who is about to rely on it."""

from collections.abc import Iterator

from postil.library.references import is_twin
from postil.library.view import View
from postil.model.escape import command
from postil.model.memory import Memory, Scope, Status, TeamChange
from postil.model.results import Hit
from postil.search.schema import Facet
from postil.store import own_versions
from postil.store.scopes import Scopes
from postil.store.team_copy import Reviewed


def standing(scopes: Scopes, view: View, memory: Memory) -> tuple[bool, str | None]:
    """Return whether a memory is a twin, and what the team has done to its own since yours began."""
    if memory.scope is Scope.TEAM or memory.source or not view.team_folders:
        return False, memory.team_change
    has_namesake = view.finder.frequency("facet", f"{Facet.ID}:{memory.id}") > 1
    namesakes = view.select(Facet.ID, [memory.id]) if has_namesake else []
    theirs = next((each for each in namesakes if is_twin(memory, each)), None)
    stored = (own_versions.read(each.store) for each in view.team_folders if isinstance(each, Reviewed))
    records = (each.get(own_versions.key_of(memory, scopes.place(memory.scope))) for each in stored if each)
    agreed = next((each.revision for each in records if each and each.revision), None)
    if theirs is None:
        return bool(agreed), TeamChange.DELETED if agreed else None
    if theirs.status is Status.OBSOLETE and memory.status is not Status.OBSOLETE:
        return True, TeamChange.RETIRED
    unchanged = theirs.revision in (agreed, memory.revision) or theirs.draft
    return True, None if unchanged else TeamChange.CHANGED if agreed else TeamChange.DIFFERENT


def warnings(hit: Hit) -> Iterator[str]:
    """Say that a memory is your own unreviewed version of the team's, or comes from an old copy."""
    memory = hit.memory
    if memory.draft:
        yield f"This is your draft of the team's {memory.kind}, so it is unreviewed."
    elif hit.twin:
        yield f"This is your own copy of the team's {memory.kind}, so it may be unreviewed."
    if hit.team_change in (TeamChange.CHANGED, TeamChange.DIFFERENT):
        what = "has changed its own since" if hit.team_change == TeamChange.CHANGED else "has another text"
        yield f"The team {what}: `{command('postil', 'edit', memory.ref, merge=True)}` brings that in."
    elif hit.team_change:
        yield f"The team has {hit.team_change} its own."
    if hit.old_copy:
        yield f"The team's copy here is {hit.old_copy}: `postil team sync` renews it."
