"""Why is this here? The commits that really changed a line."""

import pytest

from postil.model.errors import BadCall
from postil.model.query import Query

PATH = "web/proxy.py"


def why(project, at=f"{PATH}:2"):
    return [each.title for each in project.open().recall(at=at, history=True).history]


def change(project, old, new, message=None, path=PATH):
    project.write(path, (project.root / path).read_text().replace(old, new))
    return message and project.commit(message)


BOTH = ["proxy: stop forwarding the user agent", "Add the media proxy"]


def test_those_with_a_reason_come_first(project, fix):
    change(project, "headers = pick", "headers = choose", "Rename pick")
    change(project, "return send", "return post", "Change another line")
    assert why(project) == [BOTH[0], "Rename pick", BOTH[1]]
    assert project.open().recall(at=f"{PATH}:2", commits=True).history[0].hash == fix
    assert "Change another line" in why(project, f"{PATH}#forward")
    assert project.open().recall(at=PATH, commits=True).history is None


def test_it_looks_past_reformatting_moves_and_sweeps(project, fix):
    change(project, '"', "'", "Use single quotes")
    change(
        project,
        "pick(request, ['Range', 'Accept'])",
        "pick(\n\trequest,\n\t['Range', 'Accept'],\n    )",
        "Wrap",
    )
    for number in range(30):
        project.write(f"pages/{number}.py", "x = 1\n")
    change(
        project, "['Range'", "[b'Range'", "Sweep\n\nThis must be done everywhere, because bytes are faster."
    )
    ignored = change(project, "'Accept'", "b'Accept'", "Run the new formatter")
    project.write(".git-blame-ignore-revs", f"# Formatting\n{ignored}\n")
    project.git("config", "blame.ignoreRevsFile", "no-such-file")
    moved = (project.root / PATH).read_text()
    project.write(PATH, "import feeds\n")
    change(project, "def parse", f"{moved}\n\ndef parse", "Move the proxy", "feeds.py")
    project.git("mv", "feeds.py", 'a "b".py')
    project.commit("Rename the file")
    assert why(project, 'a "b".py:4') == BOTH


def test_lines_that_were_edited_or_added_since(project, fix):
    change(project, "def forward", "import os\n\n\ndef forward")
    change(project, '"Accept"', '"Accept", "Referer"')
    assert why(project, f"{PATH}:5") == BOTH
    workspace = project.open()
    assert workspace.recall(at=f"{PATH}:1", history=True).notes == ("These lines are not committed yet.",)
    unsaved = "\n" * 10 + (project.root / PATH).read_text()
    assert workspace.history.recall(Query(at=f"{PATH}:15", history=True), unsaved).history[0].hash == fix
    with pytest.raises(BadCall, match="no text at"):
        why(project, f"{PATH}:99")
