"""Fits the heads that mark a belief as intimate, as the person's own, and as part of a profile."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy

from anamnesis.vocabulary import ASPECTS
from training.coding import coding_chats
from training.examples import is_held_out, labelled_statements
from training.linear import Weights, named, regress
from training.lives import ROUNDS
from training.marks import Chat, claims_in, lives
from training.vectors import Embed

INTIMATE_FOUND = 0.78
"""The share of held-out intimate statements that must be marked."""
WORK_KEPT = 0.97
"""The share of held-out statements on a piece of work that must stay in their space."""


def _clauses(chats: Iterable[Chat]) -> list[tuple[str, tuple[str, ...]]]:
    return [
        (chat[place].text[slice(*mark.clause)], mark.labels)
        for chat in chats
        for place, mark in claims_in(chat)
    ]


def _binary(
    embed: Embed, examples: list[tuple[str, bool]]
) -> tuple[Weights, np.ndarray, np.ndarray]:
    """With the chances that it gives to the held-out examples which are true, and false."""
    texts, labels = zip(*examples, strict=True)
    inputs, targets = embed(texts), torch.tensor(labels).float()[:, None]
    held_out = torch.tensor([is_held_out(text) for text in texts])
    kept = targets[~held_out]
    balance = ((1 - kept).sum() / kept.sum()).sqrt()
    head = regress(
        inputs[~held_out], 1, lambda out: binary_loss(out, kept, pos_weight=balance), 1e-5
    )
    chances = torch.sigmoid(inputs[held_out] @ head["weight"].T + head["bias"])[:, 0].numpy()
    is_true = targets[held_out, 0].bool().numpy()
    return head, chances[is_true], chances[~is_true]


def _aspects(embed: Embed, examples: list[tuple[str, str]]) -> Weights:
    texts, labels = zip(*examples, strict=True)
    targets = torch.tensor([ASPECTS.index(e) if e in ASPECTS else len(ASPECTS) for e in labels])
    balance = targets.bincount().float().rsqrt()
    return regress(
        embed(texts), len(balance), lambda out: cross_entropy(out, targets, balance), 3e-5
    )


def fit(embed: Embed, data: Path) -> Weights:
    chats = _clauses(chat for folder in ROUNDS for life in lives(folder) for chat in life)
    coding = _clauses(coding_chats(data))
    statements = labelled_statements()

    marked = [(text, "!" in labels) for text, labels in chats + coding]
    intimate, found, others = _binary(
        embed, marked + [(t, label == "!") for label, t in statements]
    )
    intimate_bar = float(np.quantile(found, 1 - INTIMATE_FOUND))
    print(
        f"intimate: {intimate_bar:.2f} also marks {np.mean(others >= intimate_bar):.3f} of the rest"
    )

    placed = [(text, "@" not in labels) for text, labels in chats + 3 * coding]
    own, personal, of_work = _binary(embed, placed + [(text, True) for _, text in statements])
    own_bar = float(np.quantile(of_work, WORK_KEPT))
    print(f"own: {own_bar:.2f} passes {np.mean(personal >= own_bar):.3f} of personal statements")

    plain = [(text, "-") for text, labels in chats if "*" not in labels]
    aspects = _aspects(embed, [(text, label) for label, text in statements] + plain[::2])
    marks = {key: torch.cat([intimate[key], own[key]]) for key in intimate}
    bars = {
        "intimate.threshold": torch.tensor([intimate_bar]),
        "own.threshold": torch.tensor([own_bar]),
    }
    return named(belief_marks=marks, belief_aspects=aspects) | bars
