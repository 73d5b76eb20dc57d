"""The shell behind a run. As in a terminal, a block's variables and folder carry over to the next."""

import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from postil.markdown.shell import POWERSHELLS, variables
from postil.model.errors import Refused
from postil.playbooks.shell_report import Report, inbox
from postil.store.programs import find_program

_SHELLS_OWN = re.compile(
    r"BASH\w*|(?:S|EPOCH)?(?:RANDOM|SECONDS)|EPOCHREALTIME|(?:OLD)?PWD|PPID|(?:OS|HOST|MACH)TYPE|E?UID|HOSTNAME"
    r"|LINENO|IFS|REPLY|OPT(?:ARG|IND)|PIPESTATUS|SHLVL|FUNCNAME|COLUMNS|LINES|_|postil_\w+|LASTEXITCODE|PID"
)
# These export what the script has set without exporting it, and name that in `postil_plain`.
_BASH_BEFORE = """postil_known=" $(printf '%s ' $(compgen -v)) " || true"""
_BASH_AFTER = """IFS=$'\\n'; postil_exported=" $(printf '%s ' $(compgen -e)) "
for postil_name in $(compgen -v); do
  case "$postil_known$postil_exported" in *" $postil_name "*) continue ;; esac
  case "$postil_name" in postil_*|BASH*) continue ;; esac
  export "$postil_name" postil_plain="$postil_plain $postil_name"
done"""
_POWERSHELL = """$ErrorActionPreference = 'Stop'; $PSNativeCommandUseErrorActionPreference = $true
{report}
{given}
$postil_status = 1
try {{
{script}

if ($LASTEXITCODE) {{ exit $LASTEXITCODE }}
$postil_status = 0
}} finally {{
$env:postil_status = $postil_status
{plain}
{report}
}}"""


class Outcome(NamedTuple):
    """What a command has left behind."""

    folder: str | None
    """Where it has moved to, if it has."""
    values: dict[str, str | None]
    """The variables that it has set, and with None those that it has unset."""
    exported: set[str]
    succeeded: bool


class Shell(NamedTuple):
    """One command, ready to start."""

    argv: list[str]
    script: str
    language: str
    reports: list[Report]
    """Its folder and environment before the script, and after it."""

    def outcome(self) -> Outcome | None:
        if len(self.reports) < 2:
            return None
        (start, before), (folder, after) = self.reports[0], self.reports[-1]
        assigned = variables(self.script, self.language).assigned
        succeeded = after.get("postil_status") == "0"
        if succeeded:
            changed = [name for name in after if before.get(name) != after[name] or name in assigned]
        else:  # A rollback may need what was set before the failure. What failed to be set is empty.
            changed = [name for name in after if after[name] and before.get(name) != after[name]]
        plain = {*after.get("postil_plain", "").split(), *(name for name in assigned if not assigned[name])}
        values: dict[str, str | None] = {
            name: after[name] for name in changed if not _SHELLS_OWN.fullmatch(name)
        }
        gone = dict.fromkeys(name for name in before.keys() - after.keys() if not _SHELLS_OWN.fullmatch(name))
        return Outcome(
            folder if succeeded and folder != start else None, values | gone, values.keys() - plain, succeeded
        )


