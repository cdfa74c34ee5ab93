"""Fits an embedder's heads and calibrates its thresholds: all that a new embedder needs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy

from anamnesis.models.embedder import WIDTH
from anamnesis.models.heads import BEARING_SIGNALS, TOPIC_SCALE, TOPIC_WIDTH, Heads, bearing_signals
from anamnesis.vocabulary import FACETS
from training import needs, traits
from training.examples import Group, Request, groups, is_held_out, requests
from training.fitting import ship
from training.linear import Weights, correlate, named, regress
from training.vectors import Embed, embedding

KEY_WIDTH = 128
PROPOSED = 0.97
"""The share of held-out changes and restatements that must reach the judge."""
SILENT = 0.92
"""The share of held-out impersonal requests on which nothing is to be recalled."""
MEMORY = 50
"""Bearing is a chance within a memory of this many beliefs."""


def _related(found: list[Group]) -> list[tuple[str, str]]:
    return [
        (group.earlier, text) for group in found for label in "RS" for text in group.later[label]
    ]


def _topics(embed: Embed) -> Weights:
    found = groups()
    earlier, later = map(
        embed, zip(*_related([g for g in found if not is_held_out(g.earlier)]), strict=True)
    )
    # Both ways round, so that one map serves a claim as the earlier and as the later of a pair.
    both = torch.cat([earlier, later]), torch.cat([later, earlier])
    weights = named(topic=correlate(*both, TOPIC_WIDTH - WIDTH)[0])

    pairs = _related([group for group in found if is_held_out(group.earlier)])
    earlier, later = (embed(side).numpy() for side in zip(*pairs, strict=True))
    heads = _loaded(weights)
    learned = heads.topics(later) @ heads.topics(earlier).T / TOPIC_SCALE**2
    for label, scores in (("cosine", later @ earlier.T), ("topics", learned)):
        threshold = float(np.quantile(scores.diagonal(), 1 - PROPOSED))
        passed = np.mean(scores >= threshold)
        print(f"{label}: threshold {threshold:.3f} passes {passed:.3f} of all pairs")
    return weights | {"topic.threshold": torch.tensor([threshold])}


def _facets(inputs: Tensor, labels: Sequence[Sequence[str]]) -> Weights:
    targets = torch.tensor([[float(facet in each) for facet in FACETS] for each in labels])
    return regress(inputs, len(FACETS), lambda out: binary_loss(out, targets) * len(FACETS), 1e-5)


def _classes(inputs: Tensor, labels: list[int]) -> Weights:
    targets = torch.tensor(labels)
    return regress(inputs, max(labels) + 1, lambda out: cross_entropy(out, targets), 3e-5)


def _recall(embed: Embed, found: list[Request]) -> Weights:
    needs = [need for request in found for need in request.needs]
    asked, held = embed(each.text for each in found), embed(need.text for need in needs)
    paired = embed(request.text for request in found for _ in request.needs)
    request_key, belief_key = correlate(paired, held, KEY_WIDTH)
    personal = torch.tensor([[float(bool(each.facets))] for each in found])
    balance = (1 - personal).sum() / personal.sum()
    return named(
        request_key=request_key,
        belief_key=belief_key,
        request_facets=_facets(asked, [each.facets for each in found]),
        request_personal=regress(
            asked, 1, lambda out: binary_loss(out, personal, pos_weight=balance), 5e-6
        ),
        belief_facets=_facets(held, [need.facets for need in needs]),
        belief_stakes=_classes(held, [need.stakes - 1 for need in needs]),
        belief_pace=_classes(held, ["dmyp".index(need.pace) for need in needs]),
    )


def _calibration(embed: Embed, heads: Heads, held_out: list[Request]) -> Weights:
    """Weighs the signals of bearing, and sets the bar for silence."""
    asked = [heads.request(vector) for vector in embed(each.text for each in held_out).numpy()]
    held = heads.beliefs(embed(need.text for each in held_out for need in each.needs).numpy())
    owners = torch.tensor([number for number, each in enumerate(held_out) for _ in each.needs])
    is_personal = np.array([bool(each.facets) for each in held_out])
    signals = torch.tensor(np.array([bearing_signals(each, held) for each in asked]))[is_personal]
    needed = (owners == torch.arange(len(asked))[:, None])[is_personal].float()
    scale = torch.tensor(len(owners) / MEMORY)
    bearing = regress(signals, 1, lambda out: binary_loss(out[..., 0], needed, pos_weight=scale), 0)

    columns = dict(zip(BEARING_SIGNALS, signals.unbind(2), strict=True))
    for label, scores in (columns | {"all": signals @ bearing["weight"][0]}).items():
        ranks = torch.stack(
            [(scores[r] >= scores[r, b]).float().mean() for r, b in needed.nonzero()]
        )
        print(
            f"{label}: {(ranks < 5 / MEMORY).float().mean():.3f} of needed beliefs in the top tenth"
        )
    personal = np.array([each.personal for each in asked])
    threshold = float(np.quantile(personal[~is_personal], SILENT))
    passed = np.mean(personal[is_personal] >= threshold)
    print(f"silence: threshold {threshold:.3f} passes {passed:.3f} of personal requests")
    return named(bearing=bearing) | {"personal.threshold": torch.tensor([threshold])}


def _loaded(weights: Weights) -> Heads:
    return Heads({key: value.half().float().numpy() for key, value in weights.items()})


def main(name: str, data: Path) -> None:
    embed, found = embedding(name), requests()
    weights = _topics(embed) | _recall(embed, [e for e in found if not is_held_out(e.text)])
    weights |= traits.fit(embed, data)
    weights |= _calibration(embed, _loaded(weights), [e for e in found if is_held_out(e.text)])
    ship(name, weights | needs.fit(embed, _loaded(weights)))
