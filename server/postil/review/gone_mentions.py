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
from pathlib import Path
from typing import NamedTuple

from postil.anchors.checkout import Checkout
from postil.anchors.commit_tree import CommitTree
from postil.anchors.languages import language_of
from postil.anchors.source import Source
from postil.anchors.symbols import is_constructor, last_name
from postil.library.library import Library
from postil.library.mentions import files_meant, may_name_symbol, readings, stands_for
from postil.markdown.mentions import Mention, mentions
from postil.model.errors import Refused
from postil.model.memory import Kind, Memory, Scope
from postil.model.problem import Problem, Severity
from postil.model.report import Report
from postil.review.audit import text_of
from postil.review.used_words import unused
from postil.store import files
from postil.store.blame import blame
from postil.store.git import Git, pathspec

_RECORDS = (Kind.INCIDENT, Kind.CHECKPOINT, Kind.PLAN, Kind.DECISION, Kind.ENTRY)
"""They tell of their own time, and may name what is gone."""
_SECONDS = 20
_ALIKE = 0.85
_MOST_HINTS = 50
"""For so many symbols a new name is sought. Each is compared with all that its file has gained."""
_UNFINISHED = f"Not every mention of code was checked: that is given {_SECONDS} s."


class _Loose(NamedTuple):
    """A mention that may mean nothing now, with its file and line."""

    mention: Mention
    path: str
    line: int


