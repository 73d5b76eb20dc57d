"""Coverage-guided fuzzing of the parsers. It needs `pip install atheris`, and does not run in CI.

    python -m tests.bench.fuzz PARSER -max_total_time=120

PARSER is a key of `SEEDS`, or `log` or `diff` for git's output.
Each finding becomes a case in tests/faults/test_findings.py, which runs these same checks.
"""

import contextlib
import sys
import tempfile
from pathlib import Path

SEEDS = {
    "header": "---\nid: a\ntitle: 'T' # c\ntags: [a, b]\ncreated: 5 March 2025 9:30pm\nimpact: 0,8\n"
    "anchors:\n  - at: a.py#f\n    pin: v1-0\n  - *.ts\nparams:\n  A: {default: x}\n"
    "git: {files: [a]}\nmetadata: &m {a: 1e3}\nx: *m\nnext: |\n  y\n---\n# H\n[[l]]",
    "anchor": "src/{a,b}/**/[id]?.py#A.f:1-2",
    "query": 'tag:db since:2h "a phrase" parseRetry 迁移 v2.7.1 File "src/a.py", line 2, in f',
    "steps": "# T\n\n1. One\n   ```sh\n   $ echo a\n   ```\n- [ ] Two\n<!-- c -->\nH\n--\n~~~console\n$ b\n~~~\n"
    "## Rollback\n> ```sh\n> q\n> ```\n* a\n\t```bash {cwd=x}\n\tc\n\t```\n1. [a](#a)\n",
    "edit": "---\ntags: [a,  # keep1\n  b, {x: keep2}]\nanchors:\n  # keep3\n  - at: a.py#f # keep4\n    why: keep5\n"
    "  - b.py\n  - {at: c, keep6: 1}\nsymptoms: >- # keep7\n  a b\nparams: {A: &x keep8}\n---\nkeep9\n",
    "shell": "me@box:~$ for a in $(b `c`); do\n> export X=\"${Y:-1}\" <<-'E' # d\nE\n> done\nout\n"
    "# f() { read Z; ((i<<2)); $'\\'' <a b> | \\\nPS C:\\> $env:A = $b `\n>> case x in esac\n",
    "links": '---\nplan: p\nx: "[[v]]"\nanchors: a.py\n---\n# H {#i}\n[[a#H|c]] ![b](<c d.md#h-1> "t") [e][f] ^b\n\n'
    "[f]: g.md#^b\n<a href='h.md#i' id=j> `src/a.py:1` `A.f()` <!-- [[k]] -->\n```\n[[l]]\n```\n\n    [m](n)\n",
    "event": '{"session_id":"s","tool_input":{"path":"a","offset":1,"limit":2,"view_range":[1,2],"command":"cat a",'
    '"edits":[{"old_str":"a"}],"cwd":"b"},"tool_response":{"file":{"numLines":3},"stdout":"x",'
    '"structuredPatch":[{"lines":["-a","+b"],"newStart":1}]},"workspace_roots":["/"],"error":"{}"}',
    "command": "cd ~/x; cd . && bash -lc 'sed -n 1,+2p src/a.py | head -n 3; tail -n +2 src/a.py > b'\n"
    "awk 'NR>=1' src/a.py; git diff; apply_patch <<'E'\n*** Update File: a\n@@\n-a\n+b\n--- a/c\nE\n",
    "output": 'Traceback (most recent call last):\n  File "/app/src/a.py", line 2, in f\nKeyError: \x1b[31mx\n'
    "E   a\n at A.f (file:///src/a.py:9:1)\n at a.B.f(a.py:2)\nmain.f()\n\tsrc/a.py:3\nsrc/a.py::A::f\n"
    "12:00:01 npm ERR! x\nthread 'a' panicked at b:\nc\n",
    "merge": "nfn.n6nlm",
}


def main():
    import atheris

    with atheris.instrument_imports(include=["postil"]):
        from tests.faults.parsers import Checks
        from tests.history import parsers as of_git

    name = sys.argv[1]
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Checks(Path(scratch))) as made:
        check, seeds = getattr(of_git if name in of_git.SEEDS else made, name), Path(scratch) / "seeds"
        seeds.mkdir()
        (seeds / "seed").write_text((SEEDS | of_git.SEEDS)[name], encoding="utf-8")
        atheris.Setup([sys.argv[0], str(seeds), "-timeout=10", "-max_len=600", *sys.argv[2:]], check)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
