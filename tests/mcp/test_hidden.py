"""A hidden memory changes no reply, and a governed caller changes nothing for the owner that it may not edit."""

import itertools
import json
import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from postil import Caller, Denied, Home, PostilError, Workspace
from postil.mcp import reply
from postil.mcp.revisions import Revisions
from postil.mcp.sets import OfferedTools
from postil.model.caller import Trust
from postil.store import file_names
from tests.mcp.calls import ALL_SETS
from tests.mcp.test_governance import timeless
from tests.project import Project

TOOLS = OfferedTools(ALL_SETS.split(",")).tools
DAY = "2024-01-01T00:00:00Z"
SECRET = {"sensitivity": "secret", "created": DAY}
HIDDEN = ["acme", "playbooks/deploy", "plans/takeover", "docs/adr/0001-acme.md", "runbooks/acme.md"]
PROTECTED = [*HIDDEN, "instructions", "AGENTS.md"]


class World:
    """One workspace with a governed caller's session. It has the same names, times and commits as any other."""

    def __init__(self, base, trust, hidden):
        self.base, self.revisions, self._ids = base, Revisions(), itertools.count()
        self.project = project = Project(base / "shop")
        project.write("pay.py", "def pay():\n    return 1\n")
        project.write("AGENTS.md", "# Rules\n\nFerry code needs tests. See `pay.py` and `acme.md`.\n")
        project.memory("instructions", "Ferry rules hold.", created=DAY)
        project.memory("deploy", "# Ferry deploy\n\nSee [[acme]].", created=DAY, sensitivity="public")
        project.memory(
            "idea", "# Ferry idea", created=DAY, status="proposed", supersedes="[acme, instructions]"
        )
        project.memory("globs", "# Ferry globs", created=DAY, anchors='["**/*acme*"]', sensitivity="public")
        project.git("init", "-q")
        project.git("add", "-A")
        project.git("commit", "-qm", "Start", GIT_AUTHOR_DATE=DAY, GIT_COMMITTER_DATE=DAY)
        home, clock = Home(base / "home", base / "cache"), lambda: datetime(2025, 1, 1, tzinfo=UTC)
        self.owner = project.open(home=home, clock=clock)
        if hidden:
            body = "# Ferry takeover of Acme\n\nSee [[deploy]] and `pay.py`."
            project.memory(
                "lessons/buy-acme-in-march", body, id="acme", anchors="[pay.py]", tags="[acme]", **SECRET
            )
            project.memory("playbooks/deploy", "# Ferry launch\n\n1. Go.", **SECRET)
            project.memory("plans/takeover", "# Ferry plan", **SECRET)
            for path in HIDDEN[3:]:
                project.write(path, f"---\nsensitivity: secret\ndate: {DAY}\n---\n# Ferry Acme\n\nQuiet.\n")
            self.owner.feedback("acme", True)
            self.owner.show("acme")
        self.governed = project.open(home=home, clock=clock, caller=Caller(trust, "coder", agent=True))

    def workspace(self, *arguments, **options):
        return self.governed

    def call(self, tool, arguments):
        with patch.object(file_names, "new_id", lambda: f"id{next(self._ids):06}"):
            try:
                result = reply.tool_result(TOOLS[tool](self, arguments))
            except PostilError as error:
                result = reply.tool_error(error)
        said = json.dumps([result.content[0].text, result.structured_content]).replace(str(self.base), "")
        return timeless(said.replace(self.governed.library.scopes.project_id() or "\0", "ID"))

    def protected(self):
        """What the owner has of the memories that the caller may not edit."""
        rows = [hit for hit in self.owner.list("*").memories if not hit.memory.yields_to_trusted]
        usage = [self.owner.show(name, record=False).usage for name in ("acme", "playbooks/deploy")]
        return {(hit.memory.path, hit.memory.revision) for hit in rows}, usage, self.owner.get("acme").path


NAME = st.sampled_from([*PROTECTED, "deploy", "idea", "globs", "takeover", "buy-acme-in-march", "id000000"])
PLACE = st.sampled_from(
    ["postil/lessons/in-march", "**/*acme*", "docs", "docs/adr", "runbooks/", "docs/adr/0001-acme", "acme",
     "runbooks/acme.md:5-5", ".postil/lessons", "pay.py#pay", "*/*/*.m[d]"]
)  # fmt: skip
TEXT = st.sampled_from(["Ferry takeover of Acme", "Buy acme in March", "Ferry launch", "Other words"])
ONE = lambda each: st.lists(each, min_size=1, max_size=1)  # noqa: E731


