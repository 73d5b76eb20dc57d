"""The smallest edit of a memory's text: only the spans of the changed values are replaced."""

import difflib
import re
from collections.abc import Iterator, Mapping
from typing import Any

import frontmatter

from postil.markdown import render
from postil.markdown.encoding import decode, line_end, unix_lines
from postil.markdown.front_matter import Handler, Header, HeaderField, read_header
from postil.markdown.parse import parse, read_fields
from postil.markdown.yaml_tree import YamlNode
from postil.model.errors import BadCall, Refused
from postil.model.fields import FIELDS
from postil.model.memory import plain
from postil.model.problem import Severity

Splice = tuple[int, int, str]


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
    for problem in parse(data, path=path).problems:
        if problem.severity is Severity.ERROR or problem.code == "encoding":
            raise Refused(f"{path}:{problem.line}: {problem.message} The file was left as it is.")
    text, newline = decoded.text, line_end(decoded.text)
    for name, value in typed(changes).items():
        text = _set(text, name, value, newline, path)
    if body is not None:
        head = text[: read_header(text).body_start]
        if head and not head.endswith(("\n", "\r")):
            head += newline
        if not head and read_header(body) != Header():
            head = f"---{newline}---{newline}"  # Or the body's own opening would be read as fields.
        if unix_lines(text[len(head) :]) != unix_lines(body):
            text = head + unix_lines(body).replace("\n", newline)
    return data if text == decoded.text else decoded.encode(text)


def _set(text: str, name: str, value: Any, newline: str, path: str) -> str:
    header = read_header(text)
    before = read_fields(text, header)[0]
    entries = [each for each in header.entries if (each.name if name in FIELDS else each.key) == name]
    if len(entries) > 1:
        lines = " and ".join(str(each.line) for each in entries)
        raise Refused(f"{path}: `{name}` is set on lines {lines}. Keep one, then try again.")
    if (not entries and value is None) or (
        name in before and name in FIELDS and repr(before[name]) == repr(value)
    ):
        return text
    for splices in _attempts(text, header, entries[0] if entries else None, name, render.simplify(value)):
        result = text
        for start, end, new in sorted(splices, key=lambda splice: splice[:2])[::-1]:
            result = result[:start] + new.replace("\n", newline) + result[end:]
        if _only_changed(header, result, name, value):
            return result
    raise Refused(f"{path}: `{name}` cannot be set without disturbing other fields. Edit the file by hand.")


def _only_changed(old: Header, text: str, name: str, value: Any) -> bool:
    """Read the result back: the field has its new value, and all others have their old ones."""
    new = read_header(text)

    def others(header: Header) -> list[tuple[str, Any]]:
        return [
            (e.key, e.node.value()) for e in header.entries if (e.name if name in FIELDS else e.key) != name
        ]

    if new.damaged or not new.body_start or others(old) != others(new):
        return False
    if value is None:
        return len(new.entries) == len(others(new))
    return name not in FIELDS or plain(read_fields(text, new)[0].get(name)) == plain(value)


def _attempts(
    text: str, header: Header, entry: HeaderField | None, name: str, value: Any
) -> Iterator[list[Splice]]:
    """Ways to make the change, the least intrusive first."""
    if entry is None:
        indent = _column(text, header.entries[0].start) if header.entries else 0
        lines = "".join(f"{' ' * indent}{line}\n" for line in render.pair(name, value))
        yield [(header.end, header.end, lines) if header.body_start else (0, 0, f"---\n{lines}---\n")]
    elif value is None:
        yield [(*_rows(text, entry.start, _end(text, entry.node)), "")]
    else:
        node = entry.node
        if not entry.repaired and (splices := list(_patch(text, node, value, name))):
            yield splices
        whole = f"\n{' ' * _column(text, entry.start)}".join(render.pair(name, value))
        whole = entry.key + whole[len(name) :] if whole.startswith(name) else whole
        yield [(entry.start, _end(text, node), whole)]
        # What follows on the line was read as part of the old value: `title: Fix #12 first`.
        yield [(entry.start, _rows(text, entry.start, _end(text, node), keep_end=True)[1], whole)]


