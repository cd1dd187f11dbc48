"""Arrays whose elements follow from their indices, and lists."""

import numpy as np

from .._intrinsics import Array, Number, Value, generate, in_programs, refuse
from ..number_types import is_number, whole
from .reductions import require_array


def checked_length(given: Value) -> int:
    length = whole(given)
    if length < 0:
        raise ValueError("negative dimensions are not allowed")
    return length


@in_programs("numpy.eye")
def parallel_eye(N: Number, M: Number = None, k: Number = 0, dtype: Value = float) -> Array:
    shape, offset = (checked_length(N), checked_length(N if M is None else M)), whole(k)
    return generate(shape, np.dtype(dtype), lambda index: index[1] - index[0] == offset)


@in_programs("numpy.identity")
def parallel_identity(n: Number, dtype: Value = None) -> Array:
    return parallel_eye(n, dtype=float if dtype is None else dtype)


@in_programs("numpy.linspace")
def parallel_linspace(
    start: Number, stop: Number, num: Number = 50, endpoint: bool = True, *, dtype: Value = None
) -> Array:
    type_ = np.dtype(np.float64 if dtype is None else dtype)
    if not (is_number(start) and is_number(stop)) or np.result_type(start, stop, 1.0) != np.float64:
        refuse("this takes two float64 numbers")
    if type_.kind != "f":
        refuse("this takes the dtype of a float")
    count, first, last = checked_length(num), np.float64(start), np.float64(stop)
    gaps = count - (1 if endpoint else 0)
    step = (last - first) / gaps if gaps > 0 else last - first

    def point(index: tuple[int, ...]) -> Number:
        if endpoint and index[0] == gaps and gaps > 0:
            return last
        # A step may be too small for a float, though the width is not.
        share = np.float64(index[0]) / gaps * (last - first) if step == 0 and gaps > 0 else index[0] * step
        return share + first

    return generate((count,), type_, point)


@in_programs("numpy.meshgrid")
def parallel_meshgrid(*xi: Array, indexing: str = "xy") -> tuple[Array, ...]:
    for each in xi:
        require_array(each)
        if each.ndim != 1:
            refuse("this takes vectors")
    if indexing not in ("xy", "ij") or len(xi) < 2:
        refuse("this takes several vectors, and a known indexing")
    vectors = xi
    places = tuple(range(len(xi))) if indexing == "ij" else (1, 0, *range(2, len(xi)))
    shape = tuple(len(vectors[place]) for place in places)

    def grid_of(k: int) -> Array:
        return generate(shape, vectors[k].dtype, lambda index: vectors[k][index[places[k]]])

    return tuple(grid_of(k) for k in range(len(xi)))


@in_programs("numpy.round", "ndarray.round")
def parallel_round(a: Array, decimals: int = 0) -> Array:
    require_array(a)
    if a.dtype.kind != "f":
        refuse("this takes floats")
    stored = a
    return generate(a.shape, a.dtype, lambda index: np.round(stored[index], decimals), a)


def only_element(a: Array) -> Number:
    """It has the array's truth."""
    if a.size != 1:
        raise ValueError("an array is true or false only if it has one element: use a.any() or a.all()")
    return a[(0,) * a.ndim]


def append_each(items: list[Value], values: Value) -> None:
    for value in values:
        items.append(value)


@in_programs("ndarray.tolist")
def items_as_list(a: Array) -> list[Value]:
    if a.ndim != 1:
        refuse("this takes a vector")
    return [each.item() for each in a]
