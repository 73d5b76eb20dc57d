"""Front matter as people really write it: found, split into entries, and read as far as it can be."""

import json
import re
from typing import Any, NamedTuple

from frontmatter.default_handlers import BaseHandler

from postil.markdown.render import render_fields
from postil.markdown.yaml_tree import Excessive, Unreadable, YamlNode, compose
from postil.model.limits import HEADER_BYTES
from postil.model.problem import Fix, Problem, Severity

_OPENING = re.compile(
    r"\ufeff?(?:[ \t]*+(?:<!--(?:(?!-->)[\s\S])*+-->[ \t]*+)?(?>\r\n|\n|\r))*+"
    r"[ \t]*-{3,}[ \t]*(?:\r\n|\n|\r)"
)
_CLOSING = re.compile(r"(?<=[\r\n])(?:-{3,}|\.\.\.)[ \t\xa0]*(?:\r\n|\n|\r|\Z)")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\n|\r)|[^\r\n]+")
_KEY = re.compile(r"""(["']?)([^\W\d][\w .-]{0,80}?)\1[ \t]*(?::(?!//)|：)[ \t\xa0]*""")
_INNER = re.compile(r"( +(?:- +)?|- +)(?:([A-Za-z_][\w-]*):[ \t]+)?(\S(?:.*\S)?)[ \t]*")
_STRUCTURE = re.compile(r"^[ \t\xa0]*+(?:-[ \xa0]++)?(?:[\w-]++:\xa0)?")
_MARKER = re.compile(r"(?:<{7}|={7}|>{7}|\|{7})(?:\s|$)")
_PHRASE_LISTS = ("symptoms", "triggers")
_CLOSERS = {"[": "]", "{": "}", '"': '"', "'": "'"}


class HeaderField(NamedTuple):
    """One top-level `key: value`. Offsets are into the whole file's text."""

    key: str
    start: int
    line: int
    node: YamlNode
    repaired: str | None = None
    """The mended text that the value was read from. The spans of its items are into this."""

    @property
    def name(self) -> str:
        """The key as Postil's fields spell it."""
        return self.key.strip().lower().replace("-", "_").replace(" ", "_")


class Header(NamedTuple):
    entries: tuple[HeaderField, ...] = ()
    problems: tuple[Problem, ...] = ()
    start: int = 0
    end: int = 0
    """Where the closing `---` starts."""
    body_start: int = 0
    """0 if there is no front matter."""

    @property
    def damaged(self) -> bool:
        return any(problem.severity is Severity.ERROR for problem in self.problems)


class Handler(BaseHandler):
    """A python-frontmatter handler that keeps values as typed, keys in their order, and the body as it is."""

    FM_BOUNDARY = _OPENING
    START_DELIMITER = END_DELIMITER = "---"

    def export(self, metadata: dict[str, object], **kwargs: object) -> str:
        return render_fields(metadata)

    def format(self, post: Any, **kwargs: object) -> str:
        return f"---\n{self.export(post.metadata)}---\n{post.content}"


def count_lines(text: str, start: int, end: int) -> int:
    return text.count("\n", start, end) or text.count("\r", start, end)


def read_header(text: str, path: str = "") -> Header:
    """Never fails: what cannot be read becomes a problem, and the other entries survive."""
    opening = _OPENING.match(text, 0, 4096)
    if not opening:
        return Header()
    start = opening.end()
    line = 1 + count_lines(text, 0, start)

    def refused(message: str) -> tuple[Problem]:
        return (Problem(path, line - 1, Severity.ERROR, "front-matter", message),)

    closing = _CLOSING.search(text, start)
    if not closing:
        keyed = re.match(r"[A-Za-z_][\w-]*:\s", text[start : start + 200])
        return Header(
            problems=refused("The front matter never ends. Add a `---` line below it.") if keyed else ()
        )
    end = closing.start()
    try:
        if end - start > HEADER_BYTES // 4 and len(text[start:end].encode(errors="replace")) > HEADER_BYTES:
            raise Excessive(f"it is over the limit of {HEADER_BYTES // 1024} KB")
        entries, problems = _whole(text, start, end, line), list[Problem]()
        if entries is None:
            entries, problems = _by_block(text, start, end, line, path)
            if not entries and not any(_MARKER.match(each) for each in text[start:end].splitlines()):
                return Header()  # Prose between two rules.
    except Excessive as error:
        message = f"The front matter was not read: {error}. Make it smaller, or move its text to the body."
        return Header((), refused(message), start, end, closing.end())
    return Header(tuple(entries), tuple(problems), start, end, closing.end())


def _whole(text: str, start: int, end: int, line: int) -> list[HeaderField] | None:
    """The entries, if the text is a well-formed block map."""
    try:
        root = compose(text[start:end], start)
    except Excessive:
        raise
    except Unreadable:
        return None
    if root is None:
        return []
    if not root.is_map:
        return None
    entries = []
    for key, node in root.pairs:
        if key.text is None:
            return None
        line += count_lines(text, start, key.start)
        start = key.start
        entries.append(HeaderField(key.text, start, line, node))
    return entries


