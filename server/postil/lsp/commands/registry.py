"""A command's one argument, and the commands that lenses and code actions name."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from lsprotocol import types

from postil.lsp.documents import file_of
from postil.lsp.rows import Row
from postil.lsp.server import server
from postil.model.errors import BadCall
from postil.workspace import Workspace

T = TypeVar("T")

_COMMON = (
    "uri",
    "position",
    "range",
    "ref",
    "folder",
    "announce",
    "near",
    "whole_file",
    "whole_symbol",
    "saves",
)
_FALLBACKS = {
    "postil.client.propose": "postil.team.propose",
    "postil.client.recall": "postil.choose",
    "postil.client.remember": "postil.remember",
    "postil.client.review": "postil.open",
    "postil.client.run": "postil.run.start",
}


class Call:
    def __init__(self, given: Row) -> None:
        self._given = given
        self.options = {
            key: value for key, value in given.items() if key not in _COMMON and value is not None
        }
        """The keys that are the command's own."""
        self.file = file_of(self.get("uri", str) or "")
        self.folder = file_of(self.get("folder", str) or "") or self.file
        document = server.documents.get(self.get("uri", str) or "")
        self.unsaved = document.text if document else None
        """The file's text, if the editor has it open."""

    def get(self, key: str, kind: type[T]) -> T | None:
        value = self._given.get(key)
        if value is None or (kind is dict and value == []):  # Lua has one spelling for both when empty.
            return None
        if not isinstance(value, kind):
            names = {str: "text", bool: "true or false", int: "a whole number", dict: "an object"}
            raise BadCall(f"{key}: give {names[kind]}.")
        return value

    def need(self, key: str, kind: type[T]) -> T:
        if (value := self.get(key, kind)) is None:
            raise BadCall(f"This command needs `{key}`.")
        return value

    @cached_property
    def workspace(self) -> Workspace:
        return server.folders.holding(self.folder)

    @cached_property
    def _named_project(self) -> Workspace | None:
        if self.folder and (self.folder != self.file or os.path.isdir(self.folder)):
            return self.workspace
        return server.folders.project_of(self.file) if self.file else None

    @property
    def names_a_project(self) -> bool:
        return self._named_project is not None

    @cached_property
    def project(self) -> Workspace:
        """The project being worked on: the one named or open, else the one last on show, else the first."""
        near = file_of(self.get("near", str) or "")
        return (
            self._named_project or (near and server.folders.project_of(near)) or server.folders.holding(None)
        )

    @property
    def owner(self) -> Workspace:
        """The workspace that holds the file, else the project."""
        root = self.workspace.root
        is_within = root and self.folder and os.path.join(self.folder, "").startswith(os.path.join(root, ""))
        return self.workspace if is_within else self.project

    @cached_property
    def reference(self) -> str:
        """`ref`, else the memory in the open file."""
        if reference := self.get("ref", str):
            return reference
        if self.file and self.workspace.drafts.saved_in(self.file):
            return self.file
        raise BadCall("This file is not a saved memory. Open one first, or give its `ref`.")

    @cached_property
    def selection(self) -> types.Range | None:
        """`range`, or an empty one at `position`."""
        given: Any = self.get("range", dict) or dict.fromkeys(("start", "end"), self.get("position", dict))
        try:
            ends = [given[each] for each in ("start", "end")]
            if ends == [None, None]:
                return None
            return types.Range(*sorted(types.Position(each["line"], each["character"]) for each in ends))
        except (KeyError, TypeError, ValueError):
            raise BadCall(
                'A position is {"line": 0, "character": 0}, and a range has a start and an end.'
            ) from None


def command(name: str) -> Callable[[Callable[[Call], Any]], Callable[[Call], Any]]:
    def register(handler: Callable[[Call], Any]) -> Callable[[Call], Any]:
        def execute(given: Row) -> Any:
            result = handler(Call(given))
            if given.get("announce") and result and result.get("message"):
                server.tell(result["message"])
            return result

        server.command(name)(execute)
        return handler

    return register


@server.answer(types.WORKSPACE_EXECUTE_COMMAND)
def _execute(params: types.ExecuteCommandParams) -> Any:
    name, commands = params.command, server.protocol.fm.commands
    given, *more = params.arguments or [{}]
    if name not in commands:
        raise BadCall(f"'{name}' is not a command. Use one of {', '.join(commands)}.")
    if more or not isinstance(given or {}, dict):
        raise BadCall(f'{name} takes one object, such as {{"uri": "file:///..."}}.')
    return commands[name](given or {})


def offer(title: str, name: str, argument: Row) -> types.Command | None:
    """Make the command of a lens or a code action, or return None if this editor lacks it."""
    if name.startswith("postil.client.") and name not in server.settings.client_commands:
        if name not in _FALLBACKS:
            return None
        name = _FALLBACKS[name]
    is_own = not name.startswith("postil.client.")
    return types.Command(
        title=title, command=name, arguments=[argument | ({"announce": True} if is_own else {})]
    )
