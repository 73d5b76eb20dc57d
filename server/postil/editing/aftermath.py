"""Working out what forgetting a memory would do to the others."""

from postil.editing.backlinks import Backlinks
from postil.library.library import Library
from postil.model.aftermath import Aftermath
from postil.model.in_force import why_out_of_force
from postil.model.memory import Memory
from postil.store.files import relative


def aftermath_of(library: Library, memory: Memory) -> Aftermath:
    present = library.clock()
    freed = library.ask(lambda view: view.versions(present).superseded_only_by(memory))
    links = {
        (relative(library.root, each.file) or each.file, 1 + each.text.count("\n", 0, each.spot.start))
        for each in Backlinks(library, {}).to(memory)
        # A file that is no memory of Postil's own may be another tool's, and hidden from this caller.
        if each.file != memory.file and (library.caller.is_owner or library.scopes.folder_of(each.file))
    }
    returning = (each for each in freed if not why_out_of_force(each, None, present))
    return Aftermath(tuple(returning), tuple(sorted(links)))
