import json
import os
import subprocess
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postil.setup import jsonc
from postil.setup.agents import AGENTS
from tests.editors import tools

THEIRS = {
    ".mcp.json": b'\xef\xbb\xbf{\r\n    "mcpServers": {}\r\n}',
    ".claude/settings.json": b'{"hooks": {"SessionStart": [{"hooks": [{"command": "mine"}]}]}, "model": "mine"}',
    ".vscode/mcp.json": b'{\n\t// mine\n\t"servers": {\n\t\t"a": {"url": "http://a.invalid/*"}, // mine\n\t},\n}\n',
    ".cursor/hooks.json": b'{\n  "version": 1,\n  "hooks": {\n    /* mine */\n  }\n}\n',
    ".codex/config.toml": b'# mine\nmodel = "m"\n\n[mcp_servers.a] # mine\ncommand = "a"',
}


def tree(project):
    return {
        each.relative_to(project.root).as_posix(): each.is_file() and each.read_bytes()
        for each in project.root.rglob("*")
    }


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("files", [{}, THEIRS], ids=["bare", "in use"])
def test_setup_keeps_what_is_there_and_undo_restores_it(project, agent, files):
    for path, content in files.items():
        project.write(path, content)
    before = tree(project)
    plan = project.json("setup", agent, "--dry-run")["changes"]
    assert tree(project) == before
    assert project.json("setup", agent)["changes"] == plan != []
    for path, content in files.items():
        assert (project.root / path).read_bytes().count(b"mine") == content.count(b"mine")
    assert project.json("setup", agent)["changes"] == []
    project.run("setup", agent, "--undo")
    assert tree(project) == before


def test_undo_keeps_later_edits(project):
    project.run("setup", "codex")
    config, hooks = project.root / ".codex/config.toml", project.root / ".codex/hooks.json"
    server = tomllib.loads(config.read_text())["mcp_servers"]["postil"]
    assert (server["command"], server["args"]) == ("postil", ["mcp", "--caller", "codex"])
    assert "POSTIL_HOME" in server["env_vars"]
    config.write_text(config.read_text() + "\n# mine\n[other]\na = 1\n")
    data = json.loads(hooks.read_text())
    data["hooks"]["SessionStart"][0]["hooks"].append({"command": "mine"})
    hooks.write_text(json.dumps(data))
    project.run("setup", "codex", "--undo")
    assert config.read_text().strip() == "# mine\n[other]\na = 1"
    assert json.loads(hooks.read_text())["hooks"]["SessionStart"][0]["hooks"] == [{"command": "mine"}]


@pytest.mark.parametrize(
    ("agent", "path", "content", "where"),
    [
        ("claude", ".claude/settings.json", '{\n"a": 1\n"b": 2}', "settings.json:3"),
        ("claude", ".claude/settings.json", '{\n"hooks": []}', "settings.json:2"),
        ("claude", ".mcp.json", '{"a": [', ".mcp.json:1"),
        ("codex", ".codex/config.toml", "a = 1\nb =", "config.toml"),
        ("codex", ".codex/config.toml", "mcp_servers = 1", "config.toml"),
    ],
)
def test_a_broken_file_stops_all(project, agent, path, content, where):
    project.write(path, content)
    before = tree(project)
    assert where in project.run("setup", agent, status=1).stderr
    assert tree(project) == before


def test_a_link_out_of_the_workspace_is_refused(project, user_folder):
    (project.root / ".claude").symlink_to(user_folder)
    project.run("setup", "claude", status=1)
    assert os.listdir(user_folder) == []


def test_setup_completes_a_file_and_undo_takes_all_out(project):
    project.write(
        ".cursor/hooks.json", '{"hooks": {"sessionStart": [{"command": "postil brief --for cursor"}]}}'
    )
    project.run("setup", "cursor")
    hooks = json.loads((project.root / ".cursor/hooks.json").read_text())["hooks"]
    assert [len(each) for each in hooks.values()] == [1, 1, 2, 1]
    project.run("setup", "cursor", "--undo")
    assert "postil" not in (project.root / ".cursor/hooks.json").read_text()


