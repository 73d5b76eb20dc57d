"""The smallest edit of a memory's text: only the spans of the changed values are replaced."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import frontmatter

from postil.markdown import hugo, render
from postil.markdown.encoding import decode, line_end, unix_lines
from postil.markdown.front_matter import Handler, Header, HeaderField, read_header
from postil.markdown.parse import parse, read_fields
from postil.markdown.splices import Patch, Splice, column, end_of, rows, spliced
from postil.model.anchor import Anchor
from postil.model.errors import BadCall, Refused
from postil.model.fields import FIELDS
from postil.model.file_paths import from_package, from_root, package_of
from postil.model.memory import plain
from postil.model.problem import Severity


def typed(changes: Mapping[str, Any]) -> dict[str, Any]:
    """Loose values as their fields' types. None, like an empty value, means "not set". Raises BadCall."""
    result: dict[str, Any] = {}
    for key, value in changes.items():
        field = FIELDS.get(key.strip().lower().replace("-", "_"))
        if not key.strip() or not key.isprintable() or len(key) > 200:
            raise BadCall(f"{key!r} cannot be the name of a field. Use letters, digits and underscores.")
        if field is None:
            result[key] = value
            continue
        try:
            value = None if value is None or value == "" else field.read(value)
        except ValueError as error:
            raise BadCall(f"{field.name}: {error}.") from None
        result[field.name] = None if value == () else value
    return result


def compose(fields: Mapping[str, Any], body: str) -> str:
    """A new file's text."""
    post = frontmatter.Post(body, Handler())
    post.metadata.update({name: value for name, value in typed(fields).items() if value is not None})
    return frontmatter.dumps(post)


def edit(data: bytes, changes: Mapping[str, Any], body: str | None = None, path: str = "") -> bytes:
    """Set fields (None removes one), and replace the body if one is given. Refuses a damaged file."""
    decoded = decode(data)
    problems = parse(data, path=path).problems
    for problem in problems:
        if problem.severity is Severity.ERROR or problem.code == "encoding":
            raise Refused(f"{path}:{problem.line}: {problem.message} The file was left as it is.")
    text, newline = decoded.text, line_end(decoded.text)
    if hugo.has_header(unix_lines(text)):
        raise Refused(
            f"{path}:1: Postil reads front matter between `+++` lines, but does not rewrite it. "
            "Edit the file by hand, or write its fields as YAML between `---` lines."
        )
    stray = next((each for each in problems if each.code == "front-matter"), None)
    if stray and not read_header(text).body_start:
        raise Refused(f"{path}:{stray.line}: {stray.message} The file was left as it is.")
    for name, value in typed(changes).items():
        if name == "anchors" and value and (package := package_of(path)):
            value = _as_in_package(package, value, text)
        text = _set(text, name, value, newline, path)
    if body is not None:
        head = text[: read_header(text).body_start]
        if head and not head.endswith(("\n", "\r")):
            head += newline
        if not head and read_header(body) != Header():
            head = f"---{newline}---{newline}"  # Or the body's own opening would be read as fields.
        if unix_lines(text[len(head) :]) != unix_lines(body):
            text = head + unix_lines(body).replace("\n", newline)
    if text == decoded.text:
        return data
    result = decoded.encode(text)
    if b"\0" in result and decode(result).text != text:
        raise Refused(f"{path}:1: It holds NUL bytes, and would be misread after the edit. Remove them.")
    return result


def edit_spans(data: bytes, edits: Iterable[tuple[int, int, str]]) -> bytes:
    """Replace spans of a file's text, whose offsets count each line end as one character. All else stays."""
    decoded = decode(data)
    if decoded.lossy:
        raise Refused("Some of its bytes are not text. Save the file as UTF-8.")
    pairs = [found.start() - count for count, found in enumerate(re.finditer("\r\n", decoded.text))]
    moved = [
        (start + bisect_left(pairs, start), end + bisect_left(pairs, end), new) for start, end, new in edits
    ]
    return decoded.encode(spliced(decoded.text, moved))


def _as_in_package(package: str, anchors: Iterable[Anchor], text: str) -> tuple[Anchor, ...]:
    """A package's memory spells its anchors from that package. Those that stay keep their spelling."""
    present = read_fields(text, read_header(text))[0].get("anchors", ())
    spelt = {from_root(package, each.at): each.at for each in present}
    return tuple(each._replace(at=spelt.get(each.at) or from_package(package, each.at)) for each in anchors)


def _set(text: str, name: str, value: Any, newline: str, path: str) -> str:
    """Set or remove one field, in the first way that reads back with nothing else changed or lost."""
    header = read_header(text)
    before = read_fields(text, header)[0]
    entries = _named(header, name)
    if len(entries) > 1:
        lines = " and ".join(str(each.line) for each in entries)
        raise Refused(f"{path}: `{name}` is set on lines {lines}. Keep one, then try again.")
    if (not entries and value is None) or (
        name in before and name in FIELDS and repr(before[name]) == repr(value)
    ):
        return text
    if entries and value is not None and (mended := _patchable(text, entries[0], name, value, newline)):
        text, entries = mended, _named(read_header(mended), name)
    entry = entries[0] if entries else None
    for splices, remarks in _attempts(text, read_header(text), entry, name, render.simplify(value)):
        result = spliced(text, ((start, end, _with_line_ends(newline, new)) for start, end, new in splices))
        if _only_changed(header, result, name, value) and _keeps(result, name, remarks):
            return result
    raise Refused(
        f"{path}: `{name}` cannot be set without disturbing what else the front matter says. Edit the file by hand."
    )


