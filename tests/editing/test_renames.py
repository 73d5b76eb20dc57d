"""After any rename, each link leads where it led, and nothing else in any file has changed."""

import os
import posixpath
import random
import re
from pathlib import Path
from urllib.parse import quote, unquote

import pytest

from postil.markdown.edit import edit_spans

FOLDERS = ["", "lessons", "playbooks", "lessons/db", "old notes"]
NAMES = ["cache", "deploy", "Deploy keys", "größe", "a (b)", "v1.2", "index", "queue", "100%"]
SLOT = "\0"
DECOYS = "`[[cache]]` <!-- [x](deploy.md) --> [web](https://example.invalid/cache.md) cache.md\n```\n[[deploy]]\n```\n"


def spellings(origin, target, number):
    """Each way to link to a file: the text around the slot, and what goes in it."""
    path = posixpath.relpath(target, posixpath.dirname(origin))
    bare, inside = path.removesuffix(".md"), target.removeprefix(".postil/").removesuffix(".md")
    name = posixpath.basename(inside)
    yield from ((f"[x]({SLOT})", quote(each)) for each in (path, bare, f"./{path}", f"/{target}"))
    yield from ((f"[[{SLOT}]]", each) for each in (name, inside, bare if bare[0] == "." else f"./{bare}"))
    yield f'![x]({SLOT} "A title")', quote(path)
    yield f"[x](<{SLOT}#steps>)", path
    yield f"| [[{SLOT}#Steps\\|x]] |", name
    yield f"[x][r{number}]\n\n[r{number}]: {SLOT}", quote(path)
    yield f'<a href="{SLOT}">x</a>', quote(path)


def lay_out(project, chance):
    """Return each memory's text with a slot where each link's target stands, and those targets."""
    places = chance.sample([posixpath.join(".postil", a, f"{b}.md") for a in FOLDERS for b in NAMES], 8)
    files = [".postil/lessons/flow chart.svg", "src/pay.py"]
    for each in files:
        project.write(each, f"# {each}\n")
    shapes = {}
    for number, origin in enumerate(places):
        links = [
            chance.choice([*spellings(origin, chance.choice(places + files), each)]) for each in range(6)
        ]
        other = chance.randrange(len(places))
        links += [
            (f"[[{SLOT}]]", f"Title {other}"),
            (f"[[{SLOT}]]", chance.choice([f"also {other}", f"id{other}"])),
        ]
        head = f"id: id{number}\n" * (number % 2) + f"aliases: [also {number}]  # Kept\n"
        if number > 5:
            head += f"supersedes: [{SLOT}]\n"
            links.insert(0, ("", places[number - 6].removeprefix(".postil/").removesuffix(".md")))
        body = "\n\n".join(around for around, _ in links)
        shape = f"---\n{head}---\n# Title {number}\n\n{DECOYS}{body}\n\n## Steps\n"
        shape = shape.replace("\n", chance.choice(["\n", "\r\n"]))
        targets = iter(target for _, target in links)
        project.write(origin, re.sub(SLOT, lambda _, rest=targets: next(rest), shape).encode())
        shapes[origin] = shape
    return shapes, files


def some_move(project, chance, paths):
    while True:
        old = chance.choice(paths)
        if chance.random() < 0.3 and posixpath.dirname(old) != ".postil":
            old = posixpath.dirname(old)
            new = posixpath.join(posixpath.dirname(old), chance.choice(["moved", "new folder/below"]))
        else:
            folder = chance.choice(
                [posixpath.dirname(old), posixpath.join(".postil", chance.choice(FOLDERS))]
            )
            name = chance.choice([*NAMES, "c# tips", posixpath.splitext(posixpath.basename(old))[0]])
            new = posixpath.join(folder, name + posixpath.splitext(old)[1])
        if not (project.root / new).exists():
            return old, new


def followed(workspace, path):
    """Where each of a file's links leads."""
    file = workspace.root / path
    buffer = workspace.drafts.read(str(file), file.read_text())
    links = [each.link for each in buffer.spots() if each.link]
    found = ((link, workspace.drafts.follow(link, buffer.memory).only) for link in links)
    return [(link, only and os.path.relpath(only, workspace.root)) for link, only in found]


def in_an_editor(project, workspace, old, new):
    edits = {}
    for link, text in workspace.drafts.move({str(project.root / old): str(project.root / new)}, {}):
        edits.setdefault(project.root / link.file, []).append((link.spot.start, link.spot.end, text))
    for file, splices in edits.items():
        file.write_bytes(edit_spans(file.read_bytes(), splices))
    os.renames(project.root / old, project.root / new)


def with_git(project, workspace, old, new):
    project.commit()
    (project.root / new).parent.mkdir(parents=True, exist_ok=True)
    project.git("mv", old, new)
    workspace.review.check(fix=True)


