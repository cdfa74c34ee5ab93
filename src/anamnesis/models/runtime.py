"""Turns published files, and the graphs that ship in `weights/`, into things that run."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from tokenizers import CompiledTokenizer, Tokenizer

from anamnesis.models.hub import Published

T = TypeVar("T")
R = TypeVar("R")
CORES = min(os.cpu_count() or 1, 8)
Floats = NDArray[np.float32]
WEIGHTS = Path(__file__).parent / "weights"


def load_tokenizer(model: Published) -> CompiledTokenizer:
    path = model.file("tokenizer.json")
    try:
        return Tokenizer.from_file(str(path)).compile()
    except Exception as error:  # tokenizers raises the bare class.
        raise model.damaged() from error


def load_shipped(name: str) -> dict[str, Floats]:
    with safe_open(WEIGHTS / f"{name}.safetensors", "numpy") as file:
        return {key: file.get_tensor(key).astype(np.float32) for key in file.keys()}  # noqa: SIM118


class Checkpoint:
    """Published weights. The table of word vectors stays on disk and is read by the row."""

    def __init__(self, model: Published, prefix: str = "") -> None:
        try:
            file: Any = safe_open(model.file(model.weights), "numpy")
        except SafetensorError as error:
            raise model.damaged() from error
        self._file, self._prefix = file, prefix
        self._words = file.get_slice(f"{prefix}embeddings.word_embeddings.weight")

    def word_vectors(self, tokens: Iterable[int]) -> Floats:
        return np.concatenate(
            [self._words[token : token + 1] for token in tokens], dtype=np.float32
        )

    def names(self) -> list[str]:
        """Of the weights that a shipped graph needs."""
        names = (key.removeprefix(self._prefix) for key in self._file.keys())  # noqa: SIM118
        return [
            name
            for name in names
            if name.startswith(("embeddings.", "encoder."))
            and not name.endswith(("word_embeddings.weight", "position_ids"))
        ]

    def weight(self, name: str) -> Floats:
        return np.asarray(self._file.get_tensor(self._prefix + name), np.float32)

    def head(self, name: str) -> Floats:
        """A weight that lies outside the encoder."""
        return np.asarray(self._file.get_tensor(name), np.float32)

    def layers(self) -> dict[str, Floats]:
        return {name: self.weight(name) for name in self.names()}


class Graph:
    """An ONNX graph. One that ships without weights is given them here."""

    def __init__(self, model: Published, path: Path, weights: Mapping[str, NDArray[Any]]) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = 1
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
        if weights:
            options.add_external_initializers(list(weights), values)
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's failures share no narrower base.
            raise model.damaged() from error

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> Floats:
        output: Floats = self._session.run(None, inputs)[0]
        return output


def in_parallel(run: Callable[[T], R], inputs: Sequence[T]) -> list[R]:
    """Short inputs run faster with a core each than with all the cores on one at a time."""
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(run, inputs))


def together(first: Callable[[], T], second: Callable[[], R]) -> tuple[T, R]:
    """For loading a tokenizer and a graph, which both let other threads run."""
    with ThreadPoolExecutor(1) as pool:
        started = pool.submit(copy_context().run, second)
        return first(), started.result()


def softmax(logits: Floats) -> Floats:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    shares: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return shares


def sigmoid(logits: Floats) -> Floats:
    return (0.5 + 0.5 * np.tanh(logits / 2)).astype(np.float32)


def linear(weights: Mapping[str, Floats], name: str, inputs: Floats) -> Floats:
    return inputs @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
    return scaled
