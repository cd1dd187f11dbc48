"""Coordinate grids, and the objects that build arrays from slices: mgrid, ogrid, r_ and c_."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray
from .._machinery.dispatch import FUNCTIONS, implements, with_fallback
from .._machinery.primitives import (
    NotOnDevice,
    as_arrays,
    as_viewables,
    device_dtype,
    is_python_number,
    result_dtype,
)
from .._machinery.views import broadcast_to
from . import ufuncs
from .axes import with_rank
from .creation import empty
from .index_arithmetic import coordinate, valid_shape, with_length
from .joining import as_columns, concatenate
from .ranges import arange, host_value, linspace
from .selecting import flatnonzero


def _along(line: ndarray, axis: int, rank: int) -> ndarray:
    return line.reshape(with_length((1,) * rank, axis, line.size))


@implements("meshgrid")
def meshgrid(*xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> tuple[ndarray, ...]:
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    axes = list(range(len(xi)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    lines = as_arrays(*xi) if copy else as_viewables(*xi)
    grids = [_along(line, axis, len(xi)) for line, axis in zip(lines, axes, strict=True)]
    if not sparse:
        shape = tuple(grids[axis].size for axis in axes)
        grids = [grid if grid.shape == shape else broadcast_to(grid, shape) for grid in grids]
    return tuple(grid.copy("C") if copy else grid for grid in grids)


def _dense(lines: Sequence[ndarray], dtype: np.dtype[Any]) -> ndarray:
    """The grids of a sparse grid's lines, stacked."""
    shape = (len(lines), *(line.size for line in lines))
    if not lines:
        return empty(shape, dtype)
    layer = coordinate(shape, 0, lines[0]._devices)
    grids = lines[0].astype(dtype, copy=False)
    for k in range(1, len(lines)):
        grids = ufuncs.choose_between(layer == k, lines[k].astype(dtype, copy=False), grids)
    return with_rank(grids, len(shape))


@implements("indices")
def indices(dimensions: Any, dtype: Any = int, sparse: bool = False) -> Any:
    shape, element = valid_shape(tuple(dimensions)), device_dtype(dtype)
    lines = tuple(coordinate(shape, axis, None).astype(element, copy=False) for axis in range(len(shape)))
    return lines if sparse else _dense(lines, element)


@implements("fromfunction")
def fromfunction(function: Callable[..., Any], shape: Any, *, dtype: Any = float, **kwargs: Any) -> Any:
    if kwargs.pop("like", None) is not None:
        raise NotOnDevice("pyker lacks like=")
    lines = indices(shape, dtype, sparse=True)
    return function(*meshgrid(*lines, indexing="ij"), **kwargs)


@implements("ix_")
def ix_(*args: Any) -> tuple[ndarray, ...]:
    lines = []
    for given, line in zip(args, as_viewables(*args), strict=True):
        if line.ndim != 1:
            raise ValueError(f"ix_ needs sequences of 1 dimension, not {line.ndim}")
        if line.size == 0 and not isinstance(given, ndarray | np.ndarray):
            line = line.astype(np.intp)
        lines.append(flatnonzero(line) if line.dtype == np.bool_ else line)
    return tuple(_along(line, axis, len(lines)) for axis, line in enumerate(lines))


def _parts(key: slice) -> tuple[Any, Any, Any]:
    start, stop, step = (host_value(part) for part in (key.start, key.stop, key.step))
    return 0 if start is None else start, stop, 1 if step is None else step


def _is_count(step: Any) -> bool:
    """An imaginary step is a number of points."""
    return isinstance(step, complex | np.complexfloating)


def _grid_lines(keys: Any, sparse: bool = True) -> tuple[list[ndarray], np.dtype[Any]]:
    if not isinstance(keys, tuple) or not all(isinstance(key, slice) for key in keys):
        raise NotOnDevice("its index is not made of slices")
    ranges = [_parts(key) for key in keys]
    numbers = [
        x for start, stop, step in ranges for x in (start, stop, abs(step) if _is_count(step) else step)
    ]
    if not all(isinstance(x, int | float | np.integer | np.floating) for x in numbers):
        raise NotOnDevice("its slices are not of real numbers")
    dtype = device_dtype(np.result_type(0, *numbers))
    counts = [
        int(abs(step)) if _is_count(step) else math.ceil((stop - start) / step)
        for start, stop, step in ranges
    ]
    shape, lines = valid_shape([max(0, count) for count in counts] if sparse else counts), []
    for axis, (start, stop, step) in enumerate(ranges):
        if _is_count(step):
            step = 1 if shape[axis] == 1 else (stop - start) / float(shape[axis] - 1)
        lines.append(coordinate(shape, axis, None).astype(dtype, copy=False) * step + start)
    return lines, dtype


def _line(key: slice) -> ndarray:
    start, stop, step = _parts(key)
    return _grid_lines((key,))[0][0] if _is_count(step) else arange(start, stop, step)


def _mgrid(key: Any) -> ndarray:
    return _line(key) if isinstance(key, slice) else _dense(*_grid_lines(key, sparse=False))


def _ogrid(key: Any) -> Any:
    return _line(key) if isinstance(key, slice) else tuple(_grid_lines(key)[0])


def _joined(key: Any, shaped: Callable[[ndarray], ndarray], axis: int) -> ndarray:
    items = []
    for item in key if isinstance(key, tuple) else (key,):
        if isinstance(item, str):
            raise NotOnDevice("pyker lacks its string directives")
        if isinstance(item, slice):
            start, stop, step = _parts(item)
            item = linspace(start, stop, int(abs(step))) if _is_count(step) else arange(start, stop, step)
        items.append(item)
    arrays = as_arrays(*items)
    dtype = result_dtype(*(x if is_python_number(x) else a for x, a in zip(items, arrays, strict=True)))
    pieces = [np.array(x, dtype) if is_python_number(x) else a for x, a in zip(items, arrays, strict=True)]
    return concatenate([shaped(piece) for piece in as_arrays(*pieces)], axis, dtype=dtype)


class _Indexed:
    """A function that is called with square brackets."""

    def __init__(self, name: str, theirs: Any, function: Callable[[Any], Any]) -> None:
        self.__module__, self._name = "pyker.numpy", name
        self._function = with_fallback(function, name, theirs.__getitem__)
        self.__doc__ = f"`numpy.{name}`, on a device."
        FUNCTIONS[name] = self

    def __getitem__(self, key: Any) -> Any:
        return self._function(key)

    def __reduce__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"pyker.numpy.{self._name}"


mgrid = _Indexed("mgrid", np.mgrid, _mgrid)
ogrid = _Indexed("ogrid", np.ogrid, _ogrid)
r_ = _Indexed("r_", np.r_, lambda key: _joined(key, lambda piece: with_rank(piece, 1), 0))
c_ = _Indexed("c_", np.c_, lambda key: _joined(key, as_columns, -1))
