"""Fits the small network that says which of one person's beliefs a request needs."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import torch
from torch import nn

from anamnesis.index.words import WordIndex
from anamnesis.models.heads import Cues, Heads, blended, need_signals
from anamnesis.query.entities import Entities
from anamnesis.records import Belief
from anamnesis.requests import is_direct
from anamnesis.terms import pack_terms, query_terms, terms
from training.examples import Person, persons
from training.linear import Weights, named
from training.vectors import Embed

HIDDEN = 12
FOLDS = 4
WANTED = 0.25
"""The share of recalled beliefs that must be needed or helpful, for people who are held out.
A higher share loses needed beliefs faster than it sheds others."""
INDISCREET = 0.05
"""The share of their requests that may bring up an intimate belief for nothing."""
_THEN = datetime(2025, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Pairs:
    """Every request of some people, with each of that person's beliefs."""

    signals: np.ndarray
    bearing: np.ndarray
    worth: np.ndarray
    """1 if it is needed, and a half if it helps."""
    is_intimate: np.ndarray
    requests: int


def _belief(number: int, text: str) -> Belief:
    dated = (_THEN, _THEN, 1, _THEN, None, None, (), False)
    return Belief(str(number), text, "beliefs", "person", 1, *dated, "user", None, None, None)


def _pairs(embed: Embed, heads: Heads, person: Person) -> Pairs:
    texts = [text for _, text in person.beliefs]
    traits, words = heads.beliefs(embed(texts).numpy()), WordIndex()
    words.extend([pack_terms(terms(text)) for text in texts])
    entities = Entities([_belief(*each) for each in enumerate(texts)])
    signals, worth = [], np.zeros((len(person.tasks), len(texts)), np.float32)
    bearing = []
    vectors = embed(task.text for task in person.tasks).numpy()
    for task, vector, row in zip(person.tasks, vectors, worth, strict=True):
        about = [int(i) for entity in entities.named_in(task.text) for i in entity.belief_ids]
        shared = words.published().coverage(query_terms(task.text), np.ones(len(texts), bool))
        cues = Cues(shared, np.isin(np.arange(len(texts)), about), is_direct(task.text))
        signals.append(need_signals(heads.request(vector), traits, cues))
        bearing.append(heads.bearing(heads.request(vector), traits))
        row[task.helps], row[task.needs] = 0.5, 1
    is_intimate = np.tile([label == "!" for label, _ in person.beliefs], len(person.tasks))
    return Pairs(
        np.concatenate(signals),
        np.concatenate(bearing),
        worth.ravel(),
        is_intimate,
        len(person.tasks),
    )


def _network(people: list[Pairs]) -> nn.Sequential:
    torch.manual_seed(0)
    signals = torch.tensor(np.concatenate([each.signals for each in people]))
    worth = torch.tensor(np.concatenate([each.worth for each in people]))
    centre, spread = signals.mean(0), signals.std(0)
    scaled = (signals - centre) / spread
    network = nn.Sequential(nn.Linear(len(centre), HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, 1))
    optimizer = torch.optim.LBFGS(network.parameters(), max_iter=150, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        value = nn.functional.binary_cross_entropy_with_logits(network(scaled)[:, 0], worth)
        value = value + 2e-4 * sum(network[each].weight.square().sum() for each in (0, 2))
        value.backward()
        return value

    optimizer.step(loss)
    network.requires_grad_(False)
    network[0].weight /= spread
    network[0].bias -= network[0].weight @ centre
    return network


def _bars(people: list[Pairs]) -> tuple[float, float]:
    """For an ordinary belief and for an intimate one, with each person held out in turn."""
    chances, held_out = [], []
    for fold in range(FOLDS):
        network = _network([each for n, each in enumerate(people) if n % FOLDS != fold])
        held_out += people[fold::FOLDS]
        chances += [network(torch.tensor(e.signals)).sigmoid()[:, 0] for e in people[fold::FOLDS]]
    chance = blended(torch.cat(chances).numpy(), np.concatenate([e.bearing for e in held_out]))
    worth = np.concatenate([each.worth for each in held_out])
    is_intimate = np.concatenate([each.is_intimate for each in held_out])
    order = np.argsort(-chance[~is_intimate])
    precision = np.cumsum(worth[~is_intimate][order] > 0) / np.arange(1, len(order) + 1)
    bar = float(chance[~is_intimate][order][np.flatnonzero(precision >= WANTED).max()])
    allowed = int(INDISCREET * sum(each.requests for each in people))
    intimate_bar = float(np.sort(chance[is_intimate & (worth == 0)])[-allowed])
    found = np.mean((chance >= np.where(is_intimate, intimate_bar, bar))[worth == 1])
    print(f"need: bars {bar:.2f} and {intimate_bar:.2f} pass {found:.3f} of needed beliefs")
    return bar, max(bar, intimate_bar)


def fit(embed: Embed, heads: Heads) -> Weights:
    people = [_pairs(embed, heads, person) for person in persons()]
    bar, intimate_bar = _bars(people)
    hidden, _, output = _network(people)
    weights = named(need_hidden=dict(hidden.state_dict()), need_output=dict(output.state_dict()))
    return weights | {"need.bar": torch.tensor([bar]), "intimate.bar": torch.tensor([intimate_bar])}
