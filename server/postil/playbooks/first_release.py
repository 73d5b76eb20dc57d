"""The steps as the first release read them. It files progress under their keys, and may share a run with us.

These rules are stored data: never improve them.
"""

import re
from bisect import bisect_left
from functools import lru_cache
from itertools import pairwise

from postil.markdown.shell import LANGUAGES
from postil.markdown.step_parts import Mark, parts
from postil.markdown.steps import title_among
from postil.model.run import Block, Step

_HEREDOC = re.compile(r"""(?<!<)<<-? ?\\?["']?([A-Za-z_]\w{0,60})""")


@lru_cache(maxsize=4)
def first_steps(body: str, first_line: int) -> list[Step]:
    """Return its numbered or task-list items, else its headings. The steps have no `text`."""
    rows = body.split("\n")
    marks, found, *_ = parts(body)
    blocks = [each._replace(script=script) for each in found if (script := _script(each))]
    fences, headings = [each.line for each in blocks], [each for each in marks if each.level]
    title = title_among(headings)

    def spans(starts: list[Mark]) -> list[tuple[Mark, Mark, list[Block], int]]:
        """Return each mark with the next one, the blocks between them, and how many headings it is under."""
        result, above = [], list[Mark]()
        for mark, after in pairwise([*starts, Mark(len(rows), "")]):
            above = [each for each in above if not mark.level or each.level < mark.level]
            own = blocks[bisect_left(fences, mark.row) : bisect_left(fences, after.row)]
            result.append((mark, after, own, len(above)))
            above = above if mark is title or not mark.level else [*above, mark]
        return result

    def only_groups(mark: Mark, after: Mark) -> bool:
        is_bare = not any(row.strip(" \t-=") for row in rows[mark.row + 1 : after.row])
        return (mark is title and len(headings) > 1) or (after.level > mark.level and is_bare)

    chosen = [each for each in spans(marks) if not each[0].level]
    if not chosen or (blocks and all(depth > 1 and not own for _, _, own, depth in chosen)):
        opens = blocks and (not headings or fences[0] < headings[0].row)
        starts = [Mark(0, "Commands", 7), *headings] if opens else headings
        chosen = [each for each in spans(starts) if each[2] or not only_groups(*each[:2])]
    return [
        Step(
            number,
            mark.title,
            mark.row + first_line,
            after.row + first_line - 1,
            "",
            tuple(each._replace(line=each.line + first_line) for each in own),
        )
        for number, (mark, after, own, _) in enumerate(chosen, 1)
    ]


def _script(block: Block) -> str | None:
    rows = block.code.split("\n")
    first = next((row for row in map(str.strip, rows) if row and not row.startswith("#")), "")
    prompted = first.startswith("$ ")
    if not first or block.language == "bash-session" or not (block.language in LANGUAGES or prompted):
        return None
    return "\n".join(_typed(rows) if prompted else rows).strip("\n")


def _typed(rows: list[str]) -> list[str]:
    typed: list[str] = []
    until: str | None = None
    goes_on = quoted = False
    for row in rows:
        if until:
            typed.append(row.removeprefix("> "))
            until = None if typed[-1].strip() == until else until
        elif goes_on or row.lstrip().startswith("$ "):
            typed.append(row.removeprefix("> ") if goes_on else row.lstrip()[2:])
            until = heredoc[1] if (heredoc := _HEREDOC.search(row)) else None
            quoted ^= (row if quoted else re.sub(r'"[^"]*"| #.*', "", row)).count("'") % 2 == 1
            goes_on = quoted or row.rstrip().endswith(("\\", "|", "&&"))
    return typed
