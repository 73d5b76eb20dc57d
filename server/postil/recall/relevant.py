"""The memories most relevant to a project, when there is no query to match."""

import sys
from dataclasses import replace

from postil.library.library import Library
from postil.library.view import View
from postil.model.memory import Memory, Scope
from postil.model.query import Query
from postil.model.results import Recall
from postil.recall import ranking
from postil.recall.answer import answer
from postil.recall.briefing import bearing_on_branch
from postil.recall.checkpoints import is_elsewhere, project_of
from postil.recall.matching import matches
from postil.recall.workspaces import searched_together


def relevant(library: Library, query: Query) -> Recall:
    """Return the matches of a query that has text. It counts no access.

    With no text, return the memories about what the branch has changed, then the project's others, the team's,
    and the user's general ones, each by weight.
    """

    def ranked(view: View) -> Recall:
        places = searched_together([(library, view)])
        if not query.is_listing:
            return answer(places, query)
        found = matches(places[0], query, None, [], sys.maxsize // 2).candidates
        found = [each for each in found if not is_elsewhere(each.memory, library.root)]
        branch = {each.uid: rank for rank, each in enumerate(bearing_on_branch(library, view, query))}
        factors = ranking.factors(library, view, [each.memory for each in found], query)
        for each, terms in zip(found, factors, strict=True):
            each.score = ranking.weight(terms)
        found.sort(
            key=lambda each: (
                *(each.closed, branch.get(each.memory.uid, len(branch)), _distance(each.memory)),
                *(-each.score, each.order, each.memory.uid),
            )
        )
        distinct: dict[tuple[str, str], Memory] = {}
        for each in found:
            distinct.setdefault((each.memory.title, each.memory.body), each.memory)
        hits = tuple(library.hit(view, each) for each in [*distinct.values()][: query.limit])
        reply = answer(places, replace(query, limit=0))
        return replace(reply, memories=hits, total_matches=len(distinct), omitted=len(distinct) - len(hits))

    return library.ask(ranked)


def _distance(memory: Memory) -> int:
    if memory.scope is Scope.USER:
        return 0 if project_of(memory) else 2
    return 1 if memory.scope is Scope.TEAM else 0
