"""The commit that a branch is compared with, and the memories as they were there."""

import os
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from operator import attrgetter

from postil.anchors.code import Code
from postil.library.link_files import LinkFiles
from postil.markdown.encoding import decode, unix_lines
from postil.markdown.parse import parse
from postil.model import limits, values
from postil.model.anchor import Anchor, Drift, Finding
from postil.model.errors import BadCall, Refused
from postil.model.escape import shell_word
from postil.model.file_paths import is_markdown, is_postils, package_of
from postil.model.memory import CheckLevel, Kind, Memory, Scope
from postil.model.problem import Problem, Severity
from postil.review import link_rules
from postil.review.audit import Audit, text_of
from postil.review.catalog import Catalog
from postil.review.moved_links import MovedLinks
from postil.review.playbook_changes import RUNME_FIELDS, renamed_from
from postil.review.rules import Inspection
from postil.store.git import Git
from postil.store.packages import package_folder
from postil.store.scopes import FOLDER
from postil.store.shelf import Folder

_MOST_RENAMES = 200
"""Of playbooks that are followed by their likeness, which compares each with each."""


def fork_point(git: Git | None, ref: str) -> str | None:
    """Return the commit where the branch left `ref`, or None for `HEAD` before the first commit."""
    if git is None:
        raise Refused("--base needs a git repository. Run `postil check` without it.")
    # This also raises git's own reason if it refuses the repository, as it does another user's.
    shallow = git.run("rev-parse", "--is-shallow-repository").strip() == b"true"
    # During a merge, what the other branch brings is not this branch's doing.
    merging = git.commit("MERGE_HEAD")
    if ref == "HEAD":
        return merging or git.commit("HEAD")
    remote = git.remote() or "origin"
    fetch = "git fetch " + "--unshallow " * shallow + shell_word(remote)
    if not (base := git.commit(ref) or git.commit(f"refs/remotes/{remote}/{ref}")):
        if not set(ref) & set("~^@") and not set(ref) <= set("0123456789abcdef"):
            branch = ref.removeprefix(f"{remote}/")
            fetch += " " + shell_word(f"{branch}:refs/remotes/{remote}/{branch}")
        error = Refused if shallow else BadCall
        raise error(f"This clone has no commit '{ref}'. Check the name, or fetch it: {fetch}")
    if found := git.ask("merge-base", base, "HEAD", *filter(None, [merging])):
        return found
    # At a shallow clone's edge git hides a commit's parents, but the commit still names them.
    if f"\nparent {base}\n" in (git.ask("cat-file", "commit", "HEAD") or "").partition("\n\n")[0]:
        return base
    if shallow:
        raise Refused(
            f"This shallow clone does not reach the commit where the branch left {ref}. "
            f"Fetch more: {fetch}. In actions/checkout, set `fetch-depth: 0`."
        )
    raise Refused(f"{ref} and HEAD have no commit in common. Name the branch that this one will merge into.")


