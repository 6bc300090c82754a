"""Mistakes with numba, each followed by its repair."""

import math

import numpy as np
from numba import njit


@njit
def dark_frame(frames):
    exposures, pixels = frames.shape
    dark = np.zeros(pixels)
    for p in range(pixels):  # planted: dark_frame
        for e in range(exposures):  # planted: dark_frame
            dark[p] += frames[e, p]  # planted: dark_frame
    return dark / exposures


@njit
def dark_frame_repaired(frames):
    exposures, pixels = frames.shape
    dark = np.zeros(pixels)
    for e in range(exposures):
        for p in range(pixels):
            dark[p] += frames[e, p]
    return dark / exposures


@njit  # planted: city_block
def city_block(library):
    count, bands = library.shape
    distances = np.empty((count, count))
    for a in range(count):
        for b in range(count):
            total = 0.0
            for k in range(bands):  # planted: city_block
                total += abs(library[a, k] - library[b, k])  # planted: city_block
            distances[a, b] = total
    return distances


@njit(fastmath=True)
def city_block_repaired(library):
    count, bands = library.shape
    distances = np.empty((count, count))
    for a in range(count):
        for b in range(count):
            total = 0.0
            for k in range(bands):
                total += abs(library[a, k] - library[b, k])
            distances[a, b] = total
    return distances


@njit(boundscheck=True, fastmath=True)  # planted: colour_grade
def colour_grade(levels, curves):
    pixels = levels.astype(np.uint8)
    brightness = np.empty(len(curves))
    for c in range(len(curves)):
        total = 0.0
        for i in range(len(pixels)):  # planted: colour_grade
            total += curves[c, pixels[i]]  # planted: colour_grade
        brightness[c] = total / len(pixels)
    return brightness


@njit(fastmath=True)
def colour_grade_repaired(levels, curves):
    pixels = levels.astype(np.uint8)
    brightness = np.empty(len(curves))
    for c in range(len(curves)):
        total = 0.0
        for i in range(len(pixels)):
            total += curves[c, pixels[i]]
        brightness[c] = total / len(pixels)
    return brightness


@njit(fastmath=True)
def sine_in_place(x):
    for i in range(len(x)):
        x[i] = math.sin(x[i])  # planted: fringe_pattern


def fringe_pattern(path):
    phase = path.astype(np.float32)
    phase *= 12
    sine_in_place(phase)  # planted: fringe_pattern
    phase *= phase
    return phase


def fringe_pattern_repaired(path):
    phase = path.astype(np.float32)
    phase *= 12
    np.sin(phase, out=phase)
    phase *= phase
    return phase
