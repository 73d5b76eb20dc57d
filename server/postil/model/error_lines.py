"""The lines of a command's output that state an error."""

import re
from functools import lru_cache

from postil.model.escape import without_colours

_MOST = 12
_LONGEST = 600
_MARKED_LINES = 3

_HINT = (
    r"err|exception|fatal|panic|fail|crit|conflict|reject|denied|refused|not |no such|n't|cannot|unable|invalid"
    r"|fault|killed|abort|timed out|no space|out of memory|\*\*\*|^e[ :]|^go: |\.go:\d|caused by|traceback|^\s*[●✕×✖]"
)
"""Every form below holds one of these, in lower case. It spares most lines the rest."""
_STAMP = (
    r"(?:[\w.-]{1,40} +\| +|#\d+ [\d.]+ |remote: +|INTERNALERROR> )?"  # As Docker, git and pytest pass a line on.
    r"(?:\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d[\d.,:+Z-]*(?: [A-Z]{3,4}(?= \[))?\]? +)?"
)
_PLACE = r"(?:[A-Za-z]:)?[^\s:(]+(?::\d+(?::\d+)?|\(\d+,\d+\))"
_THROWN = r"(?:[\w$]+(?:\.|::))*(?:[A-Z]\w*)?(?:Error|Exception)\b"
_SYSTEM = (
    r"(?i:command not found|: not found$|no such file or directory|permission denied|operation not permitted"
    r"|connection (?:refused|reset|timed out)|no space left|address already in use|read-only file system"
    r"|too many open files|out of memory|cannot allocate memory|syntax error|undefined reference)"
)
_FORMS = (
    r"E(?: {3,}|: )\S",  # pytest, apt
    r"(?:FAILED|ERROR) \S+.* - \S",
    rf"\s*(?:Uncaught |Unhandled exception\. |Caused by: |Exception in thread \S+ )?{_THROWN}(?: \[\w+\])?: +[^\s{{]",
    r"(?:Exception in thread|Caused by:) \S",
    r"python\S* -m \S+: error: |merge: .* not something|pattern \S+: .*(?:does not|no matching)",
    r"(?:[\w./+-]+: ){0,2}(?i:fatal error|error|fatal|panic)(?:\[\w+\]| [A-Z]+\d+| \d+ \(\w+\))?: +\S",
    rf"\s*{_PLACE}(?::| -)? +(?:fatal )?error\b[^:]{{0,20}}: ",  # Compilers
    r"\s+\d+:\d+ +error +\S",  # eslint
    r"(?:vet: )?\S+\.go:\d+:\d+: \S",
    r"\s+\w+_test\.go:\d+: \S",
    r"go: (?!downloading|finding|found|added|upgraded|downgraded|removed|creating|extracting|to add|warning)",
    r"(?:npm (?:ERR!|error)|\s*ERR_PNPM_\w+|error(?= [A-Z])|Error(?= response| from)) +\S",
    r"(?:\[[^\]]{1,40}\] +|[\w.]+ +- +){0,2}"
    r"(?:\[(?i:error|fatal|crit|emerg)\]|##\[error\]|(?:ERROR|FATAL|CRITICAL)\b(?! *=))",
    r".{0,80}\blevel\"?[=:] ?\"?(?:error|fatal)\b",
    r"CONFLICT \(| ! \[(?:remote )?rejected\]",
    r"g?make(?:\[\d+\])?: \*\*\* ",
    r"(?:Segmentation fault|Killed$|Aborted\b|Bus error)",
    r"(?:curl: \(\d+\)|[a-z][\w-]+: (?:[Cc]annot|[Cc]an't|[Cc]ould not|[Uu]nable to|[Ff]ailed to|invalid)) ",
    rf"[\w./@-]+(?::(?!\d+[:-])| [a-z]+ \S+: ).*{_SYSTEM}",
    rf"(?:Permission denied|Cannot connect to|Failed to) |[\w.]+: .*\b(?:{_THROWN}: )",
    rf"\S+:\d+:in .*\({_THROWN}\)$",  # Ruby
)
_STATES_ERROR = "|".join(f"(?:{form})" for form in _FORMS)
_SUMMARY = (
    r"(?i)could not compile|aborting due to|test failed, to rerun|a complete log of this run|for a full report"
    r"|^\[ERROR\]\W*(?:$|help 1|for more information|re-run maven|to see the full|after correcting|tests run)"
    r"|^npm (?:ERR!|error) +(?:errno|syscall|path|cwd|command|workspace|location|at |[{}]|to see a list|npm )"
    r"|^(?:FAILED|ERROR) \S+\.py\S*(?:$|.*\.\.\.$)|^ERROR: usage|^E +File \""
    r"|\*\*\* \[.*\] Error \d|command failed with exit code|completed with exit code"
)
"""Lines that follow any error of a tool, and say nothing of this one."""
_FAILED = r"--- FAIL: |FAIL(?:ED)?\b(?! *=)|\s*[●✕×✖] |not ok \d"
_ANNOUNCES = r"thread .* panicked at .*:$|Caused by:$"
"""Rust states the error on the next line."""


def error_lines(output: str) -> list[str]:
    """Return the lines that state an error, without repeats, or none if the output holds no error.

    Of very many, the first and the last are kept. Source code and prose that only speak of errors state none.
    """
    return list(_stated_in(output))


@lru_cache(maxsize=1)
def _stated_in(output: str) -> tuple[str, ...]:
    """One recall asks twice, and a hook once more."""
    stated: dict[str, None] = {}
    vague: dict[str, None] = {}
    announced = in_traceback = False
    run = 0
    hint = re.compile(_HINT)
    for row in without_colours(output).splitlines():
        row = row[:_LONGEST].rstrip()
        run = run + 1 if row.startswith(("E ", "npm e", "npm E", "[ERROR]")) else 0
        if not row or not (announced or in_traceback or hint.search(row.lower())):
            continue
        # pytest, npm and Maven mark every line of the detail and advice that follow an error.
        if run > (1 if row[0] == "E" else _MARKED_LINES) and not re.search(
            f" {_THROWN}:|ERROR: |(?i:error): \\S", row
        ):
            continue
        if stamp := re.match(_STAMP, row):
            row = row[stamp.end() :]
        if row.endswith("Traceback (most recent call last):"):
            in_traceback = True
        elif in_traceback and not row[:1].isalpha():
            continue
        elif re.match(_ANNOUNCES, row):
            announced = True
        elif announced or in_traceback or re.match(_STATES_ERROR, row):
            (vague if re.search(_SUMMARY, row) else stated)[row.strip()] = None
            announced = in_traceback = False
        elif re.match(_FAILED, row):
            vague[row.strip()] = None
    lines = tuple(filter(None, stated or vague))
    return lines if len(lines) <= _MOST else lines[: _MOST // 2] + lines[-_MOST // 2 :]
