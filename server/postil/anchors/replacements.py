"""Which statement has taken the place of one that was pinned."""

import re
from difflib import SequenceMatcher

from postil.anchors.statements import Statement, Statements, first_row
from postil.anchors.units import Role, Unit

_ALIKE_IN_PLACE, _ALIKE_ELSEWHERE = 0.4, 0.7
"""The share of its words that an edited statement keeps: where the old one stood, and anywhere else."""
_ALIKE_QUOTE = 0.8
_MOST_WORDS = 3000


def likeness(old: list[bytes], new: list[bytes]) -> float:
    """Return the share of words that two runs of tokens have in common and in order, from 0 to 1."""
    words = (re.findall(rb"[\w\x80-\xff]+", re.sub(rb'"\d+:', b"", b" ".join(each))) for each in (old, new))
    first, second = (each[:_MOST_WORDS] for each in words)
    matcher = SequenceMatcher(None, first, second, autojunk=len(second) > 500)
    return matcher.ratio() if matcher.quick_ratio() >= _ALIKE_IN_PLACE else 0


def by_alignment(old: Statements, was: Statement, new: Statements) -> Statement | None:
    """Return the statement that replaced one of the old symbol, or None if it was only deleted."""
    before, after = (_peers(each, was.unit) for each in (old, new))
    old_keys, new_keys = [_key(old, each) for each in before], [_key(new, each) for each in after]
    index, tokens = before.index(was.unit), old.tokens(was)

    def closest(units: list[Unit], least: float) -> Statement | None:
        scores = {each: max(likeness(tokens, new.tokens(form)) for form in new.forms(each)) for each in units}
        best = max(scores, key=scores.__getitem__, default=None)
        return new.usual(best) if best and scores[best] >= least else None

    known = set(old_keys)
    fresh = [each for each, key in zip(after, new_keys, strict=True) if key not in known]
    opcodes = SequenceMatcher(None, old_keys, new_keys, autojunk=False).get_opcodes()
    tag, start, end, new_start, new_end = next(each for each in opcodes if each[1] <= index < each[2])
    if tag == "equal":
        return new.usual(after[new_start + index - start])
    in_place = after[new_start:new_end]
    if old_keys.count(old_keys[index]) == 1:
        fresh += [each for each, key in zip(after, new_keys, strict=True) if key == old_keys[index]]
    found = closest(in_place, _ALIKE_IN_PLACE) or closest(fresh, _ALIKE_ELSEWHERE)
    is_swap = len(in_place) == end - start and in_place[index - start] in fresh
    return found or (new.usual(in_place[index - start]) if is_swap else None)


def by_likeness(old: Statements, was: Statement, new: Statements, before: Statements | None) -> bool:
    """Say whether another symbol has a statement much like this one, which it did not have `before`."""
    tokens = old.tokens(was)
    forms = (new.tokens(form) for unit in _peers(new, was.unit) for form in new.forms(unit))
    return any(
        likeness(tokens, each) >= _ALIKE_ELSEWHERE and not (before and before.copies(each)) for each in forms
    )


def by_quote(quote: str, new: Statements) -> Statement | None:
    """Guess from the quote alone, where the code as it was pinned is not to be had."""
    if len(same := new.quoted(quote)) == 1:
        return same[0]
    matcher, scores = SequenceMatcher(None, "", quote), {}
    for unit in new.units if not same else ():
        matcher.set_seq1(first_row(unit.node)[: len(quote) + 20])
        if matcher.quick_ratio() >= _ALIKE_QUOTE and (ratio := matcher.ratio()) >= _ALIKE_QUOTE:
            scores[unit] = ratio
    return new.usual(max(scores, key=scores.__getitem__)) if scores else None


def _peers(statements: Statements, unit: Unit) -> list[Unit]:
    return [
        each for each in statements.units if (each.role is Role.STATEMENT) == (unit.role is Role.STATEMENT)
    ]


def _key(statements: Statements, unit: Unit) -> tuple[bytes, ...]:
    return tuple(statements.label(unit))
