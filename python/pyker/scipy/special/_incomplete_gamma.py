"""The regularised incomplete gamma functions, P and Q. The smaller is never found by subtraction."""

from typing import Any

import numpy as np

from pyker import clrt
from ._elementwise import exact_type, real, ufunc
from ._gamma import ROOT_TWO_PI, STIRLING_FROM, gammaln_1p, moderate_gamma, stirling_error
from ._numerics import EPSILON, INF, NAN, ONE, ZERO, deviance, polynomial
from ._tables import INCOMPLETE_GAMMA

_MOST_TERMS = 300  # Each series and fraction needs under half of this where it is used.


def _poisson_term(a: Any, x: Any) -> Any:
    """`x**a * exp(-x) / gamma(a + 1)`"""
    if a >= STIRLING_FROM:
        return np.exp(-deviance(a, x, x - a) - stirling_error(a)) / (ROOT_TWO_PI * np.sqrt(a))
    if x > 1000:
        return ZERO
    root = np.exp(-0.5 * x)
    return np.power(x, a) * root / moderate_gamma(a + 1) * root


def _lower_series(a: Any, x: Any) -> Any:
    term, total = ONE, ONE
    for n in range(1, _MOST_TERMS):
        term *= x / (a + n)
        total += term
        if term <= EPSILON * total:
            break
    return total


def _upper_fraction(a: Any, x: Any) -> Any:
    """Legendre's continued fraction, summed as the series of its convergents' differences."""
    denominator = x - a + 1
    ratio = 1 / denominator
    term, total = ratio, ratio
    for n in range(1, _MOST_TERMS):
        denominator += 2
        coupling = n * (a - n) * ratio
        ratio = 1 / (denominator + coupling)
        term *= -coupling * ratio
        total += term
        if abs(term) <= EPSILON * total:
            break
    return total


def _upper_near_zero(a: Any, x: Any) -> Any:
    """For a and x up to about 1, where P may be next to 1."""
    power, total = ONE, ZERO
    for n in range(1, 22):
        power *= -x / n
        total += power / (a + n)
    exponent = a * np.log(x) - gammaln_1p(a)
    return -np.expm1(exponent) - np.exp(exponent) * a * total


def _uniform_expansion(a: Any, x: Any, is_upper: bool) -> Any:
    """Temme's, for a large a with x near it."""
    exponent = deviance(a, x, x - a)
    z = np.copysign(np.sqrt(exponent), x - a)
    eta, total = z * np.sqrt(2 / a), ZERO
    for row in INCOMPLETE_GAMMA:
        total = total / a + polynomial(row, eta)
    rest = np.exp(-exponent) * total / (ROOT_TWO_PI * np.sqrt(a))
    return 0.5 * clrt.erfc(z) + rest if is_upper else 0.5 * clrt.erfc(-z) - rest


def _incomplete_gamma(a: Any, x: Any, is_upper: bool) -> Any:
    if not (a >= 0 and x >= 0) or (a == x and (a == 0 or a == INF)):
        return NAN
    if a == 0 or x == INF:
        return ZERO if is_upper else ONE
    if x == 0 or a == INF:
        return ONE if is_upper else ZERO
    if a >= 100 and abs(x - a) <= 0.3 * a:
        return _uniform_expansion(a, x, is_upper)
    if is_upper and a < 1 and x < 1.1:
        return _upper_near_zero(a, x)
    term = _poisson_term(a, x)
    if x < a or x < 1.1:
        lower = np.minimum(term * _lower_series(a, x), 1)
        return 1 - lower if is_upper else lower
    upper = a * term * _upper_fraction(a, x) if term > 0 else ZERO
    return upper if is_upper else 1 - upper


@ufunc
def gammainc(a: Any, x: Any, /) -> Any:
    """The regularised lower incomplete gamma function."""
    return exact_type(a, x)(_incomplete_gamma(real(a), real(x), False))


@ufunc
def gammaincc(a: Any, x: Any, /) -> Any:
    """`1 - gammainc(a, x)`, accurate in the tail."""
    return exact_type(a, x)(_incomplete_gamma(real(a), real(x), True))
