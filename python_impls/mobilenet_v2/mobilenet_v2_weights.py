"""Seeded weights for MobileNetV2, with batch normalisation already folded in.

A kernel has the shape (out, in per group, height, width), and every layer has a bias.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

# Expansion, channels, repeats and first stride of each stage (Sandler et al., 2018).
STAGES = (
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
)


def layers() -> Iterator[tuple[str, tuple[int, ...]]]:
    yield "stem", (32, 3, 3, 3)
    block, before = 0, 32
    for expansion, channels, repeats, _ in STAGES:
        for _ in range(repeats):
            block += 1
            hidden = before * expansion
            if expansion > 1:
                yield f"expand{block}", (hidden, before, 1, 1)
            yield f"depthwise{block}", (hidden, 1, 3, 3)
            yield f"project{block}", (channels, hidden, 1, 1)
            before = channels
    yield "head", (1280, before, 1, 1)
    yield "classifier", (1000, 1280)


def weights(
    rng: np.random.Generator, dtype: DTypeLike, **params: object
) -> dict[str, NDArray[Any]]:
    made = {}
    for name, shape in layers():
        # These gains keep the activations' size steady, and the biases are small beside it, so
        # that the logits depend on the image. ReLU6 halves the power that reaches the next layer.
        gain = 1 if name.startswith(("project", "classifier")) else 2
        spread = math.sqrt(gain / math.prod(shape[1:]))
        made[f"{name}.weight"] = rng.normal(0, spread, shape).astype(dtype)
        made[f"{name}.bias"] = rng.normal(0, 0.02, shape[0]).astype(dtype)
    return made
