"""The reader's heads as they are trained. `anamnesis.reading.spans` applies them."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, dropout

from anamnesis.reading.spans import DISTANCES, FIRST, INSIDE, LAST, LEADS, NAMES, distances
from anamnesis.vocabulary import DIMENSIONS, RELATIONS
from training.deberta import WIDTH, Deberta
from training.fitting import encode
from training.reader_targets import Example, Target

POINTER_WIDTH = 48
EDGES = ("start", "end")
# How much each head counts. A missed or a false claim matters more than a wrong label.
WORD_WEIGHT = 0.4
EDGE_WEIGHT = 1.0
REFERENT_WEIGHT = 0.8
TRIPLE_WEIGHT = 0.25


def new_heads() -> nn.ModuleDict:
    heads = nn.ModuleDict(
        {
            "word": nn.Linear(WIDTH, 3),
            "pronoun": nn.Linear(WIDTH, 1),
            "dimension": nn.Linear(2 * WIDTH, len(DIMENSIONS)),
            "relation": nn.Linear(2 * WIDTH, len(RELATIONS) + 1),
            "lead": nn.Linear(2 * WIDTH, len(LEADS)),
            "answer": nn.Linear(2 * WIDTH, 2),
            "distance": nn.Embedding(DISTANCES, 1),
        }
    )
    with torch.no_grad():
        heads["distance"].weight[:, 0] = -0.3 * torch.arange(DISTANCES)
    for name in (f"{name}_{edge}" for name in NAMES for edge in EDGES):
        key, query = nn.Linear(WIDTH, POINTER_WIDTH), nn.Linear(2 * WIDTH, POINTER_WIDTH)
        nn.init.normal_(query.weight, std=0.002)
        heads[name] = nn.ModuleDict({"key": key, "query": query})
    return heads


def loss_of(model: Deberta, heads: nn.ModuleDict, batch: list[Example]) -> Tensor:
    tokenized = [example.window.tokenized() for example in batch]
    encoded = dropout(encode(model, [tokens for tokens, _ in tokenized]), 0.1)
    loss = torch.zeros(())
    for example, (_, starts), vectors in zip(batch, tokenized, encoded.unbind(), strict=True):
        states = vectors[starts]
        logits = heads["word"](states)
        inside = torch.zeros(len(states))
        for target in example.targets:
            inside[target.words] = 1
            loss = loss + _edge_loss(logits, target) + label_loss(heads, states, target)
        read = [word for run in example.read for word in run]
        loss = loss + WORD_WEIGHT * _yes_or_no(logits[read, INSIDE], inside[read])
    return loss / 100


def _yes_or_no(logits: Tensor, wanted: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, wanted.float(), reduction="sum")


def _edge_loss(logits: Tensor, target: Target) -> Tensor:
    words = torch.tensor(target.words)
    first = _yes_or_no(logits[words, FIRST], words == words[0])
    last = _yes_or_no(logits[words, LAST], words == words[-1])
    return (first + last) * (EDGE_WEIGHT if target.mark.is_whole else EDGE_WEIGHT / 5)


def label_loss(heads: nn.ModuleDict, states: Tensor, target: Target) -> Tensor:
    mark, words = target.mark, target.words
    loss = torch.zeros(())
    if mark.dimension is None:
        return loss
    mean = states[words].mean(0)
    summary = torch.cat([mean, states[words.start]])
    for head, classes, wanted, weight in (
        ("dimension", DIMENSIONS, mark.dimension, 0.8),
        ("relation", (*RELATIONS, ""), mark.relation, 0.6),
        ("lead", LEADS, mark.lead, 0.7),
        ("answer", (False, True), mark.is_answer, 0.7),
    ):
        if wanted is not None:
            label = torch.tensor(classes.index(wanted))
            loss = loss + weight * cross_entropy(heads[head](summary), label)

    is_pronoun = torch.tensor([word == target.pronoun for word in words])
    loss = loss + 0.5 * _yes_or_no(heads["pronoun"](states[words])[:, 0], is_pronoun)
    anchor = words.start if target.pronoun is None else target.pronoun
    nearness = heads["distance"].weight[distances(anchor, len(states)), 0]
    asking, before = torch.cat([mean, states[anchor]]), range(words.start)
    pointing = _pointer_loss(heads, "referent", states, asking, before, target, nearness)
    loss = loss + REFERENT_WEIGHT * pointing
    cited = [*words, *(target.names["referent"] or ())]
    for name in ("subject", "object"):
        loss = loss + TRIPLE_WEIGHT * _pointer_loss(heads, name, states, summary, cited, target)
    return loss


def _pointer_loss(
    heads: nn.ModuleDict,
    name: str,
    states: Tensor,
    summary: Tensor,
    among: Sequence[int],
    target: Target,
    nearness: Tensor | float = 0,
) -> Tensor:
    loss, wanted = torch.zeros(()), target.names[name]
    if wanted is None or not among or not set(wanted) <= set(among):
        return loss
    for edge, end in zip(EDGES, (0, -1), strict=True):
        pointer = heads[f"{name}_{edge}"]
        scores = pointer["key"](states) @ pointer["query"](summary) + nearness
        with_none = torch.cat([scores[list(among)], torch.zeros(1)])
        label = among.index(wanted[end]) if wanted else len(among)
        loss = loss + cross_entropy(with_none, torch.tensor(label))
    return loss
