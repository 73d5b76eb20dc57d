"""Whether a caller may read the history, and which commits and file names they may see."""

from collections.abc import Iterable

from postil.library.library import Library, name_on
from postil.model.commits import Commit
from postil.model.errors import Denied, Refused
from postil.model.memory import Scope, Sensitivity
from postil.store.git import Git


def repository(library: Library, *, even_if_off: bool = False) -> Git:
    """Return the repository whose commits the caller may read. Raises Refused, with the reason, if there is none."""
    scopes, caller = library.scopes, library.caller
    if Sensitivity.WORK.exceeds(caller.ceiling(Scope.PROJECT)):
        raise Denied(
            f"Commit messages have sensitivity work, and this caller is {caller.trust}. "
            "The owner can change that under `callers` in their config."
        )
    if not scopes.git:
        raise Refused("This folder is not a git repository, so it has no history. Run Postil inside one.")
    if not (even_if_off or (scopes.config.history and scopes.user_config.history)):
        raise Refused("History is turned off. Remove `history = false` from the config to search it.")
    return scopes.git


def shown(library: Library, commits: Iterable[Commit]) -> tuple[Commit, ...]:
    """Return what the caller may see. A document's name, or its commit, could betray a hidden memory."""
    if library.caller.is_owner:
        return tuple(commits)

    def without_documents(commit: Commit) -> Commit:
        code = [each for each in commit.files if may_be_named(library, each)]
        return commit._replace(files=tuple(code), file_count=len(code))

    return tuple(each for each in map(without_documents, commits) if each.files)


def may_be_named(library: Library, path: str) -> bool:
    """Say whether the caller may learn that a commit changed this file or folder."""
    if library.caller.is_owner:
        return True
    is_document = any(name_on(each.shelf, f"{library.root}/{path}", False) for each in library.indexes)
    return not is_document and bool(library.disclosable([path]))
