"""Links that a rename outside an editor left behind. Git says where the files were, and the link is read there."""

import os
from collections import defaultdict
from functools import cached_property, partial
from typing import NamedTuple

from postil.editing.respelling import relocated, resolver_after, respelt, rough_name, rough_names
from postil.library.link_files import LinkFiles
from postil.library.links import Resolver
from postil.model.file_paths import without_suffix
from postil.model.links import Form, Link, Target, Way
from postil.model.memory import Memory
from postil.store import git_renames
from postil.store.scopes import Scopes


class Mend(NamedTuple):
    """A link, with the target that it must have since a rename."""

    link: Link
    spelling: str
    file: str
    """Where the link's target is now."""


class MovedLinks:
    """Mends links by git's renames, which are read when first needed. With a `commit`, only those up to it count."""

    def __init__(self, scopes: Scopes, commit: str | None = None) -> None:
        self._scopes, self._commit = scopes, commit

    def mend(
        self, link: Link, now: Target, origin: Memory, resolver: Resolver, files: LinkFiles
    ) -> Mend | None:
        """Return how to spell a link that led somewhere before a rename, and no longer does so in the same way."""
        if _is_sound(link, now, origin) or not self._earlier:
            return None
        home = files.home(origin)
        moved = [
            each
            for each in (origin.file, *self._by_name.get(rough_name(link.target), ()))
            if each in self._earlier and files.exists(each, home)
        ]
        for step in sorted({step for file in moved for step, _ in self._earlier[file]}):
            back = {file: old for file in moved for at, old in self._earlier[file] if at <= step}
            then = {
                file: relocated(self._scopes, resolver.known.in_file(file), old, partial(files.text, file))
                for file, old in back.items()
            }
            old_origin = next(iter(then.get(origin.file, ())), origin)
            earlier = resolver_after(
                resolver, back, [each for memories in then.values() for each in memories]
            )
            was = earlier.resolve(link._replace(definition=None), old_origin)
            if was.only and (not now.only or _is_exact(was, old_origin)):
                file = next((file for file, old in back.items() if old == was.only), was.only)
                spelling = respelt(was, old_origin, resolver, origin, file)
                return (
                    Mend(was.link._replace(definition=link.definition), spelling, file)
                    if spelling and spelling != was.link.target
                    else None
                )
        return None

    @cached_property
    def _earlier(self) -> dict[str, list[tuple[int, str]]]:
        """Map each renamed file and folder to its earlier paths, the latest first, each with its step's number."""
        git, found = self._scopes.git, defaultdict[str, list[tuple[int, str]]](list)
        if git is None:
            return {}
        present: dict[str, str] = {}
        for number, step in enumerate(git_renames.steps(git, self._commit)):
            renamed = {old: present.pop(new, new) for old, new in _with_folders(step, git.root).items()}
            present |= renamed
            for old, path in renamed.items():
                found[str(git.root / path)].append((number, str(git.root / old)))
        return dict(found)

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        found = defaultdict[str, set[str]](set)
        for file, earlier in self._earlier.items():
            for name in {name for _, old in earlier for name in rough_names(old)} | rough_names(file):
                found[name].add(file)
        return dict(found)


def _with_folders(step: git_renames.Step, root: os.PathLike[str]) -> git_renames.Step:
    """Add the folders to git's renames of files. A folder that is gone went where its files went."""
    found = dict(step)
    for old, new in step.items():
        while os.path.basename(old) == os.path.basename(new):
            old, new = os.path.dirname(old), os.path.dirname(new)
            if not old or not new or old in found or os.path.exists(os.path.join(root, old)):
                break
            found[old] = new
    return found


def _is_sound(link: Link, now: Target, origin: Memory) -> bool:
    """Say whether a link works on GitHub and in Obsidian too, and not just by one of Postil's looser rules."""
    if not now.only or now.link.start != link.start:
        return False
    if link.form is Form.MARKDOWN:
        return now.way is Way.SELF or link.target[0] == "/" or _is_exact(now, origin)
    return now.way not in (Way.TITLE, Way.ALIAS, Way.DEFINITION)


def _is_exact(target: Target, origin: Memory) -> bool:
    """Say whether a link names its file as other tools require: by a path from its own, or by its very name."""
    link = target.link
    if link.form is Form.MARKDOWN:
        return target.way is Way.PATH and target.base == os.path.dirname(origin.file)
    typed, name = (without_suffix(os.path.basename(each)) for each in (link.target, target.places[0]))
    return target.way in (Way.NAME, Way.PATH) and typed == name
