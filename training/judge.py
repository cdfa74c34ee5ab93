"""Trains the judge's adapter and heads in stages, and chooses its thresholds."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from anamnesis.models.encoder import Tokens
from anamnesis.models.pairs import INDEPENDENT, compare, pair_tokens, support_tokens
from training.deberta import WIDTH, Deberta
from training.examples import Inference, inferences, is_held_out
from training.fitting import adapted_deberta, encode, fit, ship_adapter, staged
from training.judge_lives import Meeting, balanced, is_clear, meetings
from training.judge_pairs import LABELS, Pair, ordinary_pairs, pairs_in
from training.judge_thresholds import thresholds
from training.statements import inferences_in

INDEPENDENT_MEETINGS = 2_000
REMINDERS = 1_500
MINED_FROM = 4_000
MINED = 900


@dataclass(frozen=True)
class Example:
    tokens: Tokens
    head: str
    label: int


def _rulings(pairs: Iterable[Pair]) -> list[Example]:
    return [Example(pair_tokens(*pair), "ruling", label) for *pair, label in pairs]


def _drawn(met: Iterable[Meeting]) -> list[Example]:
    return [Example(pair_tokens(*each.wordings), "ruling", each.label) for each in met]


def _supports(found: Iterable[Inference]) -> list[Example]:
    return [
        Example(support_tokens(each.asked, each.said, each.statement), "support", int(each.follows))
        for each in found
        if not is_held_out(each.said)
    ]


def _loss(model: Deberta, heads: nn.ModuleDict, batch: list[Example]) -> Tensor:
    encoded = encode(model, [example.tokens for example in batch])
    losses = []
    for example, states in zip(batch, encoded.unbind(), strict=True):
        summary = torch.cat([states[0], states[: len(example.tokens)].mean(0)])
        logits = heads[example.head](nn.functional.dropout(summary, 0.1))
        label = torch.tensor(example.label)
        losses.append(nn.functional.cross_entropy(logits, label, label_smoothing=0.02))
    return torch.stack(losses).mean()


def _train(
    model: Deberta, heads: nn.ModuleDict, epochs: Sequence[Sequence[Example]], rate: float
) -> None:
    fit([model, heads], epochs, lambda e: len(e.tokens), partial(_loss, model, heads), rate)


def _on_statements(model: Deberta, heads: nn.ModuleDict) -> None:
    """Statements that were written in pairs, and the check that words support a statement."""
    shuffler = random.Random(0)
    pairs = pairs_in("changes", "judge-hard") + ordinary_pairs(shuffler)
    _train(model, heads, [_rulings(pairs) + _supports(inferences())], 6e-4)


def _on_lives(model: Deberta, heads: nn.ModuleDict) -> None:
    """What the reader really draws, among enough written pairs that nothing is unlearned."""
    shuffler = random.Random(1)
    met = balanced(meetings(held_out=False), INDEPENDENT_MEETINGS, shuffler)
    pairs = pairs_in("changes") + shuffler.sample(pairs_in("judge", "judge-hard"), REMINDERS)
    _train(model, heads, [_drawn(met) + _rulings(pairs) + _supports(inferences())], 4e-4)


def _on_errors(model: Deberta, heads: nn.ModuleDict, data: Path) -> None:
    """The pairs of drawn claims that it gets most wrong, and text written for such errors."""
    shuffler = random.Random(2)
    ship_adapter("judge", (model, heads), {})
    met = [each for each in meetings(held_out=False) if is_clear(each)]
    linked = [each for each in met if each.label != INDEPENDENT]
    others = [each for each in met if each.label == INDEPENDENT]
    others = shuffler.sample(others, min(MINED_FROM, len(others)))
    doubts = compare([each.wordings for each in others])[:, INDEPENDENT]
    worst = [others[place] for place in np.argsort(doubts)[:MINED]]
    pairs = 2 * pairs_in("changes-again") + _reminders(REMINDERS, shuffler)
    supports = _supports(shuffler.sample(inferences(), 900) + inferences_in(data, 1_000, shuffler))
    _train(model, heads, [_drawn(linked + worst) + _rulings(pairs) + supports], 3e-4)


def _reminders(count: int, shuffler: random.Random) -> list[Pair]:
    halves = pairs_in("changes"), pairs_in("judge", "judge-hard")
    return [pair for half in halves for pair in shuffler.sample(half, count // 2)]


def main(data: Path) -> None:
    heads = nn.ModuleDict(
        {"ruling": nn.Linear(2 * WIDTH, len(LABELS)), "support": nn.Linear(2 * WIDTH, 2)}
    )
    modules = adapted_deberta(), heads
    staged("judge-statements", modules, partial(_on_statements, *modules))
    staged("judge-lives", modules, partial(_on_lives, *modules))
    staged("judge-errors", modules, partial(_on_errors, *modules, data))
    ship_adapter("judge", modules, {})
    ship_adapter("judge", modules, thresholds())
