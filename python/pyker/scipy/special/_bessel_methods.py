"""Bessel functions of any order from 0 up, at a positive and finite x.

Far from the origin they come from Debye's expansions. Near it, K of a fractional order comes from Temme's
methods, and the order is raised by recurrence. J and Y are the parts of a multiple of K at `-1j * x`.
"""

from typing import Any

import numpy as np

from pyker import clrt
from ._gamma import rgamma_of
from ._numerics import EPSILON, INF, NAN, ONE, ZERO, cos_pi, fitted, polynomial, sin_pi
from ._tables import DEBYE, RGAMMA

_DEBYE_FROM = 50
# The recurrence across the turning point takes up to 130 * cbrt(x) steps.
_LARGEST_TURNING_POINT = 1e12


def _debye_sum(square: Any, step: Any) -> Any:
    total = type(step)(0)
    for row in DEBYE:
        total = total * step + polynomial(row, square)
    return total


def _ascending_series(v: Any, x: Any, sign: int) -> Any:
    """I for a sign of 1, and J for -1."""
    term, total, quarter_square = ONE, ONE, sign * 0.25 * x * x
    for k in range(1, 100):
        term *= quarter_square / (k * (v + k))
        total += term
        if abs(term) <= EPSILON * abs(total):
            break
    if v > 170:
        return np.exp(v * np.log(0.5 * x) - clrt.lgamma(v + 1)) * total
    return np.power(x, v) * np.exp2(-v) * total * (rgamma_of(v) / v if v > EPSILON else ONE)


def _temme_series(mu: Any, z: Any) -> tuple[Any, Any]:
    """K(mu, z) and z K(mu + 1, z), for `abs(mu) <= 0.5` and `abs(z) <= 2`."""
    above, below = fitted(RGAMMA, mu), fitted(RGAMMA, -mu)
    plus, minus = 1 + mu * above, 1 - mu * below
    logarithm = np.log(2.0) - np.log(z)
    power = np.exp(mu * logarithm)
    odd = logarithm if abs(mu) < 1e-100 else np.sinh(mu * logarithm) / mu
    f = (0.5 * (plus + minus) * odd - 0.25 * (above + below) * (power + 1 / power)) / (plus * minus)
    p, q, weight = 0.5 * power / plus, 0.5 / power / minus, ONE
    first, second, quarter_square = f, p, 0.25 * (z * z).real
    for k in range(1, 14):
        inverse = 1 / (k * k - mu * mu)
        f = (k * f + p + q) * inverse
        p, q = p * ((k + mu) * inverse), q * ((k - mu) * inverse)
        weight *= quarter_square / k
        first, second = first + weight * f, second + weight * (p - k * f)
    return first, 2 * second


def _temme_recurrence(mu: Any, z: Any, reach: int) -> tuple[Any, Any]:
    """The same for `abs(z) > 2`, by Miller's method on confluent hypergeometric functions."""
    this, after, total = type(z)(1), type(z)(0), type(z)(1)
    for n in range(14 + int(reach / abs(z)), 0, -1):
        inverse = ONE / n
        scale = (n - 0.5 - mu) * (n - 0.5 + mu) * inverse * inverse
        this, after = (2 * (n + z) * this - (n + 1) * after) * inverse, scale * this
        total = scale * total + this
    first = np.sqrt(0.5 * np.pi / z) * np.exp(-z) * (this / total)
    return first, first * (z + mu + 0.5 - after / this)


def _debye_exponent(v: Any, x: Any, radius: Any) -> Any:
    return radius - v * np.arcsinh(v / x)


def bessel_i(v: Any, x: Any) -> Any:
    radius = np.hypot(v, x)
    if radius < _DEBYE_FROM:
        return _ascending_series(v, x, 1)
    root = np.exp(0.5 * _debye_exponent(v, x, radius))
    return root * _debye_sum((v / radius) ** 2, 1 / radius) * (2 * np.pi) ** -0.5 / np.sqrt(radius) * root


