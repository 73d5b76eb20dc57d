"""The TOML front matter of Hugo and Zola, between `+++` lines."""

import json
import re

_HEADER = re.compile(r"(?s)\s{0,200}?\+\+\+[ \t]*\n(.*?)(?<=\n)\+\+\+[ \t]*(?=\n|\Z)")
_OWN_TABLES = ("params", "extra", "taxonomies")


def has_header(text: str) -> bool:
    return bool(_HEADER.match(text))


def as_yaml(text: str) -> str:
    """The text with such a header as YAML. The body keeps its line numbers."""
    if not (found := _HEADER.match(text)):
        return text
    import tomllib

    try:
        fields = tomllib.loads(found[1])
        for name in _OWN_TABLES:
            if isinstance(fields.get(name), dict):
                fields = fields.pop(name) | fields
        rows = (
            ": ".join(json.dumps(each, ensure_ascii=False, default=str) for each in field)
            for field in fields.items()
        )
        header = "".join(f"{row}\n" for row in rows)
    except (ValueError, RecursionError):
        # Line by line, so that one bad value costs no other.
        header = re.sub(r"(?m)^[ \t]*([\w\"'-]+)[ \t]*=[ \t]*", r"\1: ", found[1])
    padding = "\n" * (found[0].count("\n") - header.count("\n") - 1)
    return f"---\n{header}{padding}---{text[found.end() :]}"
