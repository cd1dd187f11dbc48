"""Views that add, drop, reorder, reverse or split axes."""

from __future__ import annotations

import itertools
import math
import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from pyker._array.ndarray import ndarray
from pyker._interop.foreign import is_foreign
from .._machinery.dispatch import implements
from .._machinery.primitives import NotOnDevice, as_array, as_viewable, as_viewables, is_python_number
from .._machinery.views import broadcast_to, order_letter, transpose
from .index_arithmetic import at_axis, integers


def axes_in_order(a: Any, order: str | None) -> list[int]:
    """The axes of `a`, from the slowest to the fastest, under one of NumPy's four orders."""
    letter, axes = order_letter(order, "CFAK"), list(range(a.ndim))
    if letter == "F" or (letter != "C" and a.flags.fnc):
        return axes[::-1]
    if letter == "K" and not a.flags.c_contiguous:
        return sorted(axes, key=lambda axis: -abs(a.strides[axis]))
    return axes


@implements("ravel")
def ravel(a: Any, order: str | None = "C") -> ndarray:
    x = as_viewable(a)
    if order != "C":
        axes = axes_in_order(x, order)
        steps = [stride for stride, length in zip(x.strides, x.shape, strict=True) if length > 1]
        if order in ("K", "k") and x.size and len(steps) > 1 and 0 in steps:
            raise NotOnDevice("a broadcast array has no order in memory")
        x = x.transpose(axes)
    return (x if x.flags.c_contiguous else x.copy("C")).reshape(x.size)


@implements("squeeze")
def squeeze(a: Any, axis: Any = None) -> ndarray:
    x = as_viewable(a)
    if axis is None or (x.ndim == 0 and axis in (0, -1)):
        return x.reshape([length for length in x.shape if length != 1])
    axes = normalize_axis_tuple(axis, x.ndim)
    for k in axes:
        if x.shape[k] != 1:
            raise ValueError(f"axis {k} has length {x.shape[k]}, and only length 1 can be squeezed out")
    return x.reshape([length for k, length in enumerate(x.shape) if k not in axes])


@implements("expand_dims")
def expand_dims(a: Any, axis: Any = 0) -> ndarray:
    x, added = as_viewable(a), integers(axis)
    rank = x.ndim + len(added)
    axes, lengths = normalize_axis_tuple(added, rank), iter(x.shape)
    return x.reshape([1 if k in axes else next(lengths) for k in range(rank)])


def with_rank(a: ndarray, rank: int) -> ndarray:
    """`a`, with axes of length 1 put first until it has at least `rank`."""
    return a if a.ndim >= rank else a.reshape((1,) * (rank - a.ndim) + a.shape)


@implements("swapaxes")
def swapaxes(a: Any, axis1: int, axis2: int) -> ndarray:
    x = as_viewable(a)
    first, second = normalize_axis_index(axis1, x.ndim, "axis1"), normalize_axis_index(axis2, x.ndim, "axis2")
    return x.transpose([{first: second, second: first}.get(k, k) for k in range(x.ndim)])


@implements("moveaxis")
def moveaxis(a: Any, source: Any, destination: Any) -> ndarray:
    x = as_viewable(a)
    sources = normalize_axis_tuple(source, x.ndim, "source")
    destinations = normalize_axis_tuple(destination, x.ndim, "destination")
    if len(sources) != len(destinations):
        raise ValueError(f"source names {len(sources)} axes, but destination names {len(destinations)}")
    moved = dict(zip(destinations, sources, strict=True))
    others = (k for k in range(x.ndim) if k not in sources)
    return x.transpose([moved[k] if k in moved else next(others) for k in range(x.ndim)])


@implements("rollaxis")
def rollaxis(a: Any, axis: int, start: int = 0) -> ndarray:
    x = as_viewable(a)
    axis = normalize_axis_index(axis, x.ndim)
    if not -x.ndim <= start <= x.ndim:
        raise np.exceptions.AxisError(f"start must be from {-x.ndim} to {x.ndim}, not {start}")
    before = start + x.ndim if start < 0 else start
    return moveaxis(x, axis, before - 1 if axis < before else before)


implements("permute_dims")(transpose)


def needing_rank(a: Any, rank: int, name: str) -> ndarray:
    x = as_array(a)
    if x.ndim < rank:
        raise ValueError(f"{name} needs an array of {rank} or more dimensions, not {x.ndim}")
    return x


@implements("matrix_transpose")
def matrix_transpose(x: Any, /) -> ndarray:
    return swapaxes(needing_rank(as_viewable(x), 2, "matrix_transpose"), -1, -2)


@implements("flip")
def flip(m: Any, axis: Any = None) -> ndarray:
    x = as_viewable(m)
    if axis is None:
        return x[(slice(None, None, -1),) * x.ndim]
    axes = normalize_axis_tuple(axis, x.ndim)
    return x[tuple(slice(None, None, -1 if k in axes else 1) for k in range(x.ndim))]


@implements("fliplr")
def fliplr(m: Any) -> ndarray:
    return flip(needing_rank(as_viewable(m), 2, "fliplr"), 1)


