"""The files that a team's repository starts with."""

import os
import re
from pathlib import Path

from postil.model.errors import BadCall, Refused
from postil.model.teams import Host, Scaffold
from postil.store import ci_files, files
from postil.store.templates import shipped

_CHECKLISTS = {
    Host.GITHUB: ".github/pull_request_template.md",
    Host.GITLAB: ".gitlab/merge_request_templates/Default.md",
}


def scaffold(folder: str | Path, owner: str | None, given_host: str | None, install: str | None) -> Scaffold:
    """Write the files for the repository's host, GitHub if that is not known. None is overwritten."""
    if owner and not re.fullmatch(r"@[\w./-]+|[\w.+-]+@[\w.-]+", owner):
        raise BadCall("The owner is a handle such as @org/team, or an email address.")
    root, templates = Path(os.path.realpath(folder)), shipped("templates/team")
    known = ci_files.host_for(root, given_host)
    host, source = known or Host.GITHUB, ci_files.source(root, install)
    job_file = ci_files.JOB_FILES[host]
    owners = next((each for each in ci_files.CODEOWNERS[host] if (root / each).exists()), None)
    texts = {
        name: (templates / template).read_text(encoding="utf-8")
        for name, template in (
            *((each, each) for each in (".postil/config.toml", ".postil/instructions.md", "README.md")),
            (owners or ci_files.CODEOWNERS[host][0], "CODEOWNERS"),
            (_CHECKLISTS[host], "checklist.md"),
        )
    }
    texts[job_file] = ci_files.job(f"team/{host}.yml", source.requirement)
    notes = [] if known else ["These are GitHub's files. For GitLab's, give `--host gitlab`."]
    if host is Host.GITLAB:
        texts[ci_files.PIPELINE] = ci_files.INCLUDE
        if (root / ci_files.PIPELINE).exists() and job_file not in files.saved_text(
            str(root / ci_files.PIPELINE)
        ):
            notes.append(f"{ci_files.PIPELINE} needs:\n{ci_files.INCLUDE.rstrip()}")
    written = []
    for name, text in sorted(texts.items()):
        if files.inside(root, name) is None:
            raise Refused(f"{root / name} lies behind a link that leads out of {root}. Remove the link.")
        if files.create(
            root / name, (text.replace("# * @your-org/your-team", f"* {owner}") if owner else text).encode()
        ):
            written.append(root / name)
    if root / job_file in written:
        notes += [f"{job_file}: {source.advice}"] if source.advice else []
    return Scaffold(written, notes)
