"""Cutting space into overlapping cells of a bounded number of points, by k-means."""

import numpy as np

from foldwise.cancellation import checkpoint

# About this share of a cell's points are its own; the rest lie just across its borders.
_OWN_SHARE = 0.55
_LLOYD_STEPS = 5
_POINTS_A_CENTRE = 200  # enough to place it


def squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """(len(A), len(B)):  |a - b|^2 = |a|^2 - 2 a'b + |b|^2"""
    middle = B.mean(axis=0)  # far from the origin, the three terms would cancel badly
    A, B = A - middle, B - middle
    squares = A @ (-2 * B.T)
    squares += (A**2).sum(axis=1)[:, None]
    squares += (B**2).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return squared_distances(points, centres).argmin(axis=1)


def cells_of(
    points: np.ndarray, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The centres, and for each the `size` points that are deepest in its cell or nearest to it."""
    if len(points) <= size:
        return points.mean(axis=0, keepdims=True), [np.arange(len(points))]
    count = round(len(points) / size / _OWN_SHARE)
    sample = points[rng.permutation(len(points))[: count * _POINTS_A_CENTRE]]
    centres = sample[:count].copy()
    for _ in range(_LLOYD_STEPS):
        checkpoint()
        cell = nearest(sample, centres)
        for index in np.unique(cell):
            centres[index] = sample[cell == index].mean(axis=0)
    squares = squared_distances(points, centres)
    outside = squares - squares.min(axis=1, keepdims=True)  # 0 for a cell's own points
    order = rng.permutation(len(points))  # a crowded cell keeps a random share of its own
    return centres, [order[np.argsort(own[order], kind="stable")[:size]] for own in outside.T]
