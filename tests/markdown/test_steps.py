import itertools
import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from postil.markdown.blocks import headings
from postil.markdown.steps import outline as read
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


def sh(script, info="sh"):
    return f"```{info}\n{script}\n```\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"## Prerequisites\n- [ ] x\n- [ ] y\n## A\n{sh('a')}", [("Prerequisites",), ("A", "a")]),
        (f"## A\n{sh('a')}## Afterwards\n1. x\n2. y", [("A", "a"), ("Afterwards",)]),
        (f"## A\nCheck that:\n1. x\n2. y\n\nThen:\n{sh('a')}## B\ntext", [("A", "a"), ("B",)]),
        (f"## A\n{sh('a')}Check that:\n1. x\n2. y\n## B\n{sh('b')}", [("A", "a"), ("B", "b")]),
        (f"## A\nSet the number of replicas to\n1. Then:\n\n{sh('a')}", [("A", "a")]),
        (f"{sh('a')}1. One\n{sh('b')}", [("T", "a"), ("One", "b")]),
        (f"## A\n{sh('a')}## B\n1. x\n{sh('b')}2. y", [("A", "a"), ("x", "b"), ("y",)]),
        (f"## A\n1. x\n{sh('a')}## Verify\nLook.\n## Notes\nOld.", [("x", "a"), ("Verify",)]),
        (f"1. [A](#a)\n2. [B](#b)\n## A\n{sh('a')}## B\nb", [("A", "a"), ("B",)]),
        ("## A\n- First:\n  - deeper\n    ```sh\n    a\n    ```", [("A", "a")]),
        ("1. x\n   ```sh\n   cat <<E\ny\nE\n   ```\n2. z", [("x", "cat <<E\ny\nE"), ("z",)]),
        ("## A\n```sh\ncat <<E\n    ```\nE\n```", [("A", "cat <<E\n    ```\nE")]),
        (f"## A\n<details>\n{sh('a')}</details>\n\n> ```sh\n> quoted\n> ```", [("A", "a")]),
    ],
)
def test_the_steps_are_the_structure_that_holds_the_commands(body, expected):
    assert outline(f"# T\n{body}") == expected


@pytest.mark.parametrize(
    ("heading", "optional"),
    [
        *((each, True) for each in ("Rollback", "4. Roll back", "Undo", "Revert the change")),
        *((each, True) for each in ("Troubleshooting", "If it fails", "If that doesn't work")),
        *((each, True) for each in ("In case of failure", "Emergency rollback", "Tidy (optional)")),
        *((each, False) for each in ("Roll out", "Prepare the rollback", "Fail over")),
        *((each, False) for each in ("If you use Helm", "If the logs of a pod show 401 errors")),
    ],
)
def test_a_way_out_is_optional_with_all_below_it(heading, optional):
    found = steps(
        f"# T\n## A\n{sh('a')}## {heading}\n1. x\n{sh('b')}2. y\n### Deeper\n{sh('c')}## Z\n{sh('z')}"
    )
    assert [each.optional for each in found] == [False, optional, optional, optional, False]


def test_rolling_back_is_no_option_where_it_is_the_purpose():
    for body in (
        f"# Roll back a release\n## Find it\nx\n## Roll back\n{sh('a')}",
        f"# T\n## Undo\n{sh('a')}",
    ):
        assert not any(each.optional for each in steps(body))


@pytest.mark.parametrize(
    ("info", "optional"),
    [
        ('sh {"excludeFromRunAll":"true"}', True),
        ("sh { excludeFromRunAll=true }", True),
        ("sh optional", True),
        ('sh {"excludeFromRunAll":false}', False),
        ('sh title="an optional thing"', False),
    ],
)
def test_a_block_may_be_optional(info, optional):
    assert steps(f"1. x\n{sh('a')}{sh('b', info)}")[0].blocks[1].optional is optional


