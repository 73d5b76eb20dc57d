"""The editors' trees and pages at 10,000 memories: `python -m tests.bench.browse CORPUS`. Linux only."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.bench import corpus
from tests.bench.speed import footprint, timed
from tests.lsp.client import Editor
from tests.project import eventually

ROUNDS = 20
QUESTIONS = {
    "Browse: the groupings": ("browse", {}),
    "Browse: tags with counts": ("browse", {"by": "tag"}),
    "Browse: 50 of one scope": ("browse", {"by": "scope", "value": "project"}),
    "Picker: the values of tag:": ("recall", {"query": "tag:", "offers": True, "limit": 40, "budget": 0}),
    "Sidebar": ("overview", {}),
    "Resume": ("resume", {}),
    "Stand-up": ("standup", {"span": "week"}),
}


def processor_seconds(editor):
    fields = Path(f"/proc/{editor.process.pid}/stat").read_text().split()
    return sum(map(int, fields[13:15])) / os.sysconf("SC_CLK_TCK")


def main(source):
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary).resolve()
        os.environ.update(POSTIL_HOME=f"{scratch}/home", POSTIL_CACHE=f"{scratch}/cache")
        corpus.lay_out(root := scratch / "bench", corpus.passages(source), 10_000)
        (root / ".postil/torn.md").write_text("---\ntags: [a\n---\n")
        with Editor(root) as editor:
            eventually(lambda: time.sleep(0.3) or not editor.command("status")["indexing"], 400)
            before = processor_seconds(editor)
            eventually(lambda: editor.diagnostics(root / ".postil/torn.md"), 400)
            print(
                f"{'The first look for errors':38} {processor_seconds(editor) - before:.1f} s of processor time"
            )
            for label, (name, argument) in QUESTIONS.items():
                before = processor_seconds(editor)
                median = statistics.median(timed(editor.command, name, **argument) for _ in range(ROUNDS))
                spent = (processor_seconds(editor) - before) / ROUNDS
                print(f"{label:38} median {median * 1000:.0f} ms; {spent * 1000:.0f} ms of processor time")
            footprint(editor, "Server")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
