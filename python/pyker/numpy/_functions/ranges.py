"""Evenly spaced values. Each is rounded in the same steps as NumPy's, and so has the same bits."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray
from pyker._interop.foreign import host_copy, is_foreign
from .._machinery.dispatch import implements_arithmetic
from .._machinery.primitives import (
    NotOnDevice,
    as_array,
    as_arrays,
    device_dtype,
    is_python_number,
    positions,
    result_dtype,
)
from . import ufuncs
from .axes import expand_dims, moveaxis, with_rank
from .creation import asarray
from .index_arithmetic import coordinate


def host_value(x: Any) -> Any:
    """A NumPy array or scalar in place of a `pk.ndarray` or another library's array."""
    if is_foreign(x):
        return host_copy(x)[()]
    return x.get()[()] if isinstance(x, ndarray) else x


def _count_steps(start: Any, stop: Any, step: Any, itemsize: int) -> int:
    span = stop - start
    steps = float(span / step)
    if steps == 0 and span != 0:  # The quotient underflowed, but kept its sign.
        return int(math.copysign(1, steps) > 0)
    if not abs(steps) < 2**63 or steps * itemsize >= 2**63:
        raise ValueError(f"no array can hold the range from {start} to {stop} in steps of {step}")
    return max(0, math.ceil(steps))


def _float_range(first_two: Any, length: int, device: Any) -> ndarray:
    dtype = first_two.dtype
    working = np.promote_types(dtype, np.float32)
    with np.errstate(all="ignore"):
        start, second = first_two.astype(working)
        step = second - start
        by_formula = (np.arange(2, dtype=working) * step + start).astype(dtype)
    index = positions((length,), (1,), 0, device)
    values: ndarray = (index.astype(working) * step.item() + start.item()).astype(dtype, copy=False)
    for k in range(2):  # NumPy stores these two as they were given.
        if by_formula[k].tobytes() != first_two[k].tobytes():
            values = ufuncs.choose_between(index == k, first_two[k].item(), values)
    return values


@implements_arithmetic("arange")
def arange(
    start: Any = None, stop: Any = None, step: Any = None, dtype: Any = None, *, device: Any = None
) -> ndarray:
    if stop is None:
        start, stop = None, start
    if stop is None:
        raise TypeError("arange needs a value to stop at")
    given = [0 if start is None else start, stop, 1 if step is None else step]
    if device is None:
        device = next((x._devices for x in given if isinstance(x, ndarray)), None)
    start, stop, step = given = [host_value(x) for x in given]
    types = [np.asarray(x).dtype for x in given]
    if any(np.ndim(x) for x in given) or any(kind.kind not in "biufO" for kind in types):
        raise NotOnDevice("its arguments are not real numbers")
    element = device_dtype(np.result_type(np.intp, *types) if dtype is None else dtype)
    length = _count_steps(start, stop, step, element.itemsize)
    first_two = np.zeros(2, element)
    for k in range(min(length, 2)):
        first_two[k] = start + step if k else start
    if length <= 2:
        return asarray(first_two[:length], device=device)
    if element.kind == "b":
        raise TypeError(f"a range of booleans has at most 2 elements, not {length}")
    if element.kind in "fc":
        real = _float_range(first_two.real, length, device)
        return real.astype(element, copy=False)
    wide = first_two.astype(np.int64)
    return positions((length,), (np.diff(wide).item(),), wide[0].item(), device).astype(element, copy=False)


def _between_numbers(index: ndarray, start: Any, stop: Any, parts: int) -> tuple[ndarray, Any]:
    """The ends are NumPy scalars, and become the kernel's arguments."""
    span = stop - start
    if parts <= 0:
        return index * span.item() + start.item(), math.nan
    step = span / parts
    offsets = index / parts * span.item() if step == 0 else index * step.item()
    return offsets + start.item(), step


def _between_arrays(index: ndarray, start: ndarray, stop: ndarray, parts: int) -> tuple[ndarray, Any]:
    span = stop - start
    if parts <= 0:
        return index * span + start, math.nan
    step = span / parts
    return ufuncs.choose_between((step == 0).any(), index / parts * span, index * step) + start, step


@implements_arithmetic("linspace")
def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    axis: int = 0,
    *,
    device: Any = None,
) -> Any:
    num = operator.index(num)
    if num < 0:
        raise ValueError(f"the number of samples cannot be negative, but is {num}")
    ends = [x if isinstance(x, ndarray) or is_python_number(x) else np.asarray(x) for x in (start, stop)]
    working = device_dtype(result_dtype(*ends, 1.0))
    element = working if dtype is None else device_dtype(dtype)
    parts = num - 1 if endpoint else num
    if any(isinstance(x, ndarray) or np.ndim(x) for x in ends):
        if device is not None:
            ends = [asarray(x, device=device) for x in ends]
        first, last = (x.astype(working, copy=False) for x in as_arrays(*ends))
        index = coordinate((num,) * (1 + max(first.ndim, last.ndim)), 0, first._devices)
        values, step = _between_arrays(index.astype(working), first, last, parts)
    else:
        index = coordinate((num,), 0, device)
        values, step = _between_numbers(index.astype(working), working.type(start), working.type(stop), parts)
        last = working.type(stop).item()
    if endpoint and num > 1:
        values = ufuncs.choose_between(index == parts, last, values)
    if element.kind in "iu":
        values = ufuncs.floor(values)
    values = values.astype(element, copy=False)
    if axis != 0:
        values = moveaxis(values, 0, axis)
    return (values, step) if retstep else values


def _refuse_integers(dtype: Any) -> None:
    if dtype is not None and device_dtype(dtype).kind in "iu":
        raise NotOnDevice("a power that is rounded down to an integer depends on its last bit")


@implements_arithmetic("logspace")
def logspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    base: Any = 10.0,
    dtype: Any = None,
    axis: int = 0,
) -> ndarray:
    _refuse_integers(dtype)
    if not is_python_number(base) and np.ndim(base):
        arrays = as_arrays(start, stop, base)
        start, stop, base = (with_rank(a, max(each.ndim for each in arrays)) for a in arrays)
        base = expand_dims(base, axis)
    powers: ndarray = ufuncs.power(base, linspace(start, stop, num, endpoint, axis=axis))
    return powers if dtype is None else powers.astype(dtype, copy=False)


@implements_arithmetic("geomspace")
def geomspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: Any = None, axis: int = 0
) -> ndarray:
    _refuse_integers(dtype)
    device = next((x._devices for x in (start, stop) if isinstance(x, ndarray)), None)
    first, last = np.asarray(host_value(start)), np.asarray(host_value(stop))
    if not (first.all() and last.all()):
        raise ValueError("a geometric sequence cannot start or stop at zero")
    working = device_dtype(np.result_type(first, last, 1.0, np.dtype(dtype)))
    # Turned so that it starts on the positive real axis, the sequence has logarithms.
    direction = np.sign(first.astype(working))
    first, last = first.astype(working) / direction, last.astype(working) / direction
    values = ufuncs.power(10.0, linspace(np.log10(first), np.log10(last), num, endpoint, device=device))
    index = coordinate(values.shape, 0, values._devices)
    if endpoint:
        values = ufuncs.choose_between(index == num - 1, as_array(last, values), values)
    values = ufuncs.choose_between(index == 0, as_array(first, values), values) * as_array(direction, values)
    return moveaxis(values, 0, axis).astype(working if dtype is None else dtype, copy=False)
