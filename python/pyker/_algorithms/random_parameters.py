"""Checking the arguments of a generator's methods, with NumPy's errors."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from pyker._array.allocation import as_shape
from pyker._array.ndarray import ndarray
from pyker._base.dtypes import Shape

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


def float_type(dtype: DTypeLike) -> np.dtype[Any]:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise TypeError(f"random floats are float32 or float64, not {np.dtype(dtype)}")
    return np.dtype(dtype)


def shape_for(size: Shape | None, *parameters: Any) -> tuple[int, ...]:
    shapes = [np.shape(each) for each in parameters]
    if size is None:
        return np.broadcast_shapes(*shapes)
    shape = as_shape(size)
    if np.broadcast_shapes(shape, *shapes) != shape:
        raise ValueError(
            f"the size {shape} cannot hold parameters of shapes {' and '.join(map(str, shapes))}"
        )
    return shape


def reals(value: Any, name: str) -> Any:
    """A Python float, or an array of real numbers."""
    array = value if isinstance(value, ndarray) else np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be real numbers, not {array.dtype}")
    return array if array.ndim else float(array)


def whole_numbers(value: Any) -> np.ndarray:
    """As Python's own integers, which hold both 2**64 and -1."""
    array = np.asarray(value)
    if array.dtype.kind not in "biuO":
        raise TypeError(f"the bounds of random integers must be integers, not {array.dtype}")
    return np.asarray(np.frompyfunc(operator.index, 1, 1)(array.astype(object)), object)


def require_scale(scale: Any) -> None:
    if np.any(scale < 0):
        raise ValueError("scale < 0")


def check_out(out: Any, dtype: np.dtype[Any], shape: tuple[int, ...] | None) -> None:
    if not isinstance(out, ndarray | np.ndarray) or out.dtype != dtype:
        raise TypeError(f"out must be an array of {dtype}, which is the dtype asked for")
    if shape not in (None, out.shape):
        raise ValueError(f"the size {shape} is not the shape of out, {out.shape}")


def as_doubles(value: Any, name: str) -> Any:
    """An np.float64, or an array of them."""
    real = reals(value, name)
    return np.float64(real) if isinstance(real, float) else real.astype(np.float64, copy=False)


def not_negative(value: Any, name: str) -> Any:
    """As in NumPy, -0.0 is negative, and no NaN is."""
    doubles = as_doubles(value, name)
    if np.any(np.signbit(doubles) & ~np.isnan(doubles)):
        raise ValueError(f"{name} < 0")
    return doubles
