"""The commits that answer a text. Beside memories only good matches show, since nobody asked for commits."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from postil.model.commits import Commit
from postil.model.error_lines import error_lines
from postil.model.query import Query, is_pasted
from postil.recall.pasted import terms_of
from postil.search import analysis, passage
from postil.search.commit_search import CommitSearch, Match, Within
from postil.search.query_terms import interpret
from postil.search.snapshot import guarded

# These were set on questions about three repositories: see docs/performance.md.
_GOOD_SHARE, _ERROR_SHARE, _ASKED_SHARE = 0.45, 0.75, 0.25
"""How much of the query a commit must hold: beside memories, of an error's text, and when commits were asked for."""
_OF_THE_BEST = 0.6
_TITLE_WORDS = 4
"""A commit with no body and a shorter title says nothing."""
_LEAST_LETTERS = 3


def matching(
    search: CommitSearch, query: Query, phrases: Sequence[str], within: Within, limit: int
) -> list[Commit]:
    """Return the best commits, each with the passage that answers. Of commits that say the same, one is given."""
    # Of a log, only the line that states the error could be in a commit's message.
    text = next(iter(error_lines(query.text)), query.text) if query.raw else query.text
    if len(text.strip()) < _LEAST_LETTERS and text.isascii() and not query.history:
        return []
    with guarded():
        sought = terms_of(text, search) if query.raw or is_pasted(text) else interpret(text, search)
    wanted, words = passage.needles(sought), sum(each.required for each in sought)

    def found() -> Iterator[Commit]:
        best, titles = 0.0, set()
        for match in search.matches(sought, within, limit * 10 if phrases else limit):
            commit = match.commit
            if not query.history and match.score < best * _OF_THE_BEST:
                return
            if commit.text not in titles and _is_good(match, query, words) and _has(commit, phrases):
                best = best or match.score
                titles.add(commit.text)
                yield with_snippet(commit, wanted)

    return list(islice(found(), limit))


def with_snippet(commit: Commit, wanted: Sequence[tuple[int, str]] = ()) -> Commit:
    from postil.history.reasons import prose_of

    return commit._replace(snippet=passage.snippet(prose_of(commit), wanted))


def _is_good(match: Match, query: Query, words: int) -> bool:
    if query.history and not query.raw:
        return match.share >= _ASKED_SHARE
    if not match.commit.body and len(match.commit.title.split()) < _TITLE_WORDS and not query.history:
        return False
    if match.words == words and not query.raw:
        return words > 0
    return (
        match.words > 1
        and match.surprise >= 1
        and match.share >= (_ERROR_SHARE if query.raw else _GOOD_SHARE)
    )


def _has(commit: Commit, phrases: Sequence[str]) -> bool:
    def plain(text: str) -> str:
        return " ".join(["", *re.findall(r"[^\W_]+", analysis.for_words(text).lower()), ""])

    return all(plain(each) in plain(commit.text) for each in phrases)
