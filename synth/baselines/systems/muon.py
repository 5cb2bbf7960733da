"""Muon (Jordan et al. 2024): momentum whose steps are made orthogonal, so that a layer learns in all directions alike.

PyTorch's own takes no convolutions, and computes in bfloat16 even where that is emulated.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

_MOMENTUM = 0.95
_DECAY = 0.1
_ITERATIONS = 5
_POLYNOMIAL = (3.4445, -4.775, 2.0315)  # odd, of degree five: repeated, it takes singular values to about 1


class Muon:
    """For the `weights` of hidden layers, each taken as a matrix with a row for each output."""

    def __init__(self, weights: Sequence[Tensor], precision: torch.dtype) -> None:
        self._weights, self._precision = weights, precision
        self._momenta = [torch.zeros_like(weight) for weight in weights]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for weight, momentum in zip(self._weights, self._momenta, strict=True):
            assert weight.grad is not None
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            direction = weight.grad.lerp(momentum, _MOMENTUM).flatten(1)
            outputs, inputs = direction.shape
            update = orthogonal(direction.to(self._precision)).reshape(weight.shape)
            weight.mul_(1 - rate * _DECAY).sub_(update, alpha=rate * max(1, outputs / inputs) ** 0.5)


def orthogonal(matrix: Tensor) -> Tensor:
    """The matrix with the same singular vectors, and singular values near 1: a Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonal(matrix.T).T
    linear, cubic, quintic = _POLYNOMIAL
    matrix = matrix / (torch.linalg.matrix_norm(matrix) + 1e-12)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix
