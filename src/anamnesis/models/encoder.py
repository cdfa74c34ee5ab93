"""The local model: a published DeBERTa, with one of this project's adapters merged in at load."""

import math
import re
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anamnesis.models.hub import Published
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
    "cross-encoder/nli-deberta-v3-xsmall",
    "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    "model.safetensors",
    283,
)
PAD, CLS, SEP = 0, 1, 2
BATCH_TOKENS = 256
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


def split_words(text: str) -> list[Word]:
    words = []
    for match in _WORD.finditer(text):
        start, end = match.span()
        attached = start > 0 and not text[start - 1].isspace()
        words.append(Word(start, end, _tokens(match[0][:60], attached)))
    return words


@cache
def _tokenizer() -> Any:
    return load_tokenizer(LOCAL_MODEL)


@lru_cache(50_000)
def _tokens(word: str, attached: bool) -> tuple[int, ...]:
    # The tokenizer drops line breaks, but they are what sets pasted text apart.
    if word[0] == "\n":
        word, attached = "¶" if word.count("\n") > 1 else "|", False
    word = word.replace("’", "'")
    if attached and not word.isalnum() and (mark := _tokenizer().token_to_id(word)) is not None:
        return (mark,)
    tokens = _tokenizer().encode(word, add_special_tokens=False, encode_special_tokens=True).ids
    return tuple(tokens[:WORD_TOKENS]) or (PAD,)


@cache
def checkpoint() -> Checkpoint:
    return Checkpoint(LOCAL_MODEL, "deberta.")


def graph_inputs(sequences: Sequence[Sequence[int]]) -> dict[str, NDArray[Any]]:
    """Padded word vectors, their mask, and DeBERTa's bucket for each pair of positions."""
    length = max(map(len, sequences))
    tokens = np.array([[*sequence, *[PAD] * (length - len(sequence))] for sequence in sequences])
    distinct, where = np.unique(tokens, return_inverse=True)
    distance = np.subtract.outer(np.arange(length), np.arange(length))
    far = np.ceil(np.log(np.abs(distance).clip(1) / 128) / np.log(511 / 128) * 127) + 128
    buckets = np.where(np.abs(distance) <= 128, distance, far * np.sign(distance)).astype(np.int64)
    return {
        "words": checkpoint().word_vectors(distinct.tolist())[where.reshape(tokens.shape)],
        "mask": np.array([np.arange(length) < len(each) for each in sequences], np.float32),
        "near": np.arange(buckets.min(), buckets.max() + 1, dtype=np.int64) + 256,
        "buckets": buckets - buckets.min(),
    }


def batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indexes grouped by length, so that little of a batch is padding."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > budget:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


class Encoder:
    """`heads` holds whatever else was trained with the adapter."""

    last_used = 0.0

    def __init__(self, adapter: str) -> None:
        trained = load_shipped(adapter)
        weights = checkpoint().layers()
        for key in [key for key in trained if key.endswith(".adapter.up")]:
            layer = key.removesuffix(".adapter.up")
            change = trained.pop(key) @ trained.pop(f"{layer}.adapter.down")
            weights[f"{layer}.weight"] += change
        self.heads = trained
        graph = partial(Graph, LOCAL_MODEL, WEIGHTS / "deberta.onnx", weights)
        self._graph, _ = together(graph, _tokenizer)
        Encoder.last_used = time.monotonic()

    def encode(self, sequences: Sequence[Sequence[int]]) -> list[Floats]:
        """One vector for each token of each sequence."""
        Encoder.last_used = time.monotonic()
        lengths = [len(sequence) for sequence in sequences]
        # Even the few pairs of one verdict are shared among the cores.
        share = math.ceil(len(lengths) / CORES) * max(lengths, default=0)
        grouped = list(batches(lengths, min(share, BATCH_TOKENS)))
        outputs = in_parallel(
            lambda batch: self._graph.run(graph_inputs([sequences[index] for index in batch])),
            grouped,
        )
        encoded = dict(zip(chain(*grouped), chain(*outputs), strict=True))
        return [encoded[index][:length] for index, length in enumerate(lengths)]


@cache
def encoder(adapter: str) -> Encoder:
    """Shared by every `Memory` in the process, and unloaded when idle: a server mostly recalls."""
    loaded = Encoder(adapter)
    threading.Thread(target=_unload_when_idle, daemon=True).start()
    return loaded


def _unload_when_idle() -> None:
    while (idle := time.monotonic() - Encoder.last_used) < IDLE_SECONDS:
        time.sleep(IDLE_SECONDS - idle)
    for cached in (encoder, checkpoint, _tokenizer):
        cached.cache_clear()
