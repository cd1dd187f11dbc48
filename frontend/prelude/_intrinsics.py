"""The words that the prelude has beyond the kernel language. The compiler has its own; these are CPython's.

The compiler holds the text of this folder, but for the files whose names start with an underscore. It ignores
imports and annotations, and puts all the functions in one namespace. Indices are not checked there.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn, TypeAlias, TypeVar

import numpy as np
from pyker._vectors import Vector

# Each call has its own types, so annotations can only tell the reader what is meant.
Number: TypeAlias = Any
Array: TypeAlias = Any
Value: TypeAlias = Any
NumberType: TypeAlias = Any
Pair: TypeAlias = tuple[Number, Number]

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Row(NamedTuple):
    decorator: str
    name: str
    function: Callable[..., Any]


rows: list[Row] = []


def _adds_rows(decorator: str, names: tuple[str, ...], **bound: Any) -> Callable[[_Function], _Function]:
    def add(function: _Function) -> _Function:
        applied = functools.wraps(function)(functools.partial(function, **bound))
        rows.extend(Row(decorator, name, applied) for name in names)
        return function

    return add


def provides(*names: str, **bound: Any) -> Callable[[_Function], _Function]:
    """The function stands for these dotted names, where the compiler has nothing for the arguments.

    It is called with the keywords `bound`, so one with several decorators stands for a family of names.
    """
    return _adds_rows("provides", names, **bound)


def ufunc(*names: str, **bound: Any) -> Callable[[_Function], _Function]:
    """As `provides`, for single numbers. It is mapped over arrays, with broadcasting."""
    return _adds_rows("ufunc", names, **bound)


def on_complex(*names: str) -> Callable[[_Function], _Function]:
    """The function takes over these names when an argument is complex."""
    return _adds_rows("on_complex", names)


def in_programs(*names: str, **bound: Any) -> Callable[[_Function], _Function]:
    """As `provides`, but only under `@pk.jit`, and before all else. If it refuses, the others are tried."""
    return _adds_rows("in_programs", names, **bound)


def refuse(message: str, note: str = "") -> NoReturn:
    """A CompileError at the user's call, so it must stand under tests that are decided at compile time."""
    raise TypeError(f"{message}; {note}" if note else message)


def undefined() -> Value:
    """A placeholder that joins with any value."""
    return None


def exact_add(x: Value, y: Value) -> Value:
    """`x + y`. The prelude's own operators let ints wrap; this raises OverflowError, as a kernel's does."""
    return x + y


def exact_multiply(x: Value, y: Value) -> Value:
    return x * y


def scale_by_two(x: Number, exponent: int) -> Number:
    """ldexp in the type of `x`, which gives infinity where `math`'s raises."""
    return type(x)(np.ldexp(x, exponent))


def upper_bound(length: int) -> int:
    """A number that is known at launch, and is no less than this length of an array."""
    return length


def fused_element(index: tuple[int, ...]) -> Number:
    """The element of the array expression that the kernel is being built for."""
    raise TypeError("only the kernel of an array expression has elements")


def make_complex(real: Number, imag: Number) -> Number:
    """The complex number whose parts have the type that both of these have."""
    if type(real) is not type(imag):
        raise TypeError(f"the parts are a {type(real).__name__} and a {type(imag).__name__}")
    return {float: complex, np.float32: np.complex64, np.float64: np.complex128}[type(real)](
        complex(real, imag)
    )


def make_vector(components: tuple[Number, ...]) -> Array:
    """The vector, such as a pk.float4, of these NumPy numbers of one type."""
    return np.array(components).view(Vector)


# The rest are for whole programs.


def generate(
    shape: tuple[int, ...], dtype: Value, element: Callable[[tuple[int, ...]], Number], like: Array = None
) -> Array:
    """The expression whose element at an index the function gives. Its axes lie in the order of `like`."""
    array = np.empty(shape, dtype) if like is None else np.empty_like(like, dtype, shape=shape)
    for index in np.ndindex(shape):
        array[index] = element(index)
    return array


def allocated_like(shape: tuple[int, ...], type_: NumberType, arrays: tuple[Array, ...]) -> Array:
    """A new array, whose axes lie in memory in the order that those of the `arrays` agree on."""
    return np.empty_like(arrays[0], type_, shape=shape)


def fold(a: Array, axes: tuple[int, ...], keepdims: bool, type_: NumberType, operation: str) -> Value:
    """A reduction in any order. `operation` is "add", "minimum", "maximum", "and_" or "or_"."""
    function = getattr(np, {"and_": "logical_and", "or_": "logical_or"}.get(operation, operation))
    return function.reduce(a.astype(type_), axes, type_, keepdims=keepdims)


def permuted(a: Array, axes: tuple[int, ...]) -> Array:
    return a.transpose(axes)


def reshaped(a: Array, shape: tuple[int, ...], is_ravel: bool) -> Array:
    return a.ravel() if is_ravel else a.reshape(shape)


def store_product(out: Array, a: Array, b: Array) -> None:
    np.matmul(a, b, out=out)


def drawn_places(name: str, count: int, k: int, **weights: Value) -> Array:
    """The places that Python's `random.<name>` takes from so many items. Only compiled code has this."""
    raise NotImplementedError


def einsum_labels(subscripts: str, ranks: tuple[int, ...]) -> tuple[tuple[tuple[int, ...], ...], int, int]:
    """A number for each axis of each operand, how many of those the result keeps, and how many there are.

    The result's come first, in its order. Only compiled code has this.
    """
    raise NotImplementedError


def assumed(condition: bool) -> bool:
    """A constant: whether the condition follows from the call's numbers and shapes. That becomes a guard."""
    return condition


def known(number: Number) -> Number:
    """The number as a constant, behind a guard. It is refused if it depends on the data."""
    return number
