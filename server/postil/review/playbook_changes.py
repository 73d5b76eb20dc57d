"""What a branch did to a playbook: its commands, the order of its steps, and the prose around them."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher

from postil.markdown.credentials import masked
from postil.markdown.steps import steps
from postil.model.memory import Kind, Memory
from postil.model.report import Change
from postil.model.run import Block, Step
from postil.review.alerts import unified

RUNME_FIELDS = ("cwd", "shell")
_BREAK = re.compile(r"\n\s*\n|\n(?=\s*(?:[-*+>|#]|\d+[.)] ))|(?<=[.!?:])[*_]{0,3}\s+(?=[^a-z])")
_FENCED = re.compile(r"(?ms)^[ \t>]*(?:```|~~~)[^\n]*\n(.*?)(?:^[ \t>]*(?:```|~~~)[`~]*[ \t]*$|\Z)")
_ALIKE = 0.5
"""The share of their words that two texts need in common to be one text, edited."""


def playbook_changes(old: Memory | None, new: Memory) -> Iterator[Change]:
    """Yield the differences in params and settings, then in the steps in their order, then in the other text."""
    if diff := unified(_params(old), _params(new)):
        yield Change(new, "params changed", diff=diff)
    if diff := unified(_settings(old), _settings(new)):
        yield Change(new, "settings changed", diff=diff)
    before, after = steps(old.body) if old and old.kind is Kind.PLAYBOOK else [], steps(new.body)
    earlier = _earlier_selves(before, after)
    moves, kept = dict(_moves(earlier, after)), {each.number for each in earlier.values()}
    changes = [
        (step.number, change)
        for step in after
        for change in _changes(new, earlier.get(step.number), step, moves.get(step.number))
    ]
    place = {was.number: number for number, was in earlier.items()}
    last = 0
    for step in before:
        last = place.get(step.number, last)
        if step.number not in kept:
            changes.append(
                (last, Change(new, "step removed", _named(step), diff=unified(_commands(step), "")))
            )
    yield from (change for _, change in sorted(changes, key=lambda each: each[0]))
    if old and (diff := _prose_diff(_outside(old.body, before), _outside(new.body, after))):
        yield Change(new, "text changed", "outside its steps", diff=diff)


def renamed_from(playbook: Memory, gone: Sequence[Memory]) -> Memory | None:
    """Return the deleted file that a new playbook is, under another name and perhaps edited."""
    shares = [
        (_share(each.body, playbook.body) + (_ALIKE / 2) * (each.title == playbook.title), each)
        for each in gone
    ]
    share, likest = max(shares, key=lambda each: each[0], default=(0, None))
    return likest if share >= _ALIKE else None


def _changes(playbook: Memory, was: Step | None, now: Step, move: str | None) -> Iterator[Change]:
    name = _named(now)
    if not was:
        yield Change(playbook, "step added", name, diff=unified("", _commands(now)))
        return
    if move:
        yield Change(playbook, "step moved", masked(move))
    if diff := unified(_commands(was), _commands(now)):
        yield Change(playbook, "command changed", name, diff=diff)
    if was.optional != now.optional:
        yield Change(playbook, "step now optional" if now.optional else "step no longer optional", name)
    if (old := _wording(was)) != (new := _wording(now)):
        yield Change(playbook, "step reworded", name, diff=_prose_diff(old, new))


def _earlier_selves(before: list[Step], after: list[Step]) -> dict[int, Step]:
    """Return the step that each step was, by its number now."""
    found: dict[int, Step] = {}
    left = {each.number: each for each in before}
    traits: tuple[Callable[[Step], object], ...] = (
        lambda step: (step.section, step.title, _commands(step)),
        lambda step: (step.title, _commands(step)),
        lambda step: (step.section, step.title),
        lambda step: step.title,
        lambda step: _commands(step) or None,
    )
    for trait in traits:
        known = defaultdict[object, list[Step]](list)
        for step in reversed(left.values()):
            known[trait(step)].append(step)
        for step in (each for each in after if each.number not in found):
            if (value := trait(step)) is not None and known[value]:
                found[step.number] = left.pop(known[value].pop().number)
    # What is left stands where an edited step stood, or is new.
    for step in (each for each in after if each.number not in found):
        above = found.get(step.number - 1)
        was = left.get(above.number + 1 if above else 1 if step.number == 1 else 0)
        if was and (len(before) == len(after) or _share(was.text, step.text) >= _ALIKE):
            found[step.number] = left.pop(was.number)
    return found


def _moves(earlier: dict[int, Step], after: list[Step]) -> Iterator[tuple[int, str]]:
    """Yield the fewest steps whose moving explains the new order, each with a sentence."""
    kept = [each for each in after if each.number in earlier]
    order = [earlier[each.number].number for each in kept]
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    for number in order:  # The longest run of steps that are still in order.
        at = bisect_left(ends, number)
        ends[at : at + 1], previous[number] = [number], ends[at - 1] if at else None
    stayed, link = set(), ends[-1] if ends else None
    while link:
        stayed.add(link)
        link = previous[link]
    for at, step in enumerate(kept):
        if order[at] in stayed:
            continue
        if passed := next((kept[n] for n in range(at + 1, len(kept)) if order[n] < order[at]), None):
            yield step.number, f"{_short(step)} now runs before {_short(passed)}"
        else:
            passed = next(kept[n] for n in reversed(range(at)) if order[n] > order[at])
            yield step.number, f"{_short(step)} now runs after {_short(passed)}"


def _named(step: Step) -> str:
    return masked(f"{step.number}. {step.title}")


def _short(step: Step) -> str:
    return step.title.rstrip(".:")


def _params(memory: Memory | None) -> str:
    given = memory.params if memory else ()
    return "\n".join(each.name + ("" if each.default is None else f"={each.default}") for each in given)


def _settings(memory: Memory | None) -> str:
    extra = memory.extra if memory else {}
    return "\n".join(f"{name}: {extra[name]}" for name in RUNME_FIELDS if name in extra)


def _commands(step: Step) -> str:
    return "\n".join(f"{_fence(each)}{each.script}" for each in step.blocks)


def _fence(block: Block) -> str:
    """Return a line for what a block's fence says about how it runs, if it says anything."""
    said = [f"{name}={value}" for name, value in block.attributes if name != "id"]
    said = [block.language, *said] if block.language in ("zsh", "ksh", "powershell", "pwsh", "ps1") else said
    return f"# {{{', '.join(said)}}}\n" if said else ""


