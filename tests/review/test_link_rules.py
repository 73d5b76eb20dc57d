"""Links as people who keep Markdown notes write them: which lead somewhere, and what `check` says of the rest."""

import pytest

from postil import Anchor
from tests.project import Project

WARM = """
    # Warm the cache

    ## Steps

    Drain first. ^drain

    ## Roll `back` (fast)

    ### Steps

    Setext
    ------
    <a name="own"></a>
"""


@pytest.fixture(scope="module")
def vault(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("vault"))
    project.memory("lessons/cache-warmup", WARM, id="k7", aliases="[Preheat, Cold start]")
    project.memory("playbooks/my note", "# C# tips\n")
    project.memory("playbooks/index", "# All playbooks\n")
    project.memory("202401021530 zettel", "# A slip\n")
    project.memory("one/same", "# Twin\n")
    project.memory("two/same", "# Twin\n")
    project.memory("App", "# Upper\n")
    project.memory("one/app", "# Lower\n")
    project.write(".postil/lessons/other.mdx", "# Other\n")
    project.memory("topic.markdown", "# Dotted\n")
    project.write(".postil/assets/diagram.svg", "<svg/>")
    project.write(".postil/README.md", "# About\n")
    project.write("src/pay.py", "class Money:\n    def split(self):\n        pass\n")
    return project


def read(vault, text):
    """Where each link of a new lesson leads, and the lesson's problems."""
    file = str(vault.root / ".postil/lessons/new.md")
    with vault:
        workspace = vault.open()
        buffer = workspace.drafts.read(file, text)
        found = [workspace.drafts.follow(each.link, buffer.memory) for each in buffer.spots() if each.link]
        places = {place.removeprefix(f"{vault.root}/") for each in found for place in each.places}
        return places, len(found), workspace.review.problems_in(file, text)


@pytest.mark.parametrize(
    ("target", "links"),
    [
        (
            ".postil/lessons/cache-warmup.md",
            [
                *("[[k7]]", "[[Cache-Warmup]]", "[[lessons/cache-warmup.md]]", "[[../lessons/cache-warmup]]"),
                *("[[/lessons/cache-warmup]]", "[[warm the cache]]", "[[Cold start|x]]", "[[cache warmup]]"),
                *(
                    "| [[cache-warmup\\|x]] |",
                    "[[k7#Steps]]",
                    "[[k7#^drain]]",
                    "![[k7#steps,1:#*]]",
                    "[[k7#Roll back (fast)#Steps]]",
                ),
                *("[a](cache-warmup.md)", "[a](./cache-warmup)", '[a](cache-warmup.md "b")', "[a](Preheat)"),
                *("[a](/.postil/lessons/cache-warmup.md#roll-back-fast)", "[a](cache-warmup.md#steps-1)"),
                *("[a](cache-warmup.md#setext)", "[a](cache-warmup.html#own)", "[[Warm it|cache-warmup]]"),
                *("[a [b] `c`](cache-warmup.md)", "[r]: cache-warmup.md", '<a href="cache-warmup.md">a</a>'),
            ],
        ),
        (
            ".postil/playbooks/my note.md",
            [
                "[[my%20note]]",
                "[a](../playbooks/my%20note.md)",
                "[a](<../playbooks/my note.md>)",
                "[[C# tips]]",
            ],
        ),
        (".postil/playbooks/index.md", ["[a](../playbooks/)", "[[playbooks]]"]),
        (".postil/202401021530 zettel.md", ["[[202401021530]]"]),
        (".postil/topic.markdown.md", ["[[topic.markdown]]", "[[here | topic.markdown]]"]),
        (".postil/App.md", ["[[App]]"]),
        (".postil/lessons/other.mdx", ["[[other]]", "[a](other.mdx)"]),
        (".postil/README.md", ["[a](../README.md#about)", "[[README]]"]),
        (".postil/assets/diagram.svg", ["![[diagram.svg|200]]", "![](../assets/diagram.svg#icon)"]),
        ("src/pay.py", ["[a](../../src/pay.py#L2-L3)", "[a](/src/pay.py#Money.split)", "[a](src/pay.py:2)"]),
    ],
)
def test_each_form_leads_to_its_target(vault, target, links):
    assert read(vault, "\n\n".join(links)) == ({target}, len(links), [])


