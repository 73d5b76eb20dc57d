"""What a branch did to a playbook's steps and commands."""

from collections.abc import Iterator
from difflib import SequenceMatcher, unified_diff

from postil.markdown.credentials import masked
from postil.markdown.steps import steps
from postil.model.memory import Kind, Memory
from postil.model.report import Change
from postil.model.run import Step


def playbook_changes(old: Memory | None, new: Memory) -> Iterator[Change]:
    def params(memory: Memory | None) -> str:
        given = memory.params if memory else ()
        return "\n".join(each.name + ("" if each.default is None else f"={each.default}") for each in given)

    if diff := unified(params(old), params(new)):
        yield Change(new, "params changed", diff=diff)
    before, after = steps(old.body) if old and old.kind is Kind.PLAYBOOK else [], steps(new.body)
    for was, now in _aligned(before, after):
        step = now or was
        diff = unified(_commands(was), _commands(now))
        if was and now and not diff and _wording(was) == _wording(now):
            continue
        what = (
            "step removed"
            if not now
            else "step added"
            if not was
            else "command changed"
            if diff
            else "step reworded"
        )
        yield Change(new, what, step and masked(f"{step.number}. {step.title}"), diff=diff)


def _aligned(before: list[Step], after: list[Step]) -> Iterator[tuple[Step | None, Step | None]]:
    matcher = SequenceMatcher(None, [each.title for each in before], [each.title for each in after])
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        if end - start == new_end - new_start:
            yield from zip(before[start:end], after[new_start:new_end], strict=True)
        else:
            yield from ((each, None) for each in before[start:end])
            yield from ((None, each) for each in after[new_start:new_end])


def _commands(step: Step | None) -> str:
    return "\n".join(each.script for each in step.blocks) if step else ""


def _wording(step: Step) -> list[str]:
    """Return a step's text without its number, which an inserted step changes."""
    return step.text.split()[1:]


def unified(old: str, new: str, context: int = 1000) -> str | None:
    rows = list(unified_diff(old.splitlines(), new.splitlines(), n=context, lineterm=""))[3:]
    return masked("".join(f"{row}\n" for row in rows)) or None
