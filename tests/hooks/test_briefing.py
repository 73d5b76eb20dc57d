import json
import os
import subprocess
import sys

import pytest

FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "cursor": ".cursor/hooks.json",
    "copilot": ".github/hooks/postil.json",
    "gemini": ".gemini/settings.json",
}
NESTED = ["hookSpecificOutput", "additionalContext"]


@pytest.fixture
def fire(project):
    """Run the hook that `postil setup` wrote, as its agent would."""
    project.open().checkpoint("Moved the gate")

    def fire(agent, event, environment=None, **sent):
        if not (file := project.root / FILES[agent]).exists():
            project.run("setup", agent)
        hook = json.loads(file.read_text())["hooks"][event][0]
        assert hook.get("matcher") == ("manual" if event == "PreCompress" else None)
        printed = subprocess.check_output(
            hook.get("bash") or hook.get("hooks", [hook])[0]["command"],
            shell=True,
            cwd=project.root,
            input=json.dumps(sent).encode(),
            env=os.environ | (environment or {}),
        )
        return json.loads(printed)

    return fire


@pytest.mark.parametrize(
    ("agent", "event", "keys"),
    [
        ("claude", "SessionStart", NESTED),
        ("codex", "SessionStart", NESTED),
        ("cursor", "sessionStart", ["additional_context"]),
        ("copilot", "sessionStart", ["additionalContext"]),
        ("copilot", "sessionStart", NESTED),
        ("gemini", "SessionStart", NESTED),
    ],
)
def test_the_hook_gives_the_briefing_under_governance(project, fire, agent, event, keys):
    def context():
        reply = fire(agent, event, source="startup")
        for key in keys:
            reply = reply[key]
        return reply

    assert "Moved the gate" in context()
    (project.home / "config.toml").write_text("governance = true\n")
    assert context().startswith("Postil gave no briefing")


@pytest.mark.parametrize(
    ("agent", "compaction", "following", "key"),
    [
        ("cursor", "preCompact", "postToolUse", "additional_context"),
        ("copilot", "PreCompact", "UserPromptSubmit", "additionalContext"),
    ],
)
def test_a_compacted_session_is_briefed_once(fire, agent, compaction, following, key):
    assert fire(agent, following, session_id="a") == {}
    assert fire(agent, compaction, session_id="a") == {}
    assert fire(agent, following, session_id="b") == {}
    assert "Moved the gate" in fire(agent, following, session_id="a")[key]
    assert fire(agent, following, session_id="a") == {}


def test_a_hook_with_nothing_to_say_loads_no_index(project):
    command = [sys.executable, "-X", "importtime", "-m", "postil", "brief", "--for", "cursor", "--on", "next"]
    done = subprocess.run(command, cwd=project.root, input="{}", capture_output=True, text=True)
    assert json.loads(done.stdout) == {}
    assert "postil.hooks.briefing" in done.stderr
    assert "tantivy" not in done.stderr


def test_claudes_hook_is_silent_for_other_agents(fire):
    assert fire("claude", "SessionStart", cursor_version="2.4") == {}
    assert fire("claude", "SessionStart", source="new") == {}
    assert fire("claude", "SessionStart", {"COPILOT_PROJECT_DIR": "."}, source="resume") == {}


@pytest.mark.parametrize("sent", ["", "[]", "{", "[" * 100_000], ids=len)
def test_an_event_that_cannot_be_read_costs_no_briefing(project, sent):
    assert "Postil's briefing" in project.run("brief", "--for", "claude", stdin=sent).stdout


@pytest.mark.parametrize("word", ["ferry ", "паром ", "渡轮", "🚢"])
def test_the_briefing_fits_every_agents_limit(project, fire, word):
    project.memory("instructions", word * 6000)
    for number in range(5):
        project.open().checkpoint(f"{number} {word * 200}")
    text = fire("codex", "SessionStart")["hookSpecificOutput"]["additionalContext"]
    assert 3000 < len(text.encode()) <= 10_000
    assert json.loads(text.partition("\n")[2])["layers"]["project_instructions"]
