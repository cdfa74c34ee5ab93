"""What the reader's and the judge's training share."""

import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from anamnesis.models.encoder import LOCAL_MODEL, Tokens, checkpoint, encoder, graph_inputs
from anamnesis.models.hub import Published
from anamnesis.models.runtime import WEIGHTS
from training.deberta import AdaptedLinear, Deberta

Example = TypeVar("Example")
CHECKPOINTS = Path(__file__).parent / "checkpoints"
RANK = 16
FROZEN_LAYERS = 3
"""The lowest layers get no adapter, which spares a part of each backward pass."""
BATCH_TOKENS = 600
IN_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


def published_deberta(base: Published = LOCAL_MODEL) -> Deberta:
    model = Deberta()
    model.load_state_dict(
        {key: torch.tensor(value) for key, value in checkpoint(base).layers().items()}
    )
    return model.requires_grad_(False)


def adapted_deberta(base: Published = LOCAL_MODEL, frozen: int = FROZEN_LAYERS) -> Deberta:
    torch.manual_seed(0)
    model = published_deberta(base)
    for number, layer in enumerate(model.encoder["layer"]):
        for linear in [each for each in layer.modules() if isinstance(each, AdaptedLinear)]:
            if number >= frozen:
                linear.adapt(RANK)
            if IN_BFLOAT16:
                linear.weight.data = linear.weight.data.bfloat16()
    return model


def encode(model: Deberta, sequences: Sequence[Tokens], base: Published = LOCAL_MODEL) -> Tensor:
    inputs = {
        name: torch.from_numpy(value) for name, value in graph_inputs(sequences, base).items()
    }
    with torch.autocast("cpu", torch.bfloat16, enabled=IN_BFLOAT16):
        return model(**inputs).float()


def batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Indexes grouped by length, so that little of a batch is padding."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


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
        steps = [[examples[index] for index in batch] for batch in batches(lengths)]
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


def staged(name: str, modules: Sequence[nn.Module], train: Callable[[], None]) -> None:
    """Runs one stage of training, or loads its result if an interrupted run got that far."""
    path = CHECKPOINTS / f"{name}.safetensors"
    if not path.exists():
        print(f"-- {name}", flush=True)
        torch.manual_seed(0)
        train()
        CHECKPOINTS.mkdir(exist_ok=True)
        save_file(trained_weights(*modules), path)
    for module in modules:
        module.load_state_dict(load_file(path), strict=False)


def ship(name: str, weights: Mapping[str, Tensor]) -> None:
    halved = {key: value.half().contiguous() for key, value in weights.items()}
    save_file(halved, WEIGHTS / f"{name}.safetensors")


def ship_adapter(name: str, modules: Sequence[nn.Module], numbers: Mapping[str, float]) -> None:
    """From here on, the product's own code runs with these weights."""
    scalars = {key: torch.tensor([float(value)]) for key, value in numbers.items()}
    ship(name, trained_weights(*modules) | scalars)
    encoder.cache_clear()
