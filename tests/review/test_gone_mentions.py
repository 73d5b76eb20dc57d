"""`mention-gone`: only for code that existed when the line was written."""

import pytest

from postil.anchors.checkout import Checkout
from tests.project import Project

RULES = """\
# Rules

Tokens live in `src/auth/tokens.py`.
Call `parse_header()` first.
See [the store](src/store.py), and `src/jobs/`.
Name a file `src/example.py`, and a function `do_something`.
"""
BODY = "    words = text.split(',')\n    return [word.strip().lower() for word in words if word]\n"


@pytest.fixture
def rules(project):
    project.write("src/auth/tokens.py", "LIFETIME = 3600\n")
    project.write("src/http.py", f"def parse_header(text):\n{BODY}")
    project.write("src/store.py", "rows = []\n")
    project.write("src/jobs/mail.py", "queue = 'mail'\n")
    project.write("AGENTS.md", RULES)
    project.commit()
    return project


def notices(project, base=None):
    return {each.line: each.message for each in project.open().review.check(base).notices}


def test_gone_and_moved_code_is_noticed_and_fails_nothing(rules):
    assert not notices(rules)
    rules.git("mv", "src/auth", "src/login")
    rules.git("mv", "src/jobs", "src/tasks")
    rules.write("src/http.py", f"# Was parse_header\ndef read_header(text):\n{BODY}")
    rules.commit()
    found = notices(rules)
    assert found.keys() == {3, 4, 5}
    assert "is now src/login/tokens.py" in found[3] and "is now src/http.py#read_header" in found[4]
    assert "is now src/tasks/" in found[5]
    (rules.root / "src/store.py").unlink()
    reply = rules.json("check", "--strict")
    assert reply["problems"] == [] and len(reply["notices"]) == 4
    assert {(row["code"], row["path"]) for row in reply["notices"]} == {("mention-gone", "AGENTS.md")}
    assert "::notice file=AGENTS.md,line=3" in rules.run("check", "--format", "github").stdout


def test_what_was_gone_already_or_is_generated_now_is_not(rules):
    rules.git("rm", "-q", "src/auth/tokens.py", "src/store.py")
    rules.write(".gitignore", "store.py\n")
    rules.write("AGENTS.md", RULES.replace("Tokens live in", "We have removed"))
    rules.write("src/http.py", "from email import parse_header\n")
    rules.commit()
    assert not notices(rules)


def test_a_library_is_not_the_folder_that_held_its_licence(project):
    project.write("licences/example.com/acme/kit/LICENSE", "Free.")
    project.write("AGENTS.md", "Move away from `acme/kit`.")
    project.commit()
    project.git("rm", "-rq", "licences")
    assert not notices(project)


@pytest.mark.parametrize("kind", ["incident", "decision", "plan", "checkpoint", "lesson"])
def test_records_of_their_time_get_none(project, kind):
    project.write("old.py", "x = 1\n")
    project.memory("note", "It is in `old.py`.", kind=kind)
    project.memory("retired", "It is in `old.py`.", status="obsolete")
    project.commit()
    (project.root / "old.py").unlink()
    assert list(notices(project)) == ([4] if kind == "lesson" else [])


def test_with_a_base_only_what_the_branch_removed(rules):
    rules.git("rm", "-q", "src/store.py")
    base = rules.commit()
    rules.git("rm", "-q", "src/auth/tokens.py", "src/http.py")
    rules.write("AGENTS.md", f"{RULES}We have removed `src/http.py`.\n")
    rules.commit()
    assert notices(rules, base).keys() == {3, 4}


def test_a_clone_that_cannot_tell_says_nothing(rules, tmp_path):
    rules.commit("Later")
    rules.git("rm", "-q", "src/auth/tokens.py")
    rules.commit()
    rules.git("clone", "-q", "--depth=2", rules.root.as_uri(), str(tmp_path / "clone"))
    with Project(tmp_path / "clone") as clone:
        assert notices(rules) and not notices(clone)


def test_every_one_of_many_gone_names_is_noticed(project):
    names = [f"old_step{number:03}" for number in range(210)]
    project.write("early.py", "".join(f"def {name}():\n    pass\n" for name in names[:-1]))
    project.write("late.py", f"def {names[-1]}():\n    pass\n")
    project.write("AGENTS.md", "".join(f"Call `{name}`.\n" for name in names))
    project.commit()
    project.git("rm", "-q", "early.py", "late.py")
    assert [*notices(project)] == [*range(1, 211)]


def test_a_later_check_reads_only_changed_code_and_follows_a_name_going_and_returning(rules, monkeypatch):
    read, real = [], Checkout.read
    monkeypatch.setattr(Checkout, "read", lambda self, path: read.append(path) or real(self, path))
    assert not notices(rules)
    rules.write("src/store.py", "rows = [1]\n")
    read.clear()
    assert (notices(rules), read) == ({}, ["src/store.py"])
    rules.write("src/http.py", "LIMIT = 1\n")
    assert [*notices(rules)] == [4]
    rules.write("src/store.py", "parse_header = None\n")
    assert not notices(rules)