def _patch(text: str, node: YamlNode, value: Any, name: str = "") -> Iterator[Splice]:
    if _same(node, value):
        return
    end, column = _end(text, node), _column(text, node.start)
    if node.text is not None and not isinstance(value, dict | list):
        style = node.style if node.style in ("'", '"') else ""
        yield node.start, end, " " * (node.start == end) + render.scalar(value, style=style)
    elif node.text and name == "tags" and "," in node.text:
        yield node.start, end, render.scalar(", ".join(value), style=node.style[:1].strip("|>"))
    elif node.flow and isinstance(value, list) and not node.is_map:
        kept = {each.text: text[each.start : each.end] for each in node.items if each.text is not None}
        parts = (kept.get(part) if isinstance(part, str) else None for part in value)
        yield (
            node.start,
            end,
            f"[{', '.join(old or render.flow(new) for old, new in zip(parts, value, strict=True))}]",
        )
    elif node.flow:
        yield node.start, end, render.flow(value)
    elif node.is_map and isinstance(value, dict) and node.items[0].text in value:
        yield from _patch_map(text, node, value, column)
    elif node.text is None and not node.is_map and isinstance(value, list) and value:
        yield from _patch_list(text, node, value)
    elif not name:
        yield node.start, end, f"\n{' ' * column}".join(render.block(value))


def _patch_map(text: str, node: YamlNode, value: dict[str, Any], column: int) -> Iterator[Splice]:
    for key, old in node.pairs:
        if key.text in value:
            yield from _patch(text, old, value[key.text])
        elif key.text in ("pin", "quote", "branch", "commit", "files") or "at" not in value:
            yield *_rows(text, key.start, _end(text, old)), ""
    added = {name: part for name, part in value.items() if name not in (key.text for key, _ in node.pairs)}
    if added:
        after = _rows(text, node.start, _end(text, node))[1]
        yield after, after, "".join(f"{' ' * column}{line}\n" for line in render.block(added))


def _patch_list(text: str, node: YamlNode, value: list[Any]) -> Iterator[Splice]:
    """Change a list in place, so that the items that stay keep their lines and comments."""
    first_row = _rows(text, node.items[0].start, node.items[0].start)[0]
    indent = re.match(r" *", text[first_row : node.items[0].start + 1])
    rows = [_rows(text, each.start, _end(text, each)) for each in node.items]
    old, new = [_identity(each.value()) for each in node.items], [_identity(part) for part in value]
    for _, first, last, new_first, new_last in difflib.SequenceMatcher(None, old, new, False).get_opcodes():
        if last - first == new_last - new_first:
            for item, part in zip(node.items[first:last], value[new_first:new_last], strict=True):
                yield from _patch(text, item, part)
            continue
        yield from ((*span, "") for span in rows[first:last])
        if added := value[new_first:new_last]:
            at = rows[last - 1][1] if last else rows[0][0]
            yield at, at, "".join(f"{indent[0] if indent else ''}{line}\n" for line in render.block(added))


def _identity(item: Any) -> str:
    return str(item.get("at", item.get("name", item)) if isinstance(item, dict) else item)


def _same(node: YamlNode, value: Any) -> bool:
    """Compare two values by `repr`, since Python takes 1, 1.0 and True for equal."""
    return repr(node.value(typed=True)) == repr(value)


def _end(text: str, node: YamlNode) -> int:
    """A block scalar's span takes in the line ends after it."""
    return node.start + len(text[node.start : node.end].rstrip())


def _column(text: str, offset: int) -> int:
    return offset - 1 - max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset))


def _rows(text: str, start: int, end: int, *, keep_end: bool = False) -> tuple[int, int]:
    """The whole lines that hold a span."""
    rest = re.compile(r"[^\r\n]*" if keep_end else r"[^\r\n]*(?:\r\n|\n|\r)?").match(text, end)
    return start - _column(text, start), rest.end() if rest else end
