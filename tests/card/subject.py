"""Functions of a torch tensor or of a JAX array."""

import timeit
from functools import partial


def product(a):
    return a @ a


def total(a):
    return (a * a).sum()


def tree(a):
    return {"first": a.sum(), "rest": [a @ a @ a @ a]}


def is_on_a_card(a):
    return a.is_cuda if hasattr(a, "is_cuda") else a.device.platform == "gpu"


def by_timeit(a, calls, function=product, wait=lambda result: float(result[0, 0])):
    """Seconds a call: twice as `timeit` is usually used, and then with a wait for the work."""
    wait(function(a))
    first, second = timeit.repeat(partial(function, a), number=calls, repeat=2)
    wait(function(a))
    waited = timeit.repeat(lambda: wait(function(a)), number=calls, repeat=3)
    return first / calls, second / calls, min(waited) / calls
