"""Where each coding agent keeps a project's MCP servers and hooks, and what Postil adds there."""

import os
import re
import shlex
import subprocess
from collections.abc import Callable
from enum import StrEnum
from typing import Any, NamedTuple

_SERVER = "postil"
_VERSIONED = '{\n  "version": 1\n}\n'
_FOLDER_VARIABLES = ["POSTIL_HOME", "POSTIL_CACHE", "XDG_DATA_HOME", "XDG_CACHE_HOME"]


class Moment(StrEnum):
    """When a hook runs."""

    START = "start"
    COMPACTION = "compaction"
    NEXT = "next"
    """A frequent event whose hook can add text, where that of a compaction cannot."""


class Setting(NamedTuple):
    """One value in one file. A hook is an item of the list at `place`; a server is the value there."""

    file: str
    place: tuple[str, ...]
    value: dict[str, Any]
    is_hook: bool = False
    blank: str = "{}\n"
    """What the file holds with nothing set."""


class AgentSetup(NamedTuple):
    title: str
    settings: Callable[[list[str]], list[Setting]]
    """Given the words that start Postil."""
    advice: str


def command_of(hook: Any) -> str | None:
    """Return which of Postil's commands a hook runs, `brief` or `hook`, if it runs one."""
    found = re.search(r"postil\S* (brief|hook) --for ", str(hook))
    return found[1] if found else None


def upgraded(hook: Any) -> dict[str, str]:
    """Return new commands for those of a hook that can still fail a call, as the first release's could."""
    pairs = hook.get("hooks", [hook])[0] if isinstance(hook, dict) and hook.get("hooks", True) else {}
    return {
        command: _masked_for_powershell(command[2:]) if key == "powershell" else _masked(command)
        for key, command in pairs.items()
        if re.search(r"postil\S* brief --for \w+( --on \w+)?$", str(command))
    }


def _server(postil: list[str], caller: str, *more: str) -> dict[str, Any]:
    return {"command": postil[0], "args": [*postil[1:], "mcp", "--caller", caller, *more]}


def _command(postil: list[str], *arguments: str) -> str:
    if os.name == "nt":
        return subprocess.list2cmdline([each.replace("\\", "/") for each in (*postil, *arguments)])
    return shlex.join([*postil, *arguments])


def _masked(command: str) -> str:
    """Hide a command's failure: a colleague may lack Postil or have an older one, and status 2 blocks an agent."""
    return f"{command} || exit 0" if os.name == "nt" else f"{command} 2>/dev/null || exit 0"


def _masked_for_powershell(command: str) -> str:
    return f"try {{ & {command} 2>$null }} catch {{}}; exit 0"


def _commands(postil: list[str], agent: str) -> tuple[str, str, str, str]:
    """Return the commands for the start, for a compaction, for the event after it, and for a tool call."""
    brief = _command(postil, "brief", "--for", agent)
    after_tool = _command(postil, "hook", "--for", agent)
    return brief, f"{brief} --on {Moment.COMPACTION}", f"{brief} --on {Moment.NEXT}", after_tool


def _grouped(file: str, event: str, command: str, matcher: str = "") -> Setting:
    """Claude Code's form, which Codex and Gemini share. A start hook with no matcher runs after a compaction too."""
    hooks = {"hooks": [{"type": "command", "command": _masked(command)}]}
    return Setting(file, ("hooks", event), {"matcher": matcher, **hooks} if matcher else hooks, is_hook=True)


def _flat(file: str, event: str, hook: dict[str, Any]) -> Setting:
    """Cursor's and Copilot's form."""
    return Setting(file, ("hooks", event), hook, is_hook=True, blank=_VERSIONED)


def _claude(postil: list[str]) -> list[Setting]:
    file, (start, _, _, after_tool) = ".claude/settings.json", _commands(postil, "claude")
    return [
        Setting(".mcp.json", ("mcpServers", _SERVER), {"type": "stdio", **_server(postil, "claude")}),
        _grouped(file, "SessionStart", start),
        _grouped(file, "PostToolUse", after_tool, "Read|Edit|MultiEdit|Write|Bash|PowerShell"),
        _grouped(file, "PostToolUseFailure", after_tool, "Bash|PowerShell"),
    ]


def _codex(postil: list[str]) -> list[Setting]:
    # Codex withholds the environment from a server, which would then miss the user's memories and config.
    server = {**_server(postil, "codex"), "env_vars": _FOLDER_VARIABLES}
    start, _, _, after_tool = _commands(postil, "codex")
    return [
        Setting(".codex/config.toml", ("mcp_servers", _SERVER), server, blank=""),
        _grouped(".codex/hooks.json", "SessionStart", start),
        _grouped(".codex/hooks.json", "PostToolUse", after_tool, "Bash|apply_patch"),
    ]


def _cursor(postil: list[str]) -> list[Setting]:
    # Cursor does not promise to start a server in the project's folder.
    server = {"type": "stdio", **_server(postil, "cursor", "-C", "${workspaceFolder}")}
    # Its SDK drops what a prompt's hook adds, and keeps what a tool's does.
    events = ("sessionStart", "preCompact", "postToolUse", "postToolUse", "postToolUseFailure")
    commands = _commands(postil, "cursor")
    hooks = zip(events, (*commands, commands[-1]), strict=True)
    return [
        Setting(".cursor/mcp.json", ("mcpServers", _SERVER), server),
        *(_flat(".cursor/hooks.json", event, {"command": _masked(command)}) for event, command in hooks),
    ]


def _copilot(postil: list[str]) -> list[Setting]:
    """VS Code and the Copilot CLI read different files for servers, and the same for hooks."""

    def hook(event: str, command: str) -> Setting:
        shells = {"bash": _masked(command), "powershell": _masked_for_powershell(command)}
        return _flat(".github/hooks/postil.json", event, {"type": "command", **shells})

    # Under a capitalised name, the CLI sends `session_id` as VS Code does.
    events = ("sessionStart", "PreCompact", "UserPromptSubmit", "PostToolUse")
    server = {"type": "stdio", **_server(postil, "copilot")}
    return [
        Setting(".vscode/mcp.json", ("servers", _SERVER), server),
        Setting(".github/mcp.json", ("mcpServers", _SERVER), {**server, "tools": ["*"]}),
        *map(hook, events, _commands(postil, "copilot")),
    ]


def _gemini(postil: list[str]) -> list[Setting]:
    file, (start, compaction, following, after_tool) = ".gemini/settings.json", _commands(postil, "gemini")
    return [
        Setting(file, ("mcpServers", _SERVER), _server(postil, "gemini")),
        _grouped(file, "SessionStart", start),
        # With the trigger `auto`, this event comes at every turn, whether or not anything is compressed.
        _grouped(file, "PreCompress", compaction, "manual"),
        _grouped(file, "BeforeAgent", following),
        _grouped(file, "AfterTool", after_tool, "read_file|replace|write_file|run_shell_command"),
    ]


AGENTS = {
    "claude": AgentSetup(
        "Claude Code",
        _claude,
        "Start Claude Code in the workspace's root, and approve the server when it asks.",
    ),
    "cursor": AgentSetup("Cursor", _cursor, "Enable the server in Cursor's settings, under MCP."),
    "codex": AgentSetup(
        "Codex", _codex, "Restart Codex, trust the project, and then trust the hooks under /hooks."
    ),
    "copilot": AgentSetup(
        "GitHub Copilot", _copilot, "Start a new chat, and trust the folder and the server when Copilot asks."
    ),
    "gemini": AgentSetup(
        "Gemini CLI", _gemini, "Start Gemini CLI in the workspace's root, and trust the folder."
    ),
}
