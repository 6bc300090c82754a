"""MobileNetV2 inference in JAX. Features are 1 × height × width × channels."""

from collections.abc import Callable
from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

STRIDES = (1, 2, 1, 2, 1, 1, 2, 1, 1, 1, 1, 1, 1, 2, 1, 1, 1)

Layer = tuple[Array, Array]  # weight and bias
Layers = dict[str, Layer]


def build(image: Array, weights: dict[str, Array]) -> tuple[Array, Layers]:
    def layer(name: str) -> Layer:
        weight = np.asarray(weights[f"{name}.weight"])  # XLA would compile each shape's transpose
        order = (2, 3, 1, 0) if weight.ndim == 4 else (1, 0)
        return jax.device_put(weight.transpose(order).copy()), weights[f"{name}.bias"]

    return image, {name: layer(name) for name in {key.partition(".")[0] for key in weights}}


def convolve(x: Array, layer: Layer, stride: int) -> Array:
    weight, bias = layer
    size, _, per_group, _ = weight.shape
    return bias + lax.conv_general_dilated(
        x,
        weight,
        window_strides=(stride, stride),
        padding=[(size // 2, size // 2)] * 2,
        dimension_numbers=("NHWC", "HWIO", "NHWC"),
        feature_group_count=x.shape[3] // per_group,
    )


def convolve_by_parts(x: Array, layer: Layer, stride: int) -> Array:
    """XLA has no fast depthwise convolution for a CPU, but fuses a sum of nine shifted slices."""
    weight, bias = layer
    size, _, per_group, _ = weight.shape
    _, height, width, channels = x.shape
    if size == 1:
        return (x.reshape(-1, channels) @ weight[0, 0] + bias).reshape(1, height, width, -1)
    if per_group > 1:
        return convolve(x, layer, stride)
    padded, total = jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0))), bias
    for i, j in product(range(3), repeat=2):
        ends = (1, i + height, j + width, channels)
        total += lax.slice(padded, (0, i, j, 0), ends, (1, stride, stride, 1)) * weight[i, j, 0]
    return total


def network(image: Array, layers: Layers, conv: Callable[[Array, Layer, int], Array]) -> Array:
    relu6 = jax.nn.relu6
    x = relu6(conv(image[None], layers["stem"], 2))
    for i, stride in enumerate(STRIDES, start=1):
        y = relu6(conv(x, layers[f"expand{i}"], 1)) if i > 1 else x
        y = conv(relu6(conv(y, layers[f"depthwise{i}"], stride)), layers[f"project{i}"], 1)
        x = x + y if stride == 1 and y.shape == x.shape else y
    weight, bias = layers["classifier"]
    logits: Array = relu6(conv(x, layers["head"], 1)).mean((0, 1, 2)) @ weight + bias
    return logits


@jax.jit
def forward(image: Array, layers: Layers) -> Array:
    return network(image, layers, convolve)


@jax.jit
def forward_by_parts(image: Array, layers: Layers) -> Array:
    return network(image, layers, convolve_by_parts)
