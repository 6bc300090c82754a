"""Soft sorting with the torchsort package, which has C++ and CUDA kernels."""

import torch
import torchsort


def forward(x: torch.Tensor, strength: float) -> torch.Tensor:
    # torchsort pools in its input's precision, and in float32 that can change the blocks.
    y: torch.Tensor = torchsort.soft_sort(x.double(), regularization_strength=strength)
    return y.to(x.dtype)


def plain_sort(x: torch.Tensor, *rest: object) -> torch.Tensor:
    return x.sort(stable=True).values
