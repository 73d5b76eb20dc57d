"""Forgetting and updating several memories at once: all of them, or none."""

import contextlib
from collections.abc import Iterable, Sequence

from postil.authoring.author import Author, Changes
from postil.authoring.forget import Forgetter
from postil.library.library import Library
from postil.model.errors import BadCall, Refused
from postil.model.memory import Memory, Scope
from postil.store.trash import Trash


def update_all(
    library: Library, references: Sequence[str], changes: Changes, body: str | None
) -> list[Memory]:
    library.caller.require_writer()
    memories = library.ask(lambda view: [*dict.fromkeys(map(view.find, references))])
    if len(memories) > 1 and any(name.strip().lower() == "id" and value for name, value in changes.items()):
        raise BadCall("Several memories cannot share an `id`. Set it on one.")
    _refuse_teams(memories)
    author = Author(library)
    return author.revise_all([author.revision(each, changes, body) for each in memories])


def forget_all(library: Library, references: Sequence[str], *, purge: bool) -> list[Memory]:
    """Every file goes to the trash first, from which a failure brings it back. Only then is any purged."""
    forgetter, trash = Forgetter(library), Trash(library.scopes)
    if purge:
        meant = dict(forgetter.meant(each, purge=True) for each in references)
    else:
        library.caller.require_writer()
        meant = library.ask(lambda view: dict.fromkeys(map(view.find, references), True))
    live = [memory for memory, is_live in meant.items() if is_live]
    _refuse_teams(live)
    for memory in live:
        library.caller.require_writer_of(memory)
        library.scopes.locate(memory)
    earlier = {each.item for each in trash.items()}

    def put_back() -> None:
        for each in trash.items():
            if each.item not in earlier and each.memory.file in {memory.file for memory in live}:
                trash.restore(each)

    with contextlib.ExitStack() as stack:
        stack.callback(library.saved, [each.file for each in meant])
        with contextlib.ExitStack() as undo:
            undo.callback(put_back)
            for memory in live:
                trash.put(memory, revision=memory.revision)
            undo.pop_all()
        if purge:
            forgetter.erase(*meant)
    return [*meant]


def _refuse_teams(memories: Iterable[Memory]) -> None:
    for memory in memories:
        if memory.scope is Scope.TEAM:
            raise Refused(
                f"Nothing was changed: {memory.ref} is a team's, and changes by a draft. Name it alone."
            )
