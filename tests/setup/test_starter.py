import os
import re
import subprocess
import sys

import pytest
import yaml

from tests.project import POSTIL, Project


def test_init_writes_a_readme_and_a_config_and_overwrites_nothing(project):
    assert [row["created"] for row in project.json("init")["files"]] == [True, True]
    config = project.root / ".postil/config.toml"
    config.write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", config.read_text()).replace("ops/guides", "."))
    before = config.read_text()
    assert [row["created"] for row in project.json("init")["files"]] == [False, False]
    assert config.read_text() == before
    reply = project.json("list")
    assert (reply["memories"], reply["problems"]) == ([], [])


def test_init_adds_the_review_files(project):
    project.write("a.py", "def f():\n    return 1\n")
    project.run("remember", "Keep f at 1", "--kind", "convention", "--anchor", "a.py#f")
    project.commit()
    url = "git+https://git.invalid/postil@v1"
    project.run("init", "--install", url, "--owners", "@a, @org/b", "--hook")
    workflow = yaml.safe_load((project.root / ".github/workflows/postil.yml").read_text())
    assert url in str(workflow["jobs"])
    assert "/.postil/ @a @org/b\n" in (project.root / ".github/CODEOWNERS").read_text()
    head = project.commit()
    project.write("a.py", "def f():\n    return 2\n")
    project.git("commit", "-am", "Break it", check=False)
    assert project.git("rev-parse", "HEAD") == head


def test_init_leaves_a_codeowners_file_and_says_what_it_needs(project):
    project.write("CODEOWNERS", "* @all\n")
    assert "/.postil/ @a" in project.run("init", "--owners", "@a", "--ci").stdout
    assert not (project.root / ".github/CODEOWNERS").exists()
    assert "{{install}}" not in (project.root / ".github/workflows/postil.yml").read_text()


@pytest.mark.parametrize(
    ("flags", "status"), [(["--install", "postil"], 2), (["--owners", "someone"], 2), (["--hook"], 1)]
)
def test_init_refuses_what_cannot_work(project, flags, status):
    assert "error:" in project.run("init", *flags, status=status).stderr


def test_init_does_not_follow_a_link_out(project, tmp_path):
    (tmp_path / "outside").mkdir()
    (project.root / ".postil").symlink_to(tmp_path / "outside")
    project.run("init", status=1)
    assert os.listdir(tmp_path / "outside") == []


def test_init_asks_on_a_terminal(project):
    project.commit()
    ours, theirs = os.openpty()
    os.write(ours, b"y\n@a\nn\ngithub\n")
    subprocess.run([*POSTIL, "init"], cwd=project.root, stdin=theirs, stdout=theirs, check=True)
    os.close(ours)
    os.close(theirs)
    paths = (".github/workflows/postil.yml", ".github/CODEOWNERS", ".git/hooks/pre-commit")
    assert [(project.root / each).exists() for each in paths] == [True, True, False]


def test_the_demo_does_what_its_readme_says(project, tmp_path):
    result = project.json("demo", tmp_path / "demo", GIT_CONFIG_GLOBAL=os.devnull)
    assert not project.home.exists()
    first, second, shown = (each["answer"] for each in result["examples"])
    assert first["memories"][0]["title"] == "Refresh tokens are single-use"
    assert second["memories"][0]["kind"] == "playbook"
    assert "+    for pause in (1, 2, 4, 8, 16)" in shown["anchors"][0]["diff"]
    with Project(tmp_path / "demo") as demo:
        trace = subprocess.run(
            [sys.executable, "-m", "shop.checkout"], cwd=demo.root, capture_output=True, text=True
        )
        assert demo.json("recall", "-", stdin=trace.stderr)["memories"][0]["id"] == first["memories"][0]["id"]
        problems = demo.json("check", status=1)["problems"]
        assert [(each["code"], each["path"]) for each in problems] == [("anchor-changed", shown["path"])]
        assert demo.git("status", "--porcelain") == ""


def test_the_demo_takes_no_folder_that_is_in_use(project):
    project.write("mine.txt", "Mine")
    assert "not an empty folder" in project.run("demo", ".", status=1).stderr
    assert os.listdir(project.root) == ["mine.txt"]
