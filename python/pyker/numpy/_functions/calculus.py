"""Differences, derivatives and integrals of sampled values."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pyker._array.ndarray import ndarray
from .._machinery.dispatch import implements_arithmetic
from .._machinery.primitives import as_array, as_viewable, finished, is_python_number, result_dtype
from .._machinery.views import broadcast_to
from . import ufuncs
from .creation import empty
from .index_arithmetic import on_device
from .joining import concatenate
from .numeric_helpers import (
    ABSENT,
    Axes,
    along,
    cast,
    inexact_dtype,
    is_inexact,
    moved_last,
    reduced_axes,
    reduced_shape,
)
from .reductions import all_, cumsum, sum_


@implements_arithmetic("diff")
def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = ABSENT, append: Any = ABSENT) -> ndarray:
    if n == 0:
        return as_viewable(a)
    result = as_array(a)
    if n < 0:
        raise ValueError(f"diff cannot be taken {n} times")
    if result.ndim == 0:
        raise ValueError("diff needs an array with at least one dimension")
    axis = normalize_axis_index(axis, result.ndim)
    parts = [as_array(x, result) for x in (prepend, result, append) if x is not ABSENT and x is not None]
    if len(parts) > 1:
        edge = reduced_shape(result.shape, (axis,), True)
        result = concatenate([x if x.ndim else broadcast_to(x, edge) for x in parts], axis)
    difference = ufuncs.not_equal if result.dtype.kind == "b" else ufuncs.subtract
    for _ in range(n):
        result = difference(along(result, axis, 1, None), along(result, axis, None, -1))
    return result


@implements_arithmetic("ediff1d")
def ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> ndarray:
    flat = as_array(ary).ravel()
    parts = [as_array(x, flat).ravel() for x in (to_begin, flat[1:] - flat[:-1], to_end) if x is not None]
    for part in parts:
        if not np.can_cast(part.dtype, flat.dtype, "same_kind"):
            raise TypeError(f"ediff1d cannot put {part.dtype} at an end of an array of {flat.dtype}")
    return concatenate([cast(part, flat.dtype) for part in parts]) if len(parts) > 1 else as_array(parts[0])


def _gaps(spacing: Any, f: ndarray, axis: int) -> Any:
    """One number if the samples are evenly spaced, or else the distance from each to the next."""
    if is_python_number(spacing):
        return spacing
    coordinates = as_array(spacing, f)
    if coordinates.ndim == 0:
        return coordinates
    if coordinates.shape != (f.shape[axis],):
        raise ValueError(
            f"gradient: axis {axis} needs one spacing or {f.shape[axis]} coordinates, "
            f"not shape {coordinates.shape}"
        )
    gaps = diff(cast(coordinates, inexact_dtype(coordinates.dtype)))
    # The even formula leaves out the middle sample, which shows if that is NaN or infinite.
    return gaps[0] if all_(gaps == gaps[0]) else gaps


def _parabola_slope(f: ndarray, start: int | None, stop: int | None, gaps: ndarray, at: int) -> ndarray:
    """The slope, at sample `at` of three, of the parabolas through the runs of three in `[start:stop]`."""
    f0, f1, f2 = (x[..., start:stop] for x in (f[..., :-2], f[..., 1:-1], f[..., 2:]))
    near, far = gaps[:-1][start:stop], gaps[1:][start:stop]
    both = near + far
    if at == 0:
        w0, w1, w2 = -(near + both), both, -near
    elif at == 1:
        w0, w1, w2 = -far, far - near, near
    else:
        w0, w1, w2 = far, -both, far + both
    return w0 / (near * both) * f0 + w1 / (near * far) * f1 + w2 / (far * both) * f2


def _slopes(f: ndarray, gaps: Any, edge_order: int) -> tuple[ndarray, ndarray, ndarray]:
    """Along the last axis: at the first sample, at the inner ones, and at the last."""
    is_even = not isinstance(gaps, ndarray) or gaps.ndim == 0
    inner = (f[..., 2:] - f[..., :-2]) / (2.0 * gaps) if is_even else _parabola_slope(f, None, None, gaps, 1)
    if edge_order == 1:
        first_gap, last_gap = (gaps, gaps) if is_even else (gaps[:1], gaps[-1:])
        return (f[..., 1:2] - f[..., :1]) / first_gap, inner, (f[..., -1:] - f[..., -2:-1]) / last_gap
    if is_even:
        first = (-1.5 * f[..., :1] + 2.0 * f[..., 1:2] + -0.5 * f[..., 2:3]) / gaps
        return first, inner, (0.5 * f[..., -3:-2] + -2.0 * f[..., -2:-1] + 1.5 * f[..., -1:]) / gaps
    return _parabola_slope(f, None, 1, gaps, 0), inner, _parabola_slope(f, -1, None, gaps, 2)


@implements_arithmetic("gradient")
def gradient(f: Any, *varargs: Any, axis: Axes = None, edge_order: int = 1) -> ndarray | tuple[ndarray, ...]:
    f = as_array(f)
    axes = reduced_axes(axis, f.ndim)
    spacings = [x if is_python_number(x) else as_array(x, f) for x in varargs or (1.0,)]
    if len(spacings) == 1 and getattr(spacings[0], "ndim", 0) == 0:
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(
            f"gradient over {len(axes)} axes takes one spacing, or one for each, not {len(spacings)}"
        )
    if edge_order not in (1, 2):
        raise ValueError(f"edge_order must be 1 or 2, not {edge_order}")
    if f.dtype.kind in "iu":
        f = f.astype(np.float64)

    results = []
    for k, spacing in zip(axes, spacings, strict=True):
        if f.shape[k] <= edge_order:
            raise ValueError(
                f"gradient needs {edge_order + 1} samples or more, but axis {k} has {f.shape[k]}"
            )
        result = empty(f.shape, f.dtype, device=f._devices)
        rows = moved_last(result, k)
        rows[..., :1], rows[..., 1:-1], rows[..., -1:] = _slopes(
            moved_last(f, k), _gaps(spacing, f, k), edge_order
        )
        results.append(result)
    return results[0] if len(results) == 1 else tuple(results)


@implements_arithmetic("trapezoid")
def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> ndarray:
    y = as_array(y, on_device(x))
    place = normalize_axis_index(axis, y.ndim)
    if x is None:
        widths = dx
    elif (x := as_array(x, y)).ndim == 1:
        widths = diff(x)[(..., *(None,) * (y.ndim - 1 - place))]
    else:
        widths = diff(x, axis=axis)
    return sum_((along(y, place, 1, None) + along(y, place, None, -1)) * widths / 2.0, axis)


@implements_arithmetic("unwrap")
def unwrap(p: Any, discont: Any = None, axis: int = -1, *, period: Any = 2 * math.pi) -> ndarray:
    p = as_array(p)
    steps = diff(p, axis=axis)
    axis = normalize_axis_index(axis, p.ndim)
    dtype = result_dtype(steps, period)
    half = period / 2 if is_inexact(dtype) else period // 2
    shortest = (steps + half) % period - half
    if is_inexact(dtype) or operator.index(period) % 2 == 0:
        # A step of just half a period keeps its direction.
        shortest = ufuncs.choose_between((shortest == -half) & (steps > 0), half, shortest)
    is_smooth = abs(steps) < (period / 2 if discont is None else discont)
    corrections = cumsum(ufuncs.choose_between(is_smooth, 0, shortest - steps), axis)
    result = p.astype(dtype)
    along(result, axis, 1, None)[...] = along(p, axis, 1, None) + corrections
    return finished(result)
