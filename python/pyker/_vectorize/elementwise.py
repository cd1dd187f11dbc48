"""Applying a function on numbers to arrays that are broadcast together."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from pyker._base.devices import DeviceName
from pyker._base.dtypes import dtype_name
from pyker._language.work_item import Sizes
from .operands import as_operand, devices_for, in_native_order, is_array, on_host, sample_of, unwrapped
from .scalar_function import ScalarFunction, Typing


def given_outputs(name: str, out: Any) -> tuple[Any, ...]:
    given = () if out is None else out if isinstance(out, tuple) else (out,)
    for array in given:
        if array is None:
            continue
        if not is_array(array):
            raise TypeError(f"{name}(): out must be an array, not {type(array).__name__}")
        as_operand(array)
        if not array.flags.writeable:
            raise ValueError(f"{name}(): out is read-only")
    return given


def _new_result(shape: Sizes, dtype: np.dtype[Any], inputs: Sequence[Any], place: DeviceName | None) -> Any:
    full = [x.strides for x in inputs if is_array(x) and x.shape == shape and x.ndim > 1]
    order: Literal["C", "F"] = "F" if full and all(0 < each[0] < each[-1] for each in full) else "C"
    if any(isinstance(operand, ndarray) for operand in inputs):
        return empty(shape, dtype, order, device=place)
    return np.empty(shape, dtype, order)


def all_outputs(
    name: str, given: Sequence[Any], shape: Sizes, typing: Typing, inputs: list[Any], place: DeviceName | None
) -> list[Any]:
    """Checks those that are given, and makes the rest."""
    count = len(typing.dtypes)
    if given and len(given) != count:
        raise ValueError(f"{name}() needs {count} in out, one for each result, not {len(given)}")
    outputs = []
    for out, dtype in zip(given or [None] * count, typing.dtypes, strict=True):
        if out is None:
            out = _new_result(shape, dtype, inputs, place)
        elif out.shape != shape:
            raise ValueError(f"{name}(): the result has shape {shape}, but out has {out.shape}")
        elif not np.can_cast(dtype, out.dtype, "same_kind"):
            raise TypeError(f"{name}(): cannot cast {dtype} to out's {out.dtype} as 'same_kind'")
        outputs.append(out)
    return outputs


def _map_on_device(typing: Typing, inputs: list[Any], outputs: list[Any], device: DeviceName | None) -> bool:
    """False if it is left to the host."""
    sources, targets = list(map(in_native_order, inputs)), list(map(in_native_order, outputs))
    if not typing.call or not typing.call.map(sources, targets, map(dtype_name, typing.dtypes), device):
        return False
    for target, output in zip(targets, outputs, strict=True):
        if target is not output:
            output[...] = target
    return True


def _map_as_python(
    function: ScalarFunction, inputs: list[Any], shape: Sizes, typing: Typing | None
) -> tuple[list[Any], Typing]:
    casts, count = function.signature_for([sample_of(x) for x in inputs]).inputs, math.prod(shape)
    streams = [np.broadcast_to(on_host(x), shape).flat if is_array(x) else [x] * count for x in inputs]
    rows = zip(*streams, strict=True)
    return function.run_as_python(
        lambda: [function.call_as_python(casts, row) for row in rows], shape, typing
    )


def map_elements(function: ScalarFunction, inputs: Sequence[Any], out: Any, device: DeviceName | None) -> Any:
    operands = [as_operand(value) for value in inputs]
    given = given_outputs(function.name, out)
    shapes = {x.shape for x in (*operands, *given) if is_array(x)}
    shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    place = devices_for((*operands, *given), device)

    typing = function.typing_of_call([sample_of(x) for x in operands], place)
    outputs = all_outputs(function.name, given, shape, typing, operands, place) if typing else []
    if typing is None or (0 not in shape and not _map_on_device(typing, operands, outputs, device)):
        columns, typing = _map_as_python(function, operands, shape, typing)
        outputs = outputs or all_outputs(function.name, given, shape, typing, operands, place)
        with np.errstate(all="ignore"):
            for column, output in zip(columns, outputs, strict=True):
                np.copyto(on_host(output), column, "unsafe")
    results = tuple(x if any(x is theirs for theirs in given) else unwrapped(x) for x in outputs)
    return results if typing.is_tuple else results[0]
