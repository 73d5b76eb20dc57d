"""No network unless asked: with recall by meaning on, no command or server tries a connection or leaves an id.

strace sees what native libraries do as well, and makes each attempt fail, so nothing would leave the machine.
"""

import os
import socket
import subprocess
import sys

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.editors.tools import strace
from tests.library.test_semantic import model  # noqa: F401
from tests.lsp.client import Editor
from tests.mcp.agent import connected
from tests.project import POSTIL, eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It needs strace")

COMMANDS = [
    ["recall", "storage capacity exhausted"],
    ["recall", "--at", "app.py:1"],
    ["recall", "--history", "change"],
    ["remember", "Rotate the logs", "--anchor", "app.py#f"],
    ["checkpoint", "Stopped"],
    ["check", "--base", "HEAD"],
    ["doctor"],
    ["status"],
    ["tidy"],
]


class Tracer:
    def __init__(self, folder):
        self.log = folder / "calls"
        self.words = [str(strace()), "-fqqA", "--seccomp-bpf", "-o", str(self.log)]
        self.words += [
            "-e",
            "trace=connect,sendto,sendmsg,sendmmsg",
            "-e",
            "inject=connect:error=ENETUNREACH",
        ]

    def attempts(self):
        return [line for line in self.log.read_text().splitlines() if "AF_INET" in line]


@pytest.fixture
def traced(project, model, tmp_path, monkeypatch):  # noqa: F811
    """Every `postil` runs under the tracer, for a user whose own folder must stay empty."""
    project.memory("disk", "# The volume fills up\nOld log files are never rotated away.")
    project.write("app.py", "def f():\n    return 1\n")
    project.commit()
    for name in [each for each in os.environ if "TELEMETRY" in each or each.startswith(("XDG_", "HF_"))]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("CI", raising=False)  # A library may keep quiet there.
    (user := tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(user))
    tracer, plain = Tracer(tmp_path), [*POSTIL]
    POSTIL[:0] = tracer.words
    try:
        project.run("semantic", "on", "--model", model)
        yield project
    finally:
        POSTIL[:] = plain
    assert tracer.attempts() == [] and list(user.rglob("*")) == []


def test_the_tracer_sees_a_connection(tmp_path):
    tracer = Tracer(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as ours:
        script = f"import socket; socket.socket().connect_ex({ours.getsockname()!r})"
        subprocess.run([*tracer.words, sys.executable, "-c", script], check=True)
    assert len(tracer.attempts()) == 1


@settings(max_examples=1, phases=[Phase.generate])
@given(commands=st.permutations(COMMANDS))
def test_commands(traced, commands):
    for words in commands:
        assert traced.run(*words, status=None).returncode in (0, 1)


def test_servers(traced):
    query = "storage capacity exhausted"
    with Editor(traced.root) as editor, connected(cwd=traced.root) as agent:
        eventually(lambda: editor.ids(query) == ["disk"], 120)
        eventually(lambda: agent("recall", query=query)["memories"], 120)
