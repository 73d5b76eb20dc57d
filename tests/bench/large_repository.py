"""An idle server, drift and `check` in a large repository: python -m tests.bench.large_repository PATH

It works on a scratch clone, with a memory anchored at one symbol in each of many folders. Linux only.
"""

import argparse
import itertools
import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from postil.anchors.code import Code
from postil.markdown.edit import compose
from postil.store.dependencies import is_dependency
from tests.bench import corpus
from tests.lsp.client import Editor
from tests.project import POSTIL, eventually

IDLE_SECONDS, DELETIONS = 20, 10


def anchor_memories(root, count):
    """Return each anchored file with its symbol: functions, and once they run out, keys in other folders."""
    code, chosen = Code(root, None), {}
    (root / ".postil").mkdir(exist_ok=True)
    paths = [path for path in code.files() if not is_dependency(path)]
    for kind, path in itertools.product(("function", "constant"), paths):
        if len(chosen) < count and (folder := os.path.dirname(path)) not in chosen:
            long = [each for each in code.symbols(path) if each.kind == kind and len(set(each.lines)) > 1]
            if long:
                chosen[folder] = root / path, long[0]
                fields = {"title": f"About {folder}", "anchors": [code.pin(f"{path}#{long[0].name}")]}
                (root / f".postil/m{len(chosen)}.md").write_text(compose(fields, "Mind this.\n"))
    corpus.git(root, "add", ".postil")
    corpus.git(root, "commit", "-qm", "Add memories")
    return list(chosen.values())


def delete(file, symbol):
    rows = file.read_text().split("\n")
    file.write_text("\n".join(rows[: symbol.lines[0] - 1] + rows[symbol.lines[1] :]))


def checks(root):
    """Return the seconds of a first check, and the median of five more."""
    times = []
    for _ in range(6):
        started = time.perf_counter()
        subprocess.run([*POSTIL, "check"], cwd=root, capture_output=True)
        times.append(time.perf_counter() - started)
    return times[0], statistics.median(times[1:])


def idle(editor):
    """Return the share of a core that the server and its children use, and its threads."""

    def seconds():
        fields = Path(f"/proc/{editor.process.pid}/stat").read_text().split()
        return sum(map(int, fields[13:17])) / os.sysconf("SC_CLK_TCK")

    def is_settled():
        before = seconds()
        time.sleep(2)
        return seconds() - before < 1

    # The commits are indexed once, which on a busy machine would pass for idling.
    eventually(lambda: "being indexed" not in str(editor.command("recall", query="any").get("notes")), 600)
    eventually(is_settled, 600)
    time.sleep(5)
    before = seconds()
    time.sleep(IDLE_SECONDS)
    return (seconds() - before) / IDLE_SECONDS, len(os.listdir(f"/proc/{editor.process.pid}/task"))


def shown(editor, file, symbol):
    """Delete a symbol, and return the seconds until the editor is told and finds one more memory in doubt."""
    told, before = editor.heard["postil/changed"], editor.command("status")["doubtful"]
    told.clear()
    delete(file, symbol)
    started = time.perf_counter()
    eventually(lambda: told and told.pop() and editor.command("status")["doubtful"] > before, 120)
    return time.perf_counter() - started


def measure(root, anchored):
    print(f"{len(anchored)} memories in as many folders")
    _, plain = checks(root)
    delete(*anchored[0])
    corpus.git(root, "commit", "-qam", "Delete a function")
    first, repeated = checks(root)
    print(
        f"check: {plain:.2f} s; with a missing anchor {first:.2f} s, then {repeated:.2f} s ({repeated / plain:.2f}x)"
    )
    with Editor(root) as editor:
        eventually(lambda: editor.command("status")["doubtful"] == 1, 600)
        share, threads = idle(editor)
        print(f"Idle server: {share:.1%} of a core, {threads} threads")
        # Each deletion starts a search for the code, which is under way when the next is made.
        waits = [shown(editor, *each) for each in random.Random(1).sample(anchored[1:], DELETIONS)]
        print(f"Drift shows after {statistics.median(waits):.2f} s, and at worst {max(waits):.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--memories", type=int, default=600)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(POSTIL_HOME=f"{scratch}/home", POSTIL_CACHE=f"{scratch}/cache")
        root = Path(scratch).resolve() / "clone"
        corpus.git(scratch, "clone", "-q", "--shared", arguments.repository.resolve(), root)
        measure(root, anchor_memories(root, arguments.memories))


if __name__ == "__main__":
    main()
