"""One file that cannot be written neither stops `check --fix` nor leaves a confirmation half done."""

import errno
import os

import pytest

from postil import Refused


@pytest.fixture(params=["unwritable", "uneditable"])
def stubborn(request, project, monkeypatch):
    """Three unpinned memories, of which `b` cannot be rewritten."""
    project.write("pay.py", "def pay():\n    return 1\n")
    for name in "abc":
        project.memory(name, "Text", anchors="[pay.py#pay]")
    if request.param == "uneditable":
        project.write(".postil/b.md", '+++\nanchors = ["pay.py#pay"]\n+++\nText')
        return project
    replace = os.replace

    def refusing(source, target):  # Permissions do not stop root.
        if str(target).endswith("/b.md"):
            raise OSError(errno.EROFS, "Read-only file system")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refusing)
    return project


def test_fixing_mends_the_rest_and_reports_all(stubborn):
    report = stubborn.open().review.check(fix=True)
    assert [each.memory.id for each in report.fixed] == ["a", "c"]
    assert [(each.path, each.code) for each in report.problems if each.severity == "error"] == [
        (".postil/b.md", "not-fixed")
    ]


def test_confirming_is_all_or_none(stubborn):
    def texts():
        return {each.name: each.read_bytes() for each in (stubborn.root / ".postil").iterdir()}

    before = texts()
    with pytest.raises(Refused, match=r"b\.md.*Nothing was confirmed"):
        stubborn.open().review.confirm("a", "b", "c")
    assert texts() == before
