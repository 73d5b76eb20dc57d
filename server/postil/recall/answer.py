"""Recall: filters, then relevance, then utility, then duplicates and versions collapse, then the budget."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from postil.library.references import Name
from postil.library.snippet import snippet_of
from postil.model.escape import one_line
from postil.model.memory import Kind, Memory
from postil.model.query import DEFAULT_LIMIT, Query, is_pasted
from postil.model.results import Detail, Hit, Recall
from postil.recall import budget, ranking
from postil.recall.matching import Candidate, matches
from postil.recall.syntax import read_syntax
from postil.recall.workspaces import SearchedWorkspace, workspace_counts
from postil.search import conditions, passage
from postil.search.finder import Finder
from postil.search.query_terms import QueryTerm, interpret
from postil.search.schema import Facet
from postil.store.files import relative

_ECHO = 200
_PROBLEMS = 3
_MEANING = 0.5
"""Its share of relevance, where embeddings are on."""
_EVIDENCE = 2.0
"""A symptom or frame that explains an error in full counts as this many best keyword matches."""


def answer(places: Sequence[SearchedWorkspace], query: Query, *, everything: bool = False) -> Recall:
    """The first place is the caller's own. `everything` lists every match: no limit, budget or collapsing."""
    library = places[0].library
    config, user = library.scopes.config, library.scopes.user_config
    echo = query.text[:_ECHO]
    tokens = 0 if everything and query.budget is None else budget.allowed(library, query)
    usual = sys.maxsize // 2 if everything else config.limit or user.limit or DEFAULT_LIMIT
    limit = usual if query.limit is None else query.limit

    def in_use(facet: Facet, value: str) -> bool:
        return any(place.finder.count(conditions.has(facet, [value])) for place in places)

    query, phrases = read_syntax(query, library.clock(), in_use)
    query = replace(query, file=relative(library.root, query.file, resolve=True)) if query.file else query
    if query.is_briefing and not everything and not echo.strip():
        from postil.recall.briefing import briefing

        return budget.fit(_with_remarks(briefing(places, query), places, tokens), tokens)

    sought = None if query.is_listing else _sought(query, places[0].finder)
    # No reply within the budget could hold more than this.
    limit = min(limit, tokens // budget.SMALLEST_HIT) if tokens else limit
    note = None

    def count(phrases: list[str]) -> int:
        return sum(matches(place, query, sought, phrases, 1).total for place in places)

    if phrases and not count(phrases) and (without := count([])):
        note = _phrase_note(phrases, without, query.loosen)
        phrases = [] if query.loosen else phrases
    depth = max(ranking.REORDERED, limit + _PROBLEMS)
    while True:
        found = [matches(place, query, sought, phrases, depth) for place in places]
        total = sum(each.total for each in found)
        ranked = _ranked([candidate for each in found for candidate in each.candidates], query)
        distinct = ranked if everything else _collapsed(ranked)
        if len(distinct) >= limit or len(ranked) >= total or depth >= total:
            break
        depth *= 4

    wanted = passage.needles(sought or ())
    starred = query.text.strip() == "*" and not query.full and not everything
    detail = Detail.COMPACT if starred else Detail.asked(query)
    hits = tuple(_hit(each, query, detail, wanted) for each in distinct[:limit])
    collapsed = len(ranked) - len(distinct)
    reply = Recall(
        echo,
        hits,
        total_matches=total - collapsed,
        omitted=total - collapsed - len(hits),
        duplicates_collapsed=collapsed,
        versions_collapsed=sum(each.versions_collapsed for each in found),
        notes=tuple(filter(None, dict.fromkeys([note, *(each.note for each in found)]))),
        phrase_note=note,
        explained=any(each.matched_by for each in distinct) if query.raw else None,
        workspaces=workspace_counts(places, query, [each.total for each in found]),
    )
    return budget.fit(_with_remarks(reply, places, tokens, everything), tokens, wanted)


def _sought(query: Query, finder: Finder) -> list[QueryTerm]:
    if not query.raw and not is_pasted(query.text):
        return interpret(query.text, finder)
    from postil.recall.pasted import terms_of

    return terms_of(query.text, finder)


def _phrase_note(phrases: Sequence[str], without: int, shown: bool) -> str:
    lacking = "No memory has " + " and ".join(f'"{one_line(each[:60])}"' for each in phrases[:3])
    if shown:
        return f"{lacking} as a phrase. These match its words."
    return f"{lacking} as a phrase. Without the quotation marks, {without:,} would match."


def _ranked(candidates: list[Candidate], query: Query) -> list[Candidate]:
    best = max((each.relevance for each in candidates), default=0) or 1.0
    for each in candidates:
        each.relevance /= best
        fused = (
            each.relevance
            if each.meaning is None
            else each.relevance + _MEANING * (each.meaning - each.relevance)
        )
        each.score = fused + _EVIDENCE * each.evidence

    def order(each: Candidate) -> tuple[Any, ...]:
        position = () if by_utility else each.order
        return (
            each.closed,
            not each.matched_by,
            position,
            each.partial,
            -each.score,
            each.order,
            each.memory.uid,
        )

    by_utility = query.by_utility and query.is_listing
    candidates.sort(key=order)
    first = candidates if by_utility else candidates[: ranking.REORDERED]
    for place in {id(each.place): each.place for each in first}.values():
        own = [each for each in first if each.place is place]
        factors = ranking.factors(place.library, place.view, [each.memory for each in own], query)
        for each, terms in zip(own, factors, strict=True):
            each.factors = terms
            each.score *= ranking.weight(terms)
    return sorted(first, key=order) + candidates[len(first) :]


def _collapsed(ranked: list[Candidate]) -> list[Candidate]:
    """Keep only the best of memories that say the same, word for word."""
    by_title: dict[str, list[Candidate]] = {}
    distinct = []
    for each in ranked:
        alike = by_title.setdefault(each.memory.title.casefold(), [])
        same = next((other for other in alike[-20:] if _says_the_same(other.memory, each.memory)), None)
        if same:
            same.duplicates += (each.memory.id,)
        else:
            alike.append(each)
            distinct.append(each)
    return distinct


def _says_the_same(one: Memory, other: Memory) -> bool:
    if (
        one.kind is not other.kind
        or one.kind in (Kind.CHECKPOINT, Kind.ENTRY)
        or one.summary != other.summary
    ):
        return False
    return (
        abs(len(one.body) - len(other.body)) < 200
        and one.body.casefold().split() == other.body.casefold().split()
    )


def _hit(candidate: Candidate, query: Query, detail: Detail, wanted: Sequence[tuple[int, str]]) -> Hit:
    memory, (library, view, _) = candidate.memory, candidate.place
    hit = library.hit(view, memory, detail, "" if detail is Detail.COMPACT else snippet_of(memory, wanted))
    changes: dict[str, Any] = {}
    if memory.kind is Kind.PLAYBOOK:
        asked_for = query.kinds == (Kind.PLAYBOOK,) or Name(query.text).id == memory.id
        changes["pointer"] = not (asked_for and detail is Detail.FULL)
    if candidate.mention is not None:
        changes |= {"mentioned": True, "snippet": "" if detail is Detail.COMPACT else candidate.mention}
    if candidate.matched_by:
        changes |= {"explains": True, "matched_by": candidate.matched_by}
    if candidate.duplicates:
        changes["duplicates"] = candidate.duplicates[:10]
    if query.as_of:
        successor = view.versions(query.as_of, strict=True).successor(memory)
        changes["superseded_by"] = successor.id if successor else hit.superseded_by
    if detail is Detail.FULL:
        changes["usage"] = library.ledger.usage([memory])[0]
    if query.explain:
        changes["explain"] = _explanation(candidate)
    return replace(hit, **changes) if changes else hit


def _explanation(candidate: Candidate) -> dict[str, Any]:
    """score = (relevance + evidence) × weight, where the weight is the bounded product of the factors."""
    factors = candidate.factors or {}
    weight = ranking.weight(factors)
    evidence = _EVIDENCE * candidate.evidence
    context = {name: value for name, value in factors.items() if name in ranking.CONTEXT}
    terms: dict[str, Any] = {
        "score": round(candidate.score, 3),
        "relevance": round(candidate.score / weight - evidence, 3),
        "evidence": round(evidence, 3),
        "weight": round(weight, 3),
        "utility": {name: round(value, 3) for name, value in factors.items() if name not in context},
        "context": context,
        "every_word": not candidate.partial,
    }
    if candidate.meaning is not None:
        terms |= {"keywords": round(candidate.relevance, 3), "meaning": round(candidate.meaning, 3)}
    if candidate.via is not None:
        terms["matched_version"] = candidate.place.finder.select(conditions.among([candidate.via]))[0].id
    return terms


def _with_remarks(
    reply: Recall, places: Sequence[SearchedWorkspace], tokens: int, everything: bool = False
) -> Recall:
    """Add the problems, those of the memories shown first, and what else a caller should know."""
    library = places[0].library
    problems = [problem for hit in reply.memories for problem in hit.memory.problems]
    problems += (
        each
        for place in places
        for each in (place.view.problems() if everything else place.view.first_problems)
    )
    count = sum(place.view.problem_count for place in places)
    if library.ledger.problem and library.caller.is_owner:
        problems, count = [library.ledger.problem, *problems], count + 1
    if len(places) > 1:  # A relative path would be taken for one of the caller's own workspace.
        roots = {each: place.library.root for place in reversed(places) for each in place.view.first_problems}
        foreign = {each: root for each, root in roots.items() if root and root != library.root}
        problems = [
            each._replace(path=str(foreign[each] / each.path)) if each in foreign else each
            for each in problems
        ]
    shown = tuple(dict.fromkeys(problems))[: _PROBLEMS if tokens else None]
    return replace(
        reply,
        problems=shown,
        problems_omitted=max(0, count - len(shown)),
        indexing=any(place.library.indexing for place in places),
        notes=(*reply.notes, *library.notes, *filter(None, [library.polling_note])),
    )
