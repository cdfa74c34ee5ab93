"""Trains the reader's adapter and heads in stages, and chooses its confidence threshold."""

import random
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import nn

from training.coding import coding_chats
from training.deberta import Deberta
from training.examples import is_held_out
from training.fitting import adapted_deberta, fit, ship_adapter, staged
from training.lives import drawn_from, lives_for
from training.marks import Chat, MarkedTurn, claims_in, marked_messages
from training.reader_labels import refit
from training.reader_loss import loss_of, new_heads
from training.reader_targets import Example, examples_of
from training.variations import bare_statements, hastily, varied

THRESHOLDS = np.arange(0.4, 0.76, 0.05)
"""Below the first, real chats gave more junk and few more facts."""
PRECISION = 0.88
SHORT = 220
"""Characters. Longer messages take more time, and hold few more triples."""
MINED = 0.35
REPEATED = 650
"""Earlier examples in each pass of the last stage, so that nothing is unlearned."""


def _size(example: Example) -> int:
    return len(example.window.tokenized()[0])


def _train(
    model: Deberta, heads: nn.ModuleDict, epochs: Sequence[Sequence[Example]], rate: float
) -> None:
    fit([model, heads], epochs, _size, partial(loss_of, model, heads), rate)


def _examples(chats: Iterable[Chat]) -> list[Example]:
    return [example for chat in chats for example in examples_of(chat)]


def _alone(messages: Iterable[MarkedTurn]) -> list[Example]:
    return _examples([message] for message in messages)


def _messages() -> list[MarkedTurn]:
    return [message for message in marked_messages() if not is_held_out(message.text)]


def _on_messages(model: Deberta, heads: nn.ModuleDict) -> None:
    """Single messages teach what a fact is, and its triple, in few tokens."""
    messages, shuffler = _messages(), random.Random(0)
    examples = _alone(varied(messages, shuffler) + bare_statements(messages, shuffler))
    _train(model, heads, [examples], 8e-4)


def _retyped(chats: Iterable[Chat], shuffler: random.Random) -> list[Example]:
    return _examples(
        [hastily(turn, shuffler) if turn.role == "user" else turn for turn in chat]
        for chat in chats
    )


def _coding(data: Path, without_claims: int, shuffler: random.Random) -> list[Example]:
    """Every window that holds a claim, and some of the many that hold none."""
    examples = _examples(coding_chats(data))
    others = [each for each in examples if not each.targets]
    return [each for each in examples if each.targets] + shuffler.sample(others, without_claims)


def _on_chats(model: Deberta, heads: nn.ModuleDict, data: Path) -> None:
    """Whole conversations teach whole statements, and what they lean on."""
    shuffler = random.Random(1)
    chats = [chat for life in lives_for("chats", held_out=False) for chat in life]
    epochs = [_retyped(chats, shuffler) + _coding(data, 200, shuffler) for _ in range(2)]
    _train(model, heads, epochs, 6e-4)


def _worst(model: Deberta, heads: nn.ModuleDict, examples: Sequence[Example]) -> list[Example]:
    with torch.no_grad():
        losses = [loss_of(model, heads, [example]).item() for example in examples]
    return [examples[place] for place in np.argsort(losses)[-int(MINED * len(examples)) :]]


def _on_errors(model: Deberta, heads: nn.ModuleDict, data: Path) -> None:
    """Text that was written for the kinds of error that remained. Its worst is learned twice."""
    shuffler = random.Random(2)
    new = _retyped(chain(*lives_for("second-round", held_out=False)), shuffler)
    # Mostly those with claims, since much of the new text has none.
    earlier = _retyped(chain(*lives_for("chats", held_out=False)), shuffler)
    earlier = [each for each in earlier if each.targets or shuffler.random() < 0.4]
    earlier += _coding(data, 50, shuffler) + _alone(shuffler.sample(_messages(), 500))
    shuffler.shuffle(earlier)
    epochs = [new + earlier[:REPEATED], _worst(model, heads, new) + earlier[-REPEATED:]]
    _train(model, heads, epochs, 4e-4)


def _on_labels(model: Deberta, heads: nn.ModuleDict) -> None:
    ship_adapter("reader", (model, heads), {})
    marked = (each for each in _messages() if each.marks and len(each.text) <= SHORT)
    refit(heads, [example for example in _alone(marked) if example.targets])


def _choose_threshold() -> float:
    """The lowest confidence at which held-out lives are read with enough precision."""
    lives = lives_for(held_out=True)
    drawn = [each for life in lives for each in drawn_from(life)]
    total = sum(1 for life in lives for chat in life for _ in claims_in(chat))
    for threshold in THRESHOLDS:
        kept = [each for each in drawn if each.statement.confidence >= threshold]
        precision = np.mean([bool(each.marks) for each in kept])
        recall = sum(len(each.marks) for each in kept) / total
        print(f"threshold {threshold:.2f}: precision {precision:.3f}, recall {recall:.3f}")
        if precision >= PRECISION:
            break
    return float(threshold)


def main(data: Path) -> None:
    modules = adapted_deberta(), new_heads()
    staged("reader-messages", modules, partial(_on_messages, *modules))
    staged("reader-chats", modules, partial(_on_chats, *modules, data))
    staged("reader-errors", modules, partial(_on_errors, *modules, data))
    staged("reader-labels", modules, partial(_on_labels, *modules))
    ship_adapter("reader", modules, {"threshold": THRESHOLDS[0]})
    ship_adapter("reader", modules, {"threshold": _choose_threshold()})
