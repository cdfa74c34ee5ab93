"""Text to unit vectors."""

import threading
from collections.abc import Sequence
from functools import cache, partial
from typing import Protocol

import numpy as np
from cachetools import cached
from tokenizers import Truncation

from anamnesis.models.hub import Published
from anamnesis.models.language import is_plainly_foreign
from anamnesis.models.runtime import (
    WEIGHTS,
    Checkpoint,
    Floats,
    Graph,
    in_parallel,
    linear,
    load_shipped,
    load_tokenizer,
    together,
    unit,
)
from anamnesis.providers.embedder import ProviderEmbedder

EMBEDDERS = {
    "english": Published(
        "Xenova/all-MiniLM-L6-v2",
        "751bff37182d3f1213fa05d7196b954e230abad9",
        "onnx/model_quantized.onnx",
        23,
    ),
    "multilingual": Published(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        "model.safetensors",
        480,
    ),
}
DEFAULT_EMBEDDER = "english"
WIDTH = 384
MAX_TOKENS = 256


class Embedder(Protocol):
    def embed(self, text: str) -> Floats: ...

    def embed_all(self, texts: Sequence[str]) -> Floats: ...


class LocalEmbedder:
    """Embeds each text alone. A quantized graph scales by the whole batch, so a text's vector
    would otherwise depend on its neighbours, and beliefs on the order of import."""

    def __init__(self, name: str) -> None:
        model = EMBEDDERS[name]
        self._truncation = Truncation(MAX_TOKENS)
        self._checkpoint = None
        if model.weights.endswith(".onnx"):
            graph = partial(Graph, model, model.file(model.weights), {})
        else:
            self._checkpoint = Checkpoint(model)
            graph = partial(Graph, model, WEIGHTS / "bert.onnx", self._checkpoint.layers())
        self._graph, self._tokenizer = together(graph, partial(load_tokenizer, model))

    def embed(self, text: str) -> Floats:
        tokens = self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids
        if self._checkpoint:
            states = self._graph.run({"words": self._checkpoint.word_vectors(tokens)})
        else:
            ids = np.array([tokens], np.int64)
            inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            states = self._graph.run(inputs)[0]
        return _rounded(unit(states.mean(axis=0)))

    def embed_all(self, texts: Sequence[str]) -> Floats:
        return np.array(in_parallel(self.embed, texts), np.float32).reshape(-1, WIDTH)


class BridgedEmbedder:
    """Other languages go through the multilingual model, and a linear map takes its vectors to
    where the English model would put their translations. One index then serves every language,
    and English text never loads the larger model."""

    def __init__(self) -> None:
        self._english = LocalEmbedder(DEFAULT_EMBEDDER)

    def embed(self, text: str) -> Floats:
        if not is_plainly_foreign(text):
            return self._english.embed(text)
        return _rounded(unit(linear(_bridge(), "bridge", embedder("multilingual").embed(text))))

    def embed_all(self, texts: Sequence[str]) -> Floats:
        return np.array(in_parallel(self.embed, texts), np.float32).reshape(-1, WIDTH)


@cache
def _bridge() -> dict[str, Floats]:
    return load_shipped("bridge")


def _rounded(vector: Floats) -> Floats:
    """As the store rounds it, so that fresh and stored vectors are equal."""
    return vector.astype(np.float16).astype(np.float32)


@cached({}, condition=threading.Condition(), info=True)
def embedder(name: str) -> Embedder:
    """The condition makes a second caller wait for the first, and not load a copy."""
    if name == DEFAULT_EMBEDDER:
        return BridgedEmbedder()
    return LocalEmbedder(name) if name in EMBEDDERS else ProviderEmbedder(name, WIDTH)


def local_name(name: str) -> str:
    """Beliefs are ranked by heads, which are fitted to a local embedder."""
    return name if name in EMBEDDERS else DEFAULT_EMBEDDER


def belief_embedder(name: str) -> Embedder:
    return embedder(local_name(name))
