"""History's speed, and how often a question finds its commit.

    python -m tests.bench.history REPOSITORY [--questions FILE] [--memories N]

The repository is only read. Each line of FILE is a commit's hash and a question, or `-` and a question
about something else. The keystrokes also search 10,000 memories, made of the commits' own messages.
"""

import argparse
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.lsp.client import Editor
from tests.project import POSTIL, Project, eventually


def process(root, *arguments):
    """Run a command, and return its seconds on the clock and on the processor, and its peak in MB."""
    started = time.perf_counter()
    child = subprocess.Popen(
        [*POSTIL, *arguments], cwd=root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    usage = os.wait4(child.pid, 0)[2]
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes


def show(label, measured):
    print(f"{label}: {measured[0]:.2f} s, {measured[1]:.2f} s of processor, {measured[2]:.0f} MB", flush=True)


def indexing(project):
    print(project.git("rev-list", "--count", "HEAD"), "commits")
    show("The first index", process(project.root, "recall", "--history", "timeout"))
    project.git("commit", "--allow-empty", "-m", "Wait longer\n\nThe timeout was too short.")
    show("A recall after a new commit", process(project.root, "recall", "timeout"))
    show("Suggestions", process(project.root, "suggest"))


def commands(project, label):
    on, off = [], []
    for _ in range(15):
        for samples, setting in ((on, "true"), (off, "false")):
            project.write(".postil/config.toml", f"history = {setting}")
            samples.append(process(project.root, "recall", "why does the timeout close the connection")[1])
    project.write(".postil/config.toml", "")
    on, off = min(on) * 1000, min(off) * 1000
    print(
        f"A recall {label}: {on:.0f} ms of processor with history, {off:.0f} ms without: {on / off:.2f} times"
    )


def why(project, count=20):
    chance = random.Random(1)
    sources = [
        each for each in project.git("ls-files").split("\n") if each.endswith((".c", ".go", ".rs", ".py"))
    ]
    weights = [(project.root / each).stat().st_size for each in sources]
    workspace, clock, processor, answered = project.open(), [], [], 0
    for path in chance.choices(sources, weights, k=count):
        line = chance.randint(1, len((project.root / path).read_bytes().splitlines()))
        before, started = _processor_seconds(), time.perf_counter()
        answered += bool(workspace.recall(at=f"{path}:{line}", history=True).history)
        clock.append(time.perf_counter() - started)
        processor.append(_processor_seconds() - before)
    for label, samples in (("on the clock", clock), ("of processor", processor)):
        print(
            f"Why is this here: median {statistics.median(samples):.2f} s, worst {max(samples):.2f} s {label}"
        )
    print(f"{answered} of {count} random lines had an answer", flush=True)


def _processor_seconds():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def keystrokes(project, texts, queries):
    for number, text in enumerate(texts):
        project.memory(f"{number % 100}/{number}", text)
    with Editor(project.root) as editor:
        eventually(lambda: not editor.command("status")["indexing"], 300)
        samples = {True: [], False: []}
        for number, text in enumerate(each[:end] for each in queries for end in range(1, len(each) + 1)):
            for commits in (True, False) if number % 2 else (False, True):
                started = time.perf_counter()
                editor.command("recall", query=text, limit=40, budget=0, offers=True, commits=commits)
                samples[commits].append(time.perf_counter() - started)
    on, off = (statistics.median(samples[each]) * 1000 for each in (True, False))
    print(
        f"A keystroke among {len(texts):,} memories: {on:.1f} ms with history, {off:.1f} ms without: {on / off:.2f} times"
    )


def relevance(project, questions):
    workspace, found, noise = project.open(), [], []
    for wanted, question in questions:
        shown = workspace.recall(question, commits=True).history or ()
        if wanted == "-":
            noise.append(bool(shown))
        else:
            found.append(any(each.hash.startswith(wanted) for each in shown))
    print(f"{sum(found)} of {len(found)} questions found their commit among those shown")
    print(f"{sum(noise)} of {len(noise)} unrelated questions got a commit", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--questions", type=Path)
    parser.add_argument("--memories", type=int, default=10_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"POSTIL_HOME": f"{scratch}/home", "POSTIL_CACHE": f"{scratch}/cache"}
        os.environ |= {
            f"GIT_{who}_{what}": "bench" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
        }
        subprocess.run(["git", "clone", "-q", "--shared", given.repository, f"{scratch}/clone"], check=True)
        with Project(Path(scratch, "clone")) as project:
            indexing(project)
            commands(project, "with no memories")
            why(project)
            if given.questions:
                relevance(project, [row.split(" ", 1) for row in given.questions.read_text().splitlines()])
            messages = project.git("log", f"-{given.memories}", "--format=%B%x00").split("\0")[:-1]
            titles = project.git("log", "-2000", "--format=%s").split("\n")
            keystrokes(
                project,
                messages,
                [each[:40] for each in random.Random(1).sample(titles, min(60, len(titles)))],
            )
            commands(project, f"among {len(messages):,} memories")


if __name__ == "__main__":
    main()
