"""The filters that give an element of each window: the least, the greatest, or that of some rank."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pyker._array.ndarray import ndarray
from pyker._base.errors import warn_at_caller
from pyker.numpy._machinery.primitives import as_either_array
from ._arguments import (
    Axes,
    Integers,
    Modes,
    as_real,
    as_real_input,
    centre_of,
    checked_axes,
    checked_output,
    for_each_axis,
    ordered_axes,
)
from ._boundaries import checked_mode
from ._selection import greatest, least, selector
from ._windows import Reducer, Window, box_windows, filtered, filtered_in_turn, footprint_window, sized_window

_LEAST, _GREATEST = Reducer(least, operation="min"), Reducer(greatest, operation="max")


def _as_footprint(size: Integers | None, footprint: Any) -> np.ndarray | None:
    """On the host, since its elements decide which kernel runs. None if there is only a size."""
    if footprint is None:
        if size is None:
            raise RuntimeError("the filter needs a size or a footprint")
        return None
    if size is not None:
        warn_at_caller("size is ignored, since there is a footprint", UserWarning)
    footprint = as_either_array(footprint)
    return np.asarray(footprint.get() if isinstance(footprint, ndarray) else footprint, bool)


def _window_of(
    x: ndarray, footprint: np.ndarray, axes: tuple[int, ...], origin: Integers, mode: Any
) -> Window:
    if footprint.ndim != len(axes) or footprint.size == 0:
        raise RuntimeError(
            f"a footprint of shape {footprint.shape} does not suit a filter over {len(axes)} axes"
        )
    axes, origins = ordered_axes(axes, origin, x.ndim)
    centres = [centre_of(*each) for each in zip(footprint.shape, origins, strict=True)]
    return footprint_window(axes, footprint, centres, checked_mode(mode))


def _over_footprint(x: ndarray, window: Window, reducer: Reducer, cval: float, output: Any) -> ndarray:
    """Here SciPy converts `cval` to the input's type, whereas along lines it stays a double."""
    out = checked_output(output, x)
    with np.errstate(all="ignore"):
        fill = np.float64(as_real(cval))
        fill = (fill if x.dtype.kind == "f" or fill >= 2**63 else fill.astype(np.int64)).astype(x.dtype)
    return out.deliver(filtered(x, window, reducer._replace(operation=None), fill, out))


def _along_lines(x: ndarray, windows: list[Window], reducer: Reducer, cval: float, output: Any) -> ndarray:
    out = checked_output(output, x)
    if not windows:
        return out.deliver_copy(x)
    return out.deliver(filtered_in_turn(x, [(window, reducer) for window in windows], as_real(cval), out))


def _extreme_filter(
    reducer: Reducer,
    input: Any,
    size: Any,
    footprint: Any,
    output: Any,
    mode: Modes,
    cval: float,
    origin: Integers,
    axes: Axes,
) -> ndarray:
    footprint, x = _as_footprint(size, footprint), as_real_input(input, output)
    axes = checked_axes(axes, x.ndim)
    if footprint is not None and not footprint.any():
        raise ValueError("the footprint has no true element")
    if footprint is not None and not footprint.all():
        return _over_footprint(x, _window_of(x, footprint, axes, origin, mode), reducer, cval, output)
    windows = box_windows(axes, size if footprint is None else footprint.shape, origin, mode)
    return _along_lines(x, windows, reducer, cval, output)


def _rank_filter(
    rank_among: Callable[[int], int],
    input: Any,
    size: Any,
    footprint: Any,
    output: Any,
    mode: Modes,
    cval: float,
    origin: Integers,
    axes: Axes,
) -> ndarray:
    footprint, x = _as_footprint(size, footprint), as_real_input(input, output)
    axes = checked_axes(axes, x.ndim)
    if footprint is None:
        footprint = np.ones(for_each_axis(size, len(axes), "size"), bool)
    count = int(np.count_nonzero(footprint))
    rank = rank_among(count)
    if not -count <= rank < count:
        raise RuntimeError(f"a footprint of {count} elements has none of rank {rank}")
    rank %= count
    if 0 < rank < count - 1:
        window = _window_of(x, footprint, axes, origin, mode)
        return _over_footprint(x, window, selector(count, rank, x), cval, output)
    if not isinstance(mode, str):
        modes = dict(zip(axes, for_each_axis(mode, len(axes), "mode"), strict=True))
        mode = [modes[axis] for axis in sorted(axes)]
    _window_of(x, footprint, axes, origin, "nearest")  # A box would not check its axes of one element.
    axes, origins = ordered_axes(axes, origin, x.ndim)
    reducer = _GREATEST if rank else _LEAST
    return _extreme_filter(reducer, x, None, footprint, output, mode, cval, origins, axes)


def minimum_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> ndarray:
    """The least of `size` neighbours along `axis`."""
    x = as_real_input(input, output)
    window = sized_window(normalize_axis_index(axis, x.ndim), size, origin, mode)
    return _along_lines(x, [window], _LEAST, cval, output)


def maximum_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> ndarray:
    """The greatest of `size` neighbours along `axis`."""
    x = as_real_input(input, output)
    window = sized_window(normalize_axis_index(axis, x.ndim), size, origin, mode)
    return _along_lines(x, [window], _GREATEST, cval, output)


def minimum_filter(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> ndarray:
    """The least element of a box of `size`, or of a `footprint`, round each element."""
    return _extreme_filter(_LEAST, input, size, footprint, output, mode, cval, origin, axes)


def maximum_filter(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> ndarray:
    """The greatest element of a box of `size`, or of a `footprint`, round each element."""
    return _extreme_filter(_GREATEST, input, size, footprint, output, mode, cval, origin, axes)


def rank_filter(
    input: Any,
    rank: int,
    size: Integers | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> ndarray:
    """The element of each window that sorting would put at the index `rank`."""
    rank = operator.index(rank)
    return _rank_filter(lambda _: rank, input, size, footprint, output, mode, cval, origin, axes)


def median_filter(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> ndarray:
    """The median of each window. Of an even number of elements, it is the greater of the middle two."""
    return _rank_filter(lambda count: count // 2, input, size, footprint, output, mode, cval, origin, axes)


def percentile_filter(
    input: Any,
    percentile: float,
    size: Integers | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> ndarray:
    """The element of each window at a percentile. A negative one counts back from 100."""
    share = percentile + 100.0 if percentile < 0 else percentile
    if share < 0 or share > 100:
        raise RuntimeError(f"the percentile must be from -100 to 100, not {percentile}")

    def rank_among(count: int) -> int:
        return count - 1 if share == 100 else int(float(count) * share / 100.0)

    return _rank_filter(rank_among, input, size, footprint, output, mode, cval, origin, axes)
