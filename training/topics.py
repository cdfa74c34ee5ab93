"""Learns which statements may restate or end one another, and calibrates an embedder's threshold."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, normalize

from anamnesis.models.embedder import WIDTH, embedder
from anamnesis.models.heads import TOPIC_SCALE, TOPIC_WIDTH, Heads
from training.examples import Group, groups, is_held_out
from training.fitting import ship

STEPS = 1500
WEIGHT = 1.0
"""Of the learned vector beside the embedder's own, which is better at names."""
PROPOSED = 0.97
"""The share of held-out changes and restatements that must reach the judge."""


def _related(found: list[Group], name: str) -> tuple[Tensor, Tensor, Tensor]:
    """Earlier statements, later ones that bear on them, and the group of each later one."""
    later = [
        (n, text) for n, group in enumerate(found) for label in "RS" for text in group.later[label]
    ]
    model = embedder(name)
    return (
        torch.from_numpy(model.embed_all([group.earlier for group in found])),
        torch.from_numpy(model.embed_all([text for _, text in later])),
        torch.tensor([number for number, _ in later]),
    )


def main(name: str) -> None:
    torch.manual_seed(0)
    found = groups()
    earlier, later, owner = _related(
        [each for each in found if not is_held_out(each.earlier)], name
    )
    net = nn.ModuleDict(
        {"hidden": nn.Linear(WIDTH, 512), "out": nn.Linear(512, TOPIC_WIDTH - WIDTH)}
    )
    optimizer = torch.optim.AdamW(net.parameters(), 2e-3, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)

    def project(vectors: Tensor) -> Tensor:
        return normalize(net["out"](dropout(net["hidden"](dropout(vectors, 0.3)).relu(), 0.2)))

    for _ in range(STEPS):
        rows = torch.randint(len(later), (128,))
        scores = 7 * project(later[rows]) @ project(earlier[owner[rows]]).T
        optimizer.zero_grad()
        cross_entropy(scores, torch.arange(len(rows))).backward()
        optimizer.step()
        schedule.step()

    weights = {f"topic.{key}": value for key, value in net.state_dict().items()}
    weights["topic.weight"] = torch.tensor([WEIGHT])
    earlier, later, owner = _related([each for each in found if is_held_out(each.earlier)], name)
    heads = Heads({key: value.half().float().numpy() for key, value in weights.items()})
    learned = heads.topics(later.numpy()) @ heads.topics(earlier.numpy()).T / TOPIC_SCALE**2
    for label, scores in (("cosine", (later @ earlier.T).numpy()), ("topics", learned)):
        related = scores[np.arange(len(owner)), owner]
        threshold = float(np.quantile(related, 1 - PROPOSED))
        nearest = np.mean((scores > related[:, None]).sum(axis=1) < 6)
        print(
            f"{label}: threshold {threshold:.3f} passes {np.mean(scores >= threshold):.3f} of all "
            f"pairs; {nearest:.3f} of related pairs are among the nearest 6 of {len(earlier)}"
        )
    ship(f"{name}-topic", weights | {"topic.threshold": torch.tensor([threshold])})
