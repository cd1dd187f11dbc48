"""Medians and quantiles: a sort, then elements picked by their rank."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray
from ..._machinery.dispatch import implements_arithmetic
from ..._machinery.primitives import NotOnDevice, as_array, finished, gather, positions
from .. import ufuncs
from ..creation import full
from ..numeric_helpers import (
    Axes,
    cast,
    inexact_dtype,
    is_inexact,
    length_of,
    moved_last,
    reduced_axes,
    reduced_shape,
    widened,
)
from ..ranges import host_value
from ..reductions import count_nonzero
from ..sorting import sort
from .moments import mean

# Hyndman and Fan's continuous methods put the k-th of n values at (k - alpha) / (n + 1 - alpha - beta).
_ALPHA_AND_BETA = {
    "interpolated_inverted_cdf": (0, 1),
    "hazen": (1 / 2, 1 / 2),
    "weibull": (0, 0),
    "median_unbiased": (1 / 3, 1 / 3),
    "normal_unbiased": (3 / 8, 3 / 8),
}
_ROUNDINGS: dict[str, Any] = {"lower": ufuncs.floor, "higher": ufuncs.ceil, "nearest": ufuncs.rint}


class _Samples:
    """The reduced axes of an array as sorted rows, one for each result."""

    def __init__(self, a: ndarray, axes: tuple[int, ...], skip_nan: bool) -> None:
        if a.dtype.kind == "c":
            raise NotOnDevice("ranks of complex numbers")
        length = length_of(a, axes)
        self.rows = sort(moved_last(a, *axes).reshape(a.size // length, length))
        self.skips_nan = skip_nan and is_inexact(a.dtype)
        # How many values of each row count.
        if self.skips_nan:
            self.counts = count_nonzero(~ufuncs.isnan(self.rows), 1)
        else:
            self.counts = full(self.rows.shape[:1], length, np.int64, device=a._devices)

    def at(self, ranks: ndarray) -> ndarray:
        """The last axis of `ranks` runs over the rows. A rank beyond either end means that end."""
        row_numbers = positions(self.rows.shape[:1], (1,), 0, self.rows._devices)
        inside = ufuncs.maximum(ufuncs.minimum(cast(ranks, np.int64), self.counts - 1), 0)
        values = gather(self.rows, (row_numbers, inside))
        if self.skips_nan or not is_inexact(values.dtype):
            return values
        largest = self.rows[:, -1]
        return ufuncs.choose_between(ufuncs.isnan(largest), largest, values)


def _median(a: ndarray, axis: Axes, out: Any, keepdims: bool, skip_nan: bool) -> ndarray:
    axes = reduced_axes(axis, a.ndim)
    if a.size == 0:
        return mean(a, axes, out=out, keepdims=keepdims)
    samples = _Samples(a, axes, skip_nan)
    dtype = inexact_dtype(a.dtype)
    low = cast(samples.at((samples.counts - 1) // 2), widened(dtype))
    high = cast(samples.at(samples.counts // 2), widened(dtype))
    # Adding a lone middle value to itself could overflow.
    result = cast(ufuncs.choose_between(samples.counts % 2 == 1, low, (low + high) / 2), dtype)
    return finished(result.reshape(reduced_shape(a.shape, axes, keepdims)), out, "unsafe")


@implements_arithmetic("median")
def median(
    a: Any, axis: Axes = None, out: Any = None, overwrite_input: bool = False, keepdims: bool = False
) -> ndarray:
    return _median(as_array(a), axis, out, keepdims, skip_nan=False)


@implements_arithmetic("nanmedian")
def nanmedian(
    a: Any, axis: Axes = None, out: Any = None, overwrite_input: bool = False, keepdims: bool = False
) -> ndarray:
    return _median(as_array(a), axis, out, keepdims, skip_nan=True)


def _at_fractions(samples: _Samples, fractions: ndarray, method: str, dtype: np.dtype[Any]) -> ndarray:
    counts = cast(samples.counts, fractions.dtype)
    if method == "inverted_cdf":
        return samples.at(ufuncs.ceil(counts * fractions - 1))
    if method in _ALPHA_AND_BETA:
        alpha, beta = _ALPHA_AND_BETA[method]
        rank = counts * fractions + (alpha + fractions * (1 - alpha - beta)) - 1
    else:
        rank = (counts - 1) * fractions
    if method in _ROUNDINGS:
        return samples.at(_ROUNDINGS[method](rank))
    if method == "midpoint":
        rank = (ufuncs.floor(rank) + ufuncs.ceil(rank)) / 2
    elif method != "linear" and method not in _ALPHA_AND_BETA:
        raise NotOnDevice(f"the method {method!r}")

    below = ufuncs.floor(rank)
    low = samples.at(below)
    if not is_inexact(dtype):
        return low
    high = samples.at(below + 1)
    gap, share = cast(high - low, dtype), cast(rank - below, dtype)
    # Stepping from the nearer end never overshoots the other.
    return ufuncs.choose_between(share < 0.5, low + gap * share, high - gap * (1 - share))


def _register(theirs: Any) -> None:
    @implements_arithmetic(theirs.__name__)
    def function(
        a: Any,
        q: Any,
        axis: Axes = None,
        out: Any = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: bool = False,
    ) -> ndarray:
        name, a, q = theirs.__name__, as_array(a), host_value(q)
        whole = 100 if name.endswith("percentile") else 1
        if a.dtype.kind == "c":
            raise TypeError(f"{name} needs real numbers, not {a.dtype}")
        given = np.asarray(q)
        if not np.all((given >= 0) & (given <= whole)):
            raise ValueError(f"{name} needs q from 0 to {whole}, not {q}")
        if a.size == 0:
            raise NotOnDevice("the array is empty")
        axes = reduced_axes(axis, a.ndim)
        # The result's type depends on q's, on the method and on NumPy's version, but not on the values.
        dtype = theirs(np.zeros(2, a.dtype), q, method=method).dtype
        if method == "linear" and whole == 1 and given.dtype.kind in "biu":
            method = "lower"  # The ends are picked as they are, even if infinite.

        samples = _Samples(a, axes, skip_nan=name.startswith("nan"))
        fractions = as_array((given / whole).reshape(given.size, 1), a)
        result = cast(_at_fractions(samples, fractions, method, dtype), dtype)
        return finished(result.reshape(given.shape + reduced_shape(a.shape, axes, keepdims)), out)


for _theirs in np.quantile, np.percentile, np.nanquantile, np.nanpercentile:
    _register(_theirs)
