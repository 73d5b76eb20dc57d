"""A memory with statement and key anchors, as first stored. Never regenerate it: every release must judge it so."""

import shutil
from pathlib import Path

STORED = Path(__file__).with_name("statement-anchors")


def test_stored_statements_are_found_at_their_lines(project):
    shutil.copytree(STORED, project.root, dirs_exist_ok=True)
    (project.root / "sync.py.txt").rename(project.root / "sync.py")
    findings = project.open().show("batches-hold-500-rows").findings
    assert [(each.drift, each.lines) for each in findings] == [("intact", (n, n)) for n in (2, 5, 12, 2)]
