"""Where each shell looks for completions."""

import os
from pathlib import Path

from postil.model.escape import shell_word
from postil.setup import installation
from postil.store import files

SHELLS = ("bash", "zsh", "fish")


def completion_file(shell: str) -> Path:
    if shell == "fish":
        return Path(
            os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "fish/completions/postil.fish"
        )
    name = "zsh/site-functions/_postil" if shell == "zsh" else "bash-completion/completions/postil"
    return installation.data_folder() / name


def install_completion(shell: str, script: str) -> list[str]:
    """Returns the lines to tell the user. The shell's own start-up files are theirs, and are not edited."""
    file = completion_file(shell)
    with files.writing(file):
        file.parent.mkdir(parents=True, exist_ok=True)
    files.replace(file, script.encode())
    advice = {
        "bash": f"New shells with bash-completion load it. Without that, add to ~/.bashrc: . {shell_word(str(file))}",
        "zsh": f"Add to ~/.zshrc, before compinit: fpath=({shell_word(str(file.parent))} $fpath)",
        "fish": "New shells load it.",
    }
    return [f"Wrote {file}.", advice[shell]]


def uninstall_completion(shell: str) -> list[str]:
    file = completion_file(shell)
    if not file.exists():
        return [f"There is no {file}."]
    with files.writing(file):
        file.unlink()
    return [f"Removed {file}."]
