"""Reducing a window round each element of an array, which is what every filter does.

Away from the borders, a tap is a fixed distance away in memory. So one kernel treats the array as a vector,
whatever its rank and modes, and reads it in order. A second then corrects the elements near the borders.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyker import clrt
from pyker._algorithms.launching import GROUP, ceil_divide, reshaped, tuned_kernel, wants_gpu_form
from pyker._annotations import const
from pyker._array.ndarray import ndarray
from pyker._creation import asarray
from pyker._native import Device
from ._arguments import Integers, Modes, Output, centre_of, for_each_axis, in_c_order
from ._boundaries import Extension, checked_mode, extension_of, folded, index_type, is_periodic
from ._elements import stored
from ._long_lines import filter_long_lines, is_long

_MOST_KEPT_BYTES = 1 << 16
_SHARE = (0, 1, 2, 3)
_MOST_UNROLLED_TAPS = 33
_LEAST_UNROLLED = 1 << 18  # Fewer elements do not fill a GPU, or repay a build for each number of taps.


class Window(NamedTuple):
    """`taps[k, j]` is how far tap `k` lies along `axes[j]`, which is extended by `modes[j]`."""

    axes: tuple[int, ...]
    taps: np.ndarray
    modes: tuple[str, ...]


class Reducer(NamedTuple):
    """`function(read, count, data, plan, out)` reduces `read(k)` of `count` taps. `plan` is compiled in.

    A reducer of lines may name its `operation`, as `filter_long_lines` takes it.
    """

    function: Callable[..., Any]
    data: Any = None
    plan: Any = None
    operation: str | None = None


class _Axis(NamedTuple):
    """The border is the first `before` indices and the last `width - before`, and has `size` elements."""

    extension: Extension
    step: Any
    before: Any
    width: Any
    size: Any


class _Layout(NamedTuple):
    """One kernel takes `interior` elements from `first`, and the other `border`. Tables go by tap."""

    first: int
    interior: int
    offsets: np.ndarray
    border: int
    axes: tuple[_Axis, ...]
    shifts: np.ndarray


def _tap(x: Any, place: int, offset: Any) -> Any:
    """The bound changes nothing, but shows the compiler that neighbouring items can load one vector."""
    return x[place + min(int(offset), len(x))]


@tuned_kernel
def _filter_interior(x: Any, first: int, offsets: Any, reduce: Any, data: Any, plan: const, out: Any) -> None:
    place = clrt.get_global_id(0)
    value = reduce(lambda k: _tap(x, place, offsets[k]), len(offsets), data, plan, out)
    out[first + place] = stored(value, out)


@tuned_kernel
def _filter_interior_unrolled(
    x: Any, first: int, count: int, offsets: Any, taps: const, reduce: Any, data: Any, plan: const, out: Any
) -> None:
    """A GPU's form. An item's elements share the loads of the tables, and their own loads overlap."""
    item = clrt.get_global_id(0)
    start = item // GROUP * GROUP * len(_SHARE) + item % GROUP

    def value_at(place: int) -> Any:
        return reduce(lambda k: _tap(x, place, offsets[k]), taps, data, plan, out)

    values = tuple(value_at(min(start + j * GROUP, count - 1)) for j in _SHARE)
    for j in _SHARE:
        if start + j * GROUP < count:
            out[first + start + j * GROUP] = stored(values[j], out)


def _border_element(number: Any, axes: Any) -> Any:
    """The place of an element, counting through the border of each axis in turn."""
    chosen, rest = axes[0], number
    for axis in axes:
        if number >= 0:
            chosen, rest = axis, number
        number -= axis.size
    line = rest // chosen.step
    block = line // chosen.width
    skipped = block + 1 if line - block * chosen.width >= chosen.before else block
    return rest + skipped * (chosen.extension.length - chosen.width) * chosen.step


@tuned_kernel
def _filter_borders(
    x: Any, axes: Any, shifts: Any, cval: Any, reduce: Any, data: Any, plan: const, out: Any
) -> None:
    """An element in a corner belongs to several borders, and gets the same value from each."""
    place = _border_element(shifts.dtype.type(clrt.get_global_id(0)), axes)
    indices = tuple(place // axis.step % axis.extension.length for axis in axes)

    def read(k: int) -> Any:
        source, is_outside = place, np.False_
        for j, axis in enumerate(axes):
            index, is_beyond = folded(indices[j] + shifts[k * len(axes) + j], axis.extension)
            source += (index - indices[j]) * axis.step
            is_outside |= is_beyond
        value = type(cval)(x[max(source, 0)])  # The bound spares a test for a negative index.
        return cval if is_outside else value

    out[place] = stored(reduce(read, len(shifts) // len(axes), data, plan, out), out)


@functools.lru_cache(maxsize=64)
def _kept_table(data: bytes, dtype: np.dtype[Any], device: Device) -> ndarray:
    return asarray(np.frombuffer(data, dtype), device=device)


def table_on(device: Device, values: np.ndarray) -> ndarray:
    """A vector for kernels to read. Small ones are kept, so a filter that is used again uploads nothing."""
    if values.nbytes > _MOST_KEPT_BYTES:
        return asarray(values.ravel(), device=device)
    return _kept_table(values.tobytes(), values.dtype, device)


def _layout(shape: tuple[int, ...], axes: tuple[int, ...], modes: tuple[str, ...], data: bytes) -> _Layout:
    taps = np.frombuffer(data, np.int64).reshape(-1, len(axes))
    size, steps = math.prod(shape), [math.prod(shape[axis + 1 :]) for axis in axes]
    index = index_type(size * len(axes) + int(np.abs(taps).max()))
    moving, shifts = [], []
    for axis, step, mode, column in zip(axes, steps, modes, taps.T, strict=True):
        length, before, after = shape[axis], max(-int(column.min()), 0), max(int(column.max()), 0)
        if before or after:
            width, extension = min(before + after, length), extension_of(mode, length, before + after, index)
            moving.append(_Axis(extension, *map(index, (step, before, width, size // length * width))))
            shifts.append(column % extension.period if is_periodic(mode) else column)
    offsets = taps @ steps
    first = max(-int(offsets.min()), 0)
    count = size - first - max(int(offsets.max()), 0)
    whole = next((axis for axis in moving if axis.size == size), None)
    if whole is not None:
        count, moving = 0, [axis if axis is whole else axis._replace(size=index(0)) for axis in moving]
    # Unsigned, they spare a test for a negative index.
    offsets = (offsets + first).astype(np.uint32 if size < 2**32 else np.int64)
    border = sum(int(axis.size) for axis in moving)
    return _Layout(first, count, offsets, border, tuple(moving), np.array(shifts, index).T.copy())


_kept_layout = functools.lru_cache(maxsize=64)(_layout)


def line_window(axis: int, size: int, centre: int, mode: str) -> Window:
    return Window((axis,), np.arange(-centre, size - centre, dtype=np.int64)[:, None], (mode,))


def sized_window(axis: int, size: int, origin: int, mode: str) -> Window:
    """A line, from a caller's own arguments."""
    if size < 1:
        raise RuntimeError(f"a filter's size must be at least 1, not {size}")
    return line_window(axis, size, centre_of(operator.index(size), origin), checked_mode(mode))


