"""Filters and phrases in a query's text, and pasted text, which has none."""

import pytest


@pytest.fixture
def versions(project):
    project.memory("old", "Cache for an hour", kind="decision", created="2026-01-10", impact=0.2)
    project.memory(
        "new", "Cache for a day", kind="decision", created="2026-02-10", supersedes="old", impact=0.9
    )
    project.memory("note", "Cache keys hold the tenant", created="2026-01-20")
    return project


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("cache as-of:2026-01-25", "note old"),
        ("cache until:2026-01-20", "note"),
        ("cache impact:0.8", "new"),
        ("impact:>=0.5", "new note"),
        ("cache status:all", "new note old"),
        ("status:superseded", "old"),
        ("kind:", "new note"),
        ("tenant kind:", "note"),
        ("kind:dec", "new note"),
        ("as-of:2026-0", "new note"),
        ("kind:zebra", ""),
        ("tenant workspace:all", "note"),
    ],
)
def test_inline_filters(versions, query, found):
    assert sorted(versions.ids(query)) == found.split()


def test_workspace_all_in_the_text_searches_every_workspace(versions):
    assert versions.open().recall("tenant workspace:all").workspaces
    assert versions.open().recall('"tenant workspace:all"').workspaces is None


@pytest.mark.parametrize(
    "report",
    [
        'The "Save all" button mixes up the tenant\nSeen twice',
        'When I press the "Save all" button in the second window I see data of another tenant',
        "Wrong tenant\nkind:decision\nin the log",
    ],
)
def test_pasted_text_has_no_syntax(versions, report):
    assert versions.ids(report)[0] == "note"


def test_a_filter_typed_beside_pasted_text_counts(versions):
    report = 'When I press the "Save all" button in the second window the cache has another tenant'
    assert versions.ids(f"kind:decision {report}") == versions.ids(f"{report} kind:decision") == ["new"]


def test_a_phrase_that_empties_the_result_is_named(versions):
    workspace = versions.open()
    strict, loose = (workspace.recall('"tenant keys"', loosen=loosen) for loosen in (False, True))
    assert not strict.memories and "Without the quotation marks, 1 would match" in strict.notes[0]
    assert [hit.memory.id for hit in loose.memories] == ["note"] and '"tenant keys"' in loose.notes[0]
    assert not workspace.recall('"cache keys"').notes and not workspace.recall('"no such zebra"').notes
