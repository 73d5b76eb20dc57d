import json
import subprocess
import sys

import pytest

from postil.model.memory import Scope
from postil.store.shelf import Folder

pytestmark = pytest.mark.slow

ASK = """
import json, os, sys
os.sched_getaffinity = lambda process: {0, 1}
from postil.store import walk_ahead
walk_ahead.start()
print(json.dumps([walk_ahead.stamps(sys.argv[1]), walk_ahead.stamps(sys.argv[1])]))
"""


def walked(project, below="."):
    """What a new process gets from the walk ahead, the first time and the second."""
    command = [sys.executable, "-c", ASK, str(project.root / ".postil")]
    return json.loads(subprocess.check_output(command, cwd=project.root / below))


def test_it_gives_the_stamps_of_a_scan_and_only_once(project):
    project.memory("lessons/retry", "Retry once")
    project.write("src/pay.py", "")
    stamps = Folder(Scope.PROJECT, project.root / ".postil", project.root).scan().stamps
    assert [*stamps] == ["lessons/retry.md"]
    assert walked(project, "src") == [stamps if sys.platform == "linux" else None, None]


def test_links_are_left_to_the_commands_own_walk(project):
    project.memory("retry", "Retry once")
    project.write("docs/cache.md", "# Warm the cache")
    (project.root / ".postil/cache.md").symlink_to("../docs/cache.md")
    assert walked(project) == [None, None]


def test_a_packages_memories_are_not_taken_for_the_projects(project):
    project.memory("retry", "Retry once")
    project.write("api/.postil/cache.md", "# Warm the cache")
    assert walked(project, "api") == [None, None]
