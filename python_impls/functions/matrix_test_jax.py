"""log(a·b + a − b) in JAX."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array


@partial(jax.jit, static_argnames="n")
def forward(x: Array, n: int) -> Array:
    at, bt = x[: 2 * n * n].reshape(2, n, n)  # read row by row, x holds the transposes
    return jnp.log(bt @ at + at - bt).T
