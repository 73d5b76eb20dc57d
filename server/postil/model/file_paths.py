"""What a path alone tells of a memory: its suffix, and the package of a monorepo that it belongs to."""

import posixpath
import re

FOLDER = ".postil"
SUFFIXES = (".md", ".markdown", ".mdx")


def is_markdown(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def without_suffix(path: str) -> str:
    """Return the path without its Markdown suffix. Any other suffix stays."""
    return path[: path.rindex(".")] if is_markdown(path) else path


def is_postils(path: str) -> bool:
    """Say whether a path from the root lies in a `.postil/` folder, the workspace's or a package's."""
    return f"/{FOLDER}/" in f"/{path}"


def package_of(path: str) -> str:
    """Return `packages/api` for `packages/api/.postil/x.md`, and nothing for any other kind of path."""
    package, found, _ = path.partition(f"/{FOLDER}/")
    return package if found and not _is_absolute(path) else ""


def from_root(package: str, at: str) -> str:
    """Turn an anchor as a package's memory spells it into one that starts at the workspace's root."""
    if not package or _is_absolute(at):
        return at
    at = re.sub(r"\\(?=[\w.])", "/", at)
    while step := re.match(r"(\.\.?)(?:/|$)", at):
        if step[1] == "..":
            if not package:
                break
            package = posixpath.dirname(package)
        at = at[step.end() :]
    return f"{package}/{at}" if package else at or "."


def from_package(package: str, at: str) -> str:
    """Turn an anchor that starts at the workspace's root into one as a package's memory spells it."""
    if not package or _is_absolute(at):
        return at
    up = ""
    while package and not f"{at}/".startswith(f"{package}/"):
        package, up = posixpath.dirname(package), f"{up}../"
    return up + at[len(package) :].lstrip("/") or "."


def _is_absolute(path: str) -> bool:
    return path[:1] in ("/", "\\") or path[1:3] in (":\\", ":/")
