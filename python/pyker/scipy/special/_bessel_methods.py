"""Bessel functions of any order from 0 up, at a positive and finite x.

Far from the origin they come from Debye's expansions. Near it, K of a fractional order comes from Temme's
methods, and the order is raised by recurrence. J and Y are the parts of a multiple of K at `-1j * x`.
"""

from typing import Any

import numpy as np

from pyker import clrt
from ._gamma import ROOT_TWO_PI, moderate_gamma
from ._numerics import EPSILON, INF, NAN, ONE, ZERO, fitted, polynomial
from ._tables import DEBYE, RGAMMA

_DEBYE_FROM = 50
# The recurrence across the turning point takes up to 130 * cbrt(x) steps.
_LARGEST_TURNING_POINT = 1e12


def _complex(real: Any, imaginary: Any) -> Any:
    return np.complex128(complex(real, imaginary))


def _unit(angle: Any) -> Any:
    return _complex(np.cos(angle), np.sin(angle))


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
    return np.power(x, v) * np.exp2(-v) * total / (moderate_gamma(v) * v if v > EPSILON else ONE)


def _temme_series(mu: Any, x: Any, turn: Any) -> tuple[Any, Any]:
    """K(mu, z) and z K(mu + 1, z), for `abs(mu) <= 0.5` and `x <= 2`.

    z is x if `turn` is None. Otherwise it is `-1j * x`, and `turn` is `1j**mu`.
    """
    above, below = fitted(RGAMMA, mu), fitted(RGAMMA, -mu)
    plus, minus = 1 + mu * above, 1 - mu * below
    logarithm = np.log(2.0) - np.log(x)
    power, is_zero = np.exp(mu * logarithm), abs(mu) < 1e-100
    inverse, odd = 1 / power, logarithm if is_zero else np.sinh(mu * logarithm) / mu
    if turn is not None:
        odd = _complex(odd * turn.real, 0.25 * (power + inverse) * (np.pi if is_zero else 2 * turn.imag / mu))
        power, inverse = power * turn, inverse * np.conj(turn)
    f = (0.5 * (plus + minus) * odd - 0.25 * (above + below) * (power + inverse)) * (1 / (plus * minus))
    p, q, weight = 0.5 / plus * power, 0.5 / minus * inverse, ONE
    first, second, quarter_square = f, p, (0.25 if turn is None else -0.25) * x * x
    for k in range(1, 14):
        scale = 1 / (k * k - mu * mu)
        f = (k * f + p + q) * scale
        p, q = p * ((k + mu) * scale), q * ((k - mu) * scale)
        weight *= quarter_square / k
        first, second = first + weight * f, second + weight * (p - k * f)
    return first, 2 * second


def _temme_recurrence(mu: Any, z: Any, length: Any, leading_term: Any) -> tuple[Any, Any]:
    """The same for `abs(z) > 2`, by Miller's method. The leading term is `sqrt(pi / (2 z)) exp(-z)`."""
    this, after, total = type(z)(1), type(z)(0), type(z)(1)
    n = 14 + np.floor(length)
    while n > 0:
        inverse = 1 / n
        scale = (n - 0.5 - mu) * (n - 0.5 + mu) * inverse * inverse
        this, after = (2 * (n + z) * this - (n + 1) * after) * inverse, scale * this
        total = scale * total + this
        n -= 1
    factor = leading_term * np.conj(total) * (1 / (total * np.conj(total)).real)
    return factor * this, factor * ((z + mu + 0.5) * this - after)


def _debye_exponent(v: Any, x: Any, radius: Any) -> Any:
    return radius - v * np.arcsinh(v / x)


def bessel_i(v: Any, x: Any) -> Any:
    radius = np.hypot(v, x)
    if radius < _DEBYE_FROM:
        return _ascending_series(v, x, 1)
    root = np.exp(0.5 * _debye_exponent(v, x, radius))
    return root * _debye_sum(np.square(v / radius), 1 / radius) / (ROOT_TWO_PI * np.sqrt(radius)) * root


def bessel_k(v: Any, x: Any) -> Any:
    radius = np.hypot(v, x)
    if radius >= _DEBYE_FROM:
        root = np.exp(-0.5 * _debye_exponent(v, x, radius))
        return root * _debye_sum(np.square(v / radius), -1 / radius) * np.sqrt(0.5 * np.pi / radius) * root
    order = v - np.rint(v)
    if x <= 2:
        this, after = _temme_series(order, x, None)
    else:
        this, after = _temme_recurrence(order, x, 180 / x, np.sqrt(0.5 * np.pi / x) * np.exp(-x))
    after /= x
    while order < v - 0.5:
        order += 1
        this, after = after, this + 2 * order / x * after
    return this


def _debye_hankel(v: Any, x: Any, wave: Any) -> tuple[Any, Any]:
    """J and Y, well short of the turning point `v == x`. `wave` is `exp(1j * x)`."""
    leg = np.sqrt(x - v) * np.sqrt(x + v)
    # The two large parts of the phase, x and v quarter turns, are reduced exactly.
    quarter_turns = v - 4 * np.rint(0.25 * v) + 0.5
    shift = _unit(v * (np.arctan(v / leg) - v / (x + leg)) - 0.5 * np.pi * quarter_turns)
    value = wave * shift * _debye_sum(-np.square(v / leg), _complex(0, -1 / leg))
    scale = 2 / (ROOT_TWO_PI * np.sqrt(leg))
    return scale * value.real, scale * value.imag


def _starting_pairs(v: Any, x: Any) -> tuple[Any, Any, Any, Any, Any]:
    """A number of steps down from v, then J and Y of that order and of the next."""
    wave = _unit(x)
    if x >= _DEBYE_FROM:
        steps = np.maximum(np.ceil(v - x + 12.5 * np.cbrt(x)), 0)
        j, y, next_j, next_y = ZERO, ZERO, ZERO, ZERO
        for k in range(1 if steps > 0 else 0, -1, -1):
            next_j, next_y = j, y
            j, y = _debye_hankel(v - steps + k, x, wave)
        return steps, j, y, next_j, next_y
    steps = np.rint(v)
    mu = v - steps
    turn = _unit(0.5 * np.pi * mu)
    if x <= 2:
        first, second = _temme_series(mu, x, turn)
    else:
        leading_term = np.sqrt(0.25 * np.pi / x) * (1 + 1j) * wave
        first, second = _temme_recurrence(mu, _complex(0, -x), 360 / x, leading_term)
    factor = _complex(0, -2 / np.pi) * np.conj(turn)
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
        while steps > 0 and y > -INF:
            steps -= 1
            factor = 2 * (v - steps) / x
            j, next_j = next_j, factor * next_j - j
            y, next_y = next_y, factor * next_y - y
    if is_near_zero:
        return _ascending_series(v, x, -1), y
    if v <= x:
        return j, y
    # Past the turning point the recurrence is unstable for J, which comes from the Wronskian instead.
    ratio, k = ZERO, 12 + np.floor(9 * np.cbrt(x))
    while k > 0:
        ratio, k = x / (2 * (v + k) - x * ratio), k - 1
    return (2 / (np.pi * x) / (ratio * y - next_y) if y > -INF else ZERO), y
