"""Mentions of code that has gone.

Most mentions of something that does not exist are examples. So one is reported only if it meant exactly one file,
folder or symbol when its line was written.
"""

import contextlib
import os
import posixpath
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cache, cached_property
from typing import NamedTuple

from postil.anchors.checkout import Checkout, Commit
from postil.anchors.code import Code
from postil.anchors.languages import language_of
from postil.anchors.lookup import is_constructor
from postil.anchors.source import Source
from postil.library.mentions import files_meant, may_name_symbol, readings, stands_for
from postil.markdown.mentions import Mention, mentions
from postil.model.errors import Refused
from postil.model.memory import Kind, Memory, Scope
from postil.model.problem import Problem, Severity
from postil.model.report import Report
from postil.review.audit import text_of
from postil.sources.formats import DOCUMENTS
from postil.store import files
from postil.store.blame import blame
from postil.store.git import Git, pathspec

_RECORDS = (Kind.INCIDENT, Kind.CHECKPOINT, Kind.PLAN, Kind.DECISION, Kind.ENTRY)
"""They tell of their own time, and may name what is gone."""
_SECONDS = 20
_ALIKE = 0.85
_MOST_CODE = 200_000_000
"""In more bytes than this, no name is taken to be gone."""
_WORDS_ONLY = bytes(each if re.fullmatch(rb"[\w$\x80-\xff]", bytes([each])) else 32 for each in range(256))
_UNFINISHED = f"Not every mention of code was checked: that is given {_SECONDS} s."


class _Loose(NamedTuple):
    """A mention that means nothing now."""

    mention: Mention
    path: str
    line: int


class _Tree:
    """The files and folders of a checkout or a commit, by name."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.paths = set(checkout.files())
        self._by_name = defaultdict[str, list[str]](list)
        for path in self.paths | {folder for each in self.paths for folder in files.folders_of(each)}:
            self._by_name[posixpath.basename(path)].append(path)

    def called(self, name: str) -> list[str]:
        return self._by_name.get(name, [])

    def meant(self, mention: Mention, origin: str) -> list[str]:
        return files_meant(mention._replace(path=(mention.path or "").rstrip("/")), origin, self.called)

    def only(self, mention: Mention, origin: str) -> list[str]:
        """Return what a mention surely meant. `owner/library` only happens to be the end of a folder's path."""
        return [
            each
            for each in self.meant(mention, origin)
            if each in self.paths or each in readings(mention, origin)
        ]


def with_gone_mentions(report: Report, git: Git, in_force: Iterable[Memory]) -> Report:
    notices, notes = _Search(git, report.base).find(in_force)
    return replace(report, notices=tuple(notices), notes=(*report.notes, *notes))


