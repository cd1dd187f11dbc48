"""Solving many small systems: an item keeps a matrix in registers, or a GPU's group in local memory.

A job factors one matrix, and solves for a share of the columns of `b`. The first stores the pivots.
"""

from typing import Any

import numpy as np

from pyker import clrt
from pyker._annotations import const
from pyker._array.ndarray import ndarray
from pyker._language.kernel_arrays import local_array, private_array
from ..collectives import local_barrier
from ..launching import ceil_divide, exact_kernel, own_jobs, wants_gpu_form
from .factorisation import (
    fits_locally,
    launch_jobs,
    launch_rows,
    multiplier,
    real_type,
    register_size,
    weight,
)

_STEPS = (0, 1, 2, 3, 4, 5, 6, 7)  # A loop over a tuple is unrolled, however long its body is.
_ITEM_SHARE = 16
_GROUP_SHARE = 128
_LARGEST_IN_GROUP = 128
_AT_ONCE = 8  # The columns of `b` that a group works on together.


def _exchange(rows: Any, i: int, k: int, is_wanted: bool) -> None:
    """Both are always stored, since a row that is chosen by data would not stay in registers."""
    rows[i], rows[k] = rows[k] if is_wanted else rows[i], rows[i] if is_wanted else rows[k]


def _factor_in_registers(lu: Any, n: int, order: Any, pivots: Any, keeps_pivots: bool) -> None:
    """The loops have fixed bounds and tests inside, so that a GPU unrolls them and folds the tests."""
    size = len(lu)
    for k in _STEPS[:size]:
        if k < n:
            best, chosen = weight(lu[k, k]), np.int32(k)
            for i in range(size):
                if k < i < n and (other := weight(lu[i, k])) > best:
                    best, chosen = other, np.int32(i)
            for i in range(size):
                if i > k:
                    _exchange(order, i, k, chosen == i)
                    for j in range(size):
                        _exchange(lu[:, j], i, k, chosen == i)
            if keeps_pivots:
                pivots[k] = lu[k, k] if chosen == k else -lu[k, k]
            for i in range(size):
                if k < i < n:
                    lu[i, k] = multiplier(lu[i, k], lu[k, k])
                    for j in range(size):
                        if j > k:
                            lu[i, j] -= lu[i, k] * lu[k, j]


def _substitute_in_registers(lu: Any, order: Any, b: Any, x: Any) -> None:
    size, n = len(lu), len(b)
    y = private_array(size, lu.dtype)
    for i in range(size):
        y[i] = b[order[i]] if i < n else lu.dtype.type(0)
        for k in range(size):
            if k < i:
                y[i] -= lu[i, k] * y[k]
    for step in range(size):
        k = size - 1 - step
        if k < n:
            x[k] = y[k] = y[k] / lu[k, k]
            for i in range(size):
                if i < k:
                    y[i] -= lu[i, k] * y[k]


@exact_kernel
def _solve_in_registers(a: Any, b: Any, shares: int, size: const, pivots: Any, x: Any) -> None:
    """The square is padded with zeros, which never reach the matrix's own elements."""
    lu, order = private_array((size, size), a.dtype), private_array(size, np.uint32)
    n, (first, stop) = a.shape[1], own_jobs(len(a) * shares)
    for job in range(first, stop):
        matrix, share = divmod(job, shares)
        for i in range(size):
            order[i] = i
            for j in range(size):
                lu[i, j] = a[matrix, i, j] if i < n and j < n else a.dtype.type(0)
        _factor_in_registers(lu, n, order, pivots[matrix], share == 0)
        for column in range(share * _ITEM_SHARE, min((share + 1) * _ITEM_SHARE, b.shape[2])):
            _substitute_in_registers(lu, order, b[matrix, :, column], x[matrix, :, column])


def _less_products(lu: Any, row: int, column: int, count: int) -> Any:
    value = lu[row, column]
    for t in range(count):
        value -= lu[row, t] * lu[t, column]
    return value


