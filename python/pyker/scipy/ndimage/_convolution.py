"""Correlation and convolution with the caller's weights."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pyker._array.ndarray import ndarray
from pyker.numpy._machinery.primitives import as_either_array
from ._arguments import (
    Axes,
    Integers,
    Output,
    as_input,
    as_real,
    by_parts,
    centre_of,
    checked_axes,
    checked_output,
    joined,
    ordered_axes,
)
from ._boundaries import checked_mode
from ._sums import NEGLIGIBLE, line_sum, weighted_sum
from ._windows import Reducer, Window, filtered_in_turn, footprint_window, line_window, table_on


def _as_weights(weights: Any, x: ndarray, is_convolution: bool) -> Any:
    """The doubles or complex doubles to multiply by, where they were: on the host, or on a device."""
    weights = as_either_array(weights, x)
    if weights.dtype.kind != "c":
        weights = weights.astype(np.float64, copy=False)
    else:
        weights = (weights if is_convolution else weights.conj()).astype(np.complex128, copy=False)
    if isinstance(weights, ndarray):
        weights = weights.to_device(x.device)
    return weights[(slice(None, None, -1),) * weights.ndim] if is_convolution and weights.ndim else weights


def _centre(size: int, origin: int, is_convolution: bool) -> int:
    return size - 1 - centre_of(size, origin) if is_convolution else centre_of(size, origin)


def _correlated(
    x: ndarray, weights: Any, pass_for: Callable[[Any], tuple[Window, Reducer]], cval: Any, output: Any
) -> ndarray:
    """`pass_for` takes real weights."""
    out = checked_output(output, x, is_complex=weights.dtype.kind == "c")
    if weights.dtype.kind != "c":
        passes = [pass_for(weights)]
        return by_parts(lambda part, fill, to: filtered_in_turn(part, passes, fill, to), x, cval, out)

    real, imaginary = pass_for(weights.real), pass_for(weights.imag)

    def products(part: ndarray, fill: float, dtype: np.dtype[Any]) -> list[ndarray]:
        return [filtered_in_turn(part, [each], fill, Output(dtype)) for each in (real, imaginary)]

    if x.dtype.kind != "c":
        if np.iscomplexobj(cval):
            raise ValueError("cval cannot be complex when the input is real")
        first, second = products(x, as_real(cval), np.finfo(out.dtype).dtype)
        return joined(first, second, out)
    of_real = products(x.real, complex(cval).real, np.finfo(out.dtype).dtype)
    of_imaginary = products(x.imag, complex(cval).imag, np.finfo(x.dtype).dtype)
    return joined(of_real[0] - of_imaginary[1], of_real[1] + of_imaginary[0], out)


def _along_axis(
    input: Any, weights: Any, axis: int, output: Any, mode: str, cval: Any, origin: int, is_convolution: bool
) -> ndarray:
    x = as_input(input, output, weights)
    weights = _as_weights(weights, x, is_convolution)
    if weights.ndim != 1 or weights.size == 0:
        raise RuntimeError(f"the weights must be a vector that is not empty, not of shape {weights.shape}")
    axis, centre = normalize_axis_index(axis, x.ndim), _centre(weights.size, origin, is_convolution)
    window = line_window(axis, weights.size, centre, checked_mode(mode))
    return _correlated(x, weights, lambda real: (window, line_sum(real, x.device)), cval, output)


def _over_axes(
    input: Any,
    weights: Any,
    output: Any,
    mode: str,
    cval: Any,
    origin: Integers,
    axes: Axes,
    is_convolution: bool,
) -> ndarray:
    x = as_input(input, output, weights)
    weights, axes = _as_weights(weights, x, is_convolution), checked_axes(axes, x.ndim)
    if weights.ndim != len(axes) or weights.size == 0:
        raise RuntimeError(f"weights of shape {weights.shape} do not suit a filter over {len(axes)} axes")
    axes, origins = ordered_axes(axes, origin, x.ndim)
    centres = [_centre(*each, is_convolution) for each in zip(weights.shape, origins, strict=True)]
    mode = checked_mode(mode)

    def pass_for(real: Any) -> tuple[Window, Reducer]:
        if isinstance(real, ndarray):
            footprint, table = np.ones(real.shape, bool), real.flatten()  # A copy, as output may be it.
            has_gaps = True
        else:
            footprint = np.array(np.abs(real) > NEGLIGIBLE)
            has_gaps = not footprint.any()
            footprint.flat[0] |= has_gaps  # A window needs a tap.
            table = table_on(x.device, real[footprint])
        return footprint_window(axes, footprint, centres, mode), Reducer(weighted_sum, table, has_gaps)

    return _correlated(x, weights, pass_for, cval, output)


def correlate1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> ndarray:
    """The correlation of each line along `axis` with a vector of weights."""
    return _along_axis(input, weights, axis, output, mode, cval, origin, is_convolution=False)


def convolve1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> ndarray:
    """The convolution of each line along `axis` with a vector of weights."""
    return _along_axis(input, weights, axis, output, mode, cval, origin, is_convolution=True)


def correlate(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> ndarray:
    """The correlation with weights that have a dimension for each of `axes`."""
    return _over_axes(input, weights, output, mode, cval, origin, axes, is_convolution=False)


def convolve(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> ndarray:
    """The convolution with weights that have a dimension for each of `axes`."""
    return _over_axes(input, weights, output, mode, cval, origin, axes, is_convolution=True)
