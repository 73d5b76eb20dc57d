import os

import pytest

from postil.model.reminder import Reason
from postil.model.tool_call import Edit, Read, ToolCall
from tests.hooks.shop import HARMFUL, KNOWN_ERROR, PAY, PROTECTED, stock


class Agent:
    def __init__(self, project):
        self.project, self.pay = project, project.root / "pay.py"

    def after(self, own_rules=(), **call):
        found = self.project.open().reminders.after(ToolCall(**call), "one", own_rules)
        return [(each.hit.memory.id, each.reason) for each in found]

    def read(self, *lines, **options):
        return self.after(reads=(Read(str(self.pay), *lines),), **options)

    def edit(self, old, new):
        assert old in self.pay.read_text()
        self.pay.write_text(self.pay.read_text().replace(old, new))
        return self.after(edits=(Edit(str(self.pay), old, new),))


@pytest.fixture
def agent(project):
    return Agent(stock(project))


def test_a_read_brings_the_memories_about_its_lines_once(agent):
    assert agent.read(15, 16) == agent.read(-2) == []
    assert agent.read(8, 8) == [("once", Reason.READ)]
    assert agent.read() == []


def test_an_edit_elsewhere_brings_nothing(agent):
    assert agent.edit('"asked"', '"wanted"') == []


@pytest.mark.parametrize("has_read", [True, False])
@pytest.mark.parametrize(
    ("old", "new"), [(PROTECTED, HARMFUL), (f"{PROTECTED}\n", ""), (PAY.partition("def refund")[0], "")]
)
def test_an_edit_that_makes_a_memory_doubtful_brings_it_once(agent, has_read, old, new):
    assert not has_read or agent.read()
    assert agent.edit(old, new) == [("once", Reason.DOUBTFUL)]
    assert agent.edit('"asked"', '"wanted"') == []


def test_old_drift_is_not_blamed_on_an_edit(agent):
    agent.pay.write_text(PAY.replace(PROTECTED, HARMFUL))
    assert agent.edit('"asked"', '"wanted"') == []
    assert agent.edit("retries=3", "retries=4") == [("once", Reason.EDITED)]


def test_a_deleted_file_makes_its_memories_doubtful(agent):
    agent.pay.unlink()
    assert agent.after(edits=(Edit(str(agent.pay)),)) == [("once", Reason.DOUBTFUL)]


def test_three_come_at_a_time_the_nearest_first(project, agent):
    project.memory("glob", "Every payment file", anchors="'pay*.py'", impact=1)
    project.memory("file", "This file", anchors="pay.py")
    project.memory("named", "Ask before you change `pay.py`.", impact=1)
    assert [each for each, _ in agent.read()] == ["once", "file", "glob"]
    assert agent.read() == [("named", Reason.MENTIONS)]


def test_what_is_out_of_force_or_about_everything_never_comes(project, agent):
    project.memory("all", "Be kind", anchors="'**/*'")
    project.memory("old", "Retry", anchors="pay.py", status="obsolete")
    project.memory("checkpoints/today", "Halfway", anchors="pay.py", symptoms="the ledger is locked")
    assert agent.read() == [("once", Reason.READ)]
    assert agent.after(output=KNOWN_ERROR) == [("locked", Reason.EXPLAINS)]


@pytest.mark.parametrize(
    ("own_rules", "claude_md", "comes"),
    [(["AGENTS.md"], "", False), (["CLAUDE.md"], "Be brief.", True), (["CLAUDE.md"], "@AGENTS.md", False)],
)
def test_rules_that_the_agent_loads_itself_never_come(project, agent, own_rules, claude_md, comes):
    project.write("AGENTS.md", "# Rules\n\nAsk before you change `pay.py`.\n")
    project.write("CLAUDE.md", claude_md)
    assert [reason for _, reason in agent.read(15, 16, own_rules=own_rules)] == [Reason.MENTIONS] * comes


def test_a_conversation_expires(project, agent):
    assert agent.read()
    for file in (project.cache / "conversations").iterdir():
        os.utime(file, (0, 0))
    assert agent.read()


def test_the_current_version_explains_what_an_old_one_did(project, agent):
    project.memory("second", "Stop the job", supersedes="locked")
    project.memory("third", "Use the replica", supersedes="second")
    assert agent.after(output=KNOWN_ERROR) == [("third", Reason.EXPLAINS)]
