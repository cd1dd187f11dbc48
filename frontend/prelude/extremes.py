"""Extremes, tests and counts over arrays."""

from collections.abc import Callable

import numpy as np

from ._intrinsics import Array, Number, Value, provides
from .axes import as_array, reduced


def array_extreme(a: Array, axis: Value, keepdims: bool, initial: Number, choose: Value) -> Value:
    def line_extreme(at: Callable[[int], Number], count: int) -> Number:
        if initial is None and count == 0:
            raise ValueError("an empty array has no minimum or maximum")
        best = at(0) if initial is None else a.dtype.type(initial)
        for k in range(1 if initial is None else 0, count):
            best = choose(best, at(k))
        return best

    return reduced(a, axis, keepdims, a.dtype.type, line_extreme)


@provides("numpy.min", "numpy.amin", "ndarray.min")
def array_min(a: Value, axis: Value = None, *, keepdims: bool = False, initial: Number = None) -> Value:
    return array_extreme(as_array(a), axis, keepdims, initial, np.minimum)


@provides("numpy.max", "numpy.amax", "ndarray.max")
def array_max(a: Value, axis: Value = None, *, keepdims: bool = False, initial: Number = None) -> Value:
    return array_extreme(as_array(a), axis, keepdims, initial, np.maximum)


def place_of_extreme(a: Array, axis: Value, keepdims: bool, beats: Value) -> Value:
    """The first NaN beats everything."""

    def line_place(at: Callable[[int], Number], count: int) -> Number:
        if count == 0:
            raise ValueError("an empty array has no minimum or maximum")
        best, place = at(0), 0
        for k in range(1, count):
            rival = at(k)
            if beats(rival, best) or (np.isnan(rival) and not np.isnan(best)):
                best, place = rival, k
        return np.int64(place)

    return reduced(a, axis, keepdims, np.int64, line_place)


@provides("numpy.argmin", "ndarray.argmin")
def array_argmin(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    return place_of_extreme(as_array(a), axis, keepdims, np.less)


@provides("numpy.argmax", "ndarray.argmax")
def array_argmax(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    return place_of_extreme(as_array(a), axis, keepdims, np.greater)


def line_any(at: Callable[[int], Number], count: int) -> Number:
    return np.bool_(any(at(k) for k in range(count)))


def line_all(at: Callable[[int], Number], count: int) -> Number:
    return np.bool_(all(at(k) for k in range(count)))


def line_nonzeros(at: Callable[[int], Number], count: int) -> Number:
    return np.int64(sum(bool(at(k)) for k in range(count)))


@provides("numpy.any", "ndarray.any")
def array_any(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    return reduced(as_array(a), axis, keepdims, np.bool_, line_any)


@provides("numpy.all", "ndarray.all")
def array_all(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    return reduced(as_array(a), axis, keepdims, np.bool_, line_all)


@provides("numpy.count_nonzero")
def array_count_nonzero(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    return reduced(as_array(a), axis, keepdims, np.int64, line_nonzeros)
