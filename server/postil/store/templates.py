"""The files that Postil ships, and new memories made from them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from postil.markdown.edit import compose, edit, typed
from postil.markdown.encoding import decode, unix_lines
from postil.markdown.front_matter import read_header
from postil.markdown.parse import parse, read_fields
from postil.model.errors import Refused
from postil.model.fields import FIELDS
from postil.model.limits import HEADER_BYTES
from postil.model.memory import Kind
from postil.store import files
from postil.store.scopes import FOLDER

_PLACEHOLDER = r"(?s)\{\{\s*(title|text)\s*(?::\n?(.*?))?\}\}"


def shipped(name: str) -> Path:
    """A path such as `templates/memories`: inside the package in a wheel, at the top of a checkout."""
    package = Path(__file__).parent.parent
    return package / "shipped" / name if (package / "shipped").is_dir() else package.parent.parent / name


def template(kind: Kind, root: Path | None) -> str:
    """The workspace's `.postil/templates/<kind>.md`, else Postil's own."""
    own = root and files.inside(root, f"{FOLDER}/templates/{kind}.md")
    file = own if own and own.suffix == ".md" and own.exists() else shipped(f"templates/memories/{kind}.md")
    try:
        return unix_lines(decode(files.read_bytes(file, HEADER_BYTES)).text)
    except OSError as error:
        raise Refused(f"The template {file} cannot be read: {error.strerror}. Mend or remove it.") from None


def fill(
    kind: Kind, root: Path | None, text: str, fields: Mapping[str, Any], *, outline: bool = True
) -> bytes:
    """A new memory. `{{text: outline}}` gives the outline where there is no text."""
    form = template(kind, root)
    header = read_header(form, f"{FOLDER}/templates/{kind}.md")
    if header.damaged:
        problem = header.problems[0]
        raise Refused(f"{problem.path}:{problem.line}: {problem.message}")
    given = {name: value for name, value in typed(fields).items() if value is not None}
    title = " ".join(given.pop("title", "").split())
    text = unix_lines(text).strip("\n").rstrip()

    body = form[header.body_start :]
    if not re.search(r"\{\{\s*text", body):
        body = body.rstrip() + "\n\n{{text}}"
    if not title or text.startswith("# "):
        body = re.sub(r"(?m)^.*\{\{\s*title\s*\}\}.*\n*", "", body)
    body = re.sub(
        _PLACEHOLDER, lambda slot: title if slot[1] == "title" else text or (outline and slot[2]) or "", body
    )
    body = body.strip("\n").rstrip() + "\n"

    defaults = read_fields(form, header)[0]
    defaults |= defaults.pop("extra")
    defaults = {name: value for name, value in defaults.items() if "{{" not in str(value) and name != "id"}
    if "tags" in defaults:
        given["tags"] = (*defaults["tags"], *given.get("tags", ()))
    merged = defaults | given
    order = [name for name in FIELDS if name in merged] + [name for name in merged if name not in FIELDS]
    data = compose({name: merged[name] for name in order}, body).encode(errors="replace")
    return edit(data, {"title": title}) if title and parse(data).title != title else data
