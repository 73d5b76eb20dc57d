"""How long `tidy` takes as a store grows: `python -m tests.bench.tidy FOLDER [COUNT...]`.

FOLDER holds real Markdown. One memory in 50 is made a near-duplicate of another, and all are old.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.bench import corpus
from tests.project import POSTIL


def texts(folder, count):
    """Each is halves of two passages, so that a small corpus does not fill a large store with copies."""
    chance, passages, found = random.Random(4), corpus.passages(folder), []
    for number in range(count):
        (title, first), (_, second) = chance.sample(passages, 2)
        text = title, first[: len(first) // 2] + second[len(second) // 2 :]
        found.append((found[-7][0], f"{found[-7][1]} Noted again.") if number % 50 == 20 else text)
    return found


def timed(root, environment):
    """Return the seconds by the clock and of the processor, and the groups."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    output = subprocess.check_output([*POSTIL, "tidy", "--json"], cwd=root, env=environment)
    seconds, after = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return seconds, sum(after[:2]) - sum(before[:2]), json.loads(output)["groups"]


def main(folder, *counts):
    for count in map(int, counts or (1000, 10_000)):
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch, "store")
            corpus.lay_out(root, texts(Path(folder), count), count)
            environment = os.environ | {"POSTIL_HOME": f"{scratch}/home", "POSTIL_CACHE": f"{scratch}/cache"}
            cold = timed(root, environment)
            seconds, processor, groups = min(
                (timed(root, environment) for _ in range(2)), key=lambda run: run[1]
            )
            pairs = [
                {row["id"] for row in each["memories"]} for each in groups if each["reason"] == "duplicate"
            ]
            planted = [{f"m{number}", f"m{number - 7}"} for number in range(20, count, 50)]
            found = sum(any(each <= pair for pair in pairs) for each in planted)
            print(
                f"{count:,} memories: {seconds:.2f} s, {processor:.2f} s of processor; with the first index "
                f"{cold[0]:.2f} s and {cold[1]:.2f} s. {len(groups):,} groups; {found} of {len(planted)} planted pairs."
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
