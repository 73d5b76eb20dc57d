"""Making anchors and judging them where they stand."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postil.anchors.code import Code
from postil.model.anchor import Anchor, Drift
from postil.model.errors import Refused
from tests.anchors.test_golden import GOLDEN, SAMPLES

TOKENS = """\
import time

LIFETIME = 60


class Store:
    @locked
    def refresh(self, token):
        return token + LIFETIME

    def close(self):
        pass


class Cache:
    def close(self):
        return time.time()
"""
CONFIG = "name: shop\nretry:\n  limit: 3\n  delay: 5\nlog: quiet\n"


@pytest.fixture(autouse=True)
def shop(project):
    project.write("src/tokens.py", TOKENS)
    project.write("config.yaml", CONFIG)


@pytest.mark.parametrize(
    ("typed", "at"),
    [
        ("src/tokens.py#refresh", "src/tokens.py#Store.refresh"),
        (r".\src\tokens.py#Store::refresh()", "src/tokens.py#Store.refresh"),
        ("src/tokens.py:7", "src/tokens.py#Store.refresh"),
        ("src/tokens.py#L9", "src/tokens.py#Store.refresh"),
        ("src/tokens.py:10", "src/tokens.py#Store"),
        ("src/tokens.py:3", "src/tokens.py#LIFETIME"),
        ("src/tokens.py:1", "src/tokens.py:1-1"),
        ("src/tokens.py:9-9", "src/tokens.py:9-9"),
        ("src/../config.yaml#L2-L4", "config.yaml:2-4"),
        ("{root}/src/tokens.py#Cache", "src/tokens.py#Cache"),
    ],
)
def test_what_is_typed_is_normalised_and_pinned(project, code, typed, at):
    anchor = code.pin(typed.format(root=project.root))
    assert (anchor.at, code.judge(anchor).drift) == (at, Drift.INTACT)
    assert anchor.pin and code.repin(anchor) == anchor


@pytest.mark.parametrize(
    "at", ["config.yaml", "src", "src/**/*.py", "*.{py,rs}", "app/[id].tsx", "docs/c#.md", "a.png"]
)
def test_files_and_globs_only_have_to_exist(project, code, at):
    for path in ("app/[id].tsx", "docs/c#.md", "a.png"):
        project.write(path, b"\0\1")
    assert code.pin(at) == Anchor(at)
    assert code.judge(Anchor(at)).drift is Drift.INTACT


@pytest.mark.parametrize(
    ("at", "drift", "said"),
    [
        ("src/tokens.py#refesh", Drift.MISSING, "Store.refresh"),
        ("src/tokens.py#close", Drift.MISSING, "Store.close, Cache.close"),
        ("tokens.py#Other", Drift.MISSING, "Did you mean src/tokens.py"),
        ("config.yaml:4-9", Drift.MISSING, "ends at line 5"),
        ("config.yaml:3-2", Drift.MISSING, "count up"),
        ("notes.txt#retry", Drift.UNKNOWN, "anchor its lines"),
        ("lib/**", Drift.MISSING, "matches no file"),
        ("{a,b}" * 40, Drift.MISSING, "over the limit"),
        ("binary.py#f", Drift.UNKNOWN, "binary"),
        ("huge.py#f", Drift.UNKNOWN, "over the limit"),
        ("pipe.py:1-2", Drift.UNKNOWN, "not a regular file"),
        ("src:1-2", Drift.UNKNOWN, "not a regular file"),
        ("../outside.py#f", Drift.MISSING, "outside the workspace"),
        ("link.py#f", Drift.MISSING, "outside the workspace"),
        ("C:/outside.py", Drift.MISSING, "outside the workspace"),
        ("inner/config:1-1", Drift.MISSING, "outside the workspace"),
        ("a\0b", Drift.MISSING, "outside the workspace"),
    ],
)
def test_bad_anchors_are_refused_with_a_reason(project, code, at, drift, said):
    project.write("binary.py", b"def f(): pass\n\0\1\2")
    project.write("notes.txt", "retry")
    project.write("huge.py", b"def f(): pass\n" + b"#" * 3_000_000)
    os.mkfifo(project.root / "pipe.py")
    (project.root / "link.py").symlink_to(project.write("../outside.py", "def f(): pass\n"))
    (project.root / "inner").symlink_to(project.write(".git/config", "[core]\n").parent)
    with pytest.raises(Refused, match=said):
        code.pin(at)
    found = code.judge(Anchor(at), follow=True)
    assert (found.drift, bool(found.reason)) == (drift, True)


def test_code_nested_too_deeply_is_unknown(code):
    text = f"def f(): return {'(' * 50_000}1{')' * 50_000}"
    with pytest.raises(Refused, match="too deeply"):
        code.pin("a.py#f", text=text)
    assert code.judge(Anchor("a.py#f", "v1-00000000"), text=text).drift is Drift.UNKNOWN


def test_unpinned_and_newer_pins(code):
    assert code.judge(Anchor("src/tokens.py#refresh")).drift is Drift.UNPINNED
    assert code.judge(Anchor("config.yaml:2-3")).drift is Drift.UNPINNED
    newer = Anchor("src/tokens.py#Store", "v3-00000000")
    assert "upgrade" in code.judge(newer).reason
    with pytest.raises(Refused, match="upgrade"):
        code.repin(newer)


@pytest.mark.parametrize(
    "broken", [TOKENS + "def half(:\n", TOKENS.replace("token):", "token"), "class (((\n"]
)
def test_a_syntax_error_is_unknown_and_cannot_be_confirmed(project, code, broken):
    anchor = code.pin("src/tokens.py#Store.refresh")
    project.write("src/tokens.py", broken)
    assert code.judge(anchor, follow=True).drift is Drift.UNKNOWN
    with pytest.raises(Refused, match="does not parse"):
        code.repin(anchor)


def test_code_that_the_grammar_never_reads_whole_still_drifts(code):
    text = "int f(void) { EACH(item, list) { use(item, struct row); } return 1; }\n"
    anchor = code.pin("a.c#f", text=text)
    assert anchor.pin.endswith("~")
    edits = (text.replace("; ", ";\n"), text.replace("1", "2"), text.replace("1; }", "g(2;"))
    assert [code.judge(anchor, text=each).drift for each in edits] == [
        Drift.INTACT,
        Drift.CHANGED,
        Drift.UNKNOWN,
    ]


@pytest.mark.parametrize(
    ("text", "drift", "lines"),
    [
        ("#\n" * 5 + CONFIG, Drift.INTACT, (7, 9)),
        (CONFIG.replace("  ", "    ").replace("3\n", "3  \n\n"), Drift.INTACT, (2, 5)),
        ("retry:\n  limit: 9\n" + CONFIG, Drift.INTACT, (4, 6)),
        ("#\n" + CONFIG.replace("3", "4"), Drift.CHANGED, (3, 5)),
        (CONFIG.replace("  delay", "delay"), Drift.CHANGED, (2, 4)),
        (CONFIG.replace("retry", "retries"), Drift.CHANGED, (2, 4)),
        ("name: shop\n", Drift.MISSING, None),
    ],
)
def test_a_passage_follows_its_text(code, text, drift, lines):
    anchor = code.pin("config.yaml:2-4")
    found = code.judge(anchor, text=text)
    assert (anchor.quote, found.drift, found.lines) == ("retry:", drift, lines)


def test_prose_that_is_wrapped_anew_is_intact(code):
    anchor = code.pin("a.md:2-3", text="# Keys\nRotate the signing key every month,\nthen restart.\n")
    found = code.judge(anchor, text="# Keys\n\nRotate the\nsigning key every\nmonth, then\nrestart.\n")
    assert (found.drift, found.lines) == (Drift.INTACT, (3, 6))


def test_a_passage_is_not_mistaken_for_its_twin(code):
    text = "a:\n  limit: 3\nb:\n  limit: 3\n"
    anchor = code.pin("a.yaml:4-4", text=text)
    assert code.judge(anchor, text="a:\n  limit: 3\nb:\n  limit: 4\n").drift is Drift.CHANGED
    assert code.judge(anchor, text=text + text).lines == (4, 4)


def test_a_later_process_knows_the_drift_without_parsing(project, code):
    anchor = code.pin("src/tokens.py#Store.refresh")
    project.write("src/tokens.py", TOKENS.replace("refresh", "renew"))
    assert (code.known(anchor), code.judge(anchor).drift) == (None, Drift.MISSING)
    assert code.judge(anchor, follow=True).drift is code.known(anchor).drift is Drift.MOVED
    code.flush()
    script = (
        "import sys; from pathlib import Path; from postil.anchors.code import Code, Anchor\n"
        f"print(Code(*map(Path, sys.argv[1:])).judge({anchor}).moved_to, *sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", script, project.root, project.cache], text=True)
    moved_to, *modules = said.split()
    assert moved_to == "src/tokens.py#Store.renew"
    assert not {"tree_sitter", "postil.anchors.source", "postil.anchors.drift"} & {*modules}
    project.write("src/tokens.py", TOKENS.replace("refresh", "renew") + "X = 1\n")
    assert Code(project.root, project.cache).judge(anchor).drift is Drift.MOVED


@pytest.mark.parametrize("cached", [b"", b"[[1, 2]]", b'{"a": 1}', b"[[[[], 1, 2, 3], {}]]"])
def test_a_damaged_or_unwritable_cache_costs_nothing(project, cached):
    file = project.write("cache/drift-4.bin", cached)
    for folder in (file.parent, file / "below"):
        code = Code(project.root, folder)
        assert code.judge(code.pin("src/tokens.py#Store")).drift is Drift.INTACT
        code.flush()


@pytest.mark.parametrize("in_git", [False, True])
def test_files_leave_out_what_is_ignored(project, code, in_git):
    project.write(".gitignore", "/build/\n*.log\n!keep.log\n")
    for path in ("build/a.py", "src/a.log", "keep.log", "node_modules/a/a.js", "src/build/a.py"):
        project.write(path, "")
    if in_git:
        project.commit()
    assert code.files() == [".gitignore", "config.yaml", "keep.log", "src/build/a.py", "src/tokens.py"]
    project.write("src/new.py", "")
    assert "src/new.py" in code.files()


def test_covers(code):
    covering = [
        "src/tokens.py",
        "src/tokens.py#Store",
        "src/tokens.py:1-2",
        "src",
        "src/",
        "src/**",
        "**/*.py",
    ]
    others = ["**", "**/*", ".", "sr", "src/tokens.pyi", "lib/**", "src/[t]okens.py#Store"]
    assert [at for at in covering + others if code.covers(Anchor(at), "src/tokens.py")] == covering


def test_threads_share_one(code):
    anchor = code.pin("src/tokens.py#Store.refresh")
    texts = [TOKENS.replace("+ LIFE", "+-"[number % 2] + " " * number + "LIFE") for number in range(200)]
    with ThreadPoolExecutor(8) as pool:
        drifts = list(pool.map(lambda text: code.judge(anchor, text=text).drift, texts))
    assert drifts == [Drift.INTACT, Drift.CHANGED] * 100


@given(st.sampled_from(SAMPLES), st.randoms(use_true_random=False))
def test_any_edit_is_judged_as_a_fresh_reader_would(tmp_path_factory, path, random):
    code, fresh = (Code(tmp_path_factory.getbasetemp(), None) for _ in range(2))
    text = (GOLDEN / f"{path}.txt").read_text(encoding="utf-8")
    anchors = [code.pin(f"{path}#{each.name}", text=text) for each in code.symbols(path, text=text)]
    start = random.randrange(len(text))
    edited = (
        text[:start] + random.choice(["", "é", "(", "\n", '"', ","]) + text[start + random.randrange(12) :]
    )
    assert [code.judge(each, text=edited) for each in anchors] == [
        fresh.judge(each, text=edited) for each in anchors
    ]


def test_a_compilers_column_is_left_out(project):
    project.write("pay.py", "def charge():\n    return 1\n")
    assert project.open().library.code.pin("pay.py:2:5:").at == "pay.py#charge"
