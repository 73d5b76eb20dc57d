"""Prose that names code comes up at that code, after the anchored memories."""

import pytest

from postil.markdown.mentions import mentions

TOKENS = """\
class TokenStore:
    def refresh(self, token):
        return token

    def close(self):
        pass


def parse_header(text):
    return text
"""


@pytest.fixture
def code(project):
    project.write("src/auth/tokens.py", TOKENS)
    project.write("src/auth/util.py", "def shared_helper():\n    pass\n")
    project.write("src/web/util.py", "def shared_helper():\n    pass\n")
    return project


def at(project, place):
    return [(hit.memory.id, hit.mentioned) for hit in project.open().recall(at=place).memories]


@pytest.mark.parametrize(
    ("said", "place", "found"),
    [
        ("`src/auth/tokens.py`", "src/auth/tokens.py", True),
        ("`src/auth/tokens.py:3`", "src/auth/tokens.py:9", True),
        ("`tokens.py`", "src/auth/tokens.py", True),
        ("`auth/util.py`", "src/auth/util.py", True),
        ("`auth/util.py`", "src/web/util.py", False),
        ("`util.py`", "src/auth/util.py", False),
        ("`lib/tokens.py`", "src/auth/tokens.py", False),
        ("[the store](../src/auth/tokens.py#L2)", "src/auth/tokens.py", True),
        ("[the store](https://example.com/src/auth/tokens.py)", "src/auth/tokens.py", False),
        ("`TokenStore`", "src/auth/tokens.py:3", True),
        ("`TokenStore.close()`", "src/auth/tokens.py:6", True),
        ("`TokenStore.close()`", "src/auth/tokens.py:3", False),
        ("`tokens.parse_header`", "src/auth/tokens.py", True),
        ("`email.parse_header`", "src/auth/tokens.py", False),
        ("`close`", "src/auth/tokens.py:6", False),
        ("`shared_helper`", "src/auth/util.py", False),
        ("\n```\n`tokens.py`\n```\n", "src/auth/tokens.py", False),
    ],
)
def test_a_mention_means_exactly_one_file_or_symbol(code, said, place, found):
    code.memory("rule", f"# A rule\n\nMind {said} here.")
    assert at(code, place) == ([("rule", True)] if found else [])


def test_mentions_follow_anchored_memories_and_show_their_paragraph(code):
    code.write(
        "AGENTS.md",
        """
        # Rules

        Run the tests.

        - Format everything.
        - Never log what
          `src/auth/tokens.py` returns.
        - Be brief.
        """,
    )
    code.memory("wide", "About all the code.", anchors='["src/**/*.py"]')
    code.memory("symbol", "`TokenStore` is shared by threads.")
    code.memory("both", "`tokens.py` is old.", anchors="[src/auth/tokens.py]")
    hits = code.open().recall(at="src/auth/tokens.py:1").memories
    assert [hit.mentioned for hit in hits] == [False, False, True, True]
    assert [hit.memory.id for hit in hits[:3]] == ["both", "wide", "symbol"]
    assert hits[3].snippet == "Never log what `src/auth/tokens.py` returns."
    assert hits[3].to_json()["mentioned"] is True and "mentioned" not in hits[0].to_json()
    assert {mark.hit.memory.id for mark in code.open().margin.marks("src/auth/tokens.py")} == {"both", "wide"}


def test_commands_and_phrases_are_no_mentions():
    assert not mentions("Run `make test`, `--flag`, `a + b`, `1.2.3` or `./`, and see [a](#b).")
