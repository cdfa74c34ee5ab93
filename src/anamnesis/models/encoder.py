"""The local model: a published DeBERTa, with one of this project's adapters merged in at load."""

import os
import re
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from cachetools import cached
from numpy.typing import NDArray

from anamnesis.models.hub import Published
from anamnesis.models.quantizing import quantized
from anamnesis.models.runtime import (
    CORES,
    WEIGHTS,
    Checkpoint,
    Floats,
    Graph,
    in_parallel,
    load_shipped,
    load_tokenizer,
    together,
)

LOCAL_MODEL = Published(
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    "model.safetensors",
    369,
)
MULTILINGUAL_MODEL = Published(
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
    "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
    "model.safetensors",
    574,
)
"""It has the same shape, and so runs on the same graph."""
_BASES = {"reader": LOCAL_MODEL, "judge": LOCAL_MODEL, "languages": MULTILINGUAL_MODEL}
PAD, CLS, SEP = 0, 1, 2
IDLE_SECONDS = 300
WORD_TOKENS = 6
"""Only hashes, links and the like take more, and their start says enough."""

_WORD = re.compile(r"\w+(?:['’./-]\w+|,\d{3})*|\n\s*|([^\w\s])\1*")


@dataclass(frozen=True, slots=True)
class Word:
    """A word, a run of one punctuation mark or a line break, and where it stands in its text."""

    start: int
    end: int
    tokens: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Tokens:
    """What the model is given. A token sees only those whose step is no later than its own."""

    ids: Sequence[int]
    steps: Sequence[int]

    @classmethod
    def in_one_step(cls, ids: Sequence[int]) -> "Tokens":
        return cls(ids, [0] * len(ids))

    def __len__(self) -> int:
        return len(self.ids)


def split_words(text: str, first: int = 0, last: int = sys.maxsize) -> list[Word]:
    """The words between two places in the text."""
    words = []
    for match in _WORD.finditer(text, first, last):
        start, end = match.span()
        attached = start > 0 and not text[start - 1].isspace()
        words.append(Word(start, end, _tokens(match[0][:60], attached)))
    return words


@cached({}, condition=threading.Condition(), info=True)
def tokenizer(model: Published) -> Any:
    return load_tokenizer(model)


@lru_cache(50_000)
def _tokens(word: str, attached: bool) -> tuple[int, ...]:
    # The tokenizer drops line breaks, but they are what sets pasted text apart.
    if word[0] == "\n":
        word, attached = "¶" if word.count("\n") > 1 else "|", False
    word, english = word.replace("’", "'"), tokenizer(LOCAL_MODEL)
    if attached and not word.isalnum() and (mark := english.token_to_id(word)) is not None:
        return (mark,)
    tokens = english.encode(word, add_special_tokens=False, encode_special_tokens=True).ids
    return tuple(tokens[:WORD_TOKENS]) or (PAD,)


@cached({}, condition=threading.Condition(), info=True)
def checkpoint(model: Published) -> Checkpoint:
    return Checkpoint(model, "deberta.")


def graph_inputs(
    sequences: Sequence[Tokens], model: Published = LOCAL_MODEL
) -> dict[str, NDArray[Any]]:
    """Padded word vectors, their steps, and DeBERTa's bucket for each pair of positions."""
    length = max(map(len, sequences))
    tokens = np.full((len(sequences), length), PAD)
    # Padding comes after every step, so that no token sees it.
    steps = np.full((len(sequences), length), length, np.float32)
    for row, sequence in enumerate(sequences):
        tokens[row, : len(sequence)] = sequence.ids
        steps[row, : len(sequence)] = sequence.steps
    distinct, where = np.unique(tokens, return_inverse=True)
    distance = np.subtract.outer(np.arange(length), np.arange(length))
    far = np.ceil(np.log(np.abs(distance).clip(1) / 128) / np.log(511 / 128) * 127) + 128
    buckets = np.where(np.abs(distance) <= 128, distance, far * np.sign(distance)).astype(np.int64)
    return {
        "words": checkpoint(model).word_vectors(distinct.tolist())[where.reshape(tokens.shape)],
        "steps": steps,
        "near": np.arange(buckets.min(), buckets.max() + 1, dtype=np.int64) + 256,
        "buckets": buckets - buckets.min(),
    }


def graph_weights(
    trained: Mapping[str, Floats], model: Published = LOCAL_MODEL
) -> dict[str, NDArray[Any]]:
    """The published weights with an adapter merged in, and each linear layer quantized."""

    def prepared(name: str) -> dict[str, NDArray[Any]]:
        weight, layer = checkpoint(model).weight(name), name.removesuffix(".weight")
        if weight.ndim < 2 or not name.startswith("encoder.layer."):
            return {name: weight}
        if f"{layer}.adapter.up" in trained:
            weight += trained[f"{layer}.adapter.up"] @ trained[f"{layer}.adapter.down"]
        return {f"{layer}.{part}": value for part, value in quantized(weight).items()}

    parts = in_parallel(prepared, checkpoint(model).names())
    return {name: value for part in parts for name, value in part.items()}


class Encoder:
    """`heads` holds whatever else was trained with the adapter."""

    last_used = 0.0

    def __init__(self, adapter: str) -> None:
        trained = load_shipped(adapter)
        self.heads = {name: value for name, value in trained.items() if ".adapter." not in name}
        self._model = model = _BASES[adapter]
        graph = partial(Graph, model, WEIGHTS / "deberta.onnx", graph_weights(trained, model))
        self._graph, _ = together(graph, partial(tokenizer, model))
        Encoder.last_used = time.monotonic()

    def encode(self, sequences: Sequence[Tokens]) -> list[Floats]:
        """One vector for each token of each sequence.

        Each runs alone. A quantized graph scales by the whole batch, so a result would otherwise
        depend on its neighbours, and beliefs on the order of import.
        """
        Encoder.last_used = time.monotonic()
        return list(_background().map(self._encode_one, sequences))

    def _encode_one(self, sequence: Tokens) -> Floats:
        states: Floats = self._graph.run(graph_inputs([sequence], self._model))[0]
        return states


@cached({}, condition=threading.Condition())
def _background() -> ThreadPoolExecutor:
    """One thread a core, however many callers there are. They give way to those that recall."""
    return ThreadPoolExecutor(CORES, initializer=_give_way)


def _give_way() -> None:
    if sys.platform == "linux":  # Elsewhere this would slow the whole process, and not one thread.
        os.nice(10)


if sys.platform != "win32":  # A child of a fork has none of the pool's threads.
    os.register_at_fork(after_in_child=_background.cache_clear)


@cached({}, condition=threading.Condition(), info=True)
def encoder(adapter: str) -> Encoder:
    """Shared by every `Memory` in the process, and unloaded when idle: a server mostly recalls."""
    loaded = Encoder(adapter)
    threading.Thread(target=_unload_when_idle, daemon=True).start()
    return loaded


def _unload_when_idle() -> None:
    while (idle := time.monotonic() - Encoder.last_used) < IDLE_SECONDS:
        time.sleep(IDLE_SECONDS - idle)
    for load in (encoder, checkpoint, tokenizer):
        load.cache_clear()
