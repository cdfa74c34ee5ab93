"""Fits the map from the multilingual embedder's vectors to the English one's.

English text is enough, since the multilingual model puts a translation beside its original.
"""

import torch

from training.examples import is_held_out, labelled_statements, persons, requests
from training.fitting import ship
from training.linear import named
from training.vectors import embedding

RIDGE = 0.3


def main() -> None:
    found = requests()[::2]
    texts = [each.text for each in found] + [need.text for each in found for need in each.needs]
    texts += [text for _, text in labelled_statements()]
    texts += [task.text for person in persons() for task in person.tasks]
    source, target = embedding("multilingual")(texts), embedding("english")(texts)
    held_out = torch.tensor([is_held_out(each) for each in texts])
    inputs = torch.cat([source, torch.ones(len(source), 1)], dim=1)
    own = inputs[~held_out]
    solved = torch.linalg.solve(
        own.T @ own + RIDGE * torch.eye(own.shape[1]), own.T @ target[~held_out]
    )
    cosine = torch.cosine_similarity(inputs[held_out] @ solved, target[held_out]).mean()
    print(f"bridge: a mean cosine of {cosine:.3f} with the English vector, on held-out text")
    ship("bridge", named(bridge={"weight": solved[:-1].T, "bias": solved[-1]}))
