"""A matrix product by XLA's own kernels."""

import jax


@jax.jit
def forward(a: jax.Array, b: jax.Array) -> jax.Array:
    return a @ b
