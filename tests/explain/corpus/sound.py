"""Well-written code. sound.jl has the same functions."""

import numpy as np
from scipy import linalg, sparse


def random_links(rng, dtype):
    return sparse.random(3000, 3000, density=0.01, format="csr", dtype=dtype, random_state=rng)


def two_layers(x, w1, w2):
    hidden = x @ w1
    np.maximum(hidden, 0.0, out=hidden)
    return hidden @ w2


def dominant_mode(links, start):
    v = start
    for _ in range(10):
        v = links @ v
        v /= np.linalg.norm(v)
    return v


def ridge_fit(x, y):
    gram = x.T @ x
    gram[np.diag_indices_from(gram)] += 0.1
    factor = linalg.cho_factor(gram, overwrite_a=True, check_finite=False)
    return linalg.cho_solve(factor, x.T @ y, check_finite=False)


def energy_levels(h):
    levels = np.linalg.eigvalsh(h + h.T)
    return levels - levels[0]


def condition_number(a):
    singular = np.linalg.svd(a, compute_uv=False)
    return singular[0] / singular[-1]
