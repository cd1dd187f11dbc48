"""Folding an array with a function of two numbers."""

from __future__ import annotations

import functools
import math
import operator
from typing import Any

import numpy as np

from pyker import _native
from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from pyker._base.devices import DeviceName, use
from pyker._creation import asarray
from pyker._language.work_item import Sizes
from .elementwise import all_outputs, given_outputs
from .operands import as_number, as_operand, in_native_order, is_array, on_host, sample_of, unwrapped
from .scalar_function import ScalarFunction, Typing

# The elements that a work-item folds in each pass of a tree. A GPU's cache can hold such a run for each of
# them. It is the same on every device, so that the answer is too.
_RUN = 16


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

    def __init__(self, function: ScalarFunction, array: Any, axis: Any, device: DeviceName | None) -> None:
        array = as_operand(array)
        self._function = function
        self._array: Any = array if is_array(array) else np.asarray(array)
        self._device = device
        self._folded = _folded_axes(axis, self._array.ndim)
        self._kept = [k for k in range(self._array.ndim) if k not in self._folded]
        self._length = math.prod(self._array.shape[k] for k in self._folded)
        self._row_count = math.prod(self._array.shape[k] for k in self._kept)

    def run(self, out: Any, keepdims: bool, initial: Any, identity: Any, is_associative: bool) -> Any:
        function, array = self._function, self._array
        if initial is not None:
            initial = as_number("initial", initial)
        elif self._length == 0:
            if identity is None:
                raise ValueError(f"{function.name} has no identity, so reducing nothing needs initial=")
            initial = identity
        lengths = enumerate(array.shape)
        shape = tuple(1 if k in self._folded else n for k, n in lengths if keepdims or k in self._kept)
        given = given_outputs(function.name, out)
        place = _native.devices_for((array, *given), self._device)

        typing = function.typing_of_fold(sample_of(array), initial, place)
        if initial is None and identity is not None and self._length == 1:
            # A lone element must meet the function too: the hypot of -3 alone is 3.
            initial = identity if typing is None else _held_in(typing.dtypes[0], identity)
        run = _RUN if is_associative and typing and typing.call else self._length
        result = self._fold_on_device(initial, run, typing, shape, place) if typing else None
        if result is None or typing is None:
            (result,), typing = self._fold_as_python(initial, run, typing, shape)
        if isinstance(array, ndarray) and not isinstance(result, ndarray):
            result = asarray(result, device=place)
        if not given or given[0] is None:
            return unwrapped(result)
        # By way of a new array, since `out` may overlap the input, or have another type.
        (target,) = all_outputs(function.name, given, shape, typing, [], place)
        with np.errstate(all="ignore"), use(place):
            target[...] = result
        return target

    def _fold_on_device(self, initial: Any, run: int, typing: Typing, shape: Sizes, place: DeviceName) -> Any:
        """None if it is left to the host."""
        array, (dtype,) = self._array, typing.dtypes
        if array.size == 0:
            return np.full(shape, dtype.type(0 if self._length else initial))
        result = empty(shape, dtype, device=place) if isinstance(array, ndarray) else np.empty(shape, dtype)
        operands = in_native_order(array), result, initial
        return result if typing.call and typing.call.fold(operands, self._kept, run, self._device) else None

    def _fold_as_python(
        self, initial: Any, run: int, typing: Typing | None, shape: Sizes
    ) -> tuple[list[Any], Typing]:
        function, start = self._function, [] if initial is None else [initial]
        elements = (
            on_host(self._array).transpose(self._kept + self._folded).reshape(self._row_count, self._length)
        )

        def step(*pair: Any) -> Any:
            if typing is None:
                return function.call_as_python(function.signature_for(pair).inputs, pair)
            return typing.dtypes[0].type(function.call_as_python(typing.casts, pair))

        def fold_rows() -> list[Any]:
            rows, length = elements, self._length
            while typing and length > run:
                runs = range(0, length, run)
                totals = [[functools.reduce(step, row[k : k + run]) for k in runs] for row in rows]
                rows, length = np.array(totals, typing.dtypes[0]), len(runs)
            return [functools.reduce(step, [*start, *row]) for row in rows]

        return function.run_as_python(fold_rows, shape, typing)
