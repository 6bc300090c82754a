"""A small dense network in torch."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

LINEAR_FROM = 40  # torch's default of 20 is too coarse for float64


def forward(w1: Tensor, w2: Tensor, w3: Tensor, x: Tensor) -> Tensor:
    first = softplus(w1 @ x, threshold=LINEAR_FROM)
    return torch.sigmoid(w3 @ softplus(w2 @ first, threshold=LINEAR_FROM))
