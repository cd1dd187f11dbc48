"""The functions of cmath. As float32 stays float32 in math, complex64 stays complex64 here."""

import math

import numpy as np
from pyker import clrt
from pyker._clrt_types import (
    is_number,
)
from pyker._intrinsics import (
    Number,
    Pair,
    make_complex,
    provides,
    refuse,
)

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


def cmath_argument(z: Number) -> Number:
    if not is_number(z):
        refuse("the functions of cmath take single numbers", "NumPy's take arrays")
    return np.complex64(z) if isinstance(z, (np.float32, np.complex64)) else np.complex128(z)


def cmath_result(z: Number) -> Number:
    return make_complex(math_float(z.real), math_float(z.imag))


@provides("cmath.sqrt")
def cmath_sqrt(z: Number) -> Number:
    return cmath_result(complex_sqrt(cmath_argument(z)))


@provides("cmath.exp")
def cmath_exp(z: Number) -> Number:
    return cmath_result(complex_exp(cmath_argument(z)))


@provides("cmath.log10")
def cmath_log10(z: Number) -> Number:
    return cmath_result(complex_log10(cmath_argument(z)))


@provides("cmath.sin")
def cmath_sin(z: Number) -> Number:
    return cmath_result(complex_sin(cmath_argument(z)))


@provides("cmath.cos")
def cmath_cos(z: Number) -> Number:
    return cmath_result(complex_cos(cmath_argument(z)))


@provides("cmath.tan")
def cmath_tan(z: Number) -> Number:
    return cmath_result(complex_tan(cmath_argument(z)))


@provides("cmath.sinh")
def cmath_sinh(z: Number) -> Number:
    return cmath_result(complex_sinh(cmath_argument(z)))


@provides("cmath.cosh")
def cmath_cosh(z: Number) -> Number:
    return cmath_result(complex_cosh(cmath_argument(z)))


@provides("cmath.tanh")
def cmath_tanh(z: Number) -> Number:
    return cmath_result(complex_tanh(cmath_argument(z)))


@provides("cmath.asin")
def cmath_asin(z: Number) -> Number:
    return cmath_result(complex_arcsin(cmath_argument(z)))


@provides("cmath.acos")
def cmath_acos(z: Number) -> Number:
    return cmath_result(complex_arccos(cmath_argument(z)))


@provides("cmath.atan")
def cmath_atan(z: Number) -> Number:
    return cmath_result(complex_arctan(cmath_argument(z)))


@provides("cmath.asinh")
def cmath_asinh(z: Number) -> Number:
    return cmath_result(complex_arcsinh(cmath_argument(z)))


@provides("cmath.acosh")
def cmath_acosh(z: Number) -> Number:
    return cmath_result(complex_arccosh(cmath_argument(z)))


@provides("cmath.atanh")
def cmath_atanh(z: Number) -> Number:
    return cmath_result(complex_arctanh(cmath_argument(z)))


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
    logarithm = complex_log(cmath_argument(z))
    if base is None:
        return cmath_result(logarithm)
    if isinstance(base, np.generic):
        return cmath_result(logarithm / complex_log(cmath_argument(base)))
    return cmath_result(logarithm / complex_log(type(logarithm)(base)))


@provides("cmath.phase")
def cmath_phase(z: Number) -> Number:
    z = cmath_argument(z)
    return math_float(clrt.atan2(z.imag, z.real))


@provides("cmath.polar")
def cmath_polar(z: Number) -> Pair:
    return math_float(abs(cmath_argument(z))), cmath_phase(z)


@provides("cmath.rect")
def cmath_rect(r: Number, phi: Number) -> Number:
    type_ = type(math_float(r) + math_float(phi))
    r, phi = type_(r), type_(phi)
    if not clrt.isfinite(phi) and (r == 0 or clrt.isinf(r)):
        return make_complex(abs(r), type_(0) if r == 0 else type_(math.nan))
    return make_complex(
        r * clrt.cos(phi), phi * clrt.copysign(type_(1), r) if phi == 0 else r * clrt.sin(phi)
    )


@provides("cmath.isclose")
def cmath_isclose(a: Number, b: Number, *, rel_tol: Number = 1e-9, abs_tol: Number = 0.0) -> bool:
    return is_within(cmath_result(cmath_argument(a)), cmath_result(cmath_argument(b)), rel_tol, abs_tol)
