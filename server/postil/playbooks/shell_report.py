"""How a command's shell tells Postil its folder and variables: through a socket, so that no value touches the disk.

The shell runs this file as a program, so it imports nothing of Postil's.
"""

import contextlib
import json
import os
import sys
import threading
from functools import cache
from multiprocessing.connection import Client, Listener
from typing import NamedTuple
from weakref import WeakValueDictionary


class Report(NamedTuple):
    folder: str
    environment: dict[str, str]


class Reports(list[Report]):
    """One command's. They hold secrets, so the inbox keeps them no longer than their owner does."""


class Inbox:
    """One a process. Its socket lies in a folder that only the user can enter."""

    def __init__(self) -> None:
        self._listener = Listener()
        self._reports = WeakValueDictionary[str, Reports]()
        threading.Thread(target=self._listen, name="postil-shell-reports", daemon=True).start()

    def expect(self) -> tuple[list[str], list[Report]]:
        """Return the words of a command that reports, and the list to which its reports will be added."""
        token = os.urandom(16).hex()
        words = [sys.executable, "-I", "-S", __file__, str(self._listener.address), token]
        return words, self._reports.setdefault(token, Reports())

    def _listen(self) -> None:
        while True:
            try:
                connection = self._listener.accept()
            except OSError:
                return
            with connection, contextlib.suppress(OSError, EOFError, ValueError):
                if connection.poll(30):
                    token, folder, environment = json.loads(connection.recv_bytes())
                    self._reports.get(token, Reports()).append(Report(folder, environment))
                    connection.send_bytes(b"")


inbox = cache(Inbox)


def _report(address: str, token: str) -> None:
    try:
        folder = os.getcwd()
    except OSError:  # The command has removed it.
        folder = os.environ["PWD"]
    with Client(address) as connection:
        connection.send_bytes(json.dumps([token, folder, dict(os.environ)]).encode())
        connection.recv_bytes()


if __name__ == "__main__":
    # Postil may have been restarted. That is no failure of the command: it asks for what it then lacks.
    with contextlib.suppress(OSError, EOFError, KeyError):
        _report(*sys.argv[1:])
