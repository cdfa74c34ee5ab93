"""Trains an embedder's recall heads: what a request depends on, and what a belief is about."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy, dropout, normalize

from anamnesis.models.embedder import WIDTH, embedder
from anamnesis.models.heads import BEARING_SIGNALS, Heads, bearing_signals
from anamnesis.models.terms import pack_terms, query_terms, terms
from anamnesis.recall.words import WordIndex
from anamnesis.vocabulary import FACETS
from training.examples import Request, groups, is_held_out, requests
from training.fitting import ship

STEPS = 2500
HIDDEN, KEY = 768, 128
MEMORY = 50
"""Beliefs in the memories on which held-out requests are scored."""
SILENT = 0.9
"""The share of held-out impersonal requests on which nothing is to be recalled."""


@dataclass(frozen=True)
class Examples:
    requests: list[Request]
    asked: Tensor
    beliefs: Tensor
    owner: Tensor
    """The request that needs each belief."""

    @classmethod
    def of(cls, found: list[Request], name: str) -> "Examples":
        needs = [(number, need.text) for number, each in enumerate(found) for need in each.needs]
        asked, beliefs = (
            _embed([each.text for each in found], name),
            _embed([t for _, t in needs], name),
        )
        return cls(found, asked, beliefs, torch.tensor([number for number, _ in needs]))


def _embed(texts: Sequence[str], name: str) -> Tensor:
    return torch.from_numpy(embedder(name).embed_all(texts))


def _facets(named: Sequence[Sequence[str]]) -> Tensor:
    return torch.tensor([[float(facet in each) for facet in FACETS] for each in named])


def _network() -> nn.ModuleDict:
    def side(**outputs: int) -> nn.ModuleDict:
        sizes = {"key": KEY, "facets": len(FACETS), **outputs}
        layers = {name: nn.Linear(HIDDEN, size) for name, size in sizes.items()}
        return nn.ModuleDict({"hidden": nn.Linear(WIDTH, HIDDEN), **layers})

    return nn.ModuleDict({"request": side(personal=1), "belief": side(stakes=3, pace=4)})


def _train(examples: Examples, name: str) -> dict[str, Tensor]:
    torch.manual_seed(0)
    needs = [need for each in examples.requests for need in each.needs]
    depends, fills = (
        _facets([r.facets for r in examples.requests]),
        _facets([n.facets for n in needs]),
    )
    stakes = torch.tensor([need.stakes - 1 for need in needs])
    pace = torch.tensor(["dmyp".index(need.pace) for need in needs])
    # The judge's examples name a facet too, and add many more ways to word a belief.
    worded = [
        (g.facet, text) for g in groups() for text in (g.earlier, *g.later["S"], *g.later["R"][:1])
    ]
    more, more_fills = _embed([text for _, text in worded], name), _facets([[f] for f, _ in worded])

    net = _network()
    request, belief = net["request"], net["belief"]
    optimizer = torch.optim.AdamW(net.parameters(), 3e-3, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)

    def hidden(side: nn.ModuleDict, vectors: Tensor) -> Tensor:
        return dropout(side["hidden"](dropout(vectors, 0.3)).relu(), 0.3)

    for _ in range(STEPS):
        rows, others, extra = (torch.randint(len(each), (192,)) for each in (needs, depends, more))
        asked, held = (
            hidden(request, examples.asked[examples.owner[rows]]),
            hidden(belief, examples.beliefs[rows]),
        )
        scores = 8 * normalize(request["key"](asked)) @ normalize(belief["key"](held)).T
        any_request = hidden(request, examples.asked[others])
        loss = (
            cross_entropy(scores, torch.arange(len(rows)))
            + 12 * binary_loss(request["facets"](any_request), depends[others])
            + 12 * binary_loss(belief["facets"](held), fills[rows])
            + 4 * binary_loss(belief["facets"](hidden(belief, more[extra])), more_fills[extra])
            + binary_loss(request["personal"](any_request)[:, 0], depends[others].amax(1))
            + 0.5 * cross_entropy(belief["stakes"](held), stakes[rows])
            + 0.5 * cross_entropy(belief["pace"](held), pace[rows])
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return dict(net.state_dict())


def _calibrate(weights: dict[str, Tensor], held_out: Examples) -> dict[str, Tensor]:
    """Weighs the signals of bearing, and sets the bar for silence."""
    heads = Heads({key: value.numpy() for key, value in weights.items()})
    beliefs, words = held_out.beliefs.numpy(), WordIndex()
    words.extend(
        [pack_terms(terms(need.text)) for each in held_out.requests for need in each.needs]
    )
    traits = heads.beliefs(beliefs)
    rows, personal = [], []
    for request, vector in zip(held_out.requests, held_out.asked.numpy(), strict=True):
        asked = heads.request(vector)
        personal.append(asked.personal)
        rows.append(
            bearing_signals(
                asked, traits, beliefs @ vector, words.coverage(query_terms(request.text))
            )
        )
    is_personal = np.array([bool(each.facets) for each in held_out.requests])
    signals = torch.tensor(np.array(rows))[is_personal]
    needed = (held_out.owner == torch.arange(len(rows))[:, None])[is_personal].float()

    bearing = nn.Linear(len(BEARING_SIGNALS), 1)
    optimizer = torch.optim.LBFGS(bearing.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        scale = torch.tensor(len(beliefs) / MEMORY)
        value = binary_loss(bearing(signals)[..., 0], needed, pos_weight=scale)
        value.backward()
        return value

    optimizer.step(loss)
    scores = bearing(signals)[..., 0].detach()
    for label, column in (*zip(BEARING_SIGNALS, signals.unbind(2), strict=True), ("all", scores)):
        above = torch.stack(
            [(column[r] >= column[r, b]).float().mean() for r, b in needed.nonzero()]
        )
        print(f"{label}: {(above < 5 / MEMORY).float().mean():.3f} in the top tenth")
    threshold = float(np.quantile(np.array(personal)[~is_personal], SILENT))
    heard = np.mean(np.array(personal)[is_personal] >= threshold)
    print(f"bar for silence {threshold:.3f} lets {heard:.3f} of personal requests through")
    print("bearing", bearing.weight.detach().numpy().round(2), bearing.bias.item())
    calibrated = {f"bearing.{key}": value for key, value in bearing.state_dict().items()}
    return calibrated | {"personal.threshold": torch.tensor([threshold])}


def main(name: str) -> None:
    found = requests()
    weights = _train(
        Examples.of([each for each in found if not is_held_out(each.text)], name), name
    )
    held_out = Examples.of([each for each in found if is_held_out(each.text)], name)
    ship(f"{name}-recall", weights | _calibrate(weights, held_out))
