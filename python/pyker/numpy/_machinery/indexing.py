"""Reading and assigning by any of NumPy's indices."""

from __future__ import annotations

import dis
import functools
import math
import operator
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pyker._algorithms.scatter import scatter
from pyker._array.allocation import MAX_RANK
from pyker._array.ndarray import ndarray
from pyker._interop.foreign import is_foreign
from .primitives import (
    as_array,
    as_scalar,
    as_value_for,
    assign,
    checked_indices,
    converted,
    gather,
    holds_arrays,
    materialised,
    positions,
    strided,
    unchecked,
)
from .selections import may_select_lazily, select, true_places, unravelled, values_selected_by
from .views import broadcast_to, reshape

_ALL = slice(None)
_STORE_SUBSCR = dis.opmap["STORE_SUBSCR"]


class _Selection(NamedTuple):
    """`view[indices]`, with an index for each axis. They broadcast to `shape`."""

    view: ndarray
    indices: list[Any]
    shape: tuple[int, ...]
    is_unique: bool


def _item(item: Any) -> Any:
    """None, `...`, a slice, an int, or an array of integers or bools on either side."""
    if item is None or item is ... or isinstance(item, slice):
        return item
    # PyTorch's tensors and JAX's arrays have __index__ whatever their shape.
    if is_foreign(item):
        item = as_array(item)
        item = int(item) if item.ndim == 0 and item.dtype.kind in "iu" else item
    if not isinstance(item, ndarray | np.ndarray | bool | np.bool_) and hasattr(item, "__index__"):
        return operator.index(item)
    array = as_array(item) if holds_arrays(item) else item if isinstance(item, ndarray) else np.asarray(item)
    if array.size == 0 and isinstance(item, list | tuple | range):
        return array.astype(np.int64)
    if array.dtype.kind not in "biu":
        raise IndexError("an index is made of integers, slices, `...`, None, and arrays of integers or bools")
    is_number = isinstance(item, ndarray) and item._is_scalar and array.dtype.kind != "b"
    return int(array) if is_number else array


def _items(key: Any) -> tuple[Any, ...]:
    return tuple(map(_item, key if isinstance(key, tuple) else (key,)))


def _is_array(item: Any) -> bool:
    return isinstance(item, ndarray | np.ndarray)


def _is_mask(item: Any) -> bool:
    return _is_array(item) and item.dtype == bool


def _axes_taken(item: Any) -> int:
    return 0 if item is None or item is ... else item.ndim if _is_mask(item) else 1


def _check_mask(mask: Any, lengths: tuple[int, ...], first_axis: int) -> None:
    for axis, (own, wanted) in enumerate(zip(mask.shape, lengths, strict=False), first_axis):
        if own not in (0, wanted):
            raise IndexError(
                f"a boolean index has the size {own} along axis {axis}, and the array has {wanted}"
            )


def _true_places(mask: Any, beside: ndarray) -> list[ndarray]:
    if isinstance(mask, np.ndarray):
        return [as_array(each, beside) for each in np.nonzero(np.atleast_1d(mask))]
    return unravelled(true_places(mask), mask.shape)


