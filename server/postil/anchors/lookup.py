"""Finding a name's definition: in its file, through imports and bases, or as the only one of that name."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from enum import Enum
from functools import reduce
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from postil.anchors import common_names
from postil.anchors.code import Code
from postil.anchors.imports import EVERYTHING, Import, files_of, imports_of
from postil.anchors.languages import CALLABLE, TYPES, is_header
from postil.anchors.nodes import text_of
from postil.anchors.source import Source
from postil.anchors.symbols import is_constructor

if TYPE_CHECKING:
    from tree_sitter import Node

_HERITAGE = re.compile(
    r"superclass(es)?|argument_list|class_heritage|base_(list|class_clause)|\w+_interfaces|extends\w+"
)
_NOT_BASES = r"(?<=\w)[<\[].*?[>\]]|\b(extends|implements|public|virtual)\b"
STEPS = 60
"""Imports and bases can form cycles."""


class Target(NamedTuple):
    """A symbol of the workspace. A class also stands for its instances."""

    path: str
    name: str


class Module(NamedTuple):
    """A module, under the name by which a file imports it."""

    name: str
    importer: Source


class Other(Enum):
    """What a name means if it is no symbol or module of the workspace."""

    FOREIGN = "something that the workspace does not define"
    VALUE = "a value of unknown type"
    UNKNOWN = "a name that nothing in the file explains"


Meaning = Target | Module | Other


class Lookup:
    """Looks up names across files, for one question about the file being edited."""

    def __init__(self, code: Code, source: Source) -> None:
        self._code, self._current, self._steps = code, source, 0

    def _source(self, path: str) -> Source | None:
        self._steps += 1
        if self._steps > STEPS:
            return None
        return self._current if path == self._current.path else self._code.source(path)

    def _own_class(self, source: Source, at: Node) -> Meaning:
        for each in reversed(source.enclosing(at)):
            if each.kind in TYPES:
                return Target(source.path, each.name)
            if "." in each.name and not (each.parent and each.parent.kind in CALLABLE):
                return Target(source.path, each.name.rpartition(".")[0])
        return Other.VALUE

    def _named(self, source: Source, word: str, at: Node) -> Meaning:
        """Look up a name that has no qualifier and is no variable: one of the file, imported, or defined once."""
        has_bare_members = bool(source.language and source.language.bare_members)
        for each in reversed(source.enclosing(at)):
            name = f"{each.name}.{word}"
            if (
                (has_bare_members or each.kind not in TYPES[:2])
                and source.named(name)
                and not is_constructor(name)
            ):
                return Target(source.path, name)
        own = self._own_class(source, at) if has_bare_members else None
        if isinstance(own, Target) and (member := self._declared(own, word)):
            return member
        if found := self._exported(source, word):
            return found
        if source.family in ("go", "java"):
            beside = self._code.name_index.within(posixpath.dirname(source.path))
            if found := self._in_package(word, beside):
                return found
        if source.family == "rust" and word.islower() and files_of(word, source, self._code.name_index):
            return Module(word, source)
        if common_names.is_built_in(word):
            return Other.FOREIGN
        return self._only(word, member=False) or Other.UNKNOWN

    def _exported(self, source: Source, word: str) -> Meaning | None:
        """Look up a name at the top level of a file, which may itself have imported it."""
        imports = imports_of(source)
        if word in imports and not any(each.kind in CALLABLE + TYPES for each in source.named(word)):
            return self._imported(source, imports[word])
        if default := word == "default" and re.search(
            r"export default (?:\w+ )*?(\w+)(?=\s*[;(<{\n]| extends| implements)", source.text
        ):
            word = default[1] if source.named(default[1]) else word
        if source.named(word):
            return Target(source.path, word)
        starred = (self._member(Module(each.module, source), word) for each in imports.get(EVERYTHING, ()))
        return next((each for each in starred if isinstance(each, Target)), None)

    def _imported(self, source: Source, imports: list[Import]) -> Meaning:
        """Look up an imported name. If it comes from several places, it must mean the same in all."""
        modules = {(Module(each.module, source), each.name) for each in imports}
        found = {self._member(module, name) if name else module for module, name in modules}
        return found.pop() if len(found) == 1 else Other.FOREIGN

    def _member(self, owner: Meaning, word: str) -> Meaning:
        if isinstance(owner, Module):
            return self._in_module(owner, word)
        if isinstance(owner, Target):
            return self._declared(owner, word) or Target(owner.path, f"{owner.name}.{word}")
        if owner is Other.FOREIGN:
            return owner
        if common_names.is_built_in(word):
            return owner
        return self._only(word, member=True if owner is Other.VALUE else None) or owner

    def _in_module(self, module: Module, word: str) -> Meaning:
        name_index, importer = self._code.name_index, module.importer
        paths = files_of(module.name, importer, name_index)
        if len(paths) > 1:
            return self._in_package(word, paths) or Other.FOREIGN
        below = Module(module.name + "." * (not module.name.endswith(".")) + word, importer)
        submodule = files_of(below.name, importer, name_index)
        if importer.path.endswith(".java") and (paths or submodule):
            outer = Target(paths[0], module.name.rpartition(".")[2]) if paths else None
            return self._member(outer, word) if outer else Target(submodule[0], word)
        if paths and (source := self._source(paths[0])):
            # `from . import auth` in a package's own file would lead back here.
            is_circular = any(each.module in (".", module.name) for each in imports_of(source).get(word, ()))
            if not (submodule and is_circular) and (found := self._exported(source, word)):
                return found
        return below

    def _declared(self, owner: Target, word: str) -> Target | None:
        """Find a member in the class, in another file that adds to it, or in a base."""
        name = f"{owner.name}.{word}"
        if is_constructor(name) or not (source := self._source(owner.path)) or not source.language:
            return None
        if source.named(name):
            return Target(owner.path, name)
        if (family := source.language.family) not in ("python", "javascript", "java"):
            name_index = self._code.name_index
            beside = name_index.within(posixpath.dirname(owner.path)) if family == "go" else None
            for path, other in name_index.definers(word, self._current, beside):
                if other == name:
                    return Target(path, name)
        return next(filter(None, (self._declared(base, word) for base in self._bases(owner))), None)

    def _bases(self, owner: Target) -> Iterator[Target]:
        if not (source := self._source(owner.path)) or not source.tree:
            return
        for node in (child for each in source.named(owner.name) for child in each.node.children):
            listed = text_of(node) if _HERITAGE.fullmatch(node.type) else ""
            for base in re.findall(r"\w[\w.:]*", re.sub(_NOT_BASES, " ", listed)):
                first, *rest = re.split(r"\.|::", base)
                found = reduce(self._member, rest, self._named(source, first, source.tree.root_node))
                if isinstance(found, Target) and found != owner:
                    yield found

    def _only(self, word: str, *, member: bool | None) -> Target | None:
        """Return the one symbol of the workspace that is called so, if it is a member or not as required."""
        definers = self._code.name_index.definers(word, self._current)
        found = list(islice((Target(*each) for each in definers if not is_constructor(each[1])), 3))
        # A C header declares what one other file defines.
        if (
            len(found) == 2
            and found[0].name == found[1].name
            and is_header(found[0].path) != is_header(found[1].path)
        ):
            found.pop()
        if len(found) != 1:
            return None
        is_ruby_constant = word[0].isupper() and found[0].path.endswith(".rb")
        return found[0] if member in (None, "." in found[0].name) or is_ruby_constant else None

    def _in_package(self, word: str, paths: list[str]) -> Target | None:
        found = [
            path for path, name in self._code.name_index.definers(word, self._current, paths) if name == word
        ]
        return Target(found[0], word) if len(found) == 1 else None
