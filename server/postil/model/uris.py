"""Files as `file:` URIs name them."""

import os
import re
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, urlsplit


def path_of(uri: str, *, windows: bool = os.name == "nt") -> str | None:
    """Return a URI's path, or None for what is no file of this machine, such as an untitled buffer."""
    try:
        scheme, host, path, _, _ = urlsplit(uri)
    except ValueError:
        return None
    path = unquote(path, errors="surrogateescape")  # A name need not be UTF-8.
    if scheme != "file" or not path or "\0" in path:
        return None
    if not windows:
        return path if host.lower() in ("", "localhost") else None
    if re.match(r"/[A-Za-z]:", path):
        path = path[1].upper() + path[2:]
    elif host:
        path = f"//{unquote(host)}{path}"
    return path.replace("/", "\\")


@lru_cache(maxsize=2048)
def uri_of(path: str) -> str:
    return Path(path).as_uri()
