"""The languages whose symbols can be anchored. Adding one is an entry in `LANGUAGES`."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple


class SymbolKind(StrEnum):
    FUNCTION = "function"
    METHOD = "method"
    CLASS = "class"
    TYPE = "type"
    MODULE = "module"
    CONSTANT = "constant"
    FIELD = "field"
    VARIANT = "variant"


CALLABLE = (SymbolKind.FUNCTION, SymbolKind.METHOD)
TYPES = (SymbolKind.CLASS, SymbolKind.TYPE, SymbolKind.MODULE)
"""The kinds of symbol that have members."""


class Language(NamedTuple):
    """How one grammar's syntax trees define symbols."""

    grammar: str
    """The module, and the function in it that gives the grammar."""
    suffixes: str
    family: str
    """Languages of one family call each other's code and share the rules in `canon`."""
    definitions: Mapping[str, SymbolKind]
    """The types of syntax node that define a symbol."""
    wrappers: str = ""
    """The types of node that belong to the definition inside them, as `export` does."""
    private: str = r"(?!)"
    """Matches the start of a member's name or declaration if the member is not public."""
    bare_members: bool = False
    """A method can name another member without `self` or `this`."""
    has_gaps: bool = False
    """The grammar rejects some sound code, so an error inside a symbol need not be a mistake."""
    unread: tuple[tuple[bytes, bytes], ...] = ()
    """Syntax that the grammar lacks: a pattern that ends in a group, and a byte that parses in place of that."""
    is_data: bool = False
    """Its symbols are keys, whose pins cover their whole values."""
    in_markup: bool = False
    """The code stands in the file's `<script>` elements."""


def _kinds(**types: str) -> dict[str, SymbolKind]:
    return {name: SymbolKind(kind) for kind, names in types.items() for name in names.split()}


_SCRIPT = Language(
    "tree_sitter_javascript.language",
    ".js .jsx .mjs .cjs",
    "javascript",
    _kinds(
        function="function_declaration generator_function_declaration function_signature method_definition "
        "method_signature abstract_method_signature",
        type="interface_declaration type_alias_declaration enum_declaration",
        module="internal_module module",
        constant="variable_declarator field_definition public_field_definition property_signature pair "
        "assignment_expression export_statement",
        variant="enum_assignment",
        **{"class": "class_declaration abstract_class_declaration"},
    ),
    "export_statement lexical_declaration variable_declaration ambient_declaration",
    private=r"name:[#_]|.* (private|protected)\b",
    has_gaps=True,
    unread=((rb"[<,]\s*((?:in out|in|out) )(?=[\w$])", b" "),),
)
_C = Language(
    "tree_sitter_c.language",
    ".c",
    "c",
    _kinds(
        function="function_definition preproc_function_def",
        type="struct_specifier union_specifier enum_specifier type_definition alias_declaration "
        "concept_definition",
        constant="declaration field_declaration preproc_def",
        variant="enumerator",
        **{"class": "class_specifier"},
    ),
    "template_declaration friend_declaration",
    private=r".* (private|protected)\b",
    bare_members=True,
    has_gaps=True,
)


def _data(family: str, suffixes: str, keys: str) -> Language:
    return Language(f"tree_sitter_{family}.language", suffixes, family, _kinds(constant=keys), is_data=True)


