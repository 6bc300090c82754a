"""Well-written loops. sound.jl has the same functions."""

import numpy as np
from numba import njit


@njit
def logistic_orbit(steps):
    x, total = 0.3, 0.0
    for _ in range(steps):
        x = 3.5 * x * (1 - x)
        total += x
    return total / steps


@njit
def low_pass(x):
    y = np.empty_like(x)
    level = 0.0
    for i in range(len(x)):
        level += 0.05 * (x[i] - level)
        y[i] = level
    return y


@njit(fastmath=True)
def mean_gap(x):
    total = 0.0
    for a in x:
        for j in range(len(x)):
            total += abs(a - x[j])
    return total / len(x) ** 2


@njit
def duffing(steps):
    x, v, dt = 1.0, 0.0, 1e-4
    for _ in range(steps):
        v -= dt * (x + x * x * x)
        x += dt * v
    return np.array([x, v])


@njit
def warping_distance(a, b):
    cost = np.full(len(b), 1e300)
    for i in range(len(a)):
        corner, left = 0.0 if i == 0 else 1e300, 1e300
        for j in range(len(b)):
            above = cost[j]
            left = abs(a[i] - b[j]) + min(corner, above, left)
            corner, cost[j] = above, left
    return cost[-1]
