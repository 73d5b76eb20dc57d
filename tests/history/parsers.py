"""What must hold of the parsers of git's log and diffs, for any bytes at all."""

import json

from postil.history import hunks, reasons
from postil.history.changed_words import changed_words
from postil.history.log import parse_log
from postil.history.matching import with_snippet
from postil.search.commit_schema import Rated, commit_of, document_of

HASH = "ab" * 20
SEEDS = {
    "log": "1 2\0An Author\0a@example.com\x001700000000\0Merge pull request #1 from x/y\n\nFix it\n\nIt fails, because"
    " `x` is 迁移.\nThis reverts commit abcdef1.\nSigned-off-by: A\n\0\nsrc/a.py\0.postil/a.md",
    "diff": "@@ -1,2 +1,3 @@ def f():\n-a = f(1, 2)\n-b\n+a = f(\n+  1, 2)\n+c\n\\ No newline\n@@ -7 +8,0 @@\n-d\n",
}


def log(data):
    """The bytes are one commit's fields after its hash, then its files. Git gives no empty path."""
    fields = [*data.split(b"\0"), *[b""] * 5]
    paths = [each for each in fields[5:] if each.strip(b"\n")]
    record = b"\0".join([b"", HASH.encode(), *fields[:5], *paths, b""])
    [(commit, _), (second, _)] = parse_log(record * 2)
    assert commit == second and commit.hash == HASH and len(commit.title) <= 200 and "\n" not in commit.title
    rated = Rated(commit, reasons.reason(commit), reasons.merit(commit))
    assert 0 <= rated.reason <= 1 and 0 <= rated.merit <= 1
    assert commit_of(document_of(rated)) == commit
    assert commit.badges and json.dumps(with_snippet(commit).to_json(), ensure_ascii=False).encode()


def diff(data):
    rows = data.decode(errors="replace").split("\n")
    for hunk in hunks.parse_hunks(rows):
        for line in range(hunk.new_start, hunk.new_start + len(hunk.new)):
            earlier, is_real = hunk.before(line)
            assert is_real if earlier is None else 0 <= earlier - hunk.old_start < len(hunk.old)
    words = changed_words("\n".join(["", "diff --git a/a b/a", *rows])).split()
    assert len(set(words)) == len(words) <= 120
    old, new = rows[::2], rows[1::2]
    assert hunks.carried_back(old, new, range(1, len(new) + 1)) <= set(range(1, len(old) + 1))
