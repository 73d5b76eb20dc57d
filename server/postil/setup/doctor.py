"""What is wrong with this installation and workspace, each with its remedy."""

import os
import re
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path

from postil.model.errors import PostilError
from postil.model.escape import command
from postil.model.file_paths import package_of
from postil.model.problem import Problem
from postil.setup import integrations
from postil.setup.diagnosis import Diagnosis, Findings, Level
from postil.setup.orphans import orphans
from postil.store.git import Git
from postil.store.scopes import FOLDER, NO_WORKSPACE
from postil.store.shelf import read_all
from postil.workspace import Workspace

_OLDEST_GIT = (2, 30)
"""The first with `diff-tree --merge-base`."""
_MOST_PROBLEMS = 10


def examine(workspace: Workspace) -> list[Diagnosis]:
    """Never fails: a check that cannot be made is a finding."""
    checks: dict[str, Callable[[Workspace], Findings]] = {
        "command": lambda _: integrations.command(),
        "workspace": _workspace,
        "config": _config,
        "home": lambda _: _folder(workspace.home.data, "POSTIL_HOME", Level.ERROR),
        "cache": lambda _: _folder(workspace.home.cache, "POSTIL_CACHE", Level.WARNING),
        "ledger": _ledger,
        "git": _git,
        "memories": _memories,
        "private": _private,
        "teams": _teams,
        "agents": integrations.agents,
        "editors": lambda _: integrations.editors(),
    }
    found = []
    for subject, check in checks.items():
        try:
            for level, message in check(workspace):
                found.append(Diagnosis(subject, level, message))
        except (PostilError, OSError) as error:
            found.append(Diagnosis(subject, Level.ERROR, str(error)))
    return found


def _reported(problem: Problem) -> tuple[Level, str]:
    return Level(problem.severity), f"{problem.path}:{problem.line}: {problem.message}"


def _workspace(workspace: Workspace) -> Findings:
    if workspace.root is None:
        yield Level.NOTE, NO_WORKSPACE
        return
    yield Level.OK, str(workspace.root)
    folder = workspace.root / FOLDER
    if not os.access(folder if folder.exists() else workspace.root, os.W_OK):
        yield (
            Level.WARNING,
            f"{folder} cannot be written, so nothing can be saved there. Check its permissions.",
        )
    yield from _packages(workspace)


def _packages(workspace: Workspace) -> Findings:
    """Name the `.postil/` folders of a monorepo's packages: those that are read, and those that are not."""
    scopes = workspace.library.scopes
    read = scopes.packages.find() if scopes.packages else {}
    if read:
        yield Level.OK, f"Packages with memories of their own: {', '.join(read)}"
    for package in sorted({*map(package_of, workspace.library.code.files())} - {"", *read}):
        if scopes.of_package(package):
            yield (
                Level.WARNING,
                f"{package}/{FOLDER} is not read until git knows it. Run: {command('git', 'add', f'{package}/{FOLDER}')}",
            )
        else:
            yield (
                Level.NOTE,
                f"{package}/{FOLDER} is not read: it lies among tests, templates or others' code.",
            )
    for each in read.values():
        if os.path.exists(each.file("config.toml")):
            yield (
                Level.NOTE,
                f"{each.shown('config.toml')} is not read. The root's config serves every package.",
            )


def _config(workspace: Workspace) -> Findings:
    scopes = workspace.library.scopes
    problems = (*scopes.config.problems, *scopes.user_config.problems)
    yield from map(_reported, problems)
    if not problems:
        paths = (workspace.root and workspace.root / FOLDER / "config.toml", workspace.home.config_file)
        yield Level.OK, ", ".join(str(each) for each in paths if each and each.exists()) or "The defaults."


