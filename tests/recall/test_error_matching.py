"""Seen this before? Raw errors against symptoms, and stack traces against anchors."""

import json
import subprocess
import sys

import pytest

from postil.recall.error_matching import evidence_for
from postil.recall.workspaces import searched_together


def explained(project, text):
    library = project.open().library
    found = library.ask(lambda view: evidence_for(searched_together([(library, view)])[0], text))
    return [each.memory.id for each in found]


@pytest.mark.parametrize(
    ("symptom", "error", "shows"),
    [
        (
            "refresh token already used",
            "E  \x1b[31mAuthError\x1b[0m: Refresh token 9f3ab2 already used (user 7)",
            True,
        ),
        ("lock on /var/run/a.pid held by 4312 for 30s", r"lock on C:\run\b.pid held by 77 for 2.5s", True),
        (
            "job 0a1b2c3d-0000-4000-8000-abcdefabcdef timed out",
            "job abcdefab-abcd-abcd-abcd-abcdefabcdef timed out",
            True,
        ),
        ("connect ECONNREFUSED 127.0.0.1:5432", "Error: connect ECONNREFUSED 10.0.0.7:6543", True),
        ('relation "orders" does not exist', 'ERROR: relation "carts" does not exist', True),
        ("user <name> has no seat", "user root has no seat", True),
        ("order ORD-1001 was charged twice", "order ORD-2002 was charged twice", True),
        ("0x80070005", "failed with 0x80070005.", True),
        ("数据库迁移失败", "错误: 第3次数据库迁移失败了", True),
        ("0x80070005", "failed with 0x80070002.", False),
        ("HTTP 503", "HTTP 404", False),
        ("error TS2345", "error TS2322", False),
        ("KeyError: 'user_id'", "KeyError: 'name'", False),
        ("refresh token already used", "refresh token already expired", False),
        ("token already used", "the token is fine, as we have already seen, and it can be used", False),
        ("lock", "deadlock detected", False),
        ("...", "collecting ...", False),
    ],
)
def test_symptoms(project, symptom, error, shows):
    project.memory("note", symptoms=json.dumps([symptom]))
    assert explained(project, error) == ["note"] * shows


FILES = {
    "py": (
        "src/shop/store.py",
        "class Store:\n  def refresh(self):\n    fail()\n  def close(self):\n    pass\n",
    ),
    "ts": ("src/store.ts", "class Store {\n  refresh() {\n    fail() }\n  close() {\n  } }\n"),
    "go": (
        "auth/store.go",
        "package auth\nfunc (s *Store) refresh() {\n  fail() }\nfunc (s *Store) close() {\n}\n",
    ),
    "rs": ("src/store.rs", "impl Store {\n  fn refresh() {\n    fail() }\n  fn close() {\n  } }\n"),
    "java": (
        "src/main/java/com/shop/Store.java",
        "class Store {\n  void refresh() {\n  }\n  void close() {\n  } }\n",
    ),
    "cs": ("Auth/Store.cs", "class Store {\n  void refresh() {\n  }\n  void close() {\n  } }\n"),
    "rb": ("lib/store.rb", "class Store\n  def refresh\n  end\n  def close\n  end\nend\n"),
    "c": ("src/store.c", "//\nvoid refresh() {\n}\nvoid close() {\n}\n"),
}
TRACES = r"""
py    refresh  File "/home/ci/build/src/shop/store.py", line 3, in refresh
py    refresh  File "C:\My Builds\src\shop\store.py", line 5, in refresh
py    refresh  File "/app/.venv/lib/python3.12/site-packages/shop/store.py", line 90, in refresh
py    -        File "/app/.venv/lib/python3.12/site-packages/other/store.py", line 3, in refresh
py    -        File "/srv/other/store.py", line 3, in refresh
py    close    src/shop/store.py:5: KeyError
py    refresh  ../shop/store.py:40: in refresh
py    close    FAILED src/shop/store.py::Store::close[a-b] - KeyError
ts    refresh  at async Store.refresh (/home/ci/my app/src/store.ts:30:11)
ts    close    at file:///C:/ci/src/store.ts:5:3
ts    refresh  src/store.ts(3,5): error TS2304: Cannot find name 'fail'.
ts    -        at refresh (/app/node_modules/pkg/src/store.ts:3:1)
go    refresh  example.invalid/shop/auth.(*Store).refresh(0xc000010000)⏎	/ci/shop/auth/store.go:50 +0x1d
go    close    store.go:5: got 1, want 2
rs    refresh  thread 'main' panicked at src/store.rs:3:5:
rs    close    2: shop::store::Store::close::h0123456789abcdef⏎      at ./src/store.rs:3:5
java  refresh  at app//com.shop.Store.refresh(Store.java:77)
java  -        at org.other.Store.refresh(Store.java:3)
cs    close    at Shop.Store.close(Int32 a) in D:\a\1\Auth\Store.cs:line 3
rb    refresh  from /srv/app/lib/store.rb:30:in 'block in Store#refresh'
rb    close    lib/store.rb:4:in `close': boom (RuntimeError)
c     refresh  ../src/store.c:3:1: error: expected ';'
"""


@pytest.mark.parametrize("row", TRACES.strip().splitlines())
def test_frames(project, row):
    suffix, name, trace = row.split(maxsplit=2)
    path, text = FILES[suffix]
    project.write(path, text)
    for each in ("refresh", "close"):
        project.memory(each, anchors=[f"{path}#{each}"])
    project.memory("file", anchors=[path])
    project.memory("kind", anchors=[f"**/*.{suffix}"])
    assert explained(project, "  " + trace.replace("⏎", "\n")) == ([] if name == "-" else [name, "file"])


def test_a_real_traceback_recalls_the_innermost_frame_first(project):
    project.write(
        "app.py",
        "def inner():\n    return {}['seat']\n\ndef outer():\n    inner()\n\ndef idle(): pass\nouter()\n",
    )
    for name, text in {"inner": "Seats are lazy.", "outer": "Runs nightly.", "idle": "Does nothing."}.items():
        project.memory(name, text, anchors=[f"app.py#{name}"])
    failed = subprocess.run([sys.executable, "app.py"], cwd=project.root, capture_output=True, text=True)
    assert explained(project, failed.stderr) == ["inner", "outer"]
    assert project.ids(failed.stderr)[:2] == ["inner", "outer"]
