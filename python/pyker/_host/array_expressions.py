"""The host's back end for array expressions: NumPy does the steps of a fused program."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyker._base.dtypes import DTYPES

# As frontend::FusedStep::Kind.
_NUMBER, _LOAD, _POSITION, _GATHER, _CAST, _CALL = range(6)


def _array(shape: Any, dtype: int, memory: memoryview, offset: int, strides: Any) -> Any:
    return np.ndarray(shape, DTYPES[dtype], memory, offset, strides)


def _positions(index: Sequence[Any], start: int, steps: Sequence[int]) -> Any:
    return sum((step * along for along, step in zip(index, steps, strict=False) if step), np.int64(start))


def _number(dtype: np.dtype[Any], real: float, imaginary: float) -> Any:
    return dtype.type(complex(real, imaginary) if dtype.kind == "c" else real)


def store_on_host(steps: Sequence[Any], inputs: Sequence[Any], described_out: Any) -> None:
    """The memory that it is given is valid only during the call."""
    out = _array(*described_out)
    values: list[Any] = []
    with np.errstate(all="ignore"):
        for kind, type_number, number, function, operand_steps in steps:
            dtype, operands = DTYPES[type_number], [values[step] for step in operand_steps]
            if kind == _NUMBER:
                value = _number(dtype, *inputs[number])
            elif kind == _LOAD:
                value = _array(*inputs[number])
            elif kind == _POSITION:
                value = _positions(operands or np.indices(out.shape, sparse=True), *inputs[number])
            elif kind == _GATHER:
                value = _array(*inputs[number])[tuple(operands)]
            elif kind == _CAST:
                value = operands[0].astype(dtype)
            else:
                theirs = getattr(np, function.partition(".")[2])
                if len(values) == len(steps) - 1 and number < 0 and isinstance(theirs, np.ufunc):
                    theirs(*operands, out=out)
                    return
                value = theirs(*operands)[number] if number >= 0 else theirs(*operands)
            values.append(value)
        np.copyto(out, values[-1])
