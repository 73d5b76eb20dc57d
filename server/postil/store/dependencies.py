"""The folders that hold other people's code."""

INSTALLED = frozenset(
    ".git .hg .svn .venv .tox __pycache__ bower_components node_modules site-packages".split()
)
"""Made by tools. They are never listed as the workspace's files."""
DEPENDENCIES = INSTALLED | {"vendor", "third_party", "third-party", "venv", "Pods"}
"""With those that may be committed, and so anchored. None is searched for sources or for moved code."""


def is_dependency(path: str, folders: frozenset[str] = DEPENDENCIES) -> bool:
    return not folders.isdisjoint(path.split("/"))
