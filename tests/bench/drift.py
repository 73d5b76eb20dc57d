"""Are pins right? Python's own `ast` judges them along a repository's history, and formatters try them.

Whole functions are pinned, and in Python also each of their statements, in every file that changes.

python -m tests.bench.drift REPOSITORY [--commits N]
python -m tests.bench.drift FOLDER --prettier PATH/TO/prettier
"""

import argparse
import ast
import contextlib
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from functools import cache
from pathlib import Path

from postil.anchors.code import Code
from postil.markdown.encoding import decode
from postil.model.anchor import Drift
from postil.model.errors import Refused
from postil.store.git import Git
from tests.anchors.oracle import blocks_within, function_nodes, functions, meaning, statements

RUFF_STYLES = (
    ("line-length=50", "format.quote-style='single'"),
    ("line-length=160", "format.indent-style='tab'", "format.skip-magic-trailing-comma=true"),
)
PRETTIER_STYLES = (
    ("--print-width=50", "--single-quote", "--jsx-single-quote", "--no-semi", "--arrow-parens=avoid"),
    ("--print-width=160", "--use-tabs", "--trailing-comma=none", "--quote-props=consistent"),
)
SCRIPTS = (".ts", ".tsx", ".js", ".jsx")


class Score:
    def __init__(self, title):
        self.title, self.counts, self.faults = title, Counter(), []
        self.statements = None if title.endswith("statements") else Score(f"{title}, statements")
        self.judged, self.beside_edits = {}, Counter()

    def add(self, where, really_changed, drift, is_beside_an_edit=False):
        if drift is Drift.UNKNOWN:
            outcome = "unknown"
        elif really_changed:
            outcome = "caught" if drift.doubtful else "missed"
        else:
            outcome = "false alarms" if drift.doubtful else "quiet"
        self.counts[outcome] += 1
        self.beside_edits[outcome] += is_beside_an_edit
        if outcome in ("missed", "false alarms"):
            self.faults.append(f"  {outcome}: {where}")

    def report(self):
        """Prints the score, and says whether it meets the goals."""
        count = self.counts
        unchanged = count["quiet"] + count["false alarms"]
        rate = count["false alarms"] / max(1, unchanged)
        print(
            f"{self.title}: missed {count['missed']} of {count['missed'] + count['caught']} real changes; "
            f"{count['false alarms']} false alarms in {unchanged} ({rate:.3%}); {count['unknown']} unknown"
        )
        if quiet := self.beside_edits["quiet"]:
            false = self.beside_edits["false alarms"]
            print(
                f"  in functions whose text changed: {false} in {false + quiet} ({false / (false + quiet):.3%})"
            )
        print(*self.faults[:20], sep="\n", end="\n" * bool(self.faults), flush=True)
        is_met = not count["missed"] and rate < 0.005
        return self.statements.report() and is_met if self.statements and self.statements.counts else is_met


def compare(code, score, path, old, new, changed, note=""):
    """`changed` tells of each name in the old text whether the new text really changes it."""
    anchors = {}
    for name in changed:
        with contextlib.suppress(Refused):
            anchors[name] = code.pin(f"{path}#{name}", text=old)
    for name, really_changed in changed.items():
        anchor = anchors.get(name)
        drift = code.judge(anchor, text=new).drift if anchor and anchor.pin else Drift.UNKNOWN
        score.add(f"{note}{path}#{name}", really_changed, drift)


def compare_python(code, score, path, old, new, note=""):
    try:
        before, after = functions(ast.parse(old)), functions(ast.parse(new))
    except (SyntaxError, ValueError):
        return
    changed = {name: tree != after.get(name) for name, tree in before.items()}
    compare(code, score, path, old, new, changed, note)
    compare_statements(code, score.statements, path, old, new, note)


def compare_statements(code, score, path, old, new, note):
    before, after = function_nodes(ast.parse(old)), function_nodes(ast.parse(new))
    old_rows, new_rows = old.split("\n"), new.split("\n")

    def text(nodes, rows):
        return tuple(row for each in nodes for row in rows[each.lineno - 1 : each.end_lineno])

    for name, nodes in before.items():
        was, now = text(nodes, old_rows), text(after.get(name, ()), new_rows)
        # A function that stays the same from commit to commit is judged once, and counted each time.
        if (key := (path, name, was, now)) not in score.judged:
            sides = (nodes, old_rows), (after.get(name, ()), new_rows)
            score.judged[key] = list(judge_statements(code, path, name, sides))
        for anchor, really_changed, drift in score.judged[key]:
            score.add(f"{note}{anchor.label}", really_changed, drift, is_beside_an_edit=was != now)


