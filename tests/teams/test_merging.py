import pytest
from hypothesis import given
from hypothesis import strategies as st

from postil.teams.merging import distance, merge


def text(letters):
    return "".join(f"{each}\n" for each in letters)


@pytest.mark.parametrize(
    ("mine", "theirs", "merged"),
    [
        ("aBcde", "abcDe", "aBcDe"),
        ("aBcde", "abCde", "aBCde"),
        ("aBcde", "aXbcde", "aXBcde"),
        ("aBcde", "abXcde", "aBXcde"),
        ("acde", "abCde", "aCde"),
        ("aBcde", "aBcdE", "aBcdE"),
        ("aBcde", "aXcde", None),
        ("acde", "aBcde", None),
        ("abXcde", "abYcde", None),
        ("aBCde", "abXcde", None),
        ("aBXcde", "abXcde", None),
    ],
)
def test_only_changes_to_one_line_or_one_place_conflict(mine, theirs, merged):
    result = merge(text("abcde"), text(mine), text(theirs))
    assert (None if result.conflict else result.text) == (merged and text(merged))


EDITS = st.lists(st.tuples(st.integers(0, 7), st.sampled_from(["insert", "replace", "delete"])), max_size=3)


@given(EDITS, EDITS)
def test_a_clean_merge_has_each_sides_new_lines_once_and_loses_no_other(mine, theirs):
    base = [f"base {number}" for number in range(10)]

    def edited(edits, name):
        lines = list(base)
        for number, (at, how) in enumerate(edits):
            lines[at : at + (how != "insert")] = [] if how == "delete" else [f"{name} {number}"]
        return lines

    one, other = edited(mine, "mine"), edited(theirs, "theirs")
    result = merge(text(base), text(one), text(other))
    wanted = ({*one} & {*other}) | (({*one} | {*other}) - {*base})
    lines = result.text.splitlines()
    assert wanted <= {*lines} if result.conflict else sorted(lines) == sorted(wanted)


@pytest.mark.parametrize(("other", "expected"), [("abcd", 0), ("abd", 1), ("abxd", 2), ("acbd", 3)])
def test_the_distance_counts_lines_and_their_order(other, expected):
    assert distance("a\nb\nc\nd\n", "".join(f"{each}\n" for each in other)) == expected


@pytest.mark.parametrize(("more", "conflict"), [(998, None), (999, 1)])
def test_in_a_long_text_neighbouring_lines_conflict(more, conflict):
    rest = "".join(f"{number}\n" for number in range(more))
    assert merge(f"a\nb\n{rest}", f"A\nb\n{rest}", f"a\nB\n{rest}").conflict == conflict
