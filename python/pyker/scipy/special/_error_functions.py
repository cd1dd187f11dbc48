"""The error function and its kin. float32 is computed in float32."""

from typing import Any

import numpy as np

from pyker import clrt
from ._elementwise import exact_type, promoted_type, real, ufunc
from ._lazy import built_in, fma, make_lazy
from ._numerics import fitted
from ._tables import ERFCX, ERFINV_CENTRE, ERFINV_FAR_TAIL, ERFINV_TAIL

_ROOT_HALF = 0.5**0.5


def _exp_of_square(x: Any, scale: float) -> Any:
    """`exp(scale * x * x)` for a power of two. `exp` would magnify the square's rounding error."""
    square = x * x
    power = np.exp(scale * square)
    return power * (1 + scale * clrt.fma(x, x, -square)) if square < 1500 else power


def _erfcx_of_positive(x: Any) -> Any:
    return fitted(ERFCX, 1 - 8 / (x + 4)) / (x + 0.5)


def _ndtr(x: Any) -> Any:
    z = -x * _ROOT_HALF
    square = z * z
    # In the tail erfc magnifies the rounding of z, by as much as z**2 then exceeds x**2 / 2.
    excess = fma(z, z, -square) - fma(x, 0.5 * x, -square)
    return 0.5 * erfc(z) * (1 + np.where((x < -1) & (x > -40), excess, 0))


def _inverse(x: Any, complement: Any) -> Any:
    """erfinv(x). `complement` is `1 - x * x`, which the caller knows better in the tails."""
    w = -np.log(complement)
    if w < 6.25:
        return x * fitted(ERFINV_CENTRE, w)
    if w == np.inf:
        return x * w
    v = np.log(w)
    return x * np.sqrt(w) * (fitted(ERFINV_TAIL, v) if v < 3.2 else fitted(ERFINV_FAR_TAIL, v))


@ufunc
def erf(z: Any, /) -> Any:
    """The error function."""
    return clrt.erf(real(z, exact_type(z)))


@ufunc
def erfc(x: Any, /) -> Any:
    """`1 - erf(x)`, accurate in the tail."""
    return clrt.erfc(real(x, exact_type(x)))


@ufunc
def erfcx(x: Any, /) -> Any:
    """`exp(x**2) * erfc(x)`."""
    x = real(x, exact_type(x))
    positive = _erfcx_of_positive(abs(x))
    return 2 * _exp_of_square(x, 1.0) - positive if x <= 0 else positive


@ufunc
def erfinv(y: Any, /) -> Any:
    """The inverse of `erf`."""
    y = real(y, promoted_type(y))
    return _inverse(y, (1 - y) * (1 + y)) + 0  # SciPy gives no -0.0.


@ufunc
def erfcinv(y: Any, /) -> Any:
    """The inverse of `erfc`."""
    y = real(y, promoted_type(y))
    return -_inverse(y - 1, y * (2 - y))


@ufunc
def ndtr(x: Any, /) -> Any:
    """The standard normal distribution's cumulative probability."""
    return _ndtr(real(x, exact_type(x)))


@ufunc
def log_ndtr(x: Any, /) -> Any:
    """`log(ndtr(x))`, accurate in both tails."""
    x = real(x, exact_type(x))
    if x < -1:
        return np.log(0.5 * _erfcx_of_positive(-x * _ROOT_HALF)) - 0.5 * x * x
    tail = _ndtr(-x)
    return -tail if tail < 1e-20 else np.log1p(-tail)


@ufunc
def ndtri(p: Any, /) -> Any:
    """The inverse of `ndtr`."""
    p = real(p, promoted_type(p))
    return 2 * _ROOT_HALF * _inverse(2 * p - 1, 4 * p * (1 - p))


make_lazy(erf, built_in("erf"))
make_lazy(erfc, built_in("erfc"))
make_lazy(ndtr, _ndtr)
