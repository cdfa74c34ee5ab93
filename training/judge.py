"""Trains the judge's adapter and head, and chooses its thresholds."""

import random
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from anamnesis.models.embedder import embedder
from anamnesis.models.encoder import encoder
from anamnesis.models.pairs import INDEPENDENT, REPLACES, SAME, compare, pair_tokens
from training.deberta import WIDTH, Deberta
from training.examples import Group, groups, is_held_out, marked_messages, people
from training.fitting import adapted_deberta, encode, fit, halfway, ship, trained_weights

EPOCHS = 2
UNRELATED = 10_000
NEAREST_SIBLINGS = 6
LABELS = {"S": SAME, "R": REPLACES, "K": INDEPENDENT}
WRONGLY_ENDED, WRONGLY_MERGED, NEEDLESSLY_DISPUTED = 0.01, 0.002, 0.12
"""The shares of held-out look-alikes that each threshold may get wrong."""

Pair = tuple[str, str, int]


def written_pairs(found: list[Group]) -> list[Pair]:
    return [
        (group.earlier, later, LABELS[label])
        for group in found
        for label, statements in group.later.items()
        for later in statements
    ]


def _implied_pairs(found: list[Group], shuffler: random.Random) -> list[Pair]:
    """A restatement can stand in for the statement that it restates."""
    pairs = []
    for group in found:
        for restated in group.later["S"][:1]:
            pairs.append((restated, group.earlier, SAME))
            label = shuffler.choice("RK")
            if group.later[label]:
                pairs.append((restated, shuffler.choice(group.later[label]), LABELS[label]))
    return pairs


def _mirrored(pairs: list[Pair]) -> list[Pair]:
    """Restating and being another fact hold both ways; replacing may not."""
    return [(later, earlier, label) for earlier, later, label in pairs if label != REPLACES]


def _sibling_pairs(person: list[Group], shuffler: random.Random) -> list[Pair]:
    """What restates or replaces one fact leaves the next alone, so its tone tells nothing."""
    pairs, model = [], embedder("english")
    facts = [(group, text) for group in person for text in (group.earlier, *group.later["S"])]
    vectors = model.embed_all([text for _, text in facts])
    for group in person:
        for later in chain([group.earlier], *group.later.values()):
            nearest = (facts[row] for row in np.argsort(-vectors @ model.embed(later)))
            others = [text for other, text in nearest if other is not group]
            pairs.append((shuffler.choice(others[:NEAREST_SIBLINGS]), later, INDEPENDENT))
    return pairs


