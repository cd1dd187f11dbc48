"""Sampling an array between its elements, with B-splines."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from pyker import clrt
from pyker._algorithms.launching import reshaped, tuned_kernel
from pyker._annotations import const
from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from pyker._language.kernel_arrays import private_array
from pyker.numpy._machinery.primitives import as_array, as_either_array, holds_arrays, materialised
from ._arguments import Output, as_input, by_parts, checked_output, in_c_order
from ._boundaries import Extension, checked_mode, extension_of, folded, index_type
from ._elements import stored
from ._splines import checked_order, coefficients, prefilter_in_place

# What becomes of a coordinate beyond the ends.
_DROP, _KEEP, _MIRROR, _REFLECT, _WRAP, _GRID_WRAP = 0, 1, 2, 3, 4, 5
# For each mode: that, and how the coefficients are extended.
_RULES = {
    "constant": (_DROP, "mirror"),
    "grid-constant": (_KEEP, "constant"),
    "nearest": (_KEEP, "nearest"),
    "mirror": (_MIRROR, "mirror"),
    "reflect": (_REFLECT, "reflect"),
    "grid-mirror": (_REFLECT, "reflect"),
    "wrap": (_WRAP, "mirror"),
    "grid-wrap": (_GRID_WRAP, "wrap"),
}
_MARGIN = 12  # The prefilter has no exact start for a constant extension, so SciPy pads by this much.
_REACH = 4.25  # This far beyond an end, no spline has a tap on the array, or a weight of 0.


class _Axis(NamedTuple):
    """Coordinates repeat after `period`."""

    extension: Extension
    step: Any
    period: Any


def _brought_inside(c: Any, last: Any, period: Any, rule: int) -> Any:
    """An equivalent of a coordinate outside [0, last], less than 1 beyond that. NaN if there is none."""
    if rule == _DROP:
        return np.float64(np.nan)
    if rule == _KEEP:
        return c if c != c else min(max(c, np.float64(-_REACH)), last + _REACH)
    if last == 0:
        return c if c != c else last
    rest = np.fmod(abs(c), period)
    if rule == _MIRROR:
        return period - rest if rest >= (last if c < 0 else last + 1) else rest
    if rule == _REFLECT and c < 0:
        return period - rest if rest > last + 1 else rest - 1
    if rule == _REFLECT:
        return period - rest - 1 if rest >= last + 1 else rest
    return period - rest if c < 0 else rest


def _set_weights(weights: Any, t: Any, order: int) -> None:
    """The B-splines that are not zero at `t`, which is between two knots at 0 and 1: de Boor's recurrence."""
    weights[0] = 1
    if order == 1:
        weights[0] = 1 - t
        weights[1] = 1 - weights[0]  # SciPy's rounding, which decides the ties of an integer image.
        return
    for degree in (1, 2, 3, 4, 5):
        if degree <= order:
            carried = np.float64(0)
            for k in (0, 1, 2, 3, 4):
                if k < degree:
                    share = weights[k] * (1 / degree)
                    weights[k] = carried + (k + 1 - t) * share
                    carried = (t + (degree - k - 1)) * share
            weights[degree] = carried


def _rounded(value: Any, out: Any) -> Any:
    """An integer is the nearest one, with halves away from zero, that the type holds."""
    if out.dtype.kind == "f" or out.dtype == np.bool_:
        return stored(value, out)
    least, most = np.iinfo(out.dtype).min, np.iinfo(out.dtype).max
    value = value + 0.5 if value > 0 else value - 0.5
    if value >= np.float64(most):
        return out.dtype.type(most)
    return out.dtype.type(value) if value > np.float64(least) else out.dtype.type(least)


