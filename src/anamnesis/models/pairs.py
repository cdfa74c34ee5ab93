"""The judge's heads: what a statement does to an earlier one, and whether words support it."""

from collections.abc import Sequence

import numpy as np

from anamnesis.models.encoder import CLS, SEP, Tokens, encoder, split_words
from anamnesis.models.runtime import Floats, linear, softmax

SAME, REPLACES, INDEPENDENT, PARTLY = range(4)
"""`PARTLY`: the later statement ends one part of the earlier one, and leaves the rest."""
STATEMENT_TOKENS = 120
QUESTION_TOKENS = 40
ASIDE_TOKENS = 30
LIKELY = 0.5


def pair_tokens(earlier: str, later: str, aside: str = "") -> Tokens:
    """`aside` is what else was said with the later statement."""
    premise = _tokens(later)
    if aside:
        premise += [*_tokens("|"), *_tokens(aside)[:ASIDE_TOKENS]]
    # The later statement is the premise, as it was in the published model's training.
    return Tokens.in_one_step([CLS, *premise, SEP, *_tokens(earlier), SEP])


def support_tokens(asked: str, said: str, statement: str) -> Tokens:
    """`asked` is what the assistant had said, and `said` is what the person did."""
    question = [*_tokens("AI:"), *_tokens(asked)[-QUESTION_TOKENS:]] if asked else []
    premise = [*question, *_tokens("User:"), *_tokens(said)]
    return Tokens.in_one_step([CLS, *premise, SEP, *_tokens(statement), SEP])


def _tokens(statement: str) -> list[int]:
    words = split_words(statement.strip().removesuffix("."))
    return [token for word in words for token in word.tokens][:STATEMENT_TOKENS]


def compare(pairs: Sequence[tuple[str, str, str]]) -> Floats:
    """For each (earlier, later, aside), the chances of the four ways that they can stand."""
    chances = _chances("ruling", [pair_tokens(*pair) for pair in pairs])
    # A merge hides the later wording, so each statement must say all that the other does.
    if alike := np.flatnonzero(chances[:, SAME] >= LIKELY).tolist():
        back = _chances("ruling", [pair_tokens(pairs[row][1], pairs[row][0]) for row in alike])
        doubt = (chances[alike, SAME] - back[:, SAME]).clip(0)
        chances[alike, SAME] -= doubt
        chances[alike, INDEPENDENT] += doubt
    return chances


def support(cases: Sequence[tuple[str, str, str]]) -> Floats:
    """For each (asked, said, statement), the chance that the statement follows."""
    return _chances("support", [support_tokens(*case) for case in cases])[:, 1]


def are_supported(cases: Sequence[tuple[str, str, str]]) -> list[bool]:
    if not cases:
        return []
    threshold = encoder("judge").heads["threshold.support"][0]
    return [bool(chance >= threshold) for chance in support(cases)]


def _chances(head: str, sequences: Sequence[Tokens]) -> Floats:
    model = encoder("judge")
    encoded = model.encode(sequences)
    summaries = np.array([np.concatenate([states[0], states.mean(axis=0)]) for states in encoded])
    return softmax(linear(model.heads, head, summaries))
