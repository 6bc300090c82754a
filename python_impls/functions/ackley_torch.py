"""Ackley's function in torch."""

import math

import torch


def forward(x: torch.Tensor) -> torch.Tensor:
    radius = x.square().mean().sqrt()
    cosine = torch.cos(2 * math.pi * x).mean()
    return -20 * torch.exp(-0.2 * radius) - torch.exp(cosine) + 20 + math.e
