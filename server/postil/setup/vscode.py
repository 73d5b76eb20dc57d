"""Installing the extension into VS Code and the editors built on it."""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from postil.model.errors import Refused
from postil.setup.installation import program
from postil.store.templates import shipped

EDITORS = {
    "code": "Visual Studio Code",
    "code-insiders": "Visual Studio Code - Insiders",
    "codium": "VSCodium",
    "cursor": "Cursor",
    "code-server": "code-server",
}
_SECONDS = 600


def install_vscode() -> list[str]:
    """Install into every such editor on this machine. Returns the lines to tell the user."""
    editors = {name: found for command, name in EDITORS.items() if (found := _launcher(command, name))}
    if not editors:
        raise Refused(
            f"Found none of the commands {', '.join(EDITORS)}. Install VS Code, put its `code` command "
            "on the PATH, and run this again."
        )
    said, failures = [], []
    with tempfile.TemporaryDirectory(prefix="postil-") as scratch:
        vsix = package(Path(scratch))
        _note_executable(vsix)
        for name, launcher in editors.items():
            try:
                _run(launcher, "--install-extension", str(vsix), "--force")
                said.append(f"Installed the Postil extension in {name}.")
            except Refused as error:
                failures.append(f"Not installed in {name}: {error}")
    if not said:
        raise Refused("\n".join(failures))
    return [*said, *failures, 'Reload its open windows, then run "Postil: Recall" from the command palette.']


def package(folder: Path) -> Path:
    """Put the .vsix in `folder`: the shipped one, else one built there from the source."""
    source, vsix = shipped("editors/vscode"), folder / "postil.vsix"
    if (source / vsix.name).is_file():
        return Path(shutil.copyfile(source / vsix.name, vsix))
    npm = shutil.which("npm")
    if not npm:
        raise Refused(
            "This copy of Postil holds the extension as source, and building it takes npm. Install Node.js 20 "
            "or later and run this again, or install Postil from a wheel made by scripts/build."
        )
    # A checkout that is being worked on has its tools already. An installed package is never written to.
    if not (source / "node_modules").is_dir():
        shutil.copytree(shipped("editors/nvim"), folder / "nvim")  # The two plugins share a file.
        source = Path(shutil.copytree(source, folder / "source"))
        _run(npm, "install", cwd=source)
    _run(npm, "run", "package", "--", "--out", str(vsix), cwd=source)
    return vsix


def _launcher(command: str, name: str) -> str | None:
    """Find an editor's command. On macOS it is on the PATH only once its user has put it there."""
    bundles = (
        Path(base, f"Applications/{name}.app/Contents/Resources/app/bin") for base in ("/", Path.home())
    )
    places = [None, *bundles] if sys.platform == "darwin" else [None]
    return next(filter(None, (shutil.which(command, path=place) for place in places)), None)


def _note_executable(vsix: Path) -> None:
    """Tell the extension where this `postil` is: an editor started from the desktop has a bare PATH."""
    if executable := program():
        with zipfile.ZipFile(vsix, "a") as archive:
            archive.writestr("extension/executable.txt", executable)


def _run(command: str, *arguments: str, cwd: Path | None = None) -> None:
    shown = f"`{Path(command).name} {arguments[0]}`"
    try:
        done = subprocess.run(
            [command, *arguments],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Refused(f"{shown} could not be run: {error}") from None
    if done.returncode:
        last = (done.stdout + done.stderr).strip().splitlines()[-10:]
        raise Refused("\n".join([f"{shown} failed:", *last]))