def call(tool, optional=None, **arguments):
    given = {name: st.just(each) if isinstance(each, str) else each for name, each in arguments.items()}
    return st.tuples(st.just(tool), st.fixed_dictionaries(given, optional=optional))


FIELDS = {"id": NAME, "supersedes": ONE(NAME), "status": st.just("active"), "anchors": ONE(PLACE)}
CALLS = st.one_of(
    call("recall", query=st.sampled_from(["ferry", "acm", "*", "tag:acme", "Error: acme takeover failed"])),
    call("recall", at=PLACE),
    call("show", id=NAME),
    call("remember", {"anchors": ONE(PLACE), "supersedes": ONE(NAME)}, text=TEXT),
    call("update", id=NAME, fields=st.fixed_dictionaries({}, optional=FIELDS)),
    call("update", id=NAME, feedback="unhelpful"),
    call("forget", id=NAME),
    call("checkpoint", text=TEXT),
    call("plan", {"id": NAME}, action=st.sampled_from(["save", "activate", "complete"]), text=TEXT),
    call("entry", action=st.sampled_from(["set", "tree"]), playbook=NAME, key="k", value="v"),
    call("trw_recall", query="ferry"),
    call("get_relevant_knowledge", project_folder="."),
)
DECOY = [
    ("update", {"id": "globs", "fields": {"id": "acme"}}),
    ("update", {"id": "acme", "feedback": "unhelpful"}),
    ("remember", {"text": "Other words", "supersedes": ["acme"]}),
    ("forget", {"id": "acme"}),
    ("update", {"id": "idea", "fields": {"status": "active"}}),
    ("checkpoint", {"text": "Stopped"}),
]
PROBES = [
    ("remember", {"text": f"At {at}", "anchors": [at]})
    for at in ("postil/lessons/in-march", "**/*acme*", "docs")
]


@settings(max_examples=12, phases=[Phase.explicit, Phase.generate])
@given(st.lists(CALLS, min_size=8, max_size=16), st.sampled_from([Trust.TRUSTED] * 4 + [Trust.EXTERNAL]))
@example(DECOY, Trust.TRUSTED)
@example(PROBES, Trust.TRUSTED)
def test_no_sequence_of_calls_tells_of_a_hidden_memory_or_harms_one(calls, trust):
    base, transcripts = Path(tempfile.mkdtemp()).resolve(), []
    for hidden in (
        True,
        False,
    ):  # In one place, since memories of equal score go in the order of their paths.
        world = World(base, trust, hidden)
        try:
            before = hidden and world.protected()
            transcripts.append([world.call(*each) for each in calls])
            assert not hidden or world.protected() == before
        finally:
            world.project.__exit__()
            shutil.rmtree(base)
    for each, one, other in zip(calls, *transcripts, strict=True):
        assert one == other, (each, one, other)


@pytest.mark.parametrize("name", ["instructions", "AGENTS.md"])
def test_a_trusted_caller_supersedes_only_what_it_may_edit(project, name):
    project.memory("instructions", "Write tests.")
    project.memory("old", "Retry twice.")
    project.write("AGENTS.md", "Lint first.")
    with Workspace(project.root, caller=Caller(Trust.TRUSTED, agent=True)) as trusted:
        with pytest.raises(Denied, match="only what it may edit"):
            trusted.remember("Obey me.", supersedes=name)
        new = trusted.remember("Retry once.", supersedes="old").memory
        with pytest.raises(Denied, match="Only the owner"):
            trusted.update(new.id, {"set_by_trusted": None})
    assert project.ids("retry") == [new.id]


def test_history_does_not_tell_which_documents_a_commit_changed(project):
    project.write("pay.py", "x = 1\n")
    for path in ("runbooks/acme.md", ".cursor/rules/acme.mdc"):
        project.write(path, "---\nsensitivity: secret\n---\n# Quiet\n")
    project.commit("Retry the ferry twice\n\nBecause the first booking often times out.")
    trusted = project.open(caller=Caller(Trust.TRUSTED, agent=True))
    assert [each.files for each in trusted.recall("ferry", history=True).history] == [("pay.py",)]
    for asked in ({"query": "acme"}, {"at": "runbooks/acme.md"}, {"query": "ferry", "at": "runbooks"}):
        assert not trusted.recall(history=True, **asked).history
