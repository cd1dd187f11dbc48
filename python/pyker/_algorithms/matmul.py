"""Batched matrix products.

A kernel fills `out[batch, part]` with the product over that part's `depth` of the shared axis. There are
several parts where the result is too small to keep a device busy, and a last kernel adds them in order.
The sums are plain `+` and `*`, which wrap for integers, and are `or` and `and` for bools.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import clrt
from .._array import empty, ndarray, zeros
from .._kernel import kernel


@kernel(fastmath={"contract"}, boundscheck=False, exact_work_sizes=False)
def _multiply_elements(a: Any, b: Any, zero: Any, out: Any) -> None:
    rest, column = divmod(clrt.get_global_id(0), out.shape[2])
    batch, row = divmod(rest, out.shape[1])
    total = zero
    for k in range(a.shape[2]):
        total += type(zero)(a[batch, row, k]) * type(zero)(b[batch, k, column])
    out[batch, row, column] = total


def matmul(a: ndarray, b: ndarray) -> ndarray:
    """`(batch, m, k) @ (batch, k, n)`, of one dtype. float16 is summed in float32."""
    device, (batch, m, k), n = a.device, a.shape, b.shape[2]
    if batch * m * n * k == 0:
        return zeros((batch, m, n), a.dtype, device=device)
    out = empty((batch, m, n), a.dtype, device=device)
    if device.kind == "host":
        with np.errstate(all="ignore"):
            np.matmul(a._host_view(), b._host_view(), out=out._host_view())
        return out
    zero = np.float32(0) if a.dtype == np.float16 else a.dtype.type(0)
    _multiply_elements(a, b, zero, out, global_work_size=out.size, device=device)
    return out
