"""Exports the graphs without their weights, which each user's machine takes from the hub."""

import io
from collections.abc import Mapping
from typing import Any

import onnx
import torch
from onnx.external_data_helper import set_external_data
from torch import Tensor, nn
from torch.nn import functional

from anamnesis.models.embedder import EMBEDDERS
from anamnesis.models.encoder import Tokens, graph_inputs, graph_weights
from anamnesis.models.runtime import WEIGHTS, Checkpoint
from training.deberta import BUCKETS, AdaptedLinear, Deberta
from training.fitting import published_deberta


class _IntegerProduct(torch.autograd.Function):
    """Exported as the operator that rounds its input to bytes and multiplies integers."""

    @staticmethod
    def forward(context: Any, input: Tensor, weight: Tensor, scale: Tensor) -> Tensor:
        return input @ weight.float() * scale

    @staticmethod
    def symbolic(graph: Any, input: Any, weight: Any, scale: Any) -> Any:
        product = graph.op("com.microsoft::DynamicQuantizeMatMul", input, weight, scale)
        return product.setType(input.type().with_sizes([None, None, weight.type().sizes()[1]]))


class QuantizedLinear(nn.Module):
    """Its parts come from `anamnesis.models.quantizing`."""

    def __init__(self, weights: Mapping[str, Any], name: str) -> None:
        super().__init__()
        for part in ("weight", "bias", "scale", "balance"):
            self.register_buffer(part, torch.tensor(weights[f"{name}.{part}"]))

    def forward(self, input: Tensor) -> Tensor:
        balanced = input * self.balance
        if input.shape[1] == BUCKETS:
            # The positions are constant, and onnxruntime works out only standard operators at load.
            return balanced @ self.weight.float() * self.scale + self.bias
        # Each token is scaled by its own peak, so that one loud token does not drown the rest.
        peak = balanced.abs().amax(2, keepdim=True)
        return _IntegerProduct.apply(balanced / peak, self.weight, self.scale) * peak + self.bias


def _quantized_deberta() -> Deberta:
    model, weights = published_deberta(), graph_weights({})
    for name, module in list(model.named_modules()):
        if isinstance(module, AdaptedLinear):
            model.set_submodule(name, QuantizedLinear(weights, name))
    return model


class Bert(nn.Module):
    """The multilingual embedder, for one unpadded text given as word vectors."""

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        for name, value in weights.items():
            *path, leaf = name.split(".")
            module: nn.Module = self
            for step in path:
                if not hasattr(module, step):
                    module.add_module(step, nn.Module())
                module = getattr(module, step)
            module.register_parameter(leaf, nn.Parameter(value))

    def forward(self, words: Tensor) -> Tensor:
        def dense(module: nn.Module, hidden: Tensor) -> Tensor:
            return functional.linear(hidden, module.weight, module.bias)

        def normed(module: nn.Module, hidden: Tensor) -> Tensor:
            norm = module.LayerNorm
            return functional.layer_norm(hidden, (384,), norm.weight, norm.bias, 1e-12)

        hidden = words + self.embeddings.position_embeddings.weight[: words.shape[0]]
        hidden = normed(self.embeddings, hidden + self.embeddings.token_type_embeddings.weight[0])
        for layer in self.encoder.layer.children():
            attend, merge = layer.attention.self, layer.attention.output
            query, key, value = (
                dense(projection, hidden).reshape(-1, 12, 32).transpose(0, 1)
                for projection in (attend.query, attend.key, attend.value)
            )
            mixed = (query @ key.transpose(1, 2) / 32**0.5).softmax(2) @ value
            hidden = normed(
                merge, hidden + dense(merge.dense, mixed.transpose(0, 1).reshape(-1, 384))
            )
            inner = functional.gelu(dense(layer.intermediate.dense, hidden))
            hidden = normed(layer.output, hidden + dense(layer.output.dense, inner))
        return hidden


def _export(
    name: str, model: nn.Module, inputs: dict[str, Tensor], axes: dict[str, list[int]]
) -> None:
    buffer = io.BytesIO()
    # Without constant folding, each initializer keeps its name from the checkpoint.
    torch.onnx.export(
        model.eval(),
        tuple(inputs.values()),
        buffer,
        input_names=list(inputs),
        dynamic_axes=axes,
        do_constant_folding=False,
        opset_version=17,
        dynamo=False,
    )
    graph = onnx.load_from_string(buffer.getvalue())
    for initializer in graph.graph.initializer:
        set_external_data(initializer, "given-at-load")
        initializer.ClearField("raw_data")
    (WEIGHTS / f"{name}.onnx").write_bytes(graph.SerializeToString())


def main() -> None:
    sample = graph_inputs([Tokens.in_one_step(range(9)), Tokens.in_one_step(range(7))])
    inputs = {name: torch.tensor(value) for name, value in sample.items()}
    axes = {"words": [0, 1], "steps": [0, 1], "near": [0], "buckets": [0, 1]}
    _export("deberta", _quantized_deberta(), inputs, axes)

    layers = Checkpoint(EMBEDDERS["multilingual"]).layers()
    bert = Bert({name: torch.tensor(layers[name]) for name in sorted(layers, key=len)})
    _export("bert", bert, {"words": torch.zeros(9, 384)}, {"words": [0]})
