"""What the trash stores beside a text, and a trusted caller's mark, stay readable."""

import shutil
import stat
from pathlib import Path


def test_a_stored_trash_restores_whole(project):
    shutil.copytree(Path(__file__).with_name("trash"), project.home / "trash")
    project.write(project.home / "user/drinks.md", "Coffee.\n")
    project.write(project.home / "user/router.md", "---\nsensitivity: secret\n---\nThe old router.\n")
    workspace = project.open()
    forgotten = workspace.restore("vpn").memory
    assert stat.S_IMODE(Path(forgotten.file).stat().st_mode) == 0o600
    assert workspace.show("router").superseded_by is None
    assert workspace.restore("drinks").memory.body == "Tea, no sugar.\n"
    assert sorted(project.ids()) == ["drinks", "router", "vpn"]
