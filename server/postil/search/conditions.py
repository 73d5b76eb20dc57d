"""Filters that the index applies before any cut. One condition serves every index."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from tantivy import FieldType, Occur, Query

from postil.model.times import UNKNOWN_TIME, micros
from postil.search import analysis
from postil.search.schema import SCHEMA, Facet, term

Condition = Query
ANYTHING = Query.all_query()
_FEW_TERMS = 250
"""Up to about this many, a union of terms is faster than a term set, which is compiled at each search."""


def has(facet: Facet, values: Iterable[str]) -> Condition:
    """Any of these values."""
    return _any_of("facet", [term(f"{facet}:{value}") for value in values])


def among(keys: Iterable[int]) -> Condition:
    return _any_of("key", list(keys))


def in_files(names: Iterable[str]) -> Condition:
    return _any_of("file", [*map(term, names)])


def _any_of(field: str, terms: Sequence[str | int]) -> Condition:
    if len(terms) > _FEW_TERMS:
        return Query.term_set_query(SCHEMA, field, terms)
    queries = [Query.term_query(SCHEMA, field, each, "basic") for each in terms]
    return queries[0] if len(queries) == 1 else either(queries)


def impact_from(least: float) -> Condition:
    return Query.range_query(SCHEMA, "impact", FieldType.Float, float(least), 1.0)


def after(field: str, moment: datetime, *, inclusive: bool = False) -> Condition:
    return Query.range_query(
        SCHEMA, field, FieldType.Integer, micros(moment) + (not inclusive), -UNKNOWN_TIME
    )


def up_to(field: str, moment: datetime) -> Condition:
    """An unknown time is not up to anything."""
    return Query.range_query(SCHEMA, field, FieldType.Integer, UNKNOWN_TIME + 1, micros(moment))


def phrase(text: str) -> Condition:
    words = analysis.WORDS.analyze(analysis.for_words(text))
    if len(words) < 2:
        return Query.term_query(SCHEMA, "words", words[0]) if words else ANYTHING
    return Query.phrase_query(SCHEMA, "words", list(words))


def either(conditions: Iterable[Condition]) -> Condition:
    return Query.boolean_query([(Occur.Should, each) for each in conditions])


def every(conditions: Iterable[Condition], but_not: Iterable[Condition] = ()) -> Condition:
    required = [(Occur.Must, each) for each in conditions] or [(Occur.Must, ANYTHING)]
    return Query.boolean_query([*required, *((Occur.MustNot, each) for each in but_not)])
