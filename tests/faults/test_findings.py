"""The fuzzer's checks, on its seeds and on each input that once broke them."""

import contextlib

import pytest

from tests.bench.fuzz import SEEDS
from tests.faults.parsers import Checks

FINDINGS = [
    # Without the bytes that the edit removes, the rest of this Windows-1252 file looks like UTF-8.
    ("header", b"---\ntags: [\xff\xff]\n---\n\xc2\xb1"),
    ("edit", b"---\nsymptoms: >- # keep1\n  a b\n---\n"),
    ("edit", b"---\nsymptoms: >#keep1\n  a b\n---\n"),
    ("edit", b"---\ntags:db # keep1\n---\n"),
    # It looks like UTF-16, and with a header it does not.
    ("header", b"\1\0"),
    ("command", b"cd ~\0"),
    # Both sides drop the blank lines, so one seems to have moved the line that the other has removed.
    ("merge", b"\0\0\0\nl"),
]


@pytest.mark.parametrize(
    "parser, data", [*((name, seed.encode()) for name, seed in SEEDS.items()), *FINDINGS]
)
def test_a_parser_holds(tmp_path, parser, data):
    with contextlib.closing(Checks(tmp_path)) as checks:
        getattr(checks, parser)(data)
