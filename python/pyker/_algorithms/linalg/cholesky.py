"""Cholesky factors of stacks of matrices.

Small matrices take one kernel. Large ones go a panel of columns at a time. A job there takes some rows of the
panel, and factors the panel's top square again for itself, which saves a launch.

The kernels read no element above the diagonal. A pivot that is not positive leaves a zero on the diagonal.
"""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from pyker import clrt
from pyker._annotations import const
from pyker._array.allocation import empty, zeros
from pyker._array.device_fallback import with_device_fallback
from pyker._array.ndarray import ndarray
from pyker._base.devices import use
from pyker._creation import asarray
from pyker._language.kernel_arrays import local_array, private_array
from ..collectives import local_barrier
from ..launching import by_numpy, ceil_divide, exact_kernel, own_jobs, wants_gpu_form
from .factorisation import (
    fits_locally,
    goes_to_lapack,
    has_zero,
    is_complex,
    launch_jobs,
    launch_rows,
    over_real,
    register_size,
)
from .matmul import subtract_product

_LARGEST_IN_GROUP = 128
_GPU_WIDTHS = (64, 32, 16)
_CPU_WIDTH = 64
_CPU_SHARE = 192  # The rows below the top square that a job takes.


def _root(pivot: Any) -> Any:
    return type(pivot)(0) if pivot <= 0 else np.sqrt(pivot)


def _squared(x: Any) -> Any:
    return x.real * x.real + x.imag * x.imag if is_complex(x) else x * x


@exact_kernel
def _factor_in_registers(a: Any, size: const, out: Any) -> None:
    """The loops have fixed bounds and tests inside, so that a GPU unrolls them and folds the tests."""
    (first, stop), n, zero = own_jobs(len(a)), a.shape[1], a.dtype.type(0)
    lower = private_array((size, size), a.dtype)
    for matrix in range(first, stop):
        for i in range(size):
            for k in range(size):
                lower[i, k] = a[matrix, i, k] if k <= i < n else zero
        for i in range(size):
            for k in range(size):
                if k <= i < n:
                    value = lower[i, k]
                    for j in range(size):
                        if j < k:
                            value -= lower[i, j] * lower[k, j].conjugate()
                    lower[i, k] = _root(value.real) if k == i else over_real(value, lower[k, k].real)
                if i < n and k < n:
                    out[matrix, i, k] = lower[i, k]


def _own_rows(panels: Any, job: int, share: int) -> tuple[int, int, int]:
    """A job's matrix, the rows that it skips below the top square, and the rows that it has with that."""
    _, height, width = panels.shape
    matrix, part = divmod(job, _jobs_for_each(height, width, share))
    return matrix, part * share, min(width + share, height - part * share)


def _jobs_for_each(height: int, width: int, share: int) -> int:
    return max(ceil_divide(height - width, max(share, 1)), 1)


@exact_kernel
def _factor_in_group(panels: Any, share: int, out: Any) -> None:
    """An item takes a row. It computes each pivot for itself, from elements that it loads anyway."""
    matrix, skipped, count = _own_rows(panels, clrt.get_group_id(0), share)
    lid, width, zero = clrt.get_local_id(0), panels.shape[2], panels.dtype.type(0)
    # Rows of an odd length avoid bank conflicts.
    tile, roots = local_array((width + share, width | 1), panels.dtype), local_array(width, panels.dtype)
    down, column = divmod(lid, width)
    rows_at_once = clrt.get_local_size(0) // width
    if down < rows_at_once:
        for i in range(down, count, rows_at_once):
            tile[i, column] = panels[matrix, i if i < width else i + skipped, column] if column <= i else zero
    local_barrier()
    for k in range(width):
        if k <= lid < count:
            value, pivot = tile[lid, k], tile[k, k].real
            for j in range(k):
                value -= tile[lid, j] * tile[k, j].conjugate()
                pivot -= _squared(tile[k, j])
            if lid == k:
                roots[k] = _root(pivot)
            else:
                tile[lid, k] = over_real(value, _root(pivot))
        local_barrier()
    if down < rows_at_once:
        for i in range(down + (width if skipped else 0), count, rows_at_once):
            out[matrix, i if i < width else i + skipped, column] = (
                roots[i] if i == column else tile[i, column]
            )


