"""Division, powers and magnitudes of complex numbers, in the steps that CPython and NumPy each take."""

import math

import numpy as np
from pyker import clrt

from ._intrinsics import Number, make_complex, on_complex
from .complex_maths import exp_parts, log_parts


@on_complex("builtins.abs")
def complex_abs(z: Number) -> Number:
    size = clrt.hypot(z.real, z.imag)
    if not isinstance(z, np.generic) and clrt.isinf(size) and clrt.isfinite(z.real) and clrt.isfinite(z.imag):
        raise OverflowError("absolute value too large")
    return size


def smith_quotient(z: Number, w: Number) -> tuple[Number, Number, Number]:
    """The parts of z / w, each times the third result. No square is formed, so none overflows."""
    if abs(w.real) >= abs(w.imag):
        ratio = w.imag / w.real
        return z.real + z.imag * ratio, z.imag - z.real * ratio, w.real + w.imag * ratio
    ratio = w.real / w.imag
    return z.real * ratio + z.imag, z.imag * ratio - z.real, w.real * ratio + w.imag


@on_complex("operator./")
def complex_divide(z: Number, w: Number) -> Number:
    if not isinstance(z, np.generic):
        if w == 0:
            raise ZeroDivisionError("complex division by zero")
        real, imag, divisor = smith_quotient(np.complex128(z), np.complex128(w))
        return make_complex(float(real / divisor), float(imag / divisor))
    if w == 0:
        return make_complex(z.real / abs(w.real), z.imag / abs(w.real))
    real, imag, divisor = smith_quotient(z, w)
    scale = 1 / divisor
    return make_complex(real * scale, imag * scale)


def power_by_squaring(z: Number, count: Number) -> Number:
    power = type(z)(1)
    while count != 0:
        if count & 1:
            power = power * z
        z = z * z
        count >>= 1
    return power


def python_complex_power(z: Number, w: Number) -> Number:
    if z == 0 and (w.imag != 0 or w.real < 0):
        raise ZeroDivisionError("zero to a negative or complex power")
    if w.imag == 0 and abs(w.real) <= 100 and w.real == clrt.floor(w.real):
        power = power_by_squaring(z, np.int32(np.float64(abs(w.real))))
        return power if w.real >= 0 else complex_divide(type(z)(1), power)
    if z == 0:
        return type(z)(0)
    size, angle = clrt.hypot(z.real, z.imag), clrt.atan2(z.imag, z.real)
    new_size, new_angle = clrt.pow(size, w.real), angle * w.real
    if w.imag != 0:
        new_size = float(np.float64(new_size) / clrt.exp(angle * w.imag))
        new_angle += w.imag * clrt.log(size)
    return make_complex(new_size * clrt.cos(new_angle), new_size * clrt.sin(new_angle))


def numpy_complex_power(z: Number, w: Number) -> Number:
    if w == 0:
        return type(z)(1)
    if z == 0:
        part = type(z.real)(0) if w.real > 0 else type(z.real)(math.nan)
        return make_complex(part, part)
    if w == 1:
        return z
    if w == 2:
        return z * z
    if w == 3:
        return z * (z * z)
    if w.imag == 0 and abs(w.real) < 100 and w.real == clrt.floor(w.real):
        power = power_by_squaring(z, np.int32(abs(w.real)))
        return power if w.real > 0 else complex_divide(type(z)(1), power)
    x, y = log_parts(z.real, z.imag)
    exponent = w * make_complex(x, y)
    x, y = exp_parts(exponent.real, exponent.imag)
    return make_complex(x, y)


@on_complex("operator.**")
def complex_power(z: Number, w: Number) -> Number:
    if isinstance(z, np.generic):
        return numpy_complex_power(z, w)
    power = python_complex_power(z, w)
    if clrt.isinf(power.real) or clrt.isinf(power.imag):
        raise OverflowError("complex exponentiation")
    return power