@pytest.mark.parametrize(
    ("rename", "seed"),
    [(in_an_editor, seed) for seed in range(int(os.environ.get("POSTIL_SEEDS", 16)))]
    + [(with_git, seed) for seed in range(int(os.environ.get("POSTIL_SEEDS", 6)))],
)
def test_every_link_survives_a_rename(project, rename, seed):
    chance = random.Random(f"{rename.__name__} {seed}")
    shapes, files = lay_out(project, chance)
    workspace = project.open()
    before = {path: followed(workspace, path) for path in shapes}
    old, new = some_move(project, chance, [*shapes, *files])

    def now(path):
        return new + path[len(old) :] if f"{path}/".startswith(f"{old}/") else path

    rename(project, workspace, old, new)
    assert sum(bool(target) for links in before.values() for _, target in links) > 40
    names = {posixpath.basename(each).lower().rpartition(".")[0] for each in (old, new)}
    for path, shape in shapes.items():
        text = (project.root / now(path)).read_bytes().decode()
        assert re.fullmatch(re.escape(shape).replace(SLOT, r"[^\r\n]+"), text), (old, new)
        for (link, target), (later, leads_to) in zip(
            before[path], followed(workspace, now(path)), strict=True
        ):
            story = f"{old} to {new}: in {path}, {link.target} is now {later.target}"
            assert later.form is link.form
            if not target:
                assert later.target == link.target, story
                continue
            # Afterwards, nobody can tell whether a name that another memory now answers to was meant for that one.
            is_taken = leads_to and Path(leads_to).stem == Path(unquote(link.target)).name.removesuffix(".md")
            if rename is with_git and is_taken and leads_to != now(target) and later.target == link.target:
                continue
            assert leads_to == now(target), story
            is_apart = not any(name in unquote(link.target).lower() for name in names if name)
            if (now(path), now(target)) == (path, target) and is_apart:
                assert later.target == link.target, story
            # As GitHub reads it, with none of Postil's leniency.
            if link.form == "markdown" and posixpath.normpath(f"{path}/../{unquote(link.target)}") == target:
                assert posixpath.normpath(f"{now(path)}/../{unquote(later.target)}") == now(target), story
    assert all((project.root / now(each)).read_text() == f"# {each}\n" for each in files)


@pytest.mark.parametrize(
    ("link", "new", "expected"),
    [
        ("[[warm|it]]", "ops/hot.md", "[[hot|it]]"),
        ("[[warm]]", "ops/warm.md", "[[warm]]"),
        ("[[lessons/warm#Steps]]", "ops/a/hot.md", "[[ops/a/hot#Steps]]"),
        ("[[../lessons/warm]]", "ops/hot.md", "[[../ops/hot]]"),
        ("[[warm.md]]", "lessons/my note.md", "[[my note.md]]"),
        ("[[Warm the cache]]", "lessons/hot.md", "[[Warm the cache]]"),
        ("[a](warm.md#steps)", "lessons/my note.md", "[a](my%20note.md#steps)"),
        ("[a](<warm.md>)", "lessons/my note.md", "[a](<my note.md>)"),
        ("[a](./warm)", "lessons/hot.md", "[a](./hot)"),
        ("[a](warm.md)", "ops/warm.md", "[a](../ops/warm.md)"),
        ('[[warm]]\n\n[warm]: warm.md "Warm"', "lessons/hot.md", '[[hot]]\n\n[hot]: hot.md "Warm"'),
        ('---\nup: "[[warm]]"\n---\n', "lessons/hot.md", '---\nup: "[[hot]]"\n---\n'),
    ],
)
@pytest.mark.parametrize("rename", [in_an_editor, with_git])
def test_a_link_keeps_its_form(project, rename, link, new, expected):
    project.memory("lessons/warm", "# Warm the cache\n\n## Steps\n")
    file = project.memory("lessons/linking", link)
    rename(project, project.open(), ".postil/lessons/warm.md", f".postil/{new}")
    assert file.read_text() == expected


def test_links_in_other_files_follow_only_a_memory(project):
    project.memory("warm", "# Warm\n\n[Guide](../docs/guide.md)")
    project.write("docs/guide.md", "# Guide\n")
    readme = project.write("README.md", "[a](.postil/warm.md) [b](docs/guide.md)")
    code = project.write("job.py", "# See [[warm]].\ngrid = [[warm]]\n")
    project.commit()
    in_an_editor(project, project.open(), ".postil/warm.md", ".postil/hot.md")
    in_an_editor(project, project.open(), "docs", "manual")
    assert readme.read_text() == "[a](.postil/hot.md) [b](docs/guide.md)"
    assert code.read_text() == "# See [[hot]].\ngrid = [[warm]]\n"
    assert (project.root / ".postil/hot.md").read_text().endswith("(../manual/guide.md)")


@pytest.mark.parametrize("committed", [True, False])
def test_check_follows_several_renames_and_a_plain_move(project, committed):
    project.memory("a", "# A note that is long enough to be told from others\n")
    file = project.memory("linking", "[[a]] [x](a.md)")
    project.commit()
    project.git("mv", ".postil/a.md", ".postil/b.md")
    project.commit()
    os.renames(project.root / ".postil/b.md", project.root / ".postil/deep/c.md")
    if committed:
        project.commit()
    review = project.open().review
    assert [each.fix.title for each in review.check().problems] == ["Change to c", "Change to deep/c.md"]
    assert review.fixed(file, file.read_text()) == "[[c]] [x](deep/c.md)"
    report = review.check(fix=True)
    assert (report.problems, [each.detail for each in report.fixed]) == ((), ["a to c", "a.md to deep/c.md"])
