"""Front matter that was pasted from a web page or a terminal."""

from postil.markdown.parse import parse
from postil.model.memory import Param


def test_no_break_spaces_in_a_nested_value_are_spaces():
    header = "params:\n~~-~name:~TAG\n~~~~description:~The~tag\n  - name: REMOTE\n".replace("~", "\xa0")
    memory = parse(f"---\n{header}---\nShip it.\n")
    assert memory.params == (Param("TAG", "The\xa0tag"), Param("REMOTE")) and not memory.problems


def test_a_control_character_is_named_at_its_line():
    (problem,) = parse(
        "---\nparams:\n  - name: TAG\n    \x1b[1mdescription: The tag\n---\nShip it.\n"
    ).problems
    assert problem.line == 4 and "U+001B" in problem.message
