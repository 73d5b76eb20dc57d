"""Whether a commit's message gives a reason, and how much it is worth keeping. The words are English."""

import re

from postil.model.commits import SWEEP, Commit

_REFERENCES = (
    r"(?im)^\W{0,3}(?:closes?d?|fixe?s?d?|resolves?|refs?|bug|see(?: also)?|url|link|follow-?up|cve|issue|pr"
    r"|this reverts|related|regression (?:from|since))\b[^\n]{0,25}(?:#\d|://|\b[0-9a-f]{7}|:$).*$|\b\w+://\S+"
)
_QUOTED = r"(?ms)^```.*?^```|^(?: {4}|\t|>)[^\n]*"
_WORDS = r"[a-z']+"
_CAUSES = frozenset(
    """because since otherwise therefore thus hence avoid avoids prevent prevents cause caused causes causing
    reason due unless why leads led resulted resulting meant means""".split()
)
_SURPRISES = frozenset(
    """workaround deliberately intentionally purposely unfortunately apparently seems subtle turns wrongly
    incorrectly accidentally silently assumed assumption must cannot can't never requires guarantee guaranteed
    invariant quirk contrary despite although though however""".split()
)
_FAULTS = frozenset(
    """bug regression race deadlock crash crashes panic panics hang hangs leak leaks overflow corrupt corruption
    corrupted vulnerability attacker infinite forever broke breaks broken fail fails failed failure wrong""".split()
)
_CONSTRAINTS = frozenset(
    """workaround deliberately intentionally purposely unfortunately apparently subtle turns quirk contrary despite
    must cannot can't requires guarantee guaranteed invariant assumed assumption rfc spec specification standard
    documented undocumented compatibility""".split()
)
"""These tell of a rule that will hold for the next change too. A mere slip, once mended, teaches little."""
_FIX = r"(?i)\b(?:fix\w*|revert|avoid|prevent|don't|do not|never|work ?around|restore|reject|stop)\b"
_PURPOSE = r"(?i)\b(?:because|since|so that|due to|to (?:avoid|prevent|bypass|allow|fix|stop|support|work))\b"
_CHORE = (
    r"(?i)^(?:docs?|ci|tests?|test\d+|chore|style|build|gha|deps|changelog|readme|release)\b"
    r"|\b(?:typos?|bump|warnings?|clippy|lint\w*|refactor\w*|clean-?ups?|tidy|rename|simplify|initial)\b"
)
_NOT_THE_PRODUCT = (
    r"(?i)(?:^|/)(?:tests?|__tests__|specs?|testdata|fixtures|docs?|examples?|locales?|translations)/"
    r"|(?:^|/)test_|[_.](?:test|spec)\.|\.(?:md|rst|txt|adoc|lock|sum|po|snap)$|-lock\.|(?:^|/)[A-Z-]+$"
)
_BUILD = r"(?i)(?:^|/)(?:\.|cmake|makefile|configure)|\.(?:m4|cmake|mk|am|ya?ml|sh|bat)$"
_LEAST_WORDS = 8


def is_product(path: str) -> bool:
    """Say whether a file is neither a test, documentation nor generated."""
    return re.search(_NOT_THE_PRODUCT, path) is None


def prose_of(commit: Commit) -> str:
    """Return the body without its lines of references, which explain nothing."""
    return re.sub(_REFERENCES, "", commit.body).strip()


def reason(commit: Commit) -> float:
    """Rate how clearly a message says why, from 0 to 1. Any real body earns a little."""
    return _reason(_said(commit)) if commit.body else 0.0


def explains_behaviour(commit: Commit) -> bool:
    """Say whether a commit gives a reason, if only in its title, and is more than tidying."""
    in_title = re.search(_PURPOSE, commit.title)
    return bool(in_title or reason(commit) > 0.2) and not re.match(
        r"(?i)(?:refactor|style|chore)\b", commit.title
    )


def _said(commit: Commit) -> list[str]:
    return re.findall(_WORDS, re.sub(_QUOTED, "", prose_of(commit)).lower())


def _reason(words: list[str]) -> float:
    if len(words) < _LEAST_WORDS and _CAUSES.isdisjoint(words):
        return 0.0
    said = set(words)
    signs = min(len(said & _CAUSES), 3) + min(len(said & _SURPRISES), 3) + 0.5 * min(len(said & _FAULTS), 3)
    return 0.2 + 0.8 * min(signs / 5.5, 1)


def merit(commit: Commit) -> float:
    """Rate a commit as a memory, from 0 to 1: best is a small fix or revert that says why, in a few paragraphs."""
    if not commit.body or commit.file_count > SWEEP:
        return 0.0
    words = _said(commit)
    if (why := _reason(words)) <= 0.2:
        return 0.0
    product = sum(map(is_product, commit.files))
    length = min(1, 0.5 + len(words) / 80, (200 / len(words)) ** 0.7)
    focus = min(1, (2 / product) ** 0.5) if product else 0.3
    focus *= 0.7 if all(re.search(_BUILD, each) for each in commit.files if is_product(each)) else 1
    is_fix = commit.reverts or re.search(_FIX, commit.title)
    kind = 1.0 if is_fix else 0.85 if _FAULTS.intersection(words) else 0.65
    lasting = 0.7 + 0.15 * min(len(_CONSTRAINTS.intersection(words)), 2)
    chore = 0.4 if re.search(_CHORE, commit.title) else 1
    listing = 0.6 if len(re.findall(r"(?m)^ ?[-*] ", commit.body)) > 3 else 1
    return float(why * length * focus * kind * lasting * chore * listing)
