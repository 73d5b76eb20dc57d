"""Recall by meaning: off by default, and never in the way. Keywords answer whenever it cannot."""

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from postil.library.library import Library
from postil.model.errors import BadCall, Refused
from postil.model.memory import Memory
from postil.search import conditions
from postil.search.finder import Finder
from postil.search.index import Progress
from postil.search.query_terms import QueryTerm
from postil.search.schema import content_of
from postil.store.config import set_keys
from postil.store.home import digest

if TYPE_CHECKING:
    from postil.search.embedder import Embedder
    from postil.search.similarity import Similarity
    from postil.search.vectors import Vectors

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_EXTRA = "Recall by meaning needs Postil's extra `semantic`. In its checkout, run: pip install '.[semantic]'."
_BATCH = 32
_COMMAND_SECONDS = 1.5
"""What one command spends on memories that have no embedding yet."""
_ENOUGH_EMBEDDED = 0.9


class Semantic:
    def __init__(self, library: Library) -> None:
        self._library, self._home = library, library.scopes.home
        self._loaded: tuple[str, Embedder, Vectors] | None = None
        self._lock = threading.Lock()
        self.note: str | None = None
        """Why the last answer came from keywords alone, or lacked some embeddings."""

    @property
    def is_on(self) -> bool:
        return self._library.scopes.user_config.semantic

    @property
    def model(self) -> str:
        return self._library.scopes.user_config.semantic_model or DEFAULT_MODEL

    def turn_on(self, model: str | None = None) -> None:
        """Download the model if need be, and try it. `model` is a folder, or a name on Hugging Face."""
        model = os.path.abspath(model) if model and os.path.isdir(model) else model or self.model
        if not os.path.isdir(model) and (os.path.isabs(model) or model.startswith(".")):
            raise BadCall(
                f"{model} is no folder. Give one with tokenizer.json and model.onnx, or a model's name."
            )
        try:
            self._load(model)
        except Refused as error:
            if os.path.isdir(model) or str(error) == _EXTRA:
                raise
            from postil.search.embedder import download

            download(model, self._folder(model))
            self._load(model)
        self._configure({"semantic": True, "semantic_model": None if model == DEFAULT_MODEL else model})

    def turn_off(self) -> None:
        self._configure({"semantic": False})

    def embed(self, progress: Progress | None = None, go_on: Callable[[], bool] = lambda: True) -> int:
        """Embed the memories that are new, while `go_on` says so, and return how many are left."""
        return self._embed(self._library.view().finder, progress, go_on)

    def erase(self, memory: Memory) -> None:
        for file in (self._home.cache / "vectors").glob("*.sqlite"):
            with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(file)) as db, db:
                db.execute("PRAGMA secure_delete = ON")
                db.execute("DELETE FROM vectors WHERE content = ?", (content_of(memory),))

    def similarity(
        self, finder: Finder, text: str, sought: Sequence[QueryTerm], among: set[int] | None
    ) -> "Similarity | None":
        """Rate the memories whose keys are `among` by meaning, or return None where keywords must answer alone."""
        self.note = None
        if self._library.live and (not self._loaded or self._loaded[0] != self.model) and self._lock.locked():
            self.note = "The model for recall by meaning is loading, so this answer is by keywords alone."
            return None
        try:
            embedder, vectors = self._load(self.model)
        except Refused as error:
            self.note = f"This answer is by keywords alone. {error}"
            return None
        if not self._library.live:
            deadline = time.monotonic() + _COMMAND_SECONDS
            self._embed(finder, None, lambda: time.monotonic() < deadline)
        tables = [vectors.table(each) for each in finder.snapshots]
        done, missing = sum(len(each.keys) for each in tables), sum(len(each.missing) for each in tables)
        if missing:
            remedy = "" if self._library.live else " `postil semantic on` finishes them."
            self.note = (
                f"{done:,} of {done + missing:,} memories are embedded; keywords answer meanwhile.{remedy}"
            )
        # The model places even nonsense near something.
        words = [each for each in sought if each.required]
        real = sum(
            finder.frequency("text", each.root) > 0 or embedder.is_word(each.written) for each in words[:20]
        )
        if not done or done < _ENOUGH_EMBEDDED * (done + missing) or 2 * real < len(words[:20]) or not words:
            return None
        from postil.search.similarity import similarity

        return similarity(*vectors.similarities(tables, embedder.embed(text)), among)

    def _embed(self, finder: Finder, progress: Progress | None, go_on: Callable[[], bool]) -> int:
        from concurrent.futures import ThreadPoolExecutor

        embedder, vectors = self._load(self.model)
        pending = {
            each.contents[key]: key for each in finder.snapshots for key in vectors.table(each).missing
        }
        contents, done = list(pending), 0
        # A server leaves a processor to the editor.
        with ThreadPoolExecutor(1 if self._library.live else min(os.cpu_count() or 1, 4)) as pool:
            while done < len(contents) and go_on():
                batch = contents[done : done + _BATCH]
                # Another process may have done these meanwhile.
                memories = finder.select(conditions.among(pending[each] for each in vectors.load(batch)))
                embedded = pool.map(embedder.embed_memory, memories)
                vectors.add(dict(zip(map(content_of, memories), embedded, strict=True)))
                done += len(batch)
                if progress:
                    progress(done, len(contents))
        return len(contents) - done

    def _folder(self, model: str) -> Path:
        return Path(model) if os.path.isabs(model) else self._home.cache / "models" / digest(model)

    def _load(self, model: str) -> "tuple[Embedder, Vectors]":
        with self._lock:
            if not self._loaded or self._loaded[0] != model:
                try:
                    from postil.search.embedder import Embedder
                    from postil.search.vectors import Vectors
                except ImportError:
                    raise Refused(_EXTRA) from None
                embedder = Embedder(self._folder(model))
                file = self._home.cache / "vectors" / f"v1-{embedder.identity}.sqlite"
                self._loaded = model, embedder, Vectors(file, embedder.size)
            return self._loaded[1:]

    def _configure(self, changes: dict[str, object]) -> None:
        with self._home.locked(self._home.config_file):
            set_keys(self._home.config_file, changes)
