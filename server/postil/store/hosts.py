"""Git hosts: which one a remote is on, and the address of a new pull request there."""

import os
import re
from pathlib import Path
from urllib.parse import quote

from postil.model.teams import Host
from postil.store.git import Git
from postil.store.teams import address

_NEW_REQUEST = {
    "github": "compare/{}?expand=1",
    "gitlab": "-/merge_requests/new?merge_request%5Bsource_branch%5D={}",
    "bitbucket.org": "pull-requests/new?source={}",
}
_SIGNS = {Host.GITLAB: (".gitlab-ci.yml", ".gitlab"), Host.GITHUB: (".github",)}


def remote_url(git: Git | None) -> str:
    """Return the address of a repository's remote without any password in it, or nothing."""
    remote = git and git.remote()
    url = (git and remote and git.ask("config", "--get", f"remote.{remote}.url")) or ""
    return without_credentials(url)


def has_password(url: str) -> bool:
    return bool(re.search(r"://[^/@]*:[^/@]*@", url))


def without_credentials(url: str) -> str:
    return re.sub(r"^((?:git\+)?https?://)[^/]*@", r"\1", url)


def host_named(url: str) -> Host | None:
    """Return the host that a URL's server is named after, as `gitlab.example.com` is."""
    words = re.split(r"[.-]", (address(url) or "").partition("/")[0].lower())
    return Host.GITHUB if "ghe" in words else next((each for each in Host if each in words), None)


def host_of(root: Path) -> Host | None:
    """Return a repository's host, by its remote or else by its files. None means that only a person can tell."""
    if named := host_named(remote_url(Git(root) if root.is_dir() else None)):
        return named
    signed = [host for host, signs in _SIGNS.items() if any(os.path.lexists(root / each) for each in signs)]
    return signed[0] if len(signed) == 1 else None


def new_request(repository: Git, branch: str) -> str | None:
    """Return the page where a pull request for a pushed branch is opened, if the host is known."""
    place = address(remote_url(repository)) or ""
    server = place.partition("/")[0].lower()
    page = _NEW_REQUEST.get(server) or _NEW_REQUEST.get(host_of(repository.root) or "")
    return f"https://{place}/{page.format(quote(branch))}" if page and "." in server else None
