"""The first text of a memory that a person will write in an editor. Nothing is saved until they save it."""

import itertools
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from postil.authoring.author import Author
from postil.library.library import Library
from postil.markdown import prose
from postil.model import values
from postil.model.anchor import Drift
from postil.model.errors import BadCall
from postil.model.memory import Kind, Scope
from postil.store import file_names

_INHERITED = (
    *("kind", "tags", "topic", "domain", "phase", "team", "symptoms"),
    *("triggers", "owners", "params"),
)


class Unwritten(NamedTuple):
    """A text to start from, and the file that it should be saved as."""

    file: str
    text: str
    scope: Scope


class Starters:
    def __init__(self, library: Library) -> None:
        self._library, self._author = library, Author(library)

    def scope_for(self, kind: str | None, scope: str | None = None) -> Scope:
        """Return the scope that a new memory of this kind goes to: the one asked for, else the usual one."""
        try:
            asked = values.choice(Scope, scope) if scope else None
            usual = self._author.usual_scope(values.choice(Kind, kind or Kind.LESSON))
        except ValueError as error:
            raise BadCall(f"{error}.") from None
        return asked or usual

    def new(
        self, fields: Mapping[str, Any], scope: str | None = None, unsaved: str | None = None
    ) -> Unwritten:
        """Start a memory from its kind's template. `unsaved` is the editor's text of the anchored file."""
        return self._start("", fields, self.scope_for(fields.get("kind"), scope), unsaved)

    def successor_scope(self, reference: str) -> Scope:
        """A successor stands beside what it replaces. A team's is yours until it is promoted."""
        old = self._library.find(reference)
        return self.scope_for(Kind.FACT) if old.scope is Scope.TEAM else old.scope

    def successor(self, reference: str, title: str) -> Unwritten:
        """Start the memory that replaces another: with its text and fields, and pinned to the code as it is now."""
        library = self._library
        old = library.find(reference)
        fields = {name: value for name in _INHERITED if (value := getattr(old, name))}
        fields |= {"title": title, "supersedes": [old.ref if old.source else old.file]}
        if not old.source:
            fields["check"] = old.check
        if old.impact != type(old).impact:
            fields["impact"] = old.impact
        if old.sensitivity.exceeds(library.scopes.usual_sensitivity or type(old).sensitivity):
            fields["sensitivity"] = old.sensitivity
        found = (library.code.judge(each, follow=True) for each in old.anchors if library.root)
        fields["anchors"] = [
            library.code.repin(each.anchor)
            for each in found
            if each.drift not in (Drift.MISSING, Drift.UNKNOWN)
        ] or None
        return self._start(
            prose.below_title(old.body, old.title), fields, self.successor_scope(reference), None
        )

    def _start(self, text: str, fields: Mapping[str, Any], scope: Scope, unsaved: str | None) -> Unwritten:
        folder, data = self._author.compose(text, fields, scope, outline=True, unsaved=unsaved)
        stem = file_names.of_memory(folder.parse("draft.md", data))
        names = (folder.file(f"{stem}{f'-{number}' * (number > 1)}.md") for number in itertools.count(1))
        return Unwritten(next(each for each in names if not os.path.lexists(each)), data.decode(), scope)
