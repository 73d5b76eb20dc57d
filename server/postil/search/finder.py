"""Searching several indexes as one."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import tantivy

from postil.model.memory import Memory
from postil.model.problem import Problem
from postil.search import conditions
from postil.search.conditions import Condition
from postil.search.schema import SCHEMA, Facet
from postil.search.snapshot import Snapshot, guarded

_COSTLY_PREFIX = 2
"""So many terms start with a letter or two that their completions are kept."""
_TIE_BREAK = 1e-4
"""Among memories that hold the same terms, so small a share of BM25 decides."""


class Finder:
    """`corpus` is all that the call searches. Terms weigh by their frequency there, so that scores compare."""

    def __init__(self, snapshots: Sequence[Snapshot], corpus: Sequence[Snapshot] | None = None) -> None:
        self.snapshots = snapshots
        self.searched = [(each, each.searcher) for each in snapshots if each.searcher]
        self._completed: dict[tuple[str, str], Counter[str]] = {}
        self._corpus = [each.searcher for each in corpus or snapshots if each.searcher]

    def frequency(self, field: str, term: str) -> int:
        return sum([searcher.doc_freq(field, term) for searcher in self._corpus])

    def starting_with(self, field: str, prefix: str, limit: int) -> Counter[str]:
        if (found := self._completed.get((field, prefix))) is None:
            found = Counter[str]()
            for searcher in self._corpus:
                found.update(dict(searcher.terms_with_prefix(field, prefix, limit=limit)))
            if len(prefix) <= _COSTLY_PREFIX:
                self._completed[field, prefix] = found
        return found.copy()

    def facet_values(self, facet: Facet, among: Condition = conditions.ANYTHING) -> Counter[str]:
        """Count the memories that have each value of a facet."""
        found = Counter[str]()
        with guarded():
            for _, searcher in self.searched:
                rows = searcher.terms_with_prefix("facet", f"{facet}:", among)
                found.update({term.partition(":")[2]: count for term, count in rows if count})
        return found

    def count(self, condition: Condition) -> int:
        with guarded():
            return sum(count_of(searcher.search(condition, 1)) for _, searcher in self.searched)

    def select(self, condition: Condition) -> list[Memory]:
        """Every memory that meets a condition, by scope and path."""
        found: list[Memory] = []
        with guarded():
            for snapshot, searcher in self.searched:
                memories = [snapshot.memory(address) for address in _addresses(searcher, condition)]
                found += sorted(memories, key=lambda memory: memory.uid)
        return found

    def holding(
        self, weights: Mapping[str, float], least: float, condition: Condition, limit: int
    ) -> list[Memory]:
        """Return up to `limit` memories from each index whose terms, of those given, weigh `least` or more."""
        held = {term: weight for term, weight in weights.items() if self.frequency("text", term)}
        if sum(held.values()) < least:
            return []
        terms = {term: tantivy.Query.term_query(SCHEMA, "text", term, "freq") for term in held}
        scored = [tantivy.Query.const_score_query(terms[term], weight) for term, weight in held.items()]
        scored += (tantivy.Query.boost_query(each, _TIE_BREAK) for each in terms.values())
        query = conditions.every([conditions.either(scored), tantivy.Query.const_score_query(condition, 0)])
        with guarded():
            return [
                snapshot.memory(address)
                for snapshot, searcher in self.searched
                for score, address in searcher.search(query, clamp(limit, searcher), count=False).hits
                if score >= least
            ]

    def keys(self, condition: Condition) -> set[int]:
        with guarded():
            columns = (
                each.fast_field_values("key", _addresses(each, condition)) for _, each in self.searched
            )
            return {int(key or 0) for column in columns for key in column}

    def newest(self, condition: Condition, limit: int, field: str = "touched") -> tuple[list[Memory], int]:
        """Up to `limit` from each index, by their own dates, and the number of all matches."""
        found: list[Memory] = []
        total = 0
        with guarded():
            for snapshot, searcher in self.searched:
                result = searcher.search(condition, clamp(limit, searcher), order_by_field=field)
                found += (snapshot.memory(address) for _, address in result.hits)
                total += count_of(result)
        return found, total

    def problems(self) -> Iterator[Problem]:
        """What could not be read, then the files with errors, then those with warnings."""
        for snapshot in self.snapshots:
            yield from snapshot.problems
        for errors in (True, False):
            for snapshot in self.snapshots:
                for name in sorted(name for name, fault in snapshot.faults.items() if fault[1] is errors):
                    for memory in Finder([snapshot]).select(conditions.in_files([name])):
                        yield from memory.problems

    def problem_count(self) -> int:
        return sum(
            len(each.problems) + sum(count for count, _ in each.faults.values()) for each in self.snapshots
        )


def clamp(limit: int, searcher: tantivy.Searcher) -> int:
    """Tantivy panics at 0, and reserves memory for the whole limit."""
    return max(1, min(limit, searcher.num_docs))


def count_of(result: tantivy.SearchResult) -> int:
    return int(result.count)  # type: ignore[attr-defined]


def _addresses(searcher: tantivy.Searcher, condition: Condition) -> list[tantivy.DocAddress]:
    result = searcher.search(condition, clamp(64, searcher))
    if count_of(result) > len(result.hits):
        result = searcher.search(condition, count_of(result))
    # In the order of the store, whose blocks hold several documents each.
    return sorted(
        (address for _, address in result.hits), key=lambda address: (address.segment_ord, address.doc)
    )
