"""How long refusals take, and how cost grows with input below the limits, under a 1 GB memory cap.

python -m tests.bench.limits [WORD]

With a WORD, only the cases whose names hold it are run.
"""

import contextlib
import itertools
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from postil import PostilError
from postil.markdown.edit import edit_spans
from tests.faults import hostile
from tests.hooks.events import Claude
from tests.project import POSTIL, Project
from tests.teams.person import Person
from tests.teams.team import TeamRepository

_NUMBERS = itertools.count()


def spent():
    """Return the processor time of this process and of those that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds(base, case, size=0):
    """Time the call that a case returns, once it has prepared a workspace."""
    with Project(base / str(next(_NUMBERS)) / "shop") as project:
        call, started = case(project, size), spent()
        with contextlib.suppress(PostilError):
            call()
        return spent() - started


def read(project):
    """Index, search and check a workspace, and read the steps of its one input."""
    project.write("a" * 200, "")
    workspace = project.open()
    workspace.recall("zeppelin a", full=True)
    workspace.recall(at="a" * 200)
    workspace.review.check()
    workspace.runs.get("input")


def memory(text):
    def case(project, size):
        project.write(".postil/playbooks/input.md", (text(size) if size else text()).encode())
        return lambda: read(project)

    return case


def playbook(text):
    """Go on from the last step, prepare its command and finish the run."""

    def case(project, size):
        project.write(".postil/playbooks/input.md", text(size))
        runs = project.open().runs

        def call():
            last = len(runs.get("input").steps)
            runs.start("input", first=last)
            runs.prepare("input", last)
            runs.mark("input", last, "done").to_json()

        return call

    return case


def run_log(project, size):
    project.write(".postil/playbooks/input.md", "1. One\n2. Two\n")
    runs = project.open().runs
    run = runs.start("input")
    for number in range(size):
        runs.mark(run, 1, ("done", "pending")[number % 2])
    return lambda: runs.log("input").markdown()


def hook(event):
    def case(project, size):
        project.write("a.py", "def f():\n    return 1\n" * 50)
        project.open().remember("Keep it pure", anchors="a.py#f")
        sent = json.dumps(event(size) | {"cwd": str(project.root)}).encode()
        return lambda: subprocess.run(
            [*POSTIL, "hook", "--for", "claude"], input=sent, capture_output=True, timeout=100
        )

    return case


def shell(command):
    return lambda size: Claude.fail("x") | {"tool_input": {"command": command(size)}}


def draft(lines):
    """Propose a draft of a file whose every second line the team has changed meanwhile."""

    def case(project, size):
        team = TeamRepository(project.root.parent / "team")
        team.publish("input", "".join(lines(size, "old", "old")))
        ana = Person(project.root.parent / "ana", team)
        ana.file("input").write_text("".join(lines(size, "mine", "old")))
        team.publish("input", "".join(lines(size, "old", "theirs")))
        ana.sync()
        return lambda: ana.teams.promote("input", "team")

    return case


def rewritten_links(_, size):
    data = b"[[a]] and\r\n" * size
    return lambda: edit_spans(data, [(at * 10 + 2, at * 10 + 3, "bb") for at in range(size)])


def special(project, _):
    project.memory("plain", "Text")
    hostile.special_files(project.root / ".postil")
    return lambda: read(project)


def repeated(pattern, opening="", closing=""):
    """Make texts of a given size, from a pattern in which `{0}` is a running number."""
    return lambda size: (
        opening + "".join(map(pattern.format, range(size // len(pattern.format(99999))))) + closing
    )


REFUSED = {
    **{name: memory(text) for name, text in hostile.REFUSED.items()},
    "pipes and loops": special,
    "playbook": playbook(lambda _: "1. a\n" * 30_000),
    "hook event": hook(lambda _: Claude.fail("x" * 17 * 2**20)),
}
FENCE = "```sh\n", "\n```\n"
GROWING = {
    **{name: (4_800_000, memory(text)) for name, text in hostile.SHAPES.items()},
    "links: dead": (480_000, memory(repeated("[[n{0}]] "))),
    "links: references": (480_000, memory(repeated("[a][n{0}]\n\n[n{0}]: input.md\n"))),
    "links: headings": (480_000, memory(repeated("# H{0}\n[[#H{0}]]\n"))),
    "links: dead headings": (480_000, memory(repeated("# H{0}\n[[#G{0}]]\n"))),
    "links: one among lists": (4_800_000, memory(repeated("- a\n", "# H\n[[#H]]\n"))),
    "links: unclosed": (4_800_000, memory(repeated("[a](<b [c](d ", "[[a]]"))),
    "links: HTML": (4_800_000, memory(repeated("<a href=<code><!-", "[[a]]"))),
    "links: mentions": (480_000, memory(repeated("`a{0}/b.py` `f{0}()`\n"))),
    "links: rewritten": (400_000, rewritten_links),
    "run: steps": (90_000, playbook(repeated("1. a\n```sh\necho {0}\n```\n"))),
    "run: headings": (90_000, playbook(repeated("## a\n```sh\nA{0}=1\n```\n"))),
    "run: blocks of one step": (90_000, playbook(repeated("```sh\necho {0}\n```\n", "1. a\n"))),
    "run: unclosed fences": (90_000, playbook(repeated("1. a\n   ```sh\n"))),
    "run: nested script": (480_000, playbook(repeated('$(("`', *FENCE))),
    "run: here-documents": (480_000, playbook(repeated("<<a ", *FENCE))),
    "run: variables": (480_000, playbook(repeated("A{0}=$B{0}; ", *FENCE))),
    "run: spaces": (480_000, playbook(repeated(" ", "1. a\n```console\n$ a <<", "-\n```\n"))),
    "run: log": (2_000, run_log),
    "hook: output": (15_000_000, hook(lambda size: Claude.fail(repeated("a.b:1: error: {0}\n")(size)))),
    "hook: here-documents": (15_000_000, hook(shell(repeated("<<a ")))),
    "hook: reads": (
        9_900,
        hook(shell(lambda size: f"sed -n '{'1p;' * (size // 6)}' {'a.py ' * (size // 10)}")),
    ),
    "hook: patch of files": (14_000_000, hook(shell(repeated("+++ b/{0}\n", "git apply <<E\n")))),
    "hook: patch of hunks": (
        10_000_000,
        hook(shell(repeated("@@\n-a\n+b\n", "git apply <<E\n+++ b/a.py\n"))),
    ),
    "hook: edits": (
        100_000,
        hook(
            lambda size: (
                Claude.edit("a.py", "a", "b")
                | {
                    "tool_input": {
                        "path": "a.py",
                        "edits": [{}] * size,
                        **dict.fromkeys(map(str, range(size))),
                    }
                }
            )
        ),
    ),
    "draft: 1,000 lines": (500, draft(lambda size, a, b: (f"{a} a{n}\n{b} b{n}\n" for n in range(size)))),
    "draft: like lines": (330, draft(lambda size, a, b: (f"{a} a\n{b} b\n\n" for _ in range(size)))),
    "draft: 40,000 lines": (20_000, draft(lambda size, a, b: (f"{a} a{n}\n{b} b{n}\n" for n in range(size)))),
}
"""Each case with its larger size."""


def main():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    word = "".join(sys.argv[1:])
    with tempfile.TemporaryDirectory() as temporary:
        base = Path(temporary)
        os.environ.update(POSTIL_HOME=f"{base}/home", POSTIL_CACHE=f"{base}/cache")
        seconds(base, memory(lambda: "1. Step"))  # This does the imports.
        for name, case in REFUSED.items():
            if word in f"refused: {name}":
                print(f"refused: {name:20} {seconds(base, case):6.2f} s", flush=True)
        for name, (size, case) in GROWING.items():
            if word in name:
                small, large = (seconds(base, case, each) for each in (size // 10, size))
                print(
                    f"{name:29} {small:6.2f} s, and ten times the size {large:6.2f} s: {large / small:4.1f}x",
                    flush=True,
                )


if __name__ == "__main__":
    main()
