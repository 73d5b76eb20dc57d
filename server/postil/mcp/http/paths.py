"""Keeps the server's folders out of replies. A path becomes `scope:name`, which still names its memory."""

import json
import os
import re
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.shared.exceptions import MCPError
from pydantic import BaseModel

from postil.mcp.http.people import People
from postil.model.escape import inline
from postil.setup.hosting import private_id

Rewrite = Callable[[str], str]


class HiddenFolders:
    """Middleware. Folders that a memory may well mention, such as a project's, are cut from errors alone."""

    def __init__(self, people: People) -> None:
        self._people = people

    async def __call__(self, ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        try:
            result = await call_next(ctx)
        except MCPError as error:
            raise MCPError(error.code, self._rewrite(failed=True)(error.message), error.data) from None
        if isinstance(result, BaseModel):
            result = result.model_dump(by_alias=True, mode="json", exclude_none=True)
        shown: HandlerResult = result and _throughout(
            result, self._rewrite(failed=bool(result.get("isError")))
        )
        return shown

    def _rewrite(self, *, failed: bool) -> Rewrite:
        people, token = self._people, get_access_token()
        home = people.home_of((token and token.subject) or "")
        projects = {
            key: root for group in people.settings.teams.values() for key, root in group.projects.items()
        }
        labels = dict.fromkeys((*home, *people.files.common_home), "")
        labels[home.data / "user"] = "user:"
        labels |= {home.data / "projects" / private_id(key): "private:" for key in projects}
        for team in people.files.teams.values():
            if copy := team.copy():
                labels[team.folder(copy).folder] = "team:"
        relabel = _relabelling(tuple(labels.items()))
        if not failed:
            return relabel
        folders = sorted(map(str, (*people.files.home, *projects.values())), key=len, reverse=True)
        named = rf"(?<![\w.])(?:{'|'.join(map(re.escape, folders))})(?![\w-])([/\\]?)"
        return lambda text: re.sub(named, lambda found: "" if found[1] else "the workspace", relabel(text))


@lru_cache(maxsize=256)
def _relabelling(labels: tuple[tuple[Path, str], ...]) -> Rewrite:
    """Make a function that replaces each folder by its label: in plain text, JSON and Markdown, the longest first."""
    forms = {
        form: label
        for text, label in ((f"{folder}{os.sep}", label) for folder, label in labels)
        for form in (text, json.dumps(text, ensure_ascii=False)[1:-1], inline(text))
    }
    pattern = re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))))
    return partial(pattern.sub, lambda found: forms[found[0]])


def _throughout(value: Any, rewrite: Rewrite) -> Any:
    if isinstance(value, dict):
        return {key: _throughout(part, rewrite) for key, part in value.items()}
    if isinstance(value, list):
        return [_throughout(part, rewrite) for part in value]
    return rewrite(value) if isinstance(value, str) else value