def test_other_syntax_is_no_dead_link(vault):
    text = (
        "`[[a]]` ``[b](`b`.md)`` <!-- [[c]] --> \\[[d]] \\[e](e.md) [[ -f x ]] [[_TOC_]] [[1]] [[1, 2]] rows[[name]]\n"
        "[[2]](https://example.invalid) [a](mailto:a@example.invalid) [a](//example.invalid/a) [a]() [a](#top)\n"
        "handlers[name](event) [a]({{ site.url }}) [a]({{url}}) [a](/a/route) [a](../../../../issues/12) $$[[x]]$$\n\n"
        "%% [[f]] %% [[<% tp.date.now() %>]] [[here|dendron://other/a.b]]\n\n"
        "[TODO]: later\n[^1]: a.md\n\nCode:\n\n    [a](gone.md)\n\n~~~\n[[gone]]\n~~~\n"
    )
    assert read(vault, text)[2] == []


@pytest.mark.parametrize(
    ("text", "code", "said", "fixed"),
    [
        ("[old](gone.md)", "dead-link", "There is no file 'gone.md'", None),
        ("[a][r]\n\n[r]: gone", "dead-link", "'gone'", None),
        ("- a\n\n    [[gone]]", "dead-link", "'gone'", None),
        ("![[diagrm.svg]]", "dead-link", "diagram.svg", "![[diagram.svg]]"),
        ("[a](../pay.py)", "dead-link", "Did you mean", "[a](../../src/pay.py)"),
        ("[[k7#Gone]]", "dead-heading", "'k7' has no heading 'Gone'", None),
        ("[[k7#Stepps]]", "dead-heading", "#Steps", "[[k7#Steps]]"),
        ("# Top of it\n[a](#top-off-it)", "dead-heading", "This file", "# Top of it\n[a](#top-of-it)"),
        ("[a](/src/pay.py#L9)", "dead-heading", "no line or symbol 'L9'", None),
        ("[a](/src/pay.py#Money.splt)", "dead-heading", "Money.split", "[a](/src/pay.py#Money.split)"),
        ("[[Twin]]", "ambiguous-link", ".postil/one/same.md, .postil/two/same.md", None),
        ("---\nsupersedes: Preheat\n---\n", "dead-link", "'k7'", "---\nsupersedes: k7\n---\n"),
        ('{\n  "title": "A"\n}\nText', "front-matter", "were not read", None),
        (
            "---\nanchors: [src/pay.py#Money.splitt]\n---\n",
            "anchor-missing",
            "Did you mean",
            "---\nanchors: [src/pay.py#Money.split]\n---\n",
        ),
        (
            "---\nanchors: [src/py.py]\n---\n",
            "anchor-missing",
            "src/pay.py?",
            "---\nanchors: [src/pay.py]\n---\n",
        ),
    ],
)
def test_what_is_wrong_is_named_with_its_fix(vault, text, code, said, fixed):
    [problem] = read(vault, text)[2]
    assert (problem.code, said in problem.message) == (code, True), problem
    assert (problem.fix and text.replace(problem.fix.old, problem.fix.new, 1)) == fixed


def test_a_title_means_the_current_version(project):
    project.memory("old", "# Retry policy\n")
    project.memory("new", "# Retry policy\n", supersedes="old")
    workspace = project.open()
    assert [hit.memory.id for hit in workspace.linked("retry policy", workspace.get("old"))] == ["new"]


