"""The series of 1/k² in NumPy, with one array a repeat."""

from collections.abc import Iterable
from typing import Any

import numpy as np


def series(n: int) -> Any:
    terms = np.arange(1.0, n + 1)
    terms *= terms
    return np.divide(1.0, terms, out=terms).sum()


def forward(lengths: Iterable[int]) -> list[float]:
    return [series(n) for n in lengths]
