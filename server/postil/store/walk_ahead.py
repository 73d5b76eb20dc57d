"""A command's walk over the project's memories, made by a forked process while the command imports the rest.

At 10,000 memories the walk takes half as long as the imports, and this way none of the command's time.
It begins after the command has, so it sees every file that was saved before. Keep this module's imports light.
"""

import contextlib
import marshal
import os
import sys

_pipes: dict[str, int] = {}
"""For the folder that is being walked: the pipe from that process."""


def start() -> None:
    """Begin with the nearest `.postil/`. The caller must read before it writes, and have no other thread at work."""
    if sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2:
        return
    with contextlib.suppress(OSError):
        place = os.getcwd()
        while not os.path.isdir(folder := os.path.join(place, ".postil")):
            if place == os.sep:
                return
            place = os.path.dirname(place)
        incoming, outgoing = os.pipe()
        if os.fork():
            os.close(outgoing)
            _pipes[folder] = incoming
            return
        try:
            os.closerange(
                0, outgoing
            )  # Whoever reads the command's output must not wait for this process too.
            _send(folder, outgoing)
        finally:
            os._exit(0)


def _send(folder: str, outgoing: int) -> None:
    from postil.store.walk import Walk

    walk = Walk(folder, may_follow=lambda link: sys.exit())
    if not walk.skipped:
        with open(outgoing, "wb") as stream:
            stream.write(marshal.dumps(walk.stamps))


def stamps(folder: str) -> dict[str, int] | None:
    """Return the stamps of that folder's memories, once. None if it was not walked, or holds links or faults."""
    if (incoming := _pipes.pop(folder, None)) is None:
        return None
    with open(incoming, "rb") as stream:
        data = stream.read()
    try:
        found: dict[str, int] = marshal.loads(data)
    except EOFError:
        return None
    return found
