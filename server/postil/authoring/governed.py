"""What a caller below the owner may write, beyond its scopes: nothing that reaches a memory it cannot edit."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from postil.library.library import Library, name_on
from postil.model.anchor import Anchor
from postil.model.errors import Denied
from postil.model.in_force import why_out_of_force
from postil.model.memory import SET_BY_TRUSTED, Memory, Scope
from postil.store import files
from postil.store.scopes import FOLDER

_TIMING = {"status", "valid_from", "created"}
"""The fields that can make a claim to supersede take effect."""


def marks(library: Library, fields: Mapping[str, Any], old: Memory | None) -> dict[str, Any]:
    """Return the field that records which of `id` and `supersedes` the caller has set.

    Refusing a name that a hidden memory has would betray that memory. So any name is taken, and marked: in the
    owner's view a marked id yields to its namesake, and a marked `supersedes` retires only what the caller may edit.
    """
    if library.caller.is_owner or library.caller.remote:  # A signed-in person writes only their own scopes.
        return {}
    if SET_BY_TRUSTED in fields:
        raise Denied(f"Only the owner may change `{SET_BY_TRUSTED}`.")
    had = old.supersedes if old else ()
    dormant = old and had and (old.status != "active" or why_out_of_force(old, None, library.clock()))
    chosen = {
        "id": "id" in fields and not (old and old.id == fields["id"]),
        "supersedes": set(fields.get("supersedes") or ()) - set(had) or (dormant and _TIMING & fields.keys()),
    }
    names = {name for name, is_chosen in chosen.items() if is_chosen}
    return {SET_BY_TRUSTED: sorted(names.union(old.set_by_trusted if old else ()))} if names else {}


def require_may_retire(library: Library, old: Memory, scope: Scope) -> None:
    """Raises Denied if a memory in `scope` would retire one that the caller may not edit."""
    caller = library.caller
    if not (caller.is_owner or caller.remote or old.yields_to_trusted) and scope.reach >= old.scope.reach:
        raise Denied(
            f"This caller may supersede only what it may edit, and {old.path} is the owner's to change. "
            "Save the memory without `supersedes`, and tell the user."
        )


def require_plain_code(library: Library, anchor: Anchor) -> None:
    """A pin quotes its passage, so an anchor must not open a hidden memory or an ignored file to a caller."""
    library.view()
    path = files.relative(library.root, anchor.path) or ""
    real = files.relative(library.root, anchor.path, resolve=True) or path
    # By the name alone, which is the same whether or not there is such a file.
    is_memory = any(
        f"/{FOLDER}" in f"/{each.casefold()}"
        or any(name_on(index.shelf, str((library.root or Path()) / each), False) for index in library.indexes)
        for each in {path, real}
    )
    if is_memory or ((anchor.lines or anchor.symbol) and real not in library.code.files()):
        raise Denied(
            f"This caller may anchor only code that git does not ignore, and {anchor.path} is not. "
            "Link to memories with [[id]]."
        )