def _select(a: ndarray, items: tuple[Any, ...]) -> _Selection:
    spare = a.ndim - sum(map(_axes_taken, items))
    if spare < 0:
        raise IndexError(
            f"too many indices: the array has {a.ndim} dimensions, and {a.ndim - spare} were indexed"
        )
    if sum(item is ... for item in items) > 1:
        raise IndexError("an index can have only one ellipsis ('...')")
    basic: list[Any] = []
    # By the view's axis. Beside an array, an integer counts as one too.
    chosen: dict[int, Any] = {}
    unchecked: list[tuple[int, int]] = []
    axis = 0
    for item in items:
        if item is ...:
            basic += [_ALL] * spare
            axis += spare
        elif item is None or isinstance(item, slice):
            basic.append(item)
        elif _is_mask(item):
            _check_mask(item, a.shape[axis:], axis)
            chosen.update(enumerate(_true_places(item, a), len(basic)))
            basic += [_ALL] * item.ndim or [None]
        else:
            chosen[len(basic)] = item
            unchecked.append((len(basic), axis))
            basic.append(_ALL)
        axis += _axes_taken(item)
    view = a._basic_view(tuple(basic))
    assert view is not None
    try:
        block = np.broadcast_shapes(*(getattr(each, "shape", ()) for each in chosen.values()))
    except ValueError:
        shapes = " ".join(str(getattr(each, "shape", ())) for each in chosen.values())
        raise IndexError(f"the index arrays could not be broadcast together with shapes {shapes}") from None
    for place, axis in unchecked:
        index, length = chosen[place], view.shape[place]
        if isinstance(index, int):
            if not -length <= index < length:
                raise IndexError(f"index {index} is out of bounds for axis {axis} with size {length}")
            chosen[place] = index % length
        else:
            is_used = math.prod(block) > 0 or index.ndim == 0
            chosen[place] = checked_indices(index if is_used else np.zeros(block, int), length, axis, a)

    # Their axes take the place of the first if they stand together, and else come first.
    marks = [k for k, item in enumerate(items) if _is_array(item) or isinstance(item, int)]
    start = min(chosen) if marks[-1] - marks[0] == len(marks) - 1 else 0
    others = [k for k in range(view.ndim) if k not in chosen]
    lengths = [view.shape[k] for k in others]
    shape = (*lengths[:start], *block, *lengths[start:])
    if len(shape) > MAX_RANK:
        raise IndexError(f"an array has at most {MAX_RANK} dimensions, and this index gives {len(shape)}")
    indices = dict(chosen)
    for place, index in chosen.items():
        if isinstance(index, ndarray):
            indices[place] = index[
                (*[None] * (start + len(block) - index.ndim), ..., *[None] * len(others[start:]))
            ]
    device = a._devices
    for rank, place in enumerate(others):
        if view.shape[place] != 1:
            along = rank if rank < start else rank + len(block)
            steps = [int(k == along) for k in range(len(shape))]
            sizes = [n if step else 1 for n, step in zip(shape, steps, strict=True)]
            indices[place] = positions(sizes, steps, 0, device)
    # An axis of length 1 would only add to the kernel's arguments.
    kept = sorted(indices)
    view = strided(view, [view.shape[k] for k in kept], [view.strides[k] for k in kept])
    is_unique = all(_is_mask(item) for item in items if _is_array(item))
    return _Selection(view, [indices[k] for k in kept], shape, is_unique)


def _with_one_mask_axis(a: ndarray, items: tuple[Any, ...]) -> tuple[ndarray, tuple[Any, ...]]:
    """A mask alone can often be flattened with the array, which saves dividing its places up again."""
    if (
        len(items) == 1
        and _is_mask(items[0])
        and items[0].ndim > 1
        and items[0].shape == a.shape[: items[0].ndim]
    ):
        flat = a._reshaped((items[0].size, *a.shape[items[0].ndim :]))
        if flat is not None:
            return flat, (items[0].reshape(-1),)
    return a, items


def _by_leading_mask(a: ndarray, items: tuple[Any, ...]) -> tuple[ndarray, Any] | None:
    """A view and a mask of its leading axes that select what the items do, as for `a[0, mask, 1:]`."""
    place = next((k for k, item in enumerate(items) if not isinstance(item, int)), 0)
    mask, rest = items[place], items[place + 1 :]
    if not _is_mask(mask) or any(map(_is_array, rest)):
        return None
    view = a._basic_view((*items[:place], *[_ALL] * mask.ndim, *rest))
    return (view, mask) if view is not None and mask.shape == view.shape[: mask.ndim] else None


def _has_ellipsis(key: Any) -> bool:
    return key is ... or (isinstance(key, tuple) and any(item is ... for item in key))


def getitem(a: ndarray, key: Any) -> ndarray:
    if a._is_scalar:
        a = converted(a, a.dtype)
    result = a._basic_view(key)
    if result is None:
        items = _items(key)
        result = a._basic_view(items)
    if result is None and (masked := _by_leading_mask(a, items)) is not None and may_select_lazily(*masked):
        return select(*masked)
    if result is None:
        selection = _select(*_with_one_mask_axis(a, items))
        result = gather(selection.view, selection.indices)
    return result if result.ndim or _has_ellipsis(key) else as_scalar(result)


def _has_distinct_elements(a: ndarray) -> bool:
    """Whether it is sure to. A view made from strides may show one element in several places."""
    reach = 0
    for step, length in sorted(zip(map(abs, a.strides), a.shape, strict=True)):
        if length > 1 and step <= reach:
            return False
        reach += step * (length - 1)
    return True


