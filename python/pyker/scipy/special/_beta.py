"""The beta function, complete and incomplete."""

from typing import Any

import numpy as np

from pyker import clrt
from ._elementwise import exact_type, promoted_type, real, ufunc
from ._gamma import ROOT_TWO_PI, STIRLING_FROM, gammaln_1p, gammaln_step, moderate_gamma, stirling_error
from ._numerics import EPSILON, INF, NAN, ONE, ZERO, deviance, is_whole, parity, sin_pi

# Where both parameters are larger, the continued fraction is long and the saddle point is accurate.
_SADDLE_POINT_FROM = 1e8
_MOST_TERMS = 20_000  # The fraction takes under 5,000 below that.


def _stirling_errors(a: Any, b: Any) -> Any:
    return stirling_error(a) + stirling_error(b) - stirling_error(a + b)


def _log_beta(a: Any, b: Any) -> Any:
    """For positive numbers."""
    small, large = np.minimum(a, b), np.maximum(a, b)
    if large == INF:
        return -INF if small < INF else NAN
    if small >= STIRLING_FROM:
        powers = (small - 0.5) * np.log1p(large / small) + large * np.log1p(small / large)
        return np.log(ROOT_TWO_PI / np.sqrt(large)) + _stirling_errors(a, b) - powers
    return ZERO - np.log(large) if small == 1 else clrt.lgamma(small) - gammaln_step(large, small)


def _beta(a: Any, b: Any) -> Any:
    """For positive numbers."""
    small, large = np.minimum(a, b), np.maximum(a, b)
    if a + b < 40 and small > 1e-300:
        return moderate_gamma(large) / moderate_gamma(a + b) * moderate_gamma(small)
    return np.exp(_log_beta(a, b))


def _reflected(a: Any, b: Any) -> tuple[Any, Any, Any, bool]:
    """A factor and positive p and q. beta(a, b) is the factor times beta(p, q), or over it if told so."""
    if a > 0 and b > 0:
        return ONE, a, b, False
    if not (a <= 0 and is_whole(a)) and (b < a or (b <= 0 and is_whole(b))):
        a, b = b, a
    rest = 1 - a - b
    if a <= 0 and is_whole(a):  # A pole, unless gamma(a + b) has one too.
        if not (is_whole(b) and rest > 0 and np.isfinite(rest)):
            return INF, ONE, ONE, False
        return (parity(b), rest, b, False) if b > 0 else (parity(b) * INF, ONE, ONE, False)
    if np.isnan(rest):
        return NAN, ONE, ONE, False
    if b == INF:
        return parity(np.floor(a)) * INF, ONE, ONE, False
    sine, sine_of_sum = sin_pi(a), sin_pi(a + b)
    if a + b > 0:
        return np.pi / (sine * b), 1 - a, a + b, True
    if b > 0:
        return sine_of_sum / sine, rest, b, False
    return np.pi * sine_of_sum / sine / sin_pi(b) / rest, 1 - a, 1 - b, True


def _fraction(a: Any, b: Any, x: Any, y: Any, shortfall: Any) -> Any:
    """The even part of the continued fraction. Its reciprocal is summed by its convergents' differences."""
    term, total, ratio = ZERO, (shortfall + 1) / (a + 1), ZERO
    for m in range(1, _MOST_TERMS):
        below = a + (2 * m - 1)
        shared = m * ((b - m) * x / below)
        # The first numerator has lost the factor a, as has the term before it.
        numerator = shared * ((a + b + (m - 1)) * x) * ((a + (m - 1) if m > 1 else ONE) / below)
        denominator = m + shared + (a + m) / (below + 2) * (shortfall + 1 + m * (1 + y))
        coupling = numerator * ratio
        ratio = 1 / (denominator + coupling)
        term = ratio * (numerator if m == 1 else -coupling * term)
        total += term
        if not abs(term) > EPSILON * total:
            break
    return 1 / total


def _complement_series(a: Any, b: Any, x: Any, log_x: Any) -> Any:
    """`1 - betainc(a, b, x)`, for a below 1 and a small x."""
    power, total = ONE, ZERO
    for n in range(1, _MOST_TERMS):
        power *= (n - b) * x / n
        total += power / (a + n)
        if not abs(power) > EPSILON * abs(total):
            break
    exponent = a * log_x - gammaln_1p(a) + gammaln_step(b, a)
    return -np.expm1(exponent) - np.exp(exponent) * a * total


def _saddle_point(a: Any, b: Any, shortfall: Any, exponent: Any) -> Any:
    """Lugannani and Rice's formula."""
    p, q = a / (a + b), b / (a + b)
    w, spread = np.copysign(np.sqrt(2 * exponent), -shortfall), np.sqrt(a * q)
    if abs(w) > 0.1:
        correction = 1 / w + spread / shortfall
    else:
        correction = ((q - p) / 3 + (1 - p * q) / 12 * shortfall / (a * q)) / spread
    return 0.5 * clrt.erfc(-w / np.sqrt(2.0)) + np.exp(-exponent) / ROOT_TWO_PI * correction


def _incomplete_beta(a: Any, b: Any, x: Any) -> Any:
    if not (a >= 0 and b >= 0 and 0 <= x <= 1) or (a == b and (a == 0 or a == INF)):
        return NAN
    if x == 0 or x == 1:
        return abs(x)
    if a == 0 or b == INF:
        return ONE
    if b == 0 or a == INF:
        return ZERO
    small, large, total, y = np.minimum(a, b), np.maximum(a, b), a + b, 1 - x
    # a - (a + b) x, with the sum's rounding error put back.
    shortfall = clrt.fma(-total, x, a) - (small - (total - large)) * x
    log_x, log_y = np.log(x), np.log1p(-x)
    if small >= STIRLING_FROM:
        exponent = deviance(a, total * x, -shortfall) + deviance(b, total * y, shortfall)
        if small > _SADDLE_POINT_FROM:
            return _saddle_point(a, b, shortfall, exponent)
        log_power = np.log(np.sqrt(a / total * b) / ROOT_TWO_PI) - exponent - _stirling_errors(a, b)
    else:
        log_power = a * log_x + b * log_y - _log_beta(a, b)
    is_mirrored = shortfall < 2 * x - 1
    if is_mirrored:
        a, b, x, y, shortfall = b, a, y, x, -shortfall
        if a < 1:
            return np.minimum(_complement_series(a, b, x, log_y), 1)
    power = np.exp(log_power - np.log(a))
    part = np.minimum(power * _fraction(a, b, x, y, shortfall), 1) if power > 0 else ZERO
    return 1 - part if is_mirrored else part


@ufunc
def beta(a: Any, b: Any, /) -> Any:
    """The beta function."""
    factor, p, q, divides = _reflected(real(a), real(b))
    value = _beta(p, q)
    return exact_type(a, b)(ZERO if factor == 0 else factor / value if divides else factor * value)


@ufunc
def betaln(a: Any, b: Any, /) -> Any:
    """`log(abs(beta(a, b)))`."""
    factor, p, q, divides = _reflected(real(a), real(b))
    value = _log_beta(p, q)
    return exact_type(a, b)(np.log(abs(factor)) + (-value if divides else value))


@ufunc
def betainc(a: Any, b: Any, x: Any, /) -> Any:
    """The regularised incomplete beta function."""
    return promoted_type(a, b, x)(_incomplete_beta(real(a), real(b), real(x)))
