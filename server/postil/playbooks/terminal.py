"""The shell behind `postil run`. As in a terminal, a block's variables and folder carry over to the next."""

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from postil.markdown.shell import POWERSHELLS
from postil.model.errors import Refused
from postil.store.programs import find_program

_ASSIGNED = r"(?m)(?:^|[\s;(])([A-Za-z_]\w*)=|\b(?:for|read(?: -\w+)*) ([A-Za-z_]\w*)"
_USED = r"""'[^'\n]*'|"[^"\n]*"|\\.|\$\{?\w+\}?"""
_VARIABLE = r"(?<!\\)\$(?:([A-Z][A-Z0-9_]*)\b|\{([A-Z][A-Z0-9_]*)\})"
_SHELLS_OWN = (
    r"BASH\w*|\w*(?:RANDOM|SECONDS|PWD|PID|TYPE)|E?UID|HOSTNAME|LINENO|IFS|REPLY|OPT(?:ARG|IND)|PIPESTATUS"
)
_SAVE = "import json, os, sys; json.dump([os.getcwd(), dict(os.environ)], open(sys.argv[1], 'w'))"


class Terminal:
    def __init__(self, root: Path, folder: str, params: Mapping[str, str], cache: Path) -> None:
        self.root, self._state = root, cache / f"step-{os.urandom(16).hex()}.json"
        self.folder = folder
        """Relative to the root, while it is inside."""
        self.environment = {**os.environ, **params}

    def unset(self, script: str) -> list[str]:
        """The upper-case variables that a script reads and nothing sets. Runbooks leave such blanks."""
        live = " ".join(each for each in re.findall(_USED, script) if each[0] not in "'\\")
        used = dict.fromkeys(bare or braced for bare, braced in re.findall(_VARIABLE, live))
        known = {*self.environment, *_assigned(script)}
        return [name for name in used if name not in known and not re.fullmatch(_SHELLS_OWN, name)]

    def run(self, script: str, language: str) -> int:
        """Run a script until a command fails, and return its exit status."""
        # Ctrl-C is the command's to handle. Piped input holds the person's answers, and is not its to read.
        before = signal.signal(signal.SIGINT, lambda *_: None)
        stdin = None if sys.stdin.isatty() else subprocess.DEVNULL
        try:
            with tempfile.TemporaryDirectory(prefix="postil-") as scratch:
                self._state = Path(scratch, "state.json")
                argv = self.command_line(script, language)
                status = subprocess.call(argv, cwd=self.root / self.folder, env=self.environment, stdin=stdin)
                self.take_up()
        except OSError as error:
            raise Refused(f"The command could not be started: {error}. Run it by hand.") from None
        finally:
            signal.signal(signal.SIGINT, before)
        return status if status >= 0 else 128 - status

    def take_up(self) -> str:
        """Go on with the folder and variables that a command has saved, if it got that far. Return the folder."""
        with contextlib.suppress(OSError, ValueError):
            folder, self.environment = json.loads(self._state.read_text())
            self._state.unlink()
            inside = Path(folder).is_relative_to(self.root)
            self.folder = os.path.relpath(folder, self.root) if inside else folder
        return self.folder

    def command_line(self, script: str, language: str) -> list[str]:
        """Return the words that run a script. A POSIX shell then saves its folder and variables for `take_up`."""
        if language in POWERSHELLS:
            return [
                _program("pwsh", "powershell"),
                "-NoProfile",
                "-Command",
                f"$ErrorActionPreference = 'Stop'\n{script}",
            ]
        shell = _program(*([language] if language in ("zsh", "ksh") else []), "bash", "sh")
        options = ["-e"] if Path(shell).stem == "sh" else ["-e", "-o", "pipefail"]
        exports = "".join(f"export {name} || true\n" for name in _assigned(script))
        save = shlex.join([sys.executable, "-I", "-c", _SAVE, str(self._state)])
        return [
            shell,
            *options,
            "-c",
            f"eval {shlex.quote(script)}\n{{ set +ex\n{exports}{save}\n}} 2>/dev/null\nexit 0",
        ]


def _assigned(script: str) -> list[str]:
    return list(dict.fromkeys(first or second for first, second in re.findall(_ASSIGNED, script)))


def _program(*names: str) -> str:
    if program := find_program(*names):
        return program
    raise Refused(f"{names[0]} is not on PATH. Install it, or run the command by hand and answer d.")
