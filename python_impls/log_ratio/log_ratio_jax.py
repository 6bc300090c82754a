"""The weighted sum of log ratios in JAX."""

import jax
import jax.numpy as jnp
from jax import Array


@jax.jit
def forward(a: Array, b: Array, c: Array) -> Array:
    return a * jnp.log(b / c).sum(axis=1)
