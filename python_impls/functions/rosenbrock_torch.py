"""Rosenbrock's function in torch."""

import torch


def forward(x: torch.Tensor) -> torch.Tensor:
    return torch.sum((1 - x[:-1]) ** 2 + 100 * (x[1:] - x[:-1] ** 2) ** 2)
