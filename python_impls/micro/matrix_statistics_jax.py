"""Statistics of small random matrices, with all trials as one batch in JAX."""

import jax
import jax.numpy as jnp


def variation(matrices: jax.Array) -> jax.Array:
    traces = jnp.linalg.trace(jnp.linalg.matrix_power(matrices.mT @ matrices, 4))
    return jnp.divide(traces.std(ddof=1), traces.mean())


@jax.jit
def forward(blocks: jax.Array) -> tuple[jax.Array, jax.Array]:
    a, b, c, d = jnp.unstack(blocks, axis=1)
    return variation(jnp.block([a, b, c, d])), variation(jnp.block([[a, b], [c, d]]))