LOOP = "for h in a b; do\n  ping $h\ndone"


@pytest.mark.parametrize(
    ("language", "code", "script"),
    [
        ("console", f"$ {LOOP}\nPING a", LOOP),
        ("console", "$ for h in a b; do\n>   ping $h\n> done\nPING a", LOOP),
        ("console", "$ if a; then echo done; fi\nout\n$ b", "if a; then echo done; fi\nb"),
        ("console", '$ x=$(a |\n  b)\n$ echo "one\ntwo"\none', 'x=$(a |\n  b)\necho "one\ntwo"'),
        (
            "console",
            "$ f() {\n  a\n}\n$ case x in\n  x) f ;;\nesac\nout",
            "f() {\n  a\n}\ncase x in\n  x) f ;;\nesac",
        ),
        ("console", "$ npm test\n> shop@1 test\nok", "npm test"),
        ("console", "me@box:~$ make\ncc -o a a.c", "make"),
        ("", "(venv) [root@box src]# make\nok", "make"),
        ("bash", "sh-5.1# chroot /host", "chroot /host"),
        ("console", "# systemctl reboot", "systemctl reboot"),
        ("console", "# list the pods\noc get pods", "# list the pods\noc get pods"),
        ("powershell", "PS C:\\> git status\nOn branch main", "git status"),
    ],
)
def test_prompts_and_continuation_lines(language, code, script):
    assert outline(f"1. One\n{sh(code, language)}") == [("One", script)]


@pytest.mark.parametrize("slip", ["```yaml\na: b", "<!-- later", "- " * 30 + "x"])
def test_a_slip_that_hides_commands_is_named_by_its_line(slip):
    assert [line for line, _ in read(f"# T\n## A\n{slip}\n\n## B\n{sh('b')}").doubts] == [3]


HEADINGS = ["# T", "## A", "### B", "## Rollback", "## Prerequisites", "Under\n---", "#### If it fails"]
PROSE = ["Words.", "Check that:", "It is set for now to\n1. Then go on.", "---", "| a |\n|---|"]
HIDDEN = ["> ```sh\n> hidden\n> ```", "<!--\n```sh\nhidden\n```\n-->", "````md\n```sh\nhidden\n```\n````"]
COMMANDS = ["```sh\nCOMMAND\n```", "~~~bash {name=x}\nCOMMAND\n~~~", "```console\n$ COMMAND\nout\n```"]


def item(parts):
    marker, inside = parts
    return f"{marker} Item\n\n" + textwrap.indent("\n\n".join(inside), "   " if marker[0].isdigit() else "  ")


CONTENT = st.recursive(
    st.sampled_from(PROSE + HIDDEN + COMMANDS * 3),
    lambda inner: st.tuples(st.sampled_from(["1.", "2)", "-", "- [ ]"]), st.lists(inner, max_size=3)).map(
        item
    ),
    max_leaves=6,
)


@settings(max_examples=300)
@given(st.lists(CONTENT | st.sampled_from(HEADINGS), max_size=12), st.sampled_from(["\n", "\r\n"]))
def test_each_shell_block_is_in_exactly_one_step_in_order(parts, line_end):
    numbers = itertools.count()
    body = re.sub("COMMAND", lambda _: f"echo {next(numbers)}", "\n\n".join(parts))
    found = steps(body.replace("\n", line_end))
    assert [block.script for step in found for block in step.blocks] == [
        f"echo {n}" for n in range(next(numbers))
    ]
    assert all(step.line <= block.line < block.end <= step.end for step in found for block in step.blocks)
    assert all(step.end < after.line for step, after in itertools.pairwise(found))


def test_a_text_that_is_too_long_for_steps_keeps_its_headings():
    body = "# One\n" + "- a\n" * 20_000 + "```\n# Code\n```\n## Two\n"
    assert (steps(body), headings(body)) == ([], [(0, 1, "One"), (20_004, 2, "Two")])
