"""A small ONNX model that turns text into vectors. Only `download` uses the network."""

import hashlib
import os
import re
from pathlib import Path

# Each library reads its switch when it is first imported. onnxruntime would also write a device id.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from postil.markdown import prose
from postil.model.errors import Refused
from postil.model.memory import Memory
from postil.store import files

onnxruntime.disable_telemetry_events()  # Windows has a channel of its own.

Vector = NDArray[np.float32]

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENS = 256
"""What MiniLM and its like were made for."""
_PASSAGE_CHARACTERS = 1000
_MOST_PASSAGES = 24
_LETTERS_A_PIECE = 3.5
"""Real words split into longer pieces of the model's vocabulary than random letters do."""


def download(name: str, folder: Path) -> None:
    """Fetch a model from Hugging Face, the smallest weights that it has."""
    from huggingface_hub import hf_hub_download

    def fetch(file: str) -> str | None:
        try:
            hf_hub_download(name, file, local_dir=folder)
        except (
            Exception
        ) as error:  # The hub's errors have no common base, and its HTTP client's come through.
            return str(error).strip().partition("\n")[0]
        return None

    with files.writing(folder):
        files.private_folder(folder)
    failure = fetch("tokenizer.json") or (
        all(map(fetch, _WEIGHTS)) and "it has no ONNX weights that could be fetched"
    )
    if failure:
        raise Refused(
            f"{name} was not downloaded: {failure}. Check the name and the network, or give a folder."
        )


class Embedder:
    """A sentence model with mean pooling: a folder with `tokenizer.json` and ONNX weights."""

    def __init__(self, folder: Path) -> None:
        weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
        if weights is None or not (folder / "tokenizer.json").is_file():
            raise Refused(
                f"{folder} lacks tokenizer.json or model.onnx. Run `postil semantic on` to fetch the model."
            )
        options = onnxruntime.SessionOptions()
        # One thread a text, and no arena: the server stays small, and idle between keystrokes.
        options.intra_op_num_threads, options.enable_cpu_mem_arena, options.log_severity_level = 1, False, 4
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._inputs = [each.name for each in self._session.get_inputs()]
            self.size = len(self.embed("a test"))
        except Exception as error:  # Both libraries raise plain Exceptions.
            raise Refused(
                f"The model in {folder} cannot be used: {error}. Delete it, or name another."
            ) from None
        with open(weights, "rb") as stream:
            stream.seek(os.path.getsize(weights) // 2)
            self.identity = hashlib.sha256(b"%d %b" % (stream.tell(), stream.read(1 << 18))).hexdigest()[:16]

    def embed(self, text: str) -> Vector:
        """Return a text's vector, of unit length.

        Texts go one by one: in a batch, int8 models let each change the others' vectors.
        """
        text = text[: 20 * _TOKENS].encode(errors="replace").decode()
        ids = np.array(
            [self._tokenizer.encode(text, padding=None, truncation=Truncation(max_length=_TOKENS)).ids]
        )
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: feed[name].astype(np.int64) for name in self._inputs})[0][0]
        vector: Vector = (output.mean(axis=0) if output.ndim == 2 else output).astype(np.float32)
        return vector / max(float(np.linalg.norm(vector)), 1e-9)

    def embed_memory(self, memory: Memory) -> Vector:
        """One row a passage. Each passage starts with the title, which says what it is about."""
        body = prose.below_title(memory.body, memory.title)[: _MOST_PASSAGES * _PASSAGE_CHARACTERS]
        text = " ".join(f"{memory.summary or ''} {body}".split())
        count = max(1, round(len(text) / _PASSAGE_CHARACTERS))
        length = len(text) // count + 1
        passages = [text[start : start + length] for start in range(0, len(text) or 1, length)]
        lead = memory.title.removesuffix("…")
        return np.stack(
            [self.embed(each if each.startswith(lead) else f"{lead}\n{each}") for each in passages]
        )

    def is_word(self, word: str) -> bool:
        if not re.fullmatch(r"[a-z]+", word):
            return not word.isascii()
        pieces = len(self._tokenizer.encode(word, add_special_tokens=False, padding=None, truncation=None))
        return pieces == 1 or len(word) / max(pieces, 1) >= _LETTERS_A_PIECE
