"""Bessel functions of orders 0 and 1: a polynomial in `x**2` near zero, and one in `1 / x` beyond."""

from typing import Any

import numpy as np

from . import _tables as tables
from ._elementwise import exact_type, real, ufunc
from ._numerics import INF, fitted

_TWO_OVER_PI, _ROOT_OVER_PI = 2 / np.pi, np.pi**-0.5


def _waves(p_fit: tables.Fit, q_fit: tables.Fit, x: Any) -> tuple[Any, Any]:
    """Hankel's form, with the phase `x - pi / 4`. The angle is never shifted, since that would round it."""
    v = 1 / x
    p, q, scale = fitted(p_fit, v), v * fitted(q_fit, v), _ROOT_OVER_PI / np.sqrt(x)
    sine, cosine = np.sin(x), np.cos(x)
    plus, minus = sine + cosine, sine - cosine
    return scale * (p * plus - q * minus), scale * (p * minus + q * plus)


def _j0_near(x: Any) -> Any:
    return 1 + x * x * fitted(tables.J0, x * x)


def _j1_near(x: Any) -> Any:
    return x * (0.5 + x * x * fitted(tables.J1, x * x))


def _i0_near(x: Any) -> Any:
    return 1 + x * x * fitted(tables.I0, x * x)


def _i1_near(x: Any) -> Any:
    return x * (0.5 + x * x * fitted(tables.I1, x * x))


def _k0_near(x: Any) -> Any:
    return fitted(tables.K0, x * x) - np.log(0.5 * x) * _i0_near(x)


def _k1_near(x: Any) -> Any:
    return INF if 0.5 * x == 0 else 1 / x + np.log(0.5 * x) * _i1_near(x) + x * fitted(tables.K1, x * x)


def _tail(fit: tables.Fit, x: Any) -> Any:
    return fitted(fit, 1 / x) / np.sqrt(x)


def y0_of(x: Any) -> Any:
    if x <= 4:
        return _TWO_OVER_PI * np.log(x) * _j0_near(x) + fitted(tables.Y0, x * x)
    return _waves(tables.P0, tables.Q0, x)[1]


def y1_of(x: Any) -> Any:
    if x == 0:
        return -INF
    if x <= 4:
        return _TWO_OVER_PI * (np.log(x) * _j1_near(x) - 1 / x) + x * fitted(tables.Y1, x * x)
    return -_waves(tables.P1, tables.Q1, x)[0]


@ufunc
def j0(x: Any, /) -> Any:
    """The Bessel function of the first kind, of order 0."""
    t = abs(real(x))
    return exact_type(x)(_j0_near(t) if t <= 4 else _waves(tables.P0, tables.Q0, t)[0])


@ufunc
def j1(x: Any, /) -> Any:
    """The Bessel function of the first kind, of order 1."""
    t = real(x)
    return exact_type(x)(_j1_near(t) if abs(t) <= 4 else np.sign(t) * _waves(tables.P1, tables.Q1, abs(t))[1])


@ufunc
def y0(x: Any, /) -> Any:
    """The Bessel function of the second kind, of order 0."""
    return exact_type(x)(y0_of(real(x)))


@ufunc
def y1(x: Any, /) -> Any:
    """The Bessel function of the second kind, of order 1."""
    return exact_type(x)(y1_of(real(x)))


@ufunc
def i0(x: Any, /) -> Any:
    """The modified Bessel function of the first kind, of order 0."""
    t = abs(real(x))
    return exact_type(x)(_i0_near(t) if t <= 8 else np.exp(t) * _tail(tables.I0_TAIL, t))


@ufunc
def i1(x: Any, /) -> Any:
    """The modified Bessel function of the first kind, of order 1."""
    t = abs(real(x))
    return exact_type(x)(np.sign(real(x)) * (_i1_near(t) if t <= 8 else np.exp(t) * _tail(tables.I1_TAIL, t)))


@ufunc
def i0e(x: Any, /) -> Any:
    """`exp(-abs(x)) * i0(x)`."""
    t = abs(real(x))
    return exact_type(x)(np.exp(-t) * _i0_near(t) if t <= 8 else _tail(tables.I0_TAIL, t))


@ufunc
def i1e(x: Any, /) -> Any:
    """`exp(-abs(x)) * i1(x)`."""
    t = abs(real(x))
    return exact_type(x)(
        np.sign(real(x)) * (np.exp(-t) * _i1_near(t) if t <= 8 else _tail(tables.I1_TAIL, t))
    )


@ufunc
def k0(x: Any, /) -> Any:
    """The modified Bessel function of the second kind, of order 0."""
    t = real(x)
    return exact_type(x)(_k0_near(t) if t <= 2 else np.exp(-t) * _tail(tables.K0_TAIL, t))


@ufunc
def k1(x: Any, /) -> Any:
    """The modified Bessel function of the second kind, of order 1."""
    t = real(x)
    return exact_type(x)(_k1_near(t) if t <= 2 else np.exp(-t) * _tail(tables.K1_TAIL, t))


@ufunc
def k0e(x: Any, /) -> Any:
    """`exp(x) * k0(x)`."""
    t = real(x)
    return exact_type(x)(np.exp(t) * _k0_near(t) if t <= 2 else _tail(tables.K0_TAIL, t))


@ufunc
def k1e(x: Any, /) -> Any:
    """`exp(x) * k1(x)`."""
    t = real(x)
    return exact_type(x)(np.exp(t) * _k1_near(t) if t <= 2 else _tail(tables.K1_TAIL, t))
