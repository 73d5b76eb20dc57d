"""Every surface gives one verdict on whether a memory is in force, and on its drift."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postil.setup.status import overview
from tests.project import Project

CODE = "def pay(total):\n    fee = total * 3 // 100\n    return charge(total + fee, retries=0)\n"
EDITS = {"intact": CODE, "changed": CODE.replace("=0", "=5"), "missing": "LIMIT = 1\n"}
ENDINGS = {
    "status": ("obsolete", "proposed", "resolved"),
    "archived": ("true",),
    "valid_from": ("2099-01-01", "2001-01-01"),
    "valid_until": ("2002-01-01", "2100-01-01"),
}
OUT_OF_FORCE = {"obsolete", "true", "2099-01-01", "2002-01-01"}


@given(
    fields=st.lists(st.sampled_from([(k, v) for k in ENDINGS for v in ENDINGS[k]]), max_size=2).map(dict),
    name=st.sampled_from(["lessons/fee", "decisions/fee", "instructions"]),
    successor=st.sampled_from([None, None, "active", "proposed"]),
    edit=st.sampled_from(sorted(EDITS)),
)
def test_all_surfaces_agree(fields, name, successor, edit):
    in_force = OUT_OF_FORCE.isdisjoint(fields.values()) and successor != "active"
    drift = edit if in_force and "status" not in fields else "none"
    with tempfile.TemporaryDirectory() as scratch, Project(Path(scratch)) as project:
        project.write("pay.py", CODE)
        workspace = project.open()
        pin = workspace.library.code.pin("pay.py#pay").pin
        file = project.memory(
            name, "Surcharge", id="fee", anchors=f"[{{at: pay.py#pay, pin: {pin}}}]", **fields
        )
        if successor:
            project.memory("later", "Something else", supersedes="fee", status=successor)
        project.write("pay.py", EDITS[edit])

        def drifts(hits):
            return [hit.drift for hit in hits if hit.memory.id == "fee"]

        shown, status = workspace.show("fee"), overview(workspace)
        assert (shown.out_of_force is None, shown.drift) == (in_force, drift)
        assert workspace.review.examine("fee").drift == drift
        assert drifts(workspace.recall("surcharge").memories) == [drift] * in_force
        assert drifts(workspace.recall(at="pay.py").memories) == [drift] * in_force
        assert drifts(mark.hit for mark in workspace.margin.marks("pay.py")) == [drift] * in_force
        hover = workspace.margin.hover("pay.py", 1, 5)
        assert drifts(hover.hits if hover else ()) == [drift] * (in_force and edit != "missing")
        assert (status.retired, status.drift) == (not in_force, {} if drift == "none" else {drift: 1})
        alerts = [drift] * (drift in ("changed", "missing"))
        assert drifts(workspace.review.doubtful()) == alerts
        for problems in (
            workspace.review.check().problems,
            workspace.review.problems_in(file, file.read_text()),
        ):
            assert [each.code.removeprefix("anchor-") for each in problems if each.anchor] == alerts
        if name == "instructions":
            assert bool(workspace.recall().briefing.layers["project_instructions"]) == in_force


@pytest.mark.parametrize(
    ("path", "anchor", "drift"),
    [
        (".postil/instructions.md", "gone.py", "missing"),
        ("docs/adr/0001-queue.md", "'queue/**/*.py'", "none"),
    ],
)
def test_a_missing_file_counts_and_another_tools_empty_glob_does_not(project, path, anchor, drift):
    project.write(path, f"---\nanchors: [{anchor}]\n---\n# Use a queue\n")
    workspace = project.open()
    assert workspace.show(path).drift == workspace.recall("queue").memories[0].drift == drift
    assert len(workspace.review.check().problems) == len(overview(workspace).doubtful) == (drift == "missing")