def _factor_in_group(lu: Any, order: Any, weights: Any, pivots: Any, keeps_pivots: bool) -> None:
    """Crout's order, whose inner loops only read. An item takes a row of L, then a column of U."""
    lid, n = clrt.get_local_id(0), len(order)
    for k in range(n):
        if k <= lid < n:
            lu[lid, k] = value = _less_products(lu, lid, k, k)
            weights[lid] = weight(value)
        local_barrier()
        best, chosen = weights[k], np.uint32(k)
        for i in range(k + 1, n):
            if weights[i] > best:
                best, chosen = weights[i], np.uint32(i)
        if lid < n:
            lu[k, lid], lu[chosen, lid] = lu[chosen, lid], lu[k, lid]
        if lid == k:
            order[k], order[chosen] = order[chosen], order[k]
            if keeps_pivots:
                pivots[k] = lu[k, k] if chosen == k else -lu[k, k]
        local_barrier()
        if k < lid < n:
            lu[k, lid] = _less_products(lu, k, lid, k)
            lu[lid, k] = multiplier(lu[lid, k], lu[k, k])
        local_barrier()


def _substitute_in_group(lu: Any, order: Any, b: Any, first: int, known: Any, x: Any) -> None:
    """An item keeps its row of some columns, and puts it in `known` at that row's step."""
    lid, n, count = clrt.get_local_id(0), len(order), b.shape[1] - first
    y = private_array(_AT_ONCE, lu.dtype)
    for j in range(_AT_ONCE):
        y[j] = b[order[lid], first + j] if lid < n and j < count else lu.dtype.type(0)
    # Down through L, then up through U. `known` is double-buffered, which saves a barrier.
    for step in range(2 * n):
        is_upper, row = step >= n, known[step & 1]
        k = 2 * n - 1 - step if is_upper else step
        if lid == k:
            for j in range(_AT_ONCE):
                row[j] = y[j]
        local_barrier()
        if is_upper:
            if lid < min(count, _AT_ONCE):
                x[k, first + lid] = row[lid] = row[lid] / lu[k, k]
            local_barrier()
        if lid < k if is_upper else k < lid < n:
            factor = lu[lid, k]
            for j in range(_AT_ONCE):
                y[j] -= factor * row[j]


@exact_kernel
def _solve_in_group(a: Any, b: Any, shares: int, pivots: Any, x: Any) -> None:
    matrix, share = divmod(clrt.get_group_id(0), shares)
    lid, n = clrt.get_local_id(0), a.shape[1]
    # Rows of an odd length avoid bank conflicts.
    lu, known = local_array((n, n | 1), a.dtype), local_array((2, _AT_ONCE), a.dtype)
    order, weights = local_array(n, np.uint32), local_array(n, real_type(a))
    if lid < n:
        order[lid] = lid
        for i in range(n):
            lu[i, lid] = a[matrix, i, lid]
    local_barrier()
    _factor_in_group(lu, order, weights, pivots[matrix], share == 0)
    for first in range(share * _GROUP_SHARE, min((share + 1) * _GROUP_SHARE, b.shape[2]), _AT_ONCE):
        _substitute_in_group(lu, order, b[matrix], first, known, x[matrix])


def is_small(a: ndarray) -> bool:
    n = a.shape[1]
    fits_group = n <= _LARGEST_IN_GROUP and fits_locally(a, n * (n + 3) + 2 * _AT_ONCE)
    return register_size(a) > 0 or (wants_gpu_form(a.device) and fits_group)


def solve_small(a: ndarray, b: ndarray, pivots: ndarray, x: ndarray) -> None:
    device, (count, n, columns), size = a.device, b.shape, register_size(a)
    shares = max(ceil_divide(columns, _ITEM_SHARE if size else _GROUP_SHARE), 1)
    if size:
        launch_jobs(_solve_in_registers, device, count * shares, size**3, a, b, shares, size, pivots, x)
    else:
        launch_rows(_solve_in_group, device, count * shares, n, a, b, shares, pivots, x)
