"""Forgetting, restoring and purging. Nothing irreversible acts on a loose match."""

import os
import shutil
import stat
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from postil import Duplicate, Home, NotFound, Refused
from tests.project import Project


def holders(word, *folders):
    files = (each for folder in folders for each in folder.rglob("*") if each.is_file())
    return [each for each in files if word.encode() in each.read_bytes() or word in each.name]


class Note:
    """The model's memory. Its `word` is in no other."""

    def __init__(self, word, name, scope, tree):
        self.word, self.name, self.scope, self.tree, self.live = word, name, scope, tree, True

    @property
    def ref(self):
        return f"{self.scope}:{self.name}"

    def serves(self, tree):
        return self.live and (self.scope != "project" or self.tree == tree)


NAMES, TREE = st.sampled_from(["deploy", "playbooks/deploy", "ops/playbooks/deploy"]), st.integers(0, 1)
NUMBER = st.integers(0, 9)


class Lives(RuleBasedStateMachine):
    """Two worktrees of one repository, with names that end alike and recur in each scope."""

    def __init__(self):
        super().__init__()
        self.base = Path(tempfile.mkdtemp()).resolve()
        self.home, self.main = Home(self.base / "home", self.base / "cache"), Project(self.base / "shop")
        self.main.commit()
        self.main.git("worktree", "add", "-q", str(self.base / "other"))
        self.trees = [self.main, Project(self.base / "other")]
        self.spaces = [each.open(home=self.home) for each in self.trees]
        self.notes, self.made = [], 0

    def teardown(self):
        for each in self.trees:
            each.__exit__()
        shutil.rmtree(self.base, ignore_errors=True)

    def pick(self, number, fits):
        fitting = [each for each in self.notes if fits(each)]
        return fitting[number % len(fitting)] if fitting else None

    def is_free(self, ref):
        return all(each.ref != ref for each in self.notes)

    @rule(name=NAMES, scope=st.sampled_from(["project", "private", "user"]), tree=TREE)
    def remember(self, name, scope, tree):
        if self.is_free(f"{scope}:{name}"):
            self.made += 1
            word = f"qz{'xjkvwbcdfghlmnpr'[self.made % 16] * 3}{self.made}q"
            self.spaces[tree].remember(f"It is {word}", id=name, title=word, scope=scope)
            self.notes.append(Note(word, name, scope, tree))

    @precondition(lambda self: self.notes)
    @rule(number=NUMBER, tree=TREE)
    def promote(self, number, tree):
        note = self.pick(number, lambda each: each.live and each.scope != "project")
        if note and self.is_free(f"project:{note.name}"):
            self.spaces[tree].teams.promote(note.ref, "project")
            self.notes.append(original := Note(note.word, note.name, note.scope, tree))
            original.live, note.scope, note.tree = False, "project", tree

    @precondition(lambda self: self.notes)
    @rule(number=NUMBER)
    def forget(self, number):
        if note := self.pick(number, lambda each: each.live):
            self.spaces[note.tree].forget(note.ref)
            note.live = False

    @precondition(lambda self: self.notes)
    @rule(number=NUMBER, tree=TREE)
    def restore(self, number, tree):
        alone = lambda note: sum(each.word == note.word for each in self.notes) == 1  # noqa: E731
        if note := self.pick(number, lambda each: not each.live and alone(each)):
            assert self.spaces[tree].restore(note.ref).memory.title == note.word
            note.live, note.tree = True, tree

    @precondition(lambda self: self.notes)
    @rule(name=NAMES, prefix=st.sampled_from(["", "", "project:"]), tree=TREE)
    def purge(self, name, prefix, tree):
        named = [each for each in self.notes if (each.ref if prefix else each.name) == prefix + name]
        words = {each.word for each in named if each.serves(tree) or not each.live}
        if any(each.live and not each.serves(tree) for each in self.notes if each.word in words):
            return  # The other worktree's file is git's business.
        if len(words) != 1:
            with pytest.raises(Refused):
                self.spaces[tree].forget(prefix + name, purge=True)
            return
        assert {self.spaces[tree].forget(prefix + name, purge=True).title} == words
        self.notes = [each for each in self.notes if each.word not in words]
        assert holders(words.pop(), self.base) == []

    @invariant()
    def each_tree_has_its_live_notes_and_the_trash_the_rest(self):
        for tree, space in enumerate(self.spaces):
            found = {(hit.memory.ref, hit.memory.title) for hit in space.list("*").memories}
            assert found == {(each.ref, each.word) for each in self.notes if each.serves(tree)}
        assert all(holders(each.word, self.home.data / "trash") for each in self.notes if not each.live)


TestLives = Lives.TestCase
TestLives.settings = settings(max_examples=10, stateful_step_count=14, phases=[Phase.generate])


