"""A workspace's code, as anchors see it."""

import contextlib
import re
from pathlib import Path

from postil.anchors import passages, pins, places
from postil.anchors.checkout import Checkout, Commit, Unreadable
from postil.anchors.drift import Judge, bounded
from postil.anchors.drift_cache import DriftCache
from postil.anchors.name_index import NameIndex
from postil.anchors.pinned_code import PinnedCode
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
        self.pinned_code = PinnedCode(self.checkout)
        self.name_index = NameIndex(self.checkout)
        self._verdicts = DriftCache(cache)
        self._judge = Judge(self.pinned_code, self._verdicts)

    def at_commit(self, commit: str) -> "Code":
        """The code as a commit has it. Searches here now look at it too, as a shallow clone needs."""
        if commit not in self.pinned_code.bases:
            self.pinned_code.bases = [*self.pinned_code.bases[-3:], commit]
        return Code(self.root, None, Commit(self.root, commit))

    def pin(self, at: str, *, text: str | None = None) -> Anchor:
        """A new anchor. `path:LINE` means the symbol that holds the line, else the line itself."""
        at = Anchor.typed(at.strip()).at
        place = self.place(at)
        if (
            place
            and place.lines
            and not re.search(r"\d-L?\d+$", at)
            and (source := self.source(place.path, text))
        ):
            around = source.around(place.lines[0])
            place = Place(place.path, around[-1].name) if around else place
        return self._pinned(place, text, at)

    def repin(self, anchor: Anchor) -> Anchor:
        """Return the anchor at its code's present place, pinned to that code."""
        found = self.judge(anchor, follow=True)
        place = self.place(found.moved_to or anchor.at)
        if found.drift is Drift.MISSING or not place:
            raise Refused(f"Cannot pin {anchor.at}: {found.reason}. Correct the anchor or remove it.")
        if found.drift is Drift.UNKNOWN and not found.lines:
            raise Refused(f"Cannot pin {anchor.at}: {found.reason}. Mend that and try again.")
        if place.lines:
            place = place._replace(lines=found.lines)
        elif place.symbol and (source := self.source(place.path)):
            place = place._replace(symbol=places.meanings(source, place.symbol, anchor.pin)[0])
        pinned = self._pinned(place, None, anchor.at)
        if place.is_pinnable and not pinned.pin:
            raise Refused(f"Cannot pin {anchor.at}: {found.reason}. Mend that and try again.")
        return pinned._replace(at=anchor.at) if self.place(anchor.at) == place else pinned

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
            if source and not found.moved_to and found.drift is not Drift.MISSING:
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
        """How changed or missing code differs from what was pinned, if git has that."""
        from postil.anchors import diffs

        found, place = self.judge(anchor, follow=True), self.place(anchor.at)
        if not (found.drift.doubtful and anchor.pin and place and place.is_pinnable):
            return None
        old, new = diffs.as_pinned(self.pinned_code, anchor, place), self._excerpt(found)
        return old and diffs.unified(place.path, old, new and found.path, new or (1, []))

    def text(self, anchor: Anchor) -> str | None:
        """The code of a symbol, passage or file, wherever it now is."""
        excerpt = self._excerpt(self.judge(anchor, follow=True))
        return excerpt and "".join(f"{line}\n" for line in excerpt[1])

    def symbols(self, path: str, *, text: str | None = None) -> list[Symbol]:
        if not (source := self.source(path, text)):
            return []
        found = {each.name: each for each in source.definitions()}
        return [each.symbol._replace(lines=places.extent(source, name)) for name, each in found.items()]

    def files(self) -> list[str]:
        """List the files that git does not ignore, less installed dependencies."""
        return self.checkout.files()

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

    def _excerpt(self, found: Finding) -> tuple[int, list[str]] | None:
        from postil.anchors import diffs

        place = self.place(found.moved_to or found.anchor.at)
        if not place or (place.is_pinnable and not found.lines) or not (source := self.source(place.path)):
            return None
        return diffs.excerpt(source, found)

    def _pinned(self, place: Place | None, text: str | None, typed: str) -> Anchor:
        """A symbol in a file that is being edited, and does not parse, stays unpinned."""
        if not place:
            raise Refused(
                f"Cannot anchor {typed}: it leads outside the workspace. Name a path in {self.root}."
            )
        found = self._judge.look(Anchor(place.at), place, text)
        if found.drift is Drift.MISSING:
            raise Refused(f"Cannot anchor {typed}: {found.reason}.{'' if found.path else self._near(place)}")
        if not place.is_pinnable:
            return Anchor(place.at)
        if not found.lines:
            raise Refused(f"Cannot anchor {typed}: {found.reason}. The whole file can be anchored.")
        source = self.checkout.source(place.path, text)
        if place.lines:
            if not (quote := passages.quote_of(source, place.lines)):
                raise Refused(f"Cannot anchor {typed}: there is no text there. Name lines that hold some.")
            return Anchor(place.at, passages.pin_of(source, place.lines), quote)
        name = source.meanings(place.symbol or "")[0]
        with bounded(typed):
            pin = pins.pin_of(source, name) + ("" if source.parses else places.ROUGH)
        return Anchor(Place(place.path, name).at, None if found.drift is Drift.UNKNOWN else pin)

    def _near(self, place: Place) -> str:
        from difflib import get_close_matches

        name, paths = place.path.rpartition("/")[2], [] if place.is_glob else self.files()
        near = [path for path in paths if path.rpartition("/")[2] == name][:3]
        near = near or get_close_matches(place.path[:200], paths[:20_000], cutoff=0.7)
        return f" Did you mean {' or '.join(near)}?" if near else " Paths start at the workspace's root."