def judge_statements(code, path, name, sides):
    """A statement has changed if its function has none with its syntax tree. Of copies, as many as were lost have."""
    (nodes, rows), (old, new) = sides[0], ("\n".join(rows) for _, rows in sides)

    def spelt(node, rows, blocks):
        is_elif = rows[node.lineno - 1].lstrip().startswith("elif")  # Its `else` is another statement's.
        return is_elif, meaning(node, [each for each in blocks if not is_elif or each != "orelse"])

    @cache
    def counted(blocks):
        return [
            Counter(spelt(each, rows, blocks) for each in statements(side, nested=True))
            for side, rows in sides
        ]

    groups = {}
    for node in statements(nodes):
        if rows[node.lineno - 1].encode()[: node.col_offset].strip():
            continue  # The line means an earlier statement.
        anchor = code.pin(f"{path}:{node.lineno}", text=old)
        if anchor.is_statement and anchor.symbol == name:
            blocks = blocks_within(node, code.judge(anchor, text=old).lines[1])
            groups.setdefault((blocks, spelt(node, rows, blocks)), []).append(anchor)
    for (blocks, tree), anchors in groups.items():
        had, has = (each[tree] for each in counted(blocks))
        drifts = {each: code.judge(each, text=new).drift for each in anchors}
        alarms = sum(drift.doubtful for drift in drifts.values())
        # Some copies may be pinned in another way, and the lost ones may be among those.
        lost = max(len(anchors) - has, min(alarms, had - has))
        for number, anchor in enumerate(sorted(anchors, key=lambda each: not drifts[each].doubtful)):
            yield anchor, number < lost, drifts[anchor]


def history(root, commits):
    git, code, score = Git(root), Code(root, None), Score("history")
    log = git.ask("log", "--no-merges", "--format=%H", f"-{commits}") or ""
    for commit in reversed(log.split()):
        for path in git.names("diff", "-z", "--name-only", "--diff-filter=M", f"{commit}^", commit):
            if path.endswith(".py"):
                old, new = (decode(git.file_at(each, path) or b"").text for each in (f"{commit}^", commit))
                compare_python(code, score, path, old, new, f"{commit[:8]} ")
    return score


def reformatted(root, suffixes, command, title):
    code, score = Code(root, None), Score(title)
    paths = [path for path in code.files() if path.endswith(suffixes) and code.source(path)]
    with tempfile.TemporaryDirectory() as scratch:
        for path in paths:
            Path(scratch, path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / path, Path(scratch, path))
        subprocess.run([*command, "."], cwd=scratch, capture_output=True, check=False)
        texts = {
            path: [decode(Path(top, path).read_bytes()).text for top in (root, scratch)] for path in paths
        }
    rewritten = {path: pair for path, pair in texts.items() if pair[0] != pair[1]}
    if not rewritten:
        sys.exit(f"{command[0]} changed no file.")
    for path, (old, new) in rewritten.items():
        if path.endswith(".py"):
            compare_python(code, score, path, old, new)
        else:
            compare(code, score, path, old, new, {each.name: False for each in code.symbols(path, text=old)})
    return score


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("root", type=Path)
    parser.add_argument("--commits", type=int, default=500, help="how many of the latest to replay")
    parser.add_argument("--prettier", type=Path, help="reformat JavaScript and TypeScript with this instead")
    options = parser.parse_args()
    root, met = options.root.resolve(), []
    warnings.simplefilter("ignore")  # Of old code's invalid escapes.
    if options.prettier:
        for style in PRETTIER_STYLES:
            command = [options.prettier.absolute(), "--no-config", "--write", *style]
            met.append(reformatted(root, SCRIPTS, command, f"prettier {' '.join(style)}").report())
    else:
        for style in RUFF_STYLES:
            command = [
                sys.executable,
                "-m",
                "ruff",
                "format",
                "--isolated",
                *(f"--config={each}" for each in style),
            ]
            met.append(reformatted(root, (".py",), command, f"ruff format {' '.join(style)}").report())
        if options.commits:
            met.append(history(root, options.commits).report())
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
