"""Fits linear maps. On a few thousand examples they generalise better than small networks do."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

Weights = dict[str, Tensor]
RIDGE = 0.005


def correlate(left: Tensor, right: Tensor, width: int) -> tuple[Weights, Weights]:
    """Canonical correlation: a map for each side, under which paired rows lie close together."""
    means = left.mean(0), right.mean(0)
    left, right = left - means[0], right - means[1]
    whiten = _whitening(left), _whitening(right)
    u, strengths, v = torch.linalg.svd(whiten[0] @ left.T @ right @ whiten[1] / len(left))
    maps = []
    for mean, whitening, axes in zip(means, whiten, (u, v.T), strict=True):
        weight = (whitening @ axes * strengths**0.75)[:, :width].T
        maps.append({"weight": weight, "bias": -weight @ mean})
    return maps[0], maps[1]


def _whitening(centred: Tensor) -> Tensor:
    variances, axes = torch.linalg.eigh(centred.T @ centred / len(centred))
    return axes * (variances + RIDGE).rsqrt() @ axes.T


def regress(
    inputs: Tensor, outputs: int, loss_of: Callable[[Tensor], Tensor], penalty: float
) -> Weights:
    layer = nn.Linear(inputs.shape[-1], outputs)
    nn.init.zeros_(layer.weight), nn.init.zeros_(layer.bias)
    optimizer = torch.optim.LBFGS(layer.parameters(), max_iter=300, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = loss_of(layer(inputs)) + penalty * layer.weight.square().sum()
        value.backward()
        return value

    optimizer.step(loss)
    return dict(layer.state_dict())


def named(**parts: Weights) -> Weights:
    """`belief_key=...` gives `belief.key.weight` and `belief.key.bias`."""
    return {
        f"{name.replace('_', '.')}.{key}": value
        for name, part in parts.items()
        for key, value in part.items()
    }
