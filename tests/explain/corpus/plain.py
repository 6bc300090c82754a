"""Mistakes in plain Python, each followed by its repair."""

import random

import numpy as np


def curve_area(t, y):
    t = np.cumsum(t)
    area = 0.0
    for i in range(1, len(t)):  # planted: curve_area
        area += 0.5 * (y[i] + y[i - 1]) * (t[i] - t[i - 1])  # planted: curve_area
    return area / t[-1]


def curve_area_repaired(t, y):
    t = np.cumsum(t)
    area = 0.5 * (y[1:] + y[:-1]) @ np.diff(t)
    return area / t[-1]


def huber(r):
    size = abs(r)  # planted: robust_loss
    return 0.5 * r * r if size < 1 else size - 0.5  # planted: robust_loss


def robust_loss(residuals):
    scaled = residuals / residuals.std()
    losses = np.vectorize(huber)(scaled)  # planted: robust_loss
    return losses.mean()


def huber_repaired(r):
    size = abs(r)
    return np.where(size < 1, 0.5 * r * r, size - 0.5)


def robust_loss_repaired(residuals):
    scaled = residuals / residuals.std()
    losses = huber_repaired(scaled)
    return losses.mean()


def pair_counts(x):
    places = x.tolist()
    counts = [0] * 20
    for a in places:
        for b in places:  # planted: pair_counts
            shell = int(abs(a - b) * 20)  # planted: pair_counts
            counts[shell] += 1  # planted: pair_counts
    return np.array(counts) / len(x)


def pair_counts_repaired(x):
    shells = (np.abs(x[:, None] - x) * 20).astype(int)
    counts = np.bincount(shells.ravel(), minlength=20)
    return np.array(counts) / len(x)


def recaptures(tagged, caught):
    known = tagged.tolist()  # planted: recaptures
    seen = 0
    for animal in caught.tolist():
        if animal in known:  # planted: recaptures
            seen += 1
    return len(tagged) * len(caught) / seen


def recaptures_repaired(tagged, caught):
    known = set(tagged.tolist())
    seen = 0
    for animal in caught.tolist():
        if animal in known:
            seen += 1
    return len(tagged) * len(caught) / seen


def dice_mean(throws):
    total = 0
    for _ in range(throws):
        face = random.randint(1, 6)  # planted: dice_mean
        total += face
    return total / throws


def dice_mean_repaired(throws):
    total = 0
    for face in np.random.default_rng().integers(1, 7, throws).tolist():
        total += face
    return total / throws
