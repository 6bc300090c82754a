"""A matrix product in NumPy."""

from typing import Any

from numpy.typing import NDArray


def forward(a: NDArray[Any], b: NDArray[Any]) -> Any:
    return a @ b
