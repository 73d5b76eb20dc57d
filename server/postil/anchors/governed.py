"""The working tree as a governed caller may know it."""

import errno
import os
from collections.abc import Callable
from pathlib import Path

from postil.anchors.checkout import Checkout
from postil.store.cache import Memo
from postil.store.files import folders_of, relative
from postil.store.scopes import FOLDER


class GovernedCheckout(Checkout):
    """A checkout without Postil's memory files, the `hidden` paths, and the folders that hold nothing else.

    So no hint, glob or search for moved code can tell whether they exist.
    """

    def __init__(self, root: Path, hidden: Callable[[], frozenset[str]]) -> None:
        super().__init__(root)
        self._hidden, self._whole = hidden, Checkout(root)
        self._shown = Memo[tuple[list[str], set[str]]]()

    def conceals(self, path: str) -> bool:
        hidden = self._hidden()
        forms = {path.rstrip("/"), relative(self.root, path, resolve=True) or path}
        if any(_is_hidden(each, hidden) for each in forms):
            return True
        return os.path.isdir(self.root / path) and not forms.isdisjoint(self._listed()[1])

    def stamp(self, path: str) -> int | None:
        return None if self.conceals(path) else super().stamp(path)

    def is_folder(self, path: str) -> bool:
        return super().is_folder(path) and not self.conceals(path)

    def read(self, path: str) -> bytes:
        if self.conceals(path):
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
        return super().read(path)

    def relist(self) -> None:
        self._whole.relist()

    def files(self) -> list[str]:
        return self._listed()[0]

    def _listed(self) -> tuple[list[str], set[str]]:
        """Return the files that may be known, and the folders that hold only others."""
        every, hidden = self._whole.files(), self._hidden()

        def sort_out() -> tuple[list[str], set[str]]:
            shown = [path for path in every if not _is_hidden(path, hidden)]
            above = {folder for path in {*every, *hidden}.difference(shown) for folder in folders_of(path)}
            return shown, above.difference(*map(folders_of, shown))

        return self._shown.get((every, hidden), sort_out)


def _is_hidden(path: str, hidden: frozenset[str]) -> bool:
    if f"/{FOLDER}/" in f"/{path.casefold()}/":
        return not path.endswith(f"{FOLDER}/config.toml")
    return bool(hidden) and not hidden.isdisjoint([path.casefold(), *folders_of(path.casefold())])
