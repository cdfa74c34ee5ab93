"""Trains the reader's adapter and heads, and chooses its confidence threshold."""

import random
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from anamnesis.models.encoder import encoder
from anamnesis.reading.spans import BEGIN, INSIDE, OUTSIDE, POINTERS, describe, find_clauses
from anamnesis.reading.windows import Window, windows
from anamnesis.vocabulary import DIMENSIONS, RELATIONS
from training.deberta import WIDTH, Deberta
from training.examples import MarkedMessage, Span, is_held_out, marked_messages
from training.fitting import adapted_deberta, encode, fit, ship, trained_weights
from training.variations import bare_statements, varied

EPOCHS = 4
UNKNOWN = -100


@dataclass(frozen=True)
class Target:
    words: range
    dimension: int
    relation: int
    pointers: tuple[int, ...]


@dataclass(frozen=True)
class Example:
    window: Window
    targets: list[Target]


def examples_of(message: MarkedMessage) -> list[Example]:
    return [Example(window, _targets(message, window)) for window in windows(message.text)]


def _targets(message: MarkedMessage, window: Window) -> list[Target]:
    def covered(span: Span) -> list[int]:
        return [
            i for i, word in enumerate(window.words) if word.start < span[1] and word.end > span[0]
        ]

    def rows(span: Span | None) -> tuple[int, int]:
        if span == (0, 0):
            return 0, 0
        words = covered(span) if span else []
        return (words[0] + 1, words[-1] + 1) if words else (UNKNOWN, UNKNOWN)

    return [
        Target(
            range(words[0], words[-1] + 1),
            DIMENSIONS.index(mark.dimension) if mark.dimension else UNKNOWN,
            RELATIONS.index(mark.relation) if mark.relation else len(RELATIONS),
            (*rows(mark.subject), *rows(mark.object)),
        )
        for mark in message.marks
        if (words := covered(mark.clause))
    ]


def _heads() -> nn.ModuleDict:
    pointers = {
        name: nn.ModuleDict({"key": nn.Linear(WIDTH, 32), "query": nn.Linear(2 * WIDTH, 32)})
        for name in POINTERS
    }
    for pointer in pointers.values():
        nn.init.normal_(pointer["query"].weight, std=0.002)
    return nn.ModuleDict(
        {
            "tag": nn.Linear(WIDTH, 3),
            "dimension": nn.Linear(2 * WIDTH, len(DIMENSIONS)),
            "relation": nn.Linear(2 * WIDTH, len(RELATIONS) + 1),
            **pointers,
        }
    )


def _loss(model: Deberta, heads: nn.ModuleDict, batch: list[Example]) -> Tensor:
    encoded = encode(model, [example.window.tokens for example in batch])
    encoded = nn.functional.dropout(encoded, 0.1)
    tagging, labelling = torch.zeros(()), torch.zeros(())
    for example, tokens in zip(batch, encoded.unbind(), strict=True):
        states = tokens[example.window.first_tokens]
        tags = torch.full((len(states) - 1,), OUTSIDE)
        for target in example.targets:
            tags[target.words.start : target.words.stop] = INSIDE
            tags[target.words.start] = BEGIN
            if target.dimension != UNKNOWN:
                labelling = labelling + _labelling_loss(heads, states, target)
        tagging = tagging + cross_entropy(heads["tag"](states[1:]), tags, reduction="sum")
    return tagging / 250 + labelling / 100


def _labelling_loss(heads: nn.ModuleDict, states: Tensor, target: Target) -> Tensor:
    rows = states[target.words.start + 1 : target.words.stop + 1]
    summary = torch.cat([rows.mean(0), rows[0]])
    loss = 1.5 * cross_entropy(heads["dimension"](summary), torch.tensor(target.dimension))
    loss = loss + cross_entropy(heads["relation"](summary), torch.tensor(target.relation))
    for name, row in zip(POINTERS, target.pointers, strict=True):
        if row != UNKNOWN:
            scores = heads[name]["key"](states) @ heads[name]["query"](summary)
            loss = loss + 0.35 * cross_entropy(scores, torch.tensor(row))
    return loss


def _choose_threshold(held_out: list[Example]) -> float:
    """The confidence with the best F0.5: junk costs a memory more than a gap does."""
    encoder.cache_clear()
    model = encoder("reader")
    found, dimensions = [], []
    encoded = model.encode([example.window.tokens for example in held_out])
    for number, (example, tokens) in enumerate(zip(held_out, encoded, strict=True)):
        states = tokens[example.window.first_tokens]
        for words, confidence in find_clauses(model.heads, states):
            hits = [
                t for t in example.targets if 2 * len(set(words) & set(t.words)) >= len(t.words)
            ]
            found.append((confidence, {(number, hit.words.start) for hit in hits}))
            if hits:
                dimension = describe(model.heads, states, words).dimension
                dimensions.append(dimension == DIMENSIONS[hits[0].dimension])
    total = sum(len(example.targets) for example in held_out)
    scores = {}
    # The model is less sure of other people's wording, so the highest bars are not tried.
    for threshold in np.arange(0.5, 0.86, 0.05):
        kept = [hits for confidence, hits in found if confidence >= threshold]
        precision, recall = np.mean([bool(hits) for hits in kept]), len(set().union(*kept)) / total
        scores[threshold] = 1.25 * precision * recall / (0.25 * precision + recall)
        print(f"threshold {threshold:.2f}: precision {precision:.3f}, recall {recall:.3f}")
    print(f"right dimension {np.mean(dimensions):.3f}")
    return float(max(scores, key=scores.__getitem__))


def _train(
    model: Deberta, heads: nn.ModuleDict, epochs: list[list[MarkedMessage]], rate: float
) -> None:
    examples = [[each for message in epoch for each in examples_of(message)] for epoch in epochs]
    fit(
        [model, heads],
        examples,
        lambda e: len(e.window.tokens),
        lambda b: _loss(model, heads, b),
        rate,
    )


def finish(model: Deberta, heads: nn.ModuleDict, messages: list[MarkedMessage]) -> None:
    """A last, gentler pass adds statements of change: a belief ends only if its end is read."""
    shuffler = random.Random(1)
    training = [message for message in messages if not is_held_out(message.text)]
    others = shuffler.sample(varied(training, shuffler), 3_500)
    _train(model, heads, [others + bare_statements(training, shuffler)], 4e-4)
    weights = trained_weights(model, heads)
    ship("reader", weights)
    held_out = [
        e for message in messages if is_held_out(message.text) for e in examples_of(message)
    ]
    ship("reader", weights | {"threshold": torch.tensor([_choose_threshold(held_out)])})


def main() -> None:
    messages, shuffler = marked_messages(), random.Random(0)
    training = [message for message in messages if not is_held_out(message.text)]
    model, heads = adapted_deberta(), _heads()
    _train(model, heads, [varied(training, shuffler) for _ in range(EPOCHS)], 1.2e-3)
    finish(model, heads, messages)
