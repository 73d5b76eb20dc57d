"""Text to Memory. Parsing never fails: it gives a memory, with a list of problems."""

import contextlib
import hashlib
import json
import re
from functools import lru_cache
from typing import Any

from postil.markdown import hugo, prose, titles
from postil.markdown.encoding import Decoded, decode, unix_lines
from postil.markdown.front_matter import Header, HeaderField, count_lines, read_header
from postil.markdown.yaml_tree import YamlNode
from postil.model import values
from postil.model.fields import FIELDS
from postil.model.file_paths import from_root, package_of, without_suffix
from postil.model.memory import SPECIAL_NAMES, Kind, Memory, Scope, Sensitivity
from postil.model.problem import Fix, Problem, Severity

_FOLDER_KINDS = {name: kind for kind in Kind for name in (kind.folder, kind.value)}
_SPELLCHECKED = 200
"""Of a header's unknown keys. A header with more was not typed."""
_SENTENCES = ("title", "summary", "next")
_REST_OF_LINE = re.compile(r"[ \t]*(#[^\s#][^\r\n]*)")
_STRAY = (
    r"(?m)\A\+\+\+$|^---\n(?:[\w-]+:.*\n)*?(?:id|kind|status|tags|anchors|sensitivity):.*\n(?:.+\n)*?---$"
)
_JSON_HEADER = r'\s*(?:(?:;;;|---json)\s*\{?|\{)\s*"[\w-]+"\s*:'
_OTHER_TOOLS_KEYS = {
    "related",
    "date",
    "type",
    "name",
    "text",
    "term",
    "time",
    "stage",
    "start",
    "parents",
    "authors",
}


def revision_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def parse(
    content: bytes | str,
    name: str = "memory",
    *,
    scope: Scope = Scope.PROJECT,
    path: str = "",
    file: str = "",
) -> Memory:
    """Read one memory. `name` is its path below the scope's folder, which gives the defaults."""
    data = content if isinstance(content, bytes) else content.encode(errors="replace")
    decoded = decode(data) if data is content else Decoded(data.decode("utf-8-sig"), "utf-8", data)
    written = unix_lines(decoded.text)
    text, path = hugo.as_yaml(written), path or name
    header = read_header(text, path)
    fields, problems = read_fields(text, header, path)
    body = text[header.body_start :]

    if decoded.lossy:
        message = "Some bytes are not text and were skipped. Save the file as UTF-8."
        line = 1 + text.count("\n", 0, max(0, text.find("\ufffd")))
        problems.append(Problem(path, line, Severity.WARNING, "encoding", message))
    if conflict := prose.conflict_line(text):
        message = (
            "A merge conflict is unresolved, so this is not settled advice. "
            "Resolve it; `postil check --fix` does where only pins differ."
        )
        problems = [Problem(path, conflict, Severity.ERROR, "conflict", message)]
    if not header.body_start and (stray := _stray_header(text)):
        message = "These fields were not read. Put them first in the file, as YAML between two `---` lines."
        problems.append(Problem(path, stray, Severity.WARNING, "front-matter", message))
    if problems:
        _fail_closed(fields, text[: header.end or 4096])
    if text is not written:
        _fail_closed(fields, written[: len(written) - len(body)])

    *folders, file_name = name.split("/")
    stem = without_suffix(name)
    if package := package_of(path):
        stem = f"{package}/{stem}"
        fields["anchors"] = tuple(
            each._replace(at=from_root(package, each.at)) for each in fields.get("anchors", ())
        )
    kinds = [_FOLDER_KINDS[each.lower()] for each in folders if each.lower() in _FOLDER_KINDS]
    fields.setdefault("id", stem)
    fields.setdefault("kind", kinds[-1] if kinds else SPECIAL_NAMES.get(name, Kind.LESSON))
    fields.setdefault("topic", next((each for each in folders if each.lower() not in _FOLDER_KINDS), None))
    if "title" not in fields:
        fields["title"] = titles.implied(body, fields.get("summary"), file_name)
    return Memory(
        **fields,
        body=body,
        scope=scope,
        path=path,
        file=file,
        revision=revision_of(data),
        body_line=1 + count_lines(text, 0, header.body_start),
        conflicted=conflict is not None,
        problems=tuple(sorted(problems, key=lambda problem: problem.line)),
    )


