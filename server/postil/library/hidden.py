"""The files of a workspace that hold memories which a governed caller may not see."""

from postil.library.view import View
from postil.search.schema import Facet
from postil.store import files
from postil.store.shelf import Folder


def hidden_paths(view: View) -> frozenset[str]:
    """Return, in lower case, other tools' files with no visible memory, and all that a memory's link leads to."""
    found: set[str | None] = set()
    for snapshot in view.finder.snapshots:
        shelf = snapshot.shelf
        if isinstance(shelf, Folder):
            found.update(files.relative(view.root, str(path), resolve=True) for path, _ in shelf.watched())
        elif names := {shelf.shown(name) for name in snapshot.stamps}:
            names -= {each.path for each in view.select(Facet.PATH, names)}
            found.update(names, (files.relative(view.root, name, resolve=True) for name in names))
    return frozenset(path.casefold() for path in found if path)
