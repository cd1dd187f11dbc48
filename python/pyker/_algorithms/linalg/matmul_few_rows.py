"""A GPU's product of a few rows with a large matrix, which is read once, a row at a time."""

from typing import Any

import numpy as np

from pyker import clrt
from pyker._annotations import const
from pyker._array.ndarray import ndarray
from pyker._language.kernel_arrays import private_array
from ..launching import GROUP, busy_groups, ceil_divide, launch_groups, split_range
from .matmul_parts import Mode, locate, most_parts, product_kernel, store_sums, sum_type, summed_into

_MOST_ROWS = 16
_STEPS = 4  # The rows of the large matrix that an item has in flight.


@product_kernel
def _multiply_few_rows(a: Any, b: Any, depth: int, rows: const, reach: const, mode: Mode, out: Any) -> None:
    """An item keeps the sums of `reach` columns, a group apart."""
    number, (m, n) = sum_type(a), out.shape[2:]
    batch, part, _, left = locate(clrt.get_group_id(0), out, rows, reach * GROUP)
    first_column = left + clrt.get_local_id(0)
    first, stop = part * depth, min((part + 1) * depth, a.shape[2])
    sums, factors = np.zeros((rows, reach), number), private_array((_STEPS, reach), number)

    def add_steps(start: int, count: int) -> None:
        # Rows and columns past the edge repeat the last, and their sums are dropped.
        for step in range(count):
            for j in range(reach):
                factors[step, j] = number(b[batch, start + step, min(first_column + j * GROUP, n - 1)])
        for step in range(count):
            for i in range(rows):
                factor = number(a[batch, min(i, m - 1), start + step])
                for j in range(reach):
                    sums[i, j] += factor * factors[step, j]

    iterations = (stop - first) // _STEPS
    for iteration in range(iterations):
        add_steps(first + iteration * _STEPS, _STEPS)
    for k in range(first + iterations * _STEPS, stop):
        add_steps(k, 1)
    store_sums(sums, lambda i, j: (i, first_column + j * GROUP), 0, 0, mode, out[batch, part])


def suits(b: ndarray, out: ndarray) -> bool:
    return out.shape[1] <= _MOST_ROWS and out.shape[2] >= GROUP and abs(b.strides[2]) <= abs(b.strides[1])


def multiply_few_rows(a: ndarray, b: ndarray, mode: Mode, out: ndarray) -> None:
    device, (batch, m, n) = a.device, out.shape
    rows = max(1 << (m - 1).bit_length(), 4)
    # The sums take at most 128 bytes, or one column.
    reach = max(min(128 // (rows * max(a.itemsize, 4)), n // GROUP, 4), 1)
    strips = batch * ceil_divide(n, reach * GROUP)
    parts, depth = split_range(a.shape[2], min(most_parts(a, mode), busy_groups(device) // strips), _STEPS)
    with summed_into(out, parts) as sums:
        launch_groups(_multiply_few_rows, device, strips * parts, a, b, depth, rows, reach, mode, sums)