def places_of(a: ndarray, key: Any) -> tuple[ndarray, ndarray, bool]:
    """A 1-D view of a's memory, the places in it that `key` selects, and whether they are sure to differ."""
    items = _items(key)
    view, device = a._basic_view(items), a._devices
    selection = None if view is not None else _select(*_with_one_mask_axis(a, items))
    view = selection.view if selection is not None else view
    assert view is not None
    # The largest unit that serves, so that an algorithm which needs memory for each place takes the least.
    unit = math.gcd(*(s for s, n in zip(view.strides, view.shape, strict=True) if n > 1)) or a.itemsize
    steps = [
        stride // unit if length > 1 else 0 for stride, length in zip(view.strides, view.shape, strict=True)
    ]
    reaches = [step * (length - 1) for step, length in zip(steps, view.shape, strict=True)]
    start = -sum(reach for reach in reaches if reach < 0)
    memory = strided(view, (sum(map(abs, reaches)) + 1 if view.size else 0,), (unit,), -start * unit)
    if selection is None:
        return memory, positions(view.shape, steps, start, device), _has_distinct_elements(view)
    places = positions(selection.shape, [0] * len(selection.shape), start, device)
    for index, step in zip(selection.indices, steps, strict=True):
        places = places + index * step
    return memory, places, selection.is_unique and _has_distinct_elements(view)


def with_target(target: ndarray, places: ndarray, values: ndarray, write: Callable[..., None]) -> None:
    """Calls `write` with the three on one device. The last two must not overlap the first."""
    moved = materialised(target, places, values)
    write(*moved)
    if moved[0] is not target:
        assign(target, moved[0])


def _fitted(value: Any, shape: tuple[int, ...], beside: ndarray) -> ndarray:
    array = as_array(value, beside)
    extra = max(array.ndim - len(shape), 0)
    if set(array.shape[:extra]) == {1}:
        array = reshape(array, array.shape[extra:])
    return broadcast_to(array, shape)


def delitem(a: ndarray, key: Any) -> None:
    raise ValueError("the elements of an array cannot be deleted: `delete` makes a copy without them")


def _refuse_compiled_swap(a: ndarray, row: ndarray, value: ndarray) -> None:
    """NumPy's compiled `shuffle` takes a device array for a list, and swaps rows as if they were copies.

    It leaves no frame, so it is told from an assignment in Python by the instruction that is running.
    """
    if value.shape != row.shape or value._offset == row._offset or not a._overlaps(value):
        return
    caller = sys._getframe(2).f_back  # Past `setitem` and `ndarray.__setitem__`.
    if caller is not None:
        code = caller.f_code
        if code.co_code[caller.f_lasti] == _STORE_SUBSCR or {"setitem", "__setitem__"} & {*code.co_names}:
            return
    raise TypeError(
        "compiled code that swaps rows through views, as NumPy's own shuffle does, would lose some of them: "
        "use pyker.numpy.random, or assign a copy() of the row"
    )


def _assign_where(a: ndarray, mask: Any, value: Any) -> None:
    assign(a, value, as_array(mask, a)[(..., *[None] * (a.ndim - mask.ndim))])


def setitem(a: ndarray, key: Any, value: Any) -> None:
    if a._is_scalar:
        if not (isinstance(key, ndarray) and key.dtype == bool and key.ndim == 0):
            raise TypeError("an element or a full reduction is a scalar, and cannot be assigned to")
        # The array API has no scalars, and its libraries patch their results through a mask.
        a._is_scalar = False
    if a._is_read_only:
        raise ValueError("assignment destination is read-only")
    view = a._basic_view(key)
    if view is None:
        items = _items(key)
        view = a._basic_view(items)
    if view is not None:
        if view.ndim == 0 and isinstance(value, list | tuple) and not _has_ellipsis(key):
            # NumPy decides whether a sequence is an error, and which.
            np.empty(1, a.dtype)[0] = [0] * len(value)
        if type(key) is int and view.ndim and type(value) is ndarray:
            _refuse_compiled_swap(a, view, value)
        return assign(view, value)
    masked = _by_leading_mask(a, items)
    whole = None if masked is None else values_selected_by(value, masked[1], masked[0])
    if masked is not None and whole is not None and _has_distinct_elements(masked[0]):
        return _assign_where(*masked, whole)
    value = as_value_for(a, unchecked(value))
    if masked is not None:
        view, mask = masked
        if len(items) == 1 and mask.ndim == a.ndim and value.ndim > 1:
            raise TypeError(f"a mask takes a value of 0 or 1 dimensions, not of {value.ndim}")
        # The same for each selected element or row.
        if (value.size == 1 or value.ndim <= view.ndim - mask.ndim) and _has_distinct_elements(view):
            return _assign_where(view, mask, reshape(value, ()) if value.size == 1 and value.ndim else value)
    target, places, is_unique = places_of(a, items)
    values = converted(_fitted(value, places.shape, a), a.dtype, range(places.ndim))
    if places.size:
        with_target(
            target, reshape(places, -1), reshape(values, -1), functools.partial(scatter, unique=is_unique)
        )
    return None
