"""What follows from the order of an array's elements: ranks, quantiles, distinct values and bins."""

from collections.abc import Callable

import numpy as np

from .._intrinsics import Array, Number, Value, provides, refuse
from ..axes import as_array, checked_axis, index_along, line_count, reduced
from ..lookup_tables import as_table, count_leading, for_each_number, require_real
from ..number_types import is_number
from ..sorting import array_median, array_sort, sort_in_place, sort_line, sort_line_by, sorts_before
from ..sums import mean_type


def argsort_line(a: Array, places: Array, axis: int, line: int) -> None:
    """Equal elements go by their places, so the order is the stable one."""

    def goes_before(first: Number, second: Number) -> Number:
        x, y = a[index_along(a.shape, axis, line, first)], a[index_along(a.shape, axis, line, second)]
        return sorts_before(x, y) or (first < second and not sorts_before(y, x))

    for k in range(a.shape[axis]):
        places[index_along(a.shape, axis, line, k)] = k
    sort_line_by(places, axis, line, goes_before)


@provides("numpy.argsort", "ndarray.argsort")
def array_argsort(a: Value, axis: Value = -1, kind: Value = None, *, stable: Value = None) -> Array:
    if kind is not None and kind not in ("quicksort", "mergesort", "heapsort", "stable"):
        refuse("this is no kind of sort")
    a = as_array(a).flatten() if axis is None else as_array(a)
    along = 0 if axis is None else checked_axis(a, axis)
    places = np.empty(a.shape, np.int64)
    for line in range(line_count(a, along)):
        argsort_line(a, places, along, line)
    return places


def check_ranks(a: Array, kth: Value, axis: Value) -> None:
    ranks, count = as_array(kth), a.size if axis is None else a.shape[checked_axis(a, axis)]
    if ranks.dtype.kind not in ("i", "u") or ranks.ndim != 1:
        refuse("kth is an integer, or a sequence of integers")
    for k in range(len(ranks)):
        if a.size > 0 and not -count <= ranks[k] < count:
            raise ValueError(f"kth(={ranks[k]}) out of bounds ({count})")


@provides("numpy.partition")
def array_partition(a: Value, kth: Value, axis: Value = -1) -> Array:
    check_ranks(as_array(a), kth, axis)
    return array_sort(a, axis)


@provides("ndarray.partition")
def partition_in_place(a: Array, kth: Value, axis: Value = -1) -> None:
    check_ranks(a, kth, axis)
    sort_in_place(a, axis)


@provides("numpy.argpartition", "ndarray.argpartition")
def array_argpartition(a: Value, kth: Value, axis: Value = -1) -> Array:
    check_ranks(as_array(a), kth, axis)
    return array_argsort(a, axis)


def sorted_line(at: Callable[[int], Number], count: int, dtype: Value, skips_nans: bool) -> Array:
    ordered, kept = np.empty(count, dtype), 0
    for k in range(count):
        element = at(k)
        if not (skips_nans and np.isnan(element)):
            ordered[kept] = element
            kept += 1
    sort_line(ordered[:kept], 0, 0)
    return ordered[:kept]


def quantile_of(ordered: Array, share: Number, type_: Value) -> Number:
    """NumPy interpolates from the nearer of the two neighbours."""
    if not 0 <= share <= 1:
        raise ValueError("a quantile must be from 0 to 1, and a percentile from 0 to 100")
    last = len(ordered) - 1
    if last < 0 or np.isnan(ordered[last]):
        return type_(np.nan)
    position = last * share
    below = min(int(position), last)
    low, high = ordered[below], ordered[min(below + 1, last)]
    weight = type_(position - below)
    step = type_(high - low)
    return type_(high - step * (1 - weight) if weight >= 0.5 else low + step * weight)


@provides("numpy.percentile", scale=100, skips_nans=False)
@provides("numpy.quantile", scale=1, skips_nans=False)
@provides("numpy.nanpercentile", scale=100, skips_nans=True)
@provides("numpy.nanquantile", scale=1, skips_nans=True)
def array_quantile(
    a: Value, q: Value, axis: Value = None, *, keepdims: bool = False, scale: int, skips_nans: bool
) -> Value:
    a = as_array(a)
    if a.dtype.kind in ("b", "c") or as_array(q).dtype.kind == "c":
        refuse("a quantile is taken of integers or real floats")
    if (a.dtype.kind == "f" and a.itemsize == 2) or (scale == 1 and as_array(q).dtype.kind != "f"):
        refuse("in a kernel, a quantile is a float, and is not taken of float16")
    if a.size == 0 and not skips_nans:
        raise IndexError("an empty array has no quantiles")
    type_ = np.result_type(mean_type(a, None), q if is_number(q) else as_array(q).dtype).type
    if is_number(q):
        return reduced(
            a,
            axis,
            keepdims,
            type_,
            lambda at, count: quantile_of(sorted_line(at, count, a.dtype, skips_nans), q / scale, type_),
        )
    if keepdims or (axis is not None and a.ndim > 1):
        refuse("in a kernel, several quantiles are taken of a whole array", "take one at a time")
    ordered = sorted_line(lambda k: a.flat[k], a.size, a.dtype, skips_nans)
    return for_each_number(q, type_, lambda each: quantile_of(ordered, each / scale, type_))


@provides("numpy.nanmedian")
def array_nanmedian(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    a = as_array(a)
    return reduced(
        a,
        axis,
        keepdims,
        mean_type(a, None),
        lambda at, count: array_median(sorted_line(at, count, a.dtype, True)),
    )


@provides("numpy.ptp")
def array_ptp(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    return np.max(a, axis, keepdims=keepdims) - np.min(a, axis, keepdims=keepdims)


@provides("numpy.unique")
def array_unique(ar: Value) -> Array:
    ordered, count = array_sort(ar, None), 0
    for k in range(len(ordered)):
        element = ordered[k]
        if k == 0 or not (
            element == ordered[count - 1] or (np.isnan(element) and np.isnan(ordered[count - 1]))
        ):
            ordered[count] = element
            count += 1
    return ordered[:count]


def is_monotonic(edges: Array, is_rising: bool) -> bool:
    return all(
        not (edges[k] < edges[k - 1] if is_rising else edges[k] > edges[k - 1]) for k in range(1, len(edges))
    )


@provides("numpy.digitize")
def array_digitize(x: Value, bins: Value, right: Number = False) -> Value:
    edges = as_table(bins)
    require_real(edges)
    require_real(as_array(x))
    count, type_ = len(edges), np.result_type(edges.dtype, as_array(x).dtype).type
    is_rising = is_monotonic(edges, True)
    if not is_rising and not is_monotonic(edges, False):
        raise ValueError("bins must be monotonically increasing or decreasing")

    def bin_of(value: Number) -> Number:
        def is_passed(k: int) -> Number:
            edge = type_(edges[k if is_rising else count - 1 - k])
            return sorts_before(edge, type_(value)) if right else not sorts_before(type_(value), edge)

        passed = count_leading(count, is_passed)
        return np.int64(passed if is_rising else count - passed)

    return for_each_number(x, np.int64, bin_of)
