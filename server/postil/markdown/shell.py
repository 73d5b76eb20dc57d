"""The commands in a fenced block, which may be a script or the transcript of a terminal."""

import re
from functools import lru_cache

from postil.markdown.shell_syntax import ShellReader, Variables, posix_variables, powershell_variables

SHELLS = frozenset({"sh", "bash", "zsh", "ksh", "shell", "shellscript", "shell-script"})
POWERSHELLS = frozenset({"powershell", "pwsh", "ps1"})
TRANSCRIPTS = frozenset(
    {"console", "terminal", "shell-session", "shellsession", "sh-session", "bash-session"}
)
LANGUAGES = SHELLS | POWERSHELLS | TRANSCRIPTS

_PLACE = (
    r"\[[\w.-]+@[^\]]{1,200}\] ?|[\w.-]{1,64}@[\w.-]{1,100}(?:[: ][^\s$#%]{0,200} ?)?"
    r"|(?:ba|z|k)?sh-[\d.]+|~[\w/.-]{0,200} ?"
)
_PROMPT = rf"(?:\([\w.-]+\) )?(?:(?:{_PLACE})[$#%]|[$❯])(?:[ \t]|$)"
"""`$`, `me@box:~$`, `[root@box ~]#` or `sh-5.1#`, perhaps after a virtual environment's name."""
_POWERSHELL_PROMPT = r"PS(?: [^>]{0,200})?> ?"
_LIKE_A_COMMAND = re.compile(r"[a-z./~][\w./-]*(?: (?! )|$)|\w+=")
_SLIPS = (
    (r"\\[ \t]++\n", "has a space after its `\\`, so the shell runs the next line by itself"),
    (r"\xa0", "has a no-break space, at which the shell does not split words"),
)


def script_of(language: str, code: str) -> str | None:
    """Return a block's commands, or None for another language or comments alone.

    With no language, it needs a prompt.
    """
    if language and language not in LANGUAGES:
        return None
    rows = code.split("\n")
    filled = [row for row in map(str.strip, rows) if row]
    if prompt := _prompt(language, filled):
        rows = _typed(rows, re.compile(rf"\s*(?:{prompt})"), language in POWERSHELLS)
    elif not language or all(row.startswith("#") for row in filled):
        return None
    script = "\n".join(rows).strip("\n")
    return script if script.strip() else None


def _prompt(language: str, rows: list[str]) -> str | None:
    """Return the pattern of a transcript's prompts, or None for a script."""
    plain = [row for row in rows if not row.startswith("#")]
    usual = f"{_PROMPT}|{_POWERSHELL_PROMPT}" if language in POWERSHELLS else _PROMPT
    if plain and re.match(usual, plain[0]):
        return usual
    if language not in TRANSCRIPTS or not rows:
        return None
    if rows[0].startswith(("% ", "> ")):
        return f"{usual}|{rows[0][:2]}"
    if plain and not _LIKE_A_COMMAND.match(plain[0]) and any(re.match(usual, row) for row in plain):
        return usual
    # `#` is root's prompt, unless a command follows that it could be a comment on.
    is_root = rows[0].startswith("# ") and _LIKE_A_COMMAND.match(rows[0], 2)
    if is_root and (not plain or rows[0].endswith("\\") or not _LIKE_A_COMMAND.match(plain[0])):
        return f"{usual}|# "
    return None


def _typed(rows: list[str], prompt: re.Pattern[str], is_powershell: bool) -> list[str]:
    """Return a transcript's rows without the prompts and the output."""
    typed: list[str] = []
    reader = ShellReader()
    for row in rows:
        prompted = prompt.match(row)
        if is_powershell:
            goes_on = row.startswith(">>") or bool(typed and typed[-1].rstrip().endswith(("`", "|")))
        else:
            goes_on = reader.in_text or (reader.unfinished and not prompted)
        if goes_on:
            typed.append(re.sub(r"^>> ?" if is_powershell else r"^>(?: |$)", "", row))
        elif prompted:
            typed.append(row[prompted.end() :])
        else:
            continue
        reader.feed(typed[-1])
    return typed


@lru_cache(maxsize=512)
def variables(script: str, language: str) -> Variables:
    """Return the variables that a script reads and sets. The result is shared: do not change it."""
    return powershell_variables(script) if language in POWERSHELLS else posix_variables(script)


def placeholders(script: str) -> list[str]:
    """Blanks such as `<pod name>`, which a shell would take for redirections."""
    unquoted = re.sub(r"""'[^'\n]*'|"[^"\n]*"|(?s:<<.*)""", "", script)
    return list(dict.fromkeys(re.findall(r"<[A-Za-z][\w -]{0,60}(?<! )>", unquoted)))


def invisible_slips(script: str, language: str) -> list[str]:
    """Return a sentence on each sort of whitespace that makes a shell read a script otherwise than a person does."""
    slips = () if language in POWERSHELLS else _SLIPS
    matches = ((re.search(pattern, script), said) for pattern, said in slips)
    lines = ((script.count("\n", 0, found.start()) + 1, said) for found, said in matches if found)
    return [f"Line {line} of the command {said}." for line, said in lines]
