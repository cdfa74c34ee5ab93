"""DeBERTa-v3 as this project trains and exports it, with a low-rank adapter on every linear layer.

It computes what the transformers model does, in less time: it scores only the relative positions
that a sequence can have, and it takes word vectors, which keeps the large table out of the graph.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, HEADS, LAYERS, INNER = 768, 12, 12, 3072
BUCKETS = 512
EPSILON = 1e-7
SCALE = 1 / math.sqrt(3 * WIDTH // HEADS)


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


def _by_head(hidden: Tensor, shape: tuple[int, ...]) -> Tensor:
    return hidden.reshape(*shape, HEADS, WIDTH // HEADS).transpose(1, 2)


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
        shape = buckets.shape[0], -1
        query, key, value = (_by_head(projection(hidden), shape) for projection in attend.values())
        query, key = query * SCALE, key.transpose(2, 3)
        position_query = self._placed("query_proj", positions, near, SCALE)
        position_key = self._placed("key_proj", positions, near, 1).transpose(2, 3)
        # Nothing as large as the scores is transposed, which costs more than the products do.
        scores = query @ key
        scores = scores + (query @ position_key).gather(3, buckets)
        scores = scores + (position_query @ key).gather(2, buckets)
        mixed = ((scores + bias).softmax(3) @ value).transpose(1, 2).reshape(*shape, WIDTH)
        hidden = self.attention["output"](mixed, hidden)
        return self.output(functional.gelu(self.intermediate["dense"](hidden)), hidden)

    def _placed(self, name: str, positions: Tensor, near: Tensor, scale: float) -> Tensor:
        projection = self.attention["self"][name]
        if self.training:
            return _by_head(projection(positions[:, near]) * scale, (1, -1))
        # Projecting every position first lets onnxruntime do it once, at load.
        return _by_head(projection(positions) * scale, (1, -1))[:, :, near]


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

    def forward(self, words: Tensor, steps: Tensor, near: Tensor, buckets: Tensor) -> Tensor:
        """The arguments are those of `anamnesis.models.encoder.graph_inputs`."""
        hidden = self.embeddings["LayerNorm"](words)
        is_later = steps[:, None, None, :] > steps[:, None, :, None]
        bias = is_later * -1e4
        positions = self.encoder["LayerNorm"](self.encoder["rel_embeddings"].weight)[None]
        buckets = buckets.expand(words.shape[0], HEADS, -1, -1)
        for layer in self.encoder["layer"]:
            hidden = layer(hidden, bias, positions, near, buckets)
        return hidden
