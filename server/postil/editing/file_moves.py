"""The edits that keep links whole when files and folders are renamed or moved."""

import os
from collections.abc import Iterator, Mapping
from functools import partial

from postil.editing.backlinks import Backlinks, Origin, may_mean
from postil.editing.respelling import Moves, edits_for, relocated, resolver_after, respelt, rough_names
from postil.library.library import Library
from postil.library.link_files import files_below
from postil.library.linking import Linking
from postil.library.links import Resolver
from postil.library.view import View
from postil.model.editing import Backlink
from postil.model.file_paths import FOLDER, is_markdown, is_postils
from postil.model.links import Link, Way
from postil.model.memory import Memory, Scope


def edits_for_moves(
    library: Library, renamed: Moves, unsaved: Mapping[str, str]
) -> list[tuple[Backlink, str]]:
    """Return each link that must change, with its new target. The files have yet to move, and nothing is written.

    That takes in links to what moves, the relative links of what moves, and links that a new name would capture.
    """
    moves, backlinks = _with_contents(renamed), Backlinks(library, unsaved)

    def found(view: View) -> Iterator[tuple[Backlink, str]]:
        before = library.part(Linking).resolver(view, fresh=True)
        pages = {
            old: before.known.in_file(old) for old in moves if is_markdown(old) or is_markdown(moves[old])
        }
        arrived = {
            old: relocated(library.scopes, memories, moves[old], partial(backlinks.text, old))
            for old, memories in pages.items()
        }
        then = resolver_after(before, moves, [each for memories in arrived.values() for each in memories])
        wanted = {
            name
            for old, new in moves.items()
            for name in rough_names(old, pages.get(old, ())) | rough_names(new, arrived.get(old, ()))
        }
        named = [each for group in (*pages.values(), *arrived.values()) for each in group]
        readme = [str(library.root / FOLDER / "README.md")] if library.root else []
        for origin in backlinks.origins(view, wanted, named, [*pages, *readme]):
            memory = origin.memory
            if memory.scope is Scope.TEAM:
                continue
            if new := moves.get(memory.file):
                memory = next(iter(arrived.get(memory.file, ())), None) or library.part(Linking).stand_in(new)
            suspects = [each for each in origin.links if new or may_mean(each, wanted)]
            changed = [*_respelt(origin, suspects, before, memory, then, moves)]
            yield from (
                (origin.spot(start, end), text) for start, end, text in edits_for(changed, origin.links)
            )

    return library.ask(lambda view: [*found(view)]) if moves else []


def _respelt(
    origin: Origin, suspects: list[Link], before: Resolver, moved: Memory, then: Resolver, moves: Moves
) -> Iterator[tuple[Link, str]]:
    """Yield those of a file's links that must change. `moved` is its memory as it will be, and `then` the resolver."""
    is_ours = origin.is_memory or is_postils(origin.memory.path) or is_postils(moved.path)
    for link in suspects:
        was = before.resolve(link, origin.memory)
        if not was.only or was.way in (Way.SELF, Way.DEFINITION):
            continue
        # Between files that are no memories, links are another tool's business.
        if is_ours or any(not each.source for each in was.memories):
            spelling = respelt(was, origin.memory, then, moved, moves.get(was.only, was.only))
            if spelling and spelling != was.link.target:
                yield was.link, spelling


def _with_contents(renamed: Moves) -> dict[str, str]:
    """Return the moves, with those of the files and folders below each folder."""
    moves = {old: new for old, new in renamed.items() if old != new}
    for top, new in [*moves.items()]:
        for path in files_below(top) if os.path.isdir(top) and not os.path.islink(top) else ():
            while path not in moves:
                moves[path], path = new + path[len(top) :], os.path.dirname(path)
    return moves