def bessel_k(v: Any, x: Any) -> Any:
    radius = np.hypot(v, x)
    if radius >= _DEBYE_FROM:
        root = np.exp(-0.5 * _debye_exponent(v, x, radius))
        return root * _debye_sum((v / radius) ** 2, -1 / radius) * np.sqrt(0.5 * np.pi / radius) * root
    steps = np.rint(v)
    mu = v - steps
    this, after = _temme_series(mu, x) if x <= 2 else _temme_recurrence(mu, x, 180)
    after /= x
    for k in range(1, int(steps) + 1):
        this, after = after, this + 2 * (mu + k) / x * after
    return this


def _debye_hankel(v: Any, x: Any) -> tuple[Any, Any]:
    """J and Y, well short of the turning point `v == x`."""
    leg = np.sqrt(x - v) * np.sqrt(x + v)
    # The phase is in three parts, of which the two large ones are reduced exactly.
    rest = v * (np.arctan2(v, leg) - v / (x + leg)) - 0.25 * np.pi
    wave = _unit(x) * _unit(rest) * _quarter_turns(v)
    value = wave * _debye_sum(-((v / leg) ** 2), np.complex128(complex(0, -1 / leg)))
    scale = (2 / np.pi) ** 0.5 / np.sqrt(leg)
    return scale * value.real, scale * value.imag


def _unit(angle: Any) -> Any:
    return np.complex128(complex(np.cos(angle), np.sin(angle)))


def _quarter_turns(v: Any) -> Any:
    """`(-1j)**v`"""
    return np.complex128(complex(cos_pi(0.5 * v), -sin_pi(0.5 * v)))


def _starting_pairs(v: Any, x: Any) -> tuple[Any, Any, Any, Any, Any]:
    """A number of steps down from v, then J and Y of that order and of the next."""
    if x >= _DEBYE_FROM:
        steps = np.maximum(np.ceil(v - x + 12.5 * np.cbrt(x)), 0)
        j, y, next_j, next_y = ZERO, ZERO, ZERO, ZERO
        for k in range(1 if steps > 0 else 0, -1, -1):
            next_j, next_y = j, y
            j, y = _debye_hankel(v - steps + k, x)
        return steps, j, y, next_j, next_y
    steps = np.rint(v)
    mu, z = v - steps, np.complex128(complex(0, -x))
    first, second = _temme_series(mu, z) if x <= 2 else _temme_recurrence(mu, z, 360)
    factor = -2j / np.pi * _quarter_turns(mu)
    first, second = factor * first, factor * second
    return steps, first.real, first.imag, second.real / x, second.imag / x


def bessel_j_and_y(v: Any, x: Any, wants_y: bool) -> tuple[Any, Any]:
    if v - x > 120 * np.cbrt(x) + 300:
        return ZERO, -INF
    if x > _LARGEST_TURNING_POINT and v - x > -12.5 * np.cbrt(x):
        return NAN, NAN
    is_near_zero = x * x <= 4 * v + 12
    j, y, next_y = ZERO, ZERO, ZERO
    if wants_y or not is_near_zero:
        steps, j, y, next_j, next_y = _starting_pairs(v, x)
        for k in range(int(steps) - 1, -1, -1):
            factor = 2 * (v - k) / x
            j, next_j = next_j, factor * next_j - j
            y, next_y = next_y, factor * next_y - y
            if y == -INF:
                break
    if is_near_zero:
        return _ascending_series(v, x, -1), y
    if v <= x:
        return j, y
    # Past the turning point the recurrence is unstable for J, which comes from the Wronskian instead.
    ratio = ZERO
    for k in range(12 + int(9 * np.cbrt(x)), 0, -1):
        ratio = x / (2 * (v + k) - x * ratio)
    return (2 / (np.pi * x) / (ratio * y - next_y) if y > -INF else ZERO), y
