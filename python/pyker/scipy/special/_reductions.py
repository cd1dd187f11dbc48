"""Sums of exponentials along axes. They use only what NumPy, device arrays and kernels all have."""

from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray


def _as_real(values: Any) -> Any:
    array: Any = values if isinstance(values, (ndarray, np.ndarray)) else np.asarray(values)
    if np.issubdtype(array.dtype, np.complexfloating):
        raise TypeError("pyker.scipy.special takes no complex numbers")
    return array


def _as_floats(values: Any) -> Any:
    array = _as_real(values)
    return array if np.issubdtype(array.dtype, np.floating) else array.astype(np.float64)


def _log(x: Any) -> Any:
    """For x from 0 up, with no warning from NumPy."""
    return np.where(x == 0, -np.inf, np.log(np.where(x == 0, 1, x)))


def _sum_below(top: Any, a: Any, b: Any, axis: Any) -> Any:
    """The sum of `b * exp(a - top)` without the largest terms, whose 1 would round the others away."""
    is_finite = np.isfinite(top)
    return np.sum(
        b * np.exp(np.where((a < top) & is_finite, a, -np.inf) - np.where(is_finite, top, 0)),
        axis=axis,
        keepdims=True,
    )


def _plain(a: Any, axis: Any) -> Any:
    top = np.max(a, axis=axis, keepdims=True, initial=-np.inf)
    ties = np.maximum(np.sum(a == top, axis=axis, keepdims=True) - 1, 0)
    return top + np.log1p(_sum_below(top, a, 1, axis) + ties.astype(a.dtype))


def _weighted(exponents: Any, b: Any, axis: Any) -> tuple[Any, Any]:
    """The logarithm of the sum's size, and its sign."""
    a = np.where(b == 0, -np.inf, exponents.astype(b.dtype))
    top = np.max(a, axis=axis, keepdims=True, initial=-np.inf)
    scale = np.where(np.isfinite(top), 1, np.maximum(top, 0))
    lead = np.sum(b * np.where((a == top) | np.isnan(top), scale, 0), axis=axis, keepdims=True)
    rest = _sum_below(top, a, b, axis)
    leads = abs(rest) < 0.5 * abs(lead)
    ratio = np.where(leads, rest, 0) / np.where(leads, lead, 1)
    return top + (_log(abs(np.where(leads, lead, lead + rest))) + np.log1p(ratio)), np.sign(lead + rest)


def _squeezed(result: Any, axis: Any, keepdims: bool) -> Any:
    """Each axis that is summed has one element."""
    return result if keepdims else np.sum(result, axis=axis)


def logsumexp(
    a: Any, axis: Any = None, b: Any = None, keepdims: bool = False, return_sign: bool = False
) -> Any:
    """`log(sum(b * exp(a)))` along `axis`, with no overflow.

    A negative sum gives NaN. With `return_sign`, the result is the logarithm of the sum's size and its sign.
    """
    given = _as_floats(a)
    values = given[None] if given.ndim == 0 else given
    if b is None and not return_sign:
        return _squeezed(_plain(values, axis), axis, keepdims)
    weights = 1 if b is None else b if isinstance(b, (int, float)) else _as_real(b)
    result, sign = _weighted(values, weights * values.dtype.type(1), axis)
    if return_sign:
        return _squeezed(result, axis, keepdims), _squeezed(sign, axis, keepdims)
    return _squeezed(np.where(sign < 0, np.nan, result), axis, keepdims)


def softmax(x: Any, axis: Any = None) -> Any:
    """`exp(x) / sum(exp(x))` along `axis`, with no overflow."""
    values = _as_floats(x)
    powers = np.exp(values - np.max(values, axis=axis, keepdims=True))
    return powers / np.sum(powers, axis=axis, keepdims=True)


def log_softmax(x: Any, axis: Any = None) -> Any:
    """`log(softmax(x))`, accurate where that would underflow."""
    values = _as_floats(x)
    top = np.max(values, axis=axis, keepdims=True)
    shifted = values - np.where(np.isfinite(top), top, 0)
    return shifted - _log(np.sum(np.exp(shifted), axis=axis, keepdims=True))
