"""OpenCL's as_ functions, and its vector loads and stores."""

import numpy as np

from .._intrinsics import Array, Number, NumberType, make_vector, provides, refuse, ufunc
from ..number_types import numpy_number, signed_type, viewed, whole


@ufunc("pyker.clrt.as_char", type_=np.int8)
@ufunc("pyker.clrt.as_uchar", type_=np.uint8)
@ufunc("pyker.clrt.as_short", type_=np.int16)
@ufunc("pyker.clrt.as_ushort", type_=np.uint16)
@ufunc("pyker.clrt.as_int", type_=np.int32)
@ufunc("pyker.clrt.as_uint", type_=np.uint32)
@ufunc("pyker.clrt.as_long", type_=np.int64)
@ufunc("pyker.clrt.as_ulong", type_=np.uint64)
@ufunc("pyker.clrt.as_half", type_=np.float16)
@ufunc("pyker.clrt.as_float", type_=np.float32)
@ufunc("pyker.clrt.as_double", type_=np.float64)
def reinterpreted(x: Number, *, type_: NumberType) -> Number:
    """The number of the named type that has the bits of x. A Python number takes the size of that type."""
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


def first_element(offset: Number, array: Array, width: int) -> int:
    if not (isinstance(array, np.ndarray) and array.ndim == 1 and array.dtype.kind in ("i", "u", "f")):
        refuse("vectors are loaded from and stored to 1-D arrays of integers or floats")
    if not 0 <= whole(offset) < len(array) // width:
        raise IndexError("the vector is out of the array's bounds")
    return whole(offset) * width


@provides("pyker.clrt.vload2", width=2)
@provides("pyker.clrt.vload3", width=3)
@provides("pyker.clrt.vload4", width=4)
@provides("pyker.clrt.vload8", width=8)
@provides("pyker.clrt.vload16", width=16)
def loaded_vector(offset: Number, array: Array, *, width: int) -> Array:
    """The vector of the `width` elements from array[width * offset] on."""
    first = first_element(offset, array, width)
    return make_vector(tuple(array[first + k] for k in range(width)))


@provides("pyker.clrt.vstore2", width=2)
@provides("pyker.clrt.vstore3", width=3)
@provides("pyker.clrt.vstore4", width=4)
@provides("pyker.clrt.vstore8", width=8)
@provides("pyker.clrt.vstore16", width=16)
def store_vector(vector: Array, offset: Number, array: Array, *, width: int) -> None:
    """Store the vector in the `width` elements from array[width * offset] on."""
    first = first_element(offset, array, width)
    if len(vector) != width:
        raise ValueError("the vector's width is not the one in the function's name")
    # All are read first, as the vector may be a view of the array.
    components = tuple(vector[k] for k in range(width))
    for k, value in enumerate(components):
        array[first + k] = value
