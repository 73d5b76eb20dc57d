"""Finds credentials in a text, so that none is saved into a memory.

Every pattern opens with a literal and repeats a bounded number of times, which keeps a scan fast and linear.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from math import log2
from typing import NamedTuple

# What it is, its prefixes, and what follows them.
_TOKENS = (
    (
        "a private key",
        "-----BEGIN",
        r" [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?!`| [a-z]+ |\s{0,9}\.\.\.)",
    ),
    ("a private key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{58}"),
    ("a private key", "PuTTY-User-Key-File-", r"\d: \S"),
    ("an AWS access key", "AKIA ASIA", r"(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}\b"),
    ("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{30,255}"),
    ("a GitHub token", "github_pat_", r"\w{22,255}"),
    ("a GitLab token", "glpat- gldt- glrt- glptt-", r"[\w-]{20,255}"),
    ("a Slack token", "xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-", r"(?=[\w-]{0,40}\d)[A-Za-z0-9-]{10,255}"),
    ("a webhook's secret", "hooks.slack.com/services/", r"T\w{5,15}/B\w{5,15}/\w{20,40}"),
    ("a webhook's secret", "discord.com/api/webhooks/", r"\d{10,25}/[\w-]{40,100}"),
    ("a Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[A-Za-z0-9]{16,255}"),
    ("a Google key", "AIza", r"[\w-]{35}"),
    ("a Google key", "ya29. GOCSPX-", r"[\w-]{24,255}"),
    ("an API key", "sk-", r"(?=[\w-]{0,200}[A-Za-z0-9]{16})[\w-]{20,255}"),
    ("an API key", "SG.", r"[\w-]{20,30}\.[\w-]{40,50}"),
    ("an API key", "dop_v1_ shpat_ lin_api_ glsa_ gsk_ xai- pplx- dp.pt. sbp_", r"[A-Za-z0-9]{32}\w{0,200}"),
    ("an API key", "hvs. ATATT3 sntrys_", r"[\w=-]{40,400}"),
    ("a registry token", "npm_ hf_", r"[A-Za-z0-9]{30,60}\b"),
    ("a registry token", "pypi-AgE dckr_pat_", r"[\w-]{24,255}"),
    ("a signed token", "eyJ", r"[\w-]{8,2000}+\.eyJ[\w-]{8,8000}+\.[\w-]{16,700}"),
)
_FILLER = r"(?i)x{12}|your[_-]|redacted"
# In a web address, an `@` after a slash belongs to the path.
_URL = r"://([^\s/:@]{0,100}+):((?!\d{1,5}[?#/])(?:[^\s/@]{1,200}+|[^\s@]{1,200}+(?<!/)))@([\w.\[-]{1,100})"
_NAMES = ("password", "passwd", "passphrase", "pwd", "_pass", "secret", "token", "key")
_VALUE = r"""([^\s"'`;,]{8,200})"""
_ASSIGNED = rf"""(?:_base)?["'*`]{{0,2}}[ \t]{{0,3}}(?>:=|=>|[:=])\*{{0,2}}[ \t]{{0,3}}["'`]?{_VALUE}"""
_PASSED = {
    "Bearer ": r"([\w.~+/=-]{20,500})",
    "Authorization: ": r"(?:Basic|[Tt]oken) ([\w.~+/=-]{16,500})",
    "--": rf"""(?:password|token|api-key|client-secret) ["']?{_VALUE}""",
    "curl ": rf"""[^\n]{{0,100}}?(?:-u|--user) ["']?[\w.@-]{{1,60}}:{_VALUE}""",
}
_SECRET_KEY = r"(?i)(?:secret|api|account|access|private|signing|encryption|master)[_ -]?$"
_PUBLIC_TOKEN = r"(?i)(?:key|page|next|continuation|cancellation|sync|resume|idempotency)[_ -]?$"
_PLACEHOLDER = (
    r"(?i)^[$%<{\[(]|\$\{|\{\{|\*\*\*|\.\.\.|…|x{4}|example|redacted|placeholder|dummy|change.?me|your[_-]"
    r"|^x+$|^(?:(?:my|the|db)?[_-]?(?:pass(?:word|wd)?|pwd?|secret|token))$|^(?-i:[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)$"
)
_CODE = r"[(\[]|://|^[~.]{0,2}/|^[a-z_]\w*(?:\.[a-z_]\w*)+$|^arn:"
_MARK = r"postil: ?not-a-secret|gitleaks:allow|pragma: allowlist secret"
_SHORT_SAMPLE = 12
"""A key's part after its prefix is longer."""
_RANDOM_BITS = 3.0
"""Bits a character above which a value with letters and digits looks generated rather than worded."""

_Span = tuple[int, int, str]


class Credential(NamedTuple):
    line: int
    what: str


def find_credentials(text: str) -> list[Credential]:
    """Find credentials, at most one a line. References such as `$DB_PASSWORD`, placeholders and mere words pass."""
    lines: dict[int, str] = {}
    line, position = 1, 0
    for start, _, what in _spans(text):
        line, position = line + text.count("\n", position, start), start
        lines.setdefault(line, what)
    return [Credential(*each) for each in lines.items()]


def unmarked_credentials(text: str, *, of_another_tool: bool = False) -> list[Credential]:
    """Find the credentials that a file's author has not marked as samples.

    A mark covers its line; on a line of its own, the paragraph or code block below. In another tool's file, which
    may teach by bad examples, a key that only counts up is no credential either.
    """
    if not (found := find_credentials(text)):
        return []
    real = (start for start, end, _ in _spans(text) if not (of_another_tool and _counts_up(text[start:end])))
    line_starts = [0, *(each.end() for each in re.finditer("\n", text))]
    lines = {bisect_right(line_starts, start) for start in real}
    below = r"[ \t]*-->\s*(?:(`{3,}|~{3,})(?s:.*?)\1|(?:.+\n?)+)"
    for mark in re.finditer(rf"(?m)^[ \t]*<!-- *(?:{_MARK}){below}|{_MARK}", text):
        first = bisect_right(line_starts, mark.start())
        lines.difference_update(range(first, first + mark[0].rstrip().count("\n") + 1))
    return [each for each in found if each.line in lines]


def _counts_up(value: str) -> bool:
    """Say whether a value's last part is made of runs such as `abc`, `123` and `xyz`."""
    body = re.split(r"[_.-]", value.lower())[-1].removeprefix("akia")
    breaks = sum(ord(after) - ord(before) != 1 for before, after in pairwise(body))
    return len(body) >= 6 and (breaks + 1) * 2.5 <= len(body)


def masked(text: str) -> str:
    """Return the text with each credential replaced by a word on what it was."""
    text = re.sub(r"(PRIVATE KEY[A-Z ]{0,10}-----)(?:\s{1,20}[-+]? *[A-Za-z0-9+/=]{16,})+", r"\1", text)
    parts, position = [], 0
    for start, end, what in _spans(text):
        parts += [text[position:start], f"[{what}]"] if start >= position else []
        position = max(position, end)
    return "".join([*parts, text[position:]])


def _spans(text: str) -> list[_Span]:
    """Locate credentials, in order. Of two that start together, the one that names its provider comes first."""
    return sorted([*_tokens(text), *_in_urls(text), *_named(text)], key=lambda span: span[0])


def _tokens(text: str) -> Iterator[_Span]:
    for what, prefixes, rest in _TOKENS:
        for prefix in map(re.escape, filter(text.__contains__, prefixes.split())):
            # A line of a diff may open with a dash.
            starts = "" if what == "a private key" else rf"(?<![A-Za-z0-9]{prefix})(?<![\w-][_-]{prefix})"
            for found in re.finditer(prefix + starts + rest, text):
                if not re.search(_FILLER, found[0]):
                    yield *found.span(), what


def _in_urls(text: str) -> Iterator[_Span]:
    for found in re.finditer(_URL, text):
        user, password, host = found.groups()
        is_default = user == password and ("." not in host or host == "127.0.0.1")
        is_path = "/" in password and text[max(0, found.start() - 5) : found.start()].endswith(
            ("http", "https")
        )
        if not is_default and not is_path and not re.search(_PLACEHOLDER, password):
            yield *found.span(2), "a password in a URL"


def _named(text: str) -> Iterator[_Span]:
    """Values that look generated, after a name or a flag that says they are secret."""
    lower = text.replace("İ", "i").lower()  # That letter alone would grow, and shift the offsets.
    matches = [found for opening, rest in _PASSED.items() for found in re.finditer(opening + rest, text)]
    for name in filter(lower.__contains__, _NAMES):
        for found in re.finditer(name + _ASSIGNED, lower):
            before = lower[max(0, found.start() - 14) : found.start()]
            if (name != "key" or re.search(_SECRET_KEY, before)) and not (
                name == "token" and re.search(_PUBLIC_TOKEN, before)
            ):
                matches.append(found)
    for start, end in (found.span(1) for found in matches):
        if _looks_secret(text[start:end].rstrip(".*")):
            yield start, end, "a password or key"


def _looks_secret(value: str) -> bool:
    is_mixed = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    if not is_mixed or re.search(_CODE, value) or re.search(_PLACEHOLDER, value):
        return False
    if re.fullmatch(rf"(?:[a-z]{{2,6}}[_-])+\w{{1,{_SHORT_SAMPLE}}}", value) and _counts_up(value):
        return False
    shares = [count / len(value) for count in Counter(value).values()]
    return -sum(share * log2(share) for share in shares) >= _RANDOM_BITS
