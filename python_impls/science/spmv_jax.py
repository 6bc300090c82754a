"""A sparse product in JAX."""

from typing import Any

import jax
from jax.experimental.sparse import BCSR


@jax.jit
def forward(matrix: BCSR, x: jax.Array) -> Any:
    return matrix @ x
