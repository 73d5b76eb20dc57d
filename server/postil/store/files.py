"""Reading and writing single files safely, in a tree that cannot be trusted."""

import contextlib
import errno
import os
import posixpath
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from postil.markdown.encoding import decode, unix_lines
from postil.model import limits
from postil.model.errors import Refused

Stamp = int
"""A digest of a file's size, mtime, ctime and inode: when it differs, the file has changed."""

_READ = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
LONGEST_PATH = 4096
"""No longer path names a file, and resolving one takes quadratic time."""
_TICK_SECONDS = 0.011
"""File times advance in kernel ticks of up to 10 ms."""
_REMEDIES = {
    errno.ENOSPC: "Free some disk space and try again.",
    errno.EDQUOT: "Free some of your disk quota and try again.",
    errno.EROFS: "Use a writable folder; POSTIL_HOME and POSTIL_CACHE move Postil's own.",
    errno.EACCES: "Check its permissions; POSTIL_HOME and POSTIL_CACHE move Postil's own folders.",
}


class Access(NamedTuple):
    """Who may read and write a file."""

    mode: int
    user: int
    group: int


def access_of(path: str | Path) -> Access | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return Access(stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid)


def stamp_of(status: os.stat_result) -> Stamp:
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def stamp(path: str | Path) -> Stamp | None:
    """Return a file's stamp, or None if there is no such file."""
    try:
        return stamp_of(os.stat(path))
    except (OSError, ValueError):
        return None


def inode(path: str | Path) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None


def inside(root: str | Path, path: str | Path) -> Path | None:
    """The real path of `path`, taken from `root`, or None if `..` or a symlink leads out of it."""
    if len(str(path)) > LONGEST_PATH:
        return None
    try:
        base, real = Path(os.path.realpath(root)), Path(os.path.realpath(os.path.join(root, path)))
    except (OSError, ValueError):
        return None
    return real if real.is_relative_to(base) else None


def relative(root: Path | None, path: str, *, resolve: bool = False) -> str | None:
    """Return the path as anchors spell it, or None if it leads out of `root`. `resolve` follows links."""
    if root is None or resolve:
        return relative(root, str(found)) if root and (found := inside(root, path)) else None
    if os.path.isabs(path):
        real = Path(os.path.abspath(path))
        if real.is_relative_to(root):
            path = str(real.relative_to(root))
        elif found := inside(root, path):
            path = str(found.relative_to(os.path.realpath(root)))
    path = posixpath.normpath(path.replace("\\", "/"))
    first = path.partition("/")[0]
    return None if first.lower() in ("", "..", ".git") or first[1:] == ":" or "\0" in path else path


def folders_of(path: str) -> list[str]:
    """Return each folder above a relative path, the outermost first."""
    return [path[:at] for at, mark in enumerate(path) if mark == "/"]


def read_bytes(path: str | Path, limit: int) -> bytes:
    """Read a regular file of at most `limit` bytes. Raises OSError; never waits on a pipe or a device."""
    descriptor = os.open(path, _READ)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file", str(path))
        if status.st_size > limit:
            raise OSError(errno.EFBIG, f"it is over the limit of {limit / 2**20:g} MB", str(path))
        # A second write within the same tick would leave the stamp as it is, so let the tick pass first.
        if 0 <= (age := time.time() - status.st_ctime) < _TICK_SECONDS:
            time.sleep(_TICK_SECONDS - age)
        data = os.read(descriptor, status.st_size + 1)
        while len(data) != status.st_size and len(data) <= limit and (more := os.read(descriptor, limit)):
            data += more
        return data
    finally:
        os.close(descriptor)


def saved_text(file: str) -> str:
    """Return a file's text as an editor would show it, or nothing if it cannot be read."""
    with contextlib.suppress(OSError):
        return unix_lines(decode(read_bytes(file, limits.MEMORY_BYTES)).text)
    return ""


@contextlib.contextmanager
def writing(path: str | Path) -> Iterator[None]:
    """Turn a failure to write into a refusal that names the remedy."""
    try:
        yield
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0, "Check the folder and try again.")
        raise Refused(
            f"Cannot write {error.filename or path}: {error.strerror or error}. {remedy}"
        ) from error


def private_folder(path: Path) -> Path:
    """Create a folder, and its missing parents, for the owner's eyes alone."""
    if not path.is_dir():
        if path.parent != path:
            private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def replace(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Write a file so that readers see all of the old or all of the new. Caches need not be durable."""
    with writing(path), _staged(path, data, durable, access_of(path)) as staged:
        # Windows refuses the rename while another program has the file open.
        for pause in (0.01, 0.05, 0.2, 0.5):
            with contextlib.suppress(PermissionError):
                os.replace(staged, path)
                return
            time.sleep(pause)
        os.replace(staged, path)


def create(path: Path, data: bytes, access: Access | None = None) -> bool:
    """Write a new file, whole or not at all. False if the name is taken."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with _staged(path, data, True, access) as staged:
            try:
                os.link(staged, path)
            except FileExistsError:
                return False
            except OSError:
                # A file system without hard links: the caller's lock keeps the name free.
                if os.path.lexists(path):
                    return False
                os.rename(staged, path)
    return True


@contextlib.contextmanager
def _staged(path: Path, data: bytes, durable: bool, access: Access | None) -> Iterator[Path]:
    staged = path.with_name(f".postil-{os.urandom(6).hex()}.tmp")
    try:
        with open(os.open(staged, _CREATE, 0o600 if access else 0o666), "wb") as stream:
            if access:
                _grant(stream.fileno(), staged, access)
            stream.write(data)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        yield staged
        if durable:
            _flush_folder(path.parent)
    except OSError as error:
        if error.filename == str(staged):
            error.filename = str(path)
        raise
    finally:
        with contextlib.suppress(OSError):
            staged.unlink()


def _grant(descriptor: int, path: Path, access: Access) -> None:
    """Give a new file its forerunner's mode, and as much of its ownership as this user may give."""
    for user in (access.user, -1) if hasattr(os, "fchown") else ():
        with contextlib.suppress(OSError):
            os.fchown(descriptor, user, access.group)
            break
    os.chmod(descriptor if os.chmod in os.supports_fd else path, access.mode)


def _flush_folder(folder: Path) -> None:
    """A new name survives a loss of power only after this. Windows and some file systems cannot do it."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def sweep(folder: Path) -> None:
    """Remove what killed writers left half-made. Call it with the folder's lock held."""
    for leftover in folder.glob(".postil-*.tmp"):
        with contextlib.suppress(OSError):
            leftover.unlink()


@contextlib.contextmanager
def locked(lock_file: Path, timeout: float = 120) -> Iterator[None]:
    """Hold a lock across processes and threads. The system frees it when its holder dies."""
    import filelock

    lock = filelock.FileLock(lock_file, timeout=timeout)
    with writing(lock_file):
        private_folder(lock_file.parent)
        try:
            lock.acquire(poll_interval=0.005)
        except filelock.Timeout:
            raise Refused(
                f"Another Postil process has held {lock_file} for {timeout:g} s. Wait for it or stop it."
            ) from None
    try:
        yield
    finally:
        lock.release()
