"""A skipped commit, as the ledger stores it. Never regenerate that ledger."""

import contextlib
import sqlite3
from pathlib import Path

from tests.history.proxy import commit_fix


def test_a_stored_skip_holds(project):
    fix, workspace = commit_fix(project), project.open()
    assert workspace.history.suggest().commits
    dump = Path(__file__).with_name("history").joinpath("ledger.sql").read_text()
    workspace.library.ledger.file.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.closing(sqlite3.connect(workspace.library.ledger.file)) as db:
        place = workspace.library.scopes.ensure_project_id()
        db.executescript(dump.replace("PROJECT", place).replace("COMMIT", fix))
    assert not project.open().history.suggest().commits
