"""Memories by place: `recall --at`, marks, and hovers as the code changes."""

import pytest

from postil.model.anchor import Drift
from tests.project import eventually

PATH = "src/auth/tokens.py"
TOKENS = """\
class Store:
    @locked
    def refresh(self, token):
        token.spend()
        return issue(token.user)

    def close(self):
        pass
"""


@pytest.fixture
def workspace(project):
    project.write(PATH, TOKENS)
    workspace = project.open()
    code = workspace.library.code
    places = {
        "class": f"{PATH}#Store",
        "method": f"{PATH}#Store.refresh",
        "passage": f"{PATH}:4-4",
        "file": PATH,
    }
    places |= {"folder": "src/auth", "glob": "src/**/*.py", "everything": "**"}
    for name, at in places.items():
        project.memory(name, f"About the {name}.", anchors=[code.pin(at).to_json()])
    return workspace


def marked(workspace, text=None, path=PATH):
    marks = workspace.margin.marks(path, text)
    return {mark.hit.memory.id: (mark.line, mark.finding.drift) for mark in marks if mark.finding.anchor.pin}


def hovered(workspace, *place):
    hover = workspace.margin.hover(*place)
    return hover and ([(hit.memory.id, hit.drift) for hit in hover.hits], hover.line, hover.start, hover.end)


@pytest.mark.parametrize(
    ("at", "ids"),
    [
        (f"{PATH}:4", "passage method class file folder glob"),
        (f"{PATH}:2", "method class file folder glob"),
        (f"{PATH}:8", "class file folder glob"),
        (PATH, "class method passage file folder glob"),
    ],
)
def test_recall_at_a_place_gives_the_nearest_first(project, workspace, at, ids):
    assert project.ids("", at=at) == ids.split()


def test_recall_at_a_folder(project, workspace):
    assert set(project.ids("", at="src/auth")) == {"class", "method", "passage", "file", "folder"}


def test_marks_stand_at_names_and_files_at_the_top(project, workspace):
    project.memory("gone", anchors=[PATH], status="obsolete")
    project.memory("diary", anchors=[PATH], kind="checkpoint")
    lines = {mark.hit.memory.id: mark.line for mark in workspace.margin.marks(str(project.root / PATH))}
    assert lines == {"class": 1, "file": 1, "folder": 1, "glob": 1, "method": 3, "passage": 4}
    assert workspace.margin.marks("../elsewhere.py") == []


@pytest.mark.parametrize(
    ("text", "method", "passage"),
    [
        ("\n" * 5 + TOKENS, (8, Drift.INTACT), (9, Drift.INTACT)),
        (TOKENS.replace("spend", "spent"), (3, Drift.CHANGED), (4, Drift.CHANGED)),
        (TOKENS.replace("refresh", "renew"), (3, Drift.MOVED), (4, Drift.INTACT)),
        (TOKENS.replace("user)", "user"), (3, Drift.UNKNOWN), (4, Drift.INTACT)),
        ("class Store:\n    pass\n", (2, Drift.MISSING), (2, Drift.MISSING)),
    ],
)
def test_marks_are_judged_on_unsaved_text(workspace, text, method, passage):
    assert marked(workspace)["method"] == (3, Drift.INTACT)
    marks = marked(workspace, text)
    assert (marks["method"], marks["passage"]) == (method, passage)


def test_hovers_carry_the_drift_of_unsaved_text(workspace):
    text = "\n" + TOKENS.replace("issue", "mint")
    assert hovered(workspace, PATH, 4, 10, text) == ([("method", Drift.CHANGED)], 4, 8, 15)
    assert hovered(workspace, PATH, 5, 9, text) == ([("passage", Drift.INTACT)], 5, 8, 13)
    assert hovered(workspace, PATH, 6, 17, text) is None
    assert [hovered(workspace, PATH, *place) for place in ((0, 0), (99, 0), (1, 99), (1, -1))] == [None] * 4


def test_a_server_shows_memories_where_their_code_has_moved(project, workspace):
    project.commit()
    workspace.watch()
    assert workspace.wait(30)
    moved = TOKENS.replace("Store", "Vault")
    project.write("lib/vault.py", moved)
    (project.root / PATH).unlink()
    eventually(lambda: len(marked(workspace, moved, "lib/vault.py")) == 3)
    assert marked(workspace, moved, "lib/vault.py")["method"] == (3, Drift.MOVED)
    assert hovered(workspace, "lib/vault.py", 1, 7, moved)[0] == [("class", Drift.MOVED)]
    assert hovered(workspace, "lib/vault.py", 3, 9, moved.replace("issue", "mint"))[0] == [
        ("method", Drift.CHANGED)
    ]


def test_a_rule_has_the_same_drift_at_the_code_as_in_recall(project):
    project.write(PATH, TOKENS)
    project.write(".cursor/rules/auth.mdc", "---\nglobs: src/auth/**, web/auth/**\n---\nLock first.\n")
    workspace = project.open()
    [hit], [mark] = workspace.recall("lock").memories, workspace.margin.marks(PATH)
    assert hit.drift is mark.hit.drift is Drift.INTACT
