"""QR factorisations of stacks of matrices. Small ones take one kernel, and large ones a panel at a time.

A panel's reflectors are together `I - V @ T @ conj(V).T`, with a triangular T, so that matrix products apply
them. The columns, V and T are transposed: indexed by matrix, column and row.
"""

import contextlib
from typing import Any

import numpy as np

from pyker import clrt
from pyker._annotations import const
from pyker._array.allocation import empty, zeros
from pyker._array.ndarray import ndarray
from pyker._base.devices import use
from pyker._language.kernel_arrays import private_array
from ..launching import GROUP, launch_groups, launch_items, reshaped, tuned_kernel, wants_gpu_form
from .factorisation import fits_locally, full_barrier, launch_rows
from .householder import factor_small, qr_form, reflector
from .matmul import matmul, subtract_product
from .teams import (
    TEAM,
    Form,
    double_type,
    exponent_for,
    scaled,
    size_of,
    synchronise,
    team_kernel,
    team_matrix,
    team_max,
    team_vector,
)

_WIDTH = 32
# One group alone must hide memory latency. So a tall panel gets a wide one, and items load rows in batches.
_WIDE_GROUP = 1024
_AT_ONCE = 4

_Block = tuple[int, ndarray, ndarray]  # A panel's first row, V and T.


def _shared_out(count: int, step: int = 0) -> Any:
    """Roles rotate with the step, since PoCL miscompiles a test after a barrier if it is the same in each."""
    size = clrt.get_local_size(0)
    return range((clrt.get_local_id(0) + step * _WIDTH) % size, count, size)


@team_kernel
def _scale_columns(form: const, team: const, columns: Any, exponents: Any) -> None:
    matrix, j = divmod(clrt.get_group_id(0), columns.shape[1])
    column, largest, votes = columns[matrix, j], np.float64(0), team_vector(form, team, np.float64)
    for i in _shared_out(len(column)):
        largest = max(largest, size_of(column[i]))
    exponent = exponent_for(team_max(form, largest, votes))
    for i in _shared_out(len(column)):
        column[i] = scaled(column[i], exponent)
        if i == 0:
            exponents[matrix, j] = exponent


def _fetch(column: Any, first: int, stride: int, held: Any) -> None:
    """Rows past the end repeat the first, since a load under a test would wait for the one before it."""
    for r in range(_AT_ONCE):
        held[r] = column[first + r * stride if first + r * stride < len(column) else first]


def _strided_dot(x: Any, y: Any, start: int, stride: int) -> Any:
    xs, ys, sums = (
        private_array(_AT_ONCE, x.dtype),
        private_array(_AT_ONCE, x.dtype),
        np.zeros(_AT_ONCE, x.dtype),
    )
    for first in range(start, len(x), _AT_ONCE * stride):
        _fetch(x, first, stride, xs)
        _fetch(y, first, stride, ys)
        for r in range(_AT_ONCE):
            if first + r * stride < len(x):
                sums[r] += xs[r].conjugate() * ys[r]
    return sums.sum()


def _strided_subtract(amount: Any, x: Any, y: Any, start: int, stride: int) -> None:
    xs, ys = private_array(_AT_ONCE, x.dtype), private_array(_AT_ONCE, x.dtype)
    for first in range(start, len(x), _AT_ONCE * stride):
        _fetch(x, first, stride, xs)
        _fetch(y, first, stride, ys)
        for r in range(_AT_ONCE):
            if first + r * stride < len(x):
                y[first + r * stride] = ys[r] - amount * xs[r]


def _wait_for_panel(form: Form) -> None:
    if form == "group":
        full_barrier()


def _store_triangle(inner: Any, out: Any) -> None:
    """`inner` has tau on its diagonal, and `conj(V).T @ V` above. An item puts its row of T below."""
    width = len(out)
    for i in _shared_out(width):
        for k in range(width):
            value = inner[i, i] if k == i else inner.dtype.type(0)
            if k > i:
                for j in range(i, k):
                    value -= inner[j, i] * inner[j, k]
                inner[k, i] = value = value * inner[k, k]
            out[k, i] = value


