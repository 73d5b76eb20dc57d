"""The real programs that the editors' tests drive.

Each is taken from the tools folder (`$POSTIL_TOOLS`, else `.tools/`) or from the machine, else installed,
else the test is skipped with the reason.
"""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest
from filelock import FileLock

ROOT = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ.get("POSTIL_TOOLS") or ROOT / ".tools").resolve()
OLDEST_NVIM = (0, 11)
CODE_SERVER = "code-server=4.114"


@cache
def nvim():
    """The path of Neovim's executable."""
    ours = TOOLS / "nvim/bin/nvim"
    if not ours.exists() and (found := shutil.which("nvim")) and _version(found) >= OLDEST_NVIM:
        return Path(found)
    return _from_conda_forge("Neovim 0.11 or later", "nvim>=0.11", ours)


@cache
def code_server():
    """The words of the command that starts code-server."""
    prefix = TOOLS / "code-server"
    entry = prefix / "share/code-server/out/node/entry.js"
    if not entry.exists() and (found := shutil.which("code-server")):
        return (found,)
    # The package's own wrapper takes whichever Node is first on the PATH.
    return str(prefix / "bin/node"), str(_from_conda_forge("code-server", CODE_SERVER, entry))


@cache
def strace():
    return shutil.which("strace") or _from_conda_forge("strace", "strace", TOOLS / "strace/bin/strace")


@cache
def powershell():
    return _from_conda_forge("PowerShell", "powershell", TOOLS / "powershell/bin/pwsh")


@cache
def newest_python():
    return _from_conda_forge("The newest Python", "python", TOOLS / "python/bin/python")


@cache
def chromium():
    """The path of Chromium's executable."""
    with _lock():
        if not _browser():
            if not shutil.which("apt-get") or os.geteuid() != 0:
                pytest.skip("Chromium is not installed, and installing it takes apt and root")
            _install("Chromium", "apt-get", "update", "-q")
            _install("Chromium", "apt-get", "install", "-qy", "chromium", "fonts-dejavu-core")
    return Path(_browser())


def _browser():
    mac = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
    return next(filter(None, map(shutil.which, ["chromium", "google-chrome", "chromium-browser", mac])), None)


def _version(program):
    said = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    return tuple(map(int, re.findall(r"\d+", said)[:2]))


def _from_conda_forge(what, package, file):
    prefix = TOOLS / file.relative_to(TOOLS).parts[0]
    with _lock():
        if not file.exists():
            if not shutil.which("micromamba"):
                pytest.skip(f"{what} is not installed, and installing it takes micromamba")
            channel = ["--override-channels", "-c", "conda-forge"]
            _install(what, "micromamba", "create", "-qy", "-p", str(prefix), *channel, package)
    return file


def _install(what, *command):
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    if done.returncode:
        pytest.skip(f"{what} could not be installed: `{' '.join(command)}` said {done.stderr[-500:]}")


def _lock():
    """Parallel test processes install one at a time."""
    TOOLS.mkdir(parents=True, exist_ok=True)
    return FileLock(TOOLS / "install.lock")
