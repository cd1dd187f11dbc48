"""The methods of a ufunc that combine the elements of one array: `reduce`, `accumulate` and `at`."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from pyker import _native
from pyker._algorithms.scan.inclusive import scan
from pyker._algorithms.scan.ordered_product import product
from pyker._algorithms.scatter import scatter_with
from pyker._array.ndarray import memory_order, ndarray
from .dispatch import FUNCTIONS, OURS_FOR
from .indexing import places_of, with_target
from .operands import as_operands, choose_between
from .primitives import (
    NotOnDevice,
    as_array,
    as_mask,
    converted,
    device_dtype,
    filled,
    finished,
    materialised,
    strided,
)
from .views import broadcast_to, reshape

_UNSET: Any = np._NoValue
_ORDERINGS = np.minimum, np.maximum, np.fmin, np.fmax
_SERIAL_LENGTH = 32  # Every device folds an axis up to this long from left to right.


@functools.cache
def _identity(theirs: np.ufunc, dtype: np.dtype[Any]) -> Any:
    """None unless the order of folding makes no difference."""
    if theirs not in _ORDERINGS:
        return None if theirs.identity is None else np.asarray(theirs.identity).astype(dtype)[()]
    is_least = theirs in (np.minimum, np.fmin)
    if dtype.kind == "b":
        return np.bool_(is_least)
    if dtype.kind in "iu":
        return dtype.type(np.iinfo(dtype).max if is_least else np.iinfo(dtype).min)
    value = np.nan if theirs in (np.fmin, np.fmax) else np.inf if is_least else -np.inf
    return dtype.type(complex(value, value) if dtype.kind == "c" else value)


def _sample_of(a: Any) -> Any:
    """What NumPy makes of this tells the type of the result, or raises what the real call would."""
    return np.ones([min(length, 1) for length in a.shape], a.dtype)


def _single(out: Any) -> Any:
    return out[0] if isinstance(out, tuple) and len(out) == 1 else out


def _working_type(dtype: Any, out: Any, theirs: np.ufunc, a: ndarray) -> Any:
    """NumPy folds in a type that can hold both the array and `out`."""
    if dtype is not None or not hasattr(out, "dtype"):
        return dtype
    return theirs.resolve_dtypes((out.dtype, a.dtype, None), reduction=True, casting="unsafe")[0]


def _fold(theirs: np.ufunc, a: ndarray, axes: tuple[int, ...], dtype: np.dtype[Any]) -> ndarray:
    """The folded axes stay, with length 1."""
    # As in NumPy's pairwise sum, float16 is added up in float32.
    working = np.dtype(np.float32) if dtype == np.float16 else dtype
    if a.dtype != dtype and (dtype != working or a.dtype.kind == "c"):
        a = converted(a, dtype)
    result = _native.fold(f"numpy.{theirs.__name__}", a, _identity(theirs, working), axes)
    if result is None:
        with np.errstate(all="ignore"):
            on_host = theirs.reduce(np.asarray(a), axes, working, keepdims=True)
        result = as_array(on_host, a)
    return result if working == dtype else converted(result, dtype)


def _is_folded_as_it_is(theirs: np.ufunc, source: np.dtype[Any], dtype: np.dtype[Any]) -> bool:
    """Whether `dtype` is NumPy's own choice, and `_fold` needs no other step for any shape."""
    is_ordered = theirs is np.multiply and dtype.kind in "fc"
    has_steps = is_ordered or dtype == np.float16 or (source.kind == "c" and source != dtype)
    return not has_steps and theirs.reduce(np.ones(1, source)).dtype == dtype


def _scanned(theirs: np.ufunc, a: ndarray, axis: int, dtype: np.dtype[Any]) -> ndarray:
    if theirs is np.power and dtype.kind == "i":
        raise NotOnDevice("a negative power must raise")
    if theirs is np.ldexp:
        raise NotOnDevice("its two operands have different types")
    a = a if a.dtype == dtype else converted(a, dtype)
    return _along_axes(functools.partial(scan, theirs), a, (axis,), a.shape)


def _along_axes(
    algorithm: Callable[[ndarray], ndarray], a: ndarray, axes: tuple[int, ...], shape: Sequence[int]
) -> ndarray:
    """Gives a 3-D algorithm `axes` as its middle one. As in NumPy, they and the result follow a's memory."""
    order = memory_order(a)
    first = min(map(order.index, axes))
    groups = order[:first], [k for k in order if k in axes], [k for k in order[first:] if k not in axes]
    order = [k for group in groups for k in group]
    is_moved = order != sorted(order)
    lengths = [math.prod(a.shape[k] for k in group) for group in groups]
    rows = reshape(a.transpose(order) if is_moved else a, lengths)
    result = reshape(algorithm(*materialised(rows)), [shape[k] for k in order])
    return result.transpose(np.argsort(order)) if is_moved else result


