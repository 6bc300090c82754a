"""Ackley's function in JAX."""

import jax
import jax.numpy as jnp
from jax import Array


@jax.jit
def forward(x: Array) -> Array:
    radius = jnp.sqrt(jnp.mean(x * x))
    cosine = jnp.mean(jnp.cos(2 * jnp.pi * x))
    return -20 * jnp.exp(-0.2 * radius) - jnp.exp(cosine) + 20 + jnp.e
