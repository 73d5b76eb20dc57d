"""The few words that stand beside a memory's title, on every surface for people."""

from postil.model.anchor import Drift
from postil.model.memory import Scope, Status, TeamChange
from postil.model.results import Freshness, Hit, MatchedBy, Review
from postil.model.stated_status import stated_status

DRIFT = {Drift.CHANGED: "code changed", Drift.MISSING: "code missing", Drift.MOVED: "code moved"}
_EXPLAINS = {
    MatchedBy.SYMPTOM: "has this symptom",
    MatchedBy.FRAME: "about code in the trace",
    MatchedBy.WORDS: "has this error",
}
TEAM: dict[str, str] = {
    TeamChange.CHANGED: "changed by the team",
    TeamChange.RETIRED: "retired by the team",
    TeamChange.DELETED: "deleted by the team",
    TeamChange.DIFFERENT: "differs from the team's",
}


def badges_of(hit: Hit) -> dict[str, str]:
    """Return a memory's badges by subject, in the order shown. One with nothing to tell is empty."""
    memory, ended = hit.memory, hit.out_of_force or ""
    return {
        "explains": _EXPLAINS[hit.matched_by] if hit.matched_by else "",
        "kind": memory.kind.value,
        "place": memory.source or ("" if memory.scope is Scope.PROJECT else memory.scope.value),
        "mention": "mentions it" if hit.mentioned else "",
        "own": "your draft" if memory.draft else "your copy" if hit.twin else "",
        "team": TEAM.get(hit.team_change or "", ""),
        "copy": f"copy {hit.old_copy}" if hit.old_copy else "",
        "status": stated_status(memory) if memory.status is Status.ACTIVE else memory.status.value,
        "conflict": "merge conflict" if memory.conflicted else "",
        "drift": DRIFT.get(hit.drift, ""),
        "successor": "superseded" if hit.superseded_by else "" if ended == memory.status else ended,
        "proposal": "proposed replacement" if hit.would_replace else "",
        "freshness": "stale" if hit.freshness is Freshness.STALE and memory.kind.decays else "",
        "review": "not yet merged" if hit.review is Review.PROPOSED else "",
    }
