"""What is unique in a Schur form. Its factors are not: rounding decides the eigenvalues' order."""

from typing import Any

import numpy as np


def invariants(output: Any) -> Any:
    """Of `(T, Z)`: the matrix that it factors, and whether each factor is of the right kind."""
    if not (isinstance(output, tuple | list) and len(output) == 2):
        return output
    t, z = output
    if not (_is_square(t) and _is_square(z) and t.shape == z.shape):
        return output
    blocks = np.diag(t, -1) != 0  # a real form holds each complex pair in a 2×2 block
    return {
        "Z T Z'": z @ t @ z.conj().T,
        "Z' Z + 1": z.conj().T @ z + 1,  # no zeros, which would be all rounding error
        "entries below T's blocks": np.array(
            np.count_nonzero(np.tril(t, -2)) + np.count_nonzero(blocks[1:] & blocks[:-1])
        ),
    }


def _is_square(factor: Any) -> bool:
    is_floats = isinstance(factor, np.ndarray) and factor.dtype.kind in "fc"
    return is_floats and factor.ndim == 2 and factor.shape[0] == factor.shape[1]
