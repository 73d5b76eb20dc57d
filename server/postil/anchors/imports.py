"""The names that a file imports, and the files of the workspace that they come from."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from postil.anchors.name_index import NameIndex
from postil.anchors.source import Source

EVERYTHING = "*"
_SCRIPT_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts")


class Import(NamedTuple):
    module: str
    name: str | None = None
    """None if the module itself is imported."""


_Found = Iterator[tuple[str, Import]]


@lru_cache(maxsize=4)
def imports_of(source: Source) -> dict[str, list[Import]]:
    """Return a file's imports by the name that each has in the file, or under `EVERYTHING`."""
    found: dict[str, list[Import]] = {}
    reader = _READERS.get(source.family)
    for name, each in reader(source.text) if reader else ():
        found.setdefault(name, []).append(each)
    return found


def _listed(names: str) -> Iterator[tuple[str, str]]:
    """Read each name and its alias, of `a, b as c` or `a, b: c`."""
    for item in re.sub(r"#.*|//.*|\btype\s+(?=\w)", "", names).split(","):
        if words := re.findall(r"[\w$.*]+", item):
            yield words[0], words[-1]


def _python(text: str) -> _Found:
    for module, names in re.findall(r"from +([\w.]+) +import\b *(\([^)]*\)|(?:\\\n|[^\n;])*)", text):
        yield from ((alias, Import(module, name)) for name, alias in _listed(names))
    for names in re.findall(r"\n[ \t]*import +(.+)", f"\n{text}"):
        for name, alias in _listed(names):
            yield (top := name.partition(".")[0], Import(top)) if name == alias else (alias, Import(name))


def _javascript(text: str) -> _Found:
    clauses = re.findall(
        r"(?:import|export)\b(?:\s+type\b)?([\w$\s,*]{0,200}(?:\{[^{}]*\})?)\s*from\s*['\"]([^'\"\n]+)", text
    )
    if "require(" in text:
        required = re.findall(
            r"(?:const|let|var|import)\s*([\w$]+|\{[^{}]*\})\s*=\s*require\(['\"]([^'\"\n]+)", text
        )
        clauses += [(names if names[0] == "{" else f"* as {names}", module) for names, module in required]
    for clause, module in clauses:
        outside, _, braced = clause.partition("{")
        yield from ((alias, Import(module, name)) for name, alias in _listed(braced))
        for name, alias in _listed(outside):
            yield alias, Import(module, None if name == EVERYTHING else "default")


def _go(text: str) -> _Found:
    for block in re.findall(r"\nimport\s*(\([^)]*\)|.*)", text):
        for alias, path in re.findall(r'([\w.]*) *"([^"\n]+)"', block):
            yield (
                EVERYTHING if alias == "." else alias or re.sub(r"/v\d+$", "", path).split("/")[-1],
                Import(path),
            )


def _java(text: str) -> _Found:
    for package, name in re.findall(r"import +(?:static +)?([\w.]+)\.(\w+);", text):
        yield name, Import(package, name)


def _rust(text: str) -> _Found:
    pending = re.findall(r"\buse\s+([\w\s:{},*]{1,4000});", text)
    for _ in range(2000):
        if not pending:
            break
        if group := re.search(r"\{([^{}]*)\}", tree := pending.pop()):
            head = re.split(r"[{,]", tree[: group.start()])[-1]
            spread = ",".join(head + item for item in group[1].split(",") if item.strip())
            pending.append(tree[: group.start() - len(head)] + spread + tree[group.end() :])
            continue
        for path, alias in _listed(re.sub(r"::\s*", ".", tree)):
            module, _, name = path.removesuffix(".self").rpartition(".")
            yield name if alias == path else alias, Import(module, name)


_READERS = {"python": _python, "javascript": _javascript, "go": _go, "java": _java, "rust": _rust}


def files_of(module: str, importer: Source, name_index: NameIndex) -> list[str]:
    """Return the files that define a module's names. There are none for a dependency, or when in doubt."""
    finder = _FINDERS.get(importer.family, _script_files)
    return finder(module, posixpath.dirname(importer.path), name_index)


def _python_files(module: str, folder: str, name_index: NameIndex) -> list[str]:
    up, dotted = len(module) - len(module.lstrip(".")), _slashed(module)
    stem = posixpath.normpath(posixpath.join(folder, "../" * (up - 1), dotted)) if up else dotted
    endings = [posixpath.normpath(each) for each in (f"{stem}.py", f"{stem}/__init__.py", f"{stem}.pyi")]
    return _exactly(endings, name_index) if up else _ending(endings, folder, name_index)


def _script_files(module: str, folder: str, name_index: NameIndex) -> list[str]:
    is_relative = module.startswith(".")
    stem = (
        posixpath.normpath(posixpath.join(folder, module))
        if is_relative
        else re.sub(r"^[@~#$]\w*/", "", module)
    )
    stem = re.sub(r"\.[cm]?[jt]sx?$", "", stem)
    endings = [
        posixpath.normpath(stem + index + each) for index in ("", "/index") for each in _SCRIPT_SUFFIXES
    ]
    if is_relative:
        return _exactly(endings, name_index)
    return _ending(endings, folder, name_index) if "/" in module else []


def _go_files(module: str, folder: str, name_index: NameIndex) -> list[str]:
    """Return the files of the longest end of the import path that is a folder below a `go.mod`, or below the root."""
    parts = module.split("/")
    tops = [posixpath.dirname(path) for path in name_index.called("go.mod")] or [""]
    for package in (posixpath.join(top, *parts[start:]) for start in range(1, len(parts)) for top in tops):
        if found := [path for path in name_index.within(package) if path.endswith(".go")]:
            return found
    return []


def _java_files(module: str, folder: str, name_index: NameIndex) -> list[str]:
    return _ending([f"{_slashed(module)}.java"], folder, name_index)


def _rust_files(module: str, folder: str, name_index: NameIndex) -> list[str]:
    if (path := _slashed(module)).partition("/")[0] in ("std", "core", "alloc"):
        return []
    inner = re.sub(r"^((crate|super|self)(/|$))+", "", path)
    endings = [f"{inner}.rs", f"{inner}/mod.rs"] if inner else ["lib.rs", "main.rs"]
    # A path may start with the name of the workspace's own crate.
    below = inner.partition("/")[2] if inner == path else ""
    return _ending(endings, folder, name_index) or _ending(
        [f"{below}.rs", f"{below}/mod.rs"], folder, name_index
    )


_FINDERS = {"python": _python_files, "go": _go_files, "java": _java_files, "rust": _rust_files}


def _slashed(module: str) -> str:
    return module.strip(".").replace(".", "/")


def _exactly(paths: list[str], name_index: NameIndex) -> list[str]:
    return [path for path in paths if path in name_index.called(posixpath.basename(path))][:1]


def _ending(endings: list[str], folder: str, name_index: NameIndex) -> list[str]:
    """Return the file that ends so, nearest to the importer. What comes before must not be a Python package."""
    similarity: dict[str, int] = {}
    for ending in endings:
        for path in name_index.called(posixpath.basename(ending)):
            top = f"/{path}".removesuffix(f"/{ending}")
            if top != f"/{path}" and not (top and f"{top[1:]}/__init__.py" in name_index.within(top[1:])):
                similarity[path] = len(posixpath.commonpath([f"/{folder}", top or "/"]))
    best = [path for path in similarity if similarity[path] == max(similarity.values())]
    return best[:1] if len({path.partition(".")[0] for path in best}) == 1 else []
