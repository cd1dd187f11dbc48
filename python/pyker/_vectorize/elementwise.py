"""Applying a function on numbers to arrays that are broadcast together."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, Literal

import numpy as np

from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from pyker._base.devices import DeviceName
from pyker._base.errors import CompileError
from pyker._base.float_traps import refuse_traps
from pyker._base.options import Options
from pyker._host.launch import run_on_host
from pyker._kernel.decorators import Kernel, require_function
from pyker._language.work_item import Sizes, running

from . import kernels
from .operands import (
    apart_from,
    as_operand,
    broadcast_strides,
    device_for,
    is_array,
    is_host,
    merge_axes,
    sample_of,
    unwrapped,
    view,
)
from .result_types import ResultTypes, Typing, stack
from .signatures import Signature


def find_typing(ask_compiler: Callable[[], Typing], place: DeviceName | None) -> Typing | None:
    """None for a function that only the host can run, such as one with a breakpoint in it."""
    try:
        return ask_compiler()
    except CompileError:
        if running.item is None and not is_host(place):
            raise
        return None


def in_python(work: Callable[[], list[Any]]) -> Any:
    if running.item is not None:
        return work()
    return run_on_host(require_function(work, "task"), [], (1,), None, None)


def _new_result(shape: Sizes, dtype: np.dtype[Any], inputs: Sequence[Any], place: DeviceName | None) -> Any:
    full = [x.strides for x in inputs if is_array(x) and x.shape == shape and x.ndim > 1]
    order: Literal["C", "F"] = "F" if full and all(0 < each[0] < each[-1] for each in full) else "C"
    if any(isinstance(operand, ndarray) for operand in inputs):
        return empty(shape, dtype, order, device=place)
    return np.empty(shape, dtype, order)


class Elementwise:
    """One function, with the kernels that apply it."""

    def __init__(self, function: FunctionType, signatures: list[Signature], options: Options) -> None:
        self.function = function
        self.name = function.__name__
        self._options = options
        self.types = ResultTypes(function, signatures, options)
        self.fold_rows = Kernel(require_function(kernels.fold_rows, "kernel"), options)
        self._map_elements = Kernel(require_function(kernels.map_elements, "kernel"), options)

    def call(self, inputs: Sequence[Any], out: Any, device: DeviceName | None) -> Any:
        operands = [as_operand(value) for value in inputs]
        given = self.given_outputs(out)
        shapes = {x.shape for x in (*operands, *given) if is_array(x)}
        shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
        place = device_for([*operands, *given], device)

        typing = find_typing(lambda: self.types.of_call([sample_of(x) for x in operands]), place)
        if typing is None or running.item is not None:
            columns, typing = self._map_in_python(operands, shape, typing)
            outputs = self.outputs(given, shape, typing, operands, place)
            for column, output in zip(columns, outputs, strict=True):
                self.copy(column, output, device)
        else:
            outputs = self.outputs(given, shape, typing, operands, place)
            self._map(self.function, operands, typing, outputs, device)
        results = tuple(x if any(x is theirs for theirs in given) else unwrapped(x) for x in outputs)
        return results if typing.is_tuple else results[0]

    def given_outputs(self, out: Any) -> tuple[Any, ...]:
        given = () if out is None else out if isinstance(out, tuple) else (out,)
        for array in given:
            if array is None:
                continue
            if not is_array(array):
                raise TypeError(f"{self.name}(): out must be an array, not {type(array).__name__}")
            as_operand(array)
            if not array.flags.writeable:
                raise ValueError(f"{self.name}(): out is read-only")
        return given

    def outputs(
        self, given: Sequence[Any], shape: Sizes, typing: Typing, inputs: list[Any], place: DeviceName | None
    ) -> list[Any]:
        """Checks those that are given, and makes the rest."""
        count = len(typing.dtypes)
        if given and len(given) != count:
            raise ValueError(f"{self.name}() needs {count} in out, one for each result, not {len(given)}")
        outputs = []
        for out, dtype in zip(given or [None] * count, typing.dtypes, strict=True):
            if out is None:
                out = _new_result(shape, dtype, inputs, place)
            elif out.shape != shape:
                raise ValueError(f"{self.name}(): the result has shape {shape}, but out has {out.shape}")
            elif not np.can_cast(dtype, out.dtype, "same_kind"):
                raise TypeError(f"{self.name}(): cannot cast {dtype} to out's {out.dtype} as 'same_kind'")
            outputs.append(out)
        return outputs

    def copy(self, source: Any, out: Any, device: DeviceName | None) -> None:
        if isinstance(out, np.ndarray) and not isinstance(source, ndarray):
            with np.errstate(all="ignore"):
                np.copyto(out, source, "unsafe")
        else:
            self._map(kernels.same, [source], Typing((None,), (source.dtype,), False), [out], device)

    def _map(
        self, function: Any, inputs: list[Any], typing: Typing, outputs: list[Any], device: DeviceName | None
    ) -> None:
        shape = outputs[0].shape
        if 0 in shape:
            return
        operands = [*outputs, *(apart_from(outputs, operand) for operand in inputs)]
        strides = [broadcast_strides(x, len(shape)) for x in operands if is_array(x)]
        outermost_first = sorted(range(len(shape)), key=lambda axis: -abs(strides[0][axis]))
        shape, strides = merge_axes(shape, strides, outermost_first)
        views = tuple(view(x, shape, strides.pop(0)) if is_array(x) else x for x in operands)
        self._map_elements(
            function,
            typing.casts,
            views[len(outputs) :],
            tuple(dtype.type for dtype in typing.dtypes),
            views[: len(outputs)],
            global_work_size=shape if len(shape) <= kernels.MAX_LAUNCH_RANK else math.prod(shape),
            device=device,
        )

    def _map_in_python(
        self, inputs: list[Any], shape: Sizes, typing: Typing | None
    ) -> tuple[list[Any], Typing]:
        if not self._options.has_native_maths():
            refuse_traps(self.function)
        casts, count = self.types.casts_for([sample_of(x) for x in inputs]), math.prod(shape)
        streams = [np.broadcast_to(np.asarray(x), shape).flat if is_array(x) else [x] * count for x in inputs]
        rows = zip(*streams, strict=True)
        return stack(in_python(lambda: [kernels.apply(self.function, casts, x) for x in rows]), shape, typing)
