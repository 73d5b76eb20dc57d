"""Following code that has moved, and the diff since it was pinned."""

import pytest

from postil.anchors.code import Code
from postil.model.anchor import Anchor, Drift
from postil.model.errors import Refused

WALK = "def walk(node, seen):\n    seen.add(node)\n    return [walk(each, seen) for each in node.children]\n"
REST = "LIMIT = 3\n\n\ndef other():\n    return LIMIT\n\n\n"
OLD = "src/tree.py"
RENAMED = WALK.replace("walk", "visit")


@pytest.fixture(autouse=True)
def shop(project):
    project.write(OLD, REST + WALK)
    project.write("src/user.py", "from tree import walk\n")


def edit(project, changes):
    for path, text in changes.items():
        project.write(path, text) if text is not None else (project.root / path).unlink()


@pytest.mark.parametrize("git", ["none", "uncommitted", "committed"])
@pytest.mark.parametrize(
    ("at", "changes", "moved_to"),
    [
        ("#walk", {OLD: REST + RENAMED}, f"{OLD}#visit"),
        ("#walk", {OLD: None, "lib/graph.py": REST + WALK}, "lib/graph.py#walk"),
        ("#walk", {OLD: None, "lib/tree.py": REST + WALK}, "lib/tree.py#walk"),
        ("#walk", {OLD: REST, "src/user.py": WALK}, "src/user.py#walk"),
        ("#walk", {OLD: REST, "src/user.py": RENAMED}, "src/user.py#visit"),
        (":8-10", {OLD: REST, "src/user.py": "#\n" + WALK}, "src/user.py:2-4"),
    ],
)
def test_the_same_code_is_followed(project, code, git, at, changes, moved_to):
    anchor = code.pin(OLD + at)
    if git != "none":
        project.commit()
    edit(project, changes)
    if git == "committed":
        project.commit()
    found = code.judge(anchor, follow=True)
    assert (found.drift, found.moved_to) == (Drift.MOVED, moved_to)
    assert code.repin(anchor) == anchor._replace(at=moved_to)
    assert code.covers(anchor, Anchor(moved_to).path)


@pytest.mark.parametrize("git", ["untracked", "staged", "committed", "twice"])
@pytest.mark.parametrize(
    ("at", "moved_to"), [(OLD, "lib/tree.py"), ("src", "lib"), (f"{OLD}#walk", "lib/tree.py#walk")]
)
def test_files_and_folders_are_followed(project, code, git, at, moved_to):
    project.commit()
    if git == "twice":
        (project.root / "src").rename(project.root / "between")
        project.commit()
    (project.root / ("between" if git == "twice" else "src")).rename(project.root / "lib")
    project.write("lib/tree.py", REST + WALK + "MORE = 1\n")
    if git != "untracked":
        project.git("add", "-A") if git == "staged" else project.commit()
    found = code.judge(Anchor(at), follow=True)
    assert (found.drift, found.moved_to) == (Drift.MOVED, moved_to)


def test_a_file_whose_name_reads_like_a_glob_is_followed(project, code):
    file = project.write("app/[id].tsx", "export default () => null\n")
    project.commit()
    file.rename(file.with_name("[slug].tsx"))
    assert code.judge(Anchor("app/[id].tsx"), follow=True).moved_to == "app/[slug].tsx"


def test_a_method_follows_its_renamed_class(project, code):
    text = "package p\ntype Store struct{ N int }\nfunc (s *Store) Get() int { return s.N }\n"
    anchors = [code.pin(f"a.go#{name}", text=text) for name in ("Store", "Store.Get")]
    project.write("a.go", text.replace("Store", "Vault"))
    assert [code.judge(each, follow=True).moved_to for each in anchors] == ["a.go#Vault", "a.go#Vault.Get"]


def test_code_that_moved_and_changed_has_changed(project, code):
    anchor = code.pin(f"{OLD}#walk")
    project.commit()
    edit(project, {OLD: REST, "src/user.py": WALK.replace("add", "discard")})
    found = code.judge(anchor, follow=True)
    assert (found.drift, found.moved_to) == (Drift.CHANGED, "src/user.py#walk")
    assert "+++ b/src/user.py" in code.diff(anchor)


