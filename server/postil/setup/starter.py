"""What `postil init` writes: a README and a config, and on request the files that bring memories into review."""

import os
from pathlib import Path
from typing import NamedTuple

from postil.model.errors import BadCall, Refused
from postil.model.teams import Host
from postil.setup import installation
from postil.store import ci_files, files
from postil.store.git import Git
from postil.store.scopes import FOLDER
from postil.store.templates import shipped


class Written(NamedTuple):
    path: str
    created: bool
    """False if the file was there, and so was left as it is."""
    advice: str | None = None


def write_starter(root: Path) -> list[Written]:
    names = ("README.md", "config.toml")
    return [_write(root, f"{FOLDER}/{name}", _template(f"workspace/{name}")) for name in names]


def job_file(host: Host) -> str:
    return ci_files.JOB_FILES[host]


def write_job(root: Path, host: Host, install: str | None = None) -> list[Written]:
    """Write the job that checks each pull request. `install` is what pip gets there."""
    source = ci_files.source(root, install)
    template = "ci/github-workflow.yml" if host is Host.GITHUB else "ci/gitlab-ci.yml"
    job = _write(root, job_file(host), ci_files.job(template, source.requirement))
    written = [job._replace(advice=source.advice) if job.created else job]
    if host is Host.GITLAB:
        pipeline = _write(root, ci_files.PIPELINE, ci_files.INCLUDE)
        if job.path not in files.saved_text(str(root / pipeline.path)):
            pipeline = pipeline._replace(
                advice=f"It needs the stage `test`, and:\n{ci_files.INCLUDE.rstrip()}"
            )
        written.append(pipeline)
    return written


def codeowners_file(root: Path, host: Host) -> str:
    """Return the one that the host uses: a second would hide it."""
    names = ci_files.CODEOWNERS[host]
    return next((name for name in names if os.path.lexists(root / name)), names[0])


def write_codeowners(root: Path, owners: str, host: Host) -> Written:
    names = owners.replace(",", " ").split()
    if not names or not all("@" in name for name in names):
        raise BadCall(f"--owners: '{owners}' names no reviewers. Give @user, @org/team or an email address.")
    text = _template("ci/CODEOWNERS").replace("{{owners}}", " ".join(names))
    written = _write(root, codeowners_file(root, host), text)
    rules = [row for row in text.splitlines() if row.strip() and not row.startswith("#")]
    return written if written.created else written._replace(advice="\n".join(["It needs:", *rules]))


def hook_file(root: Path) -> Path | None:
    """Return the pre-commit hook's path: None outside git, and where other repositories share the hooks folder."""
    git = Git.at(root)
    hooks = git and git.ask("rev-parse", "--git-path", "hooks")
    folder = git and hooks and (files.inside(root, hooks) or files.inside(git.common_folder, root / hooks))
    return folder / "pre-commit" if folder else None


def write_hook(root: Path) -> Written:
    file = hook_file(root)
    if file is None:
        raise Refused("This workspace has no git hooks of its own. Run `postil check` from your own hook.")
    shown = file.relative_to(root).as_posix() if file.is_relative_to(root) else str(file)
    if not files.create(file, _template("ci/pre-commit").encode()):
        return Written(shown, False, "Have it run `postil check`, if it does not yet.")
    with files.writing(file):
        file.chmod(0o755)
    return Written(shown, True, None if installation.on_path() else "It needs `postil` on PATH.")


def _template(name: str) -> str:
    return shipped(f"templates/{name}").read_text(encoding="utf-8")


def _write(root: Path, name: str, text: str) -> Written:
    folder = files.inside(root, os.path.dirname(name))
    if folder is None or ".git" in folder.relative_to(root).parts:
        raise Refused(
            f"{os.path.dirname(name)} is a link that leads out of the workspace. Replace it with a folder."
        )
    return Written(name, files.create(root / name, text.encode()))
