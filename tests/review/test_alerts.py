"""What a reviewer is told of drift, and what confirming vouches for."""

import re

import pytest
from markdown_it import MarkdownIt

from postil import Caller
from postil.cli import ci_output
from postil.model.anchor import Drift
from postil.model.errors import Refused
from tests.anchors.test_statements import FORWARDED, PROXY
from tests.review.shop import anchored, change, check, found


@pytest.fixture
def branch(project):
    project.write("web.py", PROXY)
    project.open().remember(
        "# Forward Accept\n\nElse the browser gets formats that it cannot show.",
        id="accept",
        kind="decision",
        anchors=["web.py:5", "web.py:10"],
    )
    project.commit()
    project.git("switch", "-qc", "work")
    return project


def edit(project, old, new):
    change(project, old, new, "web.py")


def test_a_change_beside_the_statement_is_listed_and_no_problem(branch):
    edit(branch, "count(name)", "tally(name)")
    report = check(branch, "main")
    assert not report.problems
    assert [(each.what, each.code) for each in report.bearing] == [("touched", ("web.py", 5))]


@pytest.mark.parametrize("new", ['    forwarded = ["Range"]\n', ""])
def test_the_summary_is_enough_to_decide_and_to_confirm(branch, new):
    edit(branch, FORWARDED, new)
    report = check(branch, "main")
    assert ci_output.github(report).startswith("::error file=web.py,line=5,")
    tokens = MarkdownIt().parse(ci_output.markdown(report))
    text, diff, entry = (each.content for each in tokens if each.type == "fence")
    assert "formats that it cannot show" in text and f"-{FORWARDED}" in diff
    file = branch.root / report.problems[0].path
    file.write_text(re.sub(r"  - at: .*\n(    .*\n)+", lambda _: entry, file.read_text(), count=1))
    report = check(branch, "main")
    assert not report.problems and [each.what for each in report.vouched] == ["confirmed"]


def test_two_statements_of_one_symbol_are_two_anchors(branch):
    edit(branch, '"read": 30', '"read": 60')
    branch.commit()
    edit(branch, ', "Accept"', "")
    (problem,) = check(branch, "HEAD").problems
    assert "forwarded" in problem.message
    assert len({each.line for each in check(branch).problems}) == 2


def test_changing_unconfirmed_code_again_is_a_warning(project):
    anchored(project, kind="decision")
    change(project, "+ 1", "+ 2")
    project.commit()
    change(project, "* 2", "* 3")
    change(project, "+ 2", "+ 2  # Why not?")
    assert found(check(project, "HEAD")) == []
    change(project, "token + 2", "token")
    report = check(project, "HEAD")
    assert (found(report), report.preexisting) == ([("anchor-changed", "warning")], 0)
    assert "again" in report.problems[0].message and "+    return token  #" in report.alerts[0].finding.diff


def test_a_passage_is_annotated_though_a_glob_comes_first(project):
    project.write("a.php", "<?php\n")
    project.write("deps.txt", "one\ntwo\nthree\n")
    project.open().remember("Pinned on purpose", anchors=["**/*.php", "deps.txt:2"])
    project.commit()
    project.write("a.php", "<?php echo 1;\n")
    project.write("deps.txt", "one\ntwo 2\nthree\n")
    report = check(project, "HEAD")
    assert [each.code for each in report.bearing] == [("deps.txt", 2)]
    assert ci_output.github(report).startswith("::warning file=deps.txt,line=2,")


@pytest.mark.parametrize("base", [None, "HEAD"])
def test_fix_renumbers_a_passage_that_has_shifted(project, base):
    project.write("deps.txt", "one\ntwo\nthree\n")
    memory = project.open().remember("Pinned on purpose", anchors=["deps.txt:2-3"]).memory
    project.commit()
    project.write("deps.txt", "zero\none\ntwo\nthree\n")
    assert not check(project, base).problems
    report = check(project, base, fix=True)
    assert ([each.what for each in report.fixed], report.vouched) == (["renumbered"], ())
    assert project.open().get(memory.id).anchors == (memory.anchors[0]._replace(at="deps.txt:3-4"),)


def test_github_gets_the_weightiest_ten_and_a_count_of_the_rest(project):
    names = [f"rule-{number}" for number in range(12)]
    for name in names:
        anchored(project, name)
    project.memory("playbooks/z", "1. Go\n```sh\necho one\n```\n")
    project.commit()
    change(project, "+ 1", "+ 2")
    project.open().review.confirm(*names)
    change(project, "echo one", "echo two", ".postil/playbooks/z.md")
    rows = ci_output.github(check(project, "HEAD")).splitlines()[:-1]
    assert len(rows) == 10 and "playbooks/z.md" in rows[0] and "16 more notices" in rows[-1]


def test_confirm_prints_what_was_vouched_for(branch):
    edit(branch, FORWARDED, "")
    edit(branch, '"read": 30', '"read": 60')
    said = branch.run("confirm", "accept").stdout
    assert '+        "read": 60' in said and "the statement that stands in its place" in said
    assert "so the pin goes to all of proxy" in said
    edit(branch, '"read": 60', '"read": 90')
    assert '-        "read": 60' in branch.open().show("accept").findings[1].diff


def test_only_what_was_shown_is_confirmed(branch):
    review = branch.open().review
    edit(branch, '"read": 30', '"read": 60')
    seen = review.seen(review.examine("accept"))
    for unsaved in (
        {"web.py": PROXY.replace("30", "90")},
        {"web.py": PROXY.replace("30", "60").replace("Range", "R")},
    ):
        with pytest.raises(Refused, match="since it was shown"):
            review.confirm("accept", unsaved=unsaved, seen=seen)
    assert review.confirm("accept", seen=seen)[0].drift is Drift.INTACT


def test_remember_offers_the_whole_symbol(branch):
    said = branch.run("remember", "Log each header", "--anchor", "web.py:14").stdout
    assert "web.py#proxy at “log(name, value)”" in said
    _, verb, name, flag, value = said.splitlines()[-1].rpartition(": ")[2].split()
    branch.run(verb, name, flag, value.strip("'"))
    assert [(each.pin[:2], each.quote) for each in branch.open().get(name).anchors] == [("v1", None)]


def test_an_agent_adds_a_statement_and_cannot_widen_one(branch):
    before = branch.open().get("accept").anchors
    edit(branch, '"read": 30', '"read": 60')
    agent = branch.open(caller=Caller(agent=True))
    more = {"at": "web.py#proxy", "quote": "audit("}
    after = agent.update("accept", {"anchors": ["web.py#proxy", "web.py:10", more]}).memory.anchors
    assert after[:2] == before and [each.quote for each in after[2:]] == [
        '"read": 60',
        "audit(request, name)",
    ]
