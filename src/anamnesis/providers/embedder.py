"""A provider's embedder. It serves message search; beliefs need the local embedder's heads."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from anamnesis.errors import ModelUnavailable
from anamnesis.providers.api import BadReply
from anamnesis.providers.llm import Llm
from anamnesis.providers.presets import endpoint

TEXTS_A_REQUEST = 10
"""Qwen takes no more."""
CHARACTERS = 2_000


class ProviderEmbedder:
    def __init__(self, name: str, width: int) -> None:
        """`name` is `PROVIDER:MODEL`, followed by ` at URL` if it has a base URL."""
        model, _, base_url = name.partition(" at ")
        self._llm = Llm(endpoint(model, base_url or None))
        self._width = width

    def embed(self, text: str) -> NDArray[np.float32]:
        vector: NDArray[np.float32] = self.embed_all([text])[0]
        return vector

    def embed_all(self, texts: Sequence[str]) -> NDArray[np.float32]:
        rows: list[list[float]] = []
        try:
            for start in range(0, len(texts), TEXTS_A_REQUEST):
                some = texts[start : start + TEXTS_A_REQUEST]
                rows += self._llm.embed([text[:CHARACTERS] for text in some])
            vectors = np.array(rows, np.float32).reshape(len(texts), len(rows[0]))
        except (BadReply, ValueError, IndexError) as error:
            reason = error if isinstance(error, BadReply) else "its vectors are malformed"
            raise ModelUnavailable(f"{self._llm.endpoint.name} failed: {reason}.") from None
        fitted = np.nan_to_num(vectors) @ _fitting(vectors.shape[1], self._width)
        fitted /= np.linalg.norm(fitted, axis=1, keepdims=True).clip(1e-9)
        return fitted.astype(np.float16).astype(np.float32)


@cache
def _fitting(given: int, width: int) -> NDArray[np.float32]:
    """A store's vectors have one width. Narrower ones are padded, and wider ones folded with
    fixed random signs, which nearly keeps their cosines. `RandomState` never changes its stream."""
    signs = np.random.RandomState(0).choice([-1, 1], given)
    matrix = np.zeros((given, width), np.float32)
    matrix[np.arange(given), np.arange(given) % width] = signs
    return matrix