def _wording(step: Step) -> list[str]:
    """Return a step's title and sentences, without its number, which an inserted step changes."""
    prose = (step.prose(number) for number in range(1, len(step.blocks) + 2))
    return [step.title, *(sentence for each in prose for sentence in _sentences(each))]


def _outside(body: str, own: list[Step]) -> list[str]:
    rows = body.split("\n")
    for step in own:
        rows[step.line - 1 : step.end] = [""] * (step.end - step.line + 1)
    return _sentences("\n".join(rows))


def _sentences(text: str) -> list[str]:
    """Split prose so that wrapping it anew changes nothing. A fence's lines stay apart, behind a bar."""
    found: list[str] = []
    for at, part in enumerate(_FENCED.split(text)):
        pieces = [f"| {row}" for row in part.split("\n") if row.strip()] if at % 2 else _BREAK.split(part)
        found += (" ".join(each.split()) for each in pieces if each.strip())
    return found


def _prose_diff(old: list[str], new: list[str]) -> str | None:
    """Return the sentences that were removed or changed, and added code. Prose that is only added needs no diff."""
    rows = [
        f"{sign}{each}"
        for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
        for sign, part in (("-", old[start:end]), ("+", new[new_start:new_end]))
        for each in part
        if tag != "equal"
    ]
    matters = any(row.startswith(("-", "+| ")) or "`" in row for row in rows)
    return masked("".join(f"{row}\n" for row in rows)) if matters else None


def _share(one: str, other: str) -> float:
    first, second = (set(re.findall(r"\w+", each)) for each in (one, other))
    return 2 * len(first & second) / (len(first) + len(second) or 1)
