"""Results kept for reuse, in memory or on disk. Losing one costs only time."""

import contextlib
import marshal
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

from postil.markdown.encoding import decode
from postil.model.errors import Refused
from postil.store import files
from postil.store.home import digest

T = TypeVar("T")


class Memo(Generic[T]):
    """The last result of some work, kept while `key`, all that it depends on, stays equal."""

    _last: tuple[object, T] | None = None

    def get(self, key: object, work: Callable[[], T]) -> T:
        if (last := self._last) is None or last[0] != key:
            last = self._last = key, work()
        return last[1]


def remembered_text(file: Path, limit: int, cache: Path) -> str:
    """Return the text of a file that every command reads. Raises OSError.

    A process's first `decode` imports chardet, which would add a sixth to a recall.
    """
    data = files.read_bytes(file, limit)
    kept = CacheFile(cache / "texts", digest(file), 1)
    if (text := kept.read(lambda by_bytes: str(by_bytes[data]))) is None:
        kept.keep({data: (text := decode(data).text)})
    return text


class CacheFile:
    """Plain data in the cache folder. Raise `version` when its shape or its meaning changes."""

    def __init__(self, folder: Path, name: str, version: int) -> None:
        self.path = folder / f"{name}-{version}.bin"

    def read(self, build: Callable[[Any], T]) -> T | None:
        """Return what `build` makes of the data, or None if the file is absent or damaged."""
        try:
            return build(marshal.loads(self.path.read_bytes()))
        except (OSError, ValueError, EOFError, TypeError, LookupError):
            return None

    def write(self, data: Any) -> None:
        """Raises Refused."""
        with files.writing(self.path):
            files.private_folder(self.path.parent)
        files.replace(self.path, marshal.dumps(data), durable=False)

    def keep(self, data: Any) -> None:
        """Write the data if that is possible."""
        with contextlib.suppress(Refused):
            self.write(data)