def _named(header: Header, name: str) -> list[HeaderField]:
    return [each for each in header.entries if (each.name if name in FIELDS else each.key) == name]


def _with_line_ends(newline: str, text: str) -> str:
    return re.sub(r"\r\n|\r|\n", newline, text)


def _patchable(text: str, entry: HeaderField, name: str, value: Any, newline: str) -> str | None:
    """Return the text with a field in a form that can be patched, or None if it has one.

    What was not valid YAML becomes so, and a lone anchor or param that gets company becomes a list.
    """
    node, start, end = entry.node, entry.node.start, end_of(text, entry.node)
    has_comment = (entry.repaired or "").count("#") > (node.text or "").count("#")
    if entry.repaired and (node.text is None or has_comment):
        start, new = entry.start, entry.key + entry.repaired[1:].replace(": \n", ":\n", 1)
    elif node.is_map and isinstance(value, tuple) and len(value) > 1 and _names_an_item(node.value()):
        old = text[start:end]
        new = f"[{old}]" if node.flow else "- " + _with_line_ends("\n", old).replace("\n", "\n  ")
    else:
        return None
    mended = spliced(text, [(start, end, _with_line_ends(newline, new))])
    entries = _named(read_header(mended), name)
    if len(entries) != 1 or entries[0].repaired:
        return None
    return _patchable(mended, entries[0], name, value, newline) or mended


def _names_an_item(pairs: Mapping[str, Any]) -> bool:
    return "at" in pairs or isinstance(pairs.get("name"), str)


def _only_changed(old: Header, text: str, name: str, value: Any) -> bool:
    """Read the result back: the field has its new value, and all others have their old ones."""
    new = read_header(text)

    def others(header: Header) -> list[tuple[str, Any]]:
        return [(each.key, each.node.value()) for each in header.entries if each not in _named(header, name)]

    if new.damaged or not new.body_start or others(old) != others(new):
        return False
    if value is None:
        return not _named(new, name)
    if name not in FIELDS:
        return len(_named(new, name)) == 1 and not _named(new, name)[0].repaired
    return bool(plain(read_fields(text, new)[0].get(name)) == plain(value))


def _keeps(text: str, name: str, remarks: list[str]) -> bool:
    """Say whether the field still has these comments, unknown keys and faulty items."""
    if not remarks:
        return True
    header = read_header(text)
    start = _named(header, name)[0].start
    end = next((each.start for each in header.entries if each.start > start), header.end)
    field = unix_lines(text[start:end])
    return all(field.count(unix_lines(each)) >= count for each, count in Counter(remarks).items())


def _attempts(
    text: str, header: Header, entry: HeaderField | None, name: str, value: Any
) -> Iterator[tuple[list[Splice], list[str]]]:
    """Yield ways to make the change, the least intrusive first, each with the remarks that must outlast it."""
    if entry is None:
        indent = column(text, header.entries[0].start) if header.entries else 0
        lines = "".join(f"{' ' * indent}{line}\n" for line in render.pair(name, value))
        yield [(header.end, header.end, lines) if header.body_start else (0, 0, f"---\n{lines}---\n")], []
        return
    end = end_of(text, entry.node)
    if value is None:
        yield [(*rows(text, entry.start, end), "")], []
        return
    if entry.repaired:
        # Its spans are not the file's, so all that may be a comment in a list or a map counts as one.
        remarks = [] if entry.node.text else re.findall(r"\s(#[^\r\n]*)", text[entry.start : end])
    else:
        patch = Patch(text, name, entry.start, entry.node)
        if splices := patch.splices(value):
            yield splices, patch.remarks()
        remarks = Patch(text, name, entry.start, entry.node).remarks()
    first, *rest = render.pair(name, value)
    first = entry.key + first[len(name) :] if first.startswith(name) else first
    indent = column(text, entry.start)
    below = "".join(f"\n{' ' * indent}{line}" for line in rest)
    comments = "".join(f"{each}\n{' ' * indent}" for each in remarks if each.startswith("#"))
    row_end = rows(text, entry.start, end, keep_end=True)[1]
    yield [(entry.start, end, first), (row_end, row_end, below)], remarks
    # What follows on the line was read as part of the old value: `title: Fix #12 first`.
    yield [(entry.start, row_end, first + below)], remarks
    # A value of another shape has no place for the comments, which go above it.
    yield (
        [(entry.start, end, comments + first), (row_end, row_end, below)],
        [each for each in remarks if not each.startswith("#")],
    )
