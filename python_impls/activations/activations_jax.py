"""The activations in JAX, with MXNet's constants. `axis` counts from 1."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, nn

relu = jax.jit(nn.relu)
selu = jax.jit(nn.selu)
sigmoid = jax.jit(nn.sigmoid)
tanh = jax.jit(jnp.tanh)
softrelu = jax.jit(nn.softplus)
log_sigmoid = jax.jit(nn.log_sigmoid)
mish = jax.jit(nn.mish)
softsign = jax.jit(nn.soft_sign)


@jax.jit
def leaky_relu(x: Array) -> Array:
    return jnp.where(x > 0, x, 0.25 * x)  # nn.leaky_relu has the slope 1 at 0


@jax.jit
def elu(x: Array) -> Array:
    return nn.elu(x, 0.25)


@jax.jit
def gelu(x: Array) -> Array:
    return nn.gelu(x, approximate=False)


@jax.jit
def hard_sigmoid(x: Array) -> Array:
    return jnp.where(jnp.abs(x) >= 2.5, x > 0, 0.2 * x + 0.5)  # clip halves the slope at a corner


@partial(jax.jit, static_argnames="axis")
def softmax(x: Array, axis: int) -> Array:
    return nn.softmax(x, axis - 1)


@partial(jax.jit, static_argnames="axis")
def log_softmax(x: Array, axis: int) -> Array:
    return nn.log_softmax(x, axis - 1)


@partial(jax.jit, static_argnames="axis")
def softmin(x: Array, axis: int) -> Array:
    return nn.softmax(-x, axis - 1)


@partial(jax.jit, static_argnames="kind")
def softmax_activation(x: Array, kind: str) -> Array:
    return nn.softmax(x, 1 if kind == "channel" else -1)


@jax.jit
def softmax_output(x: Array, label: Array) -> Array:
    return nn.softmax(x, 1)


@jax.jit
def softmax_output_gradient(x: Array, label: Array, incoming: Array) -> tuple[Array, Array]:
    p = nn.softmax(x, 1)
    return p, (p - label) * (0.5 / len(x))
