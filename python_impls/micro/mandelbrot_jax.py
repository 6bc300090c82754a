"""Escape counts of the Mandelbrot set, with all points stepped together in JAX."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp


@partial(jax.jit, static_argnames="limit")
def forward(reals: jax.Array, imaginaries: jax.Array, limit: int) -> Any:
    cx, cy = jnp.meshgrid(reals, imaginaries, indexing="ij")

    # A point that has escaped grows to infinity and then NaN, and so is never counted again.
    def step(_: int, state: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
        x, y, counts = state
        return x * x - y * y + cx, 2 * x * y + cy, counts + (x * x + y * y <= 4)

    return jax.lax.fori_loop(0, limit, step, (cx, cy, jnp.zeros(cx.shape, int)))[2]
