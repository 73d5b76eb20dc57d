"""How each coding agent names its tools and their arguments, and how it takes a hook's text."""

import os
from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

Event = Mapping[str, Any]


class Action(StrEnum):
    READ = "read"
    EDIT = "edit"
    SHELL = "shell"


class Agent(NamedTuple):
    events: tuple[str, ...]
    """The events that follow a tool call, in lower case."""
    tools: Mapping[Action, tuple[str, ...]]
    own_rules: tuple[str, ...]
    """Globs of the rule files that it loads by itself."""
    reply: Callable[[str, str], dict[str, Any]]
    """Wraps a text for the event of that name."""
    is_guest: Callable[[Event], bool] = lambda event: False
    """Whether the event comes from another agent that runs this one's hooks too."""
    next_event: str = "UserPromptSubmit"
    """The event that brings the briefing after a compaction, if the compaction's own cannot."""


def _nested(text: str, event: str) -> dict[str, Any]:
    """Codex drops a reply that has any other key."""
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def _is_not_claude(event: Event) -> bool:
    """Cursor and Copilot have hooks of their own, and may be allowed to see less. Only Copilot sends a time."""
    is_copilot = "timestamp" in event or event.get("source") == "new" or "COPILOT_PROJECT_DIR" in os.environ
    return is_copilot or "cursor_version" in event


AGENTS = {
    "claude": Agent(
        ("posttooluse", "posttoolusefailure"),
        {
            Action.READ: ("Read",),
            Action.EDIT: ("Edit", "MultiEdit", "Write"),
            Action.SHELL: ("Bash", "PowerShell"),
        },
        ("CLAUDE.md", "**/.claude/rules/**"),
        _nested,
        _is_not_claude,
    ),
    "cursor": Agent(
        ("posttooluse", "posttoolusefailure"),
        {Action.READ: ("Read",), Action.EDIT: ("Write", "Edit", "Delete"), Action.SHELL: ("Shell",)},
        ("AGENTS.md", "CLAUDE.md", ".cursorrules", "**/.cursor/rules/**"),
        lambda text, _: {"additional_context": text},
    ),
    "codex": Agent(
        ("posttooluse",), {Action.EDIT: ("apply_patch",), Action.SHELL: ("Bash",)}, ("AGENTS.md",), _nested
    ),
    "copilot": Agent(
        ("posttooluse",),
        # The CLI's names, then VS Code's.
        {
            Action.READ: ("Read", "read_file"),
            Action.EDIT: (
                *("Edit", "Write", "apply_patch", "create_file", "insert_edit_into_file"),
                *("replace_string_in_file", "multi_replace_string_in_file"),
            ),
            Action.SHELL: ("Bash", "run_in_terminal"),
        },
        ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "copilot-instructions.md", ".github/instructions/**"),
        # The CLI takes the first form, and VS Code the second.
        lambda text, event: {"additionalContext": text, **_nested(text, event)},
    ),
    "gemini": Agent(
        ("aftertool",),
        {
            Action.READ: ("read_file",),
            Action.EDIT: ("replace", "write_file"),
            Action.SHELL: ("run_shell_command",),
        },
        ("GEMINI.md",),
        _nested,
        next_event="BeforeAgent",
    ),
}
