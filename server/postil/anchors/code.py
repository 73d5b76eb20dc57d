"""A workspace's code, as anchors see it."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

from postil.anchors import places
from postil.anchors.checkout import Checkout, Commit, Unreadable, Unsaved
from postil.anchors.drift import Judge, bounded
from postil.anchors.drift_cache import DriftCache
from postil.anchors.name_index import NameIndex
from postil.anchors.pinned_code import PinnedCode
from postil.anchors.pinned_texts import PinnedTexts
from postil.anchors.pinning import Pinner
from postil.anchors.places import Place
from postil.anchors.source import Source
from postil.anchors.symbols import Symbol
from postil.model.anchor import Anchor, Drift, Finding
from postil.model.errors import Refused
from postil.store import globs
from postil.store.files import relative


class Code:
    """Pins anchors and judges them. Threads may share one. `text` is always a file's unsaved text."""

    def __init__(self, root: Path, cache: Path | None, checkout: Checkout | None = None) -> None:
        self.root = root
        self.checkout = checkout or Checkout(root)
        self.pinned_code = PinnedCode(self.checkout, PinnedTexts(cache))
        self.name_index = NameIndex(self.checkout)
        self._verdicts = DriftCache(cache)
        self._judge = Judge(self.pinned_code, self._verdicts)
        self._pinner = Pinner(self._judge)

    def at_commit(self, commit: str) -> "Code":
        """The code as a commit has it. Searches here now look at it too, as a shallow clone needs."""
        if commit not in self.pinned_code.bases:
            self.pinned_code.bases = [*self.pinned_code.bases[-3:], commit]
        return Code(self.root, None, Commit(self.root, commit))

    def with_unsaved(self, texts: Mapping[str, str]) -> "Code":
        """The code as an editor shows it."""
        code = Code(self.root, None, Unsaved(self.root, texts))
        code.pinned_code.texts = self.pinned_code.texts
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
            self.pinned_code.texts.keep(anchor, source)

    def repin(self, anchor: Anchor) -> Anchor:
        """Return the anchor at its code's present place, pinned to that code. It writes nothing.

        A changed statement gives way to the one that replaced it, or to its whole symbol if none did.
        """
        return self._pinner.repin(self.judge(anchor, follow=True))

    def judge(self, anchor: Anchor, *, follow: bool = False, text: str | None = None) -> Finding:
        """Find an anchor's code, and say whether it has drifted. Only `follow` looks for code that has moved."""
        try:
            with bounded(anchor.at):
                return (
                    self._judge.saved(anchor, follow)
                    if text is None
                    else self._judge.unsaved(anchor, follow, text)
                )
        except Refused as error:
            return Finding(anchor, Drift.UNKNOWN, anchor.path, reason=str(error))

    def judge_in(self, anchor: Anchor, path: str, text: str) -> Finding:
        """Judge an anchor on the unsaved text of a file that the anchor names, or that its code has moved to."""
        known, source = self.known(anchor), self.source(path, text)
        if source and anchor in source.findings:
            return source.findings[anchor]
        if not (known and known.moved_to and known.path == path != anchor.path):
            found = self.judge(anchor, follow=True, text=text)
            may_move = found.drift is Drift.MISSING or (found.drift.doubtful and anchor.is_statement)
            if source and not found.moved_to and not may_move:
                source.findings[anchor] = found
            return found
        return places.as_moved(
            self.judge(anchor._replace(at=known.moved_to), text=text), anchor, known.moved_to
        )

    def known(self, anchor: Anchor) -> Finding | None:
        """The last judgement, however old."""
        verdict = self._verdicts.get(anchor)
        return verdict.finding if verdict else None

    def moves(self) -> list[Finding]:
        """The last judgements that found code somewhere else."""
        return list(self._verdicts.moves.values())

    def flush(self) -> None:
        self._verdicts.flush()

    def diff(self, anchor: Anchor) -> str | None:
        """How changed or missing code differs from what was pinned, if git or the cache has that."""
        return self._diff(self.judge(anchor, follow=True))

    def _diff(self, found: Finding) -> str | None:
        from postil.anchors import diffs

        anchor, place = found.anchor, self.place(found.anchor.at)
        if not (found.drift.doubtful and anchor.pin and place and place.is_pinnable):
            return None
        with contextlib.suppress(Unreadable), bounded(anchor.at):
            if pinned := self.pinned_code.last_intact(anchor, place)[1]:
                return diffs.since(pinned, self._holder(found), found)
        return None

    def reviewed(self, anchor: Anchor) -> Finding:
        """Judge an anchor for a person: if it is in doubt, with its diff and the anchor that would replace it."""
        found = self.judge(anchor, follow=True)
        if not found.drift.doubtful:
            return found
        found = found._replace(diff=self._diff(found))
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
        """The code of a statement (with `whole`, of its symbol), symbol, passage or file, wherever it now is."""
        from postil.anchors import diffs

        source = self._holder(found := self.judge(anchor, follow=True))
        lines = diffs.excerpt(source, found, whole=whole)[1] if source else None
        return None if lines is None else "".join(f"{line}\n" for line in lines)

    def symbols(self, path: str, *, text: str | None = None) -> list[Symbol]:
        if not (source := self.source(path, text)):
            return []
        found = {each.name: each for each in source.definitions()}
        return [each.symbol._replace(lines=places.extent(source, name)) for name, each in found.items()]

    def files(self) -> list[str]:
        """List the files that git does not ignore, less installed dependencies."""
        return self.checkout.files()

    def is_ignored(self, found: Finding) -> bool:
        """Say whether an anchor's code lies in a file that git ignores, or has gone with one that git never had."""
        if found.path:
            return found.path not in self.files()
        return not any(self.pinned_code.sources(found.anchor.path))

    def covers(self, anchor: Anchor, path: str) -> bool:
        """Whether the anchor lies in the file or matches it. Catch-all globs cover nothing."""
        own = anchor.path.rstrip("/")
        if path in (own, anchor.at) or path.startswith(f"{own}/"):
            return True
        if (found := self.known(anchor)) and found.path:
            return path == found.path or path.startswith(f"{found.path}/")
        is_glob = anchor.may_be_glob and not (anchor.symbol or anchor.lines or globs.is_catch_all(anchor.at))
        return is_glob and globs.matches(anchor.at, path)

    def place(self, at: str) -> Place | None:
        """What an anchor's text points at. None if that is outside the workspace."""
        return self._judge.place(at)

    def source(self, path: str, text: str | None = None) -> Source | None:
        """Return a file's parsed source, or None if it is not readable text in the workspace."""
        with contextlib.suppress(Unreadable):
            return self.checkout.source(inside, text) if (inside := relative(self.root, path)) else None
        return None

    def _holder(self, found: Finding) -> Source | None:
        """Return the file that holds the code now, if any does."""
        place = self.place(found.moved_to or found.anchor.at)
        return self.source(place.path) if place and (found.lines or not place.is_pinnable) else None
