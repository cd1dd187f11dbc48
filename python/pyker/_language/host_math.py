"""OpenCL's maths functions on the host: NaN and infinity where Python's `math` would raise."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pyker._prelude.number_types import common_type, maths_type


def _wrapped(array: Any, arguments: tuple[Any, ...]) -> Any:
    """As from a ufunc: a vector gives a vector, and a 0-d array gives a number."""
    arrays = (argument for argument in arguments if isinstance(argument, np.ndarray))
    model = next((each for each in arrays if type(each) is not np.ndarray), array)
    return model.__array_wrap__(array, None, array.ndim == 0)


def _each(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Python numbers stay as they are, so that they take the type of the elements."""
    arrays = [argument for argument in arguments if isinstance(argument, np.ndarray)]
    shape = np.broadcast_shapes(*(array.shape for array in arrays))
    count = math.prod(shape)
    # An empty result has a type too, which a call on ones shows.
    columns = [
        [x] * (count or 1)
        if not isinstance(x, np.ndarray)
        else np.broadcast_to(x, shape).flat
        if count
        else np.ones(1, x.dtype)
        for x in arguments
    ]
    results = [function(*row) for row in zip(*columns, strict=True)]

    def gathered(values: Sequence[Any]) -> Any:
        return _wrapped(np.array(values)[:count].reshape(shape), arguments)

    if isinstance(results[0], tuple):
        return tuple(map(gathered, zip(*results, strict=True)))
    return gathered(results)


def public(name: str, function: Callable[..., Any], on_numbers: bool = True) -> Callable[..., Any]:
    """`function` as `clrt.name`, which gives no warnings. A function of numbers is mapped over arrays."""

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        for argument in arguments if on_numbers else ():
            is_numpy = isinstance(argument, np.ndarray | np.generic)
            if not (argument.dtype.kind in "biuf" if is_numpy else isinstance(argument, int | float)):
                raise TypeError(f"{name}() takes real numbers, not {type(argument).__name__}")
        with np.errstate(all="ignore"):
            if on_numbers and any(isinstance(argument, np.ndarray) for argument in arguments):
                return _each(function, arguments)
            result = function(*arguments)
        return _wrapped(result, arguments) if type(result) is np.ndarray else result

    call.__name__ = call.__qualname__ = name
    call.__module__ = "pyker.clrt"
    return call


def typed(name: str, on_doubles: Callable[..., Any], count: int = 1) -> Callable[..., Any]:
    """`on_doubles` as the function `clrt.name` of `count` numbers, whose types decide the result's."""

    def function(*arguments: Any) -> Any:
        if len(arguments) != count:
            raise TypeError(f"{name}() takes {count} argument{'s' * (count > 1)}, not {len(arguments)}")
        result = maths_type(*arguments)
        doubles = [float(result(argument)) for argument in arguments]
        is_narrow_fma = on_doubles is fma and result in (np.float16, np.float32)
        return result(_fma_to_odd(*doubles) if is_narrow_fma else on_doubles(*doubles))

    function.__doc__ = f"OpenCL's {name}."
    return public(name, function)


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
    """For floats of up to 32 bits. An inexact result is made odd, so that rounding it again is right."""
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


def power(x: float, y: float) -> Any:
    return np.float64(x) ** np.float64(y)  # np.power takes a square root for 0.5, which differs at -inf.


def exp10(x: float) -> Any:
    return np.power(10.0, x)


def ilogb(x: Any) -> int:
    """floor(log2(abs(x))), exactly. Zero gives the least int32, and infinity and NaN the greatest."""
    return -(2**31) if x == 0 else math.frexp(x)[1] - 1 if math.isfinite(x) else 2**31 - 1


def _integer_type_and_bits(*numbers: Any) -> tuple[Any, int]:
    type_ = common_type(*numbers)
    if not issubclass(type_, int | np.integer):
        raise TypeError("this function takes integers of types that promote to an integer type")
    return type_, 64 if type_ is int else np.iinfo(type_).bits


def popcount(x: Any) -> Any:
    """The number of bits that are set."""
    type_, bits = _integer_type_and_bits(x)
    return type_((int(x) % 2**bits).bit_count())


def clz(x: Any) -> Any:
    """The number of leading zero bits."""
    type_, bits = _integer_type_and_bits(x)
    return type_(bits - (int(x) % 2**bits).bit_length())


def mul_hi(x: Any, y: Any) -> Any:
    """The high half of x * y."""
    type_, bits = _integer_type_and_bits(x, y)
    return type_(int(type_(x)) * int(type_(y)) >> bits)
