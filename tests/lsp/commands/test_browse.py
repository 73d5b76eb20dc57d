"""The tree of memories, a picker's filters and rows, and versions."""

import pytest

from postil.model.query import FILTERS, Query
from postil.model.times import now
from postil.recall.syntax import read_syntax
from tests.lsp.client import Failure


def shown(reply):
    return [(each["label"], each["description"]) for each in reply["nodes"]]


def test_groups_count_what_is_in_force_and_list_just_that(shop, connect):
    shop.memory("decisions/old", "# Old", tags="[auth]")
    shop.memory("decisions/new", "# New", supersedes="[old]", tags="[auth]")
    shop.memory("lessons/gone", "# Gone", status="obsolete", tags="[auth]")
    shop.write("docs/adr/0001-steep.md", "# Steep\n\n## Status\n\nAccepted\n")
    editor = connect()
    kinds, tags, _, sources = (
        editor.command("browse", **each["below"]) for each in editor.command("browse")["nodes"]
    )
    assert shown(kinds) == [("decision", "2"), ("lesson", "1"), ("playbook", "1")]
    assert (shown(tags), shown(sources)) == ([("auth", "2")], [("postil", "3"), ("adr", "1")])
    for group in (*kinds["nodes"], *tags["nodes"], *sources["nodes"]):
        assert str(len(editor.command("browse", **group["below"])["nodes"])) == group["description"]
    assert len(editor.ids("source:adr")) == len(editor.ids(source="adr")) == 1
    with pytest.raises(Failure, match="use kind, tag"):
        editor.command("browse", by="colour")


def test_a_long_group_comes_in_parts(shop, connect):
    editor = connect()
    first = editor.command("browse", by="scope", value="project", limit=1)
    rest = editor.command("browse", **first["more"])
    assert (len(first["nodes"]), first["omitted"], len(rest["nodes"]), rest["more"]) == (1, 1, 2, None)


def test_entries_stand_below_their_playbook(shop, connect):
    shop.open().entries.set("rotate-keys", "regions", "eu", {"tier": "longterm"})
    shop.open().entries.set("rotate-keys", "paris", "first", {"parent": "regions"})
    editor = connect()
    top = editor.command("browse", **editor.command("overview")["playbooks"][0]["below"])
    inner = editor.command("browse", **top["nodes"][0]["below"])
    assert (shown(top), shown(inner)) == ([("regions", "longterm")], [("paris", "contextual")])
    assert inner["nodes"][0]["below"] is None


@pytest.mark.parametrize(
    ("typed", "first", "found"),
    [
        (":", "kind:", 2),
        ("workers :ta", "workers tag:", 1),
        ("kind:", "kind:lesson ", 2),
        ("workers tag:a", "workers tag:auth ", 1),
        ("workspace:", "workspace:all ", 2),
        ("kind:playbook", None, 1),
        ("workers error:", None, 1),
    ],
)
def test_a_filter_being_typed_is_offered_and_empties_nothing(shop, connect, typed, first, found):
    reply = connect().command("recall", query=typed, offers=True, budget=0)
    assert (next((each["query"] for each in reply["offers"]), None), len(reply["memories"])) == (first, found)


def test_every_filter_is_offered_with_values_that_recall_understands(shop, connect):
    shop.memory("lessons/topical", "# Topical", topic="two words")
    editor = connect()
    names = [each["query"] for each in editor.command("recall", query=":", offers=True)["offers"]]
    assert sorted(names) == sorted(f"{each}:" for each in FILTERS)
    for name in names:
        offers = editor.command("recall", query=name, offers=True)["offers"]
        assert offers, name
        for offer in offers:
            understood, _ = read_syntax(Query(offer["query"]), now(), lambda facet, value: True)
            assert not understood.text.strip(), offer


@pytest.mark.parametrize(
    ("body", "label", "excerpt"),
    [
        ("Never settle at midnight.", "Never settle at midnight.", ""),
        ("Never settle\nThe bank is shut.", "Never settle", "The bank is shut."),
        ("# Never settle\n\nNever settle twice.", "Never settle", "Never settle twice."),
        (
            "# Never [settle](https://a.invalid)\n\n<!-- x -->See [it](b.md), `[a](b)`.",
            "Never settle",
            "See it, `[a](b)`.",
        ),
    ],
)
def test_a_row_is_clean_text_and_says_nothing_twice(project, connect, body, label, excerpt):
    project.memory("note", body)
    editor = connect()
    [row] = editor.command("recall", query="settle", budget=0)["memories"]
    assert (row["label"], row["excerpt"]) == (label, excerpt)
    page = editor.command("show", ref="note")["markdown"]
    assert "--" not in page
    assert page.count("Never") == 1 + ("Never" in excerpt)


def test_age_is_a_badge_only_on_kinds_that_decay(project, connect):
    for folder in ("decisions", "workarounds"):
        project.memory(f"{folder}/{folder}", f"# Old {folder}", created="2019-01-01")
    found = connect().command("recall", query="old", budget=0)["memories"]
    assert sorted(each["badges"] for each in found) == [["decision"], ["workaround", "stale"]]


def test_a_successor_keeps_the_fields_and_is_nothing_until_it_is_saved(shop, connect):
    shop.write("auth/tokens.py", shop.tokens.read_text().replace("exchange(token)", "exchange(token, 2)"))
    editor = connect()
    begun = editor.command("template", ref="single-use", title="Tokens last")
    file = shop.root / ".postil/lessons/tokens-last.md"
    assert (begun["uri"], file.exists()) == (file.as_uri(), False)
    file.write_text(begun["text"])
    editor.save(file)
    new = editor.command("show", uri=begun["uri"])
    assert (new["supersedes"], new["tags"], new["drift"]) == (["single-use"], ["auth"], "intact")
    assert (0, "⚠ Replaced by: Tokens last") in editor.lenses(shop.lesson)
    assert (0, "Replaces: Refresh tokens are single-use") in editor.lenses(file)
    assert "Replaced by* Tokens last" in editor.command("show", ref="single-use")["markdown"]


def test_a_chain_is_the_same_from_each_of_its_memories(project, connect):
    project.memory("a", "# A")
    project.memory("b", "# B", supersedes="[a]")
    project.memory("c", "# C", supersedes="[b]")
    retired = project.memory("d", "# D", status="obsolete")
    editor = connect()
    for name in "abc":
        assert [each["id"] for each in editor.command("versions", ref=name)["memories"]] == ["c", "b", "a"]
    assert list(editor.lenses(retired)) == [(0, "⚠ Obsolete, and nothing replaces it")]
