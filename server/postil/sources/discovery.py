"""Finding a workspace's sources. It looks in the usual places, and never walks the whole tree."""

import contextlib
import os
import posixpath
import re
import stat
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from postil.markdown import prose
from postil.model import limits
from postil.model.problem import Problem, Severity
from postil.sources import formats
from postil.sources.formats import Format
from postil.sources.tracked import Row
from postil.store import files
from postil.store.config import SourceFolder
from postil.store.dependencies import DEPENDENCIES
from postil.store.gitignore import Gitignore

_TOOLS = (".claude", ".cursor", ".agents", ".codex", ".github", ".kiro", ".serena", ".vscode", ".windsurf")
_HUBS = (*_TOOLS, "docs", "doc", "documentation", "architecture", "design", "ops", "operations", "content")
"""Folders that may hold a source folder, and so are listed."""
_OWN = frozenset((*_TOOLS, ".memories", ".tours", ".clinerules", "memory-bank"))
_GROUPS = ("packages", "apps", "services", "libs", "crates", "modules", "plugins")
_IN_A_PACKAGE = ("AGENTS.md", "CLAUDE.md", "docs", "adr", "runbooks", ".cursor", ".claude", ".tours")
_USUAL = (
    *_HUBS,
    *(path.rpartition("/")[2] for each in formats.FORMATS for path in (*each.folders, *each.files)),
)
_INCLUDERS = ("CLAUDE.md", "AGENTS.md", "GEMINI.md")
_INCLUSION = r"(?<![^\s(*])@([\w.][\w./-]{0,300}\.(?:mdx?|mdc|markdown))\b"
_MOST_HOPS = 5
_HUB_DEPTH = 4
_MOST_PACKAGES = 60
_MOST_LISTED = 500
"""A folder with more entries than this is not listed, unless it is a source's own."""
_MOST_WITHOUT_SOURCE = 40
"""Past this many subfolders without a source, a folder that is only called `playbooks` is left alone."""

Chooser = Callable[[str], Format | None]


class _Entry(NamedTuple):
    name: str
    is_folder: bool
    is_link: bool


