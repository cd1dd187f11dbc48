"""Lazy `a[mask]`, whose length is not known until something asks for it.

It is held as the mask and an array of a's shape, of which only the selected elements count. An element-wise
function works on that array, and `a[mask] = ...` stores it where the mask is true. So `a[m] = f(a[m])` is one
kernel, and needs no wait. Any other use resolves it: the extension calls `Selection.resolve`, and the object
becomes an ordinary array.
"""

from __future__ import annotations

import contextvars
import functools
import sys
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pyker import _native
from pyker._algorithms.scan.compaction import flat_nonzero
from pyker._array.ndarray import ndarray
from pyker._base.float_traps import is_trapping
from pyker._language.work_item import running
from .operands import choose_between
from .primitives import converted, gather, is_python_number, materialised, positions


class Mask:
    """A snapshot of a mask, which the selections by it share."""

    _newest: Callable[[], Mask | None] = staticmethod(lambda: None)
    # The last array of flags whose places were found, while it lives: its count of writes, and those places.
    _counted: tuple[Callable[[], ndarray | None], int, ndarray] | None = None

    def __init__(self, flags: ndarray) -> None:
        self.flags = converted(flags, flags.dtype)
        self._source = weakref.ref(flags)
        self._places: ndarray | None = None

    @classmethod
    def of(cls, flags: ndarray) -> Mask:
        mask = cls._newest()
        if mask is None or not mask.flags._has_values_of(flags):
            mask = cls(flags)
            cls._newest = weakref.ref(mask)
        return mask

    def spread(self, rank: int) -> ndarray:
        """The flags, with further axes of length 1."""
        flags: ndarray = self.flags[(..., *[None] * (rank - self.flags.ndim))]
        return flags

    def _find_places(self) -> Any:
        source = self._source()
        if source is None or not self.flags._has_values_of(source):
            return true_places(self.flags)
        reference, writes, places = Mask._counted or (lambda: None, 0, None)
        if reference() is not source or writes != source._write_count:
            places = true_places(self.flags)
            writes = source._write_count
            if self.flags._has_values_of(source):
                Mask._counted = weakref.ref(source, Mask._forget), writes, places
        return places

    @classmethod
    def _forget(cls, reference: object) -> None:
        if cls._counted is not None and cls._counted[0] is reference:
            cls._counted = None

    def take_from(self, values: ndarray) -> ndarray:
        """`values[mask]`. It waits for the count, and only the selected elements are ever evaluated."""
        rank = self.flags.ndim
        if self._places is None:
            self._places = self._find_places()
        places, rest = self._places, values.shape[rank:]
        if (flat := values._reshaped((self.flags.size, *rest))) is not None:
            values, indices = flat, [places]
        else:
            indices = unravelled(places, self.flags.shape)
        indices = [index[(..., *[None] * len(rest))] for index in indices]
        for axis, length in enumerate(rest):
            after = len(rest) - axis - 1
            indices.append(positions((length, *[1] * after), (1, *[0] * after), 0, values._devices))
        return gather(values, indices)


def true_places(flags: ndarray) -> Any:
    """The positions of the true elements, in C order."""
    (flags,) = materialised(flags._original())
    if (places := _native.read_by_numpy("nonzero", np.flatnonzero, (flags,), {}, sys.maxsize)) is not None:
        return places
    return flat_nonzero(*materialised(flags.reshape(-1)))


def unravelled(places: ndarray, shape: Sequence[int]) -> list[ndarray]:
    indices = [places]
    for length in shape[:0:-1]:
        indices[:1] = divmod(indices[0], length)
    return indices


class Selection:
    def __init__(self, values: ndarray, mask: Mask) -> None:
        self.values, self.mask = values, mask
        # The devices and the options are those of the line that made it.
        self._context = contextvars.copy_context()
        # For a view of another selection: that one, and how to view it.
        self._base: tuple[ndarray, Callable[[ndarray], ndarray]] | None = None
        self._views: list[weakref.ref[ndarray]] = []

    def is_aliased(self) -> bool:
        return self._base is not None or any(view() is not None for view in self._views)

    def attach_to(self, array: ndarray) -> ndarray:
        array._selection = self
        # It keeps more memory alive than its elements would take.
        self.values._release_when_old(functools.partial(_resolve_if_alive, weakref.ref(array)))
        return array

    def resolve(self, array: ndarray) -> None:
        item, running.item = running.item, None
        try:
            if self._base is None:
                array._resolve_as(self._context.copy().run(self.mask.take_from, self.values))
            else:
                base, view_of = self._base
                _resolve(base)
                array._resolve_as(view_of(base))
        finally:
            running.item = item
        array._selection = None
        for view in self._views:
            _resolve_if_alive(view)


def selection_of(value: object) -> Selection | None:
    return value._selection if type(value) is ndarray and value._is_selection else None


def _resolve(array: ndarray) -> None:
    if (selection := selection_of(array)) is not None:
        selection.resolve(array)


def _resolve_if_alive(reference: weakref.ref[ndarray]) -> None:
    if (array := reference()) is not None:
        _resolve(array)


def _selected(values: ndarray, mask: Mask) -> ndarray:
    """Nothing else may hold `values`."""
    return Selection(values, mask).attach_to(
        _native.lazy_selection(values, values.ndim - mask.flags.ndim + 1)
    )


def may_select_lazily(a: ndarray, flags: Any) -> bool:
    """Whether `a[flags]` is a selection by the leading axes, in a place where work is put off."""
    if type(flags) is not ndarray or flags.dtype != bool or flags.shape != a.shape[: max(flags.ndim, 1)]:
        return False
    if flags.ndim == 0 or a.size == 0 or any(x._is_shared or x._has_external_users for x in (a, flags)):
        return False
    return _native.devices_for((a, flags))[0]._runs_compiled_code and not is_trapping()


