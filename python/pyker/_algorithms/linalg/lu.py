"""Solutions and determinants of stacks of matrices, by Gaussian elimination with partial pivoting.

Large matrices are eliminated a panel at a time, in a copy with the columns of `a` and then those of `b`.
lu_cpu.py and lu_gpu.py have the steps, whose arrays are indexed by matrix, column and row:

- `factor_panels` factors in place. It gives the `order` in which the old rows now stand, and the `pivots`,
  each negated if it took an exchange.
- `solve_lower` puts other columns in that order, and solves for their top rows. A row from below the top has
  always changed places with one from the top.
- `solve_upper` solves with a triangle of U.
"""

import math
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from pyker import clrt
from pyker._array.allocation import empty
from pyker._array.device_fallback import with_device_fallback
from pyker._array.ndarray import ndarray
from pyker._base.devices import use
from pyker._creation import asarray
from ..launching import by_numpy, tuned_kernel, wants_gpu_form
from . import lu_cpu, lu_gpu
from .factorisation import goes_to_lapack, has_zero, is_complex, over_real, real_type
from .lu_small import is_small, solve_small
from .matmul import subtract_product


def _solve_blocked(a: ndarray, b: ndarray, pivots: ndarray, x: ndarray) -> None:
    device, (count, n, extra) = a.device, b.shape
    steps = lu_gpu if wants_gpu_form(device) else lu_cpu
    columns = empty((count, n + extra, n), a.dtype, device=device)
    order = empty((count, n), np.uint32, device=device)
    columns[:, :n], columns[:, n:] = a.mT, b.mT
    blocks = [(start, min(start + steps.WIDTH, n)) for start in range(0, n, steps.WIDTH)]
    for start, stop in blocks:
        panels, rest, width = columns[:, start:stop, start:], columns[:, stop:, start:], stop - start
        steps.factor_panels(panels, order, pivots[:, start:stop])
        if rest.size:
            steps.solve_lower(panels, order, rest)
            subtract_product(rest[..., :width], panels[..., width:], rest[..., width:])
    if extra:
        for start, stop in reversed(blocks):
            known = columns[:, n:, start:stop]
            steps.solve_upper(columns[:, start:stop, start:stop], known)
            subtract_product(known, columns[:, start:stop, :start], columns[:, n:, :start])
        x[...] = columns[:, n:].mT


def _eliminate(a: ndarray, b: ndarray) -> tuple[ndarray, ndarray]:
    """The solutions, which mean nothing where a pivot is zero, and the pivots."""
    x, pivots = empty(b.shape, a.dtype, device=a.device), empty(a.shape[:2], a.dtype, device=a.device)
    if a.size:
        with use(a.device):
            (solve_small if is_small(a) else _solve_blocked)(a, b, pivots, x)
    return x, pivots


@with_device_fallback
def solve(a: ndarray, b: ndarray) -> ndarray:
    """Solves `(count, n, n)` for `(count, n, columns)`, of one dtype. It waits, to see if one is singular."""
    if goes_to_lapack(a):
        return asarray(
            by_numpy("solve", a.device, np.linalg.solve, a._host_view(), b._host_view()), device=a.device
        )
    x, pivots = _eliminate(a, b)
    if has_zero(pivots):
        raise LinAlgError("Singular matrix")
    return x


def _split(x: Any) -> tuple[Any, Any]:
    """`x` over a power of two, so that its larger part is from 1 to 2, and that power's exponent."""
    size = max(abs(x.real), abs(x.imag)) if is_complex(x) else abs(x)
    exponent = np.frexp(size)[1] - np.int32(1)
    return _scaled(x, -exponent), exponent


def _scaled(x: Any, exponent: Any) -> Any:
    if is_complex(x):
        return type(x)(complex(np.ldexp(x.real, exponent), np.ldexp(x.imag, exponent)))
    return np.ldexp(x, exponent)


@tuned_kernel
def _multiply_pivots(pivots: Any, products: Any, logarithms: Any) -> None:
    """The exponent is kept apart, so that nothing overflows on the way. With `logarithms`, it gives signs."""
    matrix, number, real = clrt.get_global_id(0), pivots.dtype.type, real_type(pivots)
    product, exponent, is_singular = number(1), np.int32(0), False
    for pivot in pivots[matrix]:
        factor, power = _split(pivot)
        product, carry = _split(product * factor)
        exponent += power + carry
        is_singular |= bool(pivot == 0)
    if logarithms is None:
        products[matrix] = number(0) if is_singular else _scaled(product, exponent)
    elif is_singular:
        products[matrix], logarithms[matrix] = 0, -np.inf
    else:
        products[matrix] = over_real(product, abs(product)) if is_complex(product) else np.sign(product)
        logarithms[matrix] = np.log(abs(product)) + real(exponent) * math.log(2)


def _products_of_pivots(a: ndarray, logarithms: ndarray | None) -> ndarray:
    products, pivots = empty(len(a), a.dtype, device=a.device), _eliminate(a, a[..., :0])[1]
    _multiply_pivots(pivots, products, logarithms, global_work_size=len(a), device=a.device)
    return products


@with_device_fallback
def det(a: ndarray) -> ndarray:
    if goes_to_lapack(a):
        with np.errstate(all="ignore"):
            return asarray(by_numpy("det", a.device, np.linalg.det, a._host_view()), device=a.device)
    return _products_of_pivots(a, None)


@with_device_fallback
def slogdet(a: ndarray) -> tuple[ndarray, ndarray]:
    if goes_to_lapack(a):
        with np.errstate(all="ignore"):
            signs, sizes = by_numpy("slogdet", a.device, np.linalg.slogdet, a._host_view())
        return asarray(signs, device=a.device), asarray(sizes, device=a.device)
    logarithms = empty(len(a), real_type(a), device=a.device)
    return _products_of_pivots(a, logarithms), logarithms