class MergeBase:
    """The working tree's audit, seen against an earlier commit. Only what differs is read from git."""

    def __init__(self, git: Git, commit: str, code: Code, audit: Audit) -> None:
        self.git, self.commit, self.audit = git, commit, audit
        self.code, self.code_now = code.at_commit(commit), code
        self.changed = git.changes(commit)
        """Git's status letter for each path that differs."""
        self._texts: dict[str, str] = {}
        self._folder = f"{self._real(FOLDER)}/"
        same = [each for each in audit.catalog.memories if not self._status(each)]
        touched = [each for each in audit.memories if self._status(each)]
        earlier = [*self._own(), *self._linked(touched), *self._renamed_runbooks(touched)]
        scopes = audit.catalog.files.scopes
        files, moved_links = LinkFiles(scopes, lambda: self.code), MovedLinks(scopes, commit)
        self.catalog = Catalog(files, [*same, *earlier], audit.catalog.present, moved_links)
        self.before = {each.uid: each for each in same}
        """Each memory's earlier self, by its present uid."""
        self.removed = self._pair(touched, earlier)

    def touches(self, path: str) -> bool:
        """Whether the branch changed the file, or the submodule or link that leads to it."""
        parts = self._real(path).split("/")
        return path in self.changed or any(
            "/".join(parts[: n + 1]) in self.changed for n in range(len(parts))
        )

    @cached_property
    def default_level(self) -> CheckLevel | None:
        """The config's `check`."""
        if (path := f"{FOLDER}/config.toml") not in self.changed:
            return self.audit.config.check
        try:
            return values.choice(CheckLevel, tomllib.loads(decode(self._read(path) or b"").text)["check"])
        except (ValueError, KeyError, RecursionError):
            return None

    def brought_about(self, memory: Memory) -> list[Problem]:
        """Return a memory's problems, less those that it had at the base.

        Code that had drifted already and is changed again gives a warning: old drift fails nobody.
        """
        problems, old = self.audit.problems[memory.uid], self.before.get(memory.uid)
        if not problems or old is None:
            return problems
        now = {each.anchor: each for each in self.audit.findings[memory.uid]}
        troubled = replace(
            old, anchors=tuple(a for a in old.anchors if a in now and now[a].drift is not Drift.INTACT)
        )
        findings = self.catalog.findings(troubled, lambda anchor: self._judge(anchor, now[anchor]))
        text = text_of(memory)
        was = self._texts.get(old.uid, text)
        inspection = Inspection(old, was, self.catalog)
        had = inspection.problems(findings, self.default_level)
        old_rows, rows = was.split("\n"), text.split("\n")
        known = Counter(_essence(each, inspection.subjects.get(each), old_rows) for each in had)
        new = []
        for problem in problems:
            found = self.audit.subjects.get(problem, (None, None))[1]
            known[essence := _essence(problem, found, rows)] -= 1
            if known[essence] < 0:
                new.append(problem)
            elif found and self._has_changed_again(found):
                message = f"This branch changes unconfirmed code again. {problem.message}"
                new.append(again := problem._replace(severity=Severity.WARNING, message=message))
                self.audit.subjects[again] = memory, found
        return new

    def _has_changed_again(self, found: Finding) -> bool:
        if found.drift is not Drift.CHANGED or not found.path or not self.touches(found.path):
            return False
        return _state(self.code, found.anchor) != _state(self.code_now, found.anchor)

    def _judge(self, anchor: Anchor, now: Finding) -> Finding:
        is_same = (
            now.path and not now.moved_to and now.drift is not Drift.MISSING and not self.touches(now.path)
        )
        if is_same or (self._is_withheld(anchor.path) and not self.touches(anchor.path)):
            return now
        return self.code.judge(anchor, follow=True)

    def _is_withheld(self, path: str) -> bool:
        return any(each.checkout.withholds(path) for each in (self.code, self.code_now))

    def _real(self, path: str) -> str:
        real = os.path.realpath(self.git.root / path)
        return real.removeprefix(f"{self.git.root}{os.sep}").replace(os.sep, "/")

    def _status(self, memory: Memory) -> str | None:
        if memory.scope is not Scope.PROJECT:
            return None
        return self.changed.get(memory.path) or self.changed.get(self._real(memory.path))

    def _read(self, path: str) -> bytes | None:
        """Raises Refused if a partial clone lacks the file: to guess would hide a change."""
        if self.changed.get(path) == "A":
            return None
        data = self.git.run("cat-file", "blob", f"{self.commit}:{path}")
        return data if len(data) <= limits.MEMORY_BYTES else None

    def _own(self) -> Iterator[Memory]:
        main = Folder(Scope.PROJECT, self.git.root / FOLDER, self.git.root)
        for path in self.changed:
            folder = package_folder(self.git.root, package_of(path)) or main
            name = path.removeprefix(self._folder if folder is main else f"{folder.shown('')}/")
            if name != path and folder.concerns(name, False) and (data := self._read(path)) is not None:
                yield self._noted(folder.parse(name, data), data)

    def _linked(self, touched: list[Memory]) -> Iterator[Memory]:
        """Sources and symlinks. A source's reader needs the disk, so only its earlier text is known."""
        for memory in touched:
            is_own = (
                not memory.source
                and (memory.path if memory.package else memory.path.replace(f"{FOLDER}/", self._folder, 1))
                in self.changed
            )
            path = memory.path if memory.path in self.changed else self._real(memory.path)
            if not is_own and (data := self._read(path)) is not None:
                old = parse(data, memory.path.split(f"{FOLDER}/", 1)[-1], path=memory.path, file=memory.file)
                if memory.source:
                    old = _as_source(memory, old)
                yield self._noted(old, data)

    def _renamed_runbooks(self, touched: list[Memory]) -> Iterator[Memory]:
        """Yield the earlier selves of other tools' runbooks that have new paths."""
        added = [
            each
            for each in touched
            if each.source and each.kind is Kind.PLAYBOOK and self._status(each) == "A"
        ]
        deleted = [path for path, status in self.changed.items() if status == "D" and is_markdown(path)]
        gone = {
            parse(data, path, path=path, file=path): data
            for path in (deleted[:_MOST_RENAMES] if added else ())
            if not is_postils(path) and (data := self._read(path)) is not None
        }
        for memory in added[:_MOST_RENAMES]:
            if old := renamed_from(memory, list(gone)):
                yield self._noted(_as_source(memory, old), gone.pop(old))

    def _noted(self, memory: Memory, data: bytes) -> Memory:
        self._texts[memory.uid] = unix_lines(decode(data).text)
        return memory

    def _pair(self, touched: list[Memory], earlier: list[Memory]) -> list[Memory]:
        """Follow renamed files and changed ids, and give the earlier memories that are gone."""
        left = {each.uid: each for each in earlier}
        fields: list[Callable[[Memory], object]] = [
            attrgetter(each) for each in ("uid", "id", "path", "body")
        ]
        for trait in (*fields, _without_targets, _name_and_title):
            known = {trait(each): each for each in left.values()}
            for memory in touched if known else ():
                if memory.uid not in self.before and (old := known.pop(trait(memory), None)):
                    self.before[memory.uid] = left.pop(old.uid)
        new = [each for each in touched if each.kind is Kind.PLAYBOOK and each.uid not in self.before]
        for memory in new[:_MOST_RENAMES]:
            gone = [each for each in left.values() if each.kind is Kind.PLAYBOOK]
            if old := renamed_from(memory, gone[:_MOST_RENAMES]):
                self.before[memory.uid] = left.pop(old.uid)
        return list(left.values())


