"""Soft sorting in torch. It has no isotonic regression, so SciPy finds the blocks."""

import numpy as np
import torch
from scipy.optimize import isotonic_regression


def forward(x: torch.Tensor, strength: float) -> torch.Tensor:
    weights = torch.arange(x.shape[1], 0, -1, dtype=torch.float64) / strength
    shifted = x.sort(stable=True).values + weights
    edges = [isotonic_regression(row, increasing=False).blocks for row in shifted.detach().numpy()]
    sizes = torch.from_numpy(np.concatenate([np.diff(row) for row in edges]))
    means = torch.segment_reduce(shifted.flatten(), "mean", lengths=sizes)
    return (means.repeat_interleave(sizes).view_as(x) - weights).to(x.dtype)


def plain_sort(x: torch.Tensor, *rest: object) -> torch.Tensor:
    return x.sort(stable=True).values
