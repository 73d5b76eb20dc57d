"""Engram's store, `~/.engram`. It is one person's, so all of it goes to the user scope."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from postil.markdown import prose
from postil.model import values
from postil.model.imports import Skipped
from postil.model.memory import Kind, Scope, Status
from postil.sources.importers.record import Record, attempt, converted, json_of, no_store, read_text, text_of

_RETIRED = ("superseded", "outdated", "deprecated", "archived", "rejected", "deleted")
Rows = Iterator[tuple[str, Any]]


def read(path: Path) -> Iterator[Record | Skipped]:
    store = path / ".engram" if (path / ".engram").is_dir() else path
    if not any((store / name).is_dir() for name in ("knowledge", "identity", "contexts")):
        raise no_store(path, "Engram store", "the folder that holds knowledge/, usually ~/.engram")
    rows = [
        *_rows(store, "knowledge/lessons.json", "knowledge/decisions.json", "playbooks/[!_]*.json"),
        *_rows(store, "knowledge/overflow_archive/*.jsonl"),
    ]
    successors = {
        str(row.get("id")): str(row["superseded_by"])
        for _, row in rows
        if isinstance(row, dict) and row.get("superseded_by")
    }
    links = {(new, old) for old, new in successors.items()}
    relations: dict[str, list[Any]] = {}
    for where, relation in _rows(store, "knowledge/relations.json"):
        match relation:
            case {"src": new, "rel": "supersedes", "dst": old}:
                links.add((str(new), str(old)))
            case {"src": source, **others}:
                relations.setdefault(str(source), []).append(others)
            case _:
                yield Skipped(
                    where, str(relation) if isinstance(relation, ValueError) else "it names no record"
                )
    known = {str(row.get("id")) for _, row in rows if isinstance(row, dict)}
    older: dict[str, list[str]] = {}
    for new, old in sorted(links):
        if new in known and old in known:
            older.setdefault(new, []).append(old)
    replaced = {old for olds in older.values() for old in olds}
    yield from converted(rows, partial(_knowledge, older, replaced, relations))
    yield from converted(_rows(store, "projects/*.json"), _project)
    yield from converted(_contexts(store), _context)
    yield from _identity(store)


def _rows(store: Path, *patterns: str) -> Rows:
    for file in (file for pattern in patterns for file in sorted(store.glob(pattern))):
        where, text = file.relative_to(store).as_posix(), attempt(read_text, file)
        if isinstance(text, str) and file.suffix == ".jsonl":
            lines = enumerate(text.split("\n"), 1)
            yield from ((f"{where}:{n}", attempt(json_of, line)) for n, line in lines if line.strip())
        elif isinstance(data := attempt(json_of, text) if isinstance(text, str) else text, list):
            yield from ((f"{where}, row {number}", row) for number, row in enumerate(data, 1))
        else:
            yield where, {"id": file.stem} | data if isinstance(data, dict) else data


def _knowledge(
    older: dict[str, list[str]], replaced: set[str], relations: dict[str, list[Any]], row: dict[str, Any]
) -> Record:
    kind = Kind.PLAYBOOK if "steps" in row else Kind.DECISION if "choice" in row else Kind.LESSON
    record = Record("engram", row, kind, Scope.USER)
    record.move(created="timestamp")
    record.move(id="id", created="created_at", updated="last_updated", tags="tags")
    record.move(domain="domain")
    record.set("tags", [*record.fields.get("tags", ()), *record.fields.get("domain", ())])
    if isinstance(provenance := row.get("provenance"), dict):
        record.set("verified", provenance.get("last_validated_at"))
    # A row may claim a predecessor before the claim is approved. The relations hold the approved ones.
    record.set("supersedes", older.get(record.id))
    if record.rest.get("supersedes") in older.get(record.id, ()):
        del record.rest["supersedes"]
    record.rest["relations"] = relations.get(record.id)
    if record.id not in replaced and (row.get("status") in _RETIRED or row.get("tier") == "archived"):
        record.set("status", Status.OBSOLETE)
    elif row.get("tier") == "staging":
        record.set("status", Status.PROPOSED)

    if kind is Kind.PLAYBOOK:
        record.set("triggers", values.words(record.rest.pop("triggers", None)))
        record.write(record.take("title"), *_procedure(record))
    elif kind is Kind.DECISION:
        question = text_of(row.get("question") or row.get("title"))
        alternatives = _listed("Alternatives", row.get("alternatives"))
        record.write(
            question or text_of(row["choice"]), text_of(row["choice"]), record.take("reasoning"), alternatives
        )
    else:
        record.write(record.take("summary") or record.take("title"), record.take("detail"))
    return record


def _procedure(record: Record) -> Iterator[str]:
    yield record.take("description")
    yield _listed("Before you start", record.rest.pop("preconditions", None))
    steps = [
        each if isinstance(each, dict) else {"action": each} for each in values.items(record.rest["steps"])
    ]
    steps.sort(key=lambda step: order if isinstance(order := step.get("order"), int | float) else 0)
    if all(step.keys() <= {"order", "action", "detail"} for step in steps):
        del record.rest["steps"]
    for number, step in enumerate(steps, 1):
        text = "\n\n".join(filter(None, (text_of(step.get("action")), text_of(step.get("detail")))))
        yield f"{number}. " + re.sub(r"\n(?=.)", "\n" + " " * len(f"{number}. "), text)
    yield _listed("Pitfalls", record.rest.pop("pitfalls", None))
    yield f"**Outcome:** {outcome}" if (outcome := record.take("outcome")) else ""


def _listed(label: str, items: Any) -> str:
    rows = [f"- {' '.join(text_of(each).split())}" for each in values.items(items)]
    return "\n".join([f"**{label}:**", "", *rows]) if rows else ""


def _project(row: dict[str, Any]) -> Record:
    record = Record("engram", row, Kind.FACT, Scope.USER)
    record.move(id="id", created="created_at", updated="updated_at")
    title = f"The project {record.take('title') or record.id}"
    record.write(title, record.take("notes"), _listed("Built with", record.rest.pop("tech_stack", None)))
    return record


def _contexts(store: Path) -> Rows:
    for file in sorted(store.glob("contexts/*/*.md")):
        text = attempt(read_text, file)
        row = {"id": f"{file.parent.name}-{file.stem}", "tool": file.parent.name, "session_id": file.stem}
        yield file.relative_to(store).as_posix(), row | {"text": text} if isinstance(text, str) else text


def _context(row: dict[str, Any]) -> Record:
    record = Record("engram", row, Kind.CHECKPOINT, Scope.USER)
    record.move(id="id")
    text = record.take("text")
    times = re.findall(
        r"(\d{4}-\d\d-\d\d)[T ](\d\d)[-:](\d\d)(?:-(\d\d))?", f"{row['session_id']} {text[:200]}"
    )
    for day, *clock in times[:1]:
        record.set("created", f"{day}T{':'.join(filter(None, clock))}")
    if project := re.search(r"(?m)^## Project: (.+)", text):
        record.rest["project_folder"] = project[1].strip()
    record.title = prose.first_line(re.sub(r"(?m)^#.*", "", text)) or record.id
    record.body = f"{text}\n"
    return record


def _identity(store: Path) -> Iterator[Record | Skipped]:
    record = Record("engram", {}, Kind.FACT, Scope.USER)
    bookkeeping = {}
    for where, part in _rows(store, "identity/*.json"):
        if not isinstance(part, dict):
            yield Skipped(
                where, str(part) if isinstance(part, ValueError) else "it is not an object with fields"
            )
            continue
        name = part.pop("id")
        if name != "trust_boundaries":
            record.guard(part)
        bookkeeping[name] = {
            key: part.pop(key) for key in list(part) if key == "updated_at" or key[:1] == "_"
        }
        if name == "trust_boundaries":
            yield Skipped(where, "who may see what is Postil's `governance`; set it in your config")
        elif name == "profile":
            record.rest |= part
        elif name == "preferences":
            record.rest["work_patterns"] = _lines(part.pop("work_patterns", None))
            record.rest[name] = _lines(part.pop("tool_preferences", None)) + _lines(part)
        else:
            record.rest[name] = _lines(part.pop("rules", None)) + _lines(part)
    if any(record.rest.values()):
        record.set("metadata", {name: part for name, part in bookkeeping.items() if part} or None)
        record.set("id", "identity")
        record.name, record.title, record.body = "identity.md", "Identity", f"{record.take('description')}\n"
        yield record


def _lines(part: Any) -> list[str]:
    if isinstance(part, dict):
        return [
            f"{name}: {text_of(value)}" for name, value in part.items() if value not in (None, "", [], {})
        ]
    return [text_of(each) for each in values.items(part)]
