"""Folding an array with a function of two numbers."""

from __future__ import annotations

import functools
import math
import operator
from typing import Any, Literal

import numpy as np

from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from pyker._base.devices import DeviceName
from pyker._creation import asarray
from pyker._language.work_item import running

from .elementwise import Elementwise, find_typing, in_python
from .kernels import apply
from .operands import as_number, as_operand, device_for, is_array, merge_axes, sample_of, unwrapped, view
from .result_types import Typing, stack

# The elements that an item folds in each pass of a tree. A GPU's cache can hold such a run for each of its
# items. It is the same on every device, so that the answer is too.
_SHARE = 16


def _folded_axes(axis: Any, rank: int) -> list[int]:
    if axis is None or (rank == 0 and axis in (0, -1)):
        return list(range(rank))
    axes = axis if isinstance(axis, tuple) else operator.index(axis)
    return sorted(np.lib.array_utils.normalize_axis_tuple(axes, rank, "axis"))


def _held_in(dtype: np.dtype[Any], identity: Any) -> Any:
    """None if the type has no such number, as an integer has no infinity."""
    with np.errstate(all="ignore"):
        held = np.asarray(identity if dtype.kind == "c" else np.real(identity)).astype(dtype)[()]
    return held if dtype.kind in "fc" or held.item() == identity else None


class Reduction:
    """One call. The axes that are kept make the rows, and those that are folded run along each row."""

    def __init__(self, elementwise: Elementwise, array: Any, axis: Any, device: DeviceName | None) -> None:
        array = as_operand(array)
        self._elementwise = elementwise
        self._array: Any = array if is_array(array) else np.asarray(array)
        self._device = device
        self._folded = _folded_axes(axis, self._array.ndim)
        self._kept = [k for k in range(self._array.ndim) if k not in self._folded]
        self._length = math.prod(self._array.shape[k] for k in self._folded)
        self._row_count = math.prod(self._array.shape[k] for k in self._kept)

    def run(self, out: Any, keepdims: bool, initial: Any, identity: Any, is_associative: bool) -> Any:
        elementwise, array = self._elementwise, self._array
        if initial is not None:
            initial = as_number("initial", initial)
        elif self._length == 0:
            if identity is None:
                raise ValueError(f"{elementwise.name} has no identity, so reducing nothing needs initial=")
            initial = identity
        lengths = enumerate(array.shape)
        shape = tuple(1 if k in self._folded else n for k, n in lengths if keepdims or k in self._kept)
        given = elementwise.given_outputs(out)
        place = device_for([array, *given], self._device)

        typing = find_typing(lambda: elementwise.types.of_fold(sample_of(array), initial), place)
        if initial is None and identity is not None and self._length == 1:
            # A lone element must meet the function too: the hypot of -3 alone is 3.
            initial = identity if typing is None else _held_in(typing.dtypes[0], identity)
        if typing is None or running.item is not None:
            (result,), typing = stack(self._fold_in_python(initial, typing), shape, typing)
            result = asarray(result, device=place) if isinstance(array, ndarray) else result
        else:
            (dtype,) = typing.dtypes
            result = (
                empty(shape, dtype, device=place) if isinstance(array, ndarray) else np.empty(shape, dtype)
            )
            if self._length == 0:
                elementwise.copy(dtype.type(initial), result, self._device)
            elif self._row_count:
                self._fold(initial, is_associative, typing, result, place)
        if not given or given[0] is None:
            return unwrapped(result)
        # By way of a new array, since `out` may overlap the input, or have another type.
        elementwise.copy(result, elementwise.outputs(given, shape, typing, [], place)[0], self._device)
        return given[0]

    def _rows(self) -> Any:
        array = self._array
        outer, (outer_strides,) = merge_axes(array.shape, [array.strides], self._kept)
        inner, (inner_strides,) = merge_axes(array.shape, [array.strides], self._folded)
        return view(array, outer + inner, outer_strides + inner_strides)

    def _fold(
        self, initial: Any, is_associative: bool, typing: Typing, result: Any, place: DeviceName | None
    ) -> None:
        function, rows, length = self._elementwise.function, self._rows(), self._length
        fold_rows = functools.partial(
            self._elementwise.fold_rows, function, typing.casts, device=self._device
        )
        while is_associative and length > _SHARE:
            shape = self._row_count, -(-length // _SHARE)
            order: Literal["C", "F"] = "F" if 0 < abs(rows.strides[0]) < abs(rows.strides[-1]) else "C"
            totals = empty(shape, result.dtype, order, device=place)
            fold_rows(rows, length, _SHARE, None, totals, global_work_size=shape)
            rows, length = totals, shape[1]
        column = view(result, (self._row_count, 1), (result.itemsize, result.itemsize))
        fold_rows(rows, length, length, initial, column, global_work_size=column.shape)

    def _fold_in_python(self, initial: Any, typing: Typing | None) -> Any:
        rows = np.asarray(self._array).transpose(self._kept + self._folded)
        rows = rows.reshape(self._row_count, self._length)
        function, start = self._elementwise.function, [] if initial is None else [initial]

        def step(*pair: Any) -> Any:
            if typing is None:
                return apply(function, self._elementwise.types.casts_for(pair), pair)
            return typing.dtypes[0].type(apply(function, typing.casts, pair))

        return in_python(lambda: [functools.reduce(step, [*start, *row]) for row in rows])
