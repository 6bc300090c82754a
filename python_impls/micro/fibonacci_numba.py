"""A Fibonacci number by compiled double recursion."""
# mypy: allow-untyped-decorators

from typing import Any

from numba import njit


@njit
def forward(n: int) -> Any:
    if n < 2:
        return n
    return forward(n - 1) + forward(n - 2)
