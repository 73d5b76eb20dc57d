"""The commits that answer a text. Beside memories only good matches show, since nobody asked for commits."""

import re
import string
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from math import log

from postil.history.reasons import prose_of
from postil.model.commits import Commit
from postil.model.query import Query, is_pasted
from postil.search import analysis, passage
from postil.search.commit_search import CommitSearch, Match, Within
from postil.search.commit_words import CommitVocabulary
from postil.search.exact_names import names_in
from postil.search.query_terms import QueryTerm, interpret
from postil.search.snapshot import guarded

# These were set on questions about three repositories: see docs/performance.md.
_GOOD_STRENGTH, _OF_THE_BEST = 0.66, 0.5
"""The strength of a good match, and the share of the best one's that the others need."""
_CHANCE = 0.085
"""In a long history words meet by chance more often, so a good match needs this times the log of its size."""
_ASKED_SHARE = 0.25
"""When commits were asked for, how much of the query one must hold if it has only one of its words."""
_ERROR_SHARE, _ERROR_SURPRISE = 0.75, 0.75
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
        sought = _sought(query, search.vocabulary)
    words = tuple((each.written, each.required, *each.terms) for each in sought)
    # A question may be long, but only a log or a report has several lines.
    is_question = not query.raw and "\n" not in query.text.strip()
    names = names_in(query.text) if is_question else ()
    within = within._replace(code=within.code and is_question)
    key = words, names, tuple(phrases), within, limit, query.raw, query.history
    return search.answered(key, lambda: _chosen(search, sought, names, query, phrases, within, limit))


def _chosen(
    search: CommitSearch,
    sought: list[QueryTerm],
    names: Sequence[str],
    query: Query,
    phrases: Sequence[str],
    within: Within,
    limit: int,
) -> list[Commit]:
    matches = search.matches(sought, within, limit * 10 if phrases else limit, names)
    distinct = _distinct(
        each
        for each in matches
        if _has(each.commit, phrases) and (query.history or _says_something(each.commit))
    )
    if query.raw:
        chosen = [*filter(_quotes_the_error, _near_the_best(distinct, limit))]
    elif query.history:
        chosen = [*islice((each for each in distinct if each.words > 1 or each.share >= _ASKED_SHARE), limit)]
    else:
        chosen = _if_any_is_good(_near_the_best(distinct, limit), search.vocabulary.size)
    wanted = passage.needles(sought) if chosen else []
    return [with_snippet(each.commit, wanted) for each in chosen]


def _sought(query: Query, vocabulary: CommitVocabulary) -> list[QueryTerm]:
    if not query.raw and not is_pasted(query.text):
        is_picker = query.loosen and not query.history
        text = _without_half_word(query.text, vocabulary) if is_picker else query.text
        # A typo takes a thousand look-ups to correct, which is too many for a keystroke.
        return interpret(text, vocabulary, corrects=query.history)
    from postil.model.error_lines import error_lines
    from postil.recall.pasted import terms_of

    # Of a log, only the line that states the error could be in a commit's message.
    return terms_of(next(iter(error_lines(query.text) if query.raw else ()), query.text), vocabulary)


def _without_half_word(text: str, vocabulary: CommitVocabulary) -> str:
    """Leave out a last word that is still being typed, so that a picker keeps its commits until it is whole."""
    before = text.rstrip(string.ascii_letters)
    word = text[len(before) :]
    if (
        not word
        or word.isupper()
        or before[-1:].isalnum()
        or analysis.STOP_WORDS.issuperset(before.lower().split())
    ):
        return text
    return before if vocabulary.is_half_typed(word.lower()) else text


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


def _near_the_best(matches: Iterable[Match], limit: int) -> list[Match]:
    best = [*islice(matches, limit)]
    return [each for each in best if each.strength >= best[0].strength * _OF_THE_BEST]


def _if_any_is_good(matches: list[Match], commits: int) -> list[Match]:
    """One good match shows that the history knows the subject, and then the others may hold the reason."""
    least = max(_GOOD_STRENGTH, _CHANCE * log(commits + 1))
    good = [each for each in matches if each.has_all or each.strength >= least]
    return [each for each in matches if each.words > 1 or each in good] if good else []


def _quotes_the_error(match: Match) -> bool:
    return match.words > 1 and match.surprise >= _ERROR_SURPRISE and match.share >= _ERROR_SHARE


def _has(commit: Commit, phrases: Sequence[str]) -> bool:
    def plain(text: str) -> str:
        return " ".join(["", *re.findall(r"[^\W_]+", analysis.for_words(text).lower()), ""])

    return all(plain(each) in plain(commit.text) for each in phrases)
