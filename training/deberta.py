"""DeBERTa-v3 as this project trains and exports it, with a low-rank adapter on every linear layer.

It computes what the transformers model does, in less time: it scores only the relative positions
that a sequence can have, and it takes word vectors, which keeps the 196 MB table out of the graph.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, HEADS, LAYERS, INNER = 384, 6, 12, 1536
BUCKETS = 512
EPSILON = 1e-7


class AdaptedLinear(nn.Linear):
    """A frozen linear layer plus, while it is being trained, the product `up @ down`."""

    def adapt(self, rank: int) -> None:
        bound = 1 / math.sqrt(self.in_features)
        down = torch.empty(rank, self.in_features).uniform_(-bound, bound)
        self.adapter = nn.ParameterDict({"down": down, "up": torch.zeros(self.out_features, rank)})

    def forward(self, input: Tensor) -> Tensor:
        output = super().forward(input)
        if hasattr(self, "adapter"):
            low = functional.linear(input, self.adapter["down"])
            output = output + functional.linear(low, self.adapter["up"])
        return output


class _Output(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.dense = AdaptedLinear(width, WIDTH)
        self.LayerNorm = nn.LayerNorm(WIDTH, EPSILON)

    def forward(self, hidden: Tensor, residual: Tensor) -> Tensor:
        return self.LayerNorm(self.dense(hidden) + residual)


def _by_head(hidden: Tensor) -> Tensor:
    return hidden.reshape(hidden.shape[0], -1, HEADS, WIDTH // HEADS).transpose(1, 2)


class _Layer(nn.Module):
    """Attribute names follow the published checkpoint, so that its keys load as they are."""

    def __init__(self) -> None:
        super().__init__()
        projections = ("query_proj", "key_proj", "value_proj")
        attend = nn.ModuleDict({name: AdaptedLinear(WIDTH, WIDTH) for name in projections})
        self.attention = nn.ModuleDict({"self": attend, "output": _Output(WIDTH)})
        self.intermediate = nn.ModuleDict({"dense": AdaptedLinear(WIDTH, INNER)})
        self.output = _Output(INNER)

    def forward(
        self, hidden: Tensor, bias: Tensor, positions: Tensor, near: Tensor, buckets: Tensor
    ) -> Tensor:
        attend = self.attention["self"]
        query, key, value = (_by_head(projection(hidden)) for projection in attend.values())
        if self.training:
            position_query, position_key = (
                _by_head(attend[name](positions[:, near])) for name in ("query_proj", "key_proj")
            )
        else:
            # Projecting every position first lets onnxruntime do it once, at load.
            position_query, position_key = (
                _by_head(attend[name](positions))[:, :, near] for name in ("query_proj", "key_proj")
            )
        scores = query @ key.transpose(2, 3)
        buckets = buckets.expand_as(scores)
        scores = scores + (query @ position_key.transpose(2, 3)).gather(3, buckets)
        from_key = (key @ position_query.transpose(2, 3)).gather(3, buckets.transpose(2, 3))
        scores = (scores + from_key.transpose(2, 3)) / math.sqrt(3 * WIDTH // HEADS)
        mixed = ((scores + bias).softmax(3) @ value).transpose(1, 2).reshape(hidden.shape)
        hidden = self.attention["output"](mixed, hidden)
        return self.output(functional.gelu(self.intermediate["dense"](hidden)), hidden)


class Deberta(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embeddings = nn.ModuleDict({"LayerNorm": nn.LayerNorm(WIDTH, EPSILON)})
        self.encoder = nn.ModuleDict(
            {
                "layer": nn.ModuleList(_Layer() for _ in range(LAYERS)),
                "rel_embeddings": nn.Embedding(BUCKETS, WIDTH),
                "LayerNorm": nn.LayerNorm(WIDTH, EPSILON),
            }
        )

    def forward(self, words: Tensor, mask: Tensor, near: Tensor, buckets: Tensor) -> Tensor:
        """The arguments are those of `anamnesis.models.encoder.graph_inputs`."""
        hidden = self.embeddings["LayerNorm"](words) * mask[:, :, None]
        bias = (mask[:, None, None, :] - 1) * 1e4
        positions = self.encoder["LayerNorm"](self.encoder["rel_embeddings"].weight)[None]
        for layer in self.encoder["layer"]:
            hidden = layer(hidden, bias, positions, near, buckets)
        return hidden