def read_fields(text: str, header: Header, path: str = "") -> tuple[dict[str, Any], list[Problem]]:
    """The typed value of each field that is set, with the unknown ones under `extra`."""
    extra: dict[str, Any] = {}
    fields: dict[str, Any] = {"extra": extra}
    problems = list(header.problems)
    seen: dict[str, int] = {}

    def warn(entry: HeaderField, code: str, message: str, fix: Fix | None = None) -> None:
        problems.append(Problem(path, entry.line, Severity.WARNING, code, message, fix=fix))

    for entry in header.entries:
        name = entry.name
        known = FIELDS.get(name)
        if (first := seen.setdefault(name if known else entry.key, entry.line)) != entry.line:
            warn(
                entry,
                "front-matter",
                f"`{entry.key}` is also set on line {first}. This one counts; keep one.",
            )
        if known is None:
            extra[entry.key] = entry.node.value()
            if len(extra) <= _SPELLCHECKED and (meant := _near(name, tuple(FIELDS))):
                fix = Fix(f"Change to {meant}", entry.key, meant)
                warn(entry, "unknown-field", f"`{entry.key}` is not a field. Did you mean `{meant}`?", fix)
            continue
        value, typed = _as_meant(text, entry, name)
        if typed:
            quoted = json.dumps(typed, ensure_ascii=False)
            message = f"In YAML ` #` starts a comment, so other tools cut `{name}` short. Write {quoted}."
            warn(entry, "front-matter", message, Fix("Put the value in quotes", typed, quoted))
        if value is None or value == "":
            continue
        try:
            fields[name] = known.read(value)
        except ValueError as error:
            if known.is_list and entry.node.text is None and not entry.node.is_map:
                fields[name], faulty = _item_by_item(text, entry, path)
                problems += faulty
                continue
            extra[entry.key] = value
            meant = _near(value.lower(), known.choices) if isinstance(value, str) else None
            warn(
                entry,
                "front-matter",
                f"`{name}`: {error}.",
                Fix(f"Change to {meant}", value, meant) if meant else None,
            )
    if "created" not in fields and "date" in extra:
        with contextlib.suppress(ValueError):
            fields["created"] = values.moment(extra["date"])
    return fields, problems


def item_values(text: str, name: str, item: YamlNode) -> tuple[Any, ...] | None:
    """Return what one item of a list field means, or None if it cannot be read."""
    try:
        return _read_item(text, name, item)
    except ValueError:
        return None


def _read_item(text: str, name: str, item: YamlNode) -> tuple[Any, ...]:
    read = FIELDS[name].read
    return tuple(read([_phrase(text, item) if read is values.texts else item.value()]))


def _phrase(text: str, item: YamlNode) -> str:
    """`- KeyError: 'id'` is a symptom, not a map."""
    return text[item.start : item.end] if item.text is None else item.text


def _item_by_item(text: str, entry: HeaderField, path: str) -> tuple[tuple[Any, ...], list[Problem]]:
    """Read a list so that a faulty item costs no other."""
    source, good, problems = entry.repaired or text, list[Any](), []
    line, counted = entry.line, 0 if entry.repaired else entry.start
    for item in entry.node.items:
        try:
            good += _read_item(source, entry.name, item)
        except ValueError as error:
            line, counted = line + count_lines(source, counted, item.start), max(counted, item.start)
            message = f"`{entry.name}`: {error}. This item was left out."
            problems.append(Problem(path, line, Severity.WARNING, "front-matter", message))
    return tuple(dict.fromkeys(good)), problems


def _as_meant(text: str, entry: HeaderField, name: str) -> tuple[Any, str | None]:
    """A known field's value, and the text as typed if YAML would take part of it for a comment."""
    node = entry.node
    if node.text is None:
        reader = FIELDS[name].read
        if node.flow and (reader is values.text or FIELDS[name].choices):
            return text[node.start : node.end], None  # `title: [WIP]`
        if reader is values.texts and not node.is_map:
            return [_phrase(entry.repaired or text, each) for each in node.items], None
    elif not node.style and not entry.repaired and (rest := _REST_OF_LINE.match(text, node.end)):
        if FIELDS[name].read is values.words:
            return f"{node.text} {rest[1]}", None
        if name in _SENTENCES:
            typed = text[node.start : rest.end()].strip()
            return typed, typed
    if node.text and name in (*_SENTENCES, "id", "key"):
        return node.text, None
    return node.value(typed=name == "metadata"), None


def _stray_header(text: str) -> int | None:
    """The line of front matter that is JSON or TOML, or has text above it."""
    opening = text[:1000]
    if re.match(_JSON_HEADER, opening):
        return 1
    if "\n---\n" not in opening and not opening.startswith("+++"):
        return None
    found = re.search(_STRAY, prose.without_fences(opening))
    return opening.count("\n", 0, found.start()) + 1 if found else None


def _fail_closed(fields: dict[str, Any], header_text: str) -> None:
    """Raise a faulty header's sensitivity to the highest that it names, or to secret if that is unreadable."""
    for key, typed in re.findall(
        r"(?im)(?:^\W{0,8}|[{,]\s*\")(s\w{7,12})\W{0,2}[:=][ \t]*([^\n#]*)", header_text
    ):
        if key.lower() == "sensitivity" or _near(key.lower(), ("sensitivity",)):
            try:
                level = values.choice(Sensitivity, typed)
            except ValueError:
                level = Sensitivity.SECRET
            if level.exceeds(fields.get("sensitivity", Sensitivity.WORK)):
                fields["sensitivity"] = level


@lru_cache(maxsize=4096)
def _near(word: str, known: tuple[str, ...]) -> str | None:
    """The known word that `word` is a slip of the fingers away from."""
    if word in _OTHER_TOOLS_KEYS or not 3 <= len(word) <= 20:
        return None
    import difflib

    swapped = (each for each in known if sorted(each) == sorted(word) and each[0] == word[0])
    return next(iter(difflib.get_close_matches(word, known, 1, 0.84)), None) or next(swapped, None)