def test_setup_says_when_copilot_would_call_as_claude(project):
    assert "as `claude`" not in project.run("setup", "copilot").stdout
    assert "as `claude`" in project.run("setup", "claude").stdout


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"/*\\é\n', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
)


@given(
    st.dictionaries(st.sampled_from("abc"), VALUES),
    st.sampled_from([None, 2, "\t"]),
    st.sampled_from(["", " // c,}"]),
)
def test_json_edits_change_one_value_and_no_comment(data, indent, comment):
    text = json.dumps(data, indent=indent).replace("\n", f"{comment}\n")
    added = jsonc.add(text, ["x", "y", 0], {"k": 1})
    assert jsonc.load(added) == data | {"x": {"y": [{"k": 1}]}}
    assert jsonc.load(jsonc.remove(added, ["x", "y", 0])) == data
    for key in data:
        removed = jsonc.remove(text, [key])
        assert jsonc.load(removed) == {name: value for name, value in data.items() if name != key}
        assert comment or json.loads(removed) == jsonc.load(removed)
    assert added.count("// c") == jsonc.remove(added, ["x"]).count("// c") == text.count("// c")


def test_neovim_loads_the_plugin_until_it_is_undone(project):
    def has_command():
        script = "lua io.write(vim.fn.exists(':Postil'))"
        return (
            subprocess.check_output([tools.nvim(), "--headless", "-c", script, "-c", "q"], cwd=project.root)
            == b"2"
        )

    project.run("setup", "nvim")
    project.run("setup", "nvim")
    assert has_command()
    project.run("setup", "nvim", "--undo")
    assert not has_command()


def test_bash_completes_commands_and_memories(project, user_folder):
    project.memory("harbour", "# Harbour")
    project.run("setup", "bash")
    file = user_folder / ".local/share/bash-completion/completions/postil"
    script = (
        '. "$0"; COMP_WORDS=(postil "$@"); COMP_CWORD=$#; _postil_completion postil; echo "${COMPREPLY[@]}"'
    )
    for typed, wanted in ((["imp"], "import"), (["setup", "cl"], "claude"), (["show", "har"], "harbour")):
        assert (
            subprocess.check_output(["bash", "-c", script, file, *typed], cwd=project.root, text=True).strip()
            == wanted
        )
    project.run("setup", "bash", "--undo")
    assert not file.exists()


def test_two_agents_that_read_one_file_are_warned_of(project):
    warned = ["as `claude`" in project.run("setup", each).stdout for each in ("claude", "copilot", "cursor")]
    assert warned == [False, True, False]


@pytest.mark.parametrize(
    ("agent", "path", "hooks"),
    [
        (
            "claude",
            ".claude/settings.json",
            {"SessionStart": [{"hooks": [{"type": "command", "command": "postil brief --for claude"}]}]},
        ),
        (
            "copilot",
            ".github/hooks/postil.json",
            {
                "sessionStart": [
                    {"bash": "postil brief --for copilot", "powershell": "& postil brief --for copilot"}
                ]
            },
        ),
    ],
)
def test_setup_upgrades_what_the_first_release_wrote(project, agent, path, hooks):
    file = project.write(path, json.dumps({"hooks": hooks}))
    assert f"{path} lacks a part" in project.run("doctor", status=None).stdout
    project.run("setup", agent)
    written = file.read_text()
    assert written.count("postil ") == written.count("exit 0") > written.count("postil brief")
    assert [len(json.loads(written)["hooks"][event]) for event in hooks] == [1]
    assert project.json("setup", agent)["changes"] == []
    project.run("setup", agent, "--undo")
    assert not file.exists() or "postil" not in file.read_text()