def _is_folded_in_order(a: ndarray, axes: tuple[int, ...]) -> bool:
    lengths = [a.shape[k] for k in axes if a.shape[k] > 1]
    return len(lengths) <= 1 and math.prod(lengths) <= _SERIAL_LENGTH


def _multiplied(a: ndarray, axes: tuple[int, ...], dtype: np.dtype[Any], start: Any) -> ndarray:
    """As `_fold`, for floats, whose products overflow and underflow by their order."""
    working = np.dtype(np.float32) if dtype == np.float16 else dtype

    def multiply(rows: ndarray) -> ndarray:
        if start is not None:
            first = filled((rows.shape[0], 1, rows.shape[2]), working.type(start), None, rows._devices)
            (rows,) = materialised(FUNCTIONS["concatenate"]((first, rows), 1))
        return product(rows)

    kept = [1 if k in axes else length for k, length in enumerate(a.shape)]
    factors = a.astype(dtype, copy=False).astype(working, copy=False)
    return _along_axes(multiply, factors, axes, kept).astype(dtype, copy=False)


def reduce(
    theirs: np.ufunc,
    array: Any,
    axis: Any = 0,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = _UNSET,
    where: Any = True,
) -> Any:
    a, out = as_array(array), _single(out)
    known = OURS_FOR[theirs]._known
    is_plain = out is None and initial is _UNSET and where is True and type(keepdims) is bool
    if is_plain and (result := known.reduce(a, axis, dtype, keepdims)) is not None:
        return result
    dtype = _working_type(dtype, out, theirs, a)
    start = initial.get()[()] if isinstance(initial, ndarray) else initial
    is_masked = where is not True and where is not _UNSET
    with np.errstate(all="ignore"):
        mask = np.zeros((), bool) if is_masked else True
        sample = np.asarray(
            theirs.reduce(_sample_of(a), axis, dtype, keepdims=True, initial=start, where=mask)
        )
    element = device_dtype(sample.dtype)
    axes = tuple(range(a.ndim)) if axis is None or a.ndim == 0 else normalize_axis_tuple(axis, a.ndim)
    has_start = start is not _UNSET and start is not None
    identity = _identity(theirs, element)
    if start is None and theirs.identity is not None:
        raise NotOnDevice("a device starts from the identity")
    if is_masked:
        where = broadcast_to(as_mask(where, a), a.shape)
    if a.size == 0:
        kept = tuple(1 if k in axes else length for k, length in enumerate(a.shape))
        value = sample.flat[0] if sample.size else element.type(0)
        result = filled(kept, value, None, a._devices)
    elif identity is not None:
        if is_masked:
            a = choose_between(where, converted(a, element), identity)
        start = np.asarray(start, element)[()] if has_start else None
        is_product = theirs is np.multiply and element.kind in "fc" and bool(axes)
        if is_product and (has_start or not _is_folded_in_order(a, axes)):
            result = _multiplied(a, axes, element, start)
        else:
            result = _fold(theirs, a, axes, element)
            if is_plain and _is_folded_as_it_is(theirs, a.dtype, element):
                known.remember_reduction(a, identity)
            result = OURS_FOR[theirs](start, result) if has_start else result
    elif has_start or is_masked or len(axes) != 1:
        raise NotOnDevice("pyker lacks this form of it")
    else:
        result = _scanned(theirs, a, axes[0], element)[(slice(None),) * axes[0] + (slice(-1, None),)].copy()
    if keepdims is _UNSET or not keepdims:
        kept_axes = [k for k in range(result.ndim) if k not in axes]
        result = strided(result, [result.shape[k] for k in kept_axes], [result.strides[k] for k in kept_axes])
    # It is new, so it needs no snapshot.
    result._is_scalar = result.ndim == 0 and out is None
    return finished(result, out, "unsafe")


def accumulate(theirs: np.ufunc, array: Any, axis: Any = 0, dtype: Any = None, out: Any = None) -> Any:
    a, out = as_array(array), _single(out)
    with np.errstate(all="ignore"):
        sample = theirs.accumulate(_sample_of(a), axis, _working_type(dtype, out, theirs, a))
    along = normalize_axis_index(0 if axis is None else axis[0] if isinstance(axis, tuple) else axis, a.ndim)
    return finished(_scanned(theirs, a, along, device_dtype(sample.dtype)), out, "unsafe")


def at(theirs: np.ufunc, a: Any, indices: Any, b: Any = None) -> None:
    if type(a) is not ndarray or theirs.nin != 2 or theirs.nout != 1 or b is None or theirs is np.power:
        raise NotOnDevice("pyker lacks this form of it")
    if a._is_read_only or a._is_scalar:
        raise ValueError("assignment destination is read-only")
    values = as_array(as_operands((b,), a)[0], a)
    theirs.resolve_dtypes((a.dtype, values.dtype, None))
    target, places, _ = places_of(a, indices)
    values = converted(broadcast_to(values, places.shape), values.dtype, range(places.ndim))
    if places.size:
        with_target(target, reshape(places, -1), reshape(values, -1), functools.partial(scatter_with, theirs))
