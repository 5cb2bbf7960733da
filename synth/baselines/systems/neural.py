"""What the PyTorch systems share: the device, the training loop and weights as plain arrays."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController, threadpool_limits
from torch import Tensor, nn

from synth.baselines.system import Settings, Weights
from synth.baselines.systems.muon import Muon
from synth.errors import SynthError
from synth.progress import Progress
from synth.threads import in_order

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")

Batches: TypeAlias = Callable[[], tuple[NDArray[Any], NDArray[Any]]]
"""Each call gives new inputs and their targets."""

_BATCHES_AHEAD = 4


def convolution(inputs: int, outputs: int, size: int = 3, stride: int | tuple[int, int] = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def reduced_precision() -> torch.autocast:
    """A block that computes in bfloat16, where that is faster."""
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=_has_bfloat16())


def convolve(layers: nn.Module, images: Tensor) -> Tensor:
    """From (batch, frames, bands, channels) to (batch, fewer frames, features)."""
    with reduced_precision():
        maps: Tensor = layers(images.permute(0, 3, 1, 2))
    return maps.permute(0, 2, 3, 1).flatten(2).float()


def detection_loss(class_weights: NDArray[np.float32]) -> nn.Module:
    """Cross-entropy of each frame and class, in which a class's active frames count `class_weights` times."""
    return nn.BCEWithLogitsLoss(pos_weight=torch.from_numpy(class_weights).to(DEVICE))


@contextmanager
def prepared_ahead(batch: Batches) -> Iterator[Batches]:
    """The same batches, made on a core of their own while the network learns on the others."""
    threads = torch.get_num_threads()
    if threads == 1 and DEVICE.type == "cpu":
        yield batch
        return
    with ThreadPoolExecutor(1) as pool, threadpool_limits(1, "blas"):
        batches = in_order(lambda _: pool.submit(batch), count(), _BATCHES_AHEAD)
        torch.set_num_threads(max(1, threads - 1))
        try:
            yield lambda: next(batches)
        finally:
            torch.set_num_threads(threads)


def fit(
    build: Callable[[], nn.Module],
    batch: Batches,
    loss: Callable[[Tensor, Tensor], Tensor],
    settings: Settings,
    seed: int,
    progress: Progress,
) -> Weights:
    """Train a new network on `steps` batches of inputs and targets, with Adam or, if its rate is set, also Muon.

    The learning rates rise and then fall to zero. The last steps thus average out the noise of the batches, and no
    held-out data is needed to say when to stop.
    """
    steps, matrix_rate = settings["steps"], settings.get("matrix_learning_rate", 0)
    with _seeded(seed):
        network = _on_device(build()).train()
        hidden = _hidden_matrices(network) if matrix_rate else {}
        muon = Muon(list(hidden.values()), torch.bfloat16 if _has_bfloat16() else torch.float32)
        others = [parameter for name, parameter in network.named_parameters() if name not in hidden]
        adam = torch.optim.AdamW(others, settings["learning_rate"], weight_decay=settings["weight_decay"], fused=True)
        for step in range(steps):
            inputs, targets = (torch.from_numpy(array).to(DEVICE) for array in batch())
            network.zero_grad()
            torch.autograd.backward(loss(network(inputs), targets))
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            pace = _pace((step + 0.5) / steps)
            adam.param_groups[0]["lr"] = settings["learning_rate"] * pace
            adam.step()
            muon.step(matrix_rate * pace)
            progress("Training", step + 1, steps)
    weights = {name: value.cpu().numpy() for name, value in network.state_dict().items()}
    if not all(np.isfinite(value).all() for value in weights.values()):
        rates = " and ".join(f"{key} {value}" for key, value in settings.items() if key.endswith("learning_rate"))
        raise SynthError(f"training diverged at {rates}; lower that with --set")
    return weights


def restored(network: nn.Module, weights: Weights) -> Callable[[NDArray[np.float32]], Tensor]:
    """The trained network as a function from a batch of inputs to logits."""
    network.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()})
    _on_device(network).eval()
    libraries = ThreadpoolController().select(user_api="openmp")

    def logits(inputs: NDArray[np.float32]) -> Tensor:
        # Recordings are scored side by side, so each takes one core. OpenMP's limit holds for this thread alone, but
        # PyTorch would reset it on its first use here.
        torch.get_num_threads()
        with libraries.limit(limits=1), torch.inference_mode():
            outputs: Tensor = network(torch.from_numpy(inputs).to(DEVICE))
        return outputs.cpu()

    return logits


def _pace(done: float) -> float:
    return min(done / 0.1, (1 - done) / 0.9)


def _hidden_matrices(network: nn.Module) -> dict[str, Tensor]:
    """The weights of all layers but the last."""
    matrices = [(name, parameter) for name, parameter in network.named_parameters() if parameter.ndim > 1]
    return dict(matrices[:-1])


def _on_device(network: nn.Module) -> nn.Module:
    return network.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]


def _has_bfloat16() -> bool:
    """Whether the hardware computes in it. Emulated, it is slower than float32."""
    if DEVICE.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())  # older PyTorch can't tell


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Repeatable draws and kernels, leaving the caller's generator as it was."""
    with torch.random.fork_rng(), torch.backends.cudnn.flags(enabled=True, deterministic=True):
        torch.manual_seed(seed)
        yield
