"""Which memories an agent gets after a tool call. This rule is the same for every agent."""

import contextlib
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache

from postil.library.brief_sync import sync_briefly
from postil.library.library import Library
from postil.library.snippet import snippet_of
from postil.library.view import View
from postil.markdown import prose
from postil.model import limits
from postil.model.anchor import Finding
from postil.model.memory import Kind, Memory
from postil.model.query import Query
from postil.model.reminder import Reason, Reminder
from postil.model.tool_call import MOST_TOUCHES, Edit, Read, ToolCall
from postil.recall.filters import condition_for
from postil.recall.touched_code import was_edited, was_read
from postil.recall.workspaces import SearchedWorkspace
from postil.search.conditions import among, has
from postil.search.schema import Facet, Flag, key_of
from postil.store import files, globs
from postil.store.conversations import Conversation, Told
from postil.store.home import digest

_MOST = 3
_MOST_FILES = 50
_Candidate = tuple[Reason, tuple[int, int], Memory, str | None, str | None]
"""Why a memory may come, how far its anchor is, the memory, the anchor, and the paragraph that mentions the code."""


class Reminders:
    def __init__(self, library: Library) -> None:
        self._library = library

    def after(self, call: ToolCall, conversation: str, own_rules: Sequence[str] = ()) -> list[Reminder]:
        """Return at most three memories that the conversation has not had, or that an edit has made doubtful.

        `own_rules` are globs of the files that the agent loads by itself. While the index is far behind the
        files, it is built by another process, and nothing comes.
        """
        library = self._library
        if not library.root or not sync_briefly(library):
            return []
        view, touches = library.latest(), dict[str, list[Read | Edit]]()
        touched: list[Read | Edit] = [*call.edits, *call.reads]
        for each in touched[:MOST_TOUCHES]:
            if path := files.relative(library.root, each.file, resolve=True):
                touches.setdefault(path, []).append(each)
        known = [path for path in [*touches][:_MOST_FILES] if self._may_be_known(view, path)]
        explaining = self._explaining(view, call.output)
        if not known and not explaining:
            return []
        library.sync_git()
        view = library.latest()
        with Conversation(library.scopes.home, conversation).telling() as told:
            found = [each for path in known for each in self._at(view, path, touches[path], told)]
            found += ((Reason.EXPLAINS, (rank, 0), each, None, None) for rank, each in enumerate(explaining))
            chosen = self._chosen(view, found, told, own_rules)
        if known:
            library.code.flush()
        return [
            Reminder(library.hit(view, memory), reason, said or _text(memory), anchor)
            for reason, _, memory, anchor, said in chosen
        ]

    def _chosen(
        self, view: View, found: list[_Candidate], told: Told, own_rules: Sequence[str]
    ) -> list[_Candidate]:
        in_force = set(view.current((each[2] for each in found), self._library.clock()))
        chosen: dict[Memory, _Candidate] = {}
        for each in sorted(found, key=lambda each: (list(Reason).index(each[0]), each[1], -each[2].impact)):
            reason, _, memory, _, _ = each
            is_due = reason is Reason.DOUBTFUL or digest(memory.uid) not in told.had
            is_advice = memory in in_force and memory.kind is not Kind.CHECKPOINT
            if is_due and is_advice and len(chosen) < _MOST and not _is_loaded(memory, own_rules):
                chosen.setdefault(memory, each)
        told.had.update(digest(memory.uid) for memory in chosen)
        return [*chosen.values()]

    def _may_be_known(self, view: View, path: str) -> bool:
        """Ask the index alone whether a memory may be about a file. Most calls end here, having parsed no code."""
        if view.finder.count(has(Facet.FILE, [path, *files.folders_of(path)])):
            return True
        anchors = (anchor for each in view.select(Facet.FLAG, [Flag.GLOB]) for anchor in each.anchors)
        if any(globs.matches(each.at, path) and not globs.is_catch_all(each.at) for each in anchors):
            return True
        words = {posixpath.basename(path)}
        if view.finder.starting_with("facet", f"{Facet.CODE_NAME}:", 1):
            with contextlib.suppress(OSError):
                data = files.read_bytes(f"{self._library.root}/{path}", limits.MEMORY_BYTES)
                words.update(re.findall(r"[\w$]+", data.decode(errors="ignore")))
        return view.finder.count(has(Facet.CODE_NAME, words)) > 0

    def _explaining(self, view: View, output: str) -> list[Memory]:
        """Return the memories that explain an error. One that was superseded gives way to its successor."""
        if not output:
            return []
        from postil.recall.error_matching import evidence_for

        present = self._library.clock()
        place = SearchedWorkspace(self._library, view, view.finder)
        evidence = evidence_for(place, output, condition_for(Query(), view, present))
        keys = [key_of(each.memory) for each in evidence if each.matched_by][:_MOST_FILES]
        if not keys:
            return []
        current = view.versions(present).current(keys)
        return sorted(view.finder.select(among(current)), key=lambda each: keys.index(current[key_of(each)]))

    def _at(self, view: View, path: str, touches: list[Read | Edit], told: Told) -> Iterator[_Candidate]:
        """Yield the memories about what was touched in a file, and note how its anchors stand."""
        from postil.library.at_code import MemoriesAtCode

        library, at_code = self._library, self._library.part(MemoriesAtCode)
        rows = cache(lambda: source.lines if (source := library.code.source(path)) else [])
        reads = [each for each in touches if isinstance(each, Read)]
        edits = [each for each in touches if isinstance(each, Edit)]
        for memory, anchor in at_code.ties(view, path):
            found = library.code.judge(anchor)
            is_doubtful = self._counts(view, memory, found)
            was_doubtful = told.doubtful.get(key := digest(f"{memory.uid}{anchor}"))
            told.doubtful[key] = is_doubtful
            edited = {was_edited(each, found, rows) for each in edits}
            distance = at_code.distance(anchor, path, found.lines and found.lines[0]) or (0, 0)
            if (
                edits
                and is_doubtful
                and (was_doubtful is False or (was_doubtful is None and edited != {False}))
            ):
                yield Reason.DOUBTFUL, distance, memory, anchor.at, None
            elif True in edited:
                yield Reason.EDITED, distance, memory, anchor.at, None
            elif any(was_read(each, found, rows) for each in reads):
                yield Reason.READ, distance, memory, anchor.at, None
        if reads and view.finder.starting_with("facet", f"{Facet.CODE_NAME}:", 1):
            from postil.library.mentions import Mentions

            for rank, (memory, paragraph) in enumerate(library.part(Mentions).at(view, path)):
                yield Reason.MENTIONS, (rank, 0), memory, None, paragraph

    def _counts(self, view: View, memory: Memory, found: Finding) -> bool:
        """Say whether a finding makes its memory doubtful."""
        own = self._library.findings(view, memory, self._library.code.judge)
        return found.drift.doubtful and found in own


def _is_loaded(memory: Memory, own_rules: Sequence[str]) -> bool:
    """Say whether the agent has a rule file already: by its name, or because one that it loads takes it in."""
    if not memory.source:
        return False
    folder, name = os.path.split(memory.file)
    loaders = (os.path.join(folder, each) for each in own_rules if "/" not in each)
    return any(globs.matches(each, memory.path) for each in own_rules) or any(
        os.path.realpath(each) == os.path.realpath(memory.file) or f"@{name}" in files.saved_text(each)
        for each in loaders
    )


def _text(memory: Memory) -> str:
    """Return what a memory says beyond its title. A playbook's steps come only to those who ask for it."""
    if memory.kind is Kind.PLAYBOOK:
        return snippet_of(memory)
    text = f"{memory.summary or ''} {prose.below_title(memory.body, memory.title)[:4000]}"
    return "" if (text := " ".join(text.split())) == memory.title else text
