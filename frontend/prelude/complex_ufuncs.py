"""NumPy's ufuncs on complex numbers."""

import math
from collections.abc import Callable

import numpy as np
from pyker import clrt

from ._intrinsics import Number, Pair, make_complex, on_complex
from .complex_maths import (
    acos_parts,
    asin_parts,
    atanh_parts,
    cosh_parts,
    exp_parts,
    log_parts,
    sinh_parts,
    sqrt_parts,
    tanh_parts,
)
from .complex_operators import complex_abs
from .number_types import numpy_number


def applied(function: Callable[[Number, Number], Pair], z: Number) -> Number:
    z = numpy_number(z)
    real, imag = function(z.real, z.imag)
    return make_complex(real, imag)


def applied_mirrored(function: Callable[[Number, Number], Pair], z: Number) -> Number:
    """Swapping the parts before and after turns an odd function into its circular or hyperbolic twin."""
    z = numpy_number(z)
    imag, real = function(z.imag, z.real)
    return make_complex(real, imag)


@on_complex("numpy.sqrt")
def complex_sqrt(z: Number) -> Number:
    return applied(sqrt_parts, z)


@on_complex("numpy.exp")
def complex_exp(z: Number) -> Number:
    return applied(exp_parts, z)


@on_complex("numpy.log")
def complex_log(z: Number) -> Number:
    return applied(log_parts, z)


@on_complex("numpy.sinh")
def complex_sinh(z: Number) -> Number:
    return applied(sinh_parts, z)


@on_complex("numpy.cosh")
def complex_cosh(z: Number) -> Number:
    return applied(cosh_parts, z)


@on_complex("numpy.tanh")
def complex_tanh(z: Number) -> Number:
    return applied(tanh_parts, z)


@on_complex("numpy.sin")
def complex_sin(z: Number) -> Number:
    return applied_mirrored(sinh_parts, z)


@on_complex("numpy.cos")
def complex_cos(z: Number) -> Number:
    return applied(lambda x, y: cosh_parts(-y, x), z)


@on_complex("numpy.tan")
def complex_tan(z: Number) -> Number:
    return applied_mirrored(tanh_parts, z)


@on_complex("numpy.arcsin")
def complex_arcsin(z: Number) -> Number:
    return applied(asin_parts, z)


@on_complex("numpy.arccos")
def complex_arccos(z: Number) -> Number:
    return applied(acos_parts, z)


@on_complex("numpy.arctan")
def complex_arctan(z: Number) -> Number:
    return applied_mirrored(atanh_parts, z)


@on_complex("numpy.arcsinh")
def complex_arcsinh(z: Number) -> Number:
    return applied_mirrored(asin_parts, z)


@on_complex("numpy.arctanh")
def complex_arctanh(z: Number) -> Number:
    return applied(atanh_parts, z)


@on_complex("numpy.arccosh")
def complex_arccosh(z: Number) -> Number:
    angle = complex_arccos(z)
    return make_complex(abs(angle.imag), clrt.copysign(angle.real, z.imag))


def times_real(z: Number, factor: float) -> Number:
    """Unlike a complex product, this keeps an infinite part from spoiling the other."""
    return make_complex(z.real * factor, z.imag * factor)


@on_complex("numpy.exp2")
def complex_exp2(z: Number) -> Number:
    return complex_exp(times_real(z, math.log(2)))


@on_complex("numpy.expm1")
def complex_expm1(z: Number) -> Number:
    z = numpy_number(z)
    sine = clrt.sin(z.imag * 0.5)
    real = clrt.expm1(z.real) * clrt.cos(z.imag) - 2 * sine * sine
    return make_complex(real, clrt.exp(z.real) * clrt.sin(z.imag))


@on_complex("numpy.log2")
def complex_log2(z: Number) -> Number:
    return times_real(complex_log(z), 1 / math.log(2))