def _by_block(
    text: str, start: int, end: int, line: int, path: str
) -> tuple[list[HeaderField], list[Problem]]:
    """Read each top-level key by itself, so that one bad value costs no other."""
    blocks: list[list[int]] = []
    entries: list[HeaderField] = []
    problems: list[Problem] = []
    for number, row in enumerate(_LINE.finditer(text, start, end), line):
        content = row[0].rstrip()
        if _MARKER.match(content):
            blocks.append([row.end(), row.end(), number + 1])
        elif not content or content.lstrip().startswith("#"):
            continue
        elif blocks and (content[0] in " \t\xa0]}" or content.startswith("- ")):
            blocks[-1][1] = row.start() + len(content)
        else:
            blocks.append([row.start(), row.start() + len(content), number])
    for first, last, number in blocks:
        whole = _whole(text, first, last, number)
        if whole is not None:
            entries += whole
        elif key := _KEY.match(text, first, last):
            entry, found = _repair(text, key, last, number, path)
            entries.append(entry)
            problems += found
        else:
            message = (
                "This line of the front matter is not `name: value`. Correct it, or move it to the body."
            )
            problems.append(Problem(path, number, Severity.ERROR, "front-matter", message))
    return entries, problems


def _repair(
    text: str, key: re.Match[str], end: int, line: int, path: str
) -> tuple[HeaderField, list[Problem]]:
    """Read a value that is not YAML as what was plainly meant, or else as text, flagged."""
    name, raw = key[2], text[key.end() : end]
    # A tab's width is whichever makes sense of the block.
    readings = (_indented(raw, width) for width in ((2, 4, 8) if "\t" in raw else ()))
    rows = next((each for each in readings if _value_of("k: " + "\n".join(each))), None) or _indented(raw, 2)
    problems: list[Problem] = []

    def quoted(value: str, row: int) -> str:
        result = json.dumps(value, ensure_ascii=False)
        message = (
            f"The value of `{name}` needs quotes to be valid YAML, and was read as text. Write {result}."
        )
        fix = Fix("Put the value in quotes", value, result)
        problems.append(Problem(path, line + row, Severity.WARNING, "front-matter", message, fix=fix))
        return result

    def needs_quotes(value: str) -> bool:
        unclosed = value[0] in _CLOSERS and _CLOSERS[value[0]] not in value[1:]
        return not unclosed and _value_of(f"k: {value}") is None

    mended = "k: " + "\n".join(rows)
    node = _value_of(mended)
    if node is None and rows[0] and not any(_KEY.match(row.lstrip()) for row in rows[1:]):
        value = " ".join(row.strip() for row in rows)
        if needs_quotes(value):
            node = _value_of(mended := f"k: {_flow_list(value) or quoted(value, 0)}")
    elif node is None and not rows[0]:
        for number, row in enumerate(rows):
            if (inner := _INNER.fullmatch(row)) and not inner[3].endswith(":") and needs_quotes(inner[3]):
                start = inner.end(1) if name.lower() in _PHRASE_LISTS else inner.start(3)
                rows[number] = row[:start] + quoted(row[start : inner.end(3)], number)
        node = _value_of(mended := "k: " + "\n".join(rows))
    if node is None:
        node = YamlNode(0, 0, raw.strip(), '"')
        message = (
            f"The value of `{name}` cannot be read. Close its brackets or quotes, and check its indentation."
        )
        if odd := re.search(r"[\xa0\x00-\x08\x0e-\x1f]", raw):
            message = (
                f"The value of `{name}` holds an invisible character, U+{ord(odd[0]):04X}. "
                "Remove it, or type a plain space."
            )
            line += count_lines(raw, 0, odd.start())
        problems = [Problem(path, line, Severity.ERROR, "front-matter", message)]
    node.start, node.end = key.end(), end
    return HeaderField(name, key.start(), line, node, mended), problems


def _indented(raw: str, tab: int) -> list[str]:
    """Return a value's lines with plain spaces before them, and after a dash or a key, as YAML needs."""
    rows = re.split(r"\r\n|\n|\r", raw)
    return [_STRUCTURE.sub(lambda found: found[0].replace("\xa0", " ").expandtabs(tab), row) for row in rows]


def _flow_list(value: str) -> str | None:
    """`[@ops, *.ts]` is a list whose items need quotes."""
    if not re.fullmatch(r"\[[^\[\]{}\"']*\]", value):
        return None
    return json.dumps([item.strip() for item in value[1:-1].split(",")], ensure_ascii=False)


def _value_of(block: str) -> YamlNode | None:
    try:
        root = compose(block)
    except Excessive:
        raise
    except Unreadable:
        return None
    return root.items[1] if root and root.is_map and len(root.items) == 2 else None
