"""Soft sorting in whole-tensor operations, for a GPU where no extension has been compiled."""

import torch
from torch.nn.functional import pad


def forward(x: torch.Tensor, strength: float) -> torch.Tensor:
    weights = torch.arange(x.shape[1], 0, -1, dtype=torch.float64, device=x.device) / strength
    shifted = x.sort(stable=True).values + weights
    return (block_means(shifted, find_blocks(shifted.detach())) - weights).to(x.dtype)


def block_means(values: torch.Tensor, blocks: torch.Tensor) -> torch.Tensor:
    means = torch.zeros_like(values).scatter_reduce(1, blocks, values, "mean", include_self=False)
    return means.gather(1, blocks)


def find_blocks(values: torch.Tensor) -> torch.Tensor:
    """Each element's block. A pass pools all adjacent violators, in every row at once."""
    edges = values[:, :-1] > values[:, 1:]
    while True:
        blocks = pad(edges.cumsum(1), (1, 0))
        fit = block_means(values, blocks)
        remaining = edges & (fit[:, :-1] > fit[:, 1:])
        if torch.equal(remaining, edges):
            return blocks
        edges = remaining


def plain_sort(x: torch.Tensor, *rest: object) -> torch.Tensor:
    return x.sort(stable=True).values
