"""What a link leads to. This is the one rule, for every form of link and every surface."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol
from urllib.parse import unquote

from postil.library.references import Name, nearest_first
from postil.markdown import names
from postil.model.file_paths import FOLDER, SUFFIXES, is_markdown, without_suffix
from postil.model.links import Form, Link, Target, Way
from postil.model.memory import Memory, Status

_INDEX_PAGES = ("index.md", "README.md", "readme.md", "_index.md")
_PLACEHOLDER = r"\{[{%]|\$\{|^[$~{@]|^\.{3}$|…|\0|[<*]|://"


class Known(NamedTuple):
    """Three ways to look up the memories that links may lead to."""

    named: Callable[[Name, Memory], Sequence[Memory]]
    """Every memory that a name might mean in a memory."""
    labelled: Callable[[str], Sequence[Memory]]
    """Those with a title or an alias, as `names.label` folds it."""
    in_file: Callable[[str], Sequence[Memory]]


class Files(Protocol):
    """What `LinkFiles` tells of the disk. A rename is tried out on another that stands in for it."""

    def home(self, origin: Memory) -> str: ...
    def can_judge(self, file: str, home: str) -> bool: ...
    def exists(self, file: str, home: str) -> bool: ...
    def is_folder(self, file: str) -> bool: ...
    def named(self, name: str, folder: str) -> list[str]: ...


class Resolver:
    """Follows links. A Markdown link is first a path, as on GitHub, and a wiki link first a name, as in Obsidian."""

    def __init__(self, root: str | os.PathLike[str] | None, known: Known, files: Files) -> None:
        self.root, self.known, self.files = os.fspath(root) if root else "", known, files

    def resolve(self, link: Link, origin: Memory) -> Target:
        if link.form is Form.REFERENCE and link.definition:
            return self.resolve(link.definition, origin)._replace(way=Way.DEFINITION)
        if not link.target:
            return Target(link, Way.SELF, (origin,))
        if link.form is Form.FIELD:  # `supersedes` hides a memory, so a title is too loose a match.
            return self._by_name(link, origin) or Target(link)
        found = self._markdown(link, origin) if link.form is Form.MARKDOWN else self._wiki(link, origin)
        if link.definition and not (found and found.only):
            defined = self.resolve(link.definition, origin)
            found = defined._replace(way=Way.DEFINITION) if defined.only else found
        return found or Target(link, None if self._can_judge(link, origin) else Way.UNKNOWN)

    def _markdown(self, link: Link, origin: Memory) -> Target | None:
        if line := re.fullmatch(r"(.+\.\w+):(\d+(?:-\d+)?)(?::\d+)?", link.target):
            link = link._replace(target=line[1], heading=f"L{line[2]}")
        found = self._by_path(link, origin)
        if found or _is_relative(link.target):
            return found
        return self._by_name(link, origin) or self._by_label(link, origin) or self._by_file_name(link, origin)

    def _wiki(self, link: Link, origin: Memory) -> Target | None:
        if (_is_relative(link.target) or link.target[0] == "/") and (found := self._by_path(link, origin)):
            return found
        named = self._by_name(link, origin)
        if named and not named.only and "/" in link.target:
            return self._by_path(link, origin) or named
        found = named or self._by_second_half(link, origin) or self._by_label(link, origin)
        if link.heading and not found:
            typed = f"{link.target}{' ' * (link.heading_start - 1 - link.end)}#{link.heading}"
            whole = link._replace(target=typed, heading="")
            found = self._by_name(whole, origin) or self._by_label(whole, origin)
        if not found and "/" in link.target:
            found = self._by_path(link, origin)
        return (
            found
            or self._by_file_name(link, origin)
            or self._by_path(link, origin)
            or self._by_slug(link, origin)
            or _dead_second_half(link)
            or (Target(link, Way.UNKNOWN) if re.match(r"#[\w^]", link.label) else None)
        )

    def _by_name(self, link: Link, origin: Memory, text: str = "") -> Target | None:
        name = Name(text or _unescaped(link), self.root or None)
        found = name.seen_from(origin, self.known.named(name, origin))
        if found and link.form is Form.FIELD and _is_relative(link.target):
            return Target(link, Way.PATH, tuple(found), base=os.path.dirname(origin.file))
        if len(found) > 1 and link.form is not Form.FIELD:  # `[[App]]` is `App.md` rather than `app.md`.
            typed = "/" + without_suffix(unquote(name.id))
            found = [each for each in found if without_suffix(each.path).endswith(typed)] or found
        return Target(link, Way.NAME, tuple(found)) if found else None

    def _by_label(self, link: Link, origin: Memory) -> Target | None:
        label = names.label(_unescaped(link))
        known = self.known.labelled(label)
        # A new version often keeps the old one's title.
        replaced = {Name(name).id for each in known for name in each.supersedes}
        current = [
            each
            for each in known
            if each.status is not Status.OBSOLETE
            and replaced.isdisjoint((each.id, names.file_name(each.path)))
        ]
        found = nearest_first(origin, current or known)
        way = Way.TITLE if found and names.label(found[0].title) == label else Way.ALIAS
        return Target(link, way, tuple(found)) if found else None

    def _by_slug(self, link: Link, origin: Memory) -> Target | None:
        """Find `[[Warm the cache]]` in `warm-the-cache.md`, where GitHub's wikis and Foam keep it."""
        return self._by_name(link, origin, "-".join(link.target.split())) if " " in link.target else None

    def _by_second_half(self, link: Link, origin: Memory) -> Target | None:
        """Follow `[[Warm it up|cache-warmup]]`, as GitHub's wikis and Dendron put the label first."""
        if not (swapped := _swapped(link)):
            return None
        # In `[[gone|deploy]]`, the second half is more likely a label that happens to be a file's name.
        is_plain = swapped.target.isalnum() and " " not in link.target
        if is_plain or ("." not in swapped.target and re.fullmatch(r"[a-z\d./-]+", link.target)):
            return None
        found = self._by_name(swapped, origin)
        return found if found and all(swapped.target in each for each in found.places) else None

    def _by_path(self, link: Link, origin: Memory) -> Target | None:
        home = self.files.home(origin)
        for base in self._bases(link, origin, home):
            for path in dict.fromkeys((unquote(_unescaped(link)), _unescaped(link))):
                for file in _meant_by(_joined(base, path), link):
                    if memories := self.known.in_file(file):
                        return Target(link, Way.PATH, tuple(memories), base=base)
                    if not self.files.exists(file, home):
                        continue
                    # `[[tests]]` is a note that is yet to be written, and not the folder of that name.
                    if link.form is not Form.WIKI or "/" in path or not self.files.is_folder(file):
                        return Target(link, Way.PATH, files=(file,), base=base)
        return None

    def _bases(self, link: Link, origin: Memory, home: str) -> Iterable[str]:
        """Return the folders that a path may start from, the likeliest first."""
        beside = os.path.dirname(origin.file)
        package = os.path.dirname(home) if os.path.basename(home) == FOLDER else ""
        if _is_relative(link.target):
            # A site made of the notes serves each page as a folder.
            is_address = link.form is Form.MARKDOWN and not _has_suffix(link.target)
            return (beside, without_suffix(origin.file)) if is_address else (beside,)
        tops = (self.root, package, home) if link.form is Form.MARKDOWN else (home, package, self.root)
        bases = tops if link.target[0] == "/" else (beside, home, package, self.root)
        return dict.fromkeys(filter(None, bases))

    def _by_file_name(self, link: Link, origin: Memory) -> Target | None:
        """Find a file by its name: anywhere in the scope's folder, and for a wiki link anywhere in the workspace."""
        home, ending = self.files.home(origin), "/" + names.folded_path(_unescaped(link)).lstrip("/")
        is_wide = self.root and (link.form is Form.WIKI or link.target[0] == "/")
        for folder in dict.fromkeys((home, self.root) if is_wide else (home,)):
            named = self.files.named(ending.rpartition("/")[2], folder)
            found = [
                each
                for each in named
                if names.folded_path(each).endswith(ending) and (is_markdown(each) or _has_suffix(ending))
            ]
            if found:
                beside = [each for each in found if os.path.dirname(each) == os.path.dirname(origin.file)]
                memories = tuple(each for file in beside or found for each in self.known.in_file(file))
                return Target(link, Way.NAME, memories, tuple(beside or found))
        return None

    def _can_judge(self, link: Link, origin: Memory) -> bool:
        """Say whether a link to nothing is dead. A placeholder, a website's route or a path outside may be right."""
        if re.search(_PLACEHOLDER, target := unquote(link.target)):
            return False
        if target[0] == "/":
            return link.form is Form.WIKI or (_has_suffix(target) and not target.endswith(".html"))
        return self.files.can_judge(_joined(os.path.dirname(origin.file), target), self.files.home(origin))


