"""The server's config. It decides who gets in, so any fault in it is an error, never a default."""

import ipaddress
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from postil.model import values
from postil.model.caller import Trust, trust_levels
from postil.model.errors import Refused
from postil.model.teams import TEAM_NAME
from postil.setup.hosting import ServerFiles

Readers = Mapping[str, Callable[[Any], Any]]


class Group(NamedTuple):
    """A team, as the server's config lists it."""

    name: str = ""
    members: tuple[str, ...] = ()
    """The subjects of their tokens."""
    projects: Mapping[str, Path] = {}
    memories: tuple[str, ...] = ()
    """Names given to `postil team add` on the server."""


class Settings(NamedTuple):
    issuer: str = ""
    url: str | None = None
    """As clients reach the server. Default: the loopback address that it listens on."""
    audience: str | None = None
    """Default: `url`."""
    scope: str = "postil"
    origins: tuple[str, ...] = ()
    keys_seconds: int = 300
    request_bytes: int = 1024 * 1024
    open_workspaces: int = 64
    watched_workspaces: int = 16
    callers: Mapping[str, Trust] = {}
    teams: Mapping[str, Group] = {}

    def groups_of(self, subject: str) -> dict[str, Group]:
        return {key: group for key, group in self.teams.items() if subject in group.members}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def secure_url(value: Any) -> str:
    """Tokens and keys cross a network only under TLS."""
    url = _text(value)
    parts = urlsplit(url)
    if not re.fullmatch(r"(?a)https?://[\w.:\[\]-]+(?:/[\w.~%/:@+-]*)?", url) or parts.port == 0:
        raise ValueError(f"{url[:200]!r} is not a plain URL; write it as https://host/path")
    if parts.scheme != "https" and not is_loopback(parts.hostname):
        raise ValueError(f"{url} is not on this machine, so it must use https")
    return url


def canonical(url: str) -> str:
    """Spell a URL as clients write it in Host, Origin and `resource`: in lower case up to the path, and no
    default port.
    """
    parts = urlsplit(url)
    usual = ":443" if parts.scheme == "https" else ":80"
    return parts._replace(netloc=parts.netloc.lower().removesuffix(usual)).geturl()


def read_settings(files: ServerFiles, issuer: str | None = None) -> Settings:
    """`issuer` is the flag, which overrides the file. Raises Refused."""
    file = files.file

    def team(value: Any) -> Group:
        readers: Readers = {
            "name": _text,
            "members": _texts,
            "projects": lambda table: _each(table, lambda path: _folder(file, path)),
            "memories": _texts,
        }
        return Group(**_table(value, readers))

    readers: Readers = {
        "issuer": secure_url,
        "url": secure_url,
        "audience": _text,
        "scope": _scope,
        "origins": lambda value: tuple(map(_origin, _texts(value))),
        "keys_seconds": values.whole,
        "request_bytes": lambda value: values.whole(value, 1024),
        "open_workspaces": lambda value: values.whole(value, 1),
        "watched_workspaces": values.whole,
        "callers": trust_levels,
        "teams": lambda table: _each(table, team),
    }
    try:
        table = tomllib.loads(files.config_text())
        settings = Settings(**_table(table | ({"issuer": issuer} if issuer else {}), readers))
        _require_whole(settings)
    except OSError as error:
        raise Refused(
            f"{file} cannot be read: {error.strerror}. The server needs it for its `issuer`, teams, projects "
            "and members. Write it, or name another with --config."
        ) from None
    except (ValueError, RecursionError) as error:
        raise Refused(f"{file}: {error}.") from None
    return settings


def _require_whole(settings: Settings) -> None:
    if not settings.issuer:
        raise ValueError("there is no `issuer`, and the server never starts without one; give its URL")
    roots: dict[str, Path] = {}
    for group in settings.teams.values():
        for key, root in group.projects.items():
            if roots.setdefault(key, root) != root:
                raise ValueError(f"the project {key} is both {roots[key]} and {root}; rename one")
    if not roots:
        raise ValueError(
            'there is no project; list one under [teams.NAME], as projects = { shop = "/srv/shop" }'
        )
    if len(set(roots.values())) < len(roots):
        raise ValueError("one folder is listed under two project ids; use the same id in each team")


def _table(value: Any, readers: Readers) -> dict[str, Any]:
    found = {}
    for key, item in values.mapping(value).items():
        try:
            if key not in readers:
                raise ValueError(f"this key is not known; the keys here are {', '.join(readers)}")
            found[key] = readers[key](item)
        except ValueError as error:
            raise ValueError(f"`{key}`: {error}") from None
    return found


def _each(value: Any, reader: Callable[[Any], Any]) -> dict[str, Any]:
    """A table whose keys are ids."""
    table = values.mapping(value)
    for key in table:
        if not re.fullmatch(TEAM_NAME, key) or key in ("all", "current"):
            raise ValueError(
                f"{key[:70]!r} cannot be an id; use letters, digits, - and _, but not all or current"
            )
    return _table(table, dict.fromkeys(table, reader))


def _text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("write it as text, in quotes")
    return value


def _texts(value: Any) -> tuple[str, ...]:
    """Never split: a subject may hold commas and spaces."""
    return tuple(map(_text, value if isinstance(value, list) else [value]))


def _scope(value: Any) -> str:
    if not re.fullmatch(r"[!#-\[\]-~]+", _text(value)):
        raise ValueError("give one scope, without spaces or quotes")
    return str(value)


def _origin(value: str) -> str:
    if urlsplit(secure_url(value)).path.strip("/"):
        raise ValueError(f"{value} has a path; give only the scheme, the host and the port")
    return canonical(value.rstrip("/"))


def _folder(file: Path, path: Any) -> Path:
    return Path(os.path.realpath(file.parent / os.path.expanduser(_text(path))))
