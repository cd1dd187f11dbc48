"""The gamma function, its logarithm and its derivative."""

from typing import Any

import numpy as np

from pyker import clrt
from ._elementwise import exact_type, real, ufunc
from ._lazy import lgamma, make_lazy
from ._numerics import INF, NAN, ONE, ZERO, cos_pi, fitted, is_whole, parity, polynomial, sin_pi
from ._tables import DIGAMMA, DIGAMMA_ZERO, RGAMMA

#: From here on, Stirling's series has a double's precision.
STIRLING_FROM = 10
ROOT_TWO_PI = (2 * np.pi) ** 0.5
# B(2k), from k = 8 down to 1.
_BERNOULLI = -3617 / 510, 7 / 6, -691 / 2730, 5 / 66, -1 / 30, 1 / 42, -1 / 30, 1 / 6
_STIRLING = tuple(b / (n * (n - 1)) for b, n in zip(_BERNOULLI, range(16, 0, -2), strict=True))
_DIGAMMA_SERIES = tuple(b / n for b, n in zip(_BERNOULLI, range(16, 0, -2), strict=True))
# Products are taken up to here, so that the factorials which a double holds are exact.
_PRODUCTS_TO = 24


def stirling_error(x: Any) -> Any:
    """`gammaln(x)` less Stirling's formula."""
    inverse = 1 / x
    return inverse * polynomial(_STIRLING, inverse * inverse)


def gammaln_1p(x: Any) -> Any:
    """`gammaln(1 + x)`, for x from 0 to 1."""
    return -np.log1p(x * fitted(RGAMMA, x)) if x < 0.5 else clrt.lgamma(1 + x)


def gammaln_step(x: Any, step: Any) -> Any:
    """`gammaln(x + step) - gammaln(x)` for positive numbers, however small the step."""
    total = ZERO
    while x < STIRLING_FROM:
        total -= np.log1p(step / x)
        x += 1
    # The change in Stirling's error, by a divided difference.
    u, v = 1 / x, 1 / (x + step)
    value, slope = ZERO, ZERO
    for coefficient in _STIRLING:
        value, slope = value * v * v + coefficient, slope * u * u + value
    change = -step * u * v * (value + u * (u + v) * slope)
    return total + change + ((x - 0.5) * np.log1p(step / x) - step) + step * np.log(x + step)


def _by_products(x: Any) -> tuple[Any, Any]:
    """gamma(x) as a quotient, in `abs(x)` steps."""
    nearest = np.rint(x)
    offset = x - nearest
    above, below = ONE, 1 + offset * fitted(RGAMMA, offset)
    while nearest > 1:
        nearest -= 1
        above *= offset + nearest
    while nearest < 1:
        below *= offset + nearest
        nearest += 1
    return above, below


def moderate_gamma(x: Any) -> Any:
    """For x from 0 to 171. It is far less code than the whole function, and each call is inlined."""
    above, below = _by_products(x)
    return above / below


def _gamma_parts(x: Any) -> tuple[Any, Any, Any]:
    """gamma(x) is `first / below * second`. It is split since it and its reciprocal overflow apart."""
    size = abs(x)
    if size <= _PRODUCTS_TO:
        return (*_by_products(x), ONE)
    size = np.minimum(size, 200)  # Beyond it, all has overflowed.
    root = np.power(size, 0.5 * size - 0.25)
    rest = ROOT_TWO_PI * np.exp(stirling_error(size)) * (root * np.exp(-size))
    if x > 0:
        return rest, ONE, root
    return -np.pi / rest, size * sin_pi(-x), 1 / root


def _gamma(x: Any) -> Any:
    if x < 0 and is_whole(x):
        return NAN
    if x == 0:
        return 1 / x
    first, below, second = _gamma_parts(x)
    return first / below * second


def _rgamma(x: Any) -> Any:
    if x <= 0 and is_whole(x):
        return x if x == 0 else ZERO
    first, below, second = _gamma_parts(x)
    return below / first / second


def _gammaln(x: Any) -> Any:
    return np.where(np.isinf(x), x, np.where((x <= 0) & is_whole(x), INF, lgamma(x)))


def _digamma(x: Any) -> Any:
    if x == 0:
        return -1 / x
    total = ZERO
    if x < -0.5:
        if is_whole(x):
            return NAN
        total, x = -np.pi * cos_pi(x) / sin_pi(x), 1 - x
    if not x < STIRLING_FROM:
        square = 1 / (x * x)
        return total + (np.log(x) - 0.5 / x - square * polynomial(_DIGAMMA_SERIES, square))
    while x < 1:
        total -= 1 / x
        x += 1
    while x > 2:
        x -= 1
        total += 1 / x
    return total + (x - DIGAMMA_ZERO[0] - DIGAMMA_ZERO[1]) * fitted(DIGAMMA, x) / x


@ufunc
def gamma(z: Any, /) -> Any:
    """The gamma function."""
    return exact_type(z)(_gamma(real(z)))


@ufunc
def rgamma(z: Any, /) -> Any:
    """`1 / gamma(z)`, which is zero at the poles."""
    return exact_type(z)(_rgamma(real(z)))


@ufunc
def gammaln(x: Any, /) -> Any:
    """`log(abs(gamma(x)))`."""
    return exact_type(x)(_gammaln(real(x)))


@ufunc
def gammasgn(x: Any, /) -> Any:
    """The sign of `gamma(x)`."""
    wide = real(x)
    if wide >= 0:
        return exact_type(x)(np.copysign(ONE, wide))
    return exact_type(x)(parity(np.floor(wide)) if np.floor(wide) < wide else NAN)


@ufunc
def psi(z: Any, /) -> Any:
    """The digamma function, which is the derivative of `gammaln`."""
    return exact_type(z)(_digamma(real(z)))


make_lazy(gammaln, _gammaln, is_in_double=True)
