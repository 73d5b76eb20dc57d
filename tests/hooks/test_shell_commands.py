import pytest
from hypothesis import given
from hypothesis import strategies as st

from postil.hooks import events
from postil.hooks.agents import AGENTS
from postil.hooks.shell_commands import call_of
from postil.model.tool_call import LAST_LINE as END


@pytest.mark.parametrize(
    ("command", "reads"),
    [
        ("cat a.py", [("a.py", 1, END)]),
        ("cat -n a.py 'src/b c.py' gone.py", [("a.py", 1, END), ("src/b c.py", 1, END)]),
        ("sed -n '10,20p;31p' a.py", [("a.py", 10, 20), ("a.py", 31, 31)]),
        ("sed -n '5,+3p' a.py && sed -n '9,$p' a.py", [("a.py", 5, 8), ("a.py", 9, END)]),
        ("nl -ba a.py | sed -n '3,4p'", [("a.py", 3, 4)]),
        (
            "head -n 5 a.py\ntail -20 a.py; tail -n +7 a.py",
            [("a.py", 1, 5), ("a.py", -20, END), ("a.py", 7, END)],
        ),
        ("awk 'NR>=4 && NR<=6' a.py", [("a.py", 4, 6)]),
        ("""bash -lc "cd src && cat 'b c.py'" """, [("src/b c.py", 1, END)]),
        ("cat a.py 2>/dev/null", [("a.py", 1, END)]),
        ("cat a.py | wc -l", []),
        ("sed -n '/needle/p' a.py", []),
        ("grep cat a.py", []),
        ("cat > a.py <<'END'\ncat a.py\nEND", []),
        ("cat 'a.py", []),
    ],
)
def test_reads(project, command, reads):
    project.write("a.py", "")
    project.write("src/b c.py", "")
    found = call_of(command, str(project.root), "").reads
    assert [(each.file.removeprefix(f"{project.root}/"), each.first, each.last) for each in found] == reads


@pytest.mark.parametrize(
    "command",
    [
        "sed -i.bak 's/a/b/' a.py",
        "echo x >> a.py",
        "cat > a.py <<END\nit's\nEND",
        "rm -f a.py",
        "apply_patch <<'END'\n*** Begin Patch\n*** Delete File: a.py\n*** End Patch\nEND",
        "git apply <<END\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a\n+b\nEND",
    ],
)
def test_edits(command):
    assert "/shop/a.py" in [each.file for each in call_of(command, "/shop", "").edits]


@pytest.mark.parametrize(
    ("command", "counts"),
    [
        ("pytest | tail -5", True),
        ("cat a.py", False),
        ("rg Error | head", False),
        ("git diff", False),
        ("git push", True),
    ],
)
def test_an_error_that_a_file_only_quotes_does_not_count(command, counts):
    assert bool(call_of(command, "/shop", "ValueError: no").output) == counts


KEYS = "command file_path path edits structuredPatch lines file view_range offset limit error stdout input"
VALUES = st.recursive(
    st.none() | st.integers() | st.text("cat sed-n|;'\"<>\n1,p*@+", max_size=20),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3)
    ),
)


@given(st.sampled_from(["Read", "Edit", "Bash"]), VALUES, VALUES)
def test_any_event_is_translated_or_refused(tool, given, result):
    event = {
        "hook_event_name": "PostToolUse",
        "tool_name": tool,
        "tool_input": given,
        "tool_response": result,
    }
    try:
        call = events.tool_call(AGENTS["claude"], event)
    except ValueError as error:
        assert "names no file" in str(error)
    else:
        assert all(each.file.startswith("/") for each in (*call.reads, *call.edits))
