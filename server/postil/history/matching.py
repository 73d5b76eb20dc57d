"""The commits that answer a text. Beside memories only good matches show, since nobody asked for commits."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from postil.history.reasons import prose_of
from postil.model.commits import Commit
from postil.model.query import Query, is_pasted
from postil.search import analysis, passage
from postil.search.commit_search import CommitSearch, Match, Within
from postil.search.query_terms import QueryTerm, interpret
from postil.search.snapshot import guarded

# These were set on questions about three repositories: see docs/performance.md.
_GOOD_SHARES = (1, 1, 0.65, 0.35, 0.3)
"""How much of the query a commit must hold, by the number of its words that it has. Two meet by chance easily."""
_ERROR_SHARE, _ASKED_SHARE = 0.75, 0.25
"""The same for an error's text, and for when commits were asked for."""
_SURPRISE = 0.75
_OF_THE_BEST = 0.65
_TITLE_WORDS = 4
"""A commit with no body and a shorter title says nothing."""
_LEAST_LETTERS = 3


def matching(
    search: CommitSearch, query: Query, phrases: Sequence[str], within: Within, limit: int
) -> list[Commit]:
    """Return the best commits, each with the passage that answers. Of commits that say the same, one is given."""
    if len(query.text.strip()) < _LEAST_LETTERS and query.text.isascii() and not query.history:
        return []
    with guarded():
        sought = _sought(query, search)
    wanted = passage.needles(sought)

    matches = search.matches(sought, within, limit * 10 if phrases else limit)
    distinct = _distinct(
        each
        for each in matches
        if _has(each.commit, phrases) and (query.history or _says_something(each.commit))
    )
    if query.history and not query.raw:
        chosen = list(islice((each for each in distinct if each.share >= _ASKED_SHARE), limit))
    else:
        best = list(islice(distinct, limit))
        chosen = [each for each in best if each.score >= best[0].score * _OF_THE_BEST]
        good = [each for each in chosen if _is_good(each, query.raw)]
        # One good match shows that the history knows the subject, and then those as near may hold the reason.
        chosen = (
            [each for each in chosen if each.words > 1 or each in good] if good and not query.raw else good
        )
    return [with_snippet(each.commit, wanted) for each in chosen]


def _sought(query: Query, search: CommitSearch) -> list[QueryTerm]:
    if not query.raw and not is_pasted(query.text):
        return interpret(query.text, search)
    from postil.model.error_lines import error_lines
    from postil.recall.pasted import terms_of

    # Of a log, only the line that states the error could be in a commit's message.
    return terms_of(next(iter(error_lines(query.text) if query.raw else ()), query.text), search)


def _distinct(matches: Iterable[Match]) -> Iterator[Match]:
    texts = set()
    for match in matches:
        if match.commit.text not in texts:
            texts.add(match.commit.text)
            yield match


def _says_something(commit: Commit) -> bool:
    return bool(commit.body) or len(commit.title.split()) >= _TITLE_WORDS or analysis.is_cjk(commit.title)


def with_snippet(commit: Commit, wanted: Sequence[tuple[int, str]] = ()) -> Commit:
    # A message is no Markdown: its `**` and `#` mean what they say.
    return commit._replace(snippet=" ".join(passage.best_passage(prose_of(commit), wanted).split()))


def _is_good(match: Match, is_error: bool) -> bool:
    if is_error:
        return match.words > 1 and match.surprise >= _SURPRISE and match.share >= _ERROR_SHARE
    least = _GOOD_SHARES[-1 if match.has_name else min(match.words, len(_GOOD_SHARES) - 1)]
    return match.has_all or (match.surprise >= _SURPRISE and match.share >= least)


def _has(commit: Commit, phrases: Sequence[str]) -> bool:
    def plain(text: str) -> str:
        return " ".join(["", *re.findall(r"[^\W_]+", analysis.for_words(text).lower()), ""])

    return all(plain(each) in plain(commit.text) for each in phrases)
