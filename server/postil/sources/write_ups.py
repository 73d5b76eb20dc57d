"""Write-ups of what went wrong: solved problems in `docs/solutions/`, and post-mortems."""

from postil.model import values
from postil.model.anchor import Anchor
from postil.model.memory import CheckLevel, Memory
from postil.sources.dates import dates_in
from postil.sources.document import SourceFile

_FILE_FIELDS = ("files", "related_files", "affected_files", "files_changed")


def read(source: SourceFile) -> list[Memory]:
    lists_others = source.is_index and source.topic is None
    if source.is_template or source.is_blank or lists_others:
        return []
    parsed = source.parsed
    named = (each for name in _FILE_FIELDS for each in values.items(source.fields.get(name)))
    anchors = tuple(Anchor(each) for each in named if isinstance(each, str) and each.strip("./"))
    dates = dates_in([source.typed("date"), source.stem, source.folder.rpartition("/")[2]])
    return [
        source.memory(
            created=parsed.created or next(iter(dates), None),
            anchors=(*parsed.anchors, *anchors),
            check=parsed.check or (None if parsed.anchors else CheckLevel.OFF),
        )
    ]
