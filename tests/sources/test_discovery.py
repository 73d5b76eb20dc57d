import os
import subprocess
import sys

import pytest

from tests.project import eventually

DEEP = "platform/billing/ledger"


def write(project, *paths):
    for path in paths:
        project.write(path, f"# About {path}\n")


def found(project):
    return sorted(hit.memory.id for hit in project.open().list().memories)


def test_git_knows_those_deep_in_a_monorepo(project):
    wanted = [f"{DEEP}/AGENTS.md", f"{DEEP}/docs/adr/0001-a.md"]
    write(
        project,
        *wanted,
        f"{DEEP}/node_modules/x/AGENTS.md",
        "tests/sample/docs/adr/0001-a.md",
        f"{DEEP}/agents.md",
    )
    project.commit()
    assert found(project) == wanted
    write(project, f"{DEEP}/docs/adr/0002-b.md")
    (project.root / wanted[0]).unlink()
    assert found(project) == [wanted[1], f"{DEEP}/docs/adr/0002-b.md"]
    assert sorted(project.git("status", "--porcelain").split()) == sorted(
        ["D", "??", wanted[0], f"{DEEP}/docs/adr/0002-b.md"]
    )


@pytest.mark.parametrize(
    "patterns",
    [
        "docs/",
        "/docs/adr",
        "adr/*\n!adr/0002*",
        "docs/adr/*\n!0002*",
        "*-a.md",
        "docs/**/000[1]-*",
        "000[^1]-*",
        "000[!1]-*",
        "**/adr/",
        "a.md/",
        "docs/**",
    ],
)
def test_what_is_ignored_is_what_git_ignores(project, patterns):
    write(project, "docs/adr/0001-a.md", "docs/adr/0002-b.md", "adr/0002-c.md")
    project.write(".gitignore", patterns + "\n")
    without_git = found(project)
    project.git("init", "-q")
    assert (
        found(project) == without_git == project.git("ls-files", "-o", "--exclude-standard", "*.md").split()
    )


def test_a_tools_own_folder_counts_though_ignored(project):
    own = [
        ".claude/skills/a/SKILL.md",
        ".memories/2025-03-05/a.md",
        ".serena/memories/a.md",
        "memory-bank/a.md",
    ]
    write(project, *own, "build/AGENTS.md", "vendor/AGENTS.md", "runbooks/node_modules/x/a.md")
    project.write(".gitignore", ".*\nmemory-bank\nbuild\n")
    assert found(project) == own


def test_the_config_adds_folders_and_turns_discovery_off(project):
    write(project, "guides/a/b/c.md", "guides/x.mdc", "wiki/a.md", "NOTES.md", "AGENTS.md")
    config = 'sources = [{ path = "guides/a", kind = "playbook" }, "guides", "./wiki/", "NOTES.md"]\n'
    project.write(".postil/config.toml", config + "discover = false\n")
    kinds = {hit.memory.id: hit.memory.kind for hit in project.open().list().memories}
    assert kinds == {
        "guides/a/b/c.md": "playbook",
        "guides/x.mdc": "convention",
        "wiki/a.md": "lesson",
        "NOTES.md": "lesson",
    }
    project.write(".postil/config.toml", 'sources = [{ path = "wiki", kind = "incident" }]\n')
    assert (project.ids(kind="incident"), project.ids(kind="convention")) == (["wiki/a.md"], ["AGENTS.md"])


def test_adr_tools_names_its_folder(project):
    write(project, "why/0001-a.md")
    project.write(".adr-dir", "why\n")
    assert project.ids(kind="decision") == ["why/0001-a.md"]


@pytest.mark.parametrize("path", ["../outside", "link", ".git", ".postil", "nowhere"])
def test_a_named_folder_that_cannot_serve_is_a_warning(project, path):
    write(project, "../outside/a.md", ".git/a.md")
    (project.root / "link").symlink_to("../outside")
    project.write(".postil/config.toml", f'# Ours\nsources = ["{path}"]\n')
    reply = project.open().list()
    assert reply.memories == ()
    assert [(p.severity, p.line, path in p.message) for p in reply.problems] == [("warning", 2, True)]


@pytest.mark.parametrize("in_git", [False, True])
def test_links_give_each_file_once_and_lead_nowhere_else(project, in_git):
    write(
        project,
        "AGENTS.md",
        ".agents/skills/a/SKILL.md",
        "../outside/a.md",
        ".env",
        "docs/other.md",
        ".claude/x",
    )
    links = {"CLAUDE.md": "AGENTS.md", ".claude/skills": "../.agents/skills", "runbooks": "../outside"}
    links |= {"GEMINI.md": ".env", ".cursorrules": "../outside/a.md", "docs/adr": "..", "adr": "adr"}
    for name, target in links.items():
        (project.root / name).symlink_to(target)
    if in_git:
        project.commit()
    assert found(project) == [".agents/skills/a/SKILL.md", "AGENTS.md"]


def test_other_folders_are_neither_listed_nor_watched(project, monkeypatch):
    write(
        project,
        "AGENTS.md",
        "data/a/b.md",
        "src/c.md",
        "node_modules/x/AGENTS.md",
        "docs/guide/a.md",
        "docs/adr/1.md",
    )
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(os.path.normpath(path)) or scandir(path))
    [shelf] = (each for each in project.open().library.shelves() if each.identity.startswith("sources"))
    assert sorted(shelf.scan().stamps) == ["AGENTS.md", "docs/adr/1.md"]
    assert set(listed) == {str(project.root / name) for name in ("", "docs", "docs/adr")}
    assert [path for path, deep in shelf.watched() if deep] == [project.root / "docs/adr"]


def test_a_crowded_folder_still_gives_its_sources(project):
    write(
        project,
        "AGENTS.md",
        "docs/adr/0001-a.md",
        *(f"{name}{n}.txt" for n in range(520) for name in ("", "docs/")),
    )
    assert found(project) == ["AGENTS.md", "docs/adr/0001-a.md"]


def test_an_unchanged_scan_imports_no_parser(project):
    write(project, f"{DEEP}/AGENTS.md", "docs/adr/0001-a.md")
    project.commit()
    script = "import sys, postil; postil.Workspace().library.sync(); print('yaml' in sys.modules)"
    runs = [
        subprocess.check_output([sys.executable, "-c", script], cwd=project.root, text=True) for _ in range(2)
    ]
    assert [each.strip() for each in runs] == ["True", "False"]


def test_a_server_follows_them(project):
    project.commit()
    workspace = project.open()
    workspace.watch()
    workspace.wait()

    def sees(*titles):
        eventually(lambda: sorted(hit.memory.title for hit in workspace.list().memories) == list(titles))

    project.write("docs/adr/0001-a.md", "# A\n")
    sees("A")
    project.write("docs/adr/more/0002-b.md", "# B\n")
    sees("A", "B")
    project.write(f"{DEEP}/AGENTS.md", "# C\n")
    project.git("add", DEEP)
    sees("A", "B", "C")
    project.write(f"{DEEP}/AGENTS.md", "# D\n")
    sees("A", "B", "D")
    (project.root / "docs").rename(project.root / "old")
    project.write(".postil/config.toml", 'discover = false\nsources = ["later"]\n')
    sees()
    project.write("later/a.md", "# E\n")
    sees("E")
    project.write("later/b.md", "# F\n")
    sees("E", "F")


def test_years_of_daily_folders_are_no_crowd(project):
    write(project, *(f".memories/2025-{day}/a.md" for day in range(520)))
    assert len(found(project)) == 520
