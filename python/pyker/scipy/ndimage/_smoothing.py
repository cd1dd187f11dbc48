"""The linear filters whose weights are fixed: smoothing, and derivatives."""

from __future__ import annotations

import functools
import numbers
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pyker._array.ndarray import ndarray
from ._arguments import (
    Axes,
    Integers,
    Modes,
    as_input,
    by_parts,
    checked_axes,
    checked_output,
    for_each_axis,
)
from ._boundaries import checked_mode
from ._sums import line_sum, mean, second_differences
from ._windows import Reducer, Window, box_windows, filtered_in_turn, line_window, sized_window

_LEAST_SIGMA = 1e-15
_MEAN = Reducer(mean, operation="mean")


def _apply(x: ndarray, passes: Sequence[tuple[Window, Reducer]], cval: Any, output: Any) -> ndarray:
    out = checked_output(output, x)
    if not passes:
        return out.deliver_copy(x)
    return by_parts(lambda part, fill, to: filtered_in_turn(part, passes, fill, to), x, cval, out)


def _centred_pass(x: ndarray, weights: np.ndarray, axis: int, mode: str) -> tuple[Window, Reducer]:
    window = line_window(axis, weights.size, weights.size // 2, checked_mode(mode))
    return window, line_sum(weights, x.device)


@functools.lru_cache(maxsize=32, typed=True)
def _gaussian_weights(sigma: float, order: int, radius: int) -> np.ndarray:
    """The weights to correlate with: a derivative of the sampled bell, reversed."""
    variance, places = sigma * sigma, np.arange(-radius, radius + 1)
    bell = np.exp(-0.5 / variance * places**2)
    bell /= bell.sum()
    # Each derivative is the bell times a polynomial: that of p is p' - p x / variance.
    factor = np.ones(1)
    for _ in range(order):
        slope = factor[1:] * np.arange(1, factor.size)
        factor = np.append(slope, [0, 0]) + np.append(0, factor * (1 / -float(variance)))
    weights: np.ndarray = np.vander(places.astype(float), order + 1, increasing=True) @ factor * bell
    return weights[::-1]


def _gaussian_pass(
    x: ndarray, sigma: Any, axis: int, order: int, mode: str, truncate: float, radius: Any
) -> tuple[Window, Reducer]:
    sigma = sigma if isinstance(sigma, int | np.generic) else float(sigma)
    radius = int(truncate * float(sigma) + 0.5) if radius is None else radius
    if not isinstance(radius, numbers.Integral) or int(radius) < 0:
        raise ValueError(f"the radius must be an integer that is not negative, not {radius!r}")
    if order < 0:
        raise ValueError(f"the order must not be negative, but is {order}")
    return _centred_pass(x, _gaussian_weights(sigma, operator.index(order), int(radius)), axis, mode)


def gaussian_filter1d(
    input: Any,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> ndarray:
    """The convolution along `axis` with a Gaussian, or with its derivative of that `order`."""
    x = as_input(input, output)
    axis = normalize_axis_index(axis, x.ndim)
    return _apply(x, [_gaussian_pass(x, sigma, axis, order, mode, truncate, radius)], cval, output)


def gaussian_filter(
    input: Any,
    sigma: float | Sequence[float],
    order: Integers = 0,
    output: Any = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | Sequence[int | None] | None = None,
    axes: Axes = None,
) -> ndarray:
    """`gaussian_filter1d` along each of `axes` whose `sigma` is above 0."""
    x = as_input(input, output)
    axes = checked_axes(axes, x.ndim)
    given = {"sigma": sigma, "order": order, "mode": mode, "radius": radius}
    sigmas, orders, modes, radii = (for_each_axis(value, len(axes), name) for name, value in given.items())
    passes = [
        _gaussian_pass(x, sigmas[k], axis, orders[k], modes[k], truncate, radii[k])
        for k, axis in enumerate(axes)
        if sigmas[k] > _LEAST_SIGMA
    ]
    return _apply(x, passes, cval, output)


def uniform_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> ndarray:
    """The mean of `size` neighbours along `axis`."""
    x = as_input(input, output)
    window = sized_window(normalize_axis_index(axis, x.ndim), size, origin, mode)
    return _apply(x, [(window, _MEAN)], cval, output)


def uniform_filter(
    input: Any,
    size: Integers = 3,
    output: Any = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> ndarray:
    """The mean of a box round each element."""
    x = as_input(input, output)
    windows = box_windows(checked_axes(axes, x.ndim), size, origin, mode)
    return _apply(x, [(window, _MEAN) for window in windows], cval, output)


def _edge_filter(input: Any, axis: int, across: list[float], output: Any, mode: Modes, cval: Any) -> ndarray:
    x = as_input(input, output)
    axis, modes = normalize_axis_index(axis, x.ndim), for_each_axis(mode, x.ndim, "mode")
    passes = [_centred_pass(x, np.array([-1.0, 0, 1]), axis, modes[axis])]
    passes += [_centred_pass(x, np.array(across), k, modes[k]) for k in range(x.ndim) if k != axis]
    return _apply(x, passes, cval, output)


def sobel(
    input: Any, axis: int = -1, output: Any = None, mode: Modes = "reflect", cval: complex = 0.0
) -> ndarray:
    """The central difference along `axis`, weighted by 1, 2, 1 along each of the others."""
    return _edge_filter(input, axis, [1.0, 2.0, 1.0], output, mode, cval)


def prewitt(
    input: Any, axis: int = -1, output: Any = None, mode: Modes = "reflect", cval: complex = 0.0
) -> ndarray:
    """The central difference along `axis`, summed over three elements along each of the others."""
    return _edge_filter(input, axis, [1.0, 1.0, 1.0], output, mode, cval)


def laplace(
    input: Any, output: Any = None, mode: Modes = "reflect", cval: complex = 0.0, *, axes: Axes = None
) -> ndarray:
    """The sum of the second differences along `axes`."""
    x = as_input(input, output)
    axes = checked_axes(axes, x.ndim)
    if not axes:
        return _apply(x, [], cval, output)
    taps = np.zeros((2 * len(axes) + 1, len(axes)), np.int64)
    for k in range(len(axes)):
        taps[2 * k + 1, k], taps[2 * k + 2, k] = -1, 1
    window = Window(axes, taps, tuple(map(checked_mode, for_each_axis(mode, len(axes), "mode"))))
    return _apply(x, [(window, Reducer(second_differences))], cval, output)
