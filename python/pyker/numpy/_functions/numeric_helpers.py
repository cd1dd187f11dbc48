"""What reductions, statistics and products have in common."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from pyker._array.ndarray import ndarray
from . import ufuncs
from .creation import empty

Axes = int | Sequence[int] | None

# The default of a keyword for which None means something.
ABSENT: Any = object()


def reduced_axes(axis: Axes, ndim: int) -> tuple[int, ...]:
    return tuple(range(ndim)) if axis is None else normalize_axis_tuple(axis, ndim)


def reduced_shape(shape: Sequence[int], axes: Sequence[int], keepdims: bool) -> tuple[int, ...]:
    if keepdims:
        return tuple(1 if k in axes else length for k, length in enumerate(shape))
    return tuple(length for k, length in enumerate(shape) if k not in axes)


def length_of(a: ndarray, axes: Sequence[int]) -> int:
    return math.prod(a.shape[k] for k in axes)


def moved_last(a: ndarray, *axes: int) -> ndarray:
    """A view. The axes are not negative."""
    return a.transpose((*(k for k in range(a.ndim) if k not in axes), *axes))


def along(a: ndarray, axis: int, start: int | None, stop: int | None) -> ndarray:
    """`a[start:stop]` on the given axis, which is not negative."""
    return a[(*(slice(None),) * axis, slice(start, stop))]


def cast(a: ndarray, dtype: Any) -> ndarray:
    return a if a.dtype == dtype else a.astype(dtype)


def check_casting(source: np.dtype[Any], target: np.dtype[Any], casting: Any) -> None:
    if not np.can_cast(source, target, casting):
        raise TypeError(f"casting={casting!r} does not allow {source} to become {target}")


def is_inexact(dtype: Any) -> bool:
    return np.dtype(dtype).kind in "fc"


def inexact_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype if is_inexact(dtype) else np.dtype(np.float64)


def real_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(f"f{dtype.itemsize // 2}") if dtype.kind == "c" else dtype


def widened(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """float16 is too short to add up in, or to hold a count."""
    return np.dtype(np.float32) if dtype == np.float16 else dtype


def conjugated(a: ndarray) -> ndarray:
    return ufuncs.conjugate(a) if a.dtype.kind == "c" else a


def squared_magnitude(a: ndarray) -> ndarray:
    return a.real * a.real + a.imag * a.imag if a.dtype.kind == "c" else a * a


def complex_from(real: ndarray, imag: ndarray) -> ndarray:
    """Unlike `real + 1j * imag`, this keeps an infinity or NaN in its own part."""
    result = empty(real.shape, np.promote_types(real.dtype, np.complex64), device=real._devices)
    result.real[...] = real
    result.imag[...] = imag
    return result
