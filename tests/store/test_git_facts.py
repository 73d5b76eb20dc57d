from datetime import UTC, datetime

from tests.project import Project

JANUARY, MARCH, MAY = (datetime(2025, month, 1, tzinfo=UTC) for month in (1, 3, 5))


def dates(project, name):
    memory = project.open().show(name).memory
    return memory.created, memory.updated


def test_dates_come_from_git_and_follow_a_rename(project):
    project.memory("a", "One\n")
    project.memory("stated", "Two\n", created="2020-01-01")
    assert dates(project, "a") == (None, None)
    project.commit(date=JANUARY.isoformat())
    assert dates(project, "a") == (JANUARY, None)
    project.memory("a", "One, edited\n")
    project.commit(date=MARCH.isoformat())
    project.git("mv", ".postil/a.md", ".postil/b.md")
    project.commit(date=MAY.isoformat())
    assert dates(project, "b") == (JANUARY, MARCH)
    assert dates(project, "stated") == (datetime(2020, 1, 1, tzinfo=UTC), None)
    assert project.ids(since="2025-02-01") == ["b"]
    assert project.ids(as_of="2024-01-01") == ["stated"]
    assert project.ids(limit=1) == ["b"]


def test_a_shallow_clones_edge_gives_no_date(project, tmp_path):
    project.memory("old", "One\n")
    project.commit(date=JANUARY.isoformat())
    project.commit(date=MARCH.isoformat())
    project.memory("new", "Two\n")
    project.commit(date=MAY.isoformat())
    project.git("clone", "-q", "--depth=2", project.root.as_uri(), "../shallow")
    with Project(tmp_path / "shallow") as clone:
        assert (dates(clone, "old"), dates(clone, "new")) == ((None, None), (MAY, None))
        clone.git("fetch", "-q", "--unshallow")
        assert dates(clone, "old") == (JANUARY, None)


def test_review_state(project):
    def reviews():
        return {hit.memory.id: hit.review for hit in project.open().list().memories}

    for name in ("merged", "edited", "reworked"):
        project.memory(name, f"{name}\n")
    assert set(reviews().values()) == {None}
    project.commit()
    project.git("switch", "-qc", "work")
    project.memory("added", "added\n")
    project.memory("reworked", "again\n")
    project.commit()
    project.memory("edited", "again\n")
    project.memory("new", "new\n")
    project.write(".postil/merged.md", b"merged\r\n")  # As autocrlf checks it out.
    assert reviews() == {
        "merged": "merged",
        "added": "proposed",
        "reworked": "proposed",
        "edited": "uncommitted",
        "new": "uncommitted",
    }


def test_in_a_clone_the_remote_decides_what_is_merged(project, tmp_path):
    project.memory("a", "One\n")
    project.commit()
    project.git("clone", "-q", ".", "../clone")
    with Project(tmp_path / "clone") as clone:
        clone.memory("b", "Two\n")
        clone.commit()
        assert [clone.open().show(name).review for name in "ab"] == ["merged", "proposed"]


def test_recall_works_without_the_git_program(project):
    project.memory("a", "One\n")
    project.commit()
    assert project.json("recall", "one", PATH="/nonexistent")["total_matches"] == 1
    assert project.json("recall", "one")["memories"][0]["review"] == "merged"
