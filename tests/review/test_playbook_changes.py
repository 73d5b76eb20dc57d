"""`check --base` on a changed playbook."""

import pytest

from tests.playbooks.runbook import fence
from tests.review.shop import check

PAUSE = f"1. Pause\n\n   Never do this on a Friday. It takes\n   a minute.\n{fence('pause')}"
DRAIN = f"1. Drain\n{fence('drain')}"
BODY = (
    f"# Move the queue\n\nWarn support first.\n{fence('login')}{PAUSE}{DRAIN}\n## Rollback\n{fence('resume')}"
)


@pytest.fixture(params=[".postil/playbooks", "runbooks"])
def changed(request, project):
    def report(old, new, name="move"):
        project.write(f"{request.param}/move.md", BODY)
        project.commit()
        project.git("switch", "-qc", "work")
        (project.root / request.param / "move.md").unlink()
        project.write(f"{request.param}/{name}.md", BODY.replace(old, new))
        project.commit()
        found = check(project, "main")
        assert not found.added and not found.retired
        return [(each.what, each.detail, each.diff) for each in found.playbooks]

    return report


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("resume", "purge", [("command changed", "4. Rollback", "-resume\n+purge\n")]),
        ("login", "sudo", [("command changed", "1. Move the queue", "-login\n+sudo\n")]),
        ("sh\ndrain", "sh {cwd=prod}\ndrain", [("command changed", "3. Drain", "+# {cwd=prod}\n drain\n")]),
        (PAUSE + DRAIN, DRAIN + PAUSE, [("step moved", "Drain now runs before Pause", None)]),
        ("Never do this on a Friday. ", "", [("step reworded", "2. Pause", "-Never do this on a Friday.\n")]),
        ("takes\n   a", "takes a", []),
        ("# Move", "---\ncwd: prod\n---\n# Move", [("settings changed", None, "+cwd: prod\n")]),
    ],
)
def test_each_change_is_named(changed, old, new, expected):
    assert changed(old, new) == expected


def test_a_renamed_playbook_shows_only_what_changed(changed):
    assert changed("\ndrain", "\ndrain -f", "shift") == [
        ("command changed", "3. Drain", "-drain\n+drain -f\n")
    ]
