import re
import stat

import pytest

from postil import BadCall, Caller, Conflict, Denied, Duplicate, NotFound, Refused, Trust


def test_nothing_is_overwritten(project):
    pulled = project.memory("lessons/deploy", "From a pull")
    workspace = project.open()
    paths = {workspace.remember(text, title="Deploy").memory.path for text in ("One", "Two")}
    assert paths == {".postil/lessons/deploy-2.md", ".postil/lessons/deploy-3.md"}
    assert pulled.read_text() == "From a pull"


def test_file_names_are_portable_and_distinct(project):
    project.memory("lessons/Cache", "By hand")
    titles = [
        "09:30 outage?",
        "CON",
        "日本語",
        "../x",
        "cache",
        "CACHE",
        "?!",
        "README",
        "x" * 400,
        "語" * 200,
        "nul.txt",
    ]
    workspace = project.open()
    memories = [workspace.remember("Text", title=title).memory for title in titles]
    assert [each.title for each in memories] == titles
    names = [each.path.removeprefix(".postil/lessons/") for each in memories]
    assert len({"cache.md", *map(str.casefold, names)}) == len(titles) + 1
    for name in names:
        assert (
            re.fullmatch(r"[\w-]+\.md", name)
            and len(name.encode()) < 100
            and name not in ("con.md", "nul.md")
        )
    assert workspace.list().total_matches == len(titles) + 1


@pytest.mark.parametrize(
    "kind, scope", [("lesson", "project"), ("playbook", "project"), ("fact", "private"), ("plan", "private")]
)
def test_default_scopes(project, kind, scope):
    assert project.open().remember("Text", kind=kind).memory.scope == scope


def test_a_workspace_overrides_a_template(project):
    project.write(
        ".postil/templates/decision.md",
        "---\ntags: [adr]\nstatus: proposed\n---\n# ADR: {{title}}\n\n{{text}}\n\n## Costs\n",
    )
    memory = project.open().remember("Use {{title}}", title="Queues", kind="decision", tags=["mq"]).memory
    assert (memory.title, memory.tags, memory.status) == ("Queues", ("adr", "mq"), "proposed")
    assert memory.body == "# ADR: Queues\n\nUse {{title}}\n\n## Costs\n"
    assert project.ids() == [memory.id]


def test_an_update_keeps_a_persons_edit_or_is_refused(project):
    project.memory("a", "Old\n", status="active")
    workspace = project.open()
    read = workspace.get("a")
    file = project.memory("a", "Edited by hand\n", status="active")
    with pytest.raises(Conflict):
        workspace.update("a", body="Agent's text", revision=read.revision)
    workspace.update("a", {"status": "resolved"})
    assert file.read_text() == "---\nstatus: resolved\n---\nEdited by hand\n"


def test_a_damaged_file_is_refused_and_its_bytes_stay(project):
    file = project.memory("a", "Text", tags="[db")
    before = file.read_bytes()
    assert ".postil/a.md:2" in project.run("update", "a", "--set", "status=resolved", status=1).stderr
    assert file.read_bytes() == before


def test_an_update_keeps_the_files_mode_and_its_heading(project):
    file = project.memory("a", "# Title\n\nOld\n")
    file.chmod(0o640)
    project.open().update("a", body="New")
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == ("# Title\n\nNew\n", 0o640)


@pytest.mark.parametrize(
    "changes", [{"status": "gone"}, {"impact": "2"}, {"created": "03/05/2025"}, {"": "x"}]
)
def test_a_bad_value_is_a_bad_call(project, changes):
    project.memory("a", "Text")
    with pytest.raises(BadCall):
        project.open().update("a", changes)


def test_forget_and_restore(project):
    data = "\ufeff---\r\nid: one # mine\r\n---\r\nZeppelin".encode()
    file = project.write(".postil/deep/a.md", data)
    workspace = project.open()
    workspace.forget("one")
    assert not file.exists() and project.ids("zeppelin") == []
    workspace.restore("one")
    assert file.read_bytes() == data and project.ids("zeppelin") == ["one"]
    with pytest.raises(NotFound):
        workspace.restore("one")


def test_restore_overwrites_nothing(project):
    project.memory("a", "Old", id="old")
    workspace = project.open()
    workspace.forget("old")
    newer = project.memory("a", "New")
    assert workspace.restore("old").memory.path == ".postil/a-2.md" and newer.read_text() == "New"


@pytest.mark.parametrize("forget_first", [False, True])
def test_purge_leaves_no_trace(project, forget_first):
    project.memory("keep", "Kept")
    project.memory("gone", "qzxjkvw", id="idqzxjkvw")
    project.open(caller=Caller(Trust.TRUSTED)).recall("kept")
    project.run("show", "gone")

    def traces():
        files = (each for folder in (project.home, project.cache, project.root) for each in folder.rglob("*"))
        return [each for each in files if each.is_file() and b"qzxjkvw" in each.read_bytes()]

    assert len(traces()) > 3
    if forget_first:
        project.run("forget", "gone")
    project.run("forget", "gone", "--purge")
    assert traces() == [] and project.ids() == ["keep"]


