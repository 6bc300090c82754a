"""Code whose shares of the time are known by construction."""

import os
import signal
import sys
import time

import numpy as np


def operators(x):
    y = x**1.7  # power
    y -= 1
    return np.sum(y[:10])  # after


def loops(x, n=3000):
    for i in range(3 * n):  # thrice
        total = i + 1  # thrice
    for i in range(n):  # once
        total = i + 1  # once
    return total


def long_loops(x):
    return loops(x, 400_000)


def tiny(x):
    return x is None  # tiny


def allocating(x):
    twice = np.concatenate([x, x])  # twice
    return len(twice) + len(x.copy())  # single


def in_place(x):
    assert x[0] > x[-1]
    x.sort()  # sort


def total(x):
    return x.sum()


def crashing(x):
    if sys.gettrace():
        os.kill(os.getpid(), signal.SIGKILL)
    return x.sum()


def hanging(x):
    while sys.gettrace():
        time.sleep(1)
    return x.sum()
