"""`numpy.fft`: its arguments, types and scaling."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pyker._array.allocation import zeros
from pyker._array.ndarray import ndarray
from pyker._base.errors import warn_at_caller
from ..._machinery.dispatch import implements_arithmetic
from ..._machinery.primitives import NotOnDevice, as_array, finished, positions
from .. import ufuncs
from ..index_arithmetic import integers
from ..numeric_helpers import cast, conjugated
from ..ranges import host_value
from ..rearranging import roll
from .one_axis import Transform, transformed

_OPPOSITE_NORM = {None: "forward", "backward": "forward", "ortho": "ortho", "forward": "backward"}


def _opposite(norm: Any) -> str:
    """The name that gives the other direction the same scaling."""
    if norm not in _OPPOSITE_NORM:
        raise ValueError(f"norm must be 'backward', 'ortho' or 'forward', not {norm!r}")
    return _OPPOSITE_NORM[norm]


def _steps(
    shape: Sequence[int], axes: Sequence[int], s: Sequence[Any], is_inverse: bool, is_real: bool, norm: Any
) -> tuple[list[Transform], tuple[int, ...]]:
    """The transforms in NumPy's order, and the shape of the result. The last of `axes` is the real one."""
    divides_by_length = _opposite(norm) == "forward" and is_inverse
    shape, steps = list(shape), []
    for k in range(len(axes)) if is_real and is_inverse else reversed(range(len(axes))):
        axis = normalize_axis_index(axes[k], len(shape))
        is_half, length = is_real and k == len(axes) - 1, s[k]
        if length is None:
            length = 2 * (shape[axis] - 1) if is_half and is_inverse else shape[axis]
        if length < 1:
            raise ValueError(f"a transform needs at least 1 point, not {length}")
        steps.append(Transform(axis, operator.index(length), is_inverse, is_half, divides_by_length))
        shape[axis] = steps[-1].result_length
    return steps, tuple(shape)


def _along(
    x: ndarray, axes: Sequence[int], s: Sequence[Any], is_inverse: bool, is_real: bool, norm: Any
) -> ndarray:
    if is_real and not axes:
        raise IndexError("a real transform needs at least one axis")
    if not axes:
        return x
    steps, shape = _steps(x.shape, axes, s, is_inverse, is_real, norm)
    if is_real and not is_inverse and x.dtype.kind == "c":
        raise TypeError(f"the transform of a real signal cannot take {x.dtype}")
    dtype = working = np.result_type(x.dtype, 1j)
    if is_real and is_inverse:
        # Only here can float16 come out.
        dtype = x.dtype if x.dtype.kind == "f" and len(axes) == 1 else np.finfo(working).dtype
    if x.size == 0:
        return zeros(shape, dtype, device=x._devices)
    for done, step in enumerate(steps):
        x = transformed(x, step, working, is_spare=done > 0)
    if norm == "ortho" or (norm == "forward" and not is_inverse):
        points = math.prod(step.length for step in steps)
        x = x * (1 / (math.sqrt(points) if norm == "ortho" else points))
    return cast(x, dtype)


def _into(out: Any, result: ndarray) -> Any:
    if out is None:
        return result
    if isinstance(out, ndarray | np.ndarray) and out.shape != result.shape:
        raise NotOnDevice("out does not have the result's shape")
    return finished(result, out)


def _along_several(a: Any, s: Any, axes: Any, norm: Any, is_inverse: bool, is_real: bool) -> ndarray:
    x = as_array(a)
    if axes is None:
        if s is not None:
            warn_at_caller("NumPy has deprecated giving s without axes", DeprecationWarning)
        axes = range(-(x.ndim if s is None else len(s)), 0)
    axes = [normalize_axis_index(axis, x.ndim) for axis in axes]
    shape = x.shape
    if s is None:
        s = [shape[axis] for axis in axes]
        if is_real and is_inverse and s:
            s[-1] = 2 * (s[-1] - 1)
    else:
        if len(s) != len(axes):
            raise ValueError(f"s has {len(s)} lengths, for {len(axes)} axes")
        if any(length is None for length in s):
            warn_at_caller("NumPy has deprecated None in s", DeprecationWarning)
        s = [shape[axis] if length == -1 else length for axis, length in zip(axes, s, strict=True)]
    return _along(x, axes, s, is_inverse, is_real, norm)


