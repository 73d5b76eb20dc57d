"""Agent Skills and subagents: a file with a `name`, and a `description` of when to use it."""

from postil.model.memory import Memory
from postil.sources.document import SourceFile


def read(source: SourceFile) -> list[Memory]:
    if source.is_template or source.is_index:
        return []
    own = source.folder.rpartition("/")[2] if source.name == "SKILL.md" else source.stem
    name = source.typed("name").strip() or own or source.name
    triggers = tuple(dict.fromkeys((name, *source.parsed.triggers)))
    return [source.memory(title=source.sole_heading or name, triggers=triggers, topic=source.parsed.topic)]