@tuned_kernel
def _interpolate(
    x: Any, axes: Any, coordinates: Any, margin: Any, rule: int, order: const, cval: Any, out: Any
) -> None:
    point, index = clrt.get_global_id(0), type(axes[0].step)
    weights = private_array((len(axes), order + 1), np.float64)
    places = private_array((len(axes), order + 1), index)  # Negative where cval stands.
    is_dropped = False
    for j, axis in enumerate(axes):
        c, last = np.float64(coordinates[j, point]) + margin, np.float64(axis.extension.length - 1)
        if (c < 0) | (c > last):
            c = _brought_inside(c, last, axis.period, rule)
        # Where coordinates are kept, a NaN reaches the result through the weights, if there are any.
        is_dropped |= (c != c) & ((rule != _KEEP) | ((order == 0) & axis.extension.is_constant))
        c = c if order % 2 else c + 0.5
        knot = np.floor(c)
        _set_weights(weights[j], c - knot, order)
        first = index(knot if knot == knot else 0.0) - order // 2
        for k in range(order + 1):
            tap = first + index(k)
            if rule != _KEEP and (tap < 0) | (tap >= axis.extension.period):
                tap %= axis.extension.period
            element, is_beyond = folded(tap, axis.extension)
            places[j, k] = index(-1) if is_beyond else element * axis.step

    total = np.float64(0)
    for row in range((order + 1) ** (len(axes) - 1)):
        start, signs, factor = index(0), index(0), np.float64(1)
        for j, _ in enumerate(axes[:-1]):
            k = row // (order + 1) ** (len(axes) - 2 - j) % (order + 1)
            start, signs, factor = start + places[j, k], signs | places[j, k], factor * weights[j, k]
        for k in range(order + 1):
            value = np.float64(x[max(start + places[-1, k], 0)])
            total += (cval if (signs | places[-1, k]) < 0 else value) * factor * weights[-1, k]
    out[point] = _rounded(cval if is_dropped else total, out)


def _axes_of(shape: tuple[int, ...], mode: str) -> tuple[_Axis, ...]:
    (rule, extended), index = _RULES[mode], index_type(math.prod(shape))
    axes = []
    for axis, n in enumerate(shape):
        extension = extension_of(extended, n, _MARGIN, index)
        period = {_MIRROR: 2 * n - 2, _REFLECT: 2 * n, _WRAP: n - 1}.get(rule, n)
        axes.append(_Axis(extension, index(math.prod(shape[axis + 1 :])), np.float64(period)))
    return tuple(axes)


def _padded(x: ndarray, mode: str, cval: float) -> ndarray:
    """Doubles. As in SciPy, `cval` passes through the input's type."""
    out = empty([n + 2 * _MARGIN for n in x.shape], np.float64, device=x.device)
    inner = (slice(_MARGIN, -_MARGIN),) * x.ndim
    fill = np.empty((), x.dtype)
    if mode != "nearest":
        fill[()] = np.float64(cval)
    out[inner] = x
    for axis in range(x.ndim):
        lines = out[(slice(None),) * (axis + 1) + inner[axis + 1 :]].swapaxes(0, axis)
        lines[:_MARGIN] = lines[_MARGIN : _MARGIN + 1] if mode == "nearest" else float(fill)
        lines[-_MARGIN:] = lines[-_MARGIN - 1 : -_MARGIN] if mode == "nearest" else float(fill)
    return out


def _sampled(
    x: ndarray, points: ndarray, order: int, mode: str, cval: float, prefilter: bool, dtype: np.dtype[Any]
) -> ndarray:
    out, margin = empty(points.shape[1:], dtype, device=x.device), 0
    if x.size == 0:
        if mode not in ("constant", "grid-constant"):
            raise ValueError(f"an empty array cannot be extended by the mode {mode!r}")
        x, mode, order = as_array(np.full((1,) * x.ndim, cval), x), "constant", 0
    if out.size == 0:
        return out
    if prefilter and order > 1 and _RULES[mode][0] == _KEEP:
        x, margin = _padded(x, mode, cval), _MARGIN
        for axis in range(x.ndim):
            prefilter_in_place(x, order, axis, mode)
    elif prefilter and order > 1:
        x = coefficients(x, order, range(x.ndim), mode)
    _interpolate(
        reshaped(in_c_order(x), x.size),
        _axes_of(x.shape, mode),
        reshaped(in_c_order(points), x.ndim, out.size),
        np.float64(margin),
        _RULES[mode][0],
        order,
        np.float64(cval),
        reshaped(out, out.size),
        global_work_size=out.size,
    )
    return out


def map_coordinates(
    input: Any,
    coordinates: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> ndarray:
    """The array's values at any points. `coordinates[j]` has their indices along axis `j`."""
    order = checked_order(order)
    nested = coordinates if isinstance(coordinates, list | tuple) else ()
    x = as_input(input, output, coordinates, *nested)
    points = as_array(coordinates, x) if holds_arrays(coordinates) else as_either_array(coordinates, x)
    if points.dtype.kind == "c":
        raise TypeError("the coordinates must be real")
    if x.ndim == 0 or points.ndim < 2 or len(points) != x.ndim:
        raise RuntimeError(f"coordinates of shape {points.shape} do not suit an array of {x.ndim} dimensions")
    x, points = materialised(x, as_input(points, x))
    out = checked_output(output, x, points.shape[1:])
    checked_mode(mode)

    def sample(part: ndarray, fill: float, to: Output) -> ndarray:
        return _sampled(part, points, order, mode, fill, prefilter, to.dtype)

    return by_parts(sample, x, cval, out)
