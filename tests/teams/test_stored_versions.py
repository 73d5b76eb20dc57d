"""What is stored of a twin in the trash opens whole."""

import shutil
from pathlib import Path

STORED = Path(__file__).parent.parent / "release" / "trashed-twin"


def test_a_twin_from_the_trash_is_proposed_from_its_stored_base(ana, team):
    shutil.copytree(STORED, ana.home / "trash" / "1-a")
    ana.workspace.restore("user:deploy")
    proposal = ana.teams.promote("user:deploy", "team")
    text = team.git("-C", proposal.repository, "show", f"{proposal.branch}:{proposal.path}")
    assert text.endswith("1. Drain the queue.\n2. Watch the graph.")