class Terminal:
    """The folder and the variables that a run's next command starts with."""

    def __init__(self, root: Path, folder: str, params: Mapping[str, str]) -> None:
        self.root = root
        self.folder = folder
        """Relative to the root, while it is inside."""
        self.environment = {**os.environ, **params}
        self._last: Shell | None = None

    @property
    def own(self) -> dict[str, str]:
        """The variables that differ from those of this process."""
        return dict(self.environment.items() - os.environ.items())

    def unset(self, script: str, language: str = "sh") -> list[str]:
        """The upper-case variables that a script reads and nothing sets. Runbooks leave such blanks."""
        read = variables(script, language).read
        blanks = (name for name in read if name.isupper() and not read[name] and name not in self.environment)
        return [name for name in blanks if not is_shells_own(name)]

    def run(self, script: str, language: str) -> int:
        """Run a script until a command fails, and return its exit status."""
        status = execute(self.command_line(script, language), self.root / self.folder, self.environment)
        self.take_up()
        return status

    def command_line(self, script: str, language: str) -> list[str]:
        """Return the words that run a script. It then reports its folder and variables for `take_up`."""
        self._last = self.shell(script, language)
        return self._last.argv

    def take_up(self) -> str:
        """Go on with the folder and variables of the last `command_line`, if it got that far. Return the folder."""
        if outcome := self._last and self._last.outcome():
            self._last = None
            self.take_variables(outcome)
            self.folder = self.relative(outcome.folder) if outcome.folder else self.folder
        return self.folder

    def take_variables(self, outcome: Outcome) -> None:
        merged = self.environment | outcome.values
        self.environment = {name: value for name, value in merged.items() if value is not None}

    def relative(self, folder: str) -> str:
        return os.path.relpath(folder, self.root) if Path(folder).is_relative_to(self.root) else folder

    def shell(self, script: str, language: str) -> Shell:
        try:
            report, reports = inbox().expect()
        except OSError as error:
            raise Refused(
                f"No socket could be made in the temporary folder: {error}. Check TMPDIR."
            ) from None
        argv = (
            self._powershell(script, report) if language in POWERSHELLS else _posix(script, language, report)
        )
        return Shell(argv, script, language, reports)

    def _powershell(self, script: str, report: list[str]) -> list[str]:
        """PowerShell keeps `$NAME` apart from `$env:NAME`, so each is copied to the other."""
        read, assigned = variables(script, "powershell")
        names = {
            name.lower(): name for name in self.environment if not is_shells_own(name) and name != "HOME"
        }
        bare = {each.lower() for each in re.findall(r"\$\{?(\w+)(?!:)", script)}
        given = (names[name] for name in map(str.lower, read) if name in names and name in bare)
        text = _POWERSHELL.format(
            report="& " + " ".join("'" + word.replace("'", "''") + "'" for word in report),
            given="; ".join(
                f"${name} = $env:{name}" for name in given if name.lower() not in ("home", "host")
            ),
            script=script,
            plain="\n".join(
                f'if (${name} -is [string] -or ${name} -is [ValueType]) {{ $env:{name} = "${name}" }}'
                for name in assigned
                if not assigned[name] and not name.endswith("Preference")
            ),
        )
        return [_program("pwsh", "powershell"), "-NoProfile", "-Command", text]


def is_shells_own(name: str) -> bool:
    return bool(_SHELLS_OWN.fullmatch(name))


def execute(argv: list[str], folder: str | Path, environment: Mapping[str, str]) -> int:
    """Run a command in this process's terminal, and return its exit status."""
    # Ctrl-C is the command's to handle. Piped input holds the person's answers, and is not its to read.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        stdin = None if sys.stdin.isatty() else subprocess.DEVNULL
        status = subprocess.call(argv, cwd=folder, env=environment, stdin=stdin)
    except OSError as error:
        raise Refused(f"The command could not be started: {error}. Run it by hand.") from None
    finally:
        signal.signal(signal.SIGINT, before)
    return status if status >= 0 else 128 - status


def _posix(script: str, language: str, words: list[str]) -> list[str]:
    shell = _program(*([language] if language in ("zsh", "ksh") else []), "bash", "sh")
    options = ["-e"] if Path(shell).stem == "sh" else ["-e", "-o", "pipefail"]
    is_bash, report = Path(shell).stem == "bash", f"{shlex.join(words)} </dev/null || true"
    before = [_BASH_BEFORE] * is_bash
    names = variables(script, language).assigned
    after = [_BASH_AFTER] * is_bash + [f'[ -z "${{{name}+set}}" ] || export {name}' for name in names]
    # The trap reports for a script that fails or exits. The last row does if the script has a trap of its own.
    leave = ["postil_leave() {", "set +eux", '[ -z "$postil_left" ] || return 0', "postil_left=yes"]
    leave += [
        'export postil_status="$1"',
        *after,
        report,
        "}",
        "trap '{ postil_leave $?; } 2>/dev/null' EXIT",
    ]
    rows = ["{", *before, report, *leave, "} 2>/dev/null", f"eval {shlex.quote(script)}"]
    rows += ["{ postil_leave 0; } 2>/dev/null", "exit 0"]
    return [shell, *options, "-c", "\n".join(rows)]


def _program(*names: str) -> str:
    if program := find_program(*names):
        return program
    raise Refused(f"{names[0]} is not on PATH. Install it, or run the command by hand and mark it done.")
