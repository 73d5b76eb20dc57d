"""How noisy are the alerts? Replays a repository's history as pull requests, against some memories.

python -m tests.bench.replay REPOSITORY MEMORIES.json [--diffs]

The file holds {"start": COMMIT, "end": COMMIT, "memories": [{"title", "kind", "anchors", "false_at"}]}, where
`false_at`, if given, is the commit that made the memory false. The repository is only read.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from postil import Workspace
from postil.model.errors import Refused
from postil.model.problem import Severity


class Replay:
    """Each first-parent commit is a branch in the working tree, and is merged once its alerts are settled."""

    def __init__(self, root, plan, diffs):
        self.root, self.diffs = root, diffs
        self.alerts, self.failed, self.moves, self.missed = 0, 0, 0, []
        self.git("checkout", "-q", "--detach", plan["start"])
        self.workspace = Workspace(root)
        self.false_at, self.paths = {}, set()
        for each in plan["memories"]:
            fields = {name: each[name] for name in ("title", "kind", "anchors")}
            memory = self.workspace.remember(
                each.get("text", each["title"]), scope="project", **fields
            ).memory
            self.false_at[memory.id] = each.get("false_at") and self.git("rev-parse", each["false_at"])
        self.merge()

    def git(self, *arguments):
        return subprocess.check_output(["git", "-C", self.root, *arguments], text=True).strip()

    def merge(self):
        self.git("add", "-f", ".postil")
        self.git("commit", "-q", "--allow-empty", "-m", "Merge")
        memories = map(self.workspace.get, self.false_at)
        self.paths = {anchor.path for each in memories for anchor in each.anchors}

    def take(self, before, commit, changed):
        """A commit that touches no anchored file can raise no alert, and is merged with the next one that does."""
        falsified = {name for name, at in self.false_at.items() if at == commit}
        is_touched = any(
            "*" in path or each == path or each.startswith(f"{path.rstrip('/')}/")
            for path in self.paths
            for each in changed
        )
        if not is_touched and not falsified:
            return
        self.check_out(before)
        self.merge()
        self.check_out(commit)
        report = self.workspace.review.check("HEAD", fix=True)
        self.moves += sum(each.what == "moved" for each in report.fixed)
        alerts = [each for each in report.alerts if each.memory.id in self.false_at]
        self.alerts += len(alerts)
        self.failed += any(each.problem.severity is Severity.ERROR for each in alerts)
        for each in alerts:
            verdict = "false" if each.memory.id in falsified else "holds"
            print(
                f"{commit[:8]} {each.problem.severity:7} {verdict} {each.memory.title}: {each.finding.anchor.label}"
            )
            if self.diffs:
                print(textwrap.indent(self.git("log", "-1", "--format=%s", commit), "    "))
                print(textwrap.indent(each.finding.diff or each.problem.message, "    "))
        alerted = {each.memory.id for each in alerts}
        self.missed += (f"{self.workspace.get(name).title} at {commit[:8]}" for name in falsified - alerted)
        for name in falsified:
            self.workspace.update(name, {"status": "obsolete"})
            del self.false_at[name]
        for name in alerted - falsified:
            self.confirm(name, {each.finding.anchor for each in alerts if not each.finding.proposed})
        self.merge()

    def confirm(self, name, lost):
        """An anchor whose code is gone is removed, as the report advises."""
        memory = self.workspace.get(name)
        if lost.intersection(memory.anchors):
            self.workspace.update(name, {"anchors": [each for each in memory.anchors if each not in lost]})
        try:
            self.workspace.review.confirm(name)
        except Refused as refusal:
            print(f"  not confirmed: {refusal}")

    def check_out(self, commit):
        self.git("restore", "--source", commit, "--staged", "--worktree", "--", ".", ":!.postil")


def commits(replay, start, end):
    """Yield each first-parent commit, oldest first, with its parent and the files that it changes."""
    options = ("--first-parent", "--reverse", "-m", "--no-renames", "--name-only", "--format=%x00%H %P")
    for entry in replay.git("-c", "core.quotepath=off", "log", *options, f"{start}..{end}").split("\0")[1:]:
        heading, *changed = entry.strip().split("\n")
        commit, parent, *_ = heading.split()
        yield parent, commit, changed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("memories", type=Path)
    parser.add_argument("--diffs", action="store_true", help="print each alert's commit and diff")
    options = parser.parse_args()
    plan = json.loads(options.memories.read_text(encoding="utf-8"))
    scratch = Path(tempfile.mkdtemp()).resolve()
    try:
        (scratch / "gitconfig").write_text(
            "[user]\nname = Replay\nemail = replay@example.invalid\n[gc]\nauto = 0\n"
        )
        folders = {"POSTIL_HOME": "home", "POSTIL_CACHE": "cache", "GIT_CONFIG_GLOBAL": "gitconfig"}
        subprocess.check_call(["git", "clone", "-q", "--shared", "-n", options.repository, scratch / "clone"])
        os.environ |= {name: str(scratch / each) for name, each in folders.items()}
        replay = Replay(scratch / "clone", plan, options.diffs)
        history = list(commits(replay, plan["start"], plan.get("end", "origin/HEAD")))
        for each in history:
            replay.take(*each)
        replay.workspace.close()
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    untaken = [name for name, at in replay.false_at.items() if at]
    if untaken:
        sys.exit(
            f"{len(untaken)} memories have a `false_at` that is no first-parent commit between start and end."
        )
    false = sum("false_at" in each for each in plan["memories"])
    print(
        f"{len(plan['memories'])} memories, {len(history)} pull requests: {replay.alerts} alerts, {replay.failed} "
        f"failed; {len(replay.missed)} of {false} false memories missed; {replay.moves} moves followed"
    )
    sys.exit("Missed: " + "; ".join(replay.missed) if replay.missed else 0)


if __name__ == "__main__":
    main()