@implements("flipud")
def flipud(m: Any) -> ndarray:
    return flip(needing_rank(as_viewable(m), 1, "flipud"), 0)


@implements("rot90")
def rot90(m: Any, k: int = 1, axes: Any = (0, 1)) -> ndarray:
    x, plane = as_viewable(m), integers(axes)
    if len(plane) != 2 or not all(-x.ndim <= axis < x.ndim for axis in plane):
        raise ValueError(f"axes must be two axes of an array of {x.ndim} dimensions, not {plane}")
    first, second = normalize_axis_tuple(plane, x.ndim, "axes")
    turns = operator.index(k) % 4
    flipped = flip(x, ((), second, (first, second), first)[turns])
    return swapaxes(flipped, first, second) if turns % 2 else flipped


def with_depth(a: ndarray) -> ndarray:
    """`numpy.atleast_3d` of one array."""
    return a if a.ndim >= 3 else with_rank(a, 2)[:, :, None]


def _one_or_all(arrays: list[ndarray]) -> Any:
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


@implements("atleast_1d")
def atleast_1d(*arys: Any) -> Any:
    return _one_or_all([with_rank(a, 1) for a in as_viewables(*arys)])


@implements("atleast_2d")
def atleast_2d(*arys: Any) -> Any:
    return _one_or_all([with_rank(a, 2) for a in as_viewables(*arys)])


@implements("atleast_3d")
def atleast_3d(*arys: Any) -> Any:
    return _one_or_all([with_depth(a) for a in as_viewables(*arys)])


@implements("broadcast_arrays")
def broadcast_arrays(*args: Any, subok: bool = False) -> tuple[ndarray, ...]:
    """`numpy.broadcast_arrays`, on a device. An array that had to be stretched is read-only."""
    arrays = as_viewables(*args)
    common = np.broadcast_shapes(*(a.shape for a in arrays))
    return tuple(
        with_rank(a, len(common))
        if (1,) * (len(common) - a.ndim) + a.shape == common
        else broadcast_to(a, common)
        for a in arrays
    )


def _split(x: ndarray, cuts: Any, axis: int, equally: bool) -> list[ndarray]:
    if not -x.ndim <= axis < x.ndim:
        raise IndexError(f"an array of {x.ndim} dimensions has no axis {axis}")
    axis %= x.ndim
    if isinstance(cuts, ndarray):
        cuts = cuts.get()
    if np.ndim(cuts):
        edges = [0, *cuts, x.shape[axis]]
    else:
        if equally and x.shape[axis] % cuts:
            raise ValueError(f"a length of {x.shape[axis]} does not split into {cuts} equal parts")
        count = int(cuts)
        if count <= 0:
            raise ValueError(f"the number of parts must be positive, not {cuts}")
        each, longer = divmod(x.shape[axis], count)
        edges = [k * each + min(k, longer) for k in range(count + 1)]
    return [x[at_axis(axis, slice(start, stop))] for start, stop in itertools.pairwise(edges)]


@implements("array_split")
def array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[ndarray]:
    return _split(as_viewable(ary), indices_or_sections, axis, equally=False)


@implements("split")
def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[ndarray]:
    return _split(as_viewable(ary), indices_or_sections, axis, equally=True)


@implements("hsplit")
def hsplit(ary: Any, indices_or_sections: Any) -> list[ndarray]:
    x = needing_rank(as_viewable(ary), 1, "hsplit")
    return split(x, indices_or_sections, min(1, x.ndim - 1))


@implements("vsplit")
def vsplit(ary: Any, indices_or_sections: Any) -> list[ndarray]:
    return split(needing_rank(as_viewable(ary), 2, "vsplit"), indices_or_sections, 0)


@implements("dsplit")
def dsplit(ary: Any, indices_or_sections: Any) -> list[ndarray]:
    return split(needing_rank(as_viewable(ary), 3, "dsplit"), indices_or_sections, 2)


@implements("unstack")
def unstack(x: Any, /, *, axis: int = 0) -> tuple[ndarray, ...]:
    layers = moveaxis(needing_rank(as_viewable(x), 1, "unstack"), axis, 0)
    return tuple(layers[k] for k in range(layers.shape[0]))


@implements("shape")
def shape(a: Any) -> tuple[int, ...]:
    if is_foreign(a):
        return tuple(a.shape) if hasattr(a, "shape") else as_array(a).shape
    return a.shape if isinstance(a, ndarray) else np.shape(a)


@implements("ndim")
def ndim(a: Any) -> int:
    return len(shape(a))


@implements("size")
def size(a: Any, axis: Any = None) -> int:
    lengths = shape(a)
    if axis is None:
        return math.prod(lengths)
    return math.prod(lengths[k] for k in normalize_axis_tuple(axis, len(lengths)))


@implements("real")
def real(val: Any) -> Any:
    return (val if is_python_number(val) else as_viewable(val)).real


@implements("imag")
def imag(val: Any) -> Any:
    return (val if is_python_number(val) else as_viewable(val)).imag
