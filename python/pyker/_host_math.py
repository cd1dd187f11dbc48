"""OpenCL's maths functions on the host: NaN and infinity where Python's `math` would raise."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np


def _result_class(arguments: tuple[Any, ...]) -> Callable[[Any], Any]:
    if not any(isinstance(argument, np.generic) for argument in arguments):
        return float
    return np.float32 if np.result_type(*arguments) == np.float32 else np.float64


def typed(name: str, on_doubles: Callable[..., Any], count: int = 1) -> Callable[..., Any]:
    """`on_doubles` as the function `clrt.name` of `count` numbers, whose types decide the result's."""

    def function(*arguments: Any) -> Any:
        if len(arguments) != count:
            raise TypeError(f"{name}() takes {count} argument{'s' * (count > 1)}, not {len(arguments)}")
        for argument in arguments:
            if not isinstance(argument, int | float | np.integer | np.floating | np.bool_):
                raise TypeError(f"{name}() takes numbers, not {type(argument).__name__}")
        result = _result_class(arguments)
        with np.errstate(all="ignore"):
            doubles = [float(result(argument)) for argument in arguments]
            return result(
                _fma_to_odd(*doubles) if on_doubles is fma and result is np.float32 else on_doubles(*doubles)
            )

    function.__name__ = function.__qualname__ = name
    function.__module__ = "pyker.clrt"
    function.__doc__ = f"OpenCL's {name}."
    return function


def fma(a: float, b: float, c: float) -> float:
    if not (math.isfinite(a) and math.isfinite(b)) or a == 0 or b == 0:
        return a * b + c
    if not math.isfinite(c):
        return c
    (a_top, a_bottom), (b_top, b_bottom), (c_top, c_bottom) = (x.as_integer_ratio() for x in (a, b, c))
    top = a_top * b_top * c_bottom + c_top * a_bottom * b_bottom
    try:
        return top / (a_bottom * b_bottom * c_bottom)  # Python rounds a quotient of ints once.
    except OverflowError:
        return math.inf if top > 0 else -math.inf


def _fma_to_odd(a: float, b: float, c: float) -> float:
    """For float32 values. An inexact result is made odd, so that rounding it again to float32 is right."""
    total = a * b + c  # The product is exact.
    if not math.isfinite(total):
        return total
    error = math.fsum((a * b, c, -total))
    is_even = total / math.ulp(total) % 2 == 0
    return math.nextafter(total, math.copysign(math.inf, error)) if error and is_even else total


def lgamma(x: float) -> float:
    try:
        return math.lgamma(x)
    except (ValueError, OverflowError):
        return math.inf


def tgamma(x: float) -> float:
    try:
        return math.gamma(x)
    except OverflowError:
        return math.copysign(math.inf, x)
    except ValueError:
        return math.copysign(math.inf, x) if x == 0 else math.nan


def remainder(x: float, y: float) -> float:
    try:
        return math.remainder(x, y)
    except ValueError:
        return math.nan


def round_half_away(x: float) -> float:
    fraction, whole = math.modf(x)
    return whole + math.copysign(1.0, x) if abs(fraction) >= 0.5 else whole


def rsqrt(x: float) -> Any:
    return 1.0 / np.sqrt(x)


def exp10(x: float) -> Any:
    return np.power(10.0, x)