def _without_targets(memory: Memory) -> str:
    """Return the body without the targets of its links, which change when the file is moved."""
    return re.sub(
        r"(?<=\[\[)[^\]|\n]{1,300}|(?<=\]\()[^)\n]{1,600}|(?m:^\[[^\]\n]{1,300}\]: .*)", "", memory.body
    )


def _name_and_title(memory: Memory) -> tuple[str, str]:
    return os.path.basename(memory.path), memory.title


def _as_source(memory: Memory, old: Memory) -> Memory:
    """Return a source's memory with the text that its file had, and with what that said about running it."""
    extra = {name: value for name, value in memory.extra.items() if name not in RUNME_FIELDS}
    extra |= {name: old.extra[name] for name in RUNME_FIELDS if name in old.extra}
    return replace(
        memory, body=old.body, body_line=old.body_line, revision=old.revision, params=old.params, extra=extra
    )


def _state(code: Code, anchor: Anchor) -> str | None:
    """Return the pin that a changed anchor's code has now, or None if its statement is gone."""
    try:
        now = code.repin(anchor)
    except Refused:
        return None
    return now.pin if now.is_statement == anchor.is_statement else None


def _essence(problem: Problem, found: Finding | None, rows: list[str]) -> tuple[object, ...]:
    """What stays the same of a problem as lines shift and files are renamed."""
    row = "".join(rows[problem.line - 1 : problem.line]).strip()
    about = problem.message.partition(". ")[0] if problem.code in link_rules.CODES else row
    return problem.code, problem.severity, found.anchor if found else about
