"""log(a·b + a − b) in torch."""

import torch


def forward(x: torch.Tensor, n: int) -> torch.Tensor:
    # Read row by row, x holds the transposes. Working on those keeps every pass contiguous.
    at, bt = x[: 2 * n * n].view(2, n, n)
    return torch.addmm(at - bt, bt, at).log_().T