class Discovery:
    """One look at the disk. Paths are from the root, with `/`; a folder's is empty or ends in `/`."""

    def __init__(self, root: Path) -> None:
        self.found: dict[str, Format] = {}
        self.watched: dict[str, bool] = {}
        """Folders, each with whether its subfolders count."""
        self.listed: set[str] = set()
        self.problems: list[Problem] = []
        self._root, self._ignoring = root, Gitignore(root)
        self._packages = 0

    def named(self, source: SourceFolder) -> None:
        """Add the sources in a file or folder that the config names."""
        path = self._real(source.path.replace("\\", "/"))
        if path is None or not os.path.exists(self._root / path):
            fault = "is not among the workspace's own files" if path is None else "does not exist"
            message = f"`sources`: {source.path} {fault}. Give a folder, from the workspace's root."
            self.problems.append(
                Problem(".postil/config.toml", source.line, Severity.WARNING, "config", message)
            )
            # Its return must be noticed.
            self.watched.update({} if path is None else {f"{path}/": False})
        elif os.path.isdir(self._root / path):
            folder = f"{path}/".lstrip("/")
            self._walk(folder, lambda name: formats.of_named(name, source.kind, path), named=True)
        else:
            self._alone(path, formats.of_named(path, source.kind, path))

    def usual(self, tracked: Iterable[Row]) -> None:
        """Add the sources in the usual places, and those that git tracks elsewhere."""
        self._hub("", self._hub_entries(""))
        for name, form, top in tracked:
            if top and f"{top}/" not in self.listed and self._real(top) == top:
                self._source_folder(f"{top}/", formats.of_folder(top))
            if name in self.found:
                continue
            if real := self._document(name):
                self._alone(real, formats.BY_NAME[form])
            elif self._real(name) == name:  # Its return must be noticed.
                self.watched.setdefault(name[: name.rfind("/") + 1], False)

    def included(self) -> None:
        """Add the documents that rule files take in by `@path`, and those that these take in."""
        pending = deque((path, form, 0) for path, form in self.found.items() if path.endswith(_INCLUDERS))
        while pending:
            path, form, depth = pending.popleft()
            folder = path.rpartition("/")[0]
            if not depth:
                form = form._replace(applies_to=f"/{folder}".partition("/.")[0].lstrip("/"))
            for name in self._inclusions(path):
                real = self._document(posixpath.normpath(posixpath.join(folder, name)))
                if real and real not in self.found and self._is_kept(real):
                    self._alone(real, form)
                    pending += [(real, form, depth + 1)] if depth + 1 < _MOST_HOPS else []

    def _inclusions(self, path: str) -> list[str]:
        try:
            data = files.read_bytes(self._root / path, limits.MEMORY_BYTES)
        except OSError:
            return []
        text = prose.without_fences(os.fsdecode(data)) if b"@" in data else ""
        return re.findall(_INCLUSION, re.sub(prose.CODE_SPAN, "", text))[:_MOST_LISTED]

    def _is_kept(self, path: str) -> bool:
        names = path.split("/")
        return all(
            self._kept("".join(f"{each}/" for each in names[:n]), [_Entry(name, n + 1 < len(names), False)])
            for n, name in enumerate(names)
        )

    def _hub(self, folder: str, entries: list[_Entry], depth: int = 0) -> None:
        self.listed.add(folder)
        self.watched.setdefault(folder, False)
        entries = [each for each in entries if each.is_folder or formats.of_file(folder + each.name)]
        for entry in self._kept(folder, entries):
            path = folder + entry.name
            if not entry.is_folder:
                self._add(path, entry, formats.of_file(path))
                continue
            inner = self._folder(path, entry)
            if inner and entry.is_link:
                self._behind_link(entry.name, inner)
            if inner is None or inner in self.listed:
                continue
            if within := formats.of_folder(path):
                self._source_folder(inner, within)
            elif entry.name.lower() in _HUBS and depth < _HUB_DEPTH:
                self._hub(inner, self._hub_entries(inner), depth + 1)
            elif not folder and entry.name in _GROUPS:
                for each in self._kept(inner, [each for each in self._hub_entries(inner) if each.is_folder]):
                    self._package(f"{inner}{each.name}/", each)
            elif not folder or folder.lower() in ("docs/", "doc/"):
                self._package(inner, entry)
        if not folder:
            self._adr_tools()

    def _behind_link(self, name: str, real: str) -> None:
        """With `.claude -> .agents`, `.agents/rules/` holds Claude's rules."""
        for form in formats.FORMATS:
            for below in (each.partition("/")[2] for each in form.folders if each.startswith(f"{name}/")):
                if (folder := self._real(real + below)) and os.path.isdir(self._root / folder):
                    self._source_folder(f"{folder}/", form)

    def _package(self, folder: str, entry: _Entry) -> None:
        """Look for sources in a package's folder.

        It may hold any amount of code, so a few names are tried and it is not listed.
        """
        if not (entry.is_link or entry.name.startswith(".")) and self._packages < _MOST_PACKAGES:
            self._packages += 1
            if entries := self._probe(folder, _IN_A_PACKAGE):
                self._hub(folder, entries, 1)

    def _adr_tools(self) -> None:
        """adr-tools notes an unusual folder in `.adr-dir`."""
        if os.access(self._root / ".adr-dir", os.R_OK) and self._real(".adr-dir"):
            with contextlib.suppress(OSError):
                if path := self._real(os.fsdecode(files.read_bytes(self._root / ".adr-dir", 1024)).strip()):
                    self._source_folder(f"{path}/", formats.ADR)

    def _source_folder(self, folder: str, within: Format | None) -> None:
        self._walk(folder, lambda name: formats.of_file(name, within))

    def _walk(self, top: str, choose: Chooser, *, named: bool = False) -> None:
        pending, walked, without_source, whole = deque([top]), [], 0, True
        while pending and without_source <= _MOST_WITHOUT_SOURCE and len(self.found) < limits.MEMORIES:
            if (folder := pending.popleft()) in self.listed:
                continue
            self.listed.add(folder)
            entries = self._source_entries(folder, None if named else choose)
            whole, entries = whole and entries is not None, entries or []
            chosen = {each.name: choose(folder + each.name) for each in entries if not each.is_folder}
            documents = [each for each in entries if chosen.get(each.name)]
            for entry in documents if named else self._kept(folder, documents):
                self._add(folder + entry.name, entry, chosen[entry.name])
            below = [each for each in entries if each.is_folder]
            kept = [each for each in below if each.name[0] != "." and each.name not in DEPENDENCIES]
            if "SKILL.md" not in chosen or named:  # What lies below a skill is its own material.
                kept = self._kept(folder, kept)
                pending += filter(None, (self._folder(folder + each.name, each) for each in kept))
            whole = whole and len(kept) == len(below) and not any(each.is_link for each in kept)
            without_source += not (documents or named)
            walked += [folder] if documents or named or folder == top else []
        self.watched.update({top: True} if whole and not pending else dict.fromkeys(walked, False))

    def _hub_entries(self, folder: str) -> list[_Entry]:
        """List a folder that may hold sources. In a very large one, only the usual names are tried."""
        with contextlib.suppress(OSError), os.scandir(f"{self._root}/{folder}") as listing:
            if len(entries := list(islice(listing, _MOST_LISTED + 1))) <= _MOST_LISTED:
                return sorted(map(_entry, entries))
        return self._probe(folder, _USUAL)

    def _source_entries(self, folder: str, wanted: Chooser | None) -> list[_Entry] | None:
        """List a folder. Return None if it cannot be read, or if none of its many first files is `wanted`."""
        try:
            with os.scandir(f"{self._root}/{folder}") as listing:
                entries = [*map(_entry, islice(listing, _MOST_LISTED))]
                useful = (not wanted or each.is_folder or wanted(folder + each.name) for each in entries)
                if len(entries) == _MOST_LISTED and not any(useful):
                    return None
                return sorted((*entries, *map(_entry, islice(listing, limits.MEMORIES))))
        except OSError as error:
            if not isinstance(error, FileNotFoundError | NotADirectoryError):
                message = f"Not read: {error.strerror}. Check that it is a folder that you may read."
                self.problems.append(Problem(folder.rstrip("/"), 1, Severity.WARNING, "unreadable", message))
            return None

    def _probe(self, folder: str, names: Iterable[str]) -> list[_Entry]:
        base = f"{self._root}/{folder}"
        present = (name for name in dict.fromkeys(names) if os.access(base + name, os.F_OK))
        return [_Entry(name, os.path.isdir(base + name), os.path.islink(base + name)) for name in present]

    def _kept(self, folder: str, entries: list[_Entry]) -> list[_Entry]:
        """Drop dependencies and what git ignores, except a tool's own folder, which people ignore and still use."""
        entries = [each for each in entries if each.name not in DEPENDENCIES]
        if _is_a_tools(folder):
            return entries
        subject = {
            each.name: each.is_folder for each in entries if not (each.is_folder and _is_a_tools(each.name))
        }
        ignored = self._ignoring.ignored(folder, subject)
        return [each for each in entries if each.name not in ignored]

    def _folder(self, path: str, entry: _Entry) -> str | None:
        """A link stands for its target, unless that holds the link."""
        real = self._real(path) if entry.is_link else path
        return None if not real or (entry.is_link and path.startswith(f"{real}/")) else f"{real}/"

    def _add(self, path: str, entry: _Entry, form: Format | None) -> None:
        if not entry.is_link and form:
            self.found.setdefault(path, form)
        elif real := self._document(path):
            self._alone(real, formats.of_file(real) or form)

    def _alone(self, path: str, form: Format | None) -> None:
        if form and path not in self.found:
            self.found[path] = form
            self.watched.setdefault(path[: path.rfind("/") + 1], False)

    def _document(self, path: str) -> str | None:
        """The file behind a name. A link called `CLAUDE.md` must not turn `.env` into a memory."""
        real = self._real(path)
        if real and (real == path or real.endswith((*formats.DOCUMENTS, ".mdc")) or formats.of_file(real)):
            with contextlib.suppress(OSError):
                return real if stat.S_ISREG(os.stat(self._root / real).st_mode) else None
        return None

    def _real(self, path: str) -> str | None:
        """Follow a path's links.

        Return None if they lead out of the workspace, or into git's or Postil's own files.
        """
        real = files.inside(self._root, path)
        parts = real.relative_to(self._root).parts if real else ()
        return None if real is None or {".git", ".postil"} & {*map(str.lower, parts)} else "/".join(parts)


def _entry(entry: os.DirEntry[str]) -> _Entry:
    is_link = entry.is_symlink()
    return _Entry(entry.name, os.path.isdir(entry.path) if is_link else entry.is_dir(), is_link)


def _is_a_tools(path: str) -> bool:
    return not _OWN.isdisjoint(path.split("/"))
