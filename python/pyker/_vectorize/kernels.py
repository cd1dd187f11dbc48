"""The kernels behind `vectorize`, in pyker's own language.

A cast is a NumPy number type, or None for no conversion. Tests of rank, class and None are compiled away.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pyker import clrt

MAX_LAUNCH_RANK = 3


def same(x: Any) -> Any:
    return x


def _converted(cast: Any, x: Any) -> Any:
    if cast is None:
        return x
    return cast(x)


def apply(function: Any, casts: Any, values: Any) -> Any:
    return function(*tuple(_converted(casts[k], values[k]) for k in range(len(values))))


def _position(array: Any) -> Any:
    if array.ndim == 1:
        return clrt.get_global_id(0)
    if array.ndim == 2:
        return clrt.get_global_id(0), clrt.get_global_id(1)
    return clrt.get_global_id(0), clrt.get_global_id(1), clrt.get_global_id(2)


def _load(operand: Any) -> Any:
    if not isinstance(operand, np.ndarray):
        return operand
    if operand.ndim > MAX_LAUNCH_RANK:
        return operand.flat[clrt.get_global_id(0)]
    return operand[_position(operand)]


def _store(out: Any, value: Any) -> None:
    # A ufunc wraps what does not fit `out`, as a cast does; an assignment would raise.
    element = out.dtype.type(value)
    if out.ndim > MAX_LAUNCH_RANK:
        out.flat[clrt.get_global_id(0)] = element
    else:
        out[_position(out)] = element


def map_elements(function: Any, casts: Any, inputs: Any, result_casts: Any, outputs: Any) -> None:
    """All arrays have one shape. A number among the inputs stands for every element."""
    result = apply(function, casts, tuple(_load(operand) for operand in inputs))
    if isinstance(result, tuple):
        for out, cast, value in zip(outputs, result_casts, result):  # noqa: B905
            _store(out, cast(value))
    else:
        _store(outputs[0], result_casts[0](result))


def _row_element(rows: Any, length: int, row: int, column: int) -> Any:
    if rows.ndim == 2:
        return rows[row, column]
    return rows.flat[row * length + column]


def fold_rows(function: Any, casts: Any, rows: Any, length: int, share: int, initial: Any, out: Any) -> None:
    """`out[row, part]` is the fold, from the left, of that row's `part`th run of `share` elements.

    `rows` has two axes, or more that read in C order as rows of `length`. No run is empty.
    """
    row, part = clrt.get_global_id(0), clrt.get_global_id(1)
    column = part * share
    stop = min(column + share, length)
    cast = out.dtype.type
    # The first element meets the function in its own type, rather than the result's.
    first = _row_element(rows, length, row, column)
    if initial is not None:
        total = cast(apply(function, casts, (initial, first)))
        column += 1
    elif column + 1 < stop:
        total = cast(apply(function, casts, (first, _row_element(rows, length, row, column + 1))))
        column += 2
    else:
        total = cast(first)
        column += 1
    for k in range(column, stop):
        total = cast(apply(function, casts, (total, _row_element(rows, length, row, k))))
    out[row, part] = total