@team_kernel
def _factor_panels(form: const, team: const, panels: Any, vectors: Any, triangles: Any) -> None:
    """Leaves LAPACK's form in the panel. A job takes every `parts`th row of a column.

    One pass over the panel gives the norm, the amounts to subtract from the later columns, and the products
    with the earlier reflectors, since the columns take their factors only at the end.
    """
    matrix, number = clrt.get_group_id(0), panels.dtype.type
    panel, (_, width, height) = panels[matrix], panels.shape
    parts = team // width if form == "group" else 1
    sums, inner = team_vector(form, max(team, _WIDTH), number), team_matrix(form, _WIDTH, _WIDTH, number)
    dots, heads = team_vector(form, _WIDTH, number), team_vector(form, _WIDTH, number)
    diagonal, factors = team_vector(form, _WIDTH, np.float64), team_vector(form, _WIDTH, number)
    for k in range(width):
        for job in _shared_out(width * parts, k):
            j, part = divmod(job, parts)
            sums[job] = _strided_dot(panel[k], panel[j], k + 1 + part, parts)
        synchronise(form)
        for j in _shared_out(width, k):
            total = number(0)
            for part in range(parts):
                total += sums[j * parts + part]
            dots[j], heads[j] = total, panel[j, k]
        _wait_for_panel(form)
        beta, tau, factor = reflector(heads[k], dots[k].real)
        for job in _shared_out(width * parts, k):
            j, part = divmod(job, parts)
            product = heads[j] + factor.conjugate() * dots[j]
            if j > k and tau != 0:
                amount = tau.conjugate() * product
                _strided_subtract(amount * factor, panel[k], panel[j], k + 1 + part, parts)
                if part == 0:
                    panel[j, k] = heads[j] - amount
            elif j < k and part == 0:
                inner[j, k] = (factors[j] * product).conjugate()
            elif j == k and part == 0:
                diagonal[k], inner[k, k], factors[k] = beta, tau, factor
        _wait_for_panel(form)
    for job in _shared_out(width * parts):
        j, part = divmod(job, parts)
        for i in range(part, height, parts):
            if i > j:
                panel[j, i] = vectors[matrix, j, i] = panel[j, i] * factors[j]
            elif i == j:
                panel[j, i], vectors[matrix, j, i] = diagonal[j], 1
            else:
                vectors[matrix, j, i] = 0
    _store_triangle(inner, triangles[matrix])


@tuned_kernel
def _store_r(columns: Any, exponents: Any, keeps_reflectors: bool, r: Any) -> None:
    rest, j = divmod(clrt.get_global_id(0), r.shape[2])
    matrix, i = divmod(rest, r.shape[1])
    if i <= j:
        r[matrix, i, j] = scaled(columns[matrix, j, i], -exponents[matrix, j])
    else:
        r[matrix, i, j] = columns[matrix, j, i] if keeps_reflectors else columns.dtype.type(0)


def _factored(panels: ndarray) -> tuple[ndarray, ndarray]:
    """V and T."""
    device, (count, width, height) = panels.device, panels.shape
    found = tuple(empty((count, width, n), panels.dtype, device=device) for n in (height, width))
    vectors, triangles = found
    if not wants_gpu_form(device):
        launch_items(_factor_panels, device, count, "item", 1, panels, *found)
        return vectors, triangles
    has_room = fits_locally(panels, _WIDE_GROUP + _WIDTH * (_WIDTH + 5))
    if (
        height > GROUP
        and count <= device.compute_units
        and device._max_group_size >= _WIDE_GROUP
        and has_room
    ):
        # A driver may allow this kernel fewer items than the device's most.
        with contextlib.suppress(ValueError):
            launch_rows(_factor_panels, device, count, _WIDE_GROUP, "group", _WIDE_GROUP, panels, *found)
            return vectors, triangles
    launch_groups(_factor_panels, device, count, "group", GROUP, panels, *found)
    return vectors, triangles


