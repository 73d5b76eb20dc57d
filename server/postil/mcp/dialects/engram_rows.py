"""Memories in the shapes of Engram's results."""

from datetime import datetime
from typing import Any

from postil.mcp.dialects.translation import standing, summary_of
from postil.mcp.tool import Json
from postil.model import values
from postil.model.checkpoints import tool_of
from postil.model.memory import Kind, plain
from postil.model.results import Hit, Layer


def identity(layer: Layer | None) -> Json:
    fields = layer.fields if layer else {}
    parts = {name: plain(fields.get(name)) for name in ("role", "language", "technical_level")}
    for name in ("preferences", "quality_standards", "work_patterns"):
        parts[name] = [line for each in values.items(plain(fields.get(name))) for line in _pairs(each)]
    return {name: part for name, part in parts.items() if part}


def _pairs(part: Any) -> list[str]:
    """YAML reads `- editor: vim` as a map."""
    return [f"{name}: {value}" for name, value in part.items()] if isinstance(part, dict) else [str(part)]


def context(hit: Hit) -> Json:
    memory = hit.memory
    return {
        "tool": tool_of(memory) or "postil",
        "session_id": plain(memory.extra.get("session_id") or memory.id),
        "content": memory.body.strip(),
        "modified_at": plain(memory.touched),
    }


def item(hit: Hit, present: datetime | None) -> Json:
    """Return a memory as Engram's item, with its freshness if the time is given."""
    memory, extra = hit.memory, plain(hit.memory.extra)
    if memory.kind is Kind.PLAYBOOK:
        row: Json = {"type": "playbook", "title": memory.title, "triggers": list(memory.triggers)}
        row |= {"description": (memory.summary or hit.snippet)[:240], "version": _version(extra)}
        return row | {"id": memory.id, "updated_at": plain(memory.touched)}
    if memory.kind is Kind.DECISION:
        choice = extra.get("choice") or memory.summary or hit.snippet
        row = {"type": "decision", "question": extra.get("question") or memory.title, "choice": choice}
    else:
        row = {"type": "lesson", "summary": summary_of(memory)}
        row |= {"detail": hit.snippet} if hit.snippet not in ("", row["summary"]) else {}
    theirs = extra["provenance"] if isinstance(extra.get("provenance"), dict) else {}
    source = theirs.get("source_agent") or extra.get("source_tool") or memory.origin or memory.author
    provenance = {"source_agent": source, "run_id": theirs.get("run_id"), "scope": memory.scope.value}
    provenance["last_validated_at"] = plain(memory.verified)
    row |= {"id": memory.id, "domain": ",".join(memory.domain), "provenance": provenance} | standing(hit)
    if hit.superseded_by:
        row["superseded_by"] = hit.superseded_by
    return row | ({"freshness": _freshness(hit, present)} if present else {})


def _freshness(hit: Hit, present: datetime) -> Json:
    memory = hit.memory
    dates = {"last_validated_at": memory.verified, "updated_at": memory.updated, "created_at": memory.created}
    last = max(filter(None, dates.values()), default=None)
    return {
        "freshness_status": hit.freshness.value,
        "age_days": last and round((present - last).total_seconds() / 86400, 1),
        "basis": next((name for name, when in dates.items() if when and when == last), "none"),
        "as_of": plain(present.replace(microsecond=0)),
    }


def _version(extra: Json) -> Any:
    version = str(extra.get("version", 1))
    return int(version) if version.isdecimal() and len(version) < 10 else version
