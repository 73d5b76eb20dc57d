"""Dropping your version of a team's memory, and bringing the team's changes into it."""

from pathlib import Path

from postil.markdown.encoding import decode, line_end
from postil.model.errors import Refused
from postil.model.memory import Scope
from postil.store import files, writes
from postil.store.own_versions import Record
from postil.store.trash import Trash
from postil.teams.merging import merge
from postil.teams.own_version import OwnVersion


def discard_draft(version: OwnVersion) -> None:
    """Move a draft to the trash, and let the file hold the team's text again."""
    folder = version.folder
    with version.scopes.home.locked(folder.folder), files.writing(version.memory.file):
        data = writes.read(folder, version.name, version.memory.revision)
        base = folder.base(version.name)
        Trash(version.scopes).keep(Scope.TEAM, version.name, data, team=folder.team, base=base)
        folder.put(version.name, version.their_data)
    version.note(None)


def bring_in(version: OwnVersion) -> int | None:
    """Merge the team's changes, and a reviewer's, into your version. Return the line of the first conflict."""
    version.close_merged_branch()
    branch, record, memory = version.branch, version.record, version.memory
    if version.theirs is None and not branch:
        raise Refused(
            f"The team {version.folder.team} has no '{memory.id}' now, so there is nothing to bring in."
        )
    if memory.conflicted:
        raise Refused(
            f"{memory.path} holds a conflict already. Keep what is right there, and remove the markers."
        )
    text, conflict = version.joined()
    # A conflict with the reviewer is settled first, and the team's changes wait.
    is_whole = not (branch and merge(branch.sent, version.text, branch.text).conflict)
    folder, name = (version.folder, version.name) if version.is_draft else version.scopes.locate(memory)
    form = decode(version.data)
    data = version.data if text == version.text else form.encode(text.replace("\n", line_end(form.text)))
    with version.scopes.home.locked(folder.folder), files.writing(memory.file):
        writes.read(folder, name, memory.revision)
        if data != version.data:
            old = version.folder.base(name) if version.is_draft else None
            team = version.folder.team if version.is_draft else None
            Trash(version.scopes).keep(memory.scope, name, version.data, replaced=True, team=team, base=old)
        if version.is_draft and is_whole:
            version.folder.put(name, data)
        else:
            files.replace(Path(memory.file).resolve(), data)
    if branch:
        version.clone.move_branch(branch.name, branch.tip)
        record = record._replace(sent=branch.text, seen=version.served.commit if is_whole else record.seen)
    else:
        record = Record(record.name, record.file, record.root)
    if is_whole:
        record = record._replace(base=version.theirs, revision=version.their_revision)
    version.note(record)
    return conflict
