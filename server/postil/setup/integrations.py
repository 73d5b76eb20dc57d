"""Whether the shell, the agents and the editors can reach Postil."""

import os
import shutil
import time
from pathlib import Path

from postil.model.errors import PostilError
from postil.model.escape import shell_word
from postil.setup import installation, neovim
from postil.setup.agents import AGENTS
from postil.setup.diagnosis import Findings, Level
from postil.setup.hook_state import recent_faults
from postil.setup.wiring import Wiring
from postil.store.templates import shipped
from postil.workspace import Workspace

_EXTENSION_FOLDERS = (
    ".vscode",
    ".vscode-insiders",
    ".vscode-server",
    ".vscode-oss",
    ".cursor",
    ".local/share/code-server",
)


def command() -> Findings:
    own, found = installation.program(), shutil.which("postil")
    if installation.on_path():
        yield Level.OK, str(own)
    elif own:
        state = f"The `postil` on PATH is another one, {found}" if found else "`postil` is not on PATH"
        yield Level.WARNING, f"{state}. For hooks and agents, put {os.path.dirname(own)} first on PATH."
    else:
        yield Level.WARNING, "This installation has no `postil` command. Install Postil with pipx or uv."


def agents(workspace: Workspace) -> Findings:
    if workspace.root is None:
        return
    found = [each for name in AGENTS for each in _agent(workspace, workspace.root, name)]
    yield from found or [
        (Level.NOTE, f"None is set up here. Run `postil setup AGENT`, for one of {', '.join(AGENTS)}.")
    ]
    for (agent, fault), moment in {each[1:]: each[0] for each in recent_faults(workspace.home)}.items():
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))
        yield Level.WARNING, f"On {when} the hook for {agent} gave nothing: {fault}."


def _agent(workspace: Workspace, root: Path, name: str) -> list[tuple[Level, str]]:
    """Nothing for an agent that is not set up."""
    wiring, scopes, title = Wiring(root, workspace.home, name), workspace.library.scopes, AGENTS[name].title
    try:
        entries = [(each.file, wiring.present(each)) for each in wiring.settings]
    except PostilError as error:
        return [(Level.WARNING, str(error))]
    if not any(entry for _, entry in entries):
        return []
    faults, again = [], f"`postil setup {shell_word(name)}`"
    for file, entry in entries:
        if not entry or wiring.outdated(file):
            faults.append((Level.WARNING, f"{file} lacks a part of Postil's set-up. Run {again}."))
        elif isinstance(entry, dict) and "args" in entry and _is_gone(str(entry.get("command")), root):
            remedy = f"Run `postil setup {shell_word(name)} --undo`, then {again}."
            faults.append(
                (Level.ERROR, f"{file} starts {entry.get('command')}, which is not there. {remedy}")
            )
    if (scopes.user_config.governance or scopes.config.governance) and name not in scopes.user_config.callers:
        remedy = f'Add {name} = "trusted" or "owner" to `callers` in {workspace.home.config_file}.'
        faults.append((Level.WARNING, f"Under governance {title} sees only public memories. {remedy}"))
    return list(dict.fromkeys(faults)) or [(Level.OK, title)]


def _is_gone(program: str, root: Path) -> bool:
    return "$" not in program and not shutil.which(program) and not shutil.which(program, path=root)


def editors() -> Findings:
    yield from _neovim()
    yield from _vscode()


def _neovim() -> Findings:
    plugin, source = neovim.plugin_folder(), shipped("editors/nvim")
    if (plugin / neovim.PATH_FILE).is_file():
        named = os.fsdecode((plugin / neovim.PATH_FILE).read_bytes()).strip()
        copies = {file: plugin / file.relative_to(source) for file in source.rglob("*.lua")}
        if not shutil.which(named):
            yield Level.ERROR, f"Neovim's plugin starts {named}, which is not there. Run `postil setup nvim`."
        elif any(
            not copy.is_file() or copy.read_bytes() != file.read_bytes() for file, copy in copies.items()
        ):
            yield Level.WARNING, "Neovim's plugin is from another version of Postil. Run `postil setup nvim`."
        else:
            yield Level.OK, f"Neovim: {plugin}"
    elif shutil.which("nvim"):
        yield Level.NOTE, "Neovim lacks the plugin, unless a plugin manager has it. Run `postil setup nvim`."


def _vscode() -> Findings:
    extensions = [
        each for name in _EXTENSION_FOLDERS for each in Path.home().glob(f"{name}/extensions/*.postil-*")
    ]
    for folder in {each.parent: each for each in sorted(extensions, key=os.path.getmtime)}.values():
        noted = folder / "executable.txt"
        if (
            noted.is_file()
            and not shutil.which(noted.read_text("utf-8").strip())
            and not shutil.which("postil")
        ):
            yield Level.ERROR, f"The extension in {folder} cannot find `postil`. Run `postil setup vscode`."
        else:
            yield Level.OK, f"VS Code: {folder}"
    if not extensions and shutil.which("code"):
        yield Level.NOTE, "VS Code lacks the extension. Run `postil setup vscode`."
