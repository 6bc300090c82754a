"""A Fibonacci number by double recursion."""


def forward(n: int) -> int:
    return n if n < 2 else forward(n - 1) + forward(n - 2)