class _Tree:
    """The files and folders of a checkout or a commit, by name."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.paths = set(checkout.files())
        self._by_name = defaultdict[str, list[str]](list)
        parents = {each[: each.rfind("/") + 1] for each in self.paths}
        for path in self.paths.union(*(files.folders_of(f"{each}file") for each in parents)):
            self._by_name[path.rpartition("/")[2]].append(path)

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


def with_gone_mentions(report: Report, git: Git, library: Library, in_force: Iterable[Memory]) -> Report:
    notices, notes = _Search(git, library.code.checkout, library.scopes.cache, report.base).find(in_force)
    return replace(report, notices=tuple(notices), notes=(*report.notes, *notes))


class _Search:
    def __init__(self, git: Git, checkout: Checkout, cache: Path, base: str | None) -> None:
        self._git, self._checkout, self._cache, self._base = git, checkout, cache, base
        self._hints = 0
        self._deadline = time.monotonic() + _SECONDS

    def find(self, memories: Iterable[Memory]) -> tuple[list[Problem], tuple[str, ...]]:
        """Return the notices for memories in force, and a note if time ran out."""
        subjects = {m.path: m for m in memories if m.scope is Scope.PROJECT and m.kind not in _RECORDS}
        by_commit = defaultdict[str, list[tuple[_Loose, str]]](list)
        found: list[Problem] = []
        suspects = {path: [*self._suspects(memory)] for path, memory in subjects.items()}
        gone = self._unused({each.mention.name for found in suspects.values() for each in found})
        for path, own in suspects.items():
            loose = [
                each if each.mention.name in gone else each._replace(mention=each.mention._replace(name=None))
                for each in own
                if each.mention.path or each.mention.name in gone
            ]
            if loose and self._has_time():
                for each, commit, origin in self._written(path, loose):
                    by_commit[commit].append((each, origin))
        for commit, loose_then in by_commit.items():
            with contextlib.suppress(Refused):  # A partial clone lacks the history to tell.
                found += self._gone(commit, loose_then) if self._has_time() else ()
        notices = sorted(set(found), key=lambda each: (each.path, each.line, each.message))
        return notices, () if self._has_time() else (_UNFINISHED,)

    def _has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def _suspects(self, memory: Memory) -> Iterator[_Loose]:
        """Yield the mentions of paths that do not exist, and of names that may be symbols."""
        path, text, line, counted = memory.path, text_of(memory), 1, 0
        for mention in mentions(text):
            # In a memory of Postil's own, a link to nothing is a `dead-link`.
            if (mention.is_link and not memory.source) or (mention.path and self._exists(mention, path)):
                continue
            name = mention.name if mention.name and may_name_symbol(mention.name) else None
            if mention.path or name:
                line, counted = line + text.count("\n", counted, mention.start), mention.start
                yield _Loose(mention._replace(name=name), path, line)

    def _exists(self, mention: Mention, origin: str) -> bool:
        whole = readings(mention, origin)
        is_there = any(each.startswith("..") or self._checkout.stamp(each) is not None for each in whole)
        return is_there or bool(self._now.meant(mention, origin))

    def _unused(self, names: set[str | None]) -> set[str]:
        """Return the names of which a part is nowhere in the code. One that is still written may now be a variable."""
        parts = {name: name.encode(errors="replace").split(b".") for name in names if name}
        words = {word for own in parts.values() for word in own}
        absent = unused(words, self._checkout, lambda: self._now.paths, self._cache)
        if not absent or any(each.startswith("S ") for each in self._git.names("ls-files", "-zt")):
            return set()  # A sparse checkout lacks some of the code.
        return {name for name, own in parts.items() if not absent.isdisjoint(own)}

    @cached_property
    def _now(self) -> _Tree:
        return _Tree(self._checkout)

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
        then, moves = (
            _Tree(CommitTree(self._git.root, commit)),
            cache(lambda: self._git.renames(commit, None)),
        )
        symbols = self._symbols(then, {each.mention.name for each, _ in loose if each.mention.name})
        when = "at the base" if commit == self._base else "when this line was written"
        paths = [then.only(each.mention, origin) if each.mention.path else [] for each, origin in loose]
        ignored = self._ignored({each[0] for each in paths if len(each) == 1})
        for ((mention, path, line), _), meant in zip(loose, paths, strict=True):
            if len(meant) == 1 and meant[0] not in ignored and not self._checkout.withholds(meant[0]):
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

    def _ignored(self, paths: set[str]) -> set[str]:
        """Return those of the paths that git would now ignore, as a file or as a folder: they are generated."""
        # `check-ignore` refuses literal pathspecs and paths through a symlink.
        root = self._git.root.resolve()
        paths = {each for each in paths if files.inside(root, each) == root / each}
        # `./` keeps a name from being read as a special one.
        asked = os.fsencode("".join(f"./{each}\0./{each}/\0" for each in paths))
        command = "--no-literal-pathspecs", "check-ignore", "-z", "--stdin", "--no-index"
        try:
            said = os.fsdecode(self._git.run(*command, stdin=asked)) if paths else ""
        except Refused:  # It also fails when none is ignored.
            return set()
        return {each.removeprefix("./").rstrip("/") for each in said.split("\0")}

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
        by_last_name = defaultdict[str, list[str]](list)
        for name in names:
            by_last_name[last_name(name)].append(name)
        found, holders = defaultdict[str, set[str]](set), ""
        with contextlib.suppress(Refused):  # It also fails when no file holds one.
            sought = "\n".join(by_last_name).encode(errors="replace")
            holders = os.fsdecode(
                self._git.run("grep", "-lzwFI", "-f-", commit, "--", *pathspec(paths), stdin=sought)
            )
        for path in {each.partition(":")[2] for each in holders.split("\0")}.intersection(paths):
            source = then.checkout.readable(path) if self._has_time() else None
            if not source or (source.language and source.language.is_data):
                continue
            for symbol in (each for each in source.names(local=False) if not is_constructor(each)):
                for name in by_last_name.get(last_name(symbol), ()):
                    if stands_for(name, path, symbol):
                        found[name].add(f"{path}#{symbol}")
        return found

    def _new_place(self, old: str, then: _Tree, moves: dict[str, str]) -> str | None:
        """Return where a file has moved, or most of a folder's files."""
        if old in self._now.paths or old in moves:
            return moves.get(old, old)
        within = [] if old in then.paths else [each for each in then.paths if each.startswith(f"{old}/")]
        folders = Counter(
            moves[each].removesuffix(each[len(old) :])
            for each in within
            if moves.get(each, "").endswith(each[len(old) :])
        )
        if folders and (likeliest := folders.most_common(1)[0])[1] * 2 > len(within):
            return f"{likeliest[0]}/"
        # Git sees no move to a file that is not added yet.
        untracked = self._untracked.intersection(self._now.called(posixpath.basename(old)))
        return untracked.pop() if len(untracked) == 1 else None

    @cached_property
    def _untracked(self) -> set[str]:
        return set(self._git.untracked())

    def _new_name(self, then: _Tree, at: str, moves: dict[str, str]) -> str | None:
        """Return what a symbol is called now, if its file has gained one that is nearly the same."""
        path, _, symbol = at.rpartition("#")
        old, new = then.checkout.source(path), self._checkout.readable(moves.get(path, path))

        def words(source: Source, name: str) -> list[str]:
            first, last = source.named(name)[0].symbol.lines
            found = re.findall(r"\w+", "\n".join(source.lines[first - 1 : last]))
            return [each for each in found[:500] if each != last_name(name)]

        if not new or self._hints == _MOST_HINTS:
            return None
        self._hints += 1
        matcher, alike = SequenceMatcher(None, words(old, symbol), autojunk=False), []
        for name in set(new.names(local=False)).difference(old.names()):
            matcher.set_seq2(words(new, name))
            alike += [name] if matcher.quick_ratio() > _ALIKE and matcher.ratio() > _ALIKE else []
        return f"{new.path}#{alike[0]}" if len(alike) == 1 else None
