"""The frames of a stack trace, and where they lie in the workspace."""

import re
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import unquote

from postil.anchors.code import Code
from postil.anchors.source import Source

_FRAMES = 200
_PATH = r"""(?<![^\s("'\[@=>])(?P<path>(?:[a-z-]+:///?)?(?:[A-Za-z]:)?[^\s:("'\[>][^\s:"']{0,400}\.\w{1,6})"""
_FORMS = (
    r'File "(?P<path>[^"]{1,400})", line (?P<line>\d{1,9})(?:, in (?P<name>\S+))?',  # Python
    r"at (?:[\w.@]*/)*(?P<name>[\w.$<>]+)\((?P<file>[\w$]+\.\w+):(?P<line>\d{1,9})\)",  # Java
    r"at (?P<name>[^\s(]{1,400})\(.{0,400}\) in (?P<path>.{1,400}):line (?P<line>\d{1,9})",  # C#
    r"at (?:async |new )?(?P<name>\S{1,400})(?: \[as \w+\])? \((?P<path>.{1,400}?):(?P<line>\d{1,9}):\d+\)",  # Node
    _PATH
    + r":(?P<line>\d{1,9}): ?in [`']?(?:(?:block|rescue)(?: \(.{1,12}\))? in )?(?P<name>[^\s']+)",  # Ruby, pytest
    _PATH + r"::(?P<name>[\w:]+)",  # A test's id
    _PATH + r"[:(](?P<line>\d{1,9})",  # Go, Rust, compilers and the rest
)
_CALLER = r"^\s*(?:\d+: +(?:0x\w+ - )?(?P<rust>[\w:]+?)(?:::h[\da-f]{16})?|(?P<go>[\w./()*-]+)\(.*\))\s*$"
"""Go and Rust name the function on the line above."""
_LIBRARY = (
    r"(?:site-packages|dist-packages|node_modules|/pkg/mod|/gems|/\.cargo|^/rustc|/local/go/src"
    r"|/lib/(?:python|ruby)[\d.]*)/"
)


class Frame(NamedTuple):
    path: str
    line: int
    names: tuple[str, ...]
    """The function's name, in parts."""

    def line_in(self, source: Source | None) -> int:
        """The trace may come from another version of the file, so its function's name counts above its line."""
        if not source or not self.names:
            return self.line
        named = [each for each in source.definitions() if each.name.rpartition(".")[2] == self.names[-1]]
        named = [each for each in named if tuple(each.name.split(".")[-2:]) == self.names[-2:]] or named
        spans = [each.symbol for each in named]
        if not spans or any(each.lines[0] <= self.line <= each.lines[1] for each in spans):
            return self.line
        return min(spans, key=lambda each: abs(each.name_line - self.line)).name_line


def located(text: str, code: Code) -> list[Frame]:
    """The frames that lie in the workspace, with its paths, nearest to the fault first."""
    frames = (each._replace(path=_path_of(each, code) or "") for each in _frames(text))
    return [each for each in frames if each.path]


def _frames(text: str) -> list[Frame]:
    found, above = [], ""
    for row in text.splitlines():
        match = (
            next(filter(None, (re.search(form, row[:1000]) for form in _FORMS)), None) if "." in row else None
        )
        if match:
            fields = match.groupdict()
            caller = re.search(_CALLER, above[:1000])
            name = fields.get("name") or (caller and (caller["rust"] or caller["go"])) or ""
            names = tuple(re.findall(r"[\w?!]+", name))
            package = takewhile(str.islower, name.split(".")[:-2])
            path = "/".join((*package, fields["file"])) if "file" in fields else fields["path"]
            path = re.sub(r"^[a-z-]+://[^/]*", "", unquote(path) if "://" in path else path).replace(
                "\\", "/"
            )
            found.append(Frame(path, int(fields.get("line") or 0), names))
        above = row
    is_python = "most recent call last" in text or re.search(r"(?m)^E  ", text)
    return list(dict.fromkeys(reversed(found) if is_python else found))[:_FRAMES]


def _path_of(frame: Frame, code: Code) -> str | None:
    """The file that the frame means, although it may have run on another machine or as an installed package."""
    *outside, inner = re.split(_LIBRARY, frame.path)
    parts = [part for part in inner.split("/") if part not in ("", ".", "..")]
    shared: dict[str, int] = {}
    for path in code.name_index.called(parts[-1]) if parts else ():
        own = path.split("/")
        count = len(list(takewhile(bool, map(str.__eq__, reversed(own), reversed(parts)))))
        if count == len(parts) > bool(outside) or (not outside and (count == len(own) or count > 1)):
            shared[path] = 2 * count + (count == len(own))
    best = [path for path in shared if shared[path] == max(shared.values())]
    if len(best) > 1 and frame.names:
        best = [path for path in best if (source := code.source(path)) and frame.names[-1] in source.text]
    return best[0] if len(best) == 1 else None
