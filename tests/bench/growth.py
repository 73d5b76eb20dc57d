"""Whether ten times the links, mentions, statements or renames cost about ten times as much.

python -m tests.bench.growth [CASE...]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from tests.project import Project

CASES = {}


def case(prepare):
    """A case lays out `count` of something, and returns the work to time."""
    CASES[prepare.__name__] = prepare
    return prepare


def rows(pattern, count):
    return "".join(pattern.replace("N", str(number)) + "\n" for number in range(count))


def notes(project, count, body="Text N.", folder="notes"):
    for number in range(count):
        project.memory(f"{folder}/n{number}", body.replace("N", str(number)))


@case
def links_to_memories(project, count):
    notes(project, count)
    project.memory("hub", rows("- [[nN]] and [it](notes/nN.md)", count))
    return project.open().review.check


@case
def dead_links(project, count):
    notes(project, count)
    project.memory("hub", rows("- [[goneN]] and [it](notes/goneN.md)", count))
    project.commit()
    return project.open().review.check


@case
def links_to_headings(project, count):
    project.memory("hub", rows("## Part N\n\nSee [[#Part N]].\n", count))
    return project.open().review.check


@case
def links_to_dead_headings(project, count):
    project.memory("hub", rows("## Part N\n\nSee [[#Port N]].\n", count))
    return project.open().review.check


@case
def links_to_code(project, count):
    project.write("a.py", rows("def stepN():\n    return N\n", count))
    project.memory("hub", rows("- [it](../a.py#stepN), [line](../a.py#LN), [no](../a.py#stopN)", count))
    return project.open().review.check


@case
def links_to_namesakes(project, count):
    for number in range(count):
        project.memory("dN/index".replace("N", str(number)), f"[up](../d{number // 2}/index.md) [[d0/index]]")
    return project.open().review.check


@case
def gone_mentions(project, count):
    project.write("a.py", rows("def old_stepN():\n    return N\n", count))
    project.memory("hub", rows("Call `old_stepN`, as `lib/partN.py` does.\n", count))
    for number in range(count):
        project.write(f"lib/part{number}.py", f"LIMIT = {number}\n")
    project.commit()
    project.write("a.py", rows("def new_stepN():\n    return N\n", count))
    project.git("rm", "-rq", "lib")
    return project.open().review.check


@case
def mentions_at_a_file(project, count):
    project.write("a.py", rows("def first_stepN():\n    return N\n", count))
    notes(project, count, "Call `first_stepN` in `a.py`.")
    workspace = project.open()
    workspace.recall("call")
    return lambda: workspace.recall(at="a.py")


def pinned(project, count, line):
    project.write("a.py", "def run(rows):\n" + rows(line, count))
    project.commit()
    workspace = project.open()
    workspace.remember("Mind this", anchors=f"a.py:{count // 2}")
    return workspace


@case
def pinning_a_statement(project, count):
    return lambda: pinned(project, count, "    total = add(rows, N)")


@case
def pinning_one_of_equal_statements(project, count):
    return lambda: pinned(project, count, "    total = add(rows, 1)")


@case
def edited_statements(project, count):
    workspace = pinned(project, count, "    total = add(rows, N)")
    project.write("a.py", "def run(rows):\n" + rows("    total = add(rows, N, True)", count))
    return workspace.review.check


@case
def one_of_equal_statements_deleted(project, count):
    workspace = pinned(project, count, "    total = add(rows, 1)")
    project.write("a.py", "def run(rows):\n" + rows("    total = add(rows, 1)", count - 1))
    return workspace.review.check


@case
def symbols_of_a_file(project, count):
    project.write("a.py", rows("def stepN():\n    return N\n", count))
    project.memory("hub", "Text", anchors=[f"a.py#step{number}" for number in range(count)])
    return lambda: project.open().review.check(fix=True)


@case
def renaming_a_memory(project, count):
    hub = project.memory("hub", "Text")
    notes(project, count, "See [[hub]] and [it](../hub.md).")
    workspace = project.open()
    workspace.recall("text")
    return lambda: workspace.drafts.move({str(hub): str(hub.with_stem("centre"))}, {})


@case
def renaming_a_heading(project, count):
    project.memory("hub", rows("## Part N\n", count))
    project.memory("user", rows("See [[hub#Part 1]] and [[hub#Part N]].\n", count))
    workspace = project.open()
    hub = workspace.library.find("hub")
    return lambda: workspace.drafts.renamer(hub, {}).rename_heading("Part 1", "First")


@case
def moving_a_folder(project, count):
    notes(project, count, "Text N. See [the hub](../hub.md).")
    project.memory("hub", rows("- [it](notes/nN.md)", count))
    workspace, top = project.open(), project.root / ".postil"
    workspace.recall("text")
    return lambda: workspace.drafts.move({str(top / "notes"): str(top / "old/notes")}, {})


@case
def mending_links_after_git_mv(project, count):
    notes(project, count)
    project.memory("hub", rows("- [it](notes/nN.md)", count))
    project.commit()
    project.git("mv", ".postil/notes", ".postil/old")
    return lambda: project.open().review.check(fix=True)


def seconds(folder, prepare, count):
    with Project(folder) as project:
        work = prepare(project, count)
        started = sum(os.times()[2:4]) + time.process_time()
        work()
        return sum(os.times()[2:4]) + time.process_time() - started


def main(*names):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(POSTIL_HOME=f"{scratch}/home", POSTIL_CACHE=f"{scratch}/cache")
        for role in ("AUTHOR", "COMMITTER"):
            os.environ.update({f"GIT_{role}_NAME": "Bench", f"GIT_{role}_EMAIL": "bench@example.invalid"})
        for name in names or CASES:
            # The first run pays for the imports.
            _, few, many = (seconds(Path(scratch, f"{name}{n}"), CASES[name], n) for n in (30, 100, 1000))
            print(f"{name}: {few:.2f} s for 100, {many:.2f} s for 1,000 ({many / few:.0f}x)", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
