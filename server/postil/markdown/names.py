"""The forms in which names are compared: file names, titles and aliases."""

import re
import unicodedata
from urllib.parse import unquote

from postil.model.file_paths import without_suffix
from postil.model.memory import Memory

_MOST_ALIASES = 100


def folded(text: str) -> str:
    """Make `My%20Note` and `my note` the same, however their accents are composed."""
    return unicodedata.normalize("NFC", unquote(text)).casefold()


def folded_path(path: str) -> str:
    return without_suffix(folded(path.replace("\\", "/")))


def file_name(path: str) -> str:
    """Return the last part of a path, folded and without its Markdown suffix."""
    return folded_path(path).rpartition("/")[2]


def label(text: str) -> str:
    """Fold a title or an alias, and drop its emphasis and backticks."""
    return " ".join(folded(text[:400]).replace("`", "").replace("*", "").replace("’", "'").split())


def aliases(memory: Memory) -> list[str]:
    """Return the names in `aliases` or `alias`, and the time stamp that begins a Zettelkasten file's name."""
    found: list[str] = []
    for key, value in memory.extra.items():
        if key.lower() in ("aliases", "alias"):
            listed = [value, *value.split(",")] if isinstance(value, str) else value
            found += (
                (each.strip() for each in listed if isinstance(each, str)) if isinstance(listed, list) else ()
            )
    if stamp := re.search(r"[/\\](\d{10,14})[-_ ][^/\\]*$", memory.path):
        found.append(stamp[1])
    return [*dict.fromkeys(filter(None, found))][:_MOST_ALIASES]


def labels(memory: Memory) -> set[str]:
    """Return what a link may call a memory besides its id and its file's name."""
    return {label(each) for each in (memory.title, *aliases(memory))}


def letters(text: str) -> str:
    """Keep only letters and digits, so that a heading matches each tool's slug of it."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", folded(text)))
