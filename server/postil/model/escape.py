"""Memories are data: these make their text inert wherever it is shown."""

import os
import re

# Control characters, and the direction overrides that can make text read as something else.
_UNSAFE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def visible(text: str) -> str:
    """Spell out control characters, so that text is safe for a terminal."""
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def without_colours(log: str) -> str:
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", log) if "\x1b" in log else log


def one_line(text: str) -> str:
    return " ".join(visible(text).split())


def inline(text: str) -> str:
    """Escape text for one line of Markdown, so that no markup, link, image or HTML takes effect."""
    return re.sub(r"[\\`*_\[\]<>|~&$#!]|:(?=//)|(?<=www)\.", r"\\\g<0>", one_line(text))


def fenced(text: str, language: str = "") -> str:
    """A Markdown code block that the text cannot close."""
    longest = max(map(len, re.findall(r"`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{visible(text).rstrip()}\n{fence}"


def command(*words: object, **options: object) -> str:
    """Write a command that can be pasted into a shell, whatever its words hold.

    No word is ever read as an option, so options are keywords, and those that are None or False are left out:
    `command("postil", "promote", id, to="team", dry_run=True)` gives `postil promote ID --to team --dry-run`.
    """
    operands = [str(word) for word in words]
    flags = []
    for name, value in options.items():
        flag = "--" + name.strip("_").replace("_", "-")
        if value is True:
            flags.append(flag)
        elif value is not None and value is not False:
            flags += [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
    dashed = next((at for at, word in enumerate(operands) if word.startswith("-")), None)
    ordered = (
        [*operands, *flags] if dashed is None else [*operands[:dashed], *flags, "--", *operands[dashed:]]
    )
    return " ".join(map(shell_word, ordered))


def shell_word(word: str, *, windows: bool = os.name == "nt") -> str:
    """Quote one word for a POSIX shell, or for PowerShell, in a form that `visible` and `one_line` leave alone."""
    if re.fullmatch(r"[\w./:+-][\w./:+=@-]*", word):
        return word
    if windows:
        if not re.search(r"""[$`"%!\u201c-\u201e]""", word):
            return f'"{visible(word)}"'  # The command prompt reads this form too.
        return "'" + re.sub(r"['\u2018-\u201b]", r"\g<0>\g<0>", visible(word)) + "'"
    if re.search(rf"{_UNSAFE}|[^\S ]", word):
        data = word.encode("utf-8", "surrogateescape" if re.search(r"[\udc80-\udcff]", word) else "replace")
        return "$'" + "".join(chr(b) if chr(b).isalnum() and b < 128 else f"\\{b:03o}" for b in data) + "'"
    # A backslash stands outside the quotes, since fish reads one inside them as an escape.
    quoted = re.sub(r"['\\]", r"'\\\g<0>'", word)
    return "'" + re.sub(r"(?<= )(?= )", "''", quoted) + "'"