def select(a: ndarray, flags: ndarray) -> ndarray:
    """`a[flags]`, if `may_select_lazily`."""
    return _selected(converted(a, a.dtype), Mask.of(flags))


def _is_same_for_all(operand: Any, rank: int) -> bool:
    """Whether it meets each of the selected elements, or rows, in the same way."""
    if type(operand) in (ndarray, np.ndarray):
        return bool(operand.ndim < rank and operand.dtype.kind in "biufc")
    is_setting = operand is None or isinstance(operand, type | np.dtype | str)
    return is_setting or is_python_number(operand) or isinstance(operand, np.number | np.bool_)


def _apply(function: Callable[..., Any], operands: Sequence[Any]) -> tuple[Any, Mask] | None:
    """What the function gives for all the elements, if the operands are selections by one mask."""
    selections = [selection_of(operand) for operand in operands]
    first = next((each for each in selections if each is not None), None)
    if first is None or is_trapping():
        return None
    mask, shape = first.mask, first.values.shape
    for operand, selection in zip(operands, selections, strict=True):
        if selection is None:
            if not _is_same_for_all(operand, len(shape) - mask.flags.ndim + 1):
                return None
        elif selection.values.ndim != len(shape) or not (
            selection.mask is mask or selection.mask.flags._has_values_of(mask.flags)
        ):
            return None
    try:
        return function(
            *(x if s is None else s.values for x, s in zip(operands, selections, strict=True))
        ), mask
    except (ValueError, TypeError, OverflowError):
        # Only the selected elements can tell whether it is an error, and how to word it.
        return None


def map_selections(function: Callable[..., Any], operands: Sequence[Any]) -> Any:
    """The new array or arrays that an element-wise function gives, as selections. None to decline."""
    if (applied := _apply(function, operands)) is None:
        return None
    results, mask = applied
    several = results if isinstance(results, tuple) else (results,)
    if any(type(each) is not ndarray for each in several):
        return None
    selected = tuple(_selected(each, mask) for each in several)
    return selected if isinstance(results, tuple) else selected[0]


def update_selection(ufunc: Callable[..., Any], operands: Sequence[Any], out: Any) -> bool:
    """`ufunc(*operands, out=out)`, if `out` is a selection and can stay one."""
    old = selection_of(out)
    if old is None or old.is_aliased() or not any(operand is out for operand in operands):
        return False
    values, _ = _apply(ufunc, operands) or (None, None)
    if type(values) is not ndarray or values.shape != old.values.shape:
        return False
    if not np.can_cast(values.dtype, out.dtype, "same_kind") or selection_of(out) is not old:
        return False
    Selection(values if values.dtype == out.dtype else converted(values, out.dtype), old.mask).attach_to(out)
    return True


def view_selection(a: ndarray, view_of: Callable[[ndarray], ndarray]) -> ndarray:
    """`view_of(a)`, for a view of each element. A selection is resolved together with its views."""
    base = selection_of(a)
    if base is None:
        return view_of(a)
    view = _selected(view_of(base.values), base.mask)
    view._selection._base = a, view_of
    base._views.append(weakref.ref(view))
    return view


def values_selected_by(value: Any, flags: ndarray, target: ndarray) -> ndarray | None:
    """An array that broadcasts to the target, for `target[flags] = value`, if that is a selection by them."""
    selection = selection_of(value)
    if selection is None or not may_select_lazily(target, flags):
        return None
    values = selection.values
    fits = values.ndim == target.ndim and all(
        own in (1, wanted) for own, wanted in zip(values.shape, target.shape, strict=False)
    )
    return values if fits and selection.mask.flags._has_values_of(flags) else None


def reduce_selection(function: Callable[..., Any], neutral: int, a: Any) -> Any:
    """A reduction of all the elements, which a `neutral` one does not change. None to decline."""
    selection = selection_of(a)
    if selection is None or is_trapping():
        return None
    values = selection.values
    return function(choose_between(selection.mask.spread(values.ndim), values, values.dtype.type(neutral)))


def average_selection(a: Any) -> Any:
    """The mean of floats. It waits for their count, since NumPy warns if there are none."""
    selection = selection_of(a)
    if selection is None or is_trapping() or a.dtype.char not in "fd":
        return None
    values = selection.values
    if values.size > 2 ** (np.finfo(a.dtype).nmant + 1):
        return None
    # The imaginary parts count the elements, exactly and in the same pass.
    total = choose_between(selection.mask.spread(values.ndim), values + 1j, 0).sum()
    count = total.imag.item()
    return total.real / count if count else None


_ELEMENTWISE = {"where": 3, "clip": 3, "round": 2, "around": 2, "isclose": 2}
_ELEMENTWISE |= dict.fromkeys(["angle", "sinc", "fix", "nan_to_num", "copy"], 1)
_NEUTRAL = {"sum": 0, "any": 0, "count_nonzero": 0, "all": 1}


def selection_route(name: str, function: Callable[..., Any]) -> Callable[[Any, Any], Any] | None:
    """As `numpy_routes.route_for`, for the functions that need not resolve a selection."""
    if name in _ELEMENTWISE:
        # Any further argument is `out`, and `where` of one array is another function.
        counts = range(3 if name == "where" else 1, _ELEMENTWISE[name] + 1)
        return lambda args, kwargs: (
            None if kwargs or len(args) not in counts else map_selections(function, args)
        )
    if name not in _NEUTRAL and name != "mean":
        return None
    reduce = (
        average_selection if name == "mean" else functools.partial(reduce_selection, function, _NEUTRAL[name])
    )
    return lambda args, kwargs: None if kwargs or len(args) != 1 else reduce(args[0])
