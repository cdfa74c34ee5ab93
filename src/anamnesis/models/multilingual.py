"""The model for other languages. One adapter both finds facts and judges pairs of them."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from anamnesis.models.encoder import CLS, MULTILINGUAL_MODEL, SEP, Tokens, encoder, tokenizer
from anamnesis.models.runtime import Floats, linear, softmax

STATEMENT_TOKENS = 100
LIKELY = 0.5
SAME, INDEPENDENT, REPLACES = range(3)
"""In the order of the published model's entailment, neutrality and contradiction."""

Place = tuple[int, int]


def pieces(text: str) -> tuple[list[int], list[Place]]:
    """The tokens, and the characters that each stands for."""
    ids, places = [], []
    for word in re.finditer(r"\S+|\n\s*", text):
        start = word.start()
        # The tokenizer drops line breaks, but they are what sets pasted text apart.
        for token, length in _word_tokens("|" if word[0][0] == "\n" else word[0]):
            end = min(start + length, word.end())
            ids.append(token)
            places.append((start, end))
            start = end
    return ids, places


@lru_cache(20_000)
def _word_tokens(word: str) -> list[tuple[int, int]]:
    """Each with its number of characters. The tokenizer itself gives no offsets."""
    model = tokenizer(MULTILINGUAL_MODEL)
    ids = model.encode(word, add_special_tokens=False, encode_special_tokens=True).ids
    spelled = (model.id_to_token(each).lstrip("▁") for each in ids)
    return [
        (i, 1 if each.startswith(("<0x", "[UNK")) else len(each))
        for i, each in zip(ids, spelled, strict=True)
    ]


def message_tokens(ids: Sequence[int]) -> Tokens:
    return Tokens.in_one_step([CLS, *ids, SEP])


def pair_tokens(earlier: str, later: str) -> Tokens:
    premise, hypothesis = (pieces(each)[0][:STATEMENT_TOKENS] for each in (later, earlier))
    return Tokens.in_one_step([CLS, *premise, SEP, *hypothesis, SEP])


def compare(pairs: Sequence[tuple[str, str]]) -> Floats:
    """For each (earlier, later), the chances of the three ways that they can stand."""
    chances = _chances(pairs)
    # A merge hides the later wording, so each statement must say all that the other does.
    if alike := np.flatnonzero(chances[:, SAME] >= LIKELY).tolist():
        back = _chances([(pairs[row][1], pairs[row][0]) for row in alike])
        chances[alike, SAME] = np.minimum(chances[alike, SAME], back[:, SAME])
    return chances


def _chances(pairs: Sequence[tuple[str, str]]) -> Floats:
    model = encoder("languages")
    first = np.array([states[0] for states in model.encode([pair_tokens(*p) for p in pairs])])
    pooled = linear(model.heads, "pooler", first).clip(min=0)
    return softmax(linear(model.heads, "ruling", pooled))
