"""Trains the one adapter that reads and judges in the other languages."""

import random
import re
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from anamnesis.models import multilingual
from anamnesis.models.encoder import MULTILINGUAL_MODEL, Tokens
from anamnesis.models.multilingual import INDEPENDENT, REPLACES, SAME
from anamnesis.models.runtime import Checkpoint
from anamnesis.vocabulary import DIMENSIONS
from training.examples import Group, groups, is_held_out, lines
from training.fitting import adapted_deberta, encode, fit, ship_adapter, staged
from training.lives import lives_for

WIDTH = 768
FROZEN_LAYERS = 5
ENGLISH_MESSAGES = 700
ENGLISH_GROUPS = 130
LONGEST_TOKENS = 70
WRONGLY_ENDED = 0.03
"""Of the held-out pairs that are both true. They were written to be hard."""
_MARK = re.compile(r"\[\[(.+?)\|([bpfdre])\]\]")
_RULINGS = {"S": SAME, "K": INDEPENDENT, "R": REPLACES}


@dataclass(frozen=True)
class Example:
    """A message has a dimension for each token, or -1 outside facts. A pair has a ruling."""

    tokens: Tokens
    dimensions: list[int] | None = None
    ruling: int = -1


def _message(text: str, facts: list[tuple[int, int, int]]) -> Example:
    ids, places = multilingual.pieces(text)
    dimensions = [
        next((kind for first, last, kind in facts if start < last and first < end), -1)
        for start, end in places
    ]
    return Example(multilingual.message_tokens(ids), dimensions)


def _unmarked(line: str) -> Example:
    line, text, facts, done = line.replace("\\n", "\n"), "", [], 0
    for mark in _MARK.finditer(line):
        text += line[done : mark.start()]
        facts.append((len(text), len(text) + len(mark[1]), "bpfdre".index(mark[2])))
        text, done = text + mark[1], mark.end()
    return _message(text + line[done:], facts)


def _english_messages(dice: random.Random) -> list[Example]:
    """They are longer and messier than the others, and what they teach carries over."""
    turns = [t for life in lives_for(held_out=False) for chat in life for t in chat]
    own = [turn for turn in turns if turn.role == "user"]
    found = (
        _message(turn.text, [(*m.clause, DIMENSIONS.index(m.dimension)) for m in turn.marks])
        for turn in dice.sample(own, 2 * ENGLISH_MESSAGES)
    )
    return [each for each in found if len(each.tokens) <= LONGEST_TOKENS][:ENGLISH_MESSAGES]


def _labelled_pairs(found: list[Group], dice: random.Random) -> list[tuple[str, str, int]]:
    pairs = []
    for group in found:
        for label, ruling in _RULINGS.items():
            pairs += [(group.earlier, later, ruling) for later in group.later[label]]
        pairs += [(later, group.earlier, SAME) for later in group.later["S"][:1]]
        # A published model of inference takes any two unrelated statements for a contradiction.
        stranger = dice.choice([each for each in found if each.facet != group.facet])
        pairs.append(
            (group.earlier, dice.choice(stranger.later["R"] or [stranger.earlier]), INDEPENDENT)
        )
    return pairs


def _heads() -> nn.ModuleDict:
    """The ruling starts from the published model's own classifier."""
    heads = nn.ModuleDict(
        {
            "word": nn.Linear(WIDTH, 1),
            "dimension": nn.Linear(WIDTH, 6),
            "pooler": nn.Linear(WIDTH, WIDTH),
            "ruling": nn.Linear(WIDTH, 3),
        }
    )
    published = Checkpoint(MULTILINGUAL_MODEL, "deberta.")
    for ours, theirs in (("pooler", "pooler.dense"), ("ruling", "classifier")):
        parts = {part: published.head(f"{theirs}.{part}") for part in ("weight", "bias")}
        heads[ours].load_state_dict({part: torch.tensor(each) for part, each in parts.items()})
    heads["pooler"].requires_grad_(False)
    return heads


def _loss(heads: nn.ModuleDict, states: Tensor, example: Example) -> Tensor:
    if example.dimensions is None:
        logits = heads["ruling"](heads["pooler"](states[0]).relu())
        return cross_entropy(logits, torch.tensor(example.ruling), label_smoothing=0.02)
    kinds = torch.tensor(example.dimensions)
    states, is_inside = states[1 : len(kinds) + 1], kinds >= 0
    loss = 2 * binary_cross_entropy_with_logits(heads["word"](states)[:, 0], is_inside.float())
    if is_inside.any():
        loss = loss + 0.2 * cross_entropy(heads["dimension"](states[is_inside]), kinds[is_inside])
    return loss


def _thresholds(held_out: list[tuple[str, str, int]]) -> dict[str, float]:
    chances = multilingual.compare([pair[:2] for pair in held_out])
    rulings = np.array([pair[2] for pair in held_out])
    bar = max(float(np.quantile(chances[rulings != REPLACES, REPLACES], 1 - WRONGLY_ENDED)), 0.6)
    ended = np.mean(chances[rulings == REPLACES, REPLACES] >= bar)
    print(f"replaces: threshold {bar:.2f} ends {ended:.3f} of held-out changes")
    return {"threshold.replaces": bar, "threshold.same": 0.85, "threshold.unsure": 0.4}


def main() -> None:
    dice = random.Random(0)
    messages = [_unmarked(line) for line in lines("languages/messages") if not is_held_out(line)]
    changes = groups("languages/changes")
    own = [each for each in changes if not is_held_out(each.earlier)]
    pairs = _labelled_pairs(own + dice.sample(groups("changes"), ENGLISH_GROUPS), dice)
    judged = [Example(multilingual.pair_tokens(a, b), ruling=ruling) for a, b, ruling in pairs]
    examples = 2 * messages + _english_messages(dice) + judged
    model, heads = adapted_deberta(MULTILINGUAL_MODEL, FROZEN_LAYERS), _heads()

    def loss_of(batch: list[Example]) -> Tensor:
        states = encode(model, [each.tokens for each in batch], MULTILINGUAL_MODEL)
        return (
            sum((_loss(heads, *each) for each in zip(states, batch, strict=True)), torch.zeros(()))
            / 20
        )

    def train() -> None:
        fit([model, heads], [examples], lambda each: len(each.tokens), loss_of)

    print(
        f"{len(examples)} examples, {sum(len(each.tokens) for each in examples)} tokens", flush=True
    )
    staged("languages", [model, heads], train)
    heads["pooler"].requires_grad_(True)  # Only what could be trained is shipped.
    ship_adapter("languages", [model, heads], {})
    held_out = _labelled_pairs([each for each in changes if is_held_out(each.earlier)], dice)
    ship_adapter("languages", [model, heads], _thresholds(held_out) | {"threshold": 0.5})
