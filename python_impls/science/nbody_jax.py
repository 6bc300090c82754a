"""Gravitational accelerations by broadcasting over all pairs, in JAX."""

import jax
import jax.numpy as jnp


@jax.jit
def forward(positions: jax.Array, masses: jax.Array, softening: float) -> jax.Array:
    dx, dy, dz = (axis - axis[:, None] for axis in positions.T)
    squared = dx**2 + dy**2 + dz**2 + softening**2
    pull = jnp.where(jnp.eye(len(masses), dtype=bool), 0, masses / (squared * jnp.sqrt(squared)))
    return jnp.stack([(pull * d).sum(axis=1) for d in (dx, dy, dz)], axis=1)
