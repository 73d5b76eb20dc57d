from datetime import UTC, datetime, timedelta

import pytest

from postil import Conflict, Refused
from postil.model.results import LayerName
from tests.project import Project


def titles(rows):
    return [row["title"] for row in rows]


def test_where_was_i(project):
    project.write("pay.py", "def charge():\n    return 1\n")
    project.write("other.py", "")
    project.memory("instructions", "Run the tests first.")
    project.memory("charging", "# Charge once", anchors="pay.py#charge")
    project.memory("unrelated", "# Other", anchors="other.py")
    project.memory("everywhere", "# All", anchors='"**"')
    commit = project.commit()
    project.git("switch", "-qc", "refunds")
    project.write("pay.py", "def charge():\n    return 2\n")
    project.write(project.home / "user/identity.md", "---\nrole: backend\n---\nPrefers short answers.")
    workspace = project.open()
    workspace.layers.set(LayerName.PROJECT_USER_MEMORY, "My staging is the blue one.")
    plan = workspace.save_plan("# Refunds\nShip them.").memory.id
    for number in range(7):
        last = workspace.checkpoint(f"Step {number}", next="Test it").memory

    assert (last.git, last.plan) == (("refunds", commit, ("pay.py",)), plan)
    reply = project.json("recall")
    assert reply["identity"]["fields"] == {"role": "backend"}
    assert {name: layer and layer["content"] for name, layer in reply["layers"].items()} == {
        "user_instructions": None,
        "team_instructions": None,
        "project_instructions": "Run the tests first.",
        "user_memory": None,
        "project_user_memory": "My staging is the blue one.",
    }
    assert reply["plan"]["id"] == plan and "Ship them." in reply["plan"]["body"]
    assert titles(reply["checkpoints"]) == [f"Step {number}" for number in (6, 5, 4, 3, 2)]
    assert titles(reply["memories"]) == ["Charge once"]
    project.commit()
    narrowed = project.json("recall", "--limit", "0")
    assert (narrowed["checkpoints"], narrowed["plan"]["id"], titles(narrowed["memories"])) == (
        [],
        plan,
        ["Charge once"],
    )


def test_one_plan_is_active(project):
    first, second = (project.json("plan", "save", text)["id"] for text in ("First", "Second"))
    assert project.json("recall")["plan"]["id"] == second
    project.run("plan", "activate", first)
    assert project.json("recall")["plan"]["id"] == first
    assert project.json("plan", "complete")["status"] == "resolved"
    assert project.json("recall")["plan"] is None
    assert "No plan is active" in project.run("plan", "complete", status=1).stderr


def test_a_stand_up_report(project, tmp_path):
    now = datetime.now(UTC)
    with Project(tmp_path / "depot") as depot:
        depot.open().checkpoint("Long ago", created=now - timedelta(days=3))
        depot.open().checkpoint("Labels print. Blocked on the carrier's sandbox.", tags="labels")
    workspace = project.open()
    for number in range(8):
        workspace.checkpoint(f"Refund case {number}", tags="refunds")
    workspace.checkpoint("Retries. We decided to cap them at three. No blockers.", next="Write the docs")
    digest = project.json("recall", "--workspace", "all", "--days", "1")["digest"]
    assert (digest["checkpoint_count"], digest["themes"][0], digest["next"]) == (
        10,
        "refunds",
        "Write the docs",
    )
    assert digest["blockers"] == ["Blocked on the carrier's sandbox."]
    assert digest["decisions"] == ["We decided to cap them at three."]
    assert digest["days"][0]["done"][0].startswith("depot: Labels print")
    assert "Blockers" in project.run("recall", "--workspace", "all", "--days", "1").stdout
    assert "digest" not in project.json("recall", "--days", "1")


@pytest.mark.parametrize("damage", ["folder", "conflict"])
def test_a_layer_that_cannot_be_read_fails_the_call(project, damage):
    name, text = ("instructions.md/x", "") if damage == "folder" else ("instructions.md", "<<<<<<< HEAD\n")
    project.write(f".postil/{name}", text)
    with pytest.raises(Refused, match=r"instructions\.md"):
        project.open().recall()


def test_a_layer_is_replaced_only_from_its_last_revision(project):
    layers = project.open().layers
    first = layers.set(LayerName.USER_MEMORY, "One")
    layers.set(LayerName.USER_MEMORY, "Two", first.revision)
    with pytest.raises(Conflict):
        layers.set(LayerName.USER_MEMORY, "Three", first.revision)
    assert layers.get(LayerName.USER_MEMORY).content == "Two"


def test_another_projects_sessions_stay_out(project):
    workspace = project.open()
    for name in ("shop", "harbour"):
        workspace.checkpoint(f"In the {name}", scope="user", project_folder=f"/projects/{name}")
    assert titles(project.json("recall")["checkpoints"]) == ["In the shop"]


def test_it_counts_the_memories_and_gives_the_weightiest_general_conventions(project):
    project.write("pay.py", "")
    project.write("AGENTS.md", "# Rules\n\nBe brief.\n")
    for number in range(6):
        project.memory(f"conventions/c{number}", f"Rule {number}", impact=number / 10)
    project.memory("conventions/everywhere", "No floats", impact=0.9, anchors="'**/*'")
    project.memory("conventions/narrow", "Log it", impact=1, anchors="'*.py'")
    project.memory("conventions/old", "Use tabs", impact=1, status="obsolete")
    reply = project.open().recall().to_json()
    assert reply["memory_count"] == 9
    assert [each["title"] for each in reply["conventions"]] == [
        "No floats",
        *(f"Rule {n}" for n in (5, 4, 3, 2)),
    ]


def test_a_long_layer_keeps_its_head_and_tail_and_check_says_so(project):
    workspace = project.open()
    filler = "".join(f"Fact number {number} is of little use.\n" for number in range(900))
    workspace.layers.set(LayerName.PROJECT_USER_MEMORY, f"Staging is blue.\n{filler}Correction: it is green.")
    reply = workspace.recall()
    layer = reply.briefing.layers[LayerName.PROJECT_USER_MEMORY]
    assert layer.truncated and reply.tokens_used <= 4000 and "cut here" in layer.content
    assert layer.content.startswith("Staging is blue.") and layer.content.endswith("it is green.")
    assert [each.code for each in workspace.review.check(personal=True).problems] == ["layer-cut"]
    shared = workspace.review.check()
    assert not shared.problems and "its middle is cut" in shared.notes[0]
    workspace.layers.set(LayerName.PROJECT_USER_MEMORY, "Staging is green.")
    assert not workspace.review.check(personal=True).problems and not workspace.review.check().notes
