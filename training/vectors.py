"""Embeds examples once, and keeps their vectors beside the checkpoints."""

import pickle
from collections.abc import Callable, Iterable

import numpy as np
import torch
from torch import Tensor

from anamnesis.models.embedder import LocalEmbedder
from training.fitting import CHECKPOINTS

Embed = Callable[[Iterable[str]], Tensor]


def embedding(name: str) -> Embed:
    path, model = CHECKPOINTS / f"{name}-vectors.pickle", LocalEmbedder(name)
    vectors: dict[str, np.ndarray] = pickle.loads(path.read_bytes()) if path.exists() else {}

    def embed(texts: Iterable[str]) -> Tensor:
        listed = list(texts)
        if new := list(set(listed) - vectors.keys()):
            vectors.update(zip(new, model.embed_all(new), strict=True))
            CHECKPOINTS.mkdir(exist_ok=True)
            path.write_bytes(pickle.dumps(vectors))
        return torch.from_numpy(np.array([vectors[text] for text in listed]))

    return embed
