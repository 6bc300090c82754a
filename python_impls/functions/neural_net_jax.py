"""A small dense network in JAX."""

import jax
import jax.numpy as jnp
from jax import Array


@jax.jit
def forward(w1: Array, w2: Array, w3: Array, x: Array) -> Array:
    return jax.nn.sigmoid(jnp.dot(w3, jax.nn.softplus(w2 @ jax.nn.softplus(w1 @ x))))
