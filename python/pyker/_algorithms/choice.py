"""Choosing indices at random, with or without weights and replacement, from a generator's other draws."""

import math
from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray
from pyker._creation import asarray

_UNITS = 2.0**62  # In a probability of 1.


def _probabilities(p: Any, count: int) -> Any:
    """As float64, on the host unless they are on a device already."""
    len(p)  # NumPy's TypeError for a number.
    is_narrow = isinstance(p, ndarray | np.ndarray) and p.dtype in (np.float16, np.float32)
    tolerance = math.sqrt(np.finfo(p.dtype if is_narrow else np.float64).eps)
    if isinstance(p, ndarray | np.ndarray):
        weights = p.astype(np.float64, casting="safe", copy=False)
    else:
        weights = np.asarray(p, np.float64)
    if weights.ndim != 1:
        raise ValueError("p must be 1-dimensional")
    if weights.size != count:
        raise ValueError("a and p must have the same size")
    total = float(weights.sum())
    if math.isnan(total):
        raise ValueError("probabilities contain NaN")
    if (weights < 0).any():
        raise ValueError("probabilities are not non-negative")
    if abs(total - 1) > tolerance:
        raise ValueError("probabilities do not sum to 1")
    return weights


def _by_weight(rng: Any, weights: Any, size: int) -> Any:
    """Sums of integers are exact, so they rise, and are the same on every device."""
    bounds = (weights * _UNITS).astype(np.int64).cumsum()
    draws = rng.integers(int(bounds[-1]), size=size)
    return asarray(bounds, device=draws.device).searchsorted(draws, "right")


def _distinct_by_weight(rng: Any, weights: Any, size: int) -> Any:
    """Each item waits for an exponential time at its own rate, and the first to arrive are taken."""
    if int(np.count_nonzero(weights)) < size:
        raise ValueError("fewer non-zero entries in p than size")
    waits = rng.standard_exponential(len(weights))
    rates = asarray(weights, device=waits.device)
    with np.errstate(all="ignore"):
        times = np.where(rates > 0, np.log(waits) - np.log(rates), np.inf)
    return times.argsort(stable=True)[:size].copy()


def _distinct(rng: Any, count: int, size: int) -> Any:
    """Few of many are drawn with replacement, and repeats are dropped, so that `count` may be huge."""
    if 4 * size > count:
        return rng.permutation(count)[:size].copy()
    draws = rng.integers(count, size=size + size // 4 + 8)
    while True:
        _, firsts = np.unique(draws, return_index=True)
        if len(firsts) >= size:
            return draws[np.sort(firsts)[:size]]
        draws = np.concatenate([draws, rng.integers(count, size=size)])


def chosen_indices(rng: Any, count: int, size: int, replace: bool, p: Any) -> Any:
    """`size` int64 indices below `count`, on the device of `rng`, which is a `pk.random.Generator`."""
    if count <= 0 and size:
        raise ValueError("a must be a positive integer, or not empty, unless no samples are taken")
    weights = None if p is None else _probabilities(p, count)
    if size == 0:
        return rng.integers(1, size=0)
    if replace:
        return rng.integers(count, size=size) if weights is None else _by_weight(rng, weights, size)
    if size > count:
        raise ValueError("cannot take a larger sample than the population when replace is False")
    return _distinct(rng, count, size) if weights is None else _distinct_by_weight(rng, weights, size)
