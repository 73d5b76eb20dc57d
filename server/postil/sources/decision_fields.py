"""Where a decision record states its status, date and supersession. `decision_status` says what the words mean."""

import re

from postil.markdown import prose
from postil.sources import decision_status
from postil.sources.document import SourceFile

_SYNONYMS = {
    **dict.fromkeys(("state", "状态", "狀態", "状態", "ステータス"), "status"),
    **dict.fromkeys(("created", "日期", "日付"), "date"),
    **dict.fromkeys(("stage", "état", "etat", "statut", "estado", "estatus", "stato", "zustand"), "status"),
    **dict.fromkeys(("start date", "datum", "fecha"), "date"),
    **dict.fromkeys(("remplacé par", "remplacée par", "ersetzt durch", "reemplazado por"), "superseded by"),
    **dict.fromkeys(("replaces", "remplace", "reemplaza a"), "supersedes"),
}
_SECOND_BEST = {"stage": "status", "start_date": "date"}
_LABELS = r"status|date|changelog|tags|super[sc]edes|super[sc]eded[ _-]by|replaced[ _-]by|" + "|".join(
    each.replace(" ", "[ _-]") for each in _SYNONYMS
)
_LABELLED = re.compile(
    r"(?i)[\W_]{0,8}(?:(?:[\d.]{1,5}|[ivx]{1,4}\.|[一二三四五六七八九十])[\W_]{1,4})?(?:(?:adr|decision|current) )?"
    rf"({_LABELS})(?: ?[(（](?:{_LABELS})[)）])?[*_ \t]*(?:[:：|]|(?= *\[)|$)[:|*_ \t]*(.*)"
)
_FIELD = r"[*_]{0,2}[^\W\d_][\w -]{0,20}[*_]{0,2}[:：](?!//)"
_BETWEEN_FIELDS = re.compile(rf"(?:[|｜·•]|<br ?/?>|[,;–—/-] (?=[A-Z])| (?=\*\*)) *(?={_FIELD})")
_HEADING = re.compile(r"(?:#{1,6}|={2,6}) ")
_TOP_LINES = 60
"""How far down a `Status:` line still speaks of the record itself."""
_NOTICE = re.compile(rf"(?i)\W*(?:this \w+ (?:is|was|has been) )?((?:{decision_status.REPLACED})\W+by\b.*)")


def statements(source: SourceFile) -> dict[str, list[str]]:
    """What the record says of itself: in front matter, a bullet, a table, or under a heading."""
    said: dict[str, list[str]] = {}

    def note(label: str, text: str) -> None:
        label = re.sub(r"[_-]", " ", label.lower()).replace("superced", "supersed")
        label = _SYNONYMS.get(label, label)
        text = re.sub(r"<!--.*?-->|~~.*?~~", "", text[:1000]).strip(" \t|*_")
        lines = said.setdefault(label.replace("replaced", "superseded"), [])
        lines += [text] if text and len(lines) < _TOP_LINES else []

    # Where a record has both, its stage is that of the work, and its start is not when it was decided.
    for name in source.fields:
        if name in _SECOND_BEST and _SECOND_BEST[name] in source.fields:
            continue
        if re.fullmatch(_LABELS, name):
            note(name, source.typed(name).replace("\n", " "))
    rows = re.sub(r"(?s)<!--.{0,2000}?-->", "", prose.without_fences(source.parsed.body[:200_000])).split(
        "\n"
    )
    section, listing, others = None, None, 0
    for number, row in enumerate(row.strip()[:1000] for row in rows):
        following = rows[number + 1].strip() if number + 1 < len(rows) else ""
        heading = _HEADING.match(row) or (row and re.fullmatch(r"-{3,}|={3,}|~{3,}", following))
        found = _LABELLED.fullmatch(row)
        on_top = number < _TOP_LINES and others < 2
        listing = listing if not row or re.match(r"[-*+] ", row) else None
        fields = _BETWEEN_FIELDS.split(row) if on_top and re.match(rf"[\W_]{{0,8}}{_FIELD}", row) else []
        if len(fields) > 1 and not heading:
            # Several fields on one line.
            for each in filter(None, map(_LABELLED.fullmatch, fields)):
                note(each[1], each[2])
        elif row.startswith("|") and re.fullmatch(r"[-|: ]+", following) and row.count("|") > 3 and on_top:
            # A table with a column for each field.
            cells = rows[number + 2].split("|") if number + 2 < len(rows) else []
            for label, cell in zip(row.split("|"), cells, strict=False):
                if re.fullmatch(_LABELS, label.strip(" *_:"), re.I):
                    note(label.strip(" *_:"), cell)
        elif heading or (found and not found[2] and row.startswith("**") and on_top):
            # A later "Status" section is about something else, where the record has given its own.
            # A changelog further down lists only amendments.
            spent = found and (said.get(found[1].lower()) or found[1].lower() == "changelog")
            section = found[1] if found and (on_top or not spent) else None
            underlined = source.name.endswith(".rst") and row != source.heading
            others += bool(heading and not found and (underlined or re.match(r"##|==", row)))
            if found and section:
                note(section, found[2])
        elif found and (on_top or section or ("](" in found[2] and found[1].lower().startswith("super"))):
            note(found[1], found[2])
            listing = None if found[2] else found[1]
        elif listing and row:
            note(listing, row)
        elif section and re.search(r"\w", row) and not re.match(r"[-*] \[ \]", row):
            note(section, row)
        elif on_top and (notice := _NOTICE.match(row)):
            note("status", notice[1])
    return said
