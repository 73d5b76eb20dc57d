"""Which symbol a name in the code stands for, where syntax alone shows that. When in doubt: none."""

from __future__ import annotations

from typing import TYPE_CHECKING

from postil.anchors import bindings
from postil.anchors.bindings import Binding
from postil.anchors.imports import imports_of
from postil.anchors.languages import CALLABLE, TYPES
from postil.anchors.lookup import STEPS, Lookup, Meaning, Module, Other, Target
from postil.anchors.nodes import text_of
from postil.anchors.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node

_SELVES = ("self", "this", "cls", "Self", "$this", "static")
_NAMES = (
    "identifier",
    "type_identifier",
    "constant",
    "shorthand_property_identifier",
    "namespace_identifier",
    "simple_identifier",
    "name",
    "word",
    "variable_name",
)
_IMPORTS = {
    "import_statement",
    "import_from_statement",
    "import_declaration",
    "use_declaration",
    "export_clause",
}


class Resolver(Lookup):
    """Finds the symbol that a name stands for. To `Lookup` it adds what variables, annotations and constructors show."""

    def target(self, node: Node) -> Target | None:
        source, word = self._current, text_of(node)
        around = source.enclosing(node)
        for each in (*around[-1:], *(around[-1].children if around else source.top)):
            if each.name_node.start_byte <= node.start_byte and each.name_node.end_byte == node.end_byte:
                return Target(source.path, each.name)
        if node.child_count or not _is_name(node):
            return None
        statements = {each.type for each in bindings.ancestors(source, node)} & _IMPORTS
        imports = imports_of(source).items() if statements else ()
        if listed := [each for alias, group in imports for each in group if word in (alias, each.name)]:
            found = self._imported(source, listed)
        elif statements - {"export_clause"}:
            return None
        elif before := bindings.qualifier(node):
            if source.path.endswith(".lua") and source.named(name := f"{text_of(before)}.{word}"):
                return Target(source.path, name)
            owner = self._value(source, bindings.chain(text_of(before)), node)
            found = self._member(owner, word)
        elif node.type in _NAMES and not _is_label(node) and not bindings.local(source, word, node):
            found = self._named(source, word, node)
        else:
            return None
        return found if isinstance(found, Target) else None

    def _value(self, source: Source, chain: list[str], at: Node) -> Meaning:
        """Return the class or module that an expression gives."""
        self._steps += 1
        if not chain or self._steps > STEPS:
            return Other.VALUE
        first = chain[0].removesuffix("()")
        if first in ("crate", "super") and source.path.endswith(".rs"):
            found: Meaning = Module(first, source)
        elif first in _SELVES or first in ("super", "base") or first[0] == "@":
            own = self._own_class(source, at)
            if first in ("super", "base") and isinstance(own, Target):
                own = next(iter(self._bases(own)), Other.FOREIGN)
            found = self._result(self._member(own, first), first) if first[0] == "@" else own
        elif bound := bindings.local(source, first, at):
            found = self._bound(source, bound, at) if first == chain[0] else Other.VALUE
        else:
            found = self._result(self._named(source, first, at), chain[0])
        for part in chain[1:]:
            if part not in ("new", "new()", "default()", "unwrap()", "clone()") or not isinstance(
                found, Target
            ):
                found = self._result(self._member(found, part.removesuffix("()")), part)
        return found

    def _result(self, meaning: Meaning, part: str) -> Meaning:
        """Return what a symbol gives when it is read or called."""
        if not isinstance(meaning, Target) or not (source := self._source(meaning.path)):
            return Other.VALUE if meaning is Other.UNKNOWN and part.endswith("()") else meaning
        defined = source.named(meaning.name)
        if not defined:
            return self._attribute(source, meaning)
        first = defined[0]
        if first.kind in TYPES:
            return meaning
        if first.kind not in CALLABLE:
            return self._bound(
                source, [bindings.binding(each.name_node) or Binding() for each in defined], first.node
            )
        returned = next(
            filter(None, map(first.node.child_by_field_name, ("return_type", "result", "returns", "type"))),
            None,
        )
        return self._bound(source, [Binding(text_of(returned))], first.name_node) if returned else Other.VALUE

    def _bound(self, source: Source, bound: list[Binding], at: Node) -> Meaning:
        """Return a variable's declared type, else the type that every value given to it has."""
        if declared := next((each.type for each in bound if each.type), None):
            found = self._value(source, bindings.type_chain(declared), at)
            return Other.FOREIGN if found is Other.UNKNOWN else found
        values = {each.value or "" for each in bound} - {"None", "null", "nil"}
        types = {self._value(source, bindings.chain(value), at) for value in values}
        return types.pop() if len(types) == 1 and Other.UNKNOWN not in types else Other.VALUE

    def _attribute(self, source: Source, member: Target) -> Meaning:
        """Find an attribute that methods assign, as in `self.store = Store()`, or that a constructor's parameter
        declares.
        """
        owner, _, name = member.name.rpartition(".")
        types = set()
        for definition in source.named(owner):
            for node in bindings.occurrences(source, name, definition.node):
                before, holder = bindings.qualifier(node), node.parent
                is_own = before and text_of(before) in _SELVES
                is_declared = holder and holder.children[0].type in ("accessibility_modifier", "readonly")
                if (
                    holder
                    and (is_own or is_declared or name[0] == "@")
                    and (bound := bindings.binding(holder if is_own else node))
                ):
                    types.add(self._bound(source, [bound], node))
        return types.pop() if len(types) == 1 else Other.VALUE


def _is_name(node: Node) -> bool:
    """Say whether a node may name a symbol. A variable of PHP does not, and a word of Bash only where it is run."""
    holder = node.parent.type if node.parent else ""
    if node.type in ("name", "word"):
        return holder == "command_name" if node.type == "word" else holder != "variable_name"
    return node.type.endswith(("identifier", "constant", "identifier_pattern", "variable_name"))


def _is_label(node: Node) -> bool:
    """Say whether a node is the name of an argument, a key or an attribute in markup."""
    after = node.next_sibling
    labelled = ("keyword_argument", "argument", "name_colon", "element_value_pair", "attribute_argument")
    holder = node.parent.type if node.parent else ""
    is_before_value = bool(after and after.type in ("=", ":"))
    return holder == "value_argument_label" or (
        is_before_value and holder in (*labelled, "value_argument", "field")
    )
