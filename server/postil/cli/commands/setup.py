import click
from click.shell_completion import get_completion_class

from postil.cli import rendering
from postil.cli.invocation import Invocation, invoked
from postil.model import escape
from postil.model.errors import BadCall, Refused
from postil.model.escape import visible
from postil.setup import installation, neovim, shells
from postil.setup.agents import AGENTS
from postil.setup.vscode import install_vscode
from postil.setup.wiring import Wiring
from postil.workspace import NO_WORKSPACE


@click.command("setup")
@click.argument("tool", metavar="TOOL", type=click.Choice([*AGENTS, "vscode", "nvim", *shells.SHELLS], False))
@click.option("--undo", is_flag=True, help="Take Postil out again.")
@click.option("--dry-run", is_flag=True, help="For an agent: show the change without making it.")
@invoked
def command(invocation: Invocation, tool: str, undo: bool, dry_run: bool) -> None:
    """Bring Postil into an agent, an editor or a shell.

    \b
    claude, cursor, codex, copilot, gemini   the MCP server and the hooks, in this project's config
    vscode, nvim                             the extension or the plugin
    bash, zsh, fish                          completion of commands, flags and memories
    """
    if tool in AGENTS:
        _agent(invocation, tool, undo, dry_run)
        return
    if dry_run:
        raise BadCall(f"--dry-run is for agents' configs. Leave it out for {tool}.")
    said = _uninstall(tool) if undo else _install(tool)
    invocation.report({"tool": tool, "notes": said}, lambda: visible("\n".join(said)))


def _install(tool: str) -> list[str]:
    if completion := get_completion_class(tool):
        root = click.get_current_context().find_root().command
        return shells.install_completion(tool, completion(root, {}, "postil", "_POSTIL_COMPLETE").source())
    return install_vscode() if tool == "vscode" else neovim.install_nvim()


def _uninstall(tool: str) -> list[str]:
    if tool == "vscode":
        raise Refused(
            "VS Code removes its own extensions. Find Postil in its Extensions view, and choose Uninstall."
        )
    return neovim.uninstall_nvim() if tool == "nvim" else shells.uninstall_completion(tool)


def _agent(invocation: Invocation, name: str, undo: bool, dry_run: bool) -> None:
    workspace, agent = invocation.workspace, AGENTS[name]
    if workspace.root is None:
        raise Refused(NO_WORKSPACE)
    wiring = Wiring(workspace.root, workspace.home, name)
    changes = wiring.undo(dry_run=dry_run) if undo else wiring.add(dry_run=dry_run)
    if not changes:
        said = [f"Postil is not in {agent.title}'s config." if undo else f"{agent.title} is set up already."]
    elif dry_run:
        said = ["Nothing was changed. Leave out --dry-run to do this."]
    elif undo:
        said = [f"Took Postil out of {agent.title}'s config."]
    else:
        said = [agent.advice, f"To take it out again: {escape.command('postil', 'setup', name, undo=True)}"]
        if not installation.on_path():
            said.insert(
                0,
                "`postil` is not on PATH, so the config names its full path, which colleagues will not have.",
            )
    if not undo and (clash := wiring.clash()):
        said.append(clash)
    rows = [{"path": each.path, "diff": each.diff} for each in changes]
    invocation.report(
        {"tool": name, "dry_run": dry_run, "changes": rows, "notes": said},
        lambda: "\n\n".join([*(rendering.diff(each.diff) for each in changes), "\n".join(said)]),
    )
