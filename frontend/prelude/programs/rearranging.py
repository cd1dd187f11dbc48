"""Views, and arrays of another's elements."""

import numpy as np

from .._intrinsics import (
    Array,
    Value,
    allocated_like,
    assumed,
    generate,
    in_programs,
    known,
    permuted,
    refuse,
    reshaped,
)
from ..number_types import whole
from .reductions import constant_axis, folded_axes, require_array


def as_lengths(given: Value) -> Value:
    """A method takes a tuple, or its items."""
    return given[0] if len(given) == 1 and isinstance(given[0], tuple) else given


@in_programs("numpy.shape")
def shape_of_array(a: Array) -> tuple[int, ...]:
    require_array(a)
    return tuple(a.shape)


@in_programs("numpy.size")
def size_of_array(a: Array, axis: Value = None) -> int:
    require_array(a)
    return int(a.size if axis is None else a.shape[axis])


@in_programs("numpy.ndim")
def rank_of_array(a: Array) -> int:
    require_array(a)
    return int(a.ndim)


@in_programs("ndarray.reshape")
def reshape_method(a: Array, *shape: Value) -> Array:
    require_array(a)
    if len(shape) == 0:
        refuse("this takes a shape")
    return reshaped(a, as_lengths(shape), False)


@in_programs("numpy.reshape")
def reshape_function(a: Array, /, shape: Value) -> Array:
    return reshape_method(a, shape)


@in_programs("numpy.ravel", "ndarray.ravel")
def ravel_array(a: Array) -> Array:
    require_array(a)
    return reshaped(a, (a.size,), True)


@in_programs("ndarray.flatten")
def flatten_array(a: Array) -> Array:
    return a.copy() if a.ndim == 1 else ravel_array(a.copy())


@in_programs("ndarray.transpose")
def transpose_method(a: Array, *axes: Value) -> Array:
    require_array(a)
    if len(axes) == 0 or axes[0] is None:
        return a.T
    return permuted(a, tuple(constant_axis(a, axis) for axis in as_lengths(axes)))


@in_programs("numpy.transpose", "numpy.permute_dims")
def transpose_function(a: Array, axes: Value = None) -> Array:
    return transpose_method(a, axes)


@in_programs("numpy.swapaxes", "ndarray.swapaxes")
def swap_axes(a: Array, axis1: int, axis2: int) -> Array:
    require_array(a)
    first, second = constant_axis(a, axis1), constant_axis(a, axis2)
    return permuted(a, tuple(second if k == first else first if k == second else k for k in range(a.ndim)))


@in_programs("numpy.expand_dims")
def expand_dims(a: Array, axis: int) -> Array:
    require_array(a)
    return a[(*(slice(None),) * constant_axis(a[None], axis), None)]


@in_programs("numpy.flip")
@in_programs("numpy.flipud", axis=0)
@in_programs("numpy.fliplr", axis=1)
def flip_array(m: Array, axis: Value = None) -> Array:
    axes = folded_axes(m, axis)
    return m[tuple(slice(None, None, -1 if k in axes else 1) for k in range(m.ndim))]


@in_programs("numpy.roll")
def roll_array(a: Array, shift: Value, axis: Value = None) -> Array:
    axes = folded_axes(a, axis)
    if isinstance(shift, np.ndarray) and shift.ndim == 1 and assumed(len(shift) == len(axes)):
        shift = tuple(shift[k] for k in range(len(axes)))
    shifts = shift if isinstance(shift, tuple) else (shift,) * len(axes)
    if (axis is None and a.ndim != 1) or len(shifts) != len(axes):
        refuse("this takes a shift for each axis")
    stored = a
    steps = tuple(whole(each) % max(a.shape[axes[k]], 1) for k, each in enumerate(shifts))

    def source_of(k: int, index: int) -> int:
        for place in tuple(range(len(axes))):
            if axes[place] == k:
                return index - steps[place]
        return index

    def element(index: tuple[int, ...]) -> Value:
        # The place before the first counts from the end.
        return stored[tuple(source_of(k, index[k]) for k in range(len(index)))]

    return generate(a.shape, a.dtype, element, a)


def require_arrays(arrays: Value) -> None:
    if not isinstance(arrays, tuple) or not 0 < len(arrays) <= 16:
        refuse("this takes a few arrays")
    for each in arrays:
        require_array(each)


@in_programs("numpy.concatenate", "numpy.concat")
def concatenate_arrays(arrays: Value, axis: int = 0) -> Array:
    require_arrays(arrays)
    first = arrays[0]
    along = constant_axis(first, axis)
    type_, total = first.dtype, 0
    for each in arrays:
        if each.ndim != first.ndim:
            refuse("these arrays differ in rank")
        for k in tuple(range(first.ndim)):
            if (
                k != along
                and not assumed(each.shape[k] == first.shape[k])
                and each.shape[k] != first.shape[k]
            ):
                raise ValueError("the arrays to join must have the same lengths along their other axes")
        type_, total = np.result_type(type_, each.dtype), total + each.shape[along]
    joined = allocated_like((*first.shape[:along], total, *first.shape[along + 1 :]), type_, arrays)
    start = 0
    for each in arrays:
        joined[(*(slice(None),) * along, slice(start, start + each.shape[along]))] = each
        start += each.shape[along]
    return joined


@in_programs("numpy.stack")
def stack_arrays(arrays: Value, axis: int = 0) -> Array:
    require_arrays(arrays)
    return concatenate_arrays(tuple(expand_dims(each, axis) for each in arrays), known(axis))


@in_programs("numpy.hstack")
def stack_horizontally(tup: Value) -> Array:
    require_arrays(tup)
    return concatenate_arrays(tup, 0 if tup[0].ndim == 1 else 1)


@in_programs("numpy.vstack")
def stack_vertically(tup: Value) -> Array:
    require_arrays(tup)
    return concatenate_arrays(tuple(each[None] if each.ndim == 1 else each for each in tup))


@in_programs("numpy.column_stack")
def stack_columns(tup: Value) -> Array:
    require_arrays(tup)
    return concatenate_arrays(tuple(each[:, None] if each.ndim == 1 else each for each in tup), 1)


@in_programs("numpy.triu", is_upper=True)
@in_programs("numpy.tril", is_upper=False)
def triangle_of(m: Array, k: int = 0, *, is_upper: bool) -> Array:
    require_array(m)
    if m.ndim < 2:
        refuse("this takes a matrix")
    offset = whole(k)

    def is_kept(index: tuple[int, ...]) -> bool:
        return index[1] - index[0] >= offset if is_upper else index[1] - index[0] <= offset

    return np.where(generate(m.shape[-2:], np.bool_, is_kept), m, m.dtype.type(0))
