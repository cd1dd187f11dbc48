"""The elementary functions of x + iy, where x and y are both float32 or both float64.

The formulas for the square root, tanh and the inverse functions are Kahan's, which keep the sign of a zero on
each branch cut.
"""

import math

import numpy as np
from pyker import clrt

from ._intrinsics import Number, Pair


def like(x: Number, value: float) -> Number:
    return type(x)(value)


def is_huge(x: Number, y: Number) -> Number:
    """Whether 1 is lost beside x + iy."""
    return clrt.fmax(abs(x), abs(y)) > 1 / np.finfo(type(x)).eps


def sqrt_parts(x: Number, y: Number) -> Pair:
    if clrt.isinf(y):
        return abs(y), y
    if x == 0 and y == 0:
        return like(x, 0), y
    limits, size = np.finfo(type(x)), clrt.fmax(abs(x), abs(y))
    scale = (
        like(x, 0.5) if size > limits.max / 4 else 1 / limits.eps if size < limits.tiny * 4 else like(x, 1)
    )
    square = scale * scale
    major = clrt.sqrt((abs(x) * square + clrt.hypot(x * square, y * square)) * 0.5) / scale
    minor = abs(y) / (2 * major)
    return (minor, clrt.copysign(major, y)) if x < 0 else (major, clrt.copysign(minor, y))


def log_of_size(x: Number, y: Number) -> Number:
    limits = np.finfo(type(x))
    major, minor = (abs(y), abs(x)) if abs(x) < abs(y) else (abs(x), abs(y))
    if 0.5 < major < 1.4:
        # Near the unit circle, the squares' rounding errors are much of the answer.
        first, second = major * major, minor * minor
        excess = (first - 1) + second if first >= 0.5 else (first - 0.5) + (second - 0.5)
        return clrt.log1p(excess + (clrt.fma(major, major, -first) + clrt.fma(minor, minor, -second))) * 0.5
    scale, offset = like(x, 1), like(x, 0)
    if major > limits.max / 2:
        scale, offset = like(x, 0.5), like(x, math.log(2))
    elif major < limits.tiny:
        scale, offset = like(x, 2.0**60), like(x, -60 * math.log(2))
    return clrt.log(clrt.hypot(x * scale, y * scale)) + offset


def log_parts(x: Number, y: Number) -> Pair:
    return log_of_size(x, y), clrt.atan2(y, x)


def nears_overflow(x: Number) -> Number:
    """Whether exp(x) might overflow, though its product with a sine does not."""
    return x > (88 if isinstance(x, np.float32) else 709)


def exp_parts(x: Number, y: Number) -> Pair:
    if clrt.isinf(x) and not clrt.isfinite(y):
        return (x, y - y) if x > 0 else (like(x, 0), like(x, 0))
    first = clrt.exp(x * 0.5 if nears_overflow(x) else x)
    second = first if nears_overflow(x) else like(x, 1)
    return first * clrt.cos(y) * second, y if y == 0 else first * clrt.sin(y) * second


def hyperbolic_factors(x: Number) -> tuple[Number, Number, Number]:
    """sinh(x) and cosh(x), each divided by the third result."""
    if nears_overflow(abs(x)):
        root = clrt.exp(abs(x) * 0.5)
        return clrt.copysign(root * 0.5, x), root * 0.5, root
    return clrt.sinh(x), clrt.cosh(x), like(x, 1)


def sinh_parts(x: Number, y: Number) -> Pair:
    if not clrt.isfinite(y) and (x == 0 or clrt.isinf(x)):
        return x, y - y
    sinh, cosh, scale = hyperbolic_factors(x)
    return sinh * clrt.cos(y) * scale, y if y == 0 else cosh * clrt.sin(y) * scale


def cosh_parts(x: Number, y: Number) -> Pair:
    if not clrt.isfinite(y) and (x == 0 or clrt.isinf(x)):
        return (y - y, x) if x == 0 else (abs(x), y - y)
    sinh, cosh, scale = hyperbolic_factors(x)
    imag = y * clrt.copysign(like(x, 1), x) if y == 0 else sinh * clrt.sin(y) * scale
    return cosh * clrt.cos(y) * scale, imag


def tanh_parts(x: Number, y: Number) -> Pair:
    if clrt.isinf(x) and not clrt.isfinite(y):
        return clrt.copysign(like(x, 1), x), like(x, 0)
    tangent = clrt.tan(y)
    secant_squared = 1 + tangent * tangent
    if abs(x) > (10 if isinstance(x, np.float32) else 20) and clrt.isfinite(y):
        return clrt.copysign(like(x, 1), x), 4 * tangent / secant_squared * clrt.exp(-2 * abs(x))
    sinh = clrt.sinh(x)
    divisor = 1 + secant_squared * sinh * sinh
    real = x if x == 0 else secant_squared * clrt.sqrt(1 + sinh * sinh) * sinh / divisor
    return real, y if y == 0 else tangent / divisor


def asin_parts(x: Number, y: Number) -> Pair:
    if is_huge(x, y):
        return clrt.atan2(x, abs(y)), clrt.copysign(log_of_size(x, y) + math.log(2), y)
    (a, b), (c, d) = sqrt_parts(1 - x, -y), sqrt_parts(1 + x, y)
    return x if x == 0 else clrt.atan2(x, a * c - b * d), clrt.asinh(a * d - b * c)


def acos_parts(x: Number, y: Number) -> Pair:
    if is_huge(x, y):
        return clrt.atan2(abs(y), x), -clrt.copysign(log_of_size(x, y) + math.log(2), y)
    (a, b), (c, d) = sqrt_parts(1 - x, -y), sqrt_parts(1 + x, y)
    return like(x, math.pi / 2) if x == 0 else 2 * clrt.atan2(a, c), clrt.asinh(b * c - a * d)


def atanh_parts(x: Number, y: Number) -> Pair:
    if is_huge(x, y):
        half = clrt.hypot(x * 0.5, y * 0.5)
        real = like(x, 0) if clrt.isinf(half) else x * 0.25 / half / half
        is_known = not clrt.isnan(y) and not clrt.isnan(half)
        return clrt.copysign(real, x), clrt.copysign(like(x, math.pi / 2), y) if is_known else x + y
    size = abs(x)
    if size == 1 and abs(y) < np.finfo(type(x)).eps:
        real = (math.log(2) - clrt.log(abs(y))) * 0.5  # The square of y may underflow.
    else:
        real = clrt.log1p(4 * size / ((1 - size) * (1 - size) + y * y)) * 0.25
    imag = clrt.atan2(2 * y, (1 - size) * (1 + size) - y * y) * 0.5
    return x if x == 0 else clrt.copysign(real, x), imag