class _Search:
    def __init__(self, git: Git, base: str | None) -> None:
        self._git, self._base, self._code = git, base, Code(git.root, None)
        self._deadline = time.monotonic() + _SECONDS

    def find(self, memories: Iterable[Memory]) -> tuple[list[Problem], tuple[str, ...]]:
        """Return the notices for memories in force, and a note if time ran out."""
        subjects = {m.path: m for m in memories if m.scope is Scope.PROJECT and m.kind not in _RECORDS}
        by_commit = defaultdict[str, list[tuple[_Loose, str]]](list)
        found: list[Problem] = []
        for path, memory in subjects.items():
            if (loose := [*self._loose(memory)]) and self._has_time():
                for each, commit, origin in self._written(path, loose):
                    by_commit[commit].append((each, origin))
        for commit, loose_then in by_commit.items():
            with contextlib.suppress(Refused):  # A partial clone lacks the history to tell.
                found += self._gone(commit, loose_then) if self._has_time() else ()
        notices = sorted(set(found), key=lambda each: (each.path, each.line, each.message))
        return notices, () if self._has_time() else (_UNFINISHED,)

    def _has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def _loose(self, memory: Memory) -> Iterator[_Loose]:
        path, text = memory.path, text_of(memory)
        for mention in mentions(text):
            # In a memory of Postil's own, a link to nothing is a `dead-link`.
            if (mention.is_link and not memory.source) or (mention.path and self._exists(mention, path)):
                continue
            is_name = mention.name and may_name_symbol(mention.name) and self._is_unused(mention.name)
            if mention.path or is_name:
                line = text.count("\n", 0, mention.start) + 1
                yield _Loose(mention if is_name else mention._replace(name=None), path, line)

    def _exists(self, mention: Mention, origin: str) -> bool:
        checkout = self._code.checkout
        return bool(self._now.meant(mention, origin)) or any(
            each.startswith("..") or checkout.stamp(each) is not None for each in readings(mention, origin)
        )

    def _is_unused(self, name: str) -> bool:
        """Say whether a part of a name is nowhere in the code. One that is still written may have become a variable."""
        return self._words is not None and not self._words.issuperset(
            name.encode(errors="replace").split(b".")
        )

    @cached_property
    def _now(self) -> _Tree:
        return _Tree(self._code.checkout)

    @cached_property
    def _words(self) -> set[bytes] | None:
        """Every word of the files that are not documents. None if some code is out of reach."""
        if any(each.startswith("S ") for each in self._git.names("ls-files", "-zt")):
            return None  # A sparse checkout.
        words, room = set[bytes](), _MOST_CODE
        for path in self._now.paths:
            words.update(os.fsencode(path).translate(_WORDS_ONLY).split())
            with contextlib.suppress(OSError):
                data = (
                    b""
                    if path.endswith((*DOCUMENTS, ".mdc", ".txt", ".tour", "rules"))
                    else self._code.checkout.read(path)
                )
                if b"\0" not in data[:8000]:
                    words.update(
                        re.sub(rb"(?m)^[ \t]*(?://|# |/?\* ).*", b"", data).translate(_WORDS_ONLY).split()
                    )
                if (room := room - len(data)) < 0:
                    return None
        return words

    def _written(self, path: str, loose: list[_Loose]) -> Iterator[tuple[_Loose, str, str]]:
        """Yield each mention with the commit to compare with, and the path that its file had then."""
        before = (self._base and self._git.file_at(self._base, path)) or b""
        new = []
        for each in loose:
            if self._base and each.mention.written.encode(errors="replace") in before:
                yield each, self._base, path
            else:
                new.append(each)
        try:
            blamed = (
                {each.line: each for each in blame(self._git, path, {n.line for n in new})} if new else {}
            )
        except Refused:  # The file is not committed.
            return
        for each in new:
            at = blamed.get(each.line)
            is_known = at and at.commit.strip("0") and at.commit not in self._git.shallow_edges()
            if at and is_known and not (self._base and self._is_before_base(at.commit)):
                yield each, at.commit, at.path

    def _is_before_base(self, commit: str) -> bool:
        return self._git.ask("merge-base", "--is-ancestor", commit, self._base or "") is not None

    def _gone(self, commit: str, loose: list[tuple[_Loose, str]]) -> Iterator[Problem]:
        then, moves = _Tree(Commit(self._git.root, commit)), cache(lambda: self._git.renames(commit, None))
        symbols = self._symbols(then, {each.mention.name for each, _ in loose if each.mention.name})
        when = "at the base" if commit == self._base else "when this line was written"
        for (mention, path, line), origin in loose:
            meant = then.only(mention, origin) if mention.path else []
            if len(meant) == 1 and not self._is_absent_by_design(meant[0]):
                was, now = meant[0], self._new_place(meant[0], then, moves())
            elif not meant and len(named := symbols.get(mention.name or "", ())) == 1:
                was = next(iter(named))
                now = self._new_name(then, was, moves())
            else:
                continue
            news = f"is now {now}. Name that instead" if now else "is gone. Correct or remove the line"
            place = "" if was == mention.written.rstrip("/") else f" ({was})"
            message = f"`{mention.written}`{place} existed {when}, and {news}."
            yield Problem(path, line, Severity.NOTICE, "mention-gone", message)

    def _is_absent_by_design(self, path: str) -> bool:
        """Say whether a path is generated now, or only not checked out."""
        if self._code.checkout.withholds(path):
            return True
        return self._git.is_ignored(path) or self._git.is_ignored(f"{path}/")

    def _symbols(self, then: _Tree, names: set[str]) -> dict[str, set[str]]:
        """Return the symbols that each name meant in a commit. They lay in files that have changed since."""
        commit = then.checkout.commit or ""
        changed = (
            self._git.names("diff-index", "-z", "--name-only", "--diff-filter=DM", commit, "--")
            if names
            else []
        )
        if not (paths := [each for each in changed if language_of(each) and each in then.paths]):
            return {}
        sought = (word for name in sorted(names)[:200] for word in ("-e", name.rpartition(".")[2]))
        holders = self._git.names("grep", "-lzwFI", *sought, commit, "--", *pathspec(paths))
        found = defaultdict[str, set[str]](set)
        for path in {each.partition(":")[2] for each in holders}.intersection(paths):
            with contextlib.suppress(Refused):
                source = then.checkout.source(path) if self._has_time() else None
                if not source or (source.language and source.language.is_data):
                    continue
                for symbol in (each.name for each in source.definitions(local=False)):
                    for name in names if not is_constructor(symbol) else ():
                        if stands_for(name, path, symbol):
                            found[name].add(f"{path}#{symbol}")
        return found

    def _new_place(self, old: str, then: _Tree, moves: dict[str, str]) -> str | None:
        """Return where a file has moved, or most of a folder's files."""
        if old in self._now.paths or old in moves:
            return moves.get(old, old)
        within = [each for each in then.paths if each.startswith(f"{old}/")]
        folders = Counter(
            moves[each].removesuffix(each[len(old) :])
            for each in within
            if moves.get(each, "").endswith(each[len(old) :])
        )
        if folders and (likeliest := folders.most_common(1)[0])[1] * 2 > len(within):
            return f"{likeliest[0]}/"
        # Git sees no move to a file that is not added yet.
        untracked = set(self._now.called(posixpath.basename(old))).intersection(self._git.untracked())
        return untracked.pop() if len(untracked) == 1 else None

    def _new_name(self, then: _Tree, at: str, moves: dict[str, str]) -> str | None:
        """Return what a symbol is called now, if its file has gained one that is nearly the same."""
        path, _, symbol = at.rpartition("#")
        old, new = then.checkout.source(path), self._code.source(moves.get(path, path))

        def words(source: Source, name: str) -> list[str]:
            first, last = source.named(name)[0].symbol.lines
            found = re.findall(r"\w+", "\n".join(source.lines[first - 1 : last]))
            return [each for each in found[:500] if each != name.rpartition(".")[2]]

        if not new:
            return None
        gained = {each.name for each in new.definitions(local=False) if not old.named(each.name)}
        before = words(old, symbol)
        alike = [
            each for each in gained if SequenceMatcher(None, before, words(new, each), False).ratio() > _ALIKE
        ]
        return f"{new.path}#{alike[0]}" if len(alike) == 1 else None
