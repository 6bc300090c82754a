"""The weighted sum of log ratios in torch."""

import torch


def forward(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> torch.Tensor:
    return a * torch.log(b / c).sum(dim=1)
