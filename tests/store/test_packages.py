"""A monorepo, whose packages have memories of their own."""

import pytest

from postil.model.file_paths import from_package, from_root
from tests.project import eventually

API = "packages/api"
CODE = "def pay():\n    return 1\n"


@pytest.fixture
def repo(project):
    project.write(f"{API}/pay.py", CODE)
    project.write("pay.py", "def other():\n    pass\n")
    project.memory("lessons/x", "# The root's\n")
    project.file = project.write(
        f"{API}/.postil/lessons/x.md",
        "---\nanchors:\n  - at: ./pay.py#pay\n    why: bills twice\n  - '*.py'\n---\n# Pay once\n",
    )
    project.commit()
    return project


@pytest.mark.parametrize(
    ("typed", "rooted"),
    [
        ("a.py#f", "p/q/a.py#f"),
        ("../r/a.py:1-2", "p/r/a.py:1-2"),
        ("../../a", "a"),
        ("**/*.py", "p/q/**/*.py"),
    ],
)
def test_anchors_start_at_the_package(typed, rooted):
    assert (from_root("p/q", typed), from_package("p/q", rooted)) == (rooted, typed)


def test_it_is_recalled_at_its_own_code(repo):
    assert sorted(repo.ids()) == ["lessons/x", f"{API}/lessons/x"]
    assert repo.ids("", at=f"{API}/pay.py:2") == [f"{API}/lessons/x"]
    assert repo.ids("", at="pay.py") == []
    assert f"of their own: {API}" in repo.run("doctor", status=None).stdout


def test_its_anchors_are_pinned_judged_and_moved_in_its_own_terms(repo):
    review = repo.open().review
    assert [(each.line, each.code) for each in review.check().problems] == [(3, "anchor-unpinned")]
    assert review.check(fix=True).problems == ()
    assert "at: ./pay.py#pay\n    why: bills twice\n    pin: " in repo.file.read_text()
    repo.commit()
    repo.git("mv", f"{API}/pay.py", f"{API}/money.py")
    assert review.check("HEAD", fix=True).problems == ()
    assert "at: money.py#pay\n    why: bills twice" in repo.file.read_text()
    repo.commit()
    repo.write(f"{API}/money.py", CODE.replace("1", "2"))
    assert [each.code for each in review.check("HEAD").problems] == ["anchor-changed"]
    repo.commit()
    repo.file.write_text(repo.file.read_text() + "More.\n")
    report = review.check("HEAD")
    assert (report.problems, report.added, len(report.edited)) == ((), (), 1)
    assert review.confirm(f"{API}/lessons/x")[0].drift == "intact"


def test_links_look_in_the_package_first(repo):
    repo.write(f"{API}/.postil/y.md", "[[lessons/x]] [[x]]")
    repo.memory("z", "[[x]]")
    workspace = repo.open()
    for origin, title in (("y", "Pay once"), ("z", "The root's")):
        for name in ("x", "lessons/x"):
            assert [hit.memory.title for hit in workspace.linked(name, workspace.get(origin))] == [title]


def test_a_forgotten_one_returns_to_its_package(repo):
    workspace, text = repo.open(), repo.file.read_text()
    workspace.forget(f"{API}/lessons/x")
    assert not repo.file.exists()
    workspace.restore(f"{API}/lessons/x")
    assert repo.file.read_text() == text


def test_only_the_workspaces_own_packages_count(repo):
    for folder in ("tests/data", "node_modules/a", "vendor/b", "libs/inner", "very/deep/down/here"):
        repo.write(f"{folder}/.postil/a.md", "# A")
    repo.git("add", "-f", "tests", "node_modules", "vendor", "very")
    repo.git("init", "-q", "libs/inner")
    repo.write("apps/new/.postil/a.md", "# Not added yet")
    assert sorted(each for each in repo.ids() if each.endswith("/a")) == [
        "apps/new/a",
        "very/deep/down/here/a",
    ]


def test_a_server_watches_them(repo):
    repo.write("packages/web/package.json", "{}")
    workspace = repo.open()
    workspace.watch()
    workspace.wait()

    def count(word):
        return len(workspace.list(word).memories)

    repo.write(f"{API}/.postil/b.md", "# Walrus")
    eventually(lambda: count("walrus") == 1)
    repo.write("packages/web/.postil/lessons/c.md", "# Walrus too")
    eventually(lambda: count("walrus") == 2)
    saved = repo.write("far/far/away/.postil/d.md", "# Walrus again")
    workspace.saved(saved)
    eventually(lambda: count("walrus") == 3)
    (repo.root / API).rename(repo.root.parent / "gone")
    eventually(lambda: count("walrus") == 2)


def test_a_new_memory_goes_to_the_package_that_holds_its_code(repo):
    workspace = repo.open()
    saved = workspace.remember("Round down", anchors=[f"{API}/pay.py#pay"])
    assert (saved.memory.path, saved.drift) == (f"{API}/.postil/lessons/round-down.md", "intact")
    assert "at: pay.py#pay" in (repo.root / saved.memory.path).read_text()
    assert workspace.remember("Both", anchors=[f"{API}/pay.py", "pay.py"]).memory.path.startswith(".postil/")
    workspace.teams.promote(saved.memory.id, "private")
    assert (workspace.get(saved.memory.id).anchors, workspace.show(saved.memory.id).drift) == (
        saved.memory.anchors,
        "intact",
    )
