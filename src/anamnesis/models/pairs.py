"""The judge's head: how likely a later statement is to restate, replace or leave an earlier one."""

from collections.abc import Sequence

import numpy as np

from anamnesis.models.encoder import CLS, SEP, encoder, split_words
from anamnesis.models.runtime import Floats, linear, softmax

SAME, REPLACES, INDEPENDENT = range(3)
STATEMENT_TOKENS = 120
LIKELY = 0.5


def pair_tokens(earlier: str, later: str) -> list[int]:
    # The later statement is the premise, as it was in the published model's training.
    return [CLS, *_tokens(later), SEP, *_tokens(earlier), SEP]


def _tokens(statement: str) -> list[int]:
    words = split_words(statement.strip().removesuffix("."))
    return [token for word in words for token in word.tokens][:STATEMENT_TOKENS]


def compare(pairs: Sequence[tuple[str, str]]) -> Floats:
    """For each (earlier, later) pair, the chances of `SAME`, `REPLACES` and `INDEPENDENT`."""
    chances = _one_way(pairs)
    # A merge hides the later wording, so each statement must say all that the other does.
    if alike := np.flatnonzero(chances[:, SAME] >= LIKELY).tolist():
        back = _one_way([(pairs[row][1], pairs[row][0]) for row in alike])
        doubt = (chances[alike, SAME] - back[:, SAME]).clip(0)
        chances[alike, SAME] -= doubt
        chances[alike, INDEPENDENT] += doubt
    return chances


def _one_way(pairs: Sequence[tuple[str, str]]) -> Floats:
    model = encoder("judge")
    encoded = model.encode([pair_tokens(*pair) for pair in pairs])
    summaries = np.array([np.concatenate([states[0], states.mean(axis=0)]) for states in encoded])
    return softmax(linear(model.heads, "ruling", summaries))
