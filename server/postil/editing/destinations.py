"""The places that a link leads to, with what stands there: for hovers, and for going to a definition."""

from collections.abc import Mapping
from dataclasses import replace

from postil.library.library import Library
from postil.library.linking import Linking, lines_of
from postil.markdown import sections
from postil.markdown.parse import parse
from postil.model.editing import Destination
from postil.model.links import Target
from postil.model.memory import Memory

_SHOWN_LINES = 40


def destinations(library: Library, target: Target, unsaved: Mapping[str, str]) -> list[Destination]:
    files, heading = library.part(Linking).files(), target.link.heading

    def in_memory(memory: Memory) -> Destination:
        if heading and memory.file in unsaved and not memory.source:
            typed = parse(unsaved[memory.file])
            memory = replace(memory, body=typed.body, body_line=typed.body_line)
        lines = lines_of(Target(target.link, memories=(memory,)), files)
        if section := sections.find(memory.body, heading) if heading else None:
            memory = replace(memory, body=sections.text_of(memory.body, section), summary=None)
        hit = library.ask(
            lambda view: library.hit(view, memory, snippet=memory.body[:1000] if section else None)
        )
        return Destination(memory.file, lines, hit)

    def in_file(file: str) -> Destination:
        lines = lines_of(Target(target.link, files=(file,)), files)
        first, last = lines or (1, 1)
        rows = [] if files.is_folder(file) else files.text(file).split("\n")
        text = "\n".join(rows[first - 1 : last if last > first else first - 1 + _SHOWN_LINES])
        return Destination(file, lines, text="" if "\0" in text else text)

    others = [each for each in target.files if each not in {memory.file for memory in target.memories}]
    return [*map(in_memory, target.memories), *map(in_file, others)]
