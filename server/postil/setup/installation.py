"""This installation of Postil: how to start it, and what it ships."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from postil.store.templates import shipped


def program() -> str | None:
    """The absolute path of the running `postil` command. None if there is only `python -m postil`."""
    started = os.path.abspath(sys.argv[0])
    if os.path.basename(started).removesuffix(".exe") == "postil" and (found := shutil.which(started)):
        return found
    return shutil.which("postil", path=sysconfig.get_path("scripts"))


def on_path() -> bool:
    """Whether a plain `postil` starts this installation."""
    found, own = shutil.which("postil"), program()
    return bool(found and own and os.path.samefile(found, own))


def command_line() -> list[str]:
    """What starts Postil, as portably as this machine allows."""
    own = program()
    return ["postil"] if on_path() else [own] if own else [sys.executable, "-m", "postil"]


def copy_shipped(name: str, target: Path) -> None:
    """File by file: an installed package may be read-only, and its copy must not be."""
    source = shipped(name)
    for file in source.rglob("*"):
        if file.is_file() and "__pycache__" not in file.relative_to(source).parts:
            copy = target / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def data_folder() -> Path:
    """Return the folder where Neovim and the shells keep their data. They follow XDG on macOS too."""
    local = os.environ.get("LOCALAPPDATA") if os.name == "nt" else None
    return Path(os.environ.get("XDG_DATA_HOME") or local or Path.home() / ".local/share")
