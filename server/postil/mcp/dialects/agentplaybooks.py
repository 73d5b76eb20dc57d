"""AgentPlaybooks' tools: a playbook as a namespace of keyed entries."""

from datetime import UTC
from typing import Annotated, Any, Literal

from postil.mcp.dialects.translation import at_least, known_as
from postil.mcp.session import Session, origin
from postil.mcp.tool import Effect, Json, ToolSet, Words
from postil.model import values
from postil.model.entry import Entry, Node
from postil.model.memory import State, Tier, plain
from postil.model.query import Query
from postil.model.results import Usage

tools = ToolSet("A playbook keeps values by key: load them with `get_memory_context` before you follow it.")

Type = Literal["flat", "hierarchical"]


@tools.tool(Effect.ADDS)
def read_memory(session: Session, playbook_id: str, key: str) -> Json:
    """Read one entry of a playbook, archived or not. This counts as an access, and changes no value."""
    entry, usage = session.workspace().entries.read(playbook_id, key)
    session.revisions.note_entries([entry])
    return _row(entry, usage)


@tools.tool(Effect.CHANGES)
def write_memory(
    session: Session,
    playbook_id: str,
    key: str,
    value: Annotated[Any, "Any JSON"],
    tags: Words = None,
    description: str | None = None,
    summary: str | None = None,
    tier: Annotated[Tier | None, "At first contextual"] = None,
    priority: Annotated[int | None, "From 1 to 100; at first 50"] = None,
    parent_key: str | None = None,
    memory_type: Type | None = None,
    status: State | None = None,
    metadata: Json | None = None,
    memory_at: Annotated[str | None, "The time that it is about; by default now"] = None,
    is_archived: bool | None = None,
) -> Json:
    """Create or overwrite an entry. Fields that are left out keep their values."""
    workspace = session.workspace()
    fields: Json = {"tags": tags, "description": description, "summary": summary, "tier": tier}
    fields |= {"priority": priority, "parent": parent_key, "memory_type": memory_type, "state": status}
    fields |= {"metadata": metadata, "memory_at": memory_at, "archived": is_archived}
    fields["origin"] = origin(workspace)
    with known_as(parent="parent_key", state="status", archived="is_archived"):
        entry = workspace.entries.set(playbook_id, key, value, fields, revisions=session.revisions)
    session.revisions.advance(entry.memory)
    return _row(entry, workspace.entries.usage([entry])[0])


@tools.tool(Effect.READS)
def search_memory(
    session: Session,
    playbook_id: str,
    search: Annotated[str, "Part of a key, description, summary or value"] = "",
    tags: Annotated[Words, "Any may match"] = None,
    tier: Tier | None = None,
    memory_type: Type | None = None,
    status: State | None = None,
    scope: Literal["active", "archived", "all"] = "active",
    after: str | None = None,
    before: str | None = None,
    limit: int = 100,
    offset: int = 0,
) -> list[Json]:
    """Find a playbook's entries, newest first."""
    at_least(0, limit=limit, offset=offset)
    workspace = session.workspace()
    with known_as(since="after", until="before"):
        window = Query.from_options({"since": after, "until": before}, workspace.clock(), UTC)
    page = workspace.entries.search(
        playbook_id,
        search,
        any_tag=values.words(tags),
        tier=tier,
        type=memory_type,
        state=status,
        archived=None if scope == "all" else scope == "archived",
        after=window.since,
        before=window.until,
    )[offset : offset + limit]
    session.revisions.note_entries(page)
    return [*map(_row, page, workspace.entries.usage(page))]


@tools.tool(Effect.READS)
def get_memory_context(
    session: Session,
    playbook_id: str,
    include_tiers: Annotated[list[Tier] | None, "By default working and contextual"] = None,
    max_items: Annotated[int, "A tier"] = 20,
    expand_keys: Words = None,
    tags_filter: Words = None,
) -> Json:
    """A playbook's entries by tier and priority: values for the working tier and expanded keys, else summaries."""
    at_least(0, max_items=max_items)
    wanted = (Tier.WORKING, Tier.CONTEXTUAL) if include_tiers is None else include_tiers
    tiers = session.workspace().entries.by_tier(playbook_id, wanted, max_items, values.words(tags_filter))

    def item(entry: Entry) -> Json:
        expanded = entry.tier is Tier.WORKING or entry.key in (expand_keys or ())
        row = {"key": entry.key, "tags": list(entry.memory.tags), "priority": entry.priority}
        return row | _content(session, entry, expanded)

    rows = {tier.value: [*map(item, found)] for tier, found in tiers.items()}
    return {"tiers": rows, "total_items": sum(map(len, rows.values()))}


@tools.tool(Effect.READS)
def get_memory_tree(
    session: Session,
    playbook_id: str,
    root_key: str | None = None,
    max_depth: int = 3,
    include_values: bool = False,
) -> Json:
    """A playbook's entries under their parents; with `root_key`, those below that entry."""
    at_least(1, max_depth=max_depth)
    nodes = session.workspace().entries.tree(playbook_id, root_key or None, max_depth)

    def branch(node: Node) -> Json:
        entry = node.entry
        row: Json = {"key": entry.key, "tier": entry.tier.value, "priority": entry.priority}
        row |= {"status": plain(entry.memory.state), "children": [*map(branch, node.children)]}
        return row | _content(session, entry, include_values)

    total = sum(1 for node in nodes for _ in node.entries())
    return {"root": root_key, "tree": [*map(branch, nodes)], "total_nodes": total}


@tools.tool(Effect.CHANGES)
def delete_memory(session: Session, playbook_id: str, key: str) -> Json:
    """Move an entry to the trash."""
    entry = session.workspace().entries.delete(playbook_id, key, revisions=session.revisions)
    session.revisions.drop(entry.memory)
    return {"success": True}


def _content(session: Session, entry: Entry, with_value: bool) -> Json:
    if not with_value:
        return {"summary": entry.memory.summary or entry.description}
    session.revisions.note_entries([entry])
    return entry.valued()


def _row(entry: Entry, usage: Usage) -> Json:
    memory = entry.memory
    row: Json = {"key": entry.key, "tags": memory.tags, "tier": entry.tier, "summary": memory.summary}
    row |= {"description": entry.description, "priority": entry.priority, "parent_key": memory.parent}
    row |= {"memory_at": entry.at, "updated_at": entry.updated, "is_archived": memory.archived}
    row |= {"access_count": usage.accesses, "last_accessed_at": usage.last_access, "status": memory.state}
    row |= {"metadata": memory.metadata or {}, "memory_type": entry.type}
    return dict(plain(row | {"id": memory.id, "path": memory.path})) | entry.valued()