def box_windows(axes: Sequence[int], size: Integers, origin: Integers, mode: Modes) -> list[Window]:
    """A line for each axis on which the box has more than one element."""
    given = {"size": size, "origin": origin, "mode": mode}
    sizes, origins, modes = (for_each_axis(value, len(axes), name) for name, value in given.items())
    return [
        sized_window(axis, int(sizes[k]), origins[k], modes[k]) for k, axis in enumerate(axes) if sizes[k] > 1
    ]


def footprint_window(axes: Sequence[int], footprint: np.ndarray, centres: Sequence[int], mode: str) -> Window:
    """A tap for each true element, in C order."""
    return Window(tuple(axes), np.argwhere(footprint) - np.array(centres, np.int64), (mode,) * len(axes))


def _launch_interior(x: ndarray, layout: _Layout, reducer: Reducer, out: ndarray) -> None:
    first, count, offsets = layout.first, layout.interior, table_on(x.device, layout.offsets)
    if count >= _LEAST_UNROLLED and offsets.size <= _MOST_UNROLLED_TAPS and wants_gpu_form(x.device):
        items = ceil_divide(count, GROUP * len(_SHARE)) * GROUP
        _filter_interior_unrolled(
            x, first, count, offsets, offsets.size, *reducer[:3], out, global_work_size=items
        )
    else:
        _filter_interior(x, first, offsets, *reducer[:3], out, global_work_size=count)


def filtered(x: ndarray, window: Window, reducer: Reducer, cval: np.generic, output: Output) -> ndarray:
    """Near the borders, elements are read as the type of `cval`. The window has at least one tap."""
    x = in_c_order(x)
    out = output.target_for(x)
    if x.size == 0:
        return out
    if not window.axes:
        x, window = reshaped(x, x.size), line_window(0, 1, 0, "nearest")
    if reducer.operation and is_long(x, window.axes[0], len(window.taps)):
        line = window.axes[0], len(window.taps), -int(window.taps[0, 0]), window.modes[0]
        filter_long_lines(x, *line, reducer.operation, cval, out)
        return out
    find = _kept_layout if window.taps.nbytes <= _MOST_KEPT_BYTES else _layout
    layout = find(x.shape, window.axes, window.modes, window.taps.tobytes())
    device, source, target = x.device, reshaped(x, x.size), reshaped(out, x.size)
    if layout.interior:
        _launch_interior(source, layout, reducer, target)
    if layout.border:
        shifts = table_on(device, layout.shifts)
        _filter_borders(
            source, layout.axes, shifts, cval, *reducer[:3], target, global_work_size=layout.border
        )
    return out


def filtered_in_turn(
    x: ndarray, passes: Sequence[tuple[Window, Reducer]], cval: float, output: Output
) -> ndarray:
    """As in SciPy, each pass is rounded to the output's dtype before the next. There is at least one."""
    between = Output(
        np.dtype(np.uint8) if output.dtype == bool else output.dtype
    )  # SciPy's bool is any byte.
    for number, (window, reducer) in enumerate(passes, 1):
        fill = _exact_fill(x.dtype, cval)
        x = filtered(x, window, reducer, fill, output if number == len(passes) else between)
    return x


def _exact_fill(dtype: np.dtype[Any], cval: float) -> np.generic:
    """`cval` in the input's type if that holds it exactly, and else as a double."""
    with np.errstate(all="ignore"):
        narrow = np.float64(cval).astype(dtype)
    return narrow if float(narrow) == cval else np.float64(cval)