def _people_pairs(shuffler: random.Random) -> list[Pair]:
    pairs = []
    for person in (each for each in people() if not is_held_out(each[0].earlier)):
        written = written_pairs(person)
        mirrored = _mirrored(written)
        pairs += written + shuffler.sample(mirrored, len(mirrored) // 2)
        pairs += _sibling_pairs(person, shuffler)
    return pairs


def _unrelated_pairs(found: list[Group], claims: list[str], shuffler: random.Random) -> list[Pair]:
    """Most pairs in a real memory are about different parts of a life, and the published model
    takes those for contradictions. Half are drawn at random and half from the loosely similar."""
    said = [(g.facet, text) for g in found for text in (g.earlier, *g.later["R"], *g.later["S"])]
    said = shuffler.sample(said, UNRELATED // 2)
    vectors = embedder("english").embed_all([text for _, text in said])
    pairs = []
    for (facet, text), vector in zip(said, vectors, strict=True):
        # The very nearest are skipped: whatever their facet, they may well be the same subject.
        near = [said[row] for row in np.argsort(-vectors @ vector)[25:300]]
        for others in (near, shuffler.sample(said, 30)):
            other = shuffler.choice([each for kind, each in others if kind != facet])
            pairs.append((text, other, INDEPENDENT))
    # The reader's clauses are rougher than the judge's own examples.
    clauses = shuffler.sample(claims, len(claims))
    vectors = embedder("english").embed_all(clauses)
    unlike = np.flatnonzero((vectors[::2][: len(clauses) // 2] * vectors[1::2]).sum(axis=1) < 0.25)
    return pairs + [(clauses[2 * each], clauses[2 * each + 1], INDEPENDENT) for each in unlike]


def _loss(model: Deberta, head: nn.ModuleDict, batch: list[tuple[list[int], int]]) -> Tensor:
    encoded = encode(model, [tokens for tokens, _ in batch])
    lengths = torch.tensor([len(tokens) for tokens, _ in batch])[:, None]
    mask = torch.arange(encoded.shape[1]) < lengths
    summaries = torch.cat([encoded[:, 0], (encoded * mask[:, :, None]).sum(1) / lengths], 1)
    logits = head["ruling"](nn.functional.dropout(summaries, 0.1))
    labels = torch.tensor([label for _, label in batch])
    return nn.functional.cross_entropy(logits, labels, label_smoothing=0.02)


def _choose_thresholds(held_out: list[Pair]) -> dict[str, float]:
    encoder.cache_clear()
    chances = compare([(earlier, later) for earlier, later, _ in held_out])
    labels = np.array([label for *_, label in held_out])
    print(f"accuracy {np.mean(chances.argmax(1) == labels):.3f} on {len(labels)} pairs")
    thresholds = {}
    for name, column, allowed, least in (
        ("replaces", REPLACES, WRONGLY_ENDED, 0.5),
        ("unsure", REPLACES, NEEDLESSLY_DISPUTED, 0.15),
        ("same", SAME, WRONGLY_MERGED, 0.9),
    ):
        threshold = max(least, float(np.quantile(chances[labels != column, column], 1 - allowed)))
        caught = np.mean(chances[labels == column, column] >= threshold)
        print(f"{name}: threshold {threshold:.3f} catches {caught:.3f}")
        thresholds[name] = threshold
    return thresholds


def _ordinary_pairs(shuffler: random.Random) -> list[Pair]:
    training = [group for group in groups() if not is_held_out(group.earlier)]
    claims = [each.text[slice(*mark.clause)] for each in marked_messages() for mark in each.marks]
    return (
        written_pairs(training)
        + _implied_pairs(training, shuffler)
        + _unrelated_pairs(training, claims, shuffler)
        + _people_pairs(shuffler)
    )


def _held_out_pairs() -> list[Pair]:
    found = [each for each in groups() + groups("judge-hard") if is_held_out(each.earlier)]
    found += [group for each in people() if is_held_out(each[0].earlier) for group in each]
    return written_pairs(found)


def _train(model: Deberta, head: nn.ModuleDict, epochs: list[list[Pair]], rate: float) -> None:
    examples = [[(pair_tokens(*pair), label) for *pair, label in epoch] for epoch in epochs]
    fit([model, head], examples, lambda e: len(e[0]), lambda b: _loss(model, head, b), rate)


def finish(model: Deberta, head: nn.ModuleDict) -> None:
    """A last, gentler pass on the hard examples, among enough others that nothing is unlearned."""
    shuffler = random.Random(1)
    hard = written_pairs([each for each in groups("judge-hard") if not is_held_out(each.earlier)])
    others, before = _ordinary_pairs(shuffler), trained_weights(model, head)
    _train(model, head, [hard + shuffler.sample(others, 2_500) for _ in range(2)], 4e-4)
    weights = halfway(before, trained_weights(model, head))
    ship("judge", weights)
    thresholds = _choose_thresholds(_held_out_pairs())
    ship("judge", weights | {f"threshold.{k}": torch.tensor([v]) for k, v in thresholds.items()})


def main() -> None:
    shuffler = random.Random(0)
    model, head = adapted_deberta(), nn.ModuleDict({"ruling": nn.Linear(2 * WIDTH, 3)})
    _train(model, head, [_ordinary_pairs(shuffler) for _ in range(EPOCHS)], 1e-3)
    finish(model, head)
