"""What an index holds about a memory: its terms, its facets, its dates and its record."""

from collections.abc import Iterator
from typing import Any

from postil.markdown import links, mentions, names, prose, tags, titles
from postil.model.commits import ORIGIN
from postil.model.in_force import opening, status_of
from postil.model.memory import Memory
from postil.model.times import UNKNOWN_TIME, micros
from postil.search import analysis
from postil.search.schema import Facet, Flag, content_of, key_of, last_name, record_of, term

_SHORT_NOTE = 600


def entry(memory: Memory, file_name: str) -> dict[str, Any]:
    """Return a document's fields as plain data, which another process can make."""
    # The first line of a short note is no title: it would count most of the note twice.
    lead = memory.summary or memory.body
    untitled = (
        len(lead) < _SHORT_NOTE and memory.title[:20] in lead[:30] and memory.title == prose.first_line(lead)
    )
    title = "" if untitled else memory.title
    name = titles.spaced_name(memory.path)
    title += f"\n{name}" if name and name.casefold() not in title.casefold() else ""
    head = "\n".join((title, memory.summary or "", *memory.tags, *memory.symptoms, *memory.triggers))
    more = [memory.topic or "", memory.key or "", memory.next or "", *(each.at for each in memory.anchors)]
    more += map(str, filter(None, memory.extra.values()))  # Also the values that could not be read.
    body = "\n".join((prose.below_title(memory.body, memory.title), *more))
    head_terms = analysis.terms(head)

    return {
        "head": head_terms,
        "text": f"{head_terms} {analysis.terms(body)}",
        "words": [analysis.for_words(head), analysis.for_words(body)],
        "file": term(file_name),
        "facet": [term(facet + ":" + value) for facet, value in _facets(memory)],
        "key": key_of(memory),
        "content": content_of(memory),
        "impact": float(memory.impact),
        "start": micros(memory.start),
        "opens": opening(memory),
        "closes": micros(memory.valid_until) if memory.valid_until else -UNKNOWN_TIME,
        "written": micros(memory.created or memory.updated),
        "touched": micros(memory.touched),
        "record": record_of(memory),
    }


def _facets(memory: Memory) -> Iterator[tuple[Facet, str]]:
    yield Facet.FLAG, Flag.ALL
    yield Facet.ID, memory.id
    yield Facet.PATH, memory.path
    yield Facet.NAME, names.file_name(memory.path)
    for label in names.labels(memory):
        yield Facet.LABEL, label
    if memory.author:
        yield Facet.AUTHOR, memory.author.casefold()
    yield Facet.SCOPE, memory.scope
    yield Facet.KIND, memory.kind
    yield Facet.SOURCE, (memory.source or "postil").casefold()
    yield Facet.STATUS, status_of(memory)
    for tag in tags.with_parents(memory):
        yield Facet.TAG, tag
    if memory.topic:
        yield Facet.TOPIC, memory.topic.casefold()
    if memory.origin and memory.origin.startswith(ORIGIN):
        yield Facet.ORIGIN, memory.origin
    if memory.playbook:
        yield Facet.PLAYBOOK, memory.playbook
    if memory.key:
        yield Facet.KEY, memory.key
    for anchor in memory.anchors:
        yield Facet.FLAG, Flag.ANCHORED
        yield Facet.FILE, anchor.path.rstrip("/")
        if symbol := anchor.symbol:
            yield Facet.SYMBOL, last_name(symbol)
        if anchor.may_be_glob:
            yield Facet.FLAG, Flag.GLOB
    text = memory.text
    for name in prose.code_names(text) | mentions.file_names(text):
        yield Facet.CODE_NAME, name
    for target in links.targets(memory):
        yield Facet.LINK, target
    if memory.symptoms:
        yield Facet.FLAG, Flag.SYMPTOMS
    if memory.supersedes or memory.replaced_by:
        yield Facet.FLAG, Flag.VERSIONED
    if memory.replaced_by:
        yield Facet.FLAG, Flag.REPLACED
    if not memory.created:
        yield Facet.FLAG, Flag.UNDATED
