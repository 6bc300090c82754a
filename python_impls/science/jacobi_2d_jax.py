"""Jacobi's iteration in JAX, which works in place on the grids that are donated to it."""

from functools import partial
from typing import Any

import jax


def average(to: jax.Array, u: jax.Array) -> jax.Array:
    total = u[1:-1, 1:-1] + u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
    return to.at[1:-1, 1:-1].set(0.2 * total)


def step(_: int, grids: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
    a, b = grids
    b = average(b, a)
    return average(a, b), b


@partial(jax.jit, static_argnames="steps", donate_argnames=("a", "b"))
def forward(a: jax.Array, b: jax.Array, steps: int) -> Any:
    return jax.lax.fori_loop(0, steps, step, (a, b))
