"""Linear heads over an embedder's vectors. Each embedder has its own, with its own thresholds."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from anamnesis.models.embedder import local_name
from anamnesis.models.runtime import Floats, linear, load_shipped, sigmoid, softmax, unit

TOPIC_SCALE = 1024
TOPIC_WIDTH = 512
BEARING_SIGNALS = ("learned match", "facets", "cosine")


@dataclass(frozen=True)
class BeliefTraits:
    """One row for each belief."""

    vectors: Floats
    keys: Floats
    facets: Floats
    stakes: Floats
    """The chances that missing it ignores a taste, spoils the answer, or puts someone at risk."""
    pace: Floats
    """The chances that it changes in weeks, months, years or never."""


@dataclass(frozen=True)
class RequestTraits:
    vector: Floats
    key: Floats
    facets: Floats
    personal: float
    """The chance that a good answer depends on who asks."""


def bearing_signals(request: RequestTraits, beliefs: BeliefTraits) -> Floats:
    """The learned match and the cosine reach constraints that no facet names."""
    shared_facets = np.log(beliefs.facets @ request.facets + 0.01)
    return np.stack(
        [beliefs.keys @ request.key, shared_facets, beliefs.vectors @ request.vector], axis=1
    )


class Heads:
    def __init__(self, weights: dict[str, Floats]) -> None:
        self._weights = weights

    def number(self, name: str) -> float:
        return float(self._weights[name][0])

    def topics(self, vectors: Floats) -> Floats:
        """Vectors that are close for statements which may restate or end one another.

        They hold whole numbers, so their products are exact and ties break alike everywhere.
        """
        precise: Floats = vectors.astype(np.float64)
        both = np.concatenate([precise, unit(self._apply("topic", precise))], axis=-1)
        return np.rint(unit(both) * TOPIC_SCALE).astype(np.float32)

    def beliefs(self, vectors: Floats) -> BeliefTraits:
        return BeliefTraits(
            vectors,
            unit(self._apply("belief.key", vectors)),
            sigmoid(self._apply("belief.facets", vectors)),
            softmax(self._apply("belief.stakes", vectors)),
            softmax(self._apply("belief.pace", vectors)),
        )

    def request(self, vector: Floats) -> RequestTraits:
        return RequestTraits(
            vector,
            unit(self._apply("request.key", vector)),
            sigmoid(self._apply("request.facets", vector)),
            float(sigmoid(self._apply("request.personal", vector))[0]),
        )

    def bearing(self, request: RequestTraits, beliefs: BeliefTraits) -> Floats:
        """The chance that each belief would change the answer to the request."""
        return sigmoid(self._apply("bearing", bearing_signals(request, beliefs)))[:, 0]

    def _apply(self, name: str, inputs: Floats) -> Floats:
        return linear(self._weights, name, inputs)


@cache
def heads(embedder: str) -> Heads:
    return Heads(load_shipped(local_name(embedder)))
