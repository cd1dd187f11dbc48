"""Checking the arguments that the functions share, with SciPy's classes of exception, and giving results."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np

from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from pyker._base.dtypes import NAME_OF
from pyker._base.errors import warn_at_caller
from pyker._creation import asarray
from pyker._interop.foreign import is_foreign
from pyker.numpy._machinery.primitives import as_either_array, converted, materialised, part_of

Axes: TypeAlias = int | Sequence[int] | None
Integers: TypeAlias = int | Sequence[int]
Modes: TypeAlias = str | Sequence[str]


def _check_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    dtype = dtype.newbyteorder("=")
    if dtype not in NAME_OF or dtype == np.float16:
        raise RuntimeError(f"ndimage does not work with arrays of {dtype}")
    return dtype


def as_input(value: Any, *others: Any) -> ndarray:
    """A device array in memory. One that is uploaded goes beside the first device array of `others`."""
    beside = next((other for other in others if type(other) is ndarray), None)
    array = as_either_array(value, beside)
    dtype = _check_dtype(array.dtype)
    if not isinstance(array, ndarray):
        array = asarray(array, dtype, device=None if beside is None else beside._devices)
    return materialised(array)[0]


def as_real_input(value: Any, *others: Any) -> ndarray:
    array = as_input(value, *others)
    if array.dtype.kind == "c":
        raise TypeError("complex numbers have no order, so this filter needs a real input")
    return array


def in_c_order(array: ndarray) -> ndarray:
    """The array, or a copy if its elements do not lie one after another."""
    if array.flags.c_contiguous:
        return array
    return materialised(converted(array, array.dtype, range(array.ndim)))[0]


def for_each_axis(value: Any, count: int, name: str) -> list[Any]:
    if isinstance(value, str | int | float) or value is None or not np.iterable(value):
        return [value] * count
    values = value.tolist() if isinstance(value, ndarray) else list(value)
    if len(values) != count:
        raise RuntimeError(f"{name} must be one value, or one for each of {count} axes, not {len(values)}")
    return values


def checked_axes(axes: Axes, rank: int) -> tuple[int, ...]:
    if axes is None:
        return tuple(range(rank))
    given = [operator.index(axis) for axis in (axes if isinstance(axes, Iterable) else [axes])]
    if not all(-rank <= axis < rank for axis in given):
        raise ValueError(f"the axes {axes} are out of range for an array of {rank} dimensions")
    result = tuple(axis % rank for axis in given)
    if len(set(result)) != len(result):
        raise ValueError(f"the axes {axes} name an axis twice")
    return result


def ordered_axes(axes: tuple[int, ...], origin: Integers, rank: int) -> tuple[tuple[int, ...], list[int]]:
    """The axis and the origin of each dimension of a footprint.

    SciPy lays a footprint on the axes in ascending order, however they are listed. The origins follow the
    list only if it leaves an axis out.
    """
    origins = for_each_axis(origin, len(axes), "origin")
    if len(axes) < rank:
        origins = [origins[axes.index(axis)] for axis in sorted(axes)]
    return tuple(sorted(axes)), origins


def centre_of(size: int, origin: int) -> int:
    """The element of a filter that lies on the element being computed."""
    centre = size // 2 + operator.index(origin)
    if not 0 <= centre < size:
        raise ValueError(f"the origin lies outside a filter of {size} elements")
    return centre


def as_real(cval: Any) -> float:
    if not isinstance(cval, int | float) and (isinstance(cval, str | bytes) or np.iscomplexobj(cval)):
        raise TypeError(f"cval must be a real number, not {cval!r}")
    return float(cval)


class Output(NamedTuple):
    """What the argument `output` asks for: a dtype, and perhaps an array to hold the result."""

    dtype: np.dtype[Any]
    array: Any = None

    def deliver(self, result: ndarray) -> ndarray:
        """`result` has this dtype, and is new unless it is `array` itself."""
        if self.array is None or result is self.array:
            return result
        self.array[...] = result if isinstance(self.array, ndarray) else result.get()
        return cast(ndarray, self.array)

    def deliver_copy(self, source: ndarray) -> ndarray:
        """For a filter that has nothing to do."""
        return self.deliver(converted(source, self.dtype, range(source.ndim)))

    def target_for(self, source: ndarray) -> ndarray:
        """A C-ordered array for a kernel to write while it reads `source`."""
        array = self.array
        if (
            type(array) is ndarray
            and array.device is source.device
            and array.flags.c_contiguous
            and not np.may_share_memory(array, source)
        ):
            return array
        return empty(source.shape, self.dtype, device=source.device)


def checked_output(
    output: Any, source: ndarray, shape: tuple[int, ...] | None = None, is_complex: bool = False
) -> Output:
    is_complex = is_complex or source.dtype.kind == "c"
    if output is None:
        return Output(np.promote_types(source.dtype, np.complex64) if is_complex else source.dtype)
    if isinstance(output, ndarray | np.ndarray):
        shape = source.shape if shape is None else shape
        if output.shape != shape:
            raise RuntimeError(f"output has the shape {output.shape}, but the result has {shape}")
        if not output.flags.writeable:
            raise ValueError("output is read-only")
        result = Output(_check_dtype(output.dtype), output)
    elif is_foreign(output):
        raise TypeError(
            f"output must be a dtype or an array of pyker or NumPy, not a {type(output).__name__}"
        )
    else:
        result = Output(_check_dtype(np.dtype(output)))
        if is_complex and result.dtype.kind != "c" and not isinstance(output, str):
            warn_at_caller("the result is complex, so the dtype of output is promoted", UserWarning)
            result = Output(np.promote_types(result.dtype, np.complex64))
    if is_complex != (result.dtype.kind == "c"):
        raise RuntimeError(f"output must be {'complex' if is_complex else 'real'}, not {result.dtype}")
    return result


def joined(real: ndarray, imaginary: ndarray, output: Output) -> ndarray:
    """Delivers the complex array that has these parts."""
    result = empty(real.shape, output.dtype, device=real.device)
    part_of(result, 0)[...] = real
    part_of(result, 1)[...] = imaginary
    return output.deliver(result)


def by_parts(
    function: Callable[[ndarray, float, Output], ndarray], x: ndarray, cval: Any, out: Output
) -> ndarray:
    """Delivers `function(x, cval, out)`. That is linear and real, so a complex array takes two calls."""
    if x.dtype.kind != "c":
        return out.deliver(function(x, as_real(cval), out))
    part, cval = Output(np.finfo(out.dtype).dtype), complex(cval)
    return joined(function(part_of(x, 0), cval.real, part), function(part_of(x, 1), cval.imag, part), out)
