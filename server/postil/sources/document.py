"""What the readers share: a source's file, read as Markdown with whatever front matter it has."""

import re
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from postil.markdown import hugo, prose
from postil.markdown.encoding import decode, unix_lines
from postil.markdown.front_matter import HeaderField, read_header
from postil.markdown.parse import parse, revision_of
from postil.model.memory import Memory
from postil.model.problem import Severity
from postil.sources import formats

_SECTIONS = re.compile(
    r"(?i)\W*(?:\d+\W+)?(?:status|context|context and problem statement|summary|overview|introduction|background"
    r"|proposal|decision|problem|purpose|description|meaning|persona|role|general|instructions|title|what"
    r"|table of contents|contents|cursor ?rules|\.[\w-]+"
    r"|(?:.* [-–—] )?architectur\w+ decision record(?: template)?)\W*"
)
_PLACEHOLDER = re.compile(r"(?i)[\w .:-]{0,16}(?:\{[^{}]*\}+|<[^<>]*>|\[[^\[\]]*\btitle\b[^\[\]]*\])")
_OTHER_TITLES = re.compile(r"(?m)^= +(\S.*)|^(\w.{0,200})\n(?:={4,}|#{4,}|\*{4,})$")
_INCLUSIONS = re.compile(
    r"(?:(?:@\S+|\.\. (?:md)?include:: .*(?:\n +:.*)*|include::.*"
    r"|--8<-- .*|\{% *include.*|```\{include\}[^`]*```)(?!\S)\s*)*+"
)
"""Claude's, Sphinx's, AsciiDoc's, MkDocs', Jekyll's and MyST's."""
_TEMPLATES = {"template", "templates", "skeleton"}
_TEMPLATE_WORDS = (
    "adr madr nygard architecture architectural decision record runbook playbook alert new short long full "
    "simple minimal bare yyyymmdd"
).split()
_INDEX_PAGES = ("readme", "index", "_index", "toc", "summary", "_sidebar", "contributing")


def is_section(heading: str) -> bool:
    """Whether it could stand in any document, and so names none."""
    return _SECTIONS.fullmatch(heading[:80]) is not None


class SourceFile:
    def __init__(self, root: Path, path: str, data: bytes, form: formats.Format) -> None:
        self.root, self.path, self.data, self.format = root, path, data, form
        self.folder, _, self.name = path.rpartition("/")
        self.stem = re.sub(rf"(?i)(?<=.)(?:\.instructions\..*|{formats.SUFFIX}|\.[^.]+)$", "", self.name)

    @cached_property
    def text(self) -> str:
        return hugo.as_yaml(self._written)

    @cached_property
    def _written(self) -> str:
        return unix_lines(decode(self.data).text)

    @cached_property
    def parsed(self) -> Memory:
        content = self.data if self.text == self._written else self.text
        memory = parse(content, self.name, path=self.path, file=str(self.root / self.path))
        return replace(memory, revision=revision_of(self.data))

    @cached_property
    def fields(self) -> dict[str, Any]:
        """The front matter as typed, by names in lower case with `_`."""
        return {each.name: each.node.value() for each in self._entries}

    def typed(self, name: str) -> str:
        """A field's text in the file, whatever YAML makes of it."""
        nodes = (each.node for each in self._entries if each.name == name)
        return next(
            (self.text[node.start : node.end] if node.text is None else node.text for node in nodes), ""
        )

    @cached_property
    def _entries(self) -> tuple[HeaderField, ...]:
        return read_header(self.text).entries

    @cached_property
    def heading(self) -> str | None:
        """The one that names the whole document, and not just its first section."""
        body = self.parsed.body
        if self.name.endswith((".adoc", ".rst")):
            found = _OTHER_TITLES.search(body[:2000])
            return (found[1] or found[2]).strip() if found else None
        first, others = next(iter(self._headings), None), self._headings[1:]
        if first is None or is_section(first.text) or _PLACEHOLDER.fullmatch(first.text[:200]):
            return None
        alone = not body[: first.start].strip() and all(each.level > first.level for each in others)
        return re.sub(r"^\*\*([^*]+)\*\*$", r"\1", first.text[:400]) if first.level == 1 or alone else None

    @property
    def sole_heading(self) -> str | None:
        """The heading, unless others of its rank follow. Where a description can stand in, doubt is enough."""
        return self.heading if sum(each.level == 1 for each in self._headings) < 2 else None

    @cached_property
    def _headings(self) -> list[prose.Heading]:
        return [*islice(prose.headings(self.parsed.body), 200)]

    @property
    def spoken_name(self) -> str:
        """`0018-kernel-hooks.md` is "Kernel hooks"."""
        stem = self.folder.rpartition("/")[2] if self.is_index else self.stem
        words = re.sub(r"[-_ ]+", " ", re.sub(r"^\d[\d-]*[-_ ]", "", stem)).strip() or self.name
        return words[0].upper() + words[1:]

    @property
    def is_index(self) -> bool:
        return self.stem.lower() in _INDEX_PAGES

    @property
    def has_no_text(self) -> bool:
        """Whether its text is empty, or only includes other files."""
        body = self.parsed.body.strip()
        return len(body) <= 500 and _INCLUSIONS.fullmatch(body) is not None

    @property
    def is_blank(self) -> bool:
        """Whether it has neither text nor front matter."""
        return self.has_no_text and self.parsed.body.strip() == self.text.strip()

    @property
    def is_template(self) -> bool:
        """`adr-template.md` is one, and `0007-use-a-page-template.md` a record."""
        words = re.findall(r"[a-z]+|\d+", self.stem.lower())
        unnumbered = any(len(each) > 2 and not each.strip("0xn") for each in words)
        own = {each for each in words if each.strip("0xn") and each not in _TEMPLATE_WORDS}
        in_folder = self.folder.rpartition("/")[2].lower().strip("_.") in _TEMPLATES
        return in_folder or (bool(own & _TEMPLATES) and (unnumbered or own <= _TEMPLATES))

    @property
    def topic(self) -> str | None:
        """The subfolder that it lies in, below the source's own folder."""
        names = self.folder.split("/")
        tops = (count for count in range(1, len(names)) if formats.of_folder("/".join(names[:count])))
        return next((names[count] for count in tops), None)

    def memory(self, **fields: Any) -> Memory:
        """The file as one memory. Its style is its own business: only what hides text is reported."""
        parsed = self.parsed
        problems = tuple(
            each._replace(severity=Severity.WARNING, fix=None)
            for each in parsed.problems
            if each.severity is Severity.ERROR or each.code == "encoding"
        )
        titled = self.typed("title").strip() and not _PLACEHOLDER.fullmatch(parsed.title[:200])
        usual: dict[str, Any] = {
            "id": self.path,
            "source": self.format.name,
            "title": parsed.title if titled else self.heading or self.spoken_name,
            "kind": parsed.kind if self.typed("kind").lower() == parsed.kind else self.format.kind,
            "summary": parsed.summary or " ".join(self.typed("description").split()) or None,
            "topic": parsed.topic or self.topic,
            "extra": {**parsed.extra, **({"id": parsed.id} if self.typed("id") else {})},
            "problems": problems,
        }
        return replace(parsed, **usual | fields)
