"""What several families of functions share. Each piece takes and gives NumPy's numbers, so none raises."""

from typing import Any

import numpy as np

from pyker import clrt
from ._tables import Fit

NAN, INF, ZERO, ONE = np.float64(np.nan), np.float64(np.inf), np.float64(0), np.float64(1)
EPSILON = 2.0**-53
_ATANH = tuple(1 / odd for odd in range(35, 1, -2))


def polynomial(coefficients: tuple[float, ...], x: Any) -> Any:
    total = type(x)(coefficients[0])
    for coefficient in coefficients[1:]:
        total = clrt.fma(total, x, coefficient)
    return total


def fitted(fit: Fit, v: Any) -> Any:
    return polynomial(fit[1], v - fit[0])


def is_whole(x: Any) -> Any:
    return np.floor(x) == x


def parity(n: Any) -> Any:
    """(-1)**n, for a whole float."""
    return ONE if is_whole(n / 2) else -ONE


def sin_pi(x: Any) -> Any:
    """Exactly zero at the integers."""
    nearest = np.rint(x)
    return parity(nearest) * np.sin(np.pi * (x - nearest))


def cos_pi(x: Any) -> Any:
    """Exactly zero half way between the integers."""
    nearest = np.rint(x)
    return parity(nearest) * np.sin(np.pi * (0.5 - abs(x - nearest)))


def deviance(n: Any, m: Any, excess: Any) -> Any:
    """`m - n - n * log(m / n)`, which cancels near `m == n`. `excess` is `m - n`, to full precision."""
    ratio = excess / n
    if abs(ratio) > 0.5:
        return INF if ratio == INF else excess - n * np.log(m / n)
    s = ratio / (2 + ratio)
    return n * s * (ratio - 2 * s * s * polynomial(_ATANH, s * s))