def test_a_branch_answers_only_for_the_links_that_it_broke(project):
    project.write("docs/a.png", "a")
    project.memory("target", "# T\n\n## Kept\n\n## Dropped\n")
    project.memory("elsewhere/moved", "# Moved long ago\n")
    old = "[a](gone.md) [[nowhere]] [[target#Never]] ![](gone.png) [m](elsewhere/moved.md)"
    file = project.memory("linking", f"{old}\n![](../docs/a.png) [[target#Dropped]]\n")
    project.commit()
    project.git("mv", ".postil/elsewhere", ".postil/there")
    project.commit()
    review = project.open().review
    assert (review.check("HEAD").problems, review.check("HEAD").preexisting) == ((), 5)
    file.write_text(f"New words.\n\nMore {file.read_text()}")
    project.memory("target", "# T\n\n## Kept\n")
    (project.root / "docs/a.png").unlink()
    assert [(each.line, each.code) for each in review.check("HEAD").problems] == [
        (4, "dead-link"),
        (4, "dead-heading"),
    ]


def test_inline_and_nested_tags(project):
    project.memory("a", "Drain first. #oncall #Team/payments, #e2e", tags="[infra/redis]")
    project.memory(
        "b", "# Head\nSee #12, #fff, #1e1e1e, a#b, `#code`, [[#part]] [x](#part)\n```\n#include\n```"
    )
    workspace = project.open()
    assert set(workspace.tags()) == {"oncall", "team", "team/payments", "e2e", "infra", "infra/redis"}
    for tag in ("oncall", "infra", "team/Payments"):
        assert [hit.memory.id for hit in workspace.list(tag=tag).memories] == ["a"]
    assert not workspace.list(tag="redis").memories
    workspace.update("a", {"topic": "x"})
    assert workspace.get("a").tags == ("infra/redis",)


def test_other_markdown_suffixes_are_read(project):
    project.write(".postil/lessons/a.markdown", "# A")
    project.write(".postil/b.mdx", "# B")
    project.write(".postil/README.mdx", "# Not a memory")
    assert sorted(project.ids()) == ["b", "lessons/a"]
    assert project.open().update(".postil/b.mdx", {"topic": "x"}).memory.topic == "x"


def test_a_moved_memory_does_not_bring_its_old_dead_links_as_new_ones(project):
    project.memory("target", "# Target\n")
    project.memory("a", "# A\n\n[[nowhere]] [t](target.md)\n")
    project.commit()
    (project.root / ".postil/deep").mkdir()
    project.git("mv", ".postil/a.md", ".postil/deep/b.md")
    report = project.open().review.check("HEAD", fix=True)
    assert (report.problems, report.preexisting, len(report.fixed)) == ((), 1, 1)


def test_checking_stops_after_200_dead_links_but_mending_does_not(project):
    project.memory("old", "Text")
    project.memory("mendable", "[it](old.md)\n" * 250)
    project.memory("hopeless", "".join(f"[[gone{number}]]\n" for number in range(250)))
    project.commit()
    project.git("mv", ".postil/old.md", ".postil/new.md")
    problems = project.open().review.check(fix=True).problems
    assert [(each.path, each.line) for each in problems] == [
        (".postil/hopeless.md", n) for n in range(1, 202)
    ]
    assert problems[-1].message.startswith("Links are not checked from here on.")
    assert (project.root / ".postil/mendable.md").read_text() == "[it](new.md)\n" * 250


def test_a_link_to_a_symbol_leaves_no_verdict_in_the_drift_cache(project):
    project.write("pay.py", "def pay():\n    return 1\n")
    project.memory("note", "[it](../pay.py#pay), [not](../pay.py#play)")
    workspace = project.open()
    assert [each.message for each in workspace.review.check().problems] == [
        "'../pay.py' has no line or symbol 'play'. Did you mean '#pay'?"
    ]
    assert workspace.library.code.known(Anchor("pay.py#pay")) is None