def _define(*names: str, is_inverse: bool, is_real: bool) -> None:
    """Enters the forms for one axis, two and any number."""

    @implements_arithmetic(names[0])
    def one(a: Any, n: Any = None, axis: int = -1, norm: Any = None, out: Any = None) -> Any:
        return _into(out, _along(as_array(a), (axis,), (n,), is_inverse, is_real, norm))

    @implements_arithmetic(names[1])
    def two(a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None, out: Any = None) -> Any:
        return _into(out, _along_several(a, s, axes, norm, is_inverse, is_real))

    @implements_arithmetic(names[2])
    def several(a: Any, s: Any = None, axes: Any = None, norm: Any = None, out: Any = None) -> Any:
        return _into(out, _along_several(a, s, axes, norm, is_inverse, is_real))


_define("fft.fft", "fft.fft2", "fft.fftn", is_inverse=False, is_real=False)
_define("fft.ifft", "fft.ifft2", "fft.ifftn", is_inverse=True, is_real=False)
_define("fft.rfft", "fft.rfft2", "fft.rfftn", is_inverse=False, is_real=True)
_define("fft.irfft", "fft.irfft2", "fft.irfftn", is_inverse=True, is_real=True)


@implements_arithmetic("fft.hfft")
def hfft(a: Any, n: Any = None, axis: int = -1, norm: Any = None, out: Any = None) -> Any:
    x = conjugated(as_array(a))
    return _into(out, _along(x, (axis,), (n,), is_inverse=True, is_real=True, norm=_opposite(norm)))


@implements_arithmetic("fft.ihfft")
def ihfft(a: Any, n: Any = None, axis: int = -1, norm: Any = None, out: Any = None) -> Any:
    x = _along(as_array(a), (axis,), (n,), is_inverse=False, is_real=True, norm=_opposite(norm))
    return _into(out, conjugated(x))


def _shifted(x: Any, axes: Any, sign: int) -> ndarray:
    x = as_array(x)
    axes = tuple(range(x.ndim)) if axes is None else integers(axes)
    return roll(x, [sign * (x.shape[axis] // 2) for axis in axes], axes)


@implements_arithmetic("fft.fftshift")
def fftshift(x: Any, axes: Any = None) -> ndarray:
    return _shifted(x, axes, 1)


@implements_arithmetic("fft.ifftshift")
def ifftshift(x: Any, axes: Any = None) -> ndarray:
    return _shifted(x, axes, -1)


def _sample_count(n: Any) -> Any:
    n = host_value(n)
    if not isinstance(n, int | np.integer):
        raise ValueError(f"n must be an integer, not {type(n).__name__}")
    return n


def _frequencies(cycles: ndarray, n: int, d: Any, dtype: Any) -> ndarray:
    """`dtype` is the array API standard's, which NumPy lacks."""
    if dtype is not None and np.dtype(dtype).kind != "f":
        raise ValueError(f"frequencies need a real floating type, not {np.dtype(dtype)}")
    result: ndarray = cycles * (1.0 / (n * d))
    return result if dtype is None else cast(result, dtype)


@implements_arithmetic("fft.fftfreq")
def fftfreq(n: Any, d: Any = 1.0, device: Any = None, *, dtype: Any = None) -> ndarray:
    n = _sample_count(n)
    if n < 0:
        raise ValueError(f"n cannot be negative, as {n} is")
    index = positions((int(n),), (1,), 0, device)
    return _frequencies(ufuncs.choose_between(index <= (int(n) - 1) // 2, index, index - n), n, d, dtype)


@implements_arithmetic("fft.rfftfreq")
def rfftfreq(n: Any, d: Any = 1.0, device: Any = None, *, dtype: Any = None) -> ndarray:
    n = _sample_count(n)
    return _frequencies(positions((max(int(n) // 2 + 1, 0),), (1,), 0, device), n, d, dtype)
