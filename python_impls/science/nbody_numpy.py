"""Gravitational accelerations by broadcasting over all pairs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def forward(positions: Array, masses: Array, softening: float) -> Array:
    dx, dy, dz = (axis - axis[:, None] for axis in positions.T)
    squared = dx**2 + dy**2 + dz**2 + softening**2
    np.fill_diagonal(squared, np.inf)  # no body pulls itself
    pull = masses / (squared * np.sqrt(squared))
    return np.stack([(pull * d).sum(axis=1) for d in (dx, dy, dz)], axis=1)
