"""Functions for the contract's workloads and ad hoc targets."""


def weights(rng, dtype, n, **_):
    return rng.random(n).astype(dtype)


def total(x, *_):
    return x.sum()


def in_place(x):
    answer = x.sum()
    x[0] += 1
    return answer


def broken(x):
    raise ValueError("broken on purpose")
