"""A sparse product in SciPy."""

from typing import Any


def forward(matrix: Any, x: Any) -> Any:
    return matrix @ x
