"""Rosenbrock's function in JAX."""

import jax
import jax.numpy as jnp
from jax import Array


@jax.jit
def forward(x: Array) -> Array:
    return jnp.sum((1 - x[:-1]) ** 2 + 100 * (x[1:] - x[:-1] ** 2) ** 2)
