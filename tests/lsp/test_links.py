"""Links in the editor: completion, hover, definition, references, renaming and skeletons."""

import pytest

from tests.lsp.client import edited
from tests.lsp.test_editing import apply
from tests.project import eventually

WARM = "# Warm the cache\n\nFirst words. #infra/redis\n\n## Drain it\n\nSlowly.\n"
LINKS = "[[warm]] [[Warm the cache#Drain it]] [[Preheat]] [a](warm.md#drain-it) [b][r]\n\n[r]: ./warm\n"


@pytest.fixture
def notes(connect, project):
    project.warm = project.memory("lessons/warm", WARM, aliases="[Preheat, 'Cold']")
    project.linking = project.memory("lessons/linking", LINKS)
    project.memory("playbooks/my note", "# Mine\n")
    project.write(".postil/assets/flow.svg", "<svg/>")
    project.write("src/pay.py", "RATE = 1\n\n\ndef split():\n    return 2\n")
    project.draft = project.root / ".postil/lessons/draft.md"
    return project


def test_completion(notes, connect):
    editor = connect()
    for typed, label, result in [
        ("[[warm#‸", "Drain it", "[[warm#Drain it]]"),
        ("[[warm#dr‸x|y]]", "Drain it", "[[warm#Drain it|y]]"),
        ("## Own\n[[#‸]]", "Own", "## Own\n[[#Own]]"),
        ("[[preh‸", "Preheat", "[[Preheat]]"),
        ("[[Warm t‸]]", "Warm the cache", "[[Warm the cache]]"),
        ("![[fl‸]]", "flow.svg", "![[flow.svg]]"),
        ("[[../playbooks/‸]]", "my note.md", "[[../playbooks/my note]]"),
        ("[a](my‸)", "../playbooks/my note.md", "[a](../playbooks/my%20note.md)"),
        ("[a](../‸)", "assets/", "[a](../assets/)"),
        ("[a](pay‸)", "../../src/pay.py", "[a](../../src/pay.py)"),
        ("[a](warm.md#‸)", "Drain it", "[a](warm.md#drain-it)"),
        ("[a](/src/pay.py#‸)", "split", "[a](/src/pay.py#split)"),
        ("[r]: wa‸", "warm.md", "[r]: warm.md"),
        ("Text #infra/‸", "infra/redis", "Text #infra/redis"),
    ]:
        items = {each["label"]: each for each in editor.ask("completion", notes.draft, typed)["items"]}
        assert edited(typed.replace("‸", ""), [items[label]["textEdit"]]) == result
    for typed in ("Text\n#‸", "Text `a #‸`", "[a](https://‸"):
        assert editor.ask("completion", notes.draft, typed) is None


def test_definition_and_hover(notes, connect):
    editor = connect()
    for text, file, line, said in [
        ("[[Preh‸eat]]", "warm.md", 0, "First words"),
        ("[[warm#Drain‸ it]]", "warm.md", 7, "Slowly"),
        ("[la‸bel](warm.md#drain-it)", "warm.md", 7, "Slowly"),
        ("[la‸bel][r]\n\n[r]: warm#drain-it", "warm.md", 7, "Slowly"),
        ("[a](/src/pay‸.py#split)", "pay.py", 3, "return 2"),
        ("[![a](../assets/fl‸ow.svg)](warm.md)", "flow.svg", 0, ".postil/assets/flow.svg"),
    ]:
        [place] = editor.ask("definition", notes.draft, text)
        assert (place["uri"].rpartition("/")[2], place["range"]["start"]["line"]) == (file, line)
        shown = editor.hover(notes.draft, text)
        assert said in shown and (line == 0 or "First words" not in shown)


def test_references_count_every_form(notes, connect):
    found = connect().ask("references", notes.warm, context={"includeDeclaration": False})
    assert [(each["range"]["start"]["line"], each["range"]["start"]["character"]) for each in found] == [
        *((0, LINKS.index(each)) for each in ("warm]]", "Warm the", "Preheat", "warm.md")),
        (2, 5),
    ]


@pytest.mark.parametrize(
    ("word", "shown", "new", "changes", "own"),
    [
        (
            "warm.md",
            "warm",
            "Hot one",
            {"[[warm": "[[Hot one", "(warm": "(Hot%20one", "/warm": "/Hot%20one"},
            {},
        ),
        ("Warm the", "Warm the cache", "Heat", {"Warm the cache": "Heat"}, {"Warm the cache": "Heat"}),
        ("Preheat", "Preheat", "Step: one", {"Preheat": "Step: one"}, {"Preheat": '"Step: one"'}),
        (
            "drain-it",
            "Drain it",
            "Let go",
            {"Drain it": "Let go", "drain-it": "let-go"},
            {"Drain it": "Let go"},
        ),
    ],
)
def test_a_rename_changes_what_the_link_calls_the_memory(notes, connect, word, shown, new, changes, own):
    editor, text = connect(), LINKS.replace(word, f"{word[0]}‸{word[1:]}")
    links, memory = LINKS, notes.warm.read_text()
    assert editor.ask("prepareRename", notes.linking, text)["placeholder"] == shown
    change = editor.ask("rename", notes.linking, text, newName=new)
    moves = [each for each in change["documentChanges"] if "kind" in each]
    apply(notes.root, {"documentChanges": [each for each in change["documentChanges"] if each not in moves]})
    for old, text in changes.items():
        links = links.replace(old, text)
    for old, text in own.items():
        memory = memory.replace(old, text)
    assert (notes.linking.read_text(), notes.warm.read_text(), bool(moves)) == (links, memory, not own)


def test_a_move_edits_unsaved_text_and_other_renames_nothing(notes, connect):
    editor = connect()

    def moving(old, new):
        files = [{"oldUri": (notes.root / old).as_uri(), "newUri": (notes.root / new).as_uri()}]
        return editor.request("workspace/willRenameFiles", files=files)

    assert moving("src/pay.py", "src/money.py") is None
    editor.open(notes.draft, "See [a](../../src/pay.py).")
    [change] = moving("src", "lib")["documentChanges"]
    assert edited("See [a](../../src/pay.py).", change["edits"]) == "See [a](../../lib/pay.py)."


def test_an_empty_file_shows_its_skeletons(notes, connect):
    editor, file = connect(), notes.root / ".postil/decisions/use-redis.md"
    editor.open(file, "")
    editor.execute(editor.lenses(file)[0, "Start from a skeleton: Decision"])
    [asked] = eventually(lambda: editor.heard["workspace/applyEdit"])
    text = edited("", asked["edit"]["changes"][file.as_uri()])
    assert "kind: decision" in text and "# Use redis\n" in text
    editor.open(file, text)
    assert editor.lenses(file) == {}


def test_an_attachment_is_renamed_from_a_link_to_it(notes, connect):
    text = "![[flow.svg]] ![](../assets/fl‸ow.svg)"
    file = notes.memory("lessons/pictures", text.replace("‸", ""))
    apply(notes.root, connect().ask("rename", file, text, newName="chart"))
    assert file.read_text() == "![[chart.svg]] ![](../assets/chart.svg)"
    assert (notes.root / ".postil/assets/chart.svg").exists()
