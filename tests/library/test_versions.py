import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.project import Project

START = datetime(2025, 1, 1, tzinfo=UTC)


def day(number):
    return (START + timedelta(days=number)).isoformat()


def test_a_query_for_an_old_version_gives_the_current_one(project):
    old = project.memory("v0", "Use the zeppelin", created=day(0))
    for number in range(1, 1200):
        project.memory(f"v{number}", f"Use a train, take {number}", supersedes=f"v{number - 1}")
    reply = project.open().recall("zeppelin", explain=True)
    assert [(hit.memory.id, hit.explain["matched_version"]) for hit in reply.memories] == [("v1199", "v0")]
    assert reply.total_matches == 1 and "supersed" not in old.read_text()


def test_a_fork_gives_both_ends(project):
    project.memory("old", "Zeppelin", created=day(0))
    project.memory("rail", "Train", supersedes="old", created=day(1))
    project.memory("sea", "Ferry", supersedes="old", created=day(2), tags="[wet]")
    assert sorted(project.ids("zeppelin")) == ["rail", "sea"]
    assert project.ids("zeppelin", tag="wet") == ["sea"]
    assert project.open().show("old").superseded_by == "sea"


def test_in_a_cycle_the_newest_stays(project):
    for number, (name, old) in enumerate(["ac", "ba", "cb"]):
        project.memory(name, f"Zeppelin {name}{name}", supersedes=old, created=day(number))
    project.memory("self", "Alone", supersedes="self")
    assert (project.ids("zeppelin"), project.ids("alone")) == (["c"], ["self"])


def test_a_proposal_or_a_personal_note_hides_nothing(project):
    project.memory("rule", "Zeppelin rule")
    project.memory("draft", "Zeppelin draft", supersedes="rule", status="proposed")
    workspace = project.open()
    workspace.remember("Zeppelin, my way", scope="private", supersedes="rule", id="mine")
    found = {
        hit.memory.id: (hit.superseded_by, hit.would_replace) for hit in workspace.recall("zeppelin").memories
    }
    assert found == {"rule": (None, ()), "draft": (None, ("rule",)), "mine": (None, ("rule",))}


ROW = st.tuples(
    st.integers(0, 9), st.none() | st.integers(1, 6), st.none() | st.integers(0, 7), st.integers(1, 9)
)


@settings(max_examples=25)
@given(st.lists(ROW, min_size=1, max_size=8))
def test_time_travel_and_the_rank_of_old_versions(rows):
    """Each row: the day it starts, how long it lasts, an earlier row that it supersedes, and its relevance."""
    with tempfile.TemporaryDirectory() as folder, Project(Path(folder)) as project:
        closes = {}
        for number, (start, lasts, older, weight) in enumerate(rows):
            fields = {"created": day(start), "impact": weight / 10}
            if lasts:
                fields["valid_until"] = day(start + lasts)
                closes[number] = min(closes.get(number, 99), start + lasts)
            if older is not None and older < number:
                fields["supersedes"] = f"m{older}"
                closes[older] = min(closes.get(older, 99), start)
            project.memory(f"m{number}", f"n{number} {'topic ' * weight}", **fields)
        workspace = project.open()
        for moment in range(-1, 16, 2):
            valid = {f"m{n}" for n, row in enumerate(rows) if row[0] <= moment < closes.get(n, 99)}
            for query in ("*", "topic"):
                assert {hit.memory.id for hit in workspace.recall(query, as_of=day(moment)).memories} == valid
        closed = [
            int(hit.memory.id[1:]) in closes for hit in workspace.recall("topic", superseded=True).memories
        ]
        assert len(closed) == len(rows) and closed == sorted(closed)
