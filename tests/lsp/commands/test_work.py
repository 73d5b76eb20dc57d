"""Plans, Resume, the stand-up, where a write goes, and what fails `check`."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.lsp.client import Editor, at
from tests.project import Project, eventually


def actions(page):
    return {each["title"]: each for block in page["blocks"] for each in block["actions"]}


def test_plans_are_made_switched_and_finished(shop, connect):
    editor = connect()
    for title in ("First", "Second"):
        editor.command("plan.save", title=title)
    choices = {each["title"]: each for each in editor.command("plans")["choices"]}
    assert list(choices) == ["Open “Second”", "Finish “Second”", "Make a new plan…", "Switch to “First”"]
    assert {each["description"] for each in choices.values()} == {"shop (private scope)"}
    editor.execute(choices["Switch to “First”"])
    assert editor.command("plans")["active"]["title"] == "First"
    assert editor.command("plan.complete")["status"] == "resolved"
    assert editor.command("plans")["active"] is None


def test_each_layer_opens_from_resume_or_says_why_not(project, start_alone):
    editor = start_alone()
    page = editor.command("resume")
    creating = [each for block in page["blocks"] for each in block["actions"] if "Create" in each["title"]]
    assert [each["title"].partition(" in ")[2] for each in creating] == [
        "your own memories (user scope)",
        "shop (project scope)",
        "your own memories (user scope)",
        "shop (private scope)",
    ]
    assert "joins a team" in page["markdown"]
    for each in creating:
        editor.execute(each)
    assert len(set(editor.shown())) == 4
    assert not any("Create" in title for title in actions(editor.command("resume")))
    assert project.json("check")["problems"] == []


def test_a_teams_instructions_start_as_a_draft_that_can_be_proposed(project, start_alone, tmp_path):
    team = Project(tmp_path / "handbook")
    team.memory("conventions/review", "# Two people read each change")
    team.commit()
    project.commit()
    project.run("team", "add", "platform", team.root.as_uri())
    editor = start_alone()
    uri = editor.execute(actions(editor.command("resume"))["Draft for platform (team scope)"])["uri"]
    shown, [choice] = editor.command("show", uri=uri), editor.command("promotions", uri=uri)["choices"]
    assert shown["draft"] and shown["place"] == choice["label"] == "platform (team scope)"
    assert editor.command("team.propose", uri=uri)["promotion"]["branch"]


@pytest.fixture
def start_alone(project):
    """A server with a home folder of its own, for tests that write to the user scope or read all workspaces."""
    with Editor(greet=False) as editor:

        def started():
            editor.initialize(project.root, clientCommands=["postil.client.standup"])
            editor.settle()
            return editor

        yield started


def test_the_last_day_is_the_latest_one_with_any_work(project, start_alone, tmp_path):
    till = Project(tmp_path / "till")
    for place, days, text in (
        (project, 9, "Ancient"),
        (till, 5, "Earlier"),
        (till, 3, "Lately"),
        (project, 0, "Now"),
    ):
        place.commit()
        place.open(clock=lambda days=days: datetime.now(UTC) - timedelta(days=days)).checkpoint(text)
    editor = start_alone()
    day = editor.command("standup")
    week = editor.command("standup", **actions(day)["Last week"]["arguments"][0])

    def items(page):
        return [line.strip() for line in page["text"].splitlines() if line.lstrip().startswith("-")]

    assert items(day) == ["- till", "- Lately", "- shop", "- Now"]
    assert items(week) == ["- till", "- Earlier", *items(day)]


@pytest.mark.parametrize(
    ("folders", "file", "kind", "place", "undecided"),
    [
        ("north", "library/a.py", "checkpoint", "north (private scope)", False),
        ("north", "north/vendored/a.py", "checkpoint", "north (private scope)", False),
        ("north", "library/a.py", "lesson", "library (project scope)", False),
        ("north south", "south/a.py", "checkpoint", "south (private scope)", False),
        ("north south", "library/a.py", "checkpoint", "north (private scope)", True),
        ("north south", None, "lesson", "north (project scope)", True),
        (".", "south/a.py", "checkpoint", "south (private scope)", False),
    ],
)
def test_a_write_goes_where_its_prompt_said(connect, tmp_path, folders, file, kind, place, undecided):
    code = tmp_path / "code"
    for name in ("north", "south", "library", "north/vendored"):
        repository = Project(code / name)
        repository.write("a.py", "def f():\n    pass\n")
        repository.git("init", "-q")
    editor = connect(*(code / each for each in folders.split()))
    here = {"uri": (code / file).as_uri(), "position": at(0)} if file else {}
    found = editor.command("destination", kind=kind, **here)
    assert (found["place"], found["undecided"]) == (place, undecided)
    assert editor.command("remember" if kind == "lesson" else kind, text="Here", **here)["place"] == place


def test_what_fails_check_shows_for_files_that_are_not_open(shop, connect):
    torn = shop.write(".postil/lessons/torn.md", "---\ntags: [a\n---\n# Torn\n")
    editor = connect()
    eventually(lambda: editor.diagnostics(torn))
    twin = shop.memory("lessons/twin", "# A twin", id="single-use")
    for file in (twin, shop.lesson):
        assert eventually(lambda file=file: editor.diagnostics(file))[0]["code"] == "duplicate-id"
    failing = {
        each["path"] for each in shop.json("check", status=None)["problems"] if each["severity"] == "error"
    }
    assert editor.command("status")["damaged"] == len(failing) == 3

    editor.open(torn, "# Mended, but not saved\n")
    eventually(lambda: not editor.diagnostics(torn))
    editor.close(torn.as_uri())
    eventually(lambda: editor.diagnostics(torn))
    torn.unlink()
    twin.unlink()
    eventually(lambda: not any(map(editor.diagnostics, (torn, twin, shop.lesson))))
    assert editor.command("overview")["damaged"] == []


def test_errors_return_to_a_file_that_is_closed_while_another_is_checked(shop, connect):
    torn = shop.write(".postil/lessons/torn.md", "---\ntags: [a\n---\n# Torn\n")
    editor = connect()
    eventually(lambda: editor.diagnostics(torn))
    slow_to_check = "# Links\n\n" + "".join(f"[[nowhere-{number}]]\n\n" for number in range(2000))
    editor.open(torn, "# Mended, but not saved\n")
    editor.open(shop.root / ".postil/lessons/links.md", slow_to_check)
    eventually(lambda: not editor.diagnostics(torn))
    editor.close(torn.as_uri())
    eventually(lambda: editor.diagnostics(torn))


def test_a_notebooks_cell_hovers_and_a_note_is_tied_to_its_file(shop, connect):
    notebook, editor = shop.write("sales.ipynb", "{}"), connect()
    cells = [f"vscode-notebook-cell:{notebook}#{number}" for number in (1, 2)]
    for uri, text in zip(
        cells, ["from auth.tokens import TokenStore", "TokenStore().refresh(1)"], strict=True
    ):
        item = {"uri": uri, "languageId": "python", "version": 1, "text": text}
        editor.notify("textDocument/didOpen", textDocument=item)
    found = editor.request("textDocument/hover", textDocument={"uri": cells[1]}, position=at(0, 15))
    assert "single-use" in found["contents"]["value"]
    assert editor.command("anchor", uri=notebook.as_uri(), whole_file=True)["at"] == "sales.ipynb"
