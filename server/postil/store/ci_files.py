"""The job that runs `postil check` on a git host, and where that job installs Postil from."""

import json
import os
import re
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from postil.model.errors import BadCall
from postil.model.teams import Host
from postil.model.uris import path_of
from postil.store import files, hosts
from postil.store.git import Git
from postil.store.teams import address
from postil.store.templates import shipped

JOB_FILES = {Host.GITHUB: ".github/workflows/postil.yml", Host.GITLAB: ".gitlab/ci/postil.yml"}
PIPELINE = ".gitlab-ci.yml"
INCLUDE = f"include:\n  - local: {JOB_FILES[Host.GITLAB]}\n"
CODEOWNERS = {
    Host.GITHUB: (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"),
    Host.GITLAB: (".gitlab/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"),
}
"""The places where each host looks. A new file goes to the first."""
_UNKNOWN = "./REPLACE-WITH-THE-GIT-URL-OF-POSTIL"
"""A path, so that pip fails on it and looks in no registry."""


class Source(NamedTuple):
    requirement: str
    """What pip is given."""
    advice: str | None = None


def installed_from() -> str | None:
    """Return what pip was given to install this Postil: a git URL at its commit, another URL, or a path."""
    try:
        record = json.loads(metadata.distribution("postil").read_text("direct_url.json") or "")
        url: str = record["url"]
    except (metadata.PackageNotFoundError, ValueError, KeyError):
        return None
    if checkout := record.get("vcs_info"):
        return f"{checkout['vcs']}+{url}@{checkout['commit_id']}"
    return path_of(url) or url


def source(root: Path, given: str | None) -> Source:
    """Return where CI gets Postil: what was `given`, else where this one came from, if CI can reach that."""
    advice = (
        "The job cannot run yet: this Postil came from a place that only this machine can see.\n"
        f"In the job, put Postil's address, as git+https://HOST/REPO@COMMIT, in place of {_UNKNOWN}."
    )
    return _reachable(root, given) or Source(_UNKNOWN, advice)


def _reachable(root: Path, given: str | None) -> Source | None:
    typed = given or installed_from()
    if not typed:
        return None
    if not re.search(r"[/\\]|\.whl$|^\.$|:.*\.git\b", typed) or re.search(r"[\"'`$\r\n]", typed):
        raise BadCall(
            f"--install: '{typed}' is not a git URL or a path. Give one such as git+https://HOST/REPO."
        )
    if given and hosts.has_password(given):
        raise BadCall("--install: that URL holds a credential. Leave it out, and give it to CI as a secret.")
    if typed.startswith("git+file:"):
        location, _, commit = typed.removeprefix("git+").rpartition("@")
        return _of_checkout(Path(path_of(location or commit) or ""), commit if location else "HEAD")
    if re.match(r"[\w+]+://|[\w.-]+@[\w.-]+:|[\w-]+(\.[\w-]+)+:", typed) and not typed.startswith("file:"):
        return _of_url(hosts.without_credentials(typed))
    path = path_of(typed) or os.path.expanduser(typed)
    if (within := files.relative(root, path, resolve=True)) is not None and (
        given or _is_tracked(root, within)
    ):
        return Source(within if within == "." else f"./{within}")
    if found := os.path.isdir(root / path) and _of_checkout(root / path, "HEAD"):
        return found
    advice = f"It installs Postil from {typed}. If CI cannot see that path, put a git URL there."
    return Source(typed, advice) if given else None


def _is_tracked(root: Path, path: str) -> bool:
    return bool(Git(root).ask("ls-files", "--", path))


def _of_checkout(folder: Path, revision: str) -> Source | None:
    git = Git(folder)
    url, commit = hosts.remote_url(git), git.commit(revision)
    if not address(url) or not commit or not git.ask("ls-files", "--", "pyproject.toml"):
        return None
    below = (git.ask("rev-parse", "--show-prefix") or "").rstrip("/")
    found = _of_url(f"{url}@{commit}" + (f"#subdirectory={below}" if below else ""), is_git=True)
    if git.ask("for-each-ref", "--count=1", "--contains", commit, "refs/remotes"):
        return found
    return found._replace(
        advice=f"Push {commit[:10]} from {folder} first: CI installs that commit.\n{found.advice}"
    )


def _of_url(url: str, *, is_git: bool = False) -> Source:
    """pip reads a repository's address only as `git+SCHEME://`, and any other as an archive's."""
    bare = url.removeprefix("git+")
    if "://" not in bare:
        server, _, path = bare.partition(":")
        bare = f"ssh://{server}/{path.lstrip('/')}"
    is_archive = re.search(r"\.(whl|zip|tar\.gz|tgz)([?#]|$)", bare) and not (
        is_git or url.startswith("git+")
    )
    if is_archive or re.match(r"\w+\+", bare):
        return Source(bare)
    key = (
        "an SSH key, which a fork's job does not get"
        if bare.startswith("ssh:")
        else "a token, if it is private"
    )
    return Source(
        f"git+{bare}", f"It installs Postil from git+{bare}.\nTo read that repository, CI needs {key}."
    )


def job(template: str, requirement: str) -> str:
    return shipped(f"templates/{template}").read_text(encoding="utf-8").replace("{{install}}", requirement)


def host_for(root: Path, given: Host | str | None) -> Host | None:
    """Return the host that was named, else the repository's, else None where a person must say."""
    if given and given not in tuple(Host):
        raise BadCall(f"The host is {' or '.join(Host)}.")
    return Host(given) if given else hosts.host_of(root)
