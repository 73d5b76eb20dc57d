"""The workspace's `.postil/config.toml`, which cannot be trusted, and the user's own `config.toml`."""

import re
from collections.abc import Callable, Mapping, MutableMapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from postil.markdown.encoding import decode, unix_lines
from postil.model import values
from postil.model.caller import LEVELS, Caller, Trust, trust_levels
from postil.model.errors import Refused
from postil.model.limits import HEADER_BYTES
from postil.model.memory import CheckLevel, Kind, Sensitivity
from postil.model.problem import Problem, Severity
from postil.model.query import context_pairs
from postil.store import files
from postil.store.cache import remembered_text

FORMAT = 1
Keys = Mapping[str, Callable[[Any], Any]]
"""The keys that a config may have, each with its reader."""
_NOTHING: Mapping[str, Any] = MappingProxyType({})


class SourceFolder(NamedTuple):
    path: str
    kind: Kind | None = None
    line: int = 1
    """Where the config names it."""


class Config(NamedTuple):
    format: int = FORMAT
    sources: tuple[SourceFolder, ...] = ()
    discover: bool = True
    """Whether sources are found in their usual places."""
    history: bool = True
    """Whether git's commits are searched."""
    check: CheckLevel | None = None
    """How changed code counts, for memories that do not say."""
    limit: int | None = None
    budget: int | None = None
    sensitivity: Sensitivity | None = None
    """Written into new memories."""
    teams: Mapping[str, Mapping[str, Any]] = _NOTHING
    governance: bool = False
    callers: Mapping[str, Trust] = _NOTHING
    author: str | None = None
    semantic: bool = False
    semantic_model: str | None = None
    problems: tuple[Problem, ...] = ()
    context: tuple[tuple[str, str], ...] = ()
    """The domain, phase and team that recall prefers, unless a query names its own."""

    @property
    def damaged(self) -> bool:
        return any(problem.severity is Severity.ERROR for problem in self.problems)

    def require_writable(self) -> None:
        if self.format > FORMAT:
            raise Refused(
                f"These memories are in format {self.format}, and this Postil writes {FORMAT}. Upgrade it."
            )


def _sources(value: Any) -> tuple[SourceFolder, ...]:
    rows = [each if isinstance(each, Mapping) else {"path": each} for each in values.items(value)]
    if not all(isinstance(row.get("path"), str) for row in rows):
        raise ValueError('each source needs a path; write { path = "ops/runbooks", kind = "playbook" }')
    return tuple(
        SourceFolder(row["path"], values.choice(Kind, row["kind"]) if "kind" in row else None) for row in rows
    )


def _teams(value: Any) -> dict[str, Mapping[str, Any]]:
    """A list of names, or a table from each name to its URL or its own table."""
    if not isinstance(value, Mapping):
        return {name: {} for name in values.words(value)}
    return {
        name: about if isinstance(about, Mapping) else {"url": values.text(about)}
        for name, about in value.items()
    }


_SHARED_KEYS: dict[str, Callable[[Any], Any]] = {
    "format": lambda value: values.whole(value, 1),
    "discover": values.flag,
    "history": values.flag,
    "limit": values.whole,
    "budget": values.whole,
    "sensitivity": lambda value: values.choice(Sensitivity, value),
    "teams": _teams,
    "context": context_pairs,
    "governance": values.flag,
    "callers": trust_levels,
}
WORKSPACE_KEYS = _SHARED_KEYS | {"sources": _sources, "check": lambda value: values.choice(CheckLevel, value)}
USER_KEYS = _SHARED_KEYS | {"author": values.text, "semantic": values.flag, "semantic_model": values.text}
_MUST_BE_RIGHT = ("format", "governance", "callers")


