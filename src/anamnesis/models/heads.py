"""Linear heads over an embedder's vectors. Each embedder has its own, with its own thresholds."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from anamnesis.models.embedder import local_name
from anamnesis.models.runtime import Floats, linear, load_shipped, sigmoid, softmax, unit

TOPIC_SCALE = 1024
TOPIC_WIDTH = 512
HELPFUL_TOO = 2.5
"""Bearing is the chance of being needed. About this many times as many beliefs would help."""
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
    aspects: Floats
    """The chances that it gives each part of a profile, or none."""
    marks: Floats
    """The chances that it is intimate, and that it is about the person and not a piece of work."""

    def of(self, rows: list[int]) -> "BeliefTraits":
        return BeliefTraits(**{name: values[rows] for name, values in vars(self).items()})


@dataclass(frozen=True)
class Cues:
    """What the wording shows: the share of the request's words in each belief, whether it is about
    someone whom the request names, and whether the request is a direct question."""

    words: Floats
    is_named: NDArray[np.bool_]
    is_direct: bool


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


def need_signals(request: RequestTraits, beliefs: BeliefTraits, cues: Cues) -> Floats:
    """For a shortlist. Each belief is seen beside the best of the others, and beside the fifth."""
    bearing = bearing_signals(request, beliefs)
    ordered = np.sort(bearing, axis=0)
    of_request = [request.personal, float(cues.is_direct), float(cues.is_named.any())]
    columns = [
        bearing,
        bearing - ordered[-1],
        bearing - ordered[-min(5, len(ordered))],
        np.stack([cues.words, cues.is_named, beliefs.marks[:, 0]], axis=1),
        beliefs.stakes[:, 1:],
        np.tile(of_request, (len(bearing), 1)),
    ]
    return np.concatenate(columns, axis=1, dtype=np.float32)


def blended(network: Floats, bearing: Floats) -> Floats:
    """The network has seen few people, and alone it dismisses too much of what others need."""
    chances: Floats = np.sqrt(network * (HELPFUL_TOO * bearing).clip(max=1))
    return chances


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
            softmax(self._apply("belief.aspects", vectors)),
            sigmoid(self._apply("belief.marks", vectors)),
        )

    def request(self, vector: Floats) -> RequestTraits:
        return RequestTraits(
            vector,
            unit(self._apply("request.key", vector)),
            sigmoid(self._apply("request.facets", vector)),
            float(sigmoid(self._apply("request.personal", vector))[0]),
        )

    def bearing(self, request: RequestTraits, beliefs: BeliefTraits) -> Floats:
        """A first estimate of `need`, which is quick enough for every belief."""
        return sigmoid(self._apply("bearing", bearing_signals(request, beliefs)))[:, 0]

    def need(self, request: RequestTraits, beliefs: BeliefTraits, cues: Cues) -> Floats:
        """The chance that each belief would change the answer to the request."""
        if not len(cues.words):
            return np.zeros(0, np.float32)
        hidden = np.tanh(self._apply("need.hidden", need_signals(request, beliefs, cues)))
        network = sigmoid(self._apply("need.output", hidden))[:, 0]
        return blended(network, self.bearing(request, beliefs))

    def _apply(self, name: str, inputs: Floats) -> Floats:
        return linear(self._weights, name, inputs)


@cache
def heads(embedder: str) -> Heads:
    return Heads(load_shipped(local_name(embedder)))
