"""What a shell command read and edited, as far as its words tell. Nothing here runs it."""

import os
import re
import shlex
from collections.abc import Iterator
from itertools import islice

from postil.hooks.patches import edits_in
from postil.model.tool_call import LAST_LINE, MOST_TOUCHES, Edit, Read, ToolCall

_READERS = frozenset("cat bat batcat nl less more head tail sed awk get-content gc".split())
_QUIET = _READERS | frozenset("cd pwd echo printf ls wc rg grep find tree sort cut true".split())
"""What these print is the text of files, in which an error is only quoted."""
_QUIET_GIT = ("diff", "show", "log", "grep", "blame", "status")
_HEREDOC = r"""(?ms)<<-? ?\\?["']?(\w{1,40})["']?([^\n]*+)(?:(\n).*?(?:^\t*\1$|\Z))?"""
"""A here-document, if lines follow. It matches without them too, so that no line is searched twice."""
_LONGEST = 10_000
"""Characters of a command that are looked at, its here-documents aside."""
_Lines = list[tuple[int, int]]


def call_of(command: str, folder: str, output: str) -> ToolCall:
    """Return the files that a command read and edited, and its output unless that only quotes files."""
    reads: list[Read] = []
    edits = list(edits_in(command, folder)) if re.search(r"apply_patch|git apply|patch -p", command) else []
    is_quiet = True
    for pipeline in _pipelines(command):
        program, *arguments = pipeline[0]
        name = os.path.basename(program).lower()
        if name in ("sh", "bash", "zsh") and len(arguments) == 2 and re.fullmatch(r"-l?c", arguments[0]):
            return call_of(arguments[1], folder, output)
        if name == "cd" and arguments:
            folder = os.path.join(folder, os.path.expanduser(arguments[-1]))
        is_quiet &= name in _QUIET or (name == "git" and any(each in arguments[:2] for each in _QUIET_GIT))
        written = [os.path.join(folder, each) for words in pipeline for each in _written(words)]
        edits += map(Edit, written)
        if name in _READERS and not written and all(words[0] in _READERS for words in pipeline[1:]):
            lines = next((each for each in map(_lines, pipeline) if each is not None), [(1, LAST_LINE)])
            named = (os.path.join(folder, each) for each in arguments if not each.startswith("-"))
            found = (Read(file, *span) for file in named if os.path.isfile(file) for span in lines)
            reads += islice(found, MOST_TOUCHES)
    is_log = any(each.file.endswith((".log", ".out")) for each in reads)
    return ToolCall(tuple(reads), tuple(edits), "" if is_quiet and not is_log else output)


def _pipelines(command: str) -> Iterator[list[list[str]]]:
    """Yield each pipeline as its commands' words. A command that cannot be split counts as one word."""
    script = re.sub(_HEREDOC, lambda found: found[2] if found[3] else found[0], command)
    script = script[:_LONGEST].replace("\\\n", " ").replace("\0", "")
    lexer = shlex.shlex(script, posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        words = list(lexer)
    except ValueError:
        words = [script]
    pipeline: list[list[str]] = [[]]
    for word in (*words, ";"):
        if word.strip() == "|":
            pipeline.append([])
        elif word and not word.strip("();|&\n"):
            if pipeline := [each for each in pipeline if each]:
                yield pipeline
            pipeline = [[]]
        else:
            pipeline[-1].append(word)


def _written(words: list[str]) -> Iterator[str]:
    """Yield the words that may name a file that the command changes."""
    name, *arguments = words
    in_place = name in ("sed", "perl") and any(
        re.match(r"-[a-zA-Z]{0,3}i|--in-place", each) for each in arguments
    )
    takes_files = in_place or name in ("tee", "rm", "mv")
    for before, word in zip(words, arguments, strict=False):
        if (takes_files or before in (">", ">>")) and not word.startswith(("-", "/dev/")):
            yield word


def _lines(words: list[str]) -> _Lines | None:
    """Return the lines that a command prints as far as they are known, or None if it prints all."""
    name, options = words[0], " ".join(words[1:])
    if name == "sed" and re.search(r"(?:^| )(?:-[a-zA-Z]*n|--quiet)", options):
        spans = re.findall(r"(?<![\w/])(\d{1,9})(?:,(\+?)(\d{1,9}|\$))? ?p\b", options)
        return [
            (int(first), LAST_LINE if last == "$" else int(last or first) + (int(first) if plus else 0))
            for first, plus, last in spans
        ]
    if name == "awk":
        bounds = re.findall(r"NR *[<>=]=? *(\d{1,9})", options)
        return [(int(bounds[0]), int(bounds[-1]))] if bounds else []
    if name in ("head", "tail"):
        found = re.search(r"(?:^| )(?:-n ?|--lines[= ]|-)(\+?)(\d{1,9})\b", options)
        plus, count = (found[1], int(found[2])) if found else ("", 10)
        return [(1, count) if name == "head" else (count if plus else -count, LAST_LINE)]
    return None
