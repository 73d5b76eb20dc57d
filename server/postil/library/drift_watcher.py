"""A server's watch over git's refs and the anchored code, so that no keystroke has to look at either."""

import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from postil.library.file_watcher import Change, Watcher
from postil.library.incremental import Derived
from postil.library.library import Library
from postil.library.view import View
from postil.model.anchor import Anchor, Drift, Finding
from postil.search.schema import Facet, Flag, key_of
from postil.store import files, globs
from postil.store.git import Git

_POLL_SECONDS = 1.0
_SETTLE_SECONDS = 0.1
"""Lets git and formatters finish before their work is judged, and a saved memory be found first."""
_REST = 200
"""A poll that found no change waits so many times its own cost before it looks at everything again."""
_GIT_FILES = ("HEAD", "packed-refs", "shallow", "index")


class DriftWatcher:
    def __init__(self, library: Library, notify: Callable[[], None], stopped: threading.Event) -> None:
        self._library, self._notify, self._stopped = library, notify, stopped
        self._findings: dict[Anchor, Finding] = {}
        self._in_doubt: dict[str, files.Stamp | None] = {}
        """The stamps of the files whose code is in doubt. A further edit changes a diff that may be on show."""
        self._anchored: set[str] = set()
        self._globbed = False
        self._witnesses: dict[str, str | None] = {}
        """For each glob of Postil's own memories, one file that it matches."""
        self._awaited: set[Path] = set()
        self._git_prefixes: list[str] = []
        self._polled: tuple[View | None, list[object], float] = None, [], 0
        """What the last look at everything saw, and until when a poll may rely on it."""
        self.watcher = Watcher(self._concerns)
        self.ready = threading.Event()
        """Set once the first index is whole and its drift judged."""

    def catch_up(self, changes: set[Change] | None) -> float | None:
        """`changes` is None where anything may have changed. Says how soon to come again unasked."""
        library = self._library
        if not all(index.whole for index in library.indexes):
            return None
        is_early_poll = changes is None and time.monotonic() < self._polled[2]
        if is_early_poll and self._polled[:2] == (library.latest(), self._stamps()):
            return _POLL_SECONDS
        if self.ready.is_set():
            time.sleep(_SETTLE_SECONDS)
        view, started = library.latest(), time.monotonic()
        superseded = view.versions(library.clock()).superseded
        rows = view.kept(_anchors) if library.root else []
        anchors = {each for key, own, _ in rows if key not in superseded for each in own}
        # Another tool's globs may be for files yet to come, so theirs do not count.
        counting = {each for _, own, is_source in rows if not is_source for each in own} & anchors
        watched, awaited = self._awaited, self._find_witnesses(counting, code_changed=changes != set())
        folders = self._folders(anchors)
        wanted = [*self._git_folders(bool(anchors)), *((each, True) for each in awaited - {library.root})]
        self.watcher.follow_code(wanted, library.root or Path(), folders)
        if awaited - watched and self._find_witnesses(counting, code_changed=True) != awaited:
            self.watcher.wake()  # A match came before the watch did.
        stamps = self._stamps()
        moved = library.sync_git()
        findings = self._judge(anchors, code_changed=changes != set())
        if anchors:
            library.code.flush()
            library.changed_files()
        paths = {each.path for each in findings.values() if each.path and each.drift.doubtful}
        in_doubt = {path: library.code.checkout.stamp(path) for path in paths}
        moved = moved or (findings, in_doubt) != (self._findings, self._in_doubt)
        self._findings, self._in_doubt = findings, in_doubt
        self.ready.set()
        if moved:
            self._notify()
        self._polled = view, stamps, time.monotonic() + _REST * (time.monotonic() - started)
        return _POLL_SECONDS if self.watcher.polling or library.root in awaited else None

    def _stamps(self) -> list[object]:
        """Return what a poll compares: the stamps of git's refs, the awaited folders and any unwatched code."""
        git = self._library.scopes.git
        paths = [*self._awaited, *(self._anchored if self.watcher.polling else ())]
        return [git and (git.stamps(), files.stamp(git.folder / "index")), {*map(files.stamp, paths)}]

    def _find_witnesses(self, anchors: set[Anchor], *, code_changed: bool) -> set[Path]:
        """Note a file to watch for each glob, and return the folders in which one that has none may gain one."""
        checkout, root, found = self._library.code.checkout, self._library.root or Path(), {}
        if code_changed and any(
            not each or checkout.stamp(each) is None for each in self._witnesses.values()
        ):
            checkout.relist()
        for glob in {each.path for each in anchors if each.may_be_glob and not (each.symbol or each.lines)}:
            known = self._witnesses.get(glob, glob)
            if known is None or checkout.stamp(known) is None:
                known = next((path for path in checkout.files() if globs.matches(glob, path)), None)
            found[glob] = known
        self._witnesses = found
        stems = (Anchor(glob).stem.rpartition("/")[0] for glob, known in found.items() if known is None)
        self._awaited = {folder for stem in stems if (folder := files.inside(root, stem))}
        return self._awaited

    def _judge(self, anchors: set[Anchor], *, code_changed: bool) -> dict[Anchor, Finding]:
        """Code that has gone may turn up in a file that is not watched, so only intact anchors can be spared."""
        known = {} if code_changed else self._findings
        findings = {at: found for at, found in known.items() if found.drift is Drift.INTACT and at in anchors}
        pending = sorted(
            anchors - findings.keys(), key=lambda each: each.at
        )  # File by file: few stay parsed.
        # What has merely changed is known at once; the search for moved code comes second.
        for follow in (False, True):
            for anchor in pending:
                if self._stopped.is_set():
                    return self._findings
                findings[anchor] = self._library.code.judge(anchor, follow=follow)
                time.sleep(0)
            self.ready.set()
        return findings

    def _concerns(self, path: str, is_folder: bool) -> bool:
        if git := next((each for each in self._git_prefixes if path.startswith(each)), None):
            is_ref = os.path.basename(path) in _GIT_FILES or path.startswith("ref", len(git))
            return is_ref and not path.endswith(".lock")
        if any(Path(path).is_relative_to(each) for each in self._awaited):
            return True
        return (
            is_folder or path in self._anchored or (self._globbed and os.path.dirname(path) in self._anchored)
        )

    def _git_folders(self, has_anchors: bool) -> list[tuple[Path, bool]]:
        """Return git's folders to watch, each with whether its subfolders count. Notes them, for `_concerns`."""
        roots = {index.shelf.root for index in self._library.indexes if index.snapshot.stamps}
        wanted, prefixes = [], []
        for root in roots | {self._library.root if has_anchors else None}:
            if root and (git := Git.at(root)):
                common = git.common_folder
                prefixes += [os.path.join(each, "") for each in (git.folder, common)]
                wanted += [(git.folder, False), (common, False), (common / "refs", True)]
                wanted += [(common / "reftable", False)] if (common / "reftable").is_dir() else []
        self._git_prefixes = prefixes
        return wanted

    def _folders(self, anchors: set[Anchor]) -> set[Path]:
        """Return the folders to watch: each anchored file's folder, and its parents.

        Notes the files, for `_concerns`.
        """
        root = self._library.root or Path()
        named = {*(each.path for each in anchors), *filter(None, self._witnesses.values())}
        moved = {each.path for each in self._findings.values() if each.path and each.moved_to}
        folders: set[Path] = set()
        anchored: set[str] = set()
        globbed = False
        for path in named | moved:
            if (file := files.inside(root, path)) and file != root:
                folder = next(each for each in file.parents if each == root or os.path.isdir(each))
                folders |= {folder, *(each for each in folder.parents if each.is_relative_to(root))}
                anchored.add(str(file))
                if Anchor(path).may_be_glob:
                    anchored.add(str(folder))
                    globbed = True
        self._anchored, self._globbed = anchored, globbed
        return folders


def _anchors(view: View) -> Derived[list[tuple[int, tuple[Anchor, ...], bool]]]:
    """List each memory's key, its anchors, and whether it is another tool's.

    Those not yet valid are judged too, since no file changes when they begin.
    """
    memories = [each for each in view.select(Facet.FLAG, [Flag.ANCHORED]) if each.can_drift]
    return Derived(
        [(key_of(each), each.anchors, bool(each.source)) for each in memories],
        memories,
        lambda new: new.can_drift,
    )
