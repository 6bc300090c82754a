"""Calls whose time depends on the allocator or on a thread pool, for NumPy and for torch."""


def temporaries(x):
    a, b = x[:-1], x[1:]
    return (100 * (b - a**2) ** 2 + (1 - a) ** 2).sum()


def product(a, b):
    return a @ b
