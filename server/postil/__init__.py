"""Postil: memory for a codebase. `Workspace` is the door to all of it."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from postil.model.anchor import Anchor, Drift
    from postil.model.caller import Caller, Trust
    from postil.model.errors import BadCall, Conflict, Denied, Duplicate, NotFound, PostilError, Refused
    from postil.model.memory import Kind, Memory, Scope, Sensitivity, Status
    from postil.model.problem import Problem, Severity
    from postil.model.query import Query
    from postil.model.results import Freshness, Hit, Recall, Review
    from postil.store.home import Home
    from postil.workspace import Workspace

__version__ = "0.1.0"

__all__ = [
    "Anchor",
    "BadCall",
    "Caller",
    "Conflict",
    "Denied",
    "Drift",
    "Duplicate",
    "Freshness",
    "Hit",
    "Home",
    "Kind",
    "Memory",
    "NotFound",
    "PostilError",
    "Problem",
    "Query",
    "Recall",
    "Refused",
    "Review",
    "Scope",
    "Sensitivity",
    "Severity",
    "Status",
    "Trust",
    "Workspace",
    "__version__",
]

_MODULES = [
    *(f"model.{name}" for name in ("errors", "anchor", "caller", "problem", "memory", "query", "results")),
    "workspace",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports a public name when it is first used, so that the command can tune Python first."""
        from importlib import import_module

        for module in _MODULES if name in __all__ else ():
            if found := getattr(import_module(f"postil.{module}"), name, None):
                return found
        raise AttributeError(f"module 'postil' has no attribute {name!r}")