def test_a_purge_takes_the_forgotten_one_and_never_its_namesake(project):
    project.memory("deploy", "An old note")
    project.memory("playbooks/deploy", "The live playbook")
    workspace = project.open()
    workspace.forget("deploy")
    assert workspace.forget("deploy", purge=True).body == "An old note"
    with pytest.raises(Refused, match="postil forget project:playbooks/deploy --purge"):
        workspace.forget("deploy", purge=True)
    assert project.ids() == ["playbooks/deploy"]


def test_a_purge_takes_the_original_of_a_promoted_memory_from_the_trash_and_every_index(project):
    workspace = project.open()
    note = workspace.remember("The word is qzxjkvw", scope="private").memory
    workspace.teams.promote(note.id, "project")
    workspace.update(note.id, {"title": "Renamed", "created": None}, body="Still qzxjkvw")
    project.commit()
    project.git("worktree", "add", "-q", str(other := project.root.with_name("other")))
    assert Project(other).ids() == [note.id]
    project.git("worktree", "remove", str(other))
    workspace.forget(note.id, purge=True)
    with pytest.raises(NotFound):
        workspace.restore(note.id)
    assert holders("qzxjkvw", project.home, project.cache) == []


def test_a_purge_finishes_where_a_mapped_file_cannot_be_deleted(project, monkeypatch):
    project.memory("keep", "Kept")
    project.memory("gone", "qzxjkvw")
    server = project.open()
    assert len(server.list("*").memories) == 2
    unlink = os.unlink

    def as_on_windows(path, **options):
        if str(path).endswith((".store", ".term", ".idx")):
            raise PermissionError(13, "The process cannot access the file", path)
        unlink(path, **options)

    monkeypatch.setattr(os, "unlink", as_on_windows)
    project.open().forget("gone", purge=True)
    assert holders("qzxjkvw", project.home, project.cache) == []
    reply = server.list("*")
    assert [hit.memory.id for hit in reply.memories] == ["keep"] and not reply.problems


def test_mode_and_owner_outlast_an_update_and_the_trash(project):
    file, workspace = project.memory("a", "Text"), project.open()
    file.chmod(0o600)
    if os.geteuid() == 0:
        os.chown(file, 1234, 5678)
    before = file.stat()
    for change in (
        lambda: workspace.update("a", {"tags": "x"}),
        lambda: workspace.restore(workspace.forget("a").id),
    ):
        change()
        after = file.stat()
        assert (stat.S_IMODE(after.st_mode), after.st_uid, after.st_gid) == (
            0o600,
            before.st_uid,
            before.st_gid,
        )


@pytest.mark.parametrize("target_stays", [True, False])
def test_a_link_comes_back_as_a_link_or_with_its_text(project, target_stays):
    target, link, workspace = (
        project.write("notes/a.md", "Text"),
        project.root / ".postil/a.md",
        project.open(),
    )
    link.parent.mkdir()
    link.symlink_to("../notes/a.md")
    workspace.forget("a")
    if not target_stays:
        target.unlink()
    assert workspace.restore("a").memory.body == "Text" and link.is_symlink() == target_stays


def test_review_state_and_dates_hold_where_the_folder_is_a_link(project):
    project.write("docs/memory/a.md", "Text")
    (project.root / ".postil").symlink_to("docs/memory")
    project.commit(date="2020-05-06T07:08:09Z")
    hit = project.open().show("a")
    assert (hit.review, hit.memory.created.year) == ("merged", 2020)
    assert project.open().update("a", {"tags": "x"}).review == "uncommitted"


@pytest.mark.parametrize("watched", [False, True])
def test_of_equal_saves_at_once_one_is_kept(project, watched):
    spaces = [project.open() for _ in range(4)]
    for each in spaces if watched else ():
        each.watch()
        each.wait()

    def save(workspace):
        try:
            return workspace.remember("Drain the queue before the nightly vacuum", unique=True).memory.id
        except Duplicate:
            return None

    with ThreadPoolExecutor(4) as pool:
        assert list(filter(None, pool.map(save, spaces))) == project.ids() and len(project.ids()) == 1


def test_forgetting_says_what_returns_and_which_links_break(project):
    project.memory("old", "Retry three times")
    project.memory("twice", "Replaced by two")
    project.memory("new", "Never retry", supersedes="[old, twice]")
    project.memory("other", "Intro\n\nSee [[new]].", supersedes="twice")
    project.commit()
    reply = project.json("forget", "new")
    assert [each["id"] for each in reply["in_force_again"]] == ["old"]
    assert reply["broken_links"] == [{"path": ".postil/other.md", "line": 6}]
    report = project.open().review.check("HEAD")
    assert [(each.memory.id, each.what) for each in report.edited] == [("old", "in force again")]
    assert [(each.path, each.line) for each in report.problems] == [(".postil/other.md", 6)]
