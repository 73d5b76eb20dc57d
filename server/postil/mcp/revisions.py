"""The revision last served of each memory, so that an agent that passes none cannot overwrite an edit."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from postil.model.entry import Entry
from postil.model.memory import Memory, Scope
from postil.model.results import Detail, Hit, Layer, LayerName
from postil.workspace import Workspace


class Revisions(dict[str, str]):
    """The revision of each memory that a client last read: by file, or by layer where there may be no file."""

    def note(self, hits: Iterable[Hit], *, whole: bool = False) -> None:
        """A snippet of a newer text does not excuse a write that rests on the older one."""
        for hit in hits:
            if (whole or hit.detail is Detail.FULL) and not hit.pointer and not hit.truncated:
                self[hit.memory.file] = hit.memory.revision
            else:
                self.setdefault(hit.memory.file, hit.memory.revision)

    def note_entries(self, entries: Iterable[Entry]) -> None:
        """Note that these entries' values were served."""
        self.update({each.memory.file: each.memory.revision for each in entries})

    def drop(self, memory: Memory) -> None:
        self.pop(memory.file, None)

    def of(self, memory: Memory) -> str | None:
        return self.get(memory.file)

    def advance(self, memory: Memory) -> None:
        """After a write. What was never read stays unguarded, so that writers of one key can take turns."""
        if memory.file in self:
            self[memory.file] = memory.revision

    def note_layers(self, workspace: Workspace, layers: Mapping[LayerName, Layer | None]) -> None:
        for name, layer in layers.items():
            if layer is None or not layer.truncated:
                self[_layer_key(workspace, name)] = layer.revision if layer else ""
                if layer:
                    self[os.path.normpath(os.path.join(workspace.root or "", layer.path))] = layer.revision

    def of_layer(self, workspace: Workspace, name: LayerName) -> str | None:
        """Empty if it was last served as unset."""
        return self.get(_layer_key(workspace, name))

    @contextmanager
    def following_plan(self, workspace: Workspace) -> Iterator[None]:
        """Activating a plan rewrites the one that was active. That is the agent's own doing, not an edit."""
        before = workspace.active_plan()
        yield
        if before and self.of(before.memory) == before.memory.revision:
            self[before.memory.file] = workspace.get(before.memory.file).revision


def _layer_key(workspace: Workspace, name: LayerName) -> str:
    return str(name) if name.scope is Scope.USER else f"{name} {workspace.root}"
