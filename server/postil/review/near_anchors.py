"""The file or symbol that a missing anchor may be a misspelling of."""

import posixpath
from difflib import get_close_matches

from postil.anchors.code import Code
from postil.model.anchor import Anchor
from postil.model.file_paths import is_postils


def nearest(code: Code, anchor: Anchor) -> str | None:
    """Return the anchor's `at` with its path and its symbol corrected, if one correction is clearly the best."""
    path = anchor.path
    if anchor.may_be_glob or not anchor.at.endswith(rest := anchor.at.removeprefix("./")[len(path) :]):
        return None
    if code.checkout.stamp(path) is None and not (path := _path(code, path)):
        return None
    if symbol := anchor.symbol:
        known = [each.name for each in code.symbols(path)]
        if "." not in symbol:
            known = [each.rpartition(".")[2] for each in known]
        if not (near := get_close_matches(symbol, known, 1, 0.8)):
            return None
        rest = f"#{near[0]}"
    return path + rest if path + rest != anchor.at else None


def _path(code: Code, path: str) -> str:
    folder, name = posixpath.split(path)
    paths = [each for each in code.files() if not is_postils(each)]
    same_name = [each for each in paths if posixpath.basename(each) == name]
    if len(same_name) == 1:
        return same_name[0]
    beside = [posixpath.basename(each) for each in paths if posixpath.dirname(each) == folder]
    if near := get_close_matches(name, beside, 1, 0.8):
        return posixpath.join(folder, near[0])
    return next(iter(get_close_matches(path, same_name, 1, 0.8)), "")
