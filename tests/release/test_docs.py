import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from postil.store.config import USER_KEYS, WORKSPACE_KEYS
from tests.release.reference import DOCS, rendered

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_tables_are_current_and_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    assert rendered(text) == text, "Run python -m tests.release.reference"
    for path, heading in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text)
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert heading in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles]


def test_every_config_key_is_documented():
    text = (DOCS / "file-format.md").read_text(encoding="utf-8")
    assert [key for key in WORKSPACE_KEYS | USER_KEYS if f"`{key}`" not in text] == []


@pytest.mark.parametrize("name", ["getting-started.md", "cli.md"])
def test_the_transcripts_are_true(project, name):
    """`...` stands for any output."""
    text = (DOCS / name).read_text(encoding="utf-8")
    code, *scripts = re.findall(r"(?s)```python\n(.*?)```", text) or [""]
    project.write("pay.py", code)
    project.commit()
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    transcript = "".join(re.findall(r"(?s)```console\n(.*?)```", text))
    turns = re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", transcript)
    assert turns
    for command, shown in turns:
        output = subprocess.check_output(command, shell=True, cwd=project.root, env=environment, text=True)
        pattern = ".*".join(re.escape(part.strip("\n")) for part in shown.split("..."))
        assert re.fullmatch(pattern, output.strip("\n"), re.DOTALL), output
    for script in scripts:
        output = subprocess.check_output([sys.executable, "-c", script], cwd=project.root, text=True)
        assert "Never retry a charge changed" in output


def test_each_promise_of_the_security_page_names_a_test_that_exists():
    rows = re.findall(r"(?m)^\| (?!Promise \||What \|).*", (DOCS / "security.md").read_text(encoding="utf-8"))
    assert rows
    for row in rows:
        named = re.findall(r"`([\w/]+\.py)(?:::(\w+))?`", row)
        assert named, row
        for file, name in named:
            source = (DOCS.parent / "tests" / file).read_text(encoding="utf-8")
            assert re.search(rf"(?m)^(?:(?:async )?def {name}\(|{name} = )", source) or not name, name
