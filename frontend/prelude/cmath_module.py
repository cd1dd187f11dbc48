"""The functions of cmath."""

import math

import numpy as np
from pyker import clrt

from ._intrinsics import Number, Pair, Value, make_complex, provides, refuse
from .complex_ufuncs import (
    complex_arccos,
    complex_arccosh,
    complex_arcsin,
    complex_arcsinh,
    complex_arctan,
    complex_arctanh,
    complex_cos,
    complex_cosh,
    complex_exp,
    complex_isfinite,
    complex_isinf,
    complex_isnan,
    complex_log,
    complex_log10,
    complex_sin,
    complex_sinh,
    complex_sqrt,
    complex_tan,
    complex_tanh,
)
from .math_module import is_within, math_float
from .number_types import is_number


def cmath_argument(z: Number) -> Number:
    if not is_number(z):
        refuse("the functions of cmath take single numbers", "NumPy's take arrays")
    return np.complex128(z)


def cmath_result(function: Value, given: Number, has_poles: bool = False) -> complex:
    """An infinite result of a finite argument is at a pole, if the function has any, and else too large."""
    z = cmath_argument(given)
    result = function(z)
    if complex_isfinite(z) and not complex_isfinite(result):
        if has_poles:
            raise ValueError("math domain error")
        raise OverflowError("math range error")
    if complex_isnan(result) and not complex_isnan(z):
        raise ValueError("math domain error")
    return complex(result)


@provides("cmath.sqrt")
def cmath_sqrt(z: Number) -> Number:
    return cmath_result(complex_sqrt, z)


@provides("cmath.exp")
def cmath_exp(z: Number) -> Number:
    return cmath_result(complex_exp, z)


@provides("cmath.log10")
def cmath_log10(z: Number) -> Number:
    return cmath_result(complex_log10, z, True)


@provides("cmath.sin")
def cmath_sin(z: Number) -> Number:
    return cmath_result(complex_sin, z)


@provides("cmath.cos")
def cmath_cos(z: Number) -> Number:
    return cmath_result(complex_cos, z)


@provides("cmath.tan")
def cmath_tan(z: Number) -> Number:
    return cmath_result(complex_tan, z)


@provides("cmath.sinh")
def cmath_sinh(z: Number) -> Number:
    return cmath_result(complex_sinh, z)


@provides("cmath.cosh")
def cmath_cosh(z: Number) -> Number:
    return cmath_result(complex_cosh, z)


@provides("cmath.tanh")
def cmath_tanh(z: Number) -> Number:
    return cmath_result(complex_tanh, z)


@provides("cmath.asin")
def cmath_asin(z: Number) -> Number:
    return cmath_result(complex_arcsin, z)


@provides("cmath.acos")
def cmath_acos(z: Number) -> Number:
    return cmath_result(complex_arccos, z)


@provides("cmath.atan")
def cmath_atan(z: Number) -> Number:
    return cmath_result(complex_arctan, z, True)


@provides("cmath.asinh")
def cmath_asinh(z: Number) -> Number:
    return cmath_result(complex_arcsinh, z)


@provides("cmath.acosh")
def cmath_acosh(z: Number) -> Number:
    return cmath_result(complex_arccosh, z)


@provides("cmath.atanh")
def cmath_atanh(z: Number) -> Number:
    return cmath_result(complex_arctanh, z, True)


@provides("cmath.isnan")
def cmath_isnan(z: Number) -> bool:
    return bool(complex_isnan(cmath_argument(z)))


@provides("cmath.isinf")
def cmath_isinf(z: Number) -> bool:
    return bool(complex_isinf(cmath_argument(z)))


@provides("cmath.isfinite")
def cmath_isfinite(z: Number) -> bool:
    return bool(complex_isfinite(cmath_argument(z)))


@provides("cmath.log")
def cmath_log(z: Number, base: Number = None) -> Number:
    logarithm = cmath_result(complex_log, z, True)
    if base is None:
        return logarithm
    divisor = complex_log(cmath_argument(base))
    if divisor == 0 or base == 0:
        raise ValueError("math domain error")
    return logarithm / complex(divisor)


@provides("cmath.phase")
def cmath_phase(z: Number) -> Number:
    z = cmath_argument(z)
    return math_float(clrt.atan2(z.imag, z.real))


@provides("cmath.polar")
def cmath_polar(z: Number) -> Pair:
    return abs(complex(cmath_argument(z))), cmath_phase(z)


@provides("cmath.rect")
def cmath_rect(r: Number, phi: Number) -> Number:
    r, phi = math_float(r), math_float(phi)
    if clrt.isinf(phi) and r != 0 and not clrt.isnan(r):
        raise ValueError("math domain error")
    if not clrt.isfinite(phi) and (r == 0 or clrt.isinf(r)):
        return make_complex(abs(r), 0.0 if r == 0 else math.nan)
    return make_complex(r * clrt.cos(phi), phi * clrt.copysign(1.0, r) if phi == 0 else r * clrt.sin(phi))


@provides("cmath.isclose")
def cmath_isclose(a: Number, b: Number, *, rel_tol: Number = 1e-9, abs_tol: Number = 0.0) -> bool:
    return is_within(complex(cmath_argument(a)), complex(cmath_argument(b)), rel_tol, abs_tol)
