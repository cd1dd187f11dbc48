"""Arrays that are made of other arrays' elements."""

import numpy as np

from ._intrinsics import Array, Value, provides, refuse, upper_bound
from .axes import as_array, checked_axis
from .number_types import is_number, whole


def parts_to_join(arrays: Value) -> tuple[Array, ...]:
    if not isinstance(arrays, tuple) or len(arrays) == 0:
        refuse("in a kernel, the arrays to join are a tuple or a list display, with at least one")
    return tuple(as_array(part) for part in arrays)


def joined_along(parts: tuple[Array, ...], axis: int) -> Array:
    first = parts[0]
    room, type_ = 0, first.dtype
    for part in parts:
        if part.ndim != first.ndim:
            refuse("the arrays to join must all have the same number of dimensions")
        room, type_ = room + upper_bound(part.shape[axis]), np.promote_types(type_, part.dtype)
    before, after = first.shape[:axis], first.shape[axis + 1 :]
    result, end = np.empty((*before, room, *after), type_), 0
    skipped = (slice(None),) * axis
    for part in parts:
        if part.shape[:axis] != before or part.shape[axis + 1 :] != after:
            raise ValueError("the arrays to join must have the same lengths along all other axes")
        result[(*skipped, slice(end, end + part.shape[axis]))] = part
        end += part.shape[axis]
    return result[(*skipped, slice(end))]


@provides("numpy.concatenate", "numpy.concat")
def join_arrays(arrays: Value, axis: Value = 0) -> Array:
    parts = parts_to_join(arrays)
    if axis is None:
        return joined_along(tuple(part.flatten() for part in parts), 0)
    for part in arrays:
        if is_number(part):
            refuse("single numbers cannot be concatenated", "use np.append, or make an array of each")
    return joined_along(parts, checked_axis(parts[0], axis))


@provides("numpy.append")
def append_values(arr: Value, values: Value, axis: Value = None) -> Array:
    return join_arrays((arr, values), axis)


@provides("numpy.hstack")
def join_across(tup: Value) -> Array:
    parts = parts_to_join(tup)
    return joined_along(parts, 0 if parts[0].ndim == 1 else 1)


@provides("numpy.vstack")
def join_down(tup: Value) -> Array:
    return joined_along(tuple(part[None] if part.ndim == 1 else part for part in parts_to_join(tup)), 0)


@provides("numpy.column_stack")
def join_columns(tup: Value) -> Array:
    return joined_along(tuple(part[:, None] if part.ndim == 1 else part for part in parts_to_join(tup)), 1)


@provides("numpy.stack")
def join_on_new_axis(arrays: Value, axis: Value = 0) -> Array:
    parts = parts_to_join(arrays)
    for part in arrays:
        if is_number(part):
            refuse("in a kernel, stack() takes arrays", "use np.array for numbers")
    along = checked_axis(parts[0][None], axis)
    return joined_along(tuple(part[(*(slice(None),) * along, None)] for part in parts), along)


@provides("numpy.roll")
def rolled_vector(a: Value, shift: Value) -> Array:
    a = as_array(a)
    result, steps = np.empty(a.shape, a.dtype), whole(shift)
    for k in range(a.size):
        result.flat[(k + steps % a.size) % a.size] = a.flat[k]
    return result
