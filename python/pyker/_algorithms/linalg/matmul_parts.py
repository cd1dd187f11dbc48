"""What the forms of the matrix product share, such as the split of the shared axis (split-K).

A kernel fills `out[batch, part]` with the product over that part's `depth` of the shared axis. There are
several parts where the result is too small to keep a device busy, and a last kernel adds them in order.
The sums are plain `+` and `*`, which wrap for integers, and are `or` and `and` for bools.

With another `mode` than "store", a kernel subtracts from `out`, which has one part. For "subtract below", it
may leave out the elements above the diagonal.
"""

import contextlib
import math
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from pyker import clrt
from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from pyker._kernel.decorators import kernel
from ..launching import ceil_divide, reshaped, tuned_kernel

_LEAST_DEPTH = 256

Mode = Literal["store", "subtract", "subtract below"]

product_kernel = kernel(
    fastmath={"contract", "wrap"}, boundscheck=False, exact_work_sizes=True, check_races=False
)


def sum_type(a: Any) -> Any:
    return np.float32 if a.dtype == np.float16 else a.dtype.type


def locate(number: int, out: Any, height: int, width: int) -> tuple[int, int, int, int]:
    """The batch, part, first row and first column of one of the rectangles that cover `out`."""
    _, parts, m, n = out.shape
    rest, across = divmod(number, ceil_divide(n, width))
    rest, down = divmod(rest, ceil_divide(m, height))
    batch, part = divmod(rest, parts)
    return batch, part, down * height, across * width


def store_sums(sums: Any, element_of: Any, top: int, left: int, mode: Mode, out: Any) -> None:
    """Puts `sums[i, j]` at `element_of(i, j)`, unless that is above `top`, before `left`, or past an edge."""
    if mode != "store":
        # All the loads come first, or each would wait for the store before it.
        for i in range(sums.shape[0]):
            for j in range(sums.shape[1]):
                row, column = element_of(i, j)
                if top <= row < out.shape[0] and left <= column < out.shape[1]:
                    sums[i, j] = out[row, column] - sums[i, j]
    for i in range(sums.shape[0]):
        for j in range(sums.shape[1]):
            row, column = element_of(i, j)
            if top <= row < out.shape[0] and left <= column < out.shape[1]:
                out[row, column] = sums[i, j]


@tuned_kernel
def _add_parts(sums: Any, out: Any) -> None:
    batch, element = divmod(clrt.get_global_id(0), out.shape[1])
    total = sums[batch, 0, element]
    for part in range(1, sums.shape[1]):
        total += sums[batch, part, element]
    out[batch, element] = total


def lie_along_depth(a: ndarray, b: ndarray) -> tuple[bool, bool]:
    """Whether each operand's shorter stride is along the shared axis."""
    return abs(a.strides[2]) <= abs(a.strides[1]), abs(b.strides[1]) < abs(b.strides[2])


def most_parts(a: ndarray, mode: Mode) -> int:
    """One item adds the parts, which must not take longer than making them did."""
    return min(a.shape[2] // _LEAST_DEPTH, 4 * math.isqrt(a.shape[2])) if mode == "store" else 1


@contextlib.contextmanager
def summed_into(out: ndarray, parts: int, is_reread: bool = False) -> Iterator[ndarray]:
    """An array for a kernel to fill, whose parts then add up to `out`.

    It `is_reread` if the kernel adds to what it has stored, which float16 would have rounded.
    """
    (batch, m, n), number = out.shape, sum_type(out)
    if parts == 1 and not (is_reread and number != out.dtype):
        yield out[:, None]
        return
    sums = empty((batch, parts, m, n), number, device=out.device)
    yield sums
    flat_sums, flat_out = reshaped(sums, batch, parts, m * n), reshaped(out, batch, m * n)
    _add_parts(flat_sums, flat_out, global_work_size=out.size, device=out.device)