def test_a_near_duplicate_is_pointed_out_or_refused(project):
    workspace = project.open()
    text = "The importer must flush its buffer before the nightly vacuum, or rows are silently lost."
    first = workspace.remember(text).memory.id
    with pytest.raises(Duplicate, match=first):
        workspace.remember(text.replace("must", "should always"), unique=True)
    assert workspace.remember(text, supersedes=first, unique=True).duplicates == ()
    assert len(workspace.remember(text.upper()).duplicates) == 1
    assert workspace.remember("The exporter must flush too.").duplicates == ()


@pytest.mark.parametrize("field", ["text", "title", "symptoms"])
def test_a_credential_is_refused_wherever_it_stands(project, field):
    secret = "postgres://app:" + "invented-pw@db.invalid/x"
    with pytest.raises(Refused, match=r"line \d+") as refusal:
        project.open().remember(**{"text": "Fine", field: secret})
    assert "invented-pw" not in str(refusal.value) and project.ids() == []


def test_a_newer_format_is_read_but_not_written(project):
    project.memory("a", "Text")
    project.write(".postil/config.toml", "format = 2\ncolour = 'red'\n")
    reply = project.open().recall("text")
    assert len(reply.memories) == 1 and [each.line for each in reply.problems] == [2, 1]
    with pytest.raises(Refused, match="Upgrade"):
        project.open().remember("More")


def test_the_home_folder_and_the_cache_are_the_owners_alone(project):
    project.open().checkpoint("Private")
    assert {stat.S_IMODE(each.stat().st_mode) for each in (project.home, project.cache)} == {0o700}


@pytest.mark.parametrize(
    "at", [".postil/plans.md:4-5", ".postil/absent.md", "link.txt:4-5", "AGENTS.md:4-5", ".env:1-2"]
)
def test_an_anchor_opens_no_hidden_file_to_a_governed_caller(project, at):
    for name in (".postil/plans.md", "AGENTS.md", ".env"):
        project.write(name, "---\nsensitivity: secret\n---\nThe merger\nis in May\n")
    project.write(".gitignore", ".env\n")
    project.write("a.py", "x = 1\ny = 2\n")
    (project.root / "link.txt").symlink_to(".postil/plans.md")
    project.commit()
    workspace = project.open(caller=Caller(Trust.TRUSTED, agent=True))
    with pytest.raises(Denied):
        workspace.remember("Peek", anchors=at)
    assert workspace.remember("Fine", anchors="a.py:1-2").memory.anchors[0].pin


@pytest.mark.parametrize(
    "changes", [{"id": "new"}, {"supersedes": "new"}, {"body": "Text"}, {"scope": "user"}]
)
def test_an_update_that_would_damage_the_store_is_refused(project, changes):
    file = project.memory("old", "Old")
    project.memory("mid", "Mid", supersedes="old")
    project.memory("new", "New", supersedes="mid")
    with pytest.raises((BadCall, Refused)):
        project.open().update("old", changes)
    assert file.read_text() == "Old"


def test_a_piped_file_brings_its_front_matter(project):
    saved = project.json(
        "remember", "-", "--tag", "b", stdin="---\ntags: [a]\nkind: decision\nx: y\n---\n# Piped\n"
    )
    assert (saved["kind"], saved["tags"], saved["extra"], saved["body"]) == (
        "decision",
        ["b"],
        {"x": "y"},
        "# Piped\n",
    )


def test_a_password_with_a_slash_is_a_credential_but_a_web_path_is_not(project):
    with pytest.raises(Refused, match="password"):
        project.open().remember("postgres://app:s3cr/" + "et9@db.invalid/x")
    assert project.open().remember("https://registry.invalid:port/scope/pkg@1.2").memory.id


@pytest.mark.parametrize(
    "mine, asked, written",
    [("work", "public", "work"), ("confidential", "work", "confidential"), ("public", "secret", "secret")],
)
def test_a_workspace_can_only_raise_the_sensitivity_of_new_memories(project, mine, asked, written):
    project.write(project.home / "config.toml", f"sensitivity = '{mine}'")
    project.write(".postil/config.toml", f"sensitivity = '{asked}'")
    assert project.open().checkpoint("Halfway").memory.sensitivity == written


def test_a_governed_caller_learns_of_no_hidden_plan_or_file(project):
    owner, trusted = project.open(), project.open(caller=Caller(Trust.TRUSTED, agent=True))
    plan = owner.save_plan("The merger", scope="project", sensitivity="secret").memory
    owner.checkpoint("Halfway")
    project.write("local.py", "def real(): pass\n")
    assert trusted.list().memories == ()
    for at in (plan.path, ".postil/plans/absent.md", "local.py#real", "local.py#absent"):
        assert trusted.recall(at=at).memories == ()
