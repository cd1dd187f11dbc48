"""Bessel functions of any real order: their signs, limits and reflections."""

from typing import Any

import numpy as np

from ._bessel import y0_of, y1_of
from ._bessel_methods import bessel_i, bessel_j_and_y, bessel_k
from ._elementwise import promoted_type, real, ufunc
from ._gamma import ROOT_TWO_PI
from ._numerics import INF, NAN, ONE, ZERO, cos_pi, is_whole, parity, sin_pi

# Up to this order, a recurrence from orders 0 and 1 is the quickest way.
_SHORT_RECURRENCE = 200


def _times(factor: Any, value: Any) -> Any:
    """A term of a reflection, which is absent where its factor is zero."""
    return ZERO if factor == 0 else factor * value


def _size_at_zero(v: Any) -> Any:
    """Of J and I, which start alike."""
    return ONE if v == 0 else ZERO if v > 0 or is_whole(v) else INF


def _has_no_value(v: Any, x: Any) -> Any:
    """Of J and I, as SciPy has it."""
    return np.isnan(v) or not np.isfinite(x) or (x < 0 and not is_whole(v))


def _jv(v: Any, x: Any) -> Any:
    if _has_no_value(v, x):
        return NAN
    if np.isinf(v):
        return ZERO if x >= 0 else NAN
    if x == 0:
        return _size_at_zero(v) * parity(np.minimum(np.ceil(v), 0))
    j, y = bessel_j_and_y(abs(v), abs(x), v < 0 and not is_whole(v))
    value = _times(cos_pi(v), j) + _times(sin_pi(v), y) if v < 0 else j
    return parity(v) * value if x < 0 else value


def _yv(v: Any, x: Any) -> Any:
    if x == 0 and not np.isnan(v):
        return -INF * parity(np.minimum(np.floor(v + 0.5), 0))
    if not (np.isfinite(v) and 0 < x < INF):
        return NAN
    j, y = bessel_j_and_y(abs(v), x, True)
    return _times(cos_pi(v), y) - _times(sin_pi(v), j) if v < 0 else y


def _yn(n: Any, x: Any) -> Any:
    order = abs(n)
    if not order <= _SHORT_RECURRENCE:
        return -INF if order == INF and 0 <= x < INF else _yv(n, x)
    this, after, k = y0_of(x), y1_of(x), ONE
    while k <= order and this > -INF:
        this, after, k = after, 2 * k / abs(x) * after - this, k + 1
    return parity(n) * this if n < 0 else this


def _iv(v: Any, x: Any) -> Any:
    if _has_no_value(v, x):
        return NAN
    if x == 0 or np.isinf(v):
        return _size_at_zero(v)
    value = bessel_i(abs(v), abs(x))
    if v < 0 and not is_whole(v):
        value -= 2 / np.pi * sin_pi(v) * bessel_k(-v, x)
    return parity(v) * value if x < 0 else value


def _kv(v: Any, x: Any) -> Any:
    if x == 0:
        return INF
    if not (np.isfinite(v) and x > 0):
        return NAN
    return ZERO if x == INF else bessel_k(abs(v), x)


def _spherical_j(n: Any, x: Any) -> Any:
    if not n >= 0 or np.isnan(x):
        return NAN
    size = abs(x)
    if size == 0 or size == INF:
        value = ONE if n == 0 and size == 0 else ZERO
    elif n < size and n <= _SHORT_RECURRENCE:
        before, value, k = np.cos(size) / size, np.sin(size) / size, ZERO
        while k < n:
            before, value, k = value, (2 * k + 1) / size * value - before, k + 1
    else:
        value = 0.5 * ROOT_TWO_PI / np.sqrt(size) * bessel_j_and_y(n + 0.5, size, False)[0]
    return parity(n) * value if x < 0 else value


@ufunc
def jv(v: Any, z: Any, /) -> Any:
    """The Bessel function of the first kind, of order `v`."""
    return promoted_type(v, z)(_jv(real(v), real(z)))


@ufunc
def yv(v: Any, z: Any, /) -> Any:
    """The Bessel function of the second kind, of order `v`."""
    return promoted_type(v, z)(_yv(real(v), real(z)))


@ufunc
def yn(n: Any, x: Any, /) -> Any:
    """The Bessel function of the second kind, of a whole order. A fraction is dropped from `n`."""
    kind = promoted_type(n, x) if isinstance(n, (float, np.floating)) else np.float64
    return kind(_yn(np.trunc(real(n)), real(x)))


@ufunc
def iv(v: Any, z: Any, /) -> Any:
    """The modified Bessel function of the first kind, of order `v`."""
    return promoted_type(v, z)(_iv(real(v), real(z)))


@ufunc
def kv(v: Any, z: Any, /) -> Any:
    """The modified Bessel function of the second kind, of order `v`."""
    return promoted_type(v, z)(_kv(real(v), real(z)))


@ufunc
def _spherical_jn(n: Any, z: Any, /) -> Any:
    return _spherical_j(np.trunc(real(n)), real(z))


@ufunc
def _spherical_jn_derivative(n: Any, z: Any, /) -> Any:
    order, x = np.trunc(real(n)), real(z)
    if x == 0:
        return -ZERO if order == 0 else ONE / 3 if order == 1 else ZERO
    if not order >= 0:
        return NAN
    # A loop, so that the long function is inlined once.
    neighbour, own, k = ZERO, ZERO, order - 1
    for _ in range(2 if order > 0 else 1):
        neighbour, own, k = own, _spherical_j(abs(k), x), k + 1
    return -own if order == 0 else neighbour - (order + 1) * own / x


def spherical_jn(n: Any, z: Any, derivative: bool = False) -> Any:
    """The spherical Bessel function of the first kind, or its derivative."""
    return _spherical_jn_derivative(n, z) if derivative else _spherical_jn(n, z)
