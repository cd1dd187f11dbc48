"""The functions of math that OpenCL lacks."""

import math

import numpy as np
from pyker import clrt

from ._intrinsics import Array, Number, Pair, Value, exact_add, exact_multiply, provides, refuse
from .number_types import is_complex, is_number, whole
from .opencl.geometry import euclidean_length
from .opencl.maths import clrt_frexp, clrt_modf


def math_float(x: Number) -> float:
    if not is_number(x) or is_complex(x):
        refuse("the functions of math take real numbers")
    return float(x)


def natural(x: Number) -> int:
    if whole(x) < 0:
        raise ValueError("the argument must not be negative")
    return whole(x)


@provides("math.perm")
def math_perm(n: Number, k: Number = None) -> int:
    n, k = natural(n), natural(n if k is None else k)
    if k > n:
        return 0
    ways = 1
    for taken in range(k):
        ways = exact_multiply(ways, n - taken)
    return ways


@provides("math.factorial")
def math_factorial(n: Number) -> int:
    return math_perm(n)


@provides("math.comb")
def math_comb(n: Number, k: Number) -> int:
    n, k = natural(n), natural(k)
    if k > n:
        return 0
    ways = 1
    for taken in range(min(k, n - k)):
        # Dividing first keeps every step below the result.
        shared = math.gcd(ways, taken + 1)
        ways = exact_multiply(ways // shared, (n - taken) // ((taken + 1) // shared))
    return ways


@provides("math.gcd")
def math_gcd(*integers: Number) -> int:
    divisor = 0
    for integer in integers:
        divisor = math.gcd(divisor, integer)
    return divisor


@provides("math.lcm")
def math_lcm(*integers: Number) -> int:
    multiple = 1
    for integer in integers:
        multiple = math.lcm(multiple, integer)
    return multiple


@provides("math.prod")
def math_prod(values: Value, *, start: Value = 1) -> Value:
    product = start
    for value in values:
        product = exact_multiply(product, value)
    return product


@provides("math.sumprod")
def math_sumprod(p: Value, q: Value) -> Value:
    if len(p) != len(q):
        raise ValueError("the arguments of sumprod() have different lengths")
    total = 0
    for k, value in enumerate(p):
        total = exact_add(total, exact_multiply(value, q[k]))
    return total


def coordinates(point: Value) -> Array:
    if isinstance(point, tuple):
        return np.array(tuple(math_float(x) for x in point))
    if not (isinstance(point, np.ndarray) and point.ndim == 1):
        refuse("a point is a tuple or a 1-D array")
    return point


@provides("math.dist")
def math_dist(p: Value, q: Value) -> Number:
    first, second = coordinates(p), coordinates(q)
    if len(first) != len(second):
        raise ValueError("the points have different numbers of coordinates")
    return euclidean_length(lambda k: math_float(first[k]) - math_float(second[k]), len(first), float)


def is_within(a: Number, b: Number, rel_tol: Number, abs_tol: Number) -> bool:
    """isclose of math and cmath."""
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError("a tolerance is negative")
    if a == b:
        return True
    if np.isinf(a) or np.isinf(b):
        return False
    distance = abs(a - b)
    return bool(distance <= abs_tol or distance <= rel_tol * abs(a) or distance <= rel_tol * abs(b))


@provides("math.isclose")
def math_isclose(a: Number, b: Number, *, rel_tol: Number = 1e-9, abs_tol: Number = 0.0) -> bool:
    return is_within(math_float(a), math_float(b), rel_tol, abs_tol)


@provides("math.frexp")
def math_frexp(x: Number) -> Pair:
    return clrt_frexp(math_float(x))


@provides("math.modf")
def math_modf(x: Number) -> Pair:
    return clrt_modf(math_float(x))


@provides("math.ulp")
def math_ulp(x: Number) -> Number:
    size = abs(math_float(x))
    if not clrt.isfinite(size):
        return size
    above = clrt.nextafter(size, math.inf)
    return size - clrt.nextafter(size, 0) if clrt.isinf(above) else above - size


def add_to_limbs(limbs: Array, x: Number) -> None:
    """Adds a finite float64. Limb k counts units of 2**(32 * (k - 2) - 1074), and has room for carries."""
    bits = int(x.view(np.int64))
    exponent, sign = bits >> 52 & 2047, -1 if bits < 0 else 1
    significand = bits & (1 << 52) - 1 | (1 << 52 if exponent != 0 else 0)
    place = max(exponent, 1) + 63
    limb, shift = place >> 5, place & 31
    above = significand >> 32 - shift
    limbs[limb] += sign * (significand - (above << 32 - shift) << shift)
    limbs[limb + 1] += sign * (above & 0xFFFFFFFF)
    limbs[limb + 2] += sign * (above >> 32)


def carry_limbs(limbs: Array, sign: int) -> Number:
    """Multiplies by `sign`, and leaves 32 bits in each limb. Gives the carry out of the last."""
    carry = np.int64(0)
    for k in range(len(limbs)):
        carry += sign * limbs[k]
        limbs[k] = carry & 0xFFFFFFFF
        carry >>= 32
    return carry


def rounded_limbs(limbs: Array) -> Number:
    is_negative = carry_limbs(limbs, 1) < 0
    if is_negative:
        carry_limbs(limbs, -1)
    top = len(limbs) - 1
    while top > 2 and limbs[top] == 0:
        top -= 1
    zeros = np.uint64(clrt.clz(np.uint32(limbs[top])))
    third = np.uint64(limbs[top - 2]) << zeros
    word = (np.uint64(limbs[top]) << 32 | np.uint64(limbs[top - 1])) << zeros | third >> 32
    # One low bit stands for all that is left out, so that the conversion breaks ties rightly.
    if third & 0xFFFFFFFF != 0 or any(limbs[k] != 0 for k in range(top - 2)):
        word |= 1
    size = np.ldexp(np.float64(word), 32 * (top - 3) - 1074 - int(np.int64(zeros)))
    return -size if is_negative else size


@provides("math.fsum")
def math_fsum(values: Value) -> float:
    """Adds in fixed point, over the whole range of float64."""
    limbs = np.zeros(70, np.int64)
    unbounded, infinite = np.float64(0), np.float64(0)
    for value in values:
        x = np.float64(math_float(value))
        if clrt.isfinite(x):
            add_to_limbs(limbs, x)
        else:
            unbounded += x
            infinite += x if clrt.isinf(x) else np.float64(0)
    if clrt.isnan(infinite):
        raise ValueError("-inf + inf in fsum")
    total = rounded_limbs(limbs)
    if clrt.isinf(total):
        raise OverflowError("intermediate overflow in fsum")
    return float(total if unbounded == 0 else unbounded)
