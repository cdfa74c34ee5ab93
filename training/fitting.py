"""What the reader's and the judge's training share."""

import random
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from anamnesis.models.encoder import batches, checkpoint, graph_inputs
from anamnesis.models.runtime import WEIGHTS
from training.deberta import AdaptedLinear, Deberta

Example = TypeVar("Example")
RANK = 24


def published_deberta() -> Deberta:
    model = Deberta()
    model.load_state_dict(
        {key: torch.tensor(value) for key, value in checkpoint().layers().items()}
    )
    return model.requires_grad_(False)


def adapted_deberta() -> Deberta:
    torch.manual_seed(0)
    model = published_deberta()
    for layer in [module for module in model.modules() if isinstance(module, AdaptedLinear)]:
        layer.adapt(RANK)
    return model


def encode(model: Deberta, sequences: Sequence[Sequence[int]]) -> Tensor:
    inputs = {name: torch.from_numpy(value) for name, value in graph_inputs(sequences).items()}
    with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
        return model(**inputs).float()


def fit(
    modules: Sequence[nn.Module],
    epochs: Sequence[Sequence[Example]],
    length: Callable[[Example], int],
    loss_of: Callable[[list[Example]], Tensor],
    rate: float = 1.2e-3,
) -> None:
    """Each epoch brings its own examples, so that they can be varied between passes."""
    shuffler = random.Random(0)
    plan = []
    for examples in epochs:
        lengths = [length(example) + shuffler.randrange(4) for example in examples]
        steps = [[examples[index] for index in batch] for batch in batches(lengths, 900)]
        plan += shuffler.sample(steps, len(steps))
    trained = [each for module in modules for each in module.parameters() if each.requires_grad]
    optimizer = torch.optim.AdamW(trained, rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 60, 1 - step / len(plan))
    )
    started, losses = time.monotonic(), []
    for step, batch in enumerate(plan, 1):
        loss = loss_of(batch)
        loss.backward()
        nn.utils.clip_grad_norm_(trained, 1)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        if step % 100 == 0:
            elapsed = time.monotonic() - started
            print(
                f"{step}/{len(plan)} loss {sum(losses[-100:]) / 100:.3f} {elapsed:.0f} s",
                flush=True,
            )


def trained_weights(*modules: nn.Module) -> dict[str, Tensor]:
    named = (pair for module in modules for pair in module.named_parameters())
    return {name: value.detach().clone() for name, value in named if value.requires_grad}


def halfway(before: Mapping[str, Tensor], after: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Keeps most of what a short last pass teaches, and less of its noise."""
    return {name: (before[name] + value) / 2 for name, value in after.items()}


def ship(name: str, weights: Mapping[str, Tensor]) -> None:
    halved = {key: value.half().contiguous() for key, value in weights.items()}
    save_file(halved, WEIGHTS / f"{name}.safetensors")
