"""MobileNetV2 inference in torch."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

STRIDES = (1, 2, 1, 2, 1, 1, 2, 1, 1, 1, 1, 1, 1, 2, 1, 1, 1)

Layer = tuple[Tensor, Tensor]  # weight and bias


class Block(NamedTuple):
    expand: Layer | None
    depthwise: Layer
    project: Layer
    stride: int


class Network(NamedTuple):
    stem: Layer
    blocks: list[Block]
    head: Layer
    classifier: Layer


def build(image: Tensor, weights: dict[str, Tensor]) -> tuple[Tensor, Network]:
    def layer(name: str) -> Layer:
        weight = weights[f"{name}.weight"]
        if weight.ndim == 4:  # channels last is the image's own order, and oneDNN's fastest
            weight = weight.contiguous(memory_format=torch.channels_last)
        return weight, weights[f"{name}.bias"]

    blocks = [
        Block(
            layer(f"expand{i}") if i > 1 else None, layer(f"depthwise{i}"), layer(f"project{i}"), s
        )
        for i, s in enumerate(STRIDES, start=1)
    ]
    return image, Network(layer("stem"), blocks, layer("head"), layer("classifier"))


def relu6(x: Tensor) -> Tensor:
    return functional.relu6(x, inplace=True)


def inverted_residual(x: Tensor, block: Block) -> Tensor:
    y = relu6(functional.conv2d(x, *block.expand)) if block.expand else x
    y = relu6(functional.conv2d(y, *block.depthwise, block.stride, padding=1, groups=y.shape[1]))
    y = functional.conv2d(y, *block.project)
    return y.add_(x) if block.stride == 1 and y.shape[1] == x.shape[1] else y


def forward(image: Tensor, network: Network) -> Tensor:
    x = image.unsqueeze(0).permute(0, 3, 1, 2)
    x = relu6(functional.conv2d(x, *network.stem, stride=2, padding=1))
    for block in network.blocks:
        x = inverted_residual(x, block)
    x = relu6(functional.conv2d(x, *network.head))
    return functional.linear(x.mean((2, 3)), *network.classifier)[0]
