"""Moving a team's copy to another commit, so that a kill at any moment leaves the old one or the new one served."""

import contextlib
import os
import stat
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

from postil.store import files
from postil.store.git import Git
from postil.store.served import Served, blob_id, tree_of
from postil.store.team_copy import Reviewed
from postil.teams.running_git import delete, new_branch, run


class WorkingFiles:
    """A clone's files, of which an edited one is never written over. Hold the team's lock and the folder's."""

    def __init__(self, folder: Reviewed) -> None:
        self._folder, self._root = folder, folder.clone

    def advance(self, commit: str, old: Served | None) -> None:
        """Serve another commit. That takes one rename; the working files follow, each whole."""
        new, before = self._folder.listed_at(commit), old.blobs if old else {}
        run(self._root, "read-tree", commit)  # Git refuses a commit whose paths are unsafe.
        bases = {path: before.get(path, "") for path, _ in before.items() ^ new.blobs.items()}
        bases |= old.bases if old else {}
        new = new._replace(bases={p: base for p, base in bases.items() if base != new.blobs.get(p, "")})
        new.write(self._folder.served_file)
        self._follow(new)

    def repair(self, served: Served) -> str | None:
        """Finish what a stopped sync began, and undo a checkout made by hand.

        Return the branch that now holds commits which were made in the copy, if there were any.
        """
        git, kept = Git(self._root), None
        head = git.commit("HEAD")
        if head in (None, served.commit):
            self._follow(served)
            return None
        if run(self._root, "rev-list", "-1", "HEAD", "--not", served.commit, "--branches", "--remotes", "--"):
            kept = new_branch(self._root, "edits", "HEAD")
        fork = git.ask("merge-base", "HEAD", served.commit)
        at_head, at_fork = ({p: blob for _, blob, p in tree_of(git, c)} if c else {} for c in (head, fork))
        bases = dict(served.bases)
        for path, _ in at_head.items() ^ served.blobs.items():
            is_committed = self._blob(path, served) == at_head.get(path)
            bases[path] = at_head.get(path, "") if is_committed else bases.get(path, at_fork.get(path, ""))
        served = served._replace(bases=bases)
        served.write(self._folder.served_file)
        self._follow(served)
        return kept

    def _follow(self, served: Served) -> None:
        """Bring HEAD and every file that was not edited to the commit that is served."""
        if Git(self._root).commit("HEAD") != served.commit or Git(self._root).branch():
            run(self._root, "read-tree", served.commit)
            run(self._root, "update-ref", "--no-deref", "HEAD", served.commit)
        empty = blob_id(b"", served.commit)
        lost = {
            path for path, blob in served.blobs.items() if blob != empty and not _size(f"{self._root}/{path}")
        }
        found = {path: self._blob(path, served) for path in served.bases}
        behind = {path for path, blob in found.items() if blob in (None, served.bases[path])}
        # An editor may have put a file of its own in the place of a link.
        linked = (
            name for name, path in served.memories.items() if path in behind and not path.endswith(name)
        )
        behind -= {served.memories[name] for name in linked if self._folder.draft(name)}
        for path in behind - served.blobs.keys():
            self._remove(path)
        placed = self._check_out((behind | lost) & served.blobs.keys(), served)
        edited = {path for path in found.keys() - behind if found[path] != served.blobs.get(path)}
        edited |= {path for path in (behind - placed) & served.blobs.keys() if self._is_edited(path, served)}
        left = {
            path: served.bases[path] for path in edited if served.bases[path] != served.blobs.get(path, "")
        }
        if left != served.bases:
            served._replace(bases=left).write(self._folder.served_file)

    def _is_edited(self, path: str, served: Served) -> bool:
        return self._blob(path, served) not in (None, served.blobs[path])

    def _check_out(self, paths: Collection[str], served: Served) -> set[str]:
        """Give these working files the text that is served, unless they were edited. Return those that got it."""
        if not paths:
            return set()
        with files.writing(self._folder.store):
            staging = Path(tempfile.mkdtemp(prefix="incoming-", dir=self._folder.store))
        run(self._root, "read-tree", served.commit)
        options = (f"--prefix={staging.as_posix()}/", "-f", "-z", "--stdin")
        run(self._root, "checkout-index", *options, stdin=os.fsencode("\0".join(paths)))
        with files.writing(self._root):
            moved = set(self._move_in(staging, "", served))
        delete(staging)
        return {path for path in paths if path in moved or not moved.isdisjoint(files.folders_of(path))}

    def _move_in(self, staging: Path, folder: str, served: Served) -> Iterator[str]:
        """Move a staged folder's files into the clone, and yield their paths. A new folder moves as one.

        Where a link, a folder or a file of the person's is in the way, git's text is served all the same.
        """
        for path in [folder + name for name in os.listdir(staging / folder)]:
            staged, own = staging / path, self._root / path
            is_folder = _is_folder(staged)
            if is_folder and os.path.lexists(own):
                yield from self._move_in(staging, f"{path}/", served) if _is_folder(own) else ()
            elif is_folder or self._blob(path, served) in (None, served.bases.get(path)):
                with contextlib.suppress(
                    FileExistsError, IsADirectoryError, NotADirectoryError, FileNotFoundError
                ):
                    os.replace(staged, own)
                    yield path

    def _remove(self, path: str) -> None:
        file = self._root / path
        if self._is_plain(file.parent) and (file.is_symlink() or file.is_file()):
            with files.writing(file):
                file.unlink()
            with contextlib.suppress(OSError):
                os.removedirs(file.parent)

    def _is_plain(self, folder: Path) -> bool:
        return Path(os.path.realpath(folder)) == Path(
            os.path.realpath(self._root), folder.relative_to(self._root)
        )

    def _blob(self, path: str, served: Served) -> str | None:
        """Return git's id of a working file, or None if it is absent or empty."""
        file = f"{self._root}/{path}"
        try:
            is_link = stat.S_ISLNK(os.lstat(file).st_mode)
            data = os.fsencode(os.readlink(file)) if is_link else Path(file).read_bytes()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None
        except OSError:
            return "unreadable"
        return blob_id(data, served.commit) if data else None


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _size(file: str) -> int:
    try:
        return os.lstat(file).st_size
    except OSError:
        return 0