LANGUAGES = (
    Language(
        "tree_sitter_python.language",
        ".py .pyi .pyw",
        "python",
        _kinds(
            function="function_definition",
            type="type_alias_statement",
            constant="assignment augmented_assignment",
            **{"class": "class_definition"},
        ),
        "decorated_definition",
        private=r"name:_(?!_\w+__ )",
    ),
    _SCRIPT,
    _SCRIPT._replace(grammar="tree_sitter_typescript.language_typescript", suffixes=".ts .mts .cts"),
    _SCRIPT._replace(grammar="tree_sitter_typescript.language_tsx", suffixes=".tsx"),
    _SCRIPT._replace(
        grammar="tree_sitter_typescript.language_typescript", suffixes=".vue .svelte", in_markup=True
    ),
    Language(
        "tree_sitter_go.language",
        ".go",
        "go",
        _kinds(
            function="function_declaration method_declaration method_elem",
            type="type_spec type_alias",
            constant="const_spec var_spec field_declaration",
        ),
        private=r"name:[a-z_]",
    ),
    Language(
        "tree_sitter_rust.language",
        ".rs",
        "rust",
        _kinds(
            function="function_item function_signature_item macro_definition",
            type="struct_item enum_item union_item trait_item type_item associated_type",
            module="mod_item",
            constant="const_item static_item field_declaration",
            variant="enum_variant",
        ),
        private=r"(?!.* (pub|trait_item)\b)",
    ),
    Language(
        "tree_sitter_java.language",
        ".java",
        "java",
        _kinds(
            function="method_declaration constructor_declaration compact_constructor_declaration "
            "annotation_type_element_declaration",
            type="interface_declaration enum_declaration annotation_type_declaration",
            constant="variable_declarator",
            variant="enum_constant",
            **{"class": "class_declaration record_declaration"},
        ),
        "field_declaration constant_declaration",
        private=r".* (private|protected)\b",
        bare_members=True,
    ),
    _C,
    _C._replace(grammar="tree_sitter_cpp.language", suffixes=".h .cc .cpp .cxx .c++ .hh .hpp .hxx .ipp .inl"),
    Language(
        "tree_sitter_c_sharp.language",
        ".cs",
        "csharp",
        _kinds(
            function="method_declaration constructor_declaration destructor_declaration operator_declaration "
            "conversion_operator_declaration indexer_declaration local_function_statement",
            type="interface_declaration enum_declaration struct_declaration delegate_declaration",
            constant="variable_declarator property_declaration event_declaration",
            variant="enum_member_declaration",
            **{"class": "class_declaration record_declaration"},
        ),
        "variable_declaration field_declaration event_field_declaration",
        private=r"(?!.* (public|internal|interface_declaration)\b)",
        has_gaps=True,
        bare_members=True,
    ),
    Language(
        "tree_sitter_ruby.language",
        ".rb .rake .gemspec",
        "ruby",
        _kinds(
            function="method singleton_method",
            module="module",
            constant="assignment operator_assignment",
            **{"class": "class"},
        ),
        private=r".* (private|protected)\b",
        bare_members=True,
    ),
    Language(
        "tree_sitter_php.language_php",
        ".php .phtml",
        "php",
        _kinds(
            function="function_definition method_declaration",
            type="interface_declaration enum_declaration trait_declaration",
            constant="const_element property_element",
            variant="enum_case",
            **{"class": "class_declaration"},
        ),
        "const_declaration property_declaration",
        private=r".* (private|protected)\b",
    ),
    Language(
        "tree_sitter_kotlin.language",
        ".kt .kts",
        "kotlin",
        _kinds(
            function="function_declaration secondary_constructor",
            type="type_alias",
            constant="property_declaration",
            variant="enum_entry",
            **{"class": "class_declaration object_declaration"},
        ),
        private=r".* (private|protected)\b",
        bare_members=True,
        has_gaps=True,
    ),
    Language(
        "tree_sitter_swift.language",
        ".swift",
        "swift",
        _kinds(
            function="function_declaration protocol_function_declaration init_declaration deinit_declaration "
            "subscript_declaration",
            type="protocol_declaration typealias_declaration",
            constant="property_declaration protocol_property_declaration",
            variant="enum_entry",
            **{"class": "class_declaration"},
        ),
        private=r".* (file)?private\b(?!\()",
        bare_members=True,
        has_gaps=True,
    ),
    Language(
        "tree_sitter_lua.language",
        ".lua",
        "lua",
        _kinds(function="function_declaration", constant="assignment_statement"),
        "variable_declaration",
    ),
    Language(
        "tree_sitter_bash.language",
        ".sh .bash",
        "bash",
        _kinds(function="function_definition", constant="variable_assignment"),
        "declaration_command",
        has_gaps=True,
    ),
    _data("yaml", ".yaml .yml", "block_mapping_pair flow_pair"),
    _data("json", ".json .jsonc", "pair")._replace(
        # A plus in an exponent, and a trailing comma as `tsconfig.json` may have.
        unread=((rb"\d[eE](\+)", b"0"), (rb"(,)(?=(?:\s|//.{0,200}\n|/\*[^*]{0,200}\*/){0,200}+[\]}])", b" "))
    ),
    _data("toml", ".toml", "pair table table_array_element"),
    _data("hcl", ".tf .tfvars .hcl", "block attribute object_elem"),
)

_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes.split()}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :].lower())


def family_of(path: str) -> str:
    """Return the family of a file's language, or nothing if Postil reads no symbols in it."""
    return language.family if (language := language_of(path)) else ""


def is_header(path: str) -> bool:
    return path.endswith((".h", ".hh", ".hpp", ".hxx"))
