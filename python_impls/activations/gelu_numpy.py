"""gelu in NumPy, apart from the other activations because it needs SciPy's erf."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf

Array = NDArray[Any]


def normal_cdf(x: Array) -> Any:
    return 0.5 * (1 + erf(math.sqrt(0.5) * x).astype(x.dtype, copy=False))


def gelu_forward(x: Array) -> Any:
    return x * normal_cdf(x)


def gelu_gradient(x: Array, incoming: Array) -> tuple[Array, Array]:
    cdf, pdf = normal_cdf(x), np.exp(-0.5 * x * x) / math.sqrt(math.tau)
    return x * cdf, incoming * (cdf + x * pdf)