def _swapped(link: Link) -> Link | None:
    """Read `[[label|target#heading]]`, if the second half could be a file's name."""
    typed, mark, heading = link.label.partition("#")
    if link.heading or not re.fullmatch(r"\w[\w./:-]*", target := typed.strip()):
        return None
    start, after = link.label_start + typed.index(target), link.label_start + len(typed + mark)
    return Link(target, start, Form.WIKI, heading, after, link.extent)


def _dead_second_half(link: Link) -> Target | None:
    """Name the half that is plainly the target: one of Dendron's dotted names, or an address in another vault."""
    swapped = _swapped(link)
    if swapped and "://" in swapped.target:
        return Target(swapped, Way.UNKNOWN)
    return (
        Target(swapped) if swapped and re.fullmatch(r"(?:[a-z_][\w-]*\.)+[\w-]{3,}", swapped.target) else None
    )


def _unescaped(link: Link) -> str:
    return re.sub(r"\\([^\w\s.]|_)", r"\1", link.target) if "\\" in link.target else link.target


def _is_relative(target: str) -> bool:
    return re.match(r"\.\.?(?:[/\\]|$)", target) is not None


def _has_suffix(path: str) -> bool:
    return re.search(r"[^./]\.[A-Za-z]\w{0,11}$", path) is not None


def _joined(base: str, path: str) -> str:
    return os.path.normpath(os.path.join(base, path.replace("\\", "/").replace("\0", "").lstrip("/")))


def _meant_by(file: str, link: Link) -> Iterator[str]:
    """Yield the files that a path may stand for: a note without its suffix, a folder's index page, or itself."""
    if not is_markdown(file):
        pages = [file.removesuffix(".html") + suffix for suffix in SUFFIXES]
        indexes = [] if _has_suffix(file) else [os.path.join(file, name) for name in _INDEX_PAGES]
        if link.target.endswith("/"):
            yield from (*indexes, file, *pages)
            return
        yield from (file, *pages) if _has_suffix(file) else (*pages, *indexes)
    yield file
