"""The functions of clrt that the compiler has built in, as CPython runs them.

Most come from the rows of abi/builtins.cpp, so they give NaN and infinity where `math` would raise.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from pyker import _native

from .number_types import common_type, maths_type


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


def _from_row(name: str, row: _native.Builtin) -> Callable[..., Any]:
    """The row's evaluator, on numbers whose types decide the result's."""
    count, is_fused, is_predicate = row.arity, row.spelling in ("fma", "mad"), row.is_predicate

    def function(*arguments: Any) -> Any:
        if len(arguments) != count:
            raise TypeError(f"{name}() takes {count} argument{'s' * (count > 1)}, not {len(arguments)}")
        type_ = maths_type(*arguments)
        doubles = [float(type_(argument)) for argument in arguments]
        result = _fma_to_odd(*doubles) if is_fused and type_ in (np.float16, np.float32) else row(*doubles)
        return bool(result) if is_predicate else type_(result)

    function.__doc__ = f"OpenCL's {name}."
    return public(name, function)


def _fma_to_odd(a: float, b: float, c: float) -> float:
    """fma of floats of up to 32 bits. An inexact result is made odd, so that rounding it again is right."""
    total = a * b + c  # The product is exact.
    if not math.isfinite(total):
        return total
    error = math.fsum((a * b, c, -total))
    is_even = total / math.ulp(total) % 2 == 0
    return math.nextafter(total, math.copysign(math.inf, error)) if error and is_even else total


def _clamp(x: Any, low: Any, high: Any, /) -> Any:
    """`min(max(x, low), high)`."""
    if not any(isinstance(argument, np.ndarray) for argument in (x, low, high)):
        return min(max(x, low), high)
    raised = np.where(low > x, low, x)
    return np.where(high < raised, high, raised)


def _ilogb(x: Any) -> int:
    """floor(log2(abs(x))), exactly. Zero gives the least int32, and infinity and NaN the greatest."""
    return -(2**31) if x == 0 else math.frexp(x)[1] - 1 if math.isfinite(x) else 2**31 - 1


def _integer_type_and_bits(*numbers: Any) -> tuple[Any, int]:
    type_ = common_type(*numbers)
    if not issubclass(type_, int | np.integer):
        raise TypeError("this function takes integers of types that promote to an integer type")
    return type_, 64 if type_ is int else np.iinfo(type_).bits


def _popcount(x: Any) -> Any:
    """The number of bits that are set."""
    type_, bits = _integer_type_and_bits(x)
    return type_((int(x) % 2**bits).bit_count())


def _clz(x: Any) -> Any:
    """The number of leading zero bits."""
    type_, bits = _integer_type_and_bits(x)
    return type_(bits - (int(x) % 2**bits).bit_length())


def _mul_hi(x: Any, y: Any) -> Any:
    """The high half of x * y."""
    type_, bits = _integer_type_and_bits(x, y)
    return type_(int(type_(x)) * int(type_(y)) >> bits)


FUNCTIONS = {name: _from_row(name, row) for row in _native.builtins for name in row.clrt_names} | {
    "clamp": public("clamp", _clamp, on_numbers=False),
    "clz": public("clz", _clz),
    "ilogb": public("ilogb", _ilogb),
    "mul_hi": public("mul_hi", _mul_hi),
    "popcount": public("popcount", _popcount),
}
globals().update(FUNCTIONS)

if TYPE_CHECKING:

    def __getattr__(name: str) -> Callable[..., Any]: ...
