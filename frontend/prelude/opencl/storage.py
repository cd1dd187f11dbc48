"""OpenCL's as_ functions, and its vector loads and stores. Part of the prelude: see _intrinsics.py."""

import numpy as np
from pyker._intrinsics import Array, Number, NumberType, make_vector, provides, refuse, ufunc

from ..number_types import numpy_number, signed_type, viewed, whole


def reinterpreted(x: Number, type_: NumberType) -> Number:
    """A Python number has no size of its own, so it takes that of `type_`."""
    size = np.result_type(type_).itemsize
    if isinstance(x, np.generic):
        if x.dtype.itemsize != size or x.dtype.kind == "c":
            refuse("an as_ function takes a real number of the same size as its result")
        return viewed(x, type_)
    if isinstance(x, int):
        return viewed(signed_type(size)(numpy_number(x)), type_)
    if size == 1 or not isinstance(x, float):
        refuse("an as_ function takes a real number of the same size as its result")
    return viewed((np.float16 if size == 2 else np.float32 if size == 4 else np.float64)(x), type_)


@ufunc("pyker.clrt.as_char")
def clrt_as_char(x: Number) -> Number:
    """The int8 that has the bits of x."""
    return reinterpreted(x, np.int8)


@ufunc("pyker.clrt.as_uchar")
def clrt_as_uchar(x: Number) -> Number:
    """The uint8 that has the bits of x."""
    return reinterpreted(x, np.uint8)


@ufunc("pyker.clrt.as_short")
def clrt_as_short(x: Number) -> Number:
    """The int16 that has the bits of x."""
    return reinterpreted(x, np.int16)


@ufunc("pyker.clrt.as_ushort")
def clrt_as_ushort(x: Number) -> Number:
    """The uint16 that has the bits of x."""
    return reinterpreted(x, np.uint16)


@ufunc("pyker.clrt.as_int")
def clrt_as_int(x: Number) -> Number:
    """The int32 that has the bits of x."""
    return reinterpreted(x, np.int32)


@ufunc("pyker.clrt.as_uint")
def clrt_as_uint(x: Number) -> Number:
    """The uint32 that has the bits of x."""
    return reinterpreted(x, np.uint32)


@ufunc("pyker.clrt.as_long")
def clrt_as_long(x: Number) -> Number:
    """The int64 that has the bits of x."""
    return reinterpreted(x, np.int64)


@ufunc("pyker.clrt.as_ulong")
def clrt_as_ulong(x: Number) -> Number:
    """The uint64 that has the bits of x."""
    return reinterpreted(x, np.uint64)


@ufunc("pyker.clrt.as_half")
def clrt_as_half(x: Number) -> Number:
    """The float16 that has the bits of x."""
    return reinterpreted(x, np.float16)


@ufunc("pyker.clrt.as_float")
def clrt_as_float(x: Number) -> Number:
    """The float32 that has the bits of x."""
    return reinterpreted(x, np.float32)


@ufunc("pyker.clrt.as_double")
def clrt_as_double(x: Number) -> Number:
    """The float64 that has the bits of x."""
    return reinterpreted(x, np.float64)


def first_lane(offset: Number, array: Array, width: int) -> int:
    if not (isinstance(array, np.ndarray) and array.ndim == 1 and array.dtype.kind in ("i", "u", "f")):
        refuse("vectors are loaded from and stored to 1-D arrays of integers or floats")
    if not 0 <= whole(offset) < len(array) // width:
        raise IndexError("the vector is out of the array's bounds")
    return whole(offset) * width


def loaded_vector(offset: Number, array: Array, width: int) -> Array:
    first = first_lane(offset, array, width)
    return make_vector(tuple(array[first + lane] for lane in range(width)))


def store_vector(vector: Array, offset: Number, array: Array, width: int) -> None:
    first = first_lane(offset, array, width)
    if len(vector) != width:
        raise ValueError("the vector's width is not the one in the function's name")
    # All are read first, as the vector may be a view of the array.
    lanes = tuple(vector[lane] for lane in range(width))
    for lane, value in enumerate(lanes):
        array[first + lane] = value


@provides("pyker.clrt.vload2")
def clrt_vload2(offset: Number, array: Array) -> Array:
    """The vector of the 2 elements from array[2 * offset] on."""
    return loaded_vector(offset, array, 2)


@provides("pyker.clrt.vstore2")
def clrt_vstore2(vector: Array, offset: Number, array: Array) -> None:
    """Store the vector in the 2 elements from array[2 * offset] on."""
    store_vector(vector, offset, array, 2)


@provides("pyker.clrt.vload3")
def clrt_vload3(offset: Number, array: Array) -> Array:
    """The vector of the 3 elements from array[3 * offset] on."""
    return loaded_vector(offset, array, 3)


@provides("pyker.clrt.vstore3")
def clrt_vstore3(vector: Array, offset: Number, array: Array) -> None:
    """Store the vector in the 3 elements from array[3 * offset] on."""
    store_vector(vector, offset, array, 3)


@provides("pyker.clrt.vload4")
def clrt_vload4(offset: Number, array: Array) -> Array:
    """The vector of the 4 elements from array[4 * offset] on."""
    return loaded_vector(offset, array, 4)


@provides("pyker.clrt.vstore4")
def clrt_vstore4(vector: Array, offset: Number, array: Array) -> None:
    """Store the vector in the 4 elements from array[4 * offset] on."""
    store_vector(vector, offset, array, 4)


@provides("pyker.clrt.vload8")
def clrt_vload8(offset: Number, array: Array) -> Array:
    """The vector of the 8 elements from array[8 * offset] on."""
    return loaded_vector(offset, array, 8)


@provides("pyker.clrt.vstore8")
def clrt_vstore8(vector: Array, offset: Number, array: Array) -> None:
    """Store the vector in the 8 elements from array[8 * offset] on."""
    store_vector(vector, offset, array, 8)


@provides("pyker.clrt.vload16")
def clrt_vload16(offset: Number, array: Array) -> Array:
    """The vector of the 16 elements from array[16 * offset] on."""
    return loaded_vector(offset, array, 16)


@provides("pyker.clrt.vstore16")
def clrt_vstore16(vector: Array, offset: Number, array: Array) -> None:
    """Store the vector in the 16 elements from array[16 * offset] on."""
    store_vector(vector, offset, array, 16)
