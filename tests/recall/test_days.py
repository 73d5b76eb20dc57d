"""A person's day is their own, typed or shown."""

import time
from datetime import UTC, datetime

import pytest

from postil.model.query import Query
from postil.model.times import iso, parse_moment

WEDNESDAY = datetime(2026, 12, 23, 10, tzinfo=UTC)
AUCKLAND, LOS_ANGELES = "NZDT-13", "PST8"


@pytest.fixture
def live_in(monkeypatch):
    def move(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    yield move
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("monday", "2026-12-21", "2026-12-21"),
        ("Wed", "2026-12-23", "2026-12-23"),
        ("last wednesday", "2026-12-16", "2026-12-16"),
        ("last week", "2026-12-14", "2026-12-20"),
        ("this-week", "2026-12-21", "2026-12-23"),
        ("last month", "2026-11-01", "2026-11-30"),
        ("last year", "2025-01-01", "2025-12-31"),
        ("3 days ago", "2026-12-20", "2026-12-20"),
        ("a week ago", "2026-12-16", "2026-12-16"),
    ],
)
def test_days_in_words(words, first, last):
    ends = [parse_moment(words, WEDNESDAY, end_of_day=is_end, zone=UTC) for is_end in (False, True)]
    assert [str(each.date()) for each in ends] == [first, last]


def test_a_typed_time_is_local_unless_it_names_a_zone(live_in):
    live_in(AUCKLAND)
    typed = ("2026-12-21 09:30", "21 Dec 2026 09:30 UTC", "2026-12-21T09:30Z")
    assert [iso(parse_moment(each, WEDNESDAY))[8:16] for each in typed] == [
        "20T20:30",
        "21T09:30",
        "21T09:30",
    ]


@pytest.mark.parametrize(
    ("zone", "morning"), [(AUCKLAND, "2026-12-20T20:30:00Z"), (LOS_ANGELES, "2026-12-22T07:30:00Z")]
)
def test_a_day_holds_what_was_written_on_it_and_what_is_dated_so(project, live_in, zone, morning):
    live_in(zone)
    project.memory("timed", "Stopped.", kind="checkpoint", created=morning)
    for day in (20, 21, 22):
        project.memory(f"d{day}", f"Dated {day}.", created=f"2026-12-{day}")
    workspace = project.open(clock=lambda: WEDNESDAY)

    def ids(*query, **options):
        return sorted(hit.memory.id for hit in workspace.list(*query, **options).memories)

    assert ids(since="2026-12-21", until="2026-12-21") == ids("since:monday until:monday") == ["d21", "timed"]
    assert [each for each in ids(as_of="2026-12-21") if each != "timed"] == ["d20", "d21"]
    assert ids(Query("since:monday until:monday", zone=UTC)) == ["d21"]
    for name in ("timed", "d21"):
        assert "created 2026-12-21" in project.run("show", name).stdout
    assert workspace.show("timed").to_json()["created"] == morning


def test_the_digest_shows_local_days_and_its_json_keeps_utc(project):
    for number in range(10):
        project.memory(
            f"c{number}", f"Step {number}.", kind="checkpoint", created=f"2026-12-20T20:3{number}:00Z"
        )
    assert "2026-12-21" in project.run("recall", "--limit", "10", TZ=AUCKLAND).stdout
    assert project.json("recall", "--limit", "10", TZ=AUCKLAND)["digest"]["days"][0]["date"] == "2026-12-20"