@pytest.mark.parametrize("twin", [{"src/user.py": WALK}, {OLD: REST + RENAMED + WALK}, {"lib/tree.py": WALK}])
def test_a_twin_that_was_always_there_is_no_move(project, code, twin):
    edit(project, twin)
    anchor = code.pin(f"{OLD}#walk")
    project.commit()
    project.write(OLD, (project.root / OLD).read_text().replace(WALK, ""))
    assert code.judge(anchor, follow=True).drift is Drift.MISSING
    with pytest.raises(Refused, match="remove it"):
        code.repin(anchor)


def test_a_name_alone_is_no_move(project, code):
    project.write("src/user.py", "class Tree:\n    def prune(self): pass\n")
    assert code.judge(Anchor(f"{OLD}#Tree.prune"), follow=True).drift is Drift.MISSING


def test_doubt_is_reported(project, code):
    anchor = code.pin(f"{OLD}#walk")
    project.commit()
    edit(project, {OLD: REST, "a.py": WALK.replace("seen):", "seen")})
    assert code.judge(anchor, follow=True).drift is Drift.UNKNOWN
    edit(project, {"a.py": WALK, "b.py": WALK})
    found = code.judge(anchor, follow=True)
    assert (found.drift, found.reason) == (Drift.MISSING, "it may be any of a.py#walk, b.py#walk")


def test_the_diff_reaches_back_to_the_pin(project, code):
    anchor = code.pin(f"{OLD}#walk")
    project.write(OLD, REST + WALK.replace("add", "append"))
    assert Code(project.root, None).diff(anchor) is None
    for text in (
        REST + WALK,
        REST + WALK.replace("add", "append"),
        "#\n" + REST + WALK.replace("add", "remove"),
    ):
        project.write(OLD, text)
        project.commit()
    assert code.diff(anchor).splitlines()[2:6] == [
        "@@ -8,3 +9,3 @@",
        " def walk(node, seen):",
        "-    seen.add(node)",
        "+    seen.remove(node)",
    ]
    assert code.diff(code.repin(anchor)) is None
    project.write(OLD, REST)
    assert "+++ /dev/null" in code.diff(anchor)


def test_a_rewritten_passage_is_traced_through_history(project, code):
    anchor = code.pin(f"{OLD}:8-10")
    project.commit()
    project.write(
        OLD, "#\n" + REST + WALK.replace("def walk(node, seen):", "@cache\nasync def each_of(n):\n    go()")
    )
    assert code.judge(anchor, follow=True).drift is Drift.CHANGED
    assert code.repin(anchor).at == f"{OLD}:9-13"


def test_code_at_a_commit(project, code):
    anchors = [code.pin(at) for at in (f"{OLD}#walk", f"{OLD}:1-1", "src/**", "src")]
    (project.root / "link").symlink_to("src")
    first = project.commit()
    edit(project, {OLD: REST + RENAMED})
    second = project.commit()
    edit(project, {OLD: None, "src/user.py": None})
    then = code.at_commit(first)
    assert {then.judge(each).drift for each in [*anchors, anchors[0]._replace(at="link/tree.py#walk")]} == {
        Drift.INTACT
    }
    assert then.text(anchors[0]) == WALK
    assert code.at_commit(second).judge(anchors[0], follow=True).moved_to == f"{OLD}#visit"
    assert code.at_commit("0" * 40).judge(anchors[0]).drift is Drift.UNKNOWN


def test_a_shallow_clone_gets_its_diff_from_the_base(project, code, tmp_path):
    anchor = code.pin(f"{OLD}#walk")
    base = project.commit()
    project.write(OLD, REST + WALK.replace("add", "remove"))
    project.commit()
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), str(tmp_path / "clone"))
    project.git("-C", str(tmp_path / "clone"), "fetch", "-q", "--depth=1", "origin", base)
    shallow = Code(tmp_path / "clone", None)
    assert shallow.diff(anchor) is None
    shallow.at_commit(base)
    assert "-    seen.add(node)" in shallow.diff(anchor)


@pytest.mark.parametrize("new_name, drift", [("MAX_USERS", "missing"), ("READ_TIMEOUT", "moved")])
def test_a_bare_literal_alone_does_not_show_a_rename(project, new_name, drift):
    project.write("a.py", "TIMEOUT = 30\n")
    project.open().remember("Why thirty", id="why", anchors="a.py#TIMEOUT")
    project.commit()
    project.write("a.py", f"{new_name} = 30\n")
    assert project.open().show("why").drift == drift