@exact_kernel
def _factor_in_item(panels: Any, jobs: int, out: Any) -> None:
    """The rows are copied into columns, along which the loops vectorise."""
    width, zero = panels.shape[2], panels.dtype.type(0)
    # The padding spreads a row over the sets of the cache.
    columns = private_array((_CPU_WIDTH, _CPU_WIDTH + _CPU_SHARE + 16), panels.dtype)
    first, stop = own_jobs(jobs)
    for job in range(first, stop):
        matrix, skipped, count = _own_rows(panels, job, _CPU_SHARE)
        for i in range(count):
            for k in range(min(i + 1, width)):
                columns[k, i] = panels[matrix, i if i < width else i + skipped, k]
        for k in range(width):
            for j in range(k):
                factor = columns[j, k].conjugate()
                for i in range(k, count):
                    columns[k, i] -= columns[j, i] * factor
            columns[k, k] = root = _root(columns[k, k].real)
            for i in range(k + 1, count):
                columns[k, i] = over_real(columns[k, i], root)
        for i in range(width if skipped else 0, count):
            for k in range(width):
                out[matrix, i if i < width else i + skipped, k] = columns[k, i] if k <= i else zero


def _share_for(a: ndarray, width: int) -> int:
    """The rows below the top square that a GPU's group has room for; 0 if too few."""
    return next((n for n in (width, ceil_divide(width, 4)) if fits_locally(a, (width + n) * (width + 2))), 0)


def _factor_panels(panels: ndarray, out: ndarray) -> None:
    device, (count, height, width) = panels.device, panels.shape
    if wants_gpu_form(device):
        share = 0 if height == width else _share_for(panels, width)
        jobs = count * _jobs_for_each(height, width, share)
        launch_rows(_factor_in_group, device, jobs, width + share, panels, share, out)
    else:
        jobs = count * _jobs_for_each(height, width, _CPU_SHARE)
        launch_jobs(_factor_in_item, device, jobs, width**2 * min(height, _CPU_SHARE), panels, jobs, out)


def _panel_width(a: ndarray) -> int:
    n = a.shape[1]
    if not wants_gpu_form(a.device):
        return min(n, _CPU_WIDTH)
    if n <= _LARGEST_IN_GROUP and fits_locally(a, n * (n + 2)):
        return n
    return next((w for w in _GPU_WIDTHS if w < n and _share_for(a, w)), _GPU_WIDTHS[-1])


def _factor_blocked(a: ndarray, width: int) -> ndarray:
    n, rest, out = a.shape[1], a.copy(), zeros(a.shape, a.dtype, device=a.device)
    for start in range(0, n, width):
        stop = min(start + width, n)
        _factor_panels(rest[:, start:, start:stop], out[:, start:, start:stop])
        below = out[:, stop:, start:stop]
        conjugates = below.conj() if a.dtype.kind == "c" else below
        subtract_product(below, conjugates.mT, rest[:, stop:, stop:], only_below=True)
    return out


def _factor(a: ndarray) -> ndarray:
    size, width = register_size(a), _panel_width(a)
    if not size and width < a.shape[1]:
        with use(a.device):
            return _factor_blocked(a, width)
    out = empty(a.shape, a.dtype, device=a.device)
    if size:
        launch_jobs(_factor_in_registers, a.device, len(a), size**3, a, size, out)
    else:
        _factor_panels(a, out)
    return out


@with_device_fallback
def cholesky(a: ndarray) -> ndarray:
    """The lower factors of `(count, n, n)`. It waits, to see if one is not positive definite."""
    if goes_to_lapack(a):
        return asarray(by_numpy("cholesky", a.device, np.linalg.cholesky, a._host_view()), device=a.device)
    if a.size == 0:
        return empty(a.shape, a.dtype, device=a.device)
    out = _factor(a)
    if has_zero(out.diagonal(0, 1, 2)):
        raise LinAlgError("Matrix is not positive definite")
    return out
