"""Enough of a shell's syntax to tell where a command ends, and which variables a script reads and sets."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

_READ = r"\$(?:\{[#!]?(?P<braced>[A-Za-z_]\w*)(?P<fallback>:?[-=+?])?|(?P<bare>[A-Za-z_]\w*))"
_QUOTED = re.compile(rf"""\\.|["`]|\$\(\(?|{_READ}""")
_BARE = re.compile(
    r"""\\.|(?<![^\s;])\#.*|<<<|<<-?\s*(?P<literal>['"\\]?)(?P<until>[A-Za-z_][\w.-]*)['"]?"""
    rf"""|\$'|['"`)]|\$?\(\(?|{_READ}|\d?[<>]&|&>|[;&|]+|[^\s'"`$\\;&|()<>]+"""
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?)=")
_NAME = re.compile(r"[A-Za-z_]\w*")
_CLOSERS = {"if": "fi", "case": "esac", "{": "}"} | dict.fromkeys(("for", "while", "until", "select"), "done")
_BEFORE_A_COMMAND = frozenset({"then", "do", "else", "elif", "!", "time"})
_DECLARES = frozenset({"export", "local", "declare", "readonly", "typeset"})
_TAKES_NAMES = frozenset({"read", "mapfile", "readarray"})
_POWERSHELL = re.compile(
    r"""(?i)`.|'[^'$\n]*'|(?<!\S)\#.*"""
    r"|\$\{?(?P<env>env:)?(?P<name>[a-z_]\w*)\}?(?P<set>[ \t]*=(?!=)| +in\b)?|[;\n]"
)


class Variables(NamedTuple):
    read: dict[str, bool]
    """Those that it reads before setting them, each with whether the script has a fallback for it."""
    assigned: dict[str, bool]
    """Each with whether it is exported, so that any later program may depend on it."""


@dataclass
class _Nesting:
    """Something open, such as a quote or a loop, and the command that is being read inside it."""

    closer: str
    command: str | None = None
    assigning: list[str] = field(default_factory=list)


class ShellReader:
    """Reads a POSIX script a row at a time. It never fails: runbooks hold much that is not quite shell."""

    def __init__(self) -> None:
        self.variables = Variables({}, {})
        self._open = [_Nesting("")]
        self._heredocs: list[tuple[str, bool]] = []
        self._goes_on = False

    @property
    def in_text(self) -> bool:
        """Whether the next row lies in a here-document or in quotes."""
        return bool(self._heredocs) or self._open[-1].closer in ("'", "$'", '"')

    @property
    def unfinished(self) -> bool:
        """Whether a shell would prompt for another row."""
        return self._goes_on or bool(self._heredocs) or len(self._open) > 1

    def feed(self, row: str) -> None:
        if self._heredocs and not self._goes_on:
            until, expands = self._heredocs[0]
            if row.strip() == until:
                del self._heredocs[0]
            elif expands:
                for found in _QUOTED.finditer(row):
                    self._note_read(found)
            return
        at, last = 0, ""
        while at < len(row):
            closer = self._open[-1].closer
            if closer in ("'", "$'"):
                end = re.compile(r"[^']*+'" if closer == "'" else r"(?:\\.|[^'])*+'").match(row, at)
                if not end:
                    break
                self._open.pop()
                at = end.end()
            elif token := (_QUOTED if closer == '"' else _BARE).search(row, at):
                self._take(token, token.start() == 0 or row[token.start() - 1] in " \t;&|(`")
                at, last = token.end(), last if token[0].startswith("#") else token[0]
            else:
                break
        escaped = row.rstrip().endswith("\\") and not row.lstrip().startswith("#")
        self._goes_on = escaped or last in ("|", "&&", "||", "|&")
        if not escaped:
            self._end_command()

    def _take(self, token: re.Match[str], starts_word: bool) -> None:
        text, inner = token[0], self._open[-1]
        if text in ('"', "`", ")") and text == inner.closer:
            self._end_command()
            self._open.pop()
        elif text == ")" or (text[0] in ";&|" and text != "&>"):
            self._end_command()
        elif text[0] == "#" and starts_word:
            return
        elif until := token.groupdict().get("until"):
            if inner.command != "((":
                self._heredocs.append((until, not token["literal"]))
        elif text in ("'", "$'", '"', "`") or text.endswith("("):
            if starts_word and inner.command is None and inner.closer != '"':
                inner.command, inner.assigning = text, []
            if text.endswith("(("):
                self._open += [_Nesting(")"), _Nesting(")", "((")]
            else:
                self._open.append(_Nesting(")" if text.endswith("(") else text))
        else:
            self._note_read(token)
            if starts_word and inner.closer != '"':
                self._word(text, inner, token.string[max(0, token.start() - 3) : token.start()])

    def _word(self, word: str, inner: _Nesting, before: str) -> None:
        assignment = _ASSIGNMENT.match(word)
        if assignment and inner.command in (None, "((", *_DECLARES):
            if assignment[2]:
                self._read(assignment[1], False)
            inner.assigning.append(assignment[1])
        elif inner.command is None or (word == "{" and before.rstrip().endswith(")")):
            # Assignments in front of a command hold for that command alone.
            inner.assigning, inner.command = [], None if word in _BEFORE_A_COMMAND else word
            if word in _CLOSERS:
                inner.command = None
                self._open.append(_Nesting(_CLOSERS[word], word if word in ("for", "select") else None))
            elif word == inner.closer:
                self._open.pop()
        elif word == "{" and inner.command == "function":
            self._open.append(_Nesting("}"))
        elif _NAME.fullmatch(word):
            if inner.command in ("for", "select") or (inner.command, before) == ("printf", "-v "):
                self.variables.assigned.setdefault(word, False)
                inner.command = word
            elif inner.command in _TAKES_NAMES:
                inner.assigning.append(word)
            elif inner.command == "export":
                self._read(word, False)
                inner.assigning.append(word)

    def _end_command(self) -> None:
        inner, assigned = self._open[-1], self.variables.assigned
        for name in inner.assigning:
            assigned[name] = assigned.get(name, False) or inner.command == "export"
        inner.command, inner.assigning = None, []

    def _note_read(self, token: re.Match[str]) -> None:
        if name := token["braced"] or token["bare"]:
            self._read(name, bool(token["fallback"]))

    def _read(self, name: str, has_fallback: bool) -> None:
        if name not in self.variables.assigned:
            self.variables.read[name] = self.variables.read.get(name, True) and has_fallback


def posix_variables(script: str) -> Variables:
    reader = ShellReader()
    for row in script.split("\n"):
        reader.feed(row)
    return reader.variables


def powershell_variables(script: str) -> Variables:
    """`$env:NAME` and `$NAME` count as one variable, which the first form exports."""
    found, assigning = Variables({}, {}), dict[str, bool]()
    for token in _POWERSHELL.finditer(f"{script}\n"):
        name = token["name"]
        if name and token["set"]:
            (assigning if token["set"].endswith("=") else found.assigned)[name] = bool(token["env"])
        elif name and name not in found.assigned:
            found.read[name] = False
        elif token[0] in ";\n":
            found.assigned.update(assigning)
            assigning.clear()
    return found
