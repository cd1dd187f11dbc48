"""OpenCL's geometric functions, on vectors and 1-D arrays."""

import math
from collections.abc import Callable

import numpy as np

from .. import _primitives as clrt
from .._intrinsics import Array, Number, NumberType, provides, refuse
from ..number_types import maths_type, widened


def coordinate_type(p: Array, q: Array) -> NumberType:
    if not (isinstance(p, np.ndarray) and isinstance(q, np.ndarray) and p.ndim == 1 and q.ndim == 1):
        refuse("this function takes vectors or 1-D arrays")
    if len(p) != len(q):
        raise ValueError("the vectors have different lengths")
    return maths_type(p.dtype.type(0), q.dtype.type(0))


def sum_of_squares(at: Callable[[int], Number], count: int, type_: NumberType) -> Number:
    total = widened(type_(0))
    for k in range(count):
        side = widened(at(k))
        total += side * side
    return total


def is_safe_square(total: Number) -> Number:
    """Whether a sum of squares lost nothing to overflow or underflow."""
    return np.finfo(type(total)).tiny / np.finfo(type(total)).eps < total < math.inf


def euclidean_length(at: Callable[[int], Number], count: int, type_: NumberType) -> Number:
    total = sum_of_squares(at, count, type_)
    if is_safe_square(total):
        return type_(clrt.sqrt(total))
    length = widened(type_(0))
    for k in range(count):
        length = clrt.hypot(length, widened(at(k)))
    return type_(length)


@provides("pyker.clrt.dot")
def clrt_dot(p: Array, q: Array) -> Number:
    """The sum of the products, from first to last."""
    type_ = coordinate_type(p, q)
    total = widened(type_(0))
    for k in range(len(p)):
        total += widened(type_(p[k])) * widened(type_(q[k]))
    return type_(total)


@provides("pyker.clrt.cross")
def clrt_cross(p: Array, q: Array) -> Array:
    """The cross product of two vectors of 3, or of 4, whose last element is then 0."""
    type_ = coordinate_type(p, q)
    if len(p) != 3 and len(p) != 4:
        raise ValueError("cross() takes vectors of 3 or 4 elements")
    px, py, pz = type_(p[0]), type_(p[1]), type_(p[2])
    qx, qy, qz = type_(q[0]), type_(q[1]), type_(q[2])
    product = np.zeros_like(p, type_)
    product[0], product[1], product[2] = py * qz - pz * qy, pz * qx - px * qz, px * qy - py * qx
    return product


@provides("pyker.clrt.length")
def clrt_length(p: Array) -> Number:
    """The Euclidean length, without needless overflow or underflow."""
    type_ = coordinate_type(p, p)
    return euclidean_length(lambda k: type_(p[k]), len(p), type_)


@provides("pyker.clrt.distance")
def clrt_distance(p: Array, q: Array) -> Number:
    """length(p - q)."""
    type_ = coordinate_type(p, q)
    return euclidean_length(lambda k: type_(p[k]) - type_(q[k]), len(p), type_)


@provides("pyker.clrt.fast_length")
def clrt_fast_length(p: Array) -> Number:
    """The square root of the sum of the squares."""
    type_ = coordinate_type(p, p)
    return type_(clrt.sqrt(sum_of_squares(lambda k: type_(p[k]), len(p), type_)))


@provides("pyker.clrt.fast_distance")
def clrt_fast_distance(p: Array, q: Array) -> Number:
    """fast_length(p - q)."""
    type_ = coordinate_type(p, q)
    return type_(clrt.sqrt(sum_of_squares(lambda k: type_(p[k]) - type_(q[k]), len(p), type_)))


def floating_copy(p: Array) -> Array:
    copy = np.empty_like(p, coordinate_type(p, p))
    for k in range(len(p)):
        copy[k] = p[k]
    return copy


def divide_by_root(p: Array, square: Number) -> None:
    factor = type(square)(1) if square == 0 else clrt.rsqrt(square)
    for k in range(len(p)):
        p[k] = widened(p[k]) * factor


@provides("pyker.clrt.normalize")
def clrt_normalize(p: Array) -> Array:
    """The vector of length 1 in the direction of p, or p if that is zero."""
    unit = floating_copy(p)
    type_ = unit.dtype.type
    square = sum_of_squares(lambda k: unit[k], len(unit), type_)
    if not is_safe_square(square):
        longest = type_(0)
        for k in range(len(unit)):
            longest = clrt.fmax(longest, abs(unit[k]))
        for k in range(len(unit)):
            if clrt.isinf(unit[k]):
                unit[k] = clrt.copysign(type_(1), unit[k])
            elif longest > 0:
                unit[k] /= longest
        square = sum_of_squares(lambda k: unit[k], len(unit), type_)
    divide_by_root(unit, square)
    return unit


@provides("pyker.clrt.fast_normalize")
def clrt_fast_normalize(p: Array) -> Array:
    """As `normalize`, if the sum of the squares neither overflows nor underflows."""
    unit = floating_copy(p)
    divide_by_root(unit, sum_of_squares(lambda k: unit[k], len(unit), unit.dtype.type))
    return unit
