"""A workspace's code, as anchors see it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from postil.anchors.checkout import Checkout, Unsaved
from postil.anchors.drift_cache import DriftCache
from postil.model.anchor import Anchor, Drift, Finding
from postil.model.errors import Refused
from postil.store import globs
from postil.store.files import relative

if TYPE_CHECKING:
    from postil.anchors.drift import Judge
    from postil.anchors.name_index import NameIndex
    from postil.anchors.pinning import Pinner
    from postil.anchors.places import Place
    from postil.anchors.source import Source
    from postil.anchors.symbols import Symbol


def by_file(anchors: Iterable[Anchor]) -> list[Anchor]:
    """Return anchors in the order in which to judge them: file by file, because only a few files stay parsed."""
    return sorted(anchors, key=lambda anchor: anchor.at)


class Code:
    """Pins anchors and judges them. Threads may share one. `text` is always a file's unsaved text.

    Its parts are imported when first used, so that a verdict from the cache costs little more than a `stat`.
    """

    def __init__(self, root: Path, cache: Path | None, checkout: Checkout | None = None) -> None:
        self.root, self._cache = root, cache
        self.checkout = checkout or Checkout(root)
        self._verdicts = DriftCache(cache)

    @cached_property
    def name_index(self) -> NameIndex:
        from postil.anchors.name_index import NameIndex

        return NameIndex(self.checkout)

    @cached_property
    def _judge(self) -> Judge:
        from postil.anchors.drift import Judge

        return Judge(self.checkout, self._verdicts, self._cache)

    @cached_property
    def _pinner(self) -> Pinner:
        from postil.anchors.pinning import Pinner

        return Pinner(self._judge)

    def at_commit(self, commit: str) -> Code:
        """Return the code as a commit has it. Searches here now look at it too, as a shallow clone needs."""
        from postil.anchors.commit_tree import CommitTree

        self._judge.pinned_code.add_base(commit)
        return Code(self.root, None, CommitTree(self.root, commit))

    def with_unsaved(self, texts: Mapping[str, str]) -> Code:
        """Return the code as an editor shows it."""
        code = Code(self.root, self._cache, Unsaved(self.root, texts))
        code._verdicts = DriftCache(None)  # Those of the saved files do not apply.
        return code

    def pin(
        self, at: str, *, text: str | None = None, quote: str | None = None, whole: bool = False
    ) -> Anchor:
        """Make a new anchor. With a `quote`, a symbol's anchor means that statement of it.

        `path:LINE` means the statement there, or the symbol if that is short, starts there, or is asked for
        `whole`. Outside any symbol it means the line itself.
        """
        anchor = self._pinner.pin(at, text, quote, whole)
        self.keep(anchor, text)
        return anchor

    def keep(self, anchor: Anchor, text: str | None = None) -> None:
        """Keep the file that an anchor was just pinned to, for a diff if it changes before it is committed."""
        if anchor.pin and (source := self.source(anchor.path, text)):
            self._judge.pinned_code.texts.keep(anchor, source)

    def repin(self, anchor: Anchor) -> Anchor:
        """Return the anchor at its code's present place, pinned to that code. It writes nothing.

        A changed statement gives way to the one that replaced it, or to its whole symbol if none did.
        """
        return self._pinner.repin(self.judge(anchor, follow=True))

    def judge(self, anchor: Anchor, *, follow: bool = False, text: str | None = None) -> Finding:
        """Find an anchor's code, and say whether it has drifted. Only `follow` looks for code that has moved."""
        verdict = self._verdicts.current(anchor, self.checkout.stamp) if text is None else None
        if verdict and (not follow or verdict.finding.drift is Drift.INTACT):
            return verdict.finding
        return self._judge.judge(anchor, follow, text)

    def judge_in(self, anchor: Anchor, path: str, text: str) -> Finding:
        """Judge an anchor on the unsaved text of a file that the anchor names, or that its code has moved to."""
        from postil.anchors.comparison import as_moved

        known, source = self.known(anchor), self.source(path, text)
        if source and anchor in source.findings:
            return source.findings[anchor]
        if known and known.moved_to and known.path == path != anchor.path:
            return as_moved(self.judge(anchor._replace(at=known.moved_to), text=text), anchor, known.moved_to)
        found = self.judge(anchor, follow=True, text=text)
        may_move = found.drift is Drift.MISSING or (found.drift.doubtful and anchor.is_statement)
        if source and not found.moved_to and not may_move:
            source.findings[anchor] = found
        return found

    def known(self, anchor: Anchor) -> Finding | None:
        """Return the last judgement, however old."""
        verdict = self._verdicts.get(anchor)
        return verdict.finding if verdict else None

    def moves(self) -> list[Finding]:
        """Return the last judgements that found code somewhere else."""
        return list(self._verdicts.moves.values())

    def flush(self) -> None:
        self._verdicts.flush()

    def diff(self, anchor: Anchor) -> str | None:
        """Return how changed or missing code differs from what was pinned, if git or the cache has that."""
        from postil.anchors import diffs

        return diffs.of(self.judge(anchor, follow=True), self._judge.pinned_code)

    def reviewed(self, anchor: Anchor) -> Finding:
        """Judge an anchor for a person: if it is in doubt, with its diff and the anchor that would replace it."""
        from postil.anchors import diffs

        found = self.judge(anchor, follow=True)
        if not found.drift.doubtful:
            return found
        found = found._replace(diff=diffs.of(found, self._judge.pinned_code))
        try:
            new = self._pinner.repin(found)
        except Refused:
            return found
        note = None
        if anchor.is_statement and new.is_statement:
            note = f"The pin goes to the statement that stands in its place, “{new.quote}”."
        elif anchor.is_statement:
            note = f"No statement replaced “{anchor.quote}”, so the pin goes to all of {new.symbol}."
        return found._replace(proposed=new, note=note, code=None if found.diff else self.text(anchor))

    def text(self, anchor: Anchor, *, whole: bool = False) -> str | None:
        """Return the code of a statement (with `whole`, of its symbol), symbol, passage or file, wherever it is."""
        from postil.anchors import diffs

        return diffs.text_of(self.judge(anchor, follow=True), self.checkout, whole=whole)

    def symbols(self, path: str, *, text: str | None = None) -> list[Symbol]:
        from postil.anchors.places import extent

        if not (source := self.source(path, text)):
            return []
        found = {each.name: each for each in source.definitions()}
        return [each.symbol._replace(lines=extent(source, name)) for name, each in found.items()]

    def files(self) -> list[str]:
        """List the files that git does not ignore, less installed dependencies."""
        return self.checkout.files()

    def is_ignored(self, found: Finding) -> bool:
        """Say whether an anchor's code lies in a file that git ignores, or has gone with one that git never had."""
        if found.path:
            return found.path not in self.files()
        return not any(self._judge.pinned_code.sources(found.anchor.path))

    def covers(self, anchor: Anchor, path: str) -> bool:
        """Say whether the anchor lies in the file or matches it. Catch-all globs cover nothing."""
        own = anchor.path.rstrip("/")
        if path in (own, anchor.at) or path.startswith(f"{own}/"):
            return True
        if (found := self.known(anchor)) and found.path:
            return path == found.path or path.startswith(f"{found.path}/")
        is_glob = anchor.may_be_glob and not (anchor.symbol or anchor.lines or globs.is_catch_all(anchor.at))
        return is_glob and globs.matches(anchor.at, path)

    def place(self, at: str) -> Place | None:
        """Return what an anchor's text points at, or None if that is outside the workspace."""
        return self._judge.place(at)

    def source(self, path: str, text: str | None = None) -> Source | None:
        """Return a file's parsed source, or None if it is not readable text in the workspace."""
        return self.checkout.readable(inside, text) if (inside := relative(self.root, path)) else None
