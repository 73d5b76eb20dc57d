"""`postil check` on 1,000 anchors in 300 files, and hovers on a file of 5,000 lines.

python -m tests.bench.anchors
"""

import os
import random
import re
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from postil.anchors.code import Code
from tests.project import Project

FILES, ANCHORS, METHODS, BIG_LINES = 300, 1000, 20, 5000
METHOD = '''
    def {name}(self, rows, limit={number}):
        """Adds up what is due."""
        total = 0
        for row in rows[:limit]:
            if row.state in ("open", "late") and row.amount > {number}:
                total += row.amount * (1 + self.rate)  # Before tax.
            else:
                self.skipped.append({{"id": row.id, "why": f"{{row.state}} at {{limit}}"}})
        return total + self.{previous}(rows[limit:])
'''
CALLER = """
def report_{number}(ledger: Ledger{number}, other, rows):
    fresh = Ledger{number}()
    return ledger.settle_{number}_1(rows) + fresh.settle_{number}_2(rows) + other.settle_{number}_0(rows)
"""


def ledger(number, methods):
    names = [f"settle_{number}_{each}" for each in range(methods)]
    bodies = (
        METHOD.format(name=name, previous=names[each - 1], number=each) for each, name in enumerate(names)
    )
    return f"class Ledger{number}:{''.join(bodies)}"


def build(project):
    for number in range(FILES - 1):
        project.write(f"shop/part{number % 20}/ledger{number}.py", ledger(number, METHODS))
    imports = "".join(f"from shop.part{each % 20}.ledger{each} import Ledger{each}\n" for each in range(200))
    big = imports + "".join(CALLER.format(number=each) for each in range(200))
    big += ledger(FILES, (BIG_LINES - big.count("\n")) // METHOD.count("\n"))
    project.write("shop/big.py", big)
    places = [f"shop/big.py#settle_{FILES}_{each}" for each in range(0, 400, 5)]
    places += [f"shop/big.py:{line}-{line + 3}" for line in range(1005, 5000, 200)]
    for each in range(ANCHORS - len(places)):
        method, number = divmod(each, FILES - 1)
        places.append(f"shop/part{number % 20}/ledger{number}.py#settle_{number}_{method}")
    code = Code(project.root, None)
    random.shuffle(places)
    for number, at in enumerate(places):
        anchor = code.pin(at, quote="total += row.amount" if number % 2 else None)  # Half are statements.
        project.memory(f"note-{number}", f"# Note {number}\n\nMind the rounding.", anchors=[anchor.to_json()])
    project.commit()
    return big


def timed(action):
    started = time.perf_counter()
    result = action()
    return time.perf_counter() - started, result


def check(project, title, *, cold):
    seconds = []
    for _ in range(3):
        if cold:
            shutil.rmtree(project.cache, ignore_errors=True)
        took, report = timed(lambda: project.json("check", status=None))
        seconds.append(took)
    print(
        f"check, {title}: {statistics.median(seconds):.2f} s, {len(report['problems'])} problems", flush=True
    )
    return statistics.median(seconds) < 2


def hover(margin, title, texts):
    seconds, shown = [], 0
    words = [
        (line, word.start())
        for line, row in enumerate(texts[0].split("\n"), 1)
        for word in re.finditer(r"settle_\w+|ledger\b|total", row)
    ]
    for number, (line, column) in enumerate(random.sample(words, 1000)):
        text = texts[number % len(texts)]
        took, found = timed(lambda: margin.hover("shop/big.py", line, column, text))  # noqa: B023
        seconds.append(took * 1000)
        shown += bool(found)
    cuts = statistics.quantiles(seconds, n=20)
    print(f"hover, {title}: median {cuts[9]:.1f} ms, p95 {cuts[18]:.1f} ms; {shown} of 1,000 showed a memory")
    return cuts[18] < 10


def main():
    random.seed(1)
    with tempfile.TemporaryDirectory() as scratch, Project(Path(scratch, "shop")) as project:
        os.environ.update(POSTIL_HOME=f"{scratch}/home", POSTIL_CACHE=f"{scratch}/cache")
        for role in ("AUTHOR", "COMMITTER"):
            os.environ.update({f"GIT_{role}_NAME": "Bench", f"GIT_{role}_EMAIL": "bench@example.invalid"})
        big = build(project)
        met = [check(project, "no cache", cold=True), check(project, "cached", cold=False)]
        workspace = project.open()
        workspace.watch()
        workspace.wait()
        met.append(hover(workspace.margin, "unsaved text", [big + "# Unsaved.\n"]))
        edits = [big.replace("limit=200)", f"limit={number})") for number in range(50)]
        hover(workspace.margin, "an edit before each", edits)
        marks = [timed(lambda: workspace.margin.marks("shop/big.py", text))[0] for text in edits]  # noqa: B023
        print(f"marks for 100 anchors, an edit before each: median {statistics.median(marks) * 1000:.0f} ms")
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