@on_complex("numpy.log10")
def complex_log10(z: Number) -> Number:
    return times_real(complex_log(z), 1 / math.log(10))


@on_complex("numpy.log1p")
def complex_log1p(z: Number) -> Number:
    return applied(lambda x, y: (clrt.log(clrt.hypot(x + 1, y)), clrt.atan2(y, x + 1)), z)


@on_complex("numpy.rint")
def complex_rint(z: Number) -> Number:
    return applied(lambda x, y: (clrt.rint(x), clrt.rint(y)), z)


@on_complex("numpy.absolute")
def complex_absolute(z: Number) -> Number:
    return complex_abs(numpy_number(z))


@on_complex("numpy.reciprocal")
def complex_reciprocal(z: Number) -> Number:
    z = numpy_number(z)
    if abs(z.real) >= abs(z.imag):
        ratio = z.imag / z.real
        divisor = z.real + z.imag * ratio
        return make_complex(1 / divisor, -ratio / divisor)
    ratio = z.real / z.imag
    divisor = z.real * ratio + z.imag
    return make_complex(ratio / divisor, -1 / divisor)


@on_complex("numpy.sign")
def complex_sign(z: Number) -> Number:
    z = numpy_number(z)
    size, part = complex_abs(z), type(z.real)
    if size == 0:
        return type(z)(0)
    if not clrt.isinf(size):
        return make_complex(z.real / size, z.imag / size)
    if not clrt.isinf(z.real):
        return make_complex(part(0), clrt.copysign(part(1), z.imag))
    if not clrt.isinf(z.imag):
        return make_complex(clrt.copysign(part(1), z.real), part(0))
    return make_complex(part(math.nan), part(math.nan))


@on_complex("numpy.isnan")
def complex_isnan(z: Number) -> Number:
    return np.isnan(z.real) | np.isnan(z.imag)


@on_complex("numpy.isinf")
def complex_isinf(z: Number) -> Number:
    return np.isinf(z.real) | np.isinf(z.imag)


@on_complex("numpy.isfinite")
def complex_isfinite(z: Number) -> Number:
    return np.isfinite(z.real) & np.isfinite(z.imag)


def promoted(z: Number, w: Number) -> Pair:
    type_ = np.result_type(z, w).type
    return type_(z), type_(w)


@on_complex("numpy.less")
def complex_less(z: Number, w: Number) -> Number:
    """NumPy orders by the real parts, and then by the imaginary ones."""
    z, w = promoted(z, w)
    is_ordered = ~(complex_isnan(z) | complex_isnan(w))
    return is_ordered & ((z.real < w.real) | ((z.real == w.real) & (z.imag < w.imag)))


@on_complex("numpy.less_equal")
def complex_less_equal(z: Number, w: Number) -> Number:
    z, w = promoted(z, w)
    return complex_less(z, w) | (z == w)


@on_complex("numpy.greater")
def complex_greater(z: Number, w: Number) -> Number:
    return complex_less(w, z)


@on_complex("numpy.greater_equal")
def complex_greater_equal(z: Number, w: Number) -> Number:
    return complex_less_equal(w, z)


@on_complex("numpy.minimum")
def complex_minimum(z: Number, w: Number) -> Number:
    z, w = promoted(z, w)
    return z if complex_isnan(z) or complex_less_equal(z, w) else w


@on_complex("numpy.maximum")
def complex_maximum(z: Number, w: Number) -> Number:
    z, w = promoted(z, w)
    return z if complex_isnan(z) or complex_greater_equal(z, w) else w


@on_complex("numpy.fmin")
def complex_fmin(z: Number, w: Number) -> Number:
    z, w = promoted(z, w)
    return z if complex_isnan(w) or complex_less_equal(z, w) else w


@on_complex("numpy.fmax")
def complex_fmax(z: Number, w: Number) -> Number:
    z, w = promoted(z, w)
    return z if complex_isnan(w) or complex_greater_equal(z, w) else w
