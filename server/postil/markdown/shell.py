"""The commands in a fenced block, which may be a script or the transcript of a terminal."""

import re

SHELLS = frozenset({"sh", "bash", "zsh", "ksh", "shell", "shellscript", "shell-script"})
POWERSHELLS = frozenset({"powershell", "pwsh", "ps1"})
_TRANSCRIPTS = frozenset({"console", "terminal", "shell-session", "shellsession", "sh-session"})
_HEREDOC = re.compile(r"""(?<!<)<<-? ?\\?["']?([A-Za-z_]\w{0,60})""")
_GOES_ON = ("\\", "|", "&&")


def script_of(language: str, code: str) -> str | None:
    """Return a block's commands, or None for another language or comments alone.

    With no language, it needs a `$ ` prompt.
    """
    rows = code.split("\n")
    first = next((row for row in map(str.strip, rows) if row and not row.startswith("#")), None)
    prompted = first is not None and first.startswith("$ ")
    if first is None or not (language in SHELLS | POWERSHELLS | _TRANSCRIPTS or (prompted and not language)):
        return None
    return "\n".join(_typed(rows) if prompted else rows).strip("\n")


def _typed(rows: list[str]) -> list[str]:
    """Return a transcript's rows without the prompts and the output."""
    typed: list[str] = []
    until: str | None = None
    goes_on = quoted = False
    for row in rows:
        if until:
            typed.append(row.removeprefix("> "))
            until = None if typed[-1].strip() == until else until
            continue
        if goes_on:
            typed.append(row.removeprefix("> "))
        elif row.lstrip().startswith("$ "):
            typed.append(row.lstrip()[2:])
        else:
            continue
        heredoc = _HEREDOC.search(row)
        until = heredoc[1] if heredoc else None
        plain = row if quoted else re.sub(r'"[^"]*"| #.*', "", row)
        quoted ^= plain.count("'") % 2 == 1
        goes_on = quoted or row.rstrip().endswith(_GOES_ON)
    return typed


def placeholders(script: str) -> list[str]:
    """Blanks such as `<pod name>`, which a shell would take for redirections."""
    unquoted = re.sub(r"""'[^'\n]*'|"[^"\n]*"|(?s:<<.*)""", "", script)
    return list(dict.fromkeys(re.findall(r"<[A-Za-z][\w -]{0,60}(?<! )>", unquoted)))
