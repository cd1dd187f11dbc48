"""Counting values into bins."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from pyker._algorithms import scatter
from pyker._array.ndarray import ndarray
from ..._machinery.dispatch import implements_arithmetic
from ..._machinery.primitives import NotOnDevice, as_array, as_arrays, materialised, result_dtype
from .. import ufuncs
from ..calculus import diff
from ..creation import zeros
from ..index_arithmetic import on_device
from ..numeric_helpers import cast, complex_from
from ..ranges import host_value
from ..reductions import max_, min_, sum_
from ..sorting import searchsorted


def _totals(places: ndarray, length: int, weights: ndarray | None, dtype: Any = np.float64) -> ndarray:
    """The count, or the total weight, at each place. The places are known to be in range."""
    if weights is None:
        return scatter.count(materialised(places)[0], length)
    if weights.dtype.kind == "c":
        return complex_from(_totals(places, length, weights.real), _totals(places, length, weights.imag))
    if dtype is np.float64:
        places, weights = materialised(places, cast(weights, dtype))
        parts = scatter.weigh_in_parts(places, weights, length)
        return sum_(parts, axis=0) if len(parts) > 1 else parts[0]
    totals = zeros(length, dtype, device=places._devices)
    ufuncs.add.at(totals, places, cast(weights, dtype))
    return totals


@implements_arithmetic("bincount")
def bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> ndarray:
    values = as_array(x, on_device(weights))
    if values.ndim != 1:
        raise ValueError(f"bincount needs a vector, not shape {values.shape}")
    # An empty list has no type of its own.
    if values.dtype.kind not in "biu" and (values.size or hasattr(x, "dtype")):
        raise TypeError(f"bincount counts integers, not {values.dtype}")
    if operator.index(minlength) < 0:
        raise ValueError(f"bincount cannot have a minlength of {minlength}")
    if values.size == 0:
        return zeros(minlength, np.int64, device=values._devices)
    (places,) = materialised(cast(values, np.int64))
    # Read as unsigned, a negative number is the largest of all, so one pass finds that too.
    largest = int(max_(places.view(np.uint64)))
    if largest >= 2**63:
        raise ValueError("bincount cannot count negative numbers")
    if weights is not None:
        weights = as_array(weights, values)
        if weights.shape != values.shape:
            raise ValueError(f"bincount has {values.size} values, but weights of shape {weights.shape}")
        if weights.dtype.kind == "c":
            raise TypeError("bincount needs real weights")
    return _totals(places, max(largest + 1, operator.index(minlength)), weights)


def _stand_in(values: ndarray, bins: Any, limits: Any) -> np.ndarray[Any, Any]:
    """At most two numbers, from which NumPy lays out the same edges as from all the values."""
    if values.dtype.kind == "c":
        raise NotOnDevice("bins of complex numbers")
    if isinstance(bins, str):
        raise NotOnDevice(f"the rule {bins!r} for the number of bins")
    if values.size == 0 or limits is not None or np.ndim(bins) != 0:
        return np.empty(0, values.dtype)
    extremes = min_(values), max_(values)
    return np.array([host_value(x) for x in extremes], values.dtype)


def _host_limits(limits: Any) -> Any:
    return None if limits is None else [host_value(x) for x in host_value(limits)]


def _flat_weights(weights: Any, values: ndarray) -> ndarray | None:
    if weights is None:
        return None
    array = as_array(weights, values)
    if array.shape != values.shape:
        raise ValueError(f"the weights have shape {array.shape}, but the values {values.shape}")
    return array.reshape(array.size)


def _slots(values: ndarray, edges: ndarray) -> ndarray:
    """0 below the first edge, then the bins from 1, then one for NaN and what is above the last edge."""
    dtype = result_dtype(values, edges)
    values, edges = materialised(cast(values.reshape(values.size), dtype), cast(edges, dtype))
    # The last bin includes its upper edge.
    return searchsorted(edges, values, side="right") - (values == edges[-1:])


@implements_arithmetic("histogram_bin_edges")
def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> ndarray:
    a = as_array(a)
    _flat_weights(weights, a)
    bins, limits = host_value(bins), _host_limits(range)
    return as_array(np.histogram_bin_edges(_stand_in(a, bins, limits), bins, limits), a)


@implements_arithmetic("histogram")
def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[ndarray, ndarray]:
    # Evaluated once, so that the extremes are exactly among the values that are counted.
    (a,) = materialised(as_array(a))
    weights = _flat_weights(weights, a)
    if weights is not None and weights.dtype.kind == "b":
        raise NotOnDevice("boolean weights")
    edges = histogram_bin_edges(a, bins, range)
    if edges.size == 0:
        raise NotOnDevice("there are no edges")
    # Between given edges, NumPy adds integer weights exactly.
    is_exact = weights is not None and weights.dtype.kind in "iu" and np.ndim(bins) > 0
    counts = _totals(_slots(a, edges), edges.size + 1, weights, np.int64 if is_exact else np.float64)[1:-1]
    counts = counts.astype(np.int64 if weights is None else weights.dtype)
    if density:
        counts = counts / cast(diff(edges), np.float64) / sum_(counts)
    return counts, edges


def _edges_of_axis(values: ndarray, bins: Any, limits: Any) -> ndarray:
    bins, limits = host_value(bins), _host_limits(limits)
    _, (edges,) = np.histogramdd(_stand_in(values, bins, limits)[:, None], [bins], [limits])
    return as_array(edges, values)


@implements_arithmetic("histogram2d")
def histogram2d(
    x: Any, y: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[ndarray, ndarray, ndarray]:
    x, y = as_arrays(x, y)
    if x.ndim != 1 or x.shape != y.shape:
        raise ValueError(f"histogram2d needs two vectors of one length, not shapes {x.shape} and {y.shape}")
    if range is not None and len(range) != 2:
        raise ValueError(f"histogram2d needs a range for each of x and y, not {len(range)}")
    weights = _flat_weights(weights, x)
    if weights is not None and weights.dtype.kind == "c":
        raise TypeError("histogram2d needs real weights")
    dtype = result_dtype(x, y)
    x, y = materialised(cast(x, dtype), cast(y, dtype))
    bins = host_value(bins)
    x_bins, y_bins = bins if hasattr(bins, "__len__") and len(bins) == 2 else (bins, bins)
    x_limits, y_limits = (None, None) if range is None else range
    x_edges, y_edges = _edges_of_axis(x, x_bins, x_limits), _edges_of_axis(y, y_bins, y_limits)

    rows, columns = x_edges.size + 1, y_edges.size + 1
    totals = _totals(_slots(x, x_edges) * columns + _slots(y, y_edges), rows * columns, weights)
    counts = totals.reshape(rows, columns)[1:-1, 1:-1].astype(np.float64)
    if density:
        counts = counts / diff(x_edges)[:, None] / diff(y_edges) / sum_(counts)
    return counts, x_edges, y_edges
