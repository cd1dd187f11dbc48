"""Short formulas of logarithms and exponentials. None has a branch, so each serves lazy arrays too."""

from typing import Any

import numpy as np

from ._elementwise import exact_type, real, ufunc
from ._lazy import make_lazy


def _expit(x: Any) -> Any:
    return 1 / (1 + np.exp(-x))


def _log_expit(x: Any) -> Any:
    return -(np.maximum(-x, 0) + np.log1p(np.exp(-abs(x))))


def _logit(x: Any) -> Any:
    # The logarithm of the odds that are over 1, which is exact about one half.
    smaller = np.minimum(x, 1 - x)
    is_tail = abs(smaller) < 1e-20  # There the odds may overflow.
    size = np.where(is_tail, -np.log(smaller), np.log1p((1 - 2 * smaller) / smaller))
    return np.copysign(np.where(smaller < 0, np.nan, size), x - 0.5)


def _xlogy(x: Any, y: Any) -> Any:
    return np.where((x == 0) & (y == y), 0, x * np.log(y))


def _xlog1py(x: Any, y: Any) -> Any:
    return np.where((x == 0) & (y == y), 0, x * np.log1p(y))


@ufunc
def expit(x: Any, /) -> Any:
    """The logistic function, `1 / (1 + exp(-x))`."""
    return _expit(real(x, exact_type(x)))


@ufunc
def log_expit(x: Any, /) -> Any:
    """`log(expit(x))`, accurate in both tails."""
    return _log_expit(real(x, exact_type(x)))


@ufunc
def logit(x: Any, /) -> Any:
    """`log(x / (1 - x))`, the inverse of `expit`."""
    return _logit(real(x, exact_type(x)))


@ufunc
def xlogy(x: Any, y: Any, /) -> Any:
    """`x * log(y)`, but 0 where `x` is 0 and `y` is no NaN."""
    kind = exact_type(x, y)
    return kind(_xlogy(real(x, kind), real(y, kind)))


@ufunc
def xlog1py(x: Any, y: Any, /) -> Any:
    """`x * log1p(y)`, but 0 where `x` is 0 and `y` is no NaN."""
    kind = exact_type(x, y)
    return kind(_xlog1py(real(x, kind), real(y, kind)))


make_lazy(expit, _expit)
make_lazy(log_expit, _log_expit)
make_lazy(logit, _logit)
make_lazy(xlogy, _xlogy)
make_lazy(xlog1py, _xlog1py)
