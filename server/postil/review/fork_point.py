"""Finding the commit that a branch is compared with, or saying what a clone lacks for that."""

from postil.model.errors import BadCall, Refused
from postil.model.escape import shell_word
from postil.store.git import Git


def fork_point(git: Git | None, ref: str) -> str | None:
    """Return the commit where the branch left `ref`, or None for `HEAD` before the first commit."""
    if git is None:
        raise Refused("--base needs a git repository. Run `postil check` without it.")
    # This also raises git's own reason if it refuses the repository, as it does another user's.
    shallow = git.run("rev-parse", "--is-shallow-repository").strip() == b"true"
    # During a merge, what the other branch brings is not this branch's doing.
    merging = git.commit("MERGE_HEAD")
    if ref == "HEAD":
        return merging or git.commit("HEAD")
    remote = git.remote() or "origin"
    fetch = "git fetch " + "--unshallow " * shallow + shell_word(remote)
    if not (base := git.commit(ref) or git.commit(f"refs/remotes/{remote}/{ref}")):
        if not set(ref) & set("~^@") and not set(ref) <= set("0123456789abcdef"):
            branch = ref.removeprefix(f"{remote}/")
            fetch += " " + shell_word(f"{branch}:refs/remotes/{remote}/{branch}")
        error = Refused if shallow else BadCall
        raise error(f"This clone has no commit '{ref}'. Check the name, or fetch it: {fetch}")
    if found := git.ask("merge-base", base, "HEAD", *filter(None, [merging])):
        return found
    # At a shallow clone's edge git hides a commit's parents, but the commit still names them.
    if f"\nparent {base}\n" in (git.ask("cat-file", "commit", "HEAD") or "").partition("\n\n")[0]:
        return base
    if shallow:
        raise Refused(
            f"This shallow clone does not reach the commit where the branch left {ref}. "
            f"Fetch more: {fetch}. In actions/checkout, set `fetch-depth: 0`."
        )
    raise Refused(f"{ref} and HEAD have no commit in common. Name the branch that this one will merge into.")
