"""Cosines, turned into matches and into scores that can be fused with those of keywords."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from postil.search.embedder import Vector

_RELATED = 0.25
"""Below this cosine, MiniLM's texts have nothing in common."""
_NEAREST = 50
_LEAST_RANGE = 0.1


class Similarity(NamedTuple):
    nearest: list[int]
    """The keys of the memories that match by meaning, the best first."""
    scores: Callable[[Sequence[int]], list[float | None]]
    """From 0 to 1 for any keys; None for a memory that has no embedding yet."""


def similarity(keys: NDArray[np.int64], cosines: Vector, among: set[int] | None) -> Similarity | None:
    """Rate the memories whose keys are `among` by their cosines, or return None if none is related."""
    eligible = cosines if among is None else np.where(np.isin(keys, list(among)), cosines, -1)
    best = np.argpartition(-eligible, min(_NEAREST, len(keys) - 1))[:_NEAREST]
    best = best[np.argsort(-eligible[best], kind="stable")]
    high = float(eligible[best[0]])
    if high < _RELATED:
        return None
    # Zero lies between the average memory and the last of the nearest (tuned on the benchmark's sets).
    low = min((float(max(eligible[best[-1]], cosines.min()) + cosines.mean())) / 2, high - _LEAST_RANGE)

    def scores(wanted: Sequence[int]) -> list[float | None]:
        places = np.flatnonzero(np.isin(keys, wanted))
        scaled = ((cosines[places] - low) / (high - low)).clip(0, 1)
        found = dict(zip(keys[places].tolist(), scaled.tolist(), strict=True))
        return [found.get(key) for key in wanted]

    return Similarity(keys[best[eligible[best] >= max(_RELATED, high / 2)]].tolist(), scores)
