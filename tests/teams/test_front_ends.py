"""A draft as the terminal, an agent and an editor without a plugin meet it."""

import os
import subprocess

import pytest

from tests.lsp.client import Editor
from tests.mcp.agent import connected
from tests.project import POSTIL


def test_an_agent_over_mcp_gets_the_reviewed_text(ana):
    ana.save("restart", "--forse", "--zebra")
    with connected(cwd=ana.root, **ana.environment) as agent:
        assert agent("recall", query="zebra")["memories"] == []
        assert "--forse" in agent("show", id="restart")["body"]
        assert "pull request" in agent.error("update", id="restart", text="Mine.")
        (prompt,) = (each.name for each in agent.ask("list_prompts").prompts if "restart" in each.name)
        assert "--forse" in str(agent.ask("get_prompt", prompt).messages)


@pytest.mark.skipif(os.name == "nt", reason="It needs a pseudo-terminal")
def test_a_run_in_the_terminal_fails_goes_on_with_a_draft_and_proposes_it(ana, team):
    team.publish("playbooks/list", "# List\n\n1. Look.\n2. List.\n   ```sh\n   ls --forse\n   ```\n")
    ana.sync()
    assert "postil edit team:playbooks/list" in ana.run("run", "list", stdin="d\ny\n", status=1).stderr
    ana.save("list", "--forse", "-a")
    ours, theirs = os.openpty()
    environment = os.environ | ana.environment
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([*POSTIL, "run", "list"], cwd=ana.root, env=environment, **streams) as process:
        os.close(theirs)
        shown = b""
        for question, answer in (
            (b"Run this?", b"y\n"),
            (b"to the team now?", b"y\n"),
            (b"finds it merged", b""),
        ):
            while question not in shown:
                shown += os.read(ours, 4096)
            os.write(ours, answer)
    os.close(ours)
    assert process.returncode == 0 and b"your draft" in shown and b"push -u origin postil/list-" in shown


def test_an_editor_without_a_plugin_has_the_lenses(ana, monkeypatch):
    for name, value in ana.environment.items():
        monkeypatch.setenv(name, value)
    ana.save("restart", "--forse", "--force")
    with Editor(ana.root, clientCommands=[]) as editor:
        editor.settle()
        assert editor.command("show", ref="restart")["draft"]
        proposal = editor.command("team.propose", ref="restart")
        assert "push -u origin" in proposal["message"]
        assert "proposed: Push" in str(editor.lenses(ana.file("restart")))
        assert "to the trash" in editor.command("team.discard", ref="restart")["message"]
        assert "in your draft" in editor.command("forget", ref="restart")["message"]
        assert "draft" not in editor.command("restore", ref="restart")
        assert editor.command("team.sync")["message"] == "The team platform is up to date."
