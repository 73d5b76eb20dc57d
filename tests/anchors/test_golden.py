"""Pins live in people's repositories. If a grammar upgrade fails this, mend `canon` or `units`: never the pins."""

from pathlib import Path

import pytest

from postil.anchors import places
from postil.anchors.languages import LANGUAGES

GOLDEN = Path(__file__).with_name("golden")
SAMPLES = sorted(each.stem for each in GOLDEN.glob("sample.*.txt"))
PASSAGE = "sample.yaml"


def text_of(path):
    return (GOLDEN / f"{path}.txt").read_text(encoding="utf-8")


def recorded(name, path):
    rows = (GOLDEN / name).read_text(encoding="utf-8").splitlines()
    return [row for row in rows if f" {path}#" in row or f" {path}:" in row]


def symbol_rows(code, path):
    text = text_of(path)
    found = [(f"#{each.name}", each.kind, each.lines) for each in code.symbols(path, text=text)]
    for place, kind, (first, last) in [(":1-4", "passage", (1, 4))] if path == PASSAGE else found:
        yield f"{code.pin(path + place, text=text).pin} {path}{place} {kind} {first}-{last}"


def statement_rows(code, path):
    """Each way to pin the statement at each line, however short its symbol."""
    source, rows = code.source(path, text_of(path)), {}
    for line in range(1, len(source.lines) + 1):
        for holder in source.around(line)[-1:]:
            within = places.statements(source, holder.name)
            for form in within.forms(found.unit) if (found := within.at_line(line)) else ():
                where = f"{path}#{holder.name} {form.lines[0]}-{form.lines[1]} {form.extent.name.lower()}"
                rows[f"{within.pin(form)} {where} {within.quote(form)}"] = None
    return list(rows)


@pytest.mark.parametrize("path", SAMPLES)
def test_symbols_and_pins_are_as_ever(code, path):
    assert list(symbol_rows(code, path)) == recorded("pins.txt", path) + recorded("more_pins.txt", path)


@pytest.mark.parametrize("path", SAMPLES)
def test_statements_and_their_pins_are_as_ever(code, path):
    assert statement_rows(code, path) == recorded("statement_pins.txt", path)


def test_every_language_has_a_sample():
    suffixes = {Path(each).suffix for each in SAMPLES}
    assert [each.grammar for each in LANGUAGES if suffixes.isdisjoint(each.suffixes.split())] == []
