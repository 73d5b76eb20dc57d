"""Bytes to text and back, however the file was saved."""

import contextlib
import re
from typing import NamedTuple

_ENCODINGS = frozenset(
    ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
)


class Decoded(NamedTuple):
    """A file's text, with its line ends as they were, and what it takes to write it back."""

    text: str
    encoding: str
    data: bytes

    @property
    def lossy(self) -> bool:
        """Say whether some bytes could not be read, so that writing the text back would lose them."""
        return "\ufffd" in self.text and self.text != self.data.decode(self.encoding, "ignore")

    def encode(self, text: str) -> bytes:
        """Encode new text in the file's own encoding, or in UTF-8 where that cannot hold the text or would be misread."""
        with contextlib.suppress(UnicodeEncodeError):
            # Left to itself, Python would write a big-endian file back as little-endian.
            big_endian = self.encoding in ("utf-16", "utf-32") and self.data[0] != 0xFF
            data = f"\ufeff{text}".encode(f"{self.encoding}-be") if big_endian else text.encode(self.encoding)
            if decode(data).text == text:
                return data
        return text.encode("utf-8", "replace")


def decode(data: bytes) -> Decoded:
    # This is `chardet.detect` without its guess at the language, which takes 95% of its time and cannot be turned off.
    # The function is not public, so pyproject.toml holds chardet to one minor version.
    from chardet import EncodingEra
    from chardet.pipeline.orchestrator import _run_pipeline_core as detect

    found = detect(
        data, EncodingEra.ALL, len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding="utf-8"
    )
    encoding = found[0].encoding or "utf-8"
    return Decoded(data.decode(encoding, "replace"), encoding, data)


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def line_end(text: str) -> str:
    found = re.search(r"\r\n|\n|\r", text)
    return found[0] if found else "\n"
