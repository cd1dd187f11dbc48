"""Batched matrix products, and their form for small matrices."""

import math
from typing import Any

import numpy as np

from pyker._array.allocation import empty, zeros
from pyker._array.device_fallback import with_device_fallback
from pyker._array.ndarray import ndarray
from ..launching import (
    GROUP,
    busy_groups,
    by_numpy,
    ceil_divide,
    launch_groups,
    launch_items,
    own_jobs,
    prefers_numpy,
    split_range,
    wants_gpu_form,
)
from . import matmul_clblast, matmul_few_rows, matmul_matrix_units
from .matmul_cpu import multiply_blocks
from .matmul_gpu import multiply_tiles
from .matmul_parts import Mode, most_parts, product_kernel, sum_type, summed_into

_FEW_PRODUCTS = 1 << 15  # Less work than this is not worth a thread, or a larger kernel's build.
_TINY_PRODUCT = 128  # A call of BLAS costs more than this many products.


@product_kernel
def _multiply_elements(a: Any, b: Any, depth: int, mode: Mode, out: Any) -> None:
    """An item takes its elements of the result one after another."""
    _, parts, m, n = out.shape
    number = sum_type(a)
    first, stop = own_jobs(out.size)
    rest, column = divmod(first, n)
    rest, row = divmod(rest, m)
    batch, part = divmod(rest, parts)
    for _ in range(first, stop):
        total = number(0)
        for k in range(part * depth, min((part + 1) * depth, a.shape[2])):
            total += number(a[batch, row, k]) * number(b[batch, k, column])
        out[batch, part, row, column] = total if mode == "store" else out[batch, part, row, column] - total
        column += 1
        if column == n:
            column, row = 0, row + 1
            if row == m:
                row, part = 0, part + 1
                if part == parts:
                    part, batch = 0, batch + 1


def _multiply_small(a: ndarray, b: ndarray, mode: Mode, out: ndarray) -> None:
    device, k = a.device, a.shape[2]
    most = most_parts(a, mode) if out.size * k > _FEW_PRODUCTS else 1
    if wants_gpu_form(device):
        parts, depth = split_range(k, min(most, busy_groups(device) * GROUP // out.size), 1)
        launch, count = launch_groups, ceil_divide(out.size * parts, GROUP)
    else:
        # A part's operands stay in the cache while an item works through a small result.
        parts, depth = split_range(k, most // 4, 1)
        launch, count = launch_items, ceil_divide(out.size * parts, ceil_divide(_FEW_PRODUCTS, depth))
    with summed_into(out, parts) as sums:
        launch(_multiply_elements, device, count, a, b, depth, mode, sums)


def _is_small(a: ndarray, out: ndarray) -> bool:
    """Whether tiles or blocks would be mostly padding, or there is hardly any work."""
    (_, m, n), k = out.shape, a.shape[2]
    if out.size * k <= _FEW_PRODUCTS:
        return True
    if wants_gpu_form(a.device):
        return min(m, n) < 12 or k < 4
    return max(m, n) < 8 or m * n * k < 512


def _multiply(a: ndarray, b: ndarray, mode: Mode, out: ndarray) -> None:
    whole_mode: Mode = "store" if mode == "store" else "subtract"
    if wants_gpu_form(a.device) and matmul_few_rows.suits(b, out):
        matmul_few_rows.multiply_few_rows(a, b, whole_mode, out)
    elif _is_small(a, out):
        _multiply_small(a, b, whole_mode, out)
    elif matmul_matrix_units.suits(a):
        matmul_matrix_units.multiply_tiles(a, b, mode, out)
    elif wants_gpu_form(a.device):
        multiply_tiles(a, b, mode, out)
    else:
        multiply_blocks(a, b, mode, out)


def subtract_product(a: ndarray, b: ndarray, out: ndarray, *, only_below: bool = False) -> None:
    """`out -= a @ b` by kernels, for the types of linear algebra. No element is in two of them.

    With `only_below`, what lies above the diagonal is unspecified afterwards.
    """
    if out.size:
        _multiply(a, b, "subtract below" if only_below else "subtract", out)


def goes_to_numpy(a: ndarray, b: ndarray) -> bool:
    """Kernels beat NumPy where it has no BLAS for the type, and on a long stack of tiny matrices."""
    if not a.device._runs_compiled_code:
        return True
    each, count = a.shape[-2] * a.shape[-1] * b.shape[-1], max(math.prod(x.shape[:-2]) for x in (a, b))
    suits_blas = a.dtype.char in "fdFD" and each > _TINY_PRODUCT
    return prefers_numpy(a.device) and (suits_blas or each * count <= _FEW_PRODUCTS)


def _for_blas(x: ndarray) -> np.ndarray:
    """Some versions of NumPy keep from BLAS any matrix that has neither whole rows nor whole columns."""
    view, (low, high) = x._host_view(), sorted(x.strides[1:])
    return view if 1 in x.shape[1:] or low == x.itemsize < high else np.ascontiguousarray(view)


@with_device_fallback
def matmul(a: ndarray, b: ndarray) -> ndarray:
    """`(batch, m, k) @ (batch, k, n)`, of one dtype. float16 is summed in float32."""
    device, shape = a.device, (*a.shape[:2], b.shape[2])
    if a.size == 0 or b.size == 0:
        return zeros(shape, a.dtype, device=device)
    out = empty(shape, a.dtype, device=device)
    if goes_to_numpy(a, b):
        with np.errstate(all="ignore"):
            by_numpy("matmul", device, np.matmul, _for_blas(a), _for_blas(b), out=out._host_view())
    elif matmul_clblast.is_chosen(a, out):
        matmul_clblast.multiply(a, b, out)
    else:
        _multiply(a, b, "store", out)
    return out
