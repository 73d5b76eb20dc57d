"""Files to index entries. Other processes do a long job, batch by batch."""

import contextlib
import gc
import os
import sys
from collections.abc import Generator, Iterator, Sequence
from itertools import cycle
from typing import IO, Any, NamedTuple

from postil.model.memory import SPECIAL_NAMES, Sensitivity
from postil.model.problem import Problem, Severity
from postil.store.shelf import Folder, Shelf, unreadable

_BATCH = 100
_AHEAD = 20
"""Batches that a process may hold ready."""
_WORTH_A_PROCESS = 400
"""Files. Starting one costs as much as reading about so many."""
_MOST_PROCESSES = 4
"""The one writer keeps up with about so many."""


class Reading(NamedTuple):
    name: str
    entries: list[dict[str, Any]] | None
    """None if the file is gone, or if `failure` says why it could not be read."""
    failure: Problem | None = None
    faults: tuple[int, bool] | None = None
    """How many problems its memories have, and whether one is an error."""


def read(shelf: Shelf, name: str, ceiling: Sensitivity) -> Reading:
    """Read one file for an index. This is the one place that keeps out what lies above the ceiling."""
    from postil.search.entries import entry

    try:
        memories = shelf.read(name)
    except OSError as error:
        return Reading(
            name, None, None if isinstance(error, FileNotFoundError) else unreadable(shelf, name, error)
        )
    if ceiling is not Sensitivity.SECRET:
        # The identity and the personal layers are for the owner alone.
        personal = name.lower() in SPECIAL_NAMES and not shelf.scope.reach
        memories = [each for each in memories if not personal and not each.sensitivity.exceeds(ceiling)]
    problems = [each for memory in memories for each in memory.problems]
    faults = (len(problems), any(each.severity is Severity.ERROR for each in problems)) if problems else None
    return Reading(name, [entry(memory, name) for memory in memories], None, faults)


def readings(
    shelf: Shelf, names: Sequence[str], ceiling: Sensitivity, *, hurry: bool
) -> Generator[Reading, None, None]:
    """Read files in order. What another process fails to read is read here.

    With `hurry`, a long job takes several processors. Without, it takes one other process at a low priority,
    which leaves this one free to answer, and takes its memory with it.
    """
    batches = [names[start : start + _BATCH] for start in range(0, len(names), _BATCH)]
    worth = len(names) // _WORTH_A_PROCESS if isinstance(shelf, Folder) else 0
    count = min(worth // 3, os.cpu_count() or 1, _MOST_PROCESSES) if hurry else min(worth, 1)
    with contextlib.ExitStack() as stack:
        streams = [
            stack.enter_context(_process(shelf, batches[number::count], ceiling, hurry))
            for number in range(count)
        ]
        for batch, stream in zip(batches, cycle(streams or [None])):
            yield from (stream and _received(stream)) or (read(shelf, name, ceiling) for name in batch)


@contextlib.contextmanager
def _process(*job: object) -> Iterator[IO[bytes] | None]:
    import pickle
    from subprocess import DEVNULL, PIPE, Popen

    # -P keeps the workspace, which is the current folder, off the import path.
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    try:
        process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    except OSError:
        yield None
        return
    with process:
        try:
            assert process.stdin
            with contextlib.suppress(OSError), process.stdin:
                pickle.dump(job, process.stdin)
            yield process.stdout
        finally:
            process.kill()


def _received(stream: IO[bytes]) -> list[Reading] | None:
    import pickle

    try:
        return list(pickle.load(stream))
    except (EOFError, pickle.UnpicklingError):
        return None


def serve() -> None:
    """Be such a process. A thread does its writing, so that it reads on while the pipe is full."""
    import pickle
    from concurrent.futures import ThreadPoolExecutor

    gc.set_threshold(50_000, 20, 20)
    shelf, batches, ceiling, hurry = pickle.load(sys.stdin.buffer)
    if not hurry and hasattr(os, "nice"):
        os.nice(10)
    with ThreadPoolExecutor(1) as writer:
        sent = []
        for batch in batches:
            data = pickle.dumps([read(shelf, name, ceiling) for name in batch])
            sent.append(writer.submit(_send, data))
            if len(sent) > _AHEAD:
                sent.pop(0).result()


def _send(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
