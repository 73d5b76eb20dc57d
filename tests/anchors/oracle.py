"""What Python itself makes of a function, to judge pins by."""

import ast

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)
_BLOCKS = ("body", "orelse", "handlers", "finalbody", "cases")


def functions(tree):
    """Each function's syntax tree as text, by qualified name."""
    return {name: [*map(ast.dump, nodes)] for name, nodes in function_nodes(tree).items()}


def statements(functions, nested=False):
    """The statements of some functions; with `nested`, those of the functions inside them too."""
    pending = [each for function in functions for each in ast.iter_child_nodes(function)]
    for node in pending:
        if isinstance(node, ast.stmt) and not isinstance(node, _DEFINITIONS):
            yield node
        if not isinstance(node, ast.expr) and (nested or not isinstance(node, _DEFINITIONS)):
            pending += ast.iter_child_nodes(node)


def meaning(statement, blocks):
    """A statement's syntax tree as text, with only these of its blocks."""
    fields = (
        (name, value) for name, value in ast.iter_fields(statement) if name in blocks or name not in _BLOCKS
    )
    return ast.dump(
        type(statement)(**{name: [] for name in _BLOCKS if name in statement._fields} | dict(fields))
    )


def blocks_within(statement, last_line):
    """The blocks of a statement that a pin covers, if its lines end here."""
    if last_line >= statement.end_lineno:
        return _BLOCKS
    first = getattr(statement, "body", None) or [each.pattern for each in getattr(statement, "cases", ())]
    return (
        _BLOCKS
        if not first
        else ()
        if last_line < first[0].lineno
        else ("cases",) * isinstance(statement, ast.Match) + ("body",)
    )


def function_nodes(tree):
    """Each function's definitions by qualified name, without docstrings or the `u` of a string."""
    for node in ast.walk(tree):
        if isinstance(node, _DEFINITIONS) and ast.get_docstring(node) is not None:
            del node.body[0]
        elif isinstance(node, ast.Constant):
            node.kind = None
    found = {}

    def visit(parent, prefix):
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, _FUNCTIONS):
                found.setdefault(prefix + node.name, []).append(node)
            if not isinstance(node, ast.expr):
                visit(node, f"{prefix}{node.name}." if isinstance(node, _DEFINITIONS) else prefix)

    visit(tree, "")
    return found
