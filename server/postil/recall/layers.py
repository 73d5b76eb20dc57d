"""The five layers and the identity: files with special names, read whole from the disk."""

import os
from functools import partial

from postil.library.library import Library
from postil.library.view import View
from postil.model.errors import Conflict, NotFound, Refused
from postil.model.memory import Memory, Scope
from postil.model.problem import Severity
from postil.model.results import Layer, LayerName
from postil.store.shelf import Folder
from postil.store.team_copy import Reviewed


class Layers:
    """A layer that cannot be read fails the call: it is never reported as unset."""

    def __init__(self, library: Library, view: View | None = None) -> None:
        self._library, self._view = library, view

    def all(self) -> dict[LayerName, Layer | None]:
        return {name: self.get(name) for name in LayerName}

    def get(self, name: LayerName) -> Layer | None:
        self._library.caller.require_owner("The briefing, with its layers,")
        if name is LayerName.TEAM_INSTRUCTIONS:
            for problem in self._library.scopes.teams().problems:
                if problem.severity is Severity.ERROR:
                    raise Refused(f"The layer {name} cannot be read. {problem.path}: {problem.message}")
        return self._layer(name.scope, name.file_name)

    def files(self, name: LayerName) -> list[str]:
        """Return the files that hold a layer: none if it is unset, and one for each team that has set it."""
        self._library.caller.require_owner("The briefing, with its layers,")
        folders = (each for each in self._library.scopes.folders() if each.scope is name.scope)
        return [file for each in folders if os.path.lexists(file := each.file(name.file_name))]

    def teams_to_draft_for(self) -> list[str]:
        """Return the teams whose instructions this person could start."""
        return [each.team for each in self._draftable()]

    def start(self, name: LayerName, team: str | None = None) -> str:
        """Create the file of an unset layer, for a person to fill in. A team's is a draft until it is proposed."""
        library = self._library
        if name.scope is not Scope.TEAM:
            self.set(name, "")
            return self.files(name)[0]
        library.caller.require_owner("Changing a layer")
        if not (folder := next((each for each in self._draftable() if team in (None, each.team)), None)):
            raise Refused(
                "No such team serves here, or its instructions are set. `postil team list` shows the teams."
            )
        with library.scopes.home.locked(folder.folder):
            folder.put(name.file_name, b"# Instructions\n")  # An empty file would be no draft.
        library.saved([file := folder.file(name.file_name)])
        return file

    def _draftable(self) -> list[Reviewed]:
        copies = (
            each for each in self._library.scopes.folders() if isinstance(each, Reviewed) and each.drafts
        )
        return [
            each for each in copies if not os.path.lexists(each.file(LayerName.TEAM_INSTRUCTIONS.file_name))
        ]

    def identity(self) -> Layer | None:
        self._library.caller.require_owner("The identity")
        return self._layer(Scope.USER, "identity.md")

    def set(self, name: LayerName, content: str, revision: str | None = None) -> Layer | None:
        """Replace a layer's text. With a `revision`, Conflict unless the file still has it; "" means unset."""
        from postil.markdown.edit import edit
        from postil.store import writes
        from postil.store.trash import Trash

        library = self._library
        library.caller.require_owner("Changing a layer")
        library.caller.require_writer(name.scope)
        writes.refuse_credentials(content)
        folder, home = library.scopes.writable(name.scope), library.scopes.home
        body = content if content.endswith("\n") or not content else f"{content}\n"
        if self._memories(name.scope, name.file_name):
            keep = Trash(library.scopes).keep_replaced if library.caller.remote else None
            change = partial(edit, changes={}, body=body, path=name.file_name)
            writes.rewrite_all(home, [writes.Rewrite(folder, name.file_name, change, revision, keep)])
        elif revision:
            raise Conflict(f"The layer {name} was deleted since it was read. Read it again.")
        else:
            writes.create(home, folder, name.file_name, edit(b"", {}, body), exact=True)
        library.saved([folder.file(name.file_name)])
        return self.get(name)

    def delete(self, name: LayerName, revision: str | None = None) -> None:
        """Move a layer's file to the trash."""
        from postil.store.trash import Trash

        library = self._library
        library.caller.require_owner("Changing a layer")
        library.caller.require_writer(name.scope)
        memories = self._memories(name.scope, name.file_name)
        if not memories:
            raise NotFound(f"The layer {name} is not set, so there is nothing to delete.")
        Trash(library.scopes).put(memories[0], revision=revision)
        library.saved([memories[0].file])

    def _layer(self, scope: Scope, file_name: str) -> Layer | None:
        """Several teams' instructions are joined."""
        library, memories = self._library, self._memories(scope, file_name)
        memories = memories and (self._view or library.view()).current(memories, library.clock())
        if not memories:
            return None
        first = memories[0]
        content = "\n\n".join(each.body.strip("\n") for each in memories)
        paths = ", ".join(each.path for each in memories)
        return Layer(content, scope, paths, first.revision, first.extra, first.touched)

    def _memories(self, scope: Scope, file_name: str) -> list[Memory]:
        folders = [each for each in self._library.scopes.folders() if each.scope is scope]
        found = [_read(each, file_name) for each in folders if os.path.lexists(each.file(file_name))]
        return [each for each in found if not each.sensitivity.exceeds(self._library.caller.ceiling(scope))]


def _read(folder: Folder, name: str) -> Memory:
    shown, file = folder.shown(name), folder.file(name)
    if not folder.reaches(file) or not os.path.realpath(file).lower().endswith(".md"):
        raise Refused(f"The layer {shown} is a link that leads out of the memories. Replace it with a file.")
    try:
        memory = folder.read(name)[0]
    except OSError as error:
        raise Refused(f"The layer {shown} cannot be read: {error.strerror}. Mend or remove it.") from None
    if memory.conflicted:
        problem = next(each for each in memory.problems if each.code == "conflict")
        raise Refused(f"{shown}:{problem.line}: {problem.message}")
    return memory
