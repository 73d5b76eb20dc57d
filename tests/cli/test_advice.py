"""Advice is safe to paste: for any id or file name, a suggested command does in a shell just what it says."""

import ast
import json
import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

import postil
from postil import Home
from postil.cli import rendering
from postil.model.escape import command, one_line, shell_word
from tests.project import Project

PIECES = [*"ab -'\"\\$`!*?~#&;|<>(){}[]=%é\t\n\x1b\xa0\u202e", "  ", "$(touch X)", "--all", "$HOME"]
WORDS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)


def pasted(line, folder):
    """The arguments that `postil` gets when an interactive bash, with history expansion, reads the line."""
    script = f"postil() {{ printf '%s\\0' \"$@\"; }}\nset -H -o history\n{line}\n"
    done = subprocess.run(["bash", "--norc"], input=script.encode(), capture_output=True, cwd=folder)
    assert not done.stderr and not (Path(folder) / "X").exists()
    return done.stdout.decode().split("\0")[:-1]


def operands(arguments):
    """What click reads as no option."""
    cut = arguments.index("--") if "--" in arguments else len(arguments)
    return [each for each in arguments[:cut] if not each.startswith("-")] + arguments[cut + 1 :]


@settings(max_examples=100)
@given(st.lists(WORDS | st.text(st.characters(min_codepoint=1, codec="utf-8")), min_size=1, max_size=4))
def test_any_words_reach_the_program_as_they_are(words):
    with tempfile.TemporaryDirectory() as folder:
        shown = one_line(command("postil", "forget", *words, purge=True))
        arguments = pasted(shown, folder)
    assert operands(arguments) == ["forget", *words] and "--purge" in arguments[: len(words) + 2]


@settings(max_examples=12, phases=[Phase.explicit, Phase.generate])
@given(WORDS.filter(lambda word: word == word.strip() and not word.startswith("[[")))
@example("Retry notes")
@example("b$(touch X)")
@example("--all")
def test_the_advice_on_a_drifted_memory_names_just_that_memory(name):
    with tempfile.TemporaryDirectory() as base, Project(Path(base) / "shop") as project:
        project.write("pay.py", "def pay():\n    return 1\n")
        project.memory("a", "Text", id=json.dumps(name), anchors="[{at: pay.py#pay, pin: v1-00000000}]")
        workspace = project.open(home=Home(Path(base) / "home", Path(base) / "cache"))
        (problem,) = workspace.review.check().problems
        advice = re.search(r"run `(postil confirm .*)`; if not", one_line(problem.message))
        shown = re.search(r"holds: (postil confirm .*)\n", rendering.whole(workspace.show(name)))
        for line in (advice[1], shown[1]):
            assert operands(pasted(line, base)) == ["confirm", name]


@pytest.mark.parametrize("name", ["Retry notes", "-b$(touch X)"])
def test_the_advice_after_forgetting_restores(project, name):
    project.memory(name, "Text")
    advice = project.run("forget", "--", name).stdout.partition("To undo: ")[2]
    project.run(*pasted(advice, project.root))
    assert project.ids() == [name]


@pytest.mark.parametrize(
    "word, quoted", [("a.md", "a.md"), ("a b", '"a b"'), ("$(x)", "'$(x)'"), ("it's $x", "'it''s $x'")]
)
def test_quoting_for_powershell(word, quoted):
    assert shell_word(word, windows=True) == quoted


OPEN_COMMAND = re.compile(
    r"(?:^|`|: |\b[Rr]un )(?:postil|git|chmod|gh|glab) (?!could )[a-z-][\w-]*(?: [\w.:/=\0-]+)* [\w.:/=-]*$"
)
"""Text that ends within a command, after its verb. A NUL stands for each value before."""
SAFE = {"command", "shell_word"}


def unquoted_commands():
    """Yield each place where an f-string puts a value, other than a constant, into a command without quoting it."""
    for file in sorted(Path(postil.__file__).parent.rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text())):
            before = ""
            for part in node.values if isinstance(node, ast.JoinedStr) else ():
                if isinstance(part, ast.Constant):
                    before += part.value
                    continue
                value = ast.unparse(part.value)
                is_safe = value.isupper() or value.partition("(")[0].rpartition(".")[2] in SAFE
                if OPEN_COMMAND.search(before) and not is_safe:
                    yield f"{file.relative_to(Path(postil.__file__).parent)}:{part.lineno}: {before[-50:]}{{{value}}}"
                before += "\0"


def test_no_message_builds_a_command_by_hand():
    assert list(unquoted_commands()) == []
