"""What `check` would say of a memory, and make of it, while it is still being typed."""

import contextlib
import os
import time
from functools import lru_cache, partial
from pathlib import Path

from postil.editing.buffers import Buffers
from postil.library.library import Library
from postil.library.linking import Linking
from postil.library.view import View
from postil.markdown.edit import edit, edit_spans
from postil.markdown.encoding import unix_lines
from postil.markdown.parse import parse
from postil.model import limits
from postil.model.anchor import Anchor, Finding
from postil.model.errors import Refused
from postil.model.memory import Memory
from postil.model.problem import Problem, Severity
from postil.review.catalog import BufferCatalog
from postil.review.fixes import anchor_edits, mended_anchors
from postil.review.link_rules import LinkInspection
from postil.review.long_layers import too_long
from postil.review.moved_links import MovedLinks
from postil.review.pin_conflicts import resolved
from postil.review.rules import Inspection
from postil.store import files
from postil.store.cache import Memo
from postil.store.files import saved_text

_SEARCH_SECONDS = 2
"""How long a search for moved code serves the keystrokes that follow it."""


class UnsavedCheck:
    """Checks one memory's text among the indexed memories, quickly enough for each keystroke."""

    def __init__(self, library: Library) -> None:
        self._library, self._scopes = library, library.scopes
        self._moved_links = Memo[MovedLinks]()
        self._followed = lru_cache(maxsize=256)(
            lambda found, _: library.code.judge(found.anchor, follow=True)
        )

    def problems_in(self, file: str | Path, text: str) -> list[Problem]:
        if not (buffer := self._buffer(file, text)):
            return []
        if len(text) > limits.MEMORY_BYTES:
            message = f"A memory may hold {limits.MEMORY_BYTES >> 20} MB. Split it into smaller files."
            return [Problem(buffer.path, 1, Severity.ERROR, "limit", message)]

        def inspected(view: View) -> list[Problem]:
            catalog = self._catalog(view, buffer)
            findings = catalog.findings(buffer, partial(self._judge_quickly, buffer))
            found = Inspection(buffer, text, catalog).problems(findings, self._scopes.config.check)
            found += too_long(buffer, self._scopes)
            # Until the first index is whole, a link may only seem dead.
            return [each for each in found if each.code != "dead-link" or not self._library.indexing]

        return self._library.ask(inspected)

    def fixed(self, file: str | Path, text: str) -> str:
        code, data = self._library.code, text.encode(errors="replace")
        buffer = self._buffer(file, text)
        if buffer and buffer.conflicted:
            text = (data := resolved(data, code, buffer.path) or data).decode()
            buffer = self._buffer(file, text)
        if buffer:
            catalog = self._library.ask(lambda view: self._catalog(view, buffer))
            if edits := LinkInspection(buffer, unix_lines(text), catalog).edits():
                text = (data := edit_spans(data, edits)).decode()
            mended = mended_anchors(catalog.findings(buffer, partial(code.judge, follow=True)), code)
            with contextlib.suppress(Refused):
                return edit(data, anchor_edits(buffer, mended), path=buffer.path).decode() if mended else text
        return text

    def _catalog(self, view: View, buffer: Memory) -> BufferCatalog:
        """Return the buffer's catalog. Git is asked about renames once for each state of the files."""
        library, git = self._library, self._scopes.git
        state = view, git and (git.stamps(), files.stamp(git.folder / "index"))
        moved_links = self._moved_links.get(state, lambda: MovedLinks(self._scopes))
        return BufferCatalog(view, library.part(Linking).files(), buffer, library.clock(), moved_links)

    def _buffer(self, file: str | Path, text: str) -> Memory | None:
        path = os.path.join(self._library.root or "", file)
        buffers, text = self._library.part(Buffers), text[: limits.MEMORY_BYTES]
        buffer = buffers.read(path, text) or buffers.read(os.path.realpath(path), text)
        return buffer.memory if buffer else None

    def _judge_quickly(self, buffer: Memory, anchor: Anchor) -> Finding:
        """Judge an anchor, with a search for moved code only where nothing else will make one that is worth its cost.

        A server's watcher searches for the saved anchors, and a symbol that is still being typed has not moved.
        """
        found = self._library.code.judge(anchor)
        if not found.drift.doubtful:
            return found
        is_saved = anchor in parse(saved_text(buffer.file)).anchors
        if self._library.live if is_saved else anchor.symbol and not anchor.pin:
            return found
        return self._followed(found, time.monotonic() // _SEARCH_SECONDS)
