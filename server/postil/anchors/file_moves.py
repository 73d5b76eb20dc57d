"""Finding where an anchored file or folder has gone."""

from postil.anchors.checkout import Checkout
from postil.anchors.pinned_code import PinnedCode
from postil.store.dependencies import is_dependency

_SAMPLED = 20
"""A folder went where most of its first so many files went."""
_MOST_UNTRACKED = 500


def new_path(pinned_code: PinnedCode, path: str, hops: int = 8) -> str | None:
    """Return what a file or folder that is gone is called now, through up to so many renames."""
    checkout = pinned_code.checkout
    for version in pinned_code.versions(path):
        if held := pinned_code.files_at(version.revision, path)[:_SAMPLED]:
            break
    else:
        return None
    if later := version.successor or checkout.commit:
        renames = pinned_code.renames(version.revision, later)
    else:
        renames = checkout.git.renames(version.revision, None) if checkout.git else {}
    found = []
    for old in held:
        below = old[len(path) :]
        if (new := renames.get(old) or _untracked_copy(checkout, version.revision, old)) and new.endswith(
            below
        ):
            found.append(new.removesuffix(below))
    best = max(found, key=found.count, default=None)
    if best is None or 2 * found.count(best) < len(held):
        return None
    if checkout.stamp(best) is not None:
        return best
    return new_path(pinned_code, best, hops - 1) if hops else None


def _untracked_copy(checkout: Checkout, revision: str, path: str) -> str | None:
    """Return the untracked file that is most like one of a commit. Git sees no rename until the new name is added."""
    if not (git := checkout.git) or checkout.commit:
        return None
    old, name = set((git.file_at(revision, path) or b"").splitlines()), path.rpartition("/")[2]
    untracked = [each for each in git.untracked() if not is_dependency(each)]
    namesakes = [each for each in untracked if each.rpartition("/")[2] == name]
    for candidates in (namesakes, untracked if old else []):
        scores = {each: _likeness(checkout, old, each) for each in candidates[:_MOST_UNTRACKED]}
        if scores and max(scores.values()) >= 0.5:
            alike = {each: len(set(each.split("/")) & set(path.split("/"))) for each in scores}
            return max(scores, key=lambda each: (scores[each], alike[each]))
    return None


def _likeness(checkout: Checkout, lines: set[bytes], path: str) -> float:
    """Return the share of its lines that a file has in common with these, from 0 to 1."""
    try:
        other = set(checkout.read(path).splitlines())
    except OSError:
        return 0
    return 1 if lines == other else len(lines & other) / max(len(lines), len(other))