def read_config(file: Path, keys: Keys, shown: str, cache: Path) -> Config:
    """Never fails: a faulty key is a problem, and keeps its default."""
    text = ""

    def unreadable(line: int, cause: str) -> Config:
        problem = Problem(shown, line, Severity.ERROR, "config", f"{cause}. Correct the file.")
        return Config(governance=_governs(text), problems=(problem,))

    try:
        text = unix_lines(remembered_text(file, HEADER_BYTES, cache)).replace("\xa0", " ")
    except (FileNotFoundError, NotADirectoryError):
        return Config()
    except OSError as error:
        return unreadable(1, f"The config cannot be read: {error.strerror}")
    import tomllib

    # The parser is quadratic in the parts of a dotted key.
    if re.search(r"(?m)^[^=#\n]{1000}", text):
        return unreadable(1, "A key of the config is too long")
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        return unreadable(
            int(line[1]) if line else text.rstrip().count("\n") + 1, f"The config is not TOML: {error}"
        )

    settings: dict[str, Any] = {}
    problems: list[Problem] = []
    for key, value in table.items():
        try:
            if key not in keys:
                raise ValueError(
                    f"this key is not known here, and was ignored; the keys are {', '.join(keys)}"
                )
            settings[key] = keys[key](value)
        except ValueError as error:
            if len(problems) < 50 or key in keys:
                severity = Severity.ERROR if key in _MUST_BE_RIGHT else Severity.WARNING
                problems.append(Problem(shown, _line_of(key, text), severity, "config", f"`{key}`: {error}."))
    if "sources" in settings:
        line_number = _line_of("sources", text)
        settings["sources"] = tuple(each._replace(line=line_number) for each in settings["sources"])
    if settings.get("format", FORMAT) > FORMAT:
        message = (
            f"Format {settings['format']} is newer than this Postil's, so it only reads. Upgrade Postil."
        )
        problems.append(Problem(shown, _line_of("format", text), Severity.WARNING, "config", message))
    if any(each.severity is Severity.ERROR for each in problems):
        settings["governance"] = _governs(text)
    return Config(**settings, problems=tuple(problems))


def _line_of(key: str, text: str) -> int:
    found = re.search(rf"(?m)^[ \t\[\"']*{re.escape(key)}\b", text)
    return text.count("\n", 0, found.start()) + 1 if found else 1


def _governs(text: str) -> bool:
    """Whether a faulty config may have meant to restrict callers, which must then not be let in."""
    return re.search(r"(?m)^[^#\n]{0,40}\b(?:governance|callers)\b", text) is not None


def set_keys(file: Path, changes: Mapping[str, Any]) -> None:
    """Set top-level keys (None removes one), keeping the comments. Call it with the file's lock held."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    with files.writing(file):
        old = decode(files.read_bytes(file, HEADER_BYTES) if file.exists() else b"")
    try:
        document = tomlkit.parse(old.text)
    except TOMLKitError as error:
        raise Refused(f"{file} is not valid TOML: {error}. Correct it and try again.") from None
    _merge(document, changes)
    files.replace(file, old.encode(tomlkit.dumps(document)))


def _merge(table: MutableMapping[str, Any], changes: Mapping[str, Any]) -> None:
    for key, value in changes.items():
        if value is None:
            table.pop(key, None)
        elif isinstance(value, Mapping) and isinstance(old := table.get(key), MutableMapping):
            _merge(old, dict.fromkeys(old) | dict(value))
        elif table.get(key) != value:
            table[key] = value


def identify(name: str | None, user: Config, workspace: Config) -> Caller:
    """Who a named caller is. The workspace can turn governance on and lower a level, never the reverse."""
    for config in (user, workspace) if workspace.governance else (user,):
        if config.damaged:
            problem = next(each for each in config.problems if each.severity is Severity.ERROR)
            raise Refused(
                f"{problem.path}:{problem.line}: {problem.message} Until then no caller can be trusted."
            )
    if not (user.governance or workspace.governance):
        return Caller(Trust.UNRESTRICTED, name)
    level = user.callers.get(name or "", Trust.EXTERNAL)
    return Caller(min(level, workspace.callers.get(name or "", level), key=LEVELS.index), name)
