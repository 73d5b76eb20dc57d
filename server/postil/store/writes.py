"""Creating and changing memory files: atomic, under the folder's lock, and never over another's work."""

import contextlib
import os
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from postil.markdown.credentials import find_credentials
from postil.markdown.encoding import decode, unix_lines
from postil.markdown.parse import parse, revision_of
from postil.model import limits
from postil.model.errors import Conflict, NotFound, Refused
from postil.model.memory import Memory
from postil.model.problem import Severity
from postil.store import files
from postil.store.home import Home
from postil.store.shelf import Folder


def refuse_credentials(text: str, where: str = "the text", *, known: str = "") -> None:
    """Raises Refused, naming the line. Lines that `known` has already are `check`'s business."""
    lines, old = unix_lines(text).split("\n"), set(unix_lines(known).split("\n"))
    for line, what in find_credentials("\n".join(lines)):
        if lines[line - 1] not in old:
            raise Refused(
                f"Not saved: line {line} of {where} holds {what}. "
                "Say where it is kept instead, as in $DB_PASSWORD, and rotate it if it was shared."
            )


def refuse_oversize(size: int) -> None:
    if size > limits.MEMORY_BYTES:
        raise Refused(
            f"Not saved: a memory may hold {limits.MEMORY_BYTES >> 20} MB. Split it, or link to the rest."
        )


def vet(data: bytes, where: str = "the new memory", old: bytes = b"") -> None:
    """Raises Refused unless these bytes may be saved. A new file is not named: its title may be the credential."""
    refuse_oversize(len(data))
    refuse_credentials(decode(data).text, where, known=decode(old).text)
    for problem in parse(data).problems:
        if problem.severity is Severity.ERROR:
            hint = " To quote conflict markers, put them in a code fence." * (problem.code == "conflict")
            raise Refused(f"Not saved: line {problem.line}: {problem.message}{hint}")


def create(home: Home, folder: Folder, name: str, data: bytes, *, exact: bool = False) -> Memory:
    """Save a new file as `name`, or beside it with a number if that is taken. With `exact`, Conflict then."""
    vet(data)
    return place(home, folder, name, data, exact=exact)


def place(
    home: Home,
    folder: Folder,
    name: str,
    data: bytes,
    *,
    exact: bool = False,
    listed: dict[Path, set[str]] | None = None,
    access: files.Access | None = None,
) -> Memory:
    """As `create`, for bytes that are vetted, or were a memory before and must come back whatever they hold.

    Whoever places many files passes one `listed` each time, so that each folder is listed once.
    """
    target, listed = Path(folder.file(name)), {} if listed is None else listed
    with home.locked(folder.folder):
        if not folder.reaches(target.parent):
            raise Refused(
                f"{target.parent} is a link that leads out of the workspace. Replace it with a folder."
            )
        if (taken := listed.get(target.parent)) is None:
            taken = listed[target.parent] = _names_in(target.parent)
        candidate, number = target, 1
        while _as_compared(candidate.name) in taken or not files.create(candidate, data, access):
            if exact:
                raise Conflict(
                    f"{folder.shown(name)} exists already, and was left as it is. Read it, then edit it."
                )
            number += 1
            candidate = target.with_name(f"{target.stem}-{number}{target.suffix}")
        taken.add(_as_compared(candidate.name))
    return folder.parse(name.removesuffix(target.name) + candidate.name, data)


def _names_in(folder: Path) -> set[str]:
    with files.writing(folder):
        names = os.listdir(folder) if folder.is_dir() else []
    if any(name.startswith(".postil-") for name in names):
        files.sweep(folder)
    return set(map(_as_compared, names))


def _as_compared(name: str) -> str:
    """Names that differ in case or composition alone are one file on macOS and Windows."""
    return unicodedata.normalize("NFC", name).casefold()


class Rewrite(NamedTuple):
    """A change of one file. With a `revision`, it is a Conflict unless the file still has it."""

    folder: Folder
    name: str
    change: Callable[[bytes], bytes]
    revision: str | None = None
    keep: Callable[[Folder, str, bytes], None] | None = None
    """Is handed the old bytes before they are replaced."""


def rewrite(
    home: Home, folder: Folder, name: str, change: Callable[[bytes], bytes], revision: str | None = None
) -> Memory:
    """Read, change and rename under one lock. With a `revision`, Conflict unless the file still has it."""
    return rewrite_all(home, [Rewrite(folder, name, change, revision)])[0]


def rewrite_all(home: Home, rewrites: Sequence[Rewrite]) -> list[Memory]:
    """Change several files, or none: each change is vetted before any is written, and a failure undoes the rest."""
    with contextlib.ExitStack() as locks:
        for folder in sorted({each.folder.folder for each in rewrites}):
            locks.enter_context(home.locked(folder))
        pending: dict[Path, tuple[Rewrite, files.Stamp | None, bytes, bytes]] = {}
        results = []
        for each in rewrites:
            file = Path(os.path.realpath(each.folder.file(each.name)))
            before = files.stamp(file)
            old = read(each.folder, each.name, each.revision)
            new = each.change(pending[file][3] if file in pending else old)  # Two links may lead to one file.
            if new != old:
                vet(new, each.folder.shown(each.name), old)
                pending[file] = each, before, old, new
            results.append(each.folder.parse(each.name, new))
        with contextlib.ExitStack() as undo:
            for file, (each, before, old, new) in pending.items():
                if each.keep:
                    each.keep(each.folder, each.name, old)
                # An editor takes no lock, so look once more just before the rename.
                if files.stamp(file) != before:
                    raise _conflict(each.folder, each.name)
                files.replace(file, new)
                undo.callback(files.replace, file, old)
            undo.pop_all()
    return results


def read(folder: Folder, name: str, revision: str | None = None) -> bytes:
    try:
        data = files.read_bytes(folder.file(name), limits.MEMORY_BYTES)
    except FileNotFoundError:
        raise NotFound(f"{folder.shown(name)} has been moved or deleted. Recall it again.") from None
    except OSError as error:
        raise Refused(f"{folder.shown(name)} cannot be read: {error.strerror}. Check the file.") from None
    if revision is not None and revision != revision_of(data):
        raise _conflict(folder, name)
    return data


def _conflict(folder: Folder, name: str) -> Conflict:
    return Conflict(
        f"{folder.shown(name)} changed since it was read, and was left as it is. Read it again and merge."
    )
