"""A commit as a Tantivy document, and back."""

import json
from functools import cached_property
from typing import NamedTuple

import tantivy

from postil.model.commits import Commit
from postil.search import analysis
from postil.search.schema import document, term
from postil.sources.formats import is_prose
from postil.store.files import folders_of

VERSION = 5
"""Part of the index's path. Raise it whenever a commit would be read, rated or stored differently."""
_FEW_FILES = 5


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text", tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("head", tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("code", stored=True, tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("words", tokenizer_name="words", index_option="basic")
    builder.add_text_field("facet", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("key", fast=True)
    builder.add_integer_field("time", fast=True)
    builder.add_float_field("reason", fast=True)
    builder.add_float_field("merit", fast=True)
    builder.add_bytes_field("record", stored=True)
    return builder.build()


SCHEMA = _schema()


class Rated(NamedTuple):
    """A commit, with how clearly it says why and how much it is worth keeping, each from 0 to 1."""

    commit: Commit
    reason: float
    merit: float
    changed: str = ""
    """Words of the code that it changed."""


def key_of(hash: str) -> int:
    return int(hash[:15], 16)


def reverts(hash: str) -> str:
    """Return the facet of the commits that undo this one, which they may name by seven digits."""
    return f"reverts:{hash[:7]}"


def changes(path: str) -> str:
    """Return the facet of the commits that changed a file, or anything in a folder."""
    return term(f"in:{path}")


def searched_terms(commit: Commit) -> str:
    """Return what a query is matched with. The source files of a small commit say what its message is about."""
    return analysis.terms(f"{commit.text} {_paths(commit) if commit.file_count <= _FEW_FILES else ''}")


def _paths(commit: Commit) -> str:
    # A document's name may be that of a memory which is hidden from some who search.
    return " ".join(each for each in commit.files if not is_prose(each))


def document_of(rated: Rated) -> tantivy.Document:
    commit = rated.commit
    places = {each for path in commit.files for each in (path, *folders_of(path))}
    return document(
        {
            "head": analysis.terms(commit.title),
            "text": searched_terms(commit),
            "code": analysis.terms(f"{rated.changed} {_paths(commit)}") if rated.reason else "",
            "words": analysis.for_words(commit.text),
            "facet": [*map(changes, places), *([reverts(commit.reverts)] if commit.reverts else [])],
            "key": key_of(commit.hash),
            "time": commit.time,
            "reason": rated.reason,
            "merit": rated.merit,
            "record": json.dumps(commit[:8], separators=(",", ":")).encode(),
        }
    )


class Stored:
    """A commit as the index has it. Its terms are worked out only when they are asked for."""

    def __init__(self, document: tantivy.Document) -> None:
        self.commit, self._code = commit_of(document), f" {document['code'][0]} "

    @cached_property
    def terms(self) -> set[str]:
        return set(searched_terms(self.commit).split())

    def has_in_code(self, term: str) -> bool:
        return f" {term} " in self._code


def commit_of(stored: tantivy.Document) -> Commit:
    commit = Commit(*json.loads(bytes(stored["record"][0])))
    return commit._replace(files=tuple(commit.files))