def _folder(folder: Path, variable: str, level: Level) -> Findings:
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    try:
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as trial:
            trial.write(b"postil")
    except OSError as error:
        yield (
            level,
            f"{folder} cannot be written: {error.strerror}. Mend that, or set {variable} to another folder.",
        )
        return
    if nearest == folder and os.name != "nt" and stat.S_IMODE(folder.stat().st_mode) & 0o077:
        yield Level.WARNING, f"Others may look into {folder}. Run `{command('chmod', '700', folder)}`."
    else:
        yield Level.OK, str(folder)


def _ledger(workspace: Workspace) -> Findings:
    ledger = workspace.library.ledger
    if damage := ledger.damage():
        remedy = "Delete it: only counts and runs in progress are lost."
        yield Level.WARNING, f"{ledger.file} cannot be used: {damage}. {remedy}"
    else:
        yield Level.OK, str(ledger.file) if ledger.file.exists() else "Nothing is recorded yet."
    for aside in ledger.predecessors():
        yield Level.NOTE, f"{aside} is a damaged ledger that was set aside. Delete it when you like."


def _git(workspace: Workspace) -> Findings:
    git, version = workspace.library.scopes.git, Git(Path(tempfile.gettempdir())).ask("version")
    if version is None:
        yield Level.WARNING, "git is not on PATH, so dates, diffs, review and teams do not work. Install it."
        return
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        yield Level.WARNING, f"{version} is too old to compare branches. Install 2.30 or later."
    if git is None:
        yield (
            Level.NOTE,
            "This is no git repository, so memories have no review state. `git init` makes it one.",
        )
        return
    git.run("rev-parse", "--git-dir")  # Raises if git cannot use the repository.
    if git.is_ignored(f"{FOLDER}/lessons/any.md"):
        yield (
            Level.WARNING,
            f"git ignores {FOLDER}/, so nobody else gets these memories. Take it out of .gitignore.",
        )
    if git.shallow_edges():
        yield (
            Level.NOTE,
            "The clone is shallow, so old dates and diffs are unknown. Run `git fetch --unshallow`.",
        )
    if default := git.default_branch():
        yield Level.OK, f"{version}; reviewed work is on {default.split('/', 2)[2]}."
    elif git.commit("HEAD"):
        yield Level.WARNING, "The default branch is not known. Run `git remote set-head origin --auto`."
    else:
        yield Level.OK, f"{version}; there are no commits yet."


def _memories(workspace: Workspace) -> Findings:
    """Examine the memories from the files, as the index may be what is broken."""
    count, problems = 0, list[Problem]()
    for memories, unread in map(read_all, workspace.library.shelves()):
        count += len(memories)
        problems += (*unread, *(problem for each in memories for problem in each.problems))
    yield from map(_reported, sorted(problems, key=lambda each: each.severity)[:_MOST_PROBLEMS])
    if len(problems) > _MOST_PROBLEMS:
        yield Level.WARNING, f"{len(problems) - _MOST_PROBLEMS:,} more problems. `postil check` lists them."
    elif not problems:
        yield Level.OK, f"{count:,} read without a problem. `postil check` also judges their anchors."


def _private(workspace: Workspace) -> Findings:
    scopes = workspace.library.scopes
    if scopes.root and not scopes.project_id() and (file := scopes.project_id_files[0]).exists():
        yield Level.ERROR, f"{file} does not hold a project id. Delete it, then run `postil doctor` again."
    for each in orphans(workspace):
        level, whose = (Level.WARNING, "this repository's") if each.likely else (Level.NOTE, "another")
        yield (
            level,
            f"Private memories ({each.memories:,}) are left from {whose} workspace at {each.root}, which is gone. "
            f"To use them here, run `{command('postil', 'doctor', relink=each.id)}`.",
        )


def _teams(workspace: Workspace) -> Findings:
    teams = workspace.library.scopes.teams()
    yield from map(_reported, teams.problems)
    yield from ((Level.WARNING, note) for note in teams.notes)
    if teams.folders and not (teams.problems or teams.notes):
        yield Level.OK, ", ".join(str(each.folder) for each in teams.folders)
