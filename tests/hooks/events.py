"""Each agent's events after a read, an edit and a failed command, in the shapes that its program sends."""

import json


def _after(event, tool, given, **more):
    return {"hook_event_name": event, "tool_name": tool, "tool_input": given, **more}


def _patch(file, old, new):
    rows = [f"-{row}" for row in old.splitlines()] + [f"+{row}" for row in new.splitlines()]
    return "\n".join(["*** Begin Patch", f"*** Update File: {file}", "@@", *rows, "*** End Patch"])


class Claude:
    agent, file, text = "claude", ".claude/settings.json", ("hookSpecificOutput", "additionalContext")

    def read(file):
        return _after(
            "PostToolUse", "Read", {"file_path": str(file)}, tool_response={"file": {"startLine": 1}}
        )

    def edit(file, old, new):
        return _after("PostToolUse", "Edit", {"file_path": str(file), "old_string": old, "new_string": new})

    def fail(output):
        return _after("PostToolUseFailure", "Bash", {"command": "make"}, error=f"Exit code 1\n{output}")


class Codex(Claude):
    agent, file = "codex", ".codex/hooks.json"

    def read(file):
        return _after("PostToolUse", "Bash", {"command": f"sed -n '1,200p' {file.name}"}, tool_response="...")

    def edit(file, old, new):
        return _after(
            "PostToolUse", "apply_patch", {"command": _patch(file.name, old, new)}, tool_response=""
        )

    def fail(output):
        return _after("PostToolUse", "Bash", {"command": "make"}, tool_response=output)


class Copilot:
    agent, file, text = "copilot", ".github/hooks/postil.json", ("additionalContext",)

    def read(file):
        return _after("PostToolUse", "Read", {"path": str(file)})

    def edit(file, old, new):
        return _after("PostToolUse", "Edit", {"path": str(file), "old_str": old, "new_str": new})

    def fail(output):
        result = {"result_type": "success", "text_result_for_llm": output}
        return _after("PostToolUse", "Bash", {"command": "make"}, tool_result=result)


class CopilotInVSCode(Copilot):
    text = Claude.text

    def read(file):
        return _after("PostToolUse", "read_file", {"filePath": str(file), "startLine": 1, "endLine": 90})

    def edit(file, old, new):
        changes = [{"filePath": str(file), "oldString": old, "newString": new}]
        return _after("PostToolUse", "multi_replace_string_in_file", {"replacements": changes})

    def fail(output):
        return _after("PostToolUse", "run_in_terminal", {"command": "make"}, tool_response=output)


class Cursor:
    agent, file, text = "cursor", ".cursor/hooks.json", ("additional_context",)

    def read(file):
        return _after("postToolUse", "Read", {"file_path": str(file)}, tool_output=json.dumps({"length": 9}))

    def edit(file, old, new):
        return _after("postToolUse", "Write", {"file_path": str(file), "content": file.read_text()})

    def fail(output):
        return _after("postToolUseFailure", "Shell", {"command": "make"}, error_message=output)


class Gemini:
    agent, file, text = "gemini", ".gemini/settings.json", Claude.text

    def read(file):
        return _after("AfterTool", "read_file", {"file_path": file.name})

    def edit(file, old, new):
        return _after("AfterTool", "replace", {"file_path": file.name, "old_string": old, "new_string": new})

    def fail(output):
        result = {"llmContent": f"Output: {output}\nExit Code: 1"}
        return _after("AfterTool", "run_shell_command", {"command": "make"}, tool_response=result)


AGENTS = (Claude, Codex, Copilot, CopilotInVSCode, Cursor, Gemini)
