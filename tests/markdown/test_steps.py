import pytest
from hypothesis import given
from hypothesis import strategies as st

from postil.markdown.steps import steps


def outline(body):
    return [(step.title, *(block.script for block in step.blocks)) for step in steps(body)]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("# T\n\n1. One\n1. Two\n7) Three", [("One",), ("Two",), ("Three",)]),
        ("- [ ] One\n- a remark\n* [x] Two", [("One",), ("Two",)]),
        ("- Group\n  - [ ] One\n  - [ ] Two", [("One",), ("Two",)]),
        ("1. One\n   1. detail\n   - [ ] detail\n2. Two", [("One",), ("Two",)]),
        ("1. Wait for\n   the lock.\n   Then go.", [("Wait for the lock.",)]),
        ("1. One\r\n   ```sh\r\n   a\r\n     b\r\n   ```\r\n", [("One", "a\n  b")]),
        ("1. One\n\n```bash\na\n```\n2. Two", [("One", "a"), ("Two",)]),
        ("1. One\n\t```sh\n\ta\n\t```", [("One", "a")]),
        ("1. ```sh\n   a\n   ```", [("Command", "a")]),
        ("# T\n1. One\n## Rollback\n```sh\nundo\n```", [("One",), ("Rollback", "undo")]),
        ("# T\nIntro\n## A\ntext\n## B\n### C ##\n~~~sh\nc\n~~~", [("A",), ("C", "c")]),
        ("# A\n# B", [("A",), ("B",)]),
        ("T\n===\nA\n---\ntext\n\nB\n---\n", [("A",), ("B",)]),
        ("# T\nOnly prose.", [("T",)]),
        ("```sh\na\n```", [("Commands", "a")]),
        ("# T\n## A\n### Causes\n1. This\n2. That\n## B\n```sh\nb\n```", [("Causes",), ("B", "b")]),
        ("# T\n## A\nIt began in\n2024. Nobody saw.", [("A",)]),
        ("1. One\n```yaml\n1. no\n# no\n```\n```\nplain\n```\n```sh\n# later\n```", [("One",)]),
        ("1. One\n````md\n```sh\nquoted\n```\n````", [("One",)]),
        ("1. One\n<!--\n```sh\nhidden\n```\n2. Hidden\n-->", [("One",)]),
        ("Just prose.", []),
    ],
)
def test_steps(body, expected):
    assert outline(body) == expected


@pytest.mark.parametrize(
    ("language", "code", "script"),
    [
        ("console", "$ a\noutput\n$ b \\\n  --flag\nmore", "a\nb \\\n  --flag"),
        ("", "$ a", "a"),
        ("console", "a\nb", "a\nb"),
        ("shell", "$ cat <<'END'\n$ kept\nEND\noutput", "cat <<'END'\n$ kept\nEND"),
        ("shell", "$ awk '{\n  print\n}' f\noutput", "awk '{\n  print\n}' f"),
        ("shell", "$ echo \"it's\"\nit's", 'echo "it\'s"'),
        ("Bash title=x", "cat <<END\n$ kept\nEND", "cat <<END\n$ kept\nEND"),
    ],
)
def test_a_transcript_gives_only_what_was_typed(language, code, script):
    assert outline(f"1. One\n```{language}\n{code}\n```") == [("One", script)]


def test_lines_and_sections():
    first, second = steps("# T\n## Prepare\n1. One\n   ```sh\n   a\n   ```\n\n2. Two\n", first_line=11)
    assert (first.number, first.line, first.end, first.section) == (1, 13, 16, "Prepare")
    assert (first.blocks[0].line, first.blocks[0].end, second.line, second.end) == (14, 16, 18, 18)


PIECES = [
    "1. ",
    "- [ ] ",
    "# ",
    "## ",
    "```",
    "sh",
    "~~~",
    "\n",
    "\n",
    "  ",
    "\t",
    "$ ",
    "a",
    "<!--",
    "-->",
    "---",
]


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_any_text_gives_steps_in_order(body):
    found = steps(body)
    assert [step.number for step in found] == list(range(1, len(found) + 1))
    lines = [line for step in found for line in (step.line, *(block.line for block in step.blocks), step.end)]
    assert lines == sorted(lines)
    assert all(step.title and step.text in body for step in found)
