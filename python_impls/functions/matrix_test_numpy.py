"""log(a·b + a − b) in NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def forward(x: NDArray[Any], n: int) -> Any:
    # Read row by row, x holds the transposes. Working on those keeps every pass contiguous.
    at, bt = x[: 2 * n * n].reshape(2, n, n)
    ct = bt @ at
    ct += at
    ct -= bt
    return np.log(ct, out=ct).T
