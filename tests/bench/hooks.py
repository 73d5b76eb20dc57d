"""What an agent's hook costs beside a whole `postil recall`: python -m tests.bench.hooks CORPUS"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.bench import corpus
from tests.hooks.events import Claude
from tests.hooks.shop import KNOWN_ERROR, OTHER_ERROR
from tests.project import POSTIL


def measure(root, texts, runs):
    """The cases take turns, so that a busy moment falls on all alike."""
    plain = root / "src/plain.py"
    plain.write_text("".join(f"def plain_{n}(amount):\n    return amount + {n}\n" for n in range(100)))
    (root / ".postil/config.toml").write_text("format = 1\n")
    (root / ".postil/locked.md").write_text("---\nsymptoms: the ledger is locked by job 17\n---\nWait.\n")
    cases = {
        "silent: a command that succeeded": (Claude.fail("12 passed"), False),
        "silent: a read of code with no memory": (Claude.read(plain), False),
        "silent: an edit of it": (Claude.edit(plain, "amount + 7", "amount + 8"), False),
        "silent: an error that nothing explains": (Claude.fail(OTHER_ERROR), False),
        "speaks: a read": (Claude.read(root / "src/part_1.py"), True),
        "speaks: a known error": (Claude.fail(KNOWN_ERROR), True),
    }
    times = {name: [] for name in ("recall", *cases)}

    def timed(name, *arguments, sent=""):
        started = time.perf_counter()
        printed = subprocess.check_output([*POSTIL, *arguments], cwd=root, input=sent, text=True)
        times[name].append(time.perf_counter() - started)
        return printed

    for run, query in enumerate(corpus.queries(texts, runs + 1)):
        timed("recall", "recall", query)
        for name, (event, speaks) in cases.items():
            sent = json.dumps(event | {"session_id": f"{run} {name}", "cwd": str(root)})
            assert bool(timed(name, "hook", "--for", "claude", sent=sent)) == speaks, name
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of Markdown to cut the memories from")
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=15)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(POSTIL_HOME=f"{scratch}/home", POSTIL_CACHE=f"{scratch}/cache")
        texts, root = corpus.passages(arguments.corpus), Path(scratch).resolve() / "work"
        corpus.lay_out(root, texts, arguments.memories)
        medians = measure(root, texts, arguments.runs)
    for name, median in medians.items():
        print(f"{name:42}{median * 1000:6.0f} ms {median / medians['recall']:5.2f} of a recall")


if __name__ == "__main__":
    main()
