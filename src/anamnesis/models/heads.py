"""Small networks over an embedder's vectors. Each embedder has its own, with its own thresholds."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from anamnesis.models.runtime import Floats, linear, load_shipped, sigmoid, softmax, unit

TOPIC_SCALE = 1024
TOPIC_WIDTH = 512


@dataclass(frozen=True)
class BeliefTraits:
    """One row for each belief."""

    keys: Floats
    facets: Floats
    stakes: Floats
    """The chances that missing it ignores a taste, spoils the answer, or puts someone at risk."""
    pace: Floats
    """The chances that it changes in weeks, months, years or never."""


@dataclass(frozen=True)
class RequestTraits:
    key: Floats
    facets: Floats
    personal: float
    """The chance that a good answer depends on who asks."""


BEARING_SIGNALS = ("learned match", "facets", "cosine", "shared words")


def bearing_signals(
    request: RequestTraits, beliefs: BeliefTraits, cosines: Floats, coverage: Floats
) -> Floats:
    """The learned match and the cosine reach constraints that no facet names."""
    shared_facets = np.log(beliefs.facets @ request.facets + 0.01)
    return np.stack([beliefs.keys @ request.key, shared_facets, cosines, coverage], axis=1)


class Heads:
    def __init__(self, weights: dict[str, Floats]) -> None:
        self._weights = weights

    def number(self, name: str) -> float:
        return float(self._weights[name][0])

    def topics(self, vectors: Floats) -> Floats:
        """Vectors that are close for statements which may restate or end one another.

        They hold whole numbers, so their products are exact and ties break alike everywhere.
        """
        precise: Floats = vectors.astype(np.float64)  # type: ignore[assignment]
        learned = unit(linear(self._weights, "topic.out", self._hidden("topic", precise)))
        both = unit(np.concatenate([precise, learned * self.number("topic.weight")], axis=-1))
        return np.rint(both * TOPIC_SCALE).astype(np.float32)

    def beliefs(self, vectors: Floats) -> BeliefTraits:
        hidden = self._hidden("belief", vectors)
        return BeliefTraits(
            unit(linear(self._weights, "belief.key", hidden)),
            sigmoid(linear(self._weights, "belief.facets", hidden)),
            softmax(linear(self._weights, "belief.stakes", hidden)),
            softmax(linear(self._weights, "belief.pace", hidden)),
        )

    def request(self, vector: Floats) -> RequestTraits:
        hidden = self._hidden("request", vector)
        return RequestTraits(
            unit(linear(self._weights, "request.key", hidden)),
            sigmoid(linear(self._weights, "request.facets", hidden)),
            float(sigmoid(linear(self._weights, "request.personal", hidden))[0]),
        )

    def bearing(
        self, request: RequestTraits, beliefs: BeliefTraits, cosines: Floats, coverage: Floats
    ) -> Floats:
        """The chance that each belief would change the answer to the request."""
        signals = bearing_signals(request, beliefs, cosines, coverage)
        return sigmoid(linear(self._weights, "bearing", signals))[:, 0]

    def _hidden(self, name: str, vectors: Floats) -> Floats:
        return np.maximum(linear(self._weights, f"{name}.hidden", vectors), 0)


@cache
def heads(embedder: str) -> Heads:
    return Heads(load_shipped(f"{embedder}-topic") | load_shipped(f"{embedder}-recall"))
