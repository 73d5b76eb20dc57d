import pytest

from postil.store.globs import is_catch_all, matches


@pytest.mark.parametrize(
    ("glob", "matched", "unmatched"),
    [
        ("src/**", "src/a.py src/b/.c", "src lib/src/a.py"),
        ("src/*.py", "src/a.py", "src/b/a.py src/a.PY"),
        ("*.ts", "a.ts src/b/a.ts", "a.tsx"),
        ("./src/**/test_?.{py,p{yi,yx}}", "src/test_a.py src/b/c/test_a.pyx", "src/test_ab.py"),
        ("**/a/**/b", "a/b x/a/a/y/b", "a/b/c"),
        ("app/[id]/**", "app/[id]/page.tsx app/i/page.tsx", "app/id/page.tsx"),
        ("v[!0-4]/", "v5/a", "v3/a"),
        (r"src\*.cs", "src/A.cs", "A.cs"),
        ("*a" * 400 + "b", "", "a" * 250),
        ("**/a/" * 150 + "b", "", "a/" * 500 + "c"),
        ("{a,b}" * 100, "", "a" * 100),
        ("{,}" * 300 + "b", "b", "a"),
    ],
    ids=lambda value: value[:20],
)
def test_matches(glob, matched, unmatched):
    assert [path for path in f"{matched} {unmatched}".split() if matches(glob, path)] == matched.split()


def test_catch_alls():
    every = ["**", "*", "**/*", "./**", "**/*.*", "{**,src}", "."]
    assert [glob for glob in [*every, "*.py", "src/**", "*/a", "./*"] if is_catch_all(glob)] == every
