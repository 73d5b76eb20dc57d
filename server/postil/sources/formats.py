"""The conventions that Postil reads in place, and which of them a path follows. Names alone decide."""

import re
from typing import NamedTuple

from postil.model.memory import Kind
from postil.store.files import folders_of

DOCUMENTS = (".md", ".mdx", ".markdown", ".adoc", ".rst", ".md.erb")
SUFFIX = r"(?:\.html)?\.(?:mdx?|markdown|adoc|rst|html|md\.erb)"
"""Of a document, or of the page that is made of it."""
ACTIVE_MARKERS = (".active-brief", ".active-plan")
"""The files in which Goldfish names its active plan, the newer first."""


class Format(NamedTuple):
    name: str
    """What `Memory.source` says."""
    reader: str
    """The module beside this one whose `read(SourceFile)` gives a file's memories."""
    kind: Kind
    folders: tuple[str, ...] = ()
    """How the path of one of its folders ends, in lower case."""
    files: tuple[str, ...] = ()
    """How the path of a file ends that is one wherever it lies."""
    suffixes: tuple[str, ...] = (".md",)
    """Of the files in its folders that count."""
    applies_to: str = ""
    """The folder of the rule file that includes it, unless that is the root."""


_DECISION_FOLDERS = (
    *("adr", "adrs"),
    *(
        about + records
        for about in ("", "architecture-", "architectural-", "design-", "technical-")
        for records in ("decisions", "decision-record", "decision-records", "decision-log")
    ),
)
_RUNBOOK_FOLDERS = ("runbooks", "runbook", "run-books", "playbooks")
_INCIDENT_FOLDERS = ("postmortems", "post-mortems", "incident-reports", "docs/incidents", "ops/incidents")

ADR = Format("adr", "decisions", Kind.DECISION, _DECISION_FOLDERS, (), DOCUMENTS)
RUNBOOK = Format("runbook", "runbooks", Kind.PLAYBOOK, _RUNBOOK_FOLDERS, ("/RUNBOOK.md",), DOCUMENTS)
SKILL = Format("skill", "skills", Kind.PLAYBOOK, ("skills",), ("/SKILL.md",), ())
GOLDFISH = Format("goldfish", "goldfish", Kind.CHECKPOINT, (".memories",))
NOTES = Format("notes", "notes", Kind.LESSON, suffixes=DOCUMENTS)
FORMATS = (
    ADR,
    RUNBOOK,
    SKILL,
    GOLDFISH,
    NOTES,
    Format("agents", "rules", Kind.CONVENTION, (), ("/AGENTS.md", "/GEMINI.md")),
    Format("claude", "rules", Kind.CONVENTION, (".claude/rules",), ("/CLAUDE.md",)),
    Format("cursor", "rules", Kind.CONVENTION, (".cursor/rules",), ("/.cursorrules",), (".mdc", ".md")),
    Format(
        "copilot", "rules", Kind.CONVENTION, (".github/instructions",), ("/.github/copilot-instructions.md",)
    ),
    Format("kiro", "rules", Kind.CONVENTION, (".kiro/steering",)),
    Format("subagent", "skills", Kind.PLAYBOOK, (".claude/agents", ".cursor/agents", ".github/agents")),
    Format("solution", "write_ups", Kind.LESSON, ("docs/solutions", "doc/solutions"), (), DOCUMENTS),
    Format("postmortem", "write_ups", Kind.INCIDENT, _INCIDENT_FOLDERS, (), DOCUMENTS),
    Format("windsurf", "rules", Kind.CONVENTION, (".windsurf/rules",), ("/.windsurfrules",)),
    Format("cline", "rules", Kind.CONVENTION, (".clinerules",), ("/.clinerules",)),
    Format("memory-bank", "notes", Kind.FACT, ("memory-bank",)),
    Format("serena", "notes", Kind.LESSON, (".serena/memories",)),
    Format("codetour", "tours", Kind.LESSON, (".tours", ".vscode/tours", ".github/tours"), (".tour",), ()),
)
BY_NAME = {each.name: each for each in FORMATS}
_BY_FOLDER = {folder: each for each in FORMATS for folder in each.folders}
_FILE_ENDINGS = tuple(ending for each in FORMATS for ending in each.files)
_RECORD = r"(?:[a-z]+[-_])?adr[-_ ]*\d|adr[-_]draft[-_]"
_BY_KIND = {Kind.DECISION: ADR, Kind.PLAYBOOK: RUNBOOK}
_BY_SUFFIX = {".mdc": BY_NAME["cursor"], ".instructions.md": BY_NAME["copilot"]}


def of_folder(path: str) -> Format | None:
    above, _, name = path.lower().replace("_", "-").replace(" ", "-").rpartition("/")
    return _BY_FOLDER.get(name) or _BY_FOLDER.get(f"{above.rpartition('/')[2]}/{name}")


def of_file(path: str, within: Format | None = None) -> Format | None:
    """`within` is the format of the folder that holds it."""
    path = f"/{path}"
    if path.endswith(_FILE_ENDINGS):
        return next(each for each in FORMATS if path.endswith(each.files))
    name = path.rpartition("/")[2].lower()
    if within and name.endswith(within.suffixes):
        return None if name.startswith(".") else within
    return ADR if "adr" in name and name.endswith(DOCUMENTS) and re.match(_RECORD, name) else None


def is_prose(path: str) -> bool:
    """Say whether a file's name is that of a document, a tour or an agent's rules, and so may be a memory's."""
    name = path.lower()
    return name.endswith((*DOCUMENTS, ".mdc", ".txt", ".tour", "rules")) and not name.endswith(
        "cmakelists.txt"
    )


def record_name(path: str) -> str:
    """Return a decision record's name in lower case, without its suffix. It may be the README of its own folder."""
    name = re.sub(rf"(?:/readme|/_?index)?{SUFFIX}$", "", path.casefold())
    return name.rpartition("/")[2]


def record_number(path: str) -> str | None:
    """Return a decision record's number, without leading zeros. A date is no number."""
    found = re.match(r"\D*(?!\d{4}-\d\d-\d\d)(\d{1,6})(?!\d)", record_name(path))
    return str(int(found[1])) if found else None


def series(path: str) -> str:
    """The folder of decision records in which this one's number is unique, or "" if it has no usual name."""
    while path and of_folder(path) is not ADR:
        path = path.rpartition("/")[0]
    return path


def of_named(path: str, kind: Kind | None, top: str) -> Format | None:
    """Return the format of a file that `sources` takes in, by naming `top` with or without a kind.

    The more specific reader wins: a folder below `top`, then the kind, then a folder that holds `top`.
    """
    holders = [(folder, form) for folder in folders_of(path) if (form := of_folder(folder))]
    below = next((form for folder, form in holders if len(folder) > len(top)), None)
    if found := below and of_file(path, below):
        return found
    around = holders[-1][1] if holders and not below else None
    found = next((each for suffix, each in _BY_SUFFIX.items() if path.endswith(suffix)), None)
    found = found or of_file(path, _BY_KIND.get(kind or Kind.LESSON) or around)
    # In a folder of skills or tours, other documents are those files' own material.
    found = found or (None if around and len(holders[-1][0]) == len(top) else of_file(path, NOTES))
    return found._replace(kind=kind) if found and kind else found
