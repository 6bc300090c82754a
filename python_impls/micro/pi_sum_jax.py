"""The series of 1/k² in JAX, with all repeats stepped together."""

from typing import Any

import jax


def series(n: jax.Array) -> Any:
    return jax.lax.fori_loop(1, n + 1, lambda k, total: total + 1.0 / (k * k), 0.0)


forward = jax.jit(jax.vmap(series))