def _conjugate(x: ndarray) -> ndarray:
    return x.conj() if x.dtype.kind == "c" else x


def _triangularise(
    a: ndarray, columns: ndarray, r: ndarray, taus: ndarray | None, blocks: list[_Block] | None
) -> None:
    device, (count, m, n) = a.device, a.shape
    exponents = empty((count, n), np.int32, device=device)
    columns[...] = a.mT
    if wants_gpu_form(device):
        team = GROUP if m > TEAM * GROUP else TEAM
        launch_rows(_scale_columns, device, count * n, team, "group", team, columns, exponents)
    else:
        launch_items(_scale_columns, device, count * n, "item", 1, columns, exponents)
    for start in range(0, min(m, n), _WIDTH):
        stop = min(start + _WIDTH, m, n)
        vectors, triangles = _factored(columns[:, start:stop, start:])
        if (rest := columns[:, stop:, start:]).size:
            amounts = matmul(matmul(rest, _conjugate(vectors).mT), _conjugate(triangles).mT)
            subtract_product(amounts, vectors, rest)
        if blocks is not None:
            blocks.append((start, vectors, triangles))
        if taus is not None:
            taus[:, start:stop] = triangles.diagonal(0, 1, 2)
    _store_r(columns, exponents, taus is not None, r, global_work_size=r.size, device=device)


def _form_q(blocks: list[_Block], q: ndarray) -> None:
    q[...] = 0
    q._view((len(q), q.shape[2]), (q.strides[0], sum(q.strides[1:])), 0)[...] = 1
    for start, vectors, triangles in reversed(blocks):
        rest = q[:, start:, start:]
        subtract_product(vectors.mT, matmul(triangles.mT, matmul(_conjugate(vectors), rest)), rest)


def _factor_blocked(a: ndarray, q: ndarray | None, r: ndarray, taus: ndarray | None) -> None:
    (count, m, n), number = a.shape, double_type(a)
    if q is None:
        _triangularise(a, empty((count, n, m), number, device=a.device), r, taus, None)
        return
    # The columns are done with before Q is formed, so one array serves for both.
    is_room = q.dtype == number and q.shape[2] >= n
    room = q if is_room else empty((count, m, max(n, q.shape[2])), number, device=a.device)
    blocks: list[_Block] = []
    _triangularise(a, reshaped(room, count, n, m), r, taus, blocks)
    _form_q(blocks, room[..., : q.shape[2]])
    if not is_room:
        q[...] = room[..., : q.shape[2]]


def qr(a: ndarray, q: ndarray | None, r: ndarray, taus: ndarray | None = None) -> None:
    """Fills the leading columns of Q and rows of R for `(count, m, n)`, not empty. It does not wait.

    `q` has no gaps. With `taus`, `r` gets the reflectors below its diagonal.
    """
    if (form := qr_form(a, 0 if q is None else q.shape[2])) is not None:
        factor_small(a, form, q, r, taus)
    else:
        with use(a.device):
            _factor_blocked(a, q, r, taus)


def triangular_factor(a: ndarray) -> ndarray:
    """An R of one `(m, n)` matrix with `m >= n`, whose rows may have other signs than LAPACK's.

    The blocks of a very tall matrix are factored side by side, and then their stacked triangles (TSQR).
    """
    (m, n), device = a.shape, a.device
    height = max(16 * n, 2048)
    if (count := m // height) < 2:
        r = empty((1, n, n), a.dtype, device=device)
        qr(a[None], None, r)
        return reshaped(r, n, n)
    shorter = zeros((count * n + m % height, n), a.dtype, device=device)
    qr(a[: count * height].reshape(count, height, n), None, shorter[: count * n].reshape(count, n, n))
    shorter[count * n :] = a[count * height :]
    return triangular_factor(shorter)
