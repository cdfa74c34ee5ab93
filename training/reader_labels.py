"""Fits the reader's heads for triples and dimensions again, with the encoder left as it is.

While the adapter trains, these heads count for little and see each example once. Here they see
the shipped encoder's own vectors several times, and what the reader finds does not change.
"""

import random
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from anamnesis.models.encoder import encoder
from training.fitting import fit
from training.reader_loss import label_loss
from training.reader_targets import Example

REFITTED = ("dimension", "relation", "object")
"""Not the subject: fitted again, it gave other people's facts to the person."""
EPOCHS = 5

Encoded = tuple[Example, Tensor]


def refit(heads: nn.ModuleDict, examples: Sequence[Example]) -> None:
    tokenized = [example.window.tokenized() for example in examples]
    vectors = encoder("reader").encode([tokens for tokens, _ in tokenized])
    states = (
        torch.tensor(each[starts]) for each, (_, starts) in zip(vectors, tokenized, strict=True)
    )
    encoded = list(zip(examples, states, strict=True))

    def loss_of(batch: list[Encoded]) -> Tensor:
        losses = (
            label_loss(heads, nn.functional.dropout(states, 0.1), target)
            for example, states in batch
            for target in example.targets
        )
        return sum(losses, torch.zeros(())) / 100

    trained = [head for name, head in heads.items() if name.startswith(REFITTED)]
    # Batches are made of like lengths, so made-up lengths mix them anew in each pass.
    dice = random.Random(4)
    fit(trained, [encoded] * EPOCHS, lambda _: dice.randrange(20, 28), loss_of, 2e-3)
