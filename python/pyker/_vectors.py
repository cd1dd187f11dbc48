"""OpenCL's vector types, as short NumPy arrays with swizzles."""

from __future__ import annotations

import functools
import re
from typing import Any

import numpy as np

from ._annotations import Annotation, count_axes, vector_name


@functools.lru_cache(maxsize=1024)
def _lanes_named(name: str, length: int) -> tuple[int, ...] | None:
    """None if `name` is no swizzle."""
    if re.fullmatch("[xyzw]+", name):
        return tuple(map("xyzw".index, name))
    if re.fullmatch("s[0-9a-fA-F]+", name):
        return tuple(int(digit, 16) for digit in name[1:])
    middle = (length + 1) // 2
    halves = {
        "lo": range(middle),
        "hi": range(middle, length),
        "even": range(0, length, 2),
        "odd": range(1, length, 2),
    }
    return tuple(halves[name]) if name in halves else None


class Vector(np.ndarray[Any, Any]):
    """A NumPy array with swizzles such as `v.x` and `v.zyx`. One of higher rank has vectors for rows."""

    __slots__ = ()

    def _swizzle(self, name: str) -> list[int] | None:
        lanes = _lanes_named(name, self.shape[-1] if self.ndim else 0)
        if lanes is None:
            return None
        if self.ndim != 1:
            raise AttributeError(
                f"only one vector has .{name}, not an array of rank {self.ndim}: index it first"
            )
        if not lanes or max(lanes) >= len(self):
            raise IndexError(f".{name} is out of bounds for a vector of length {len(self)}")
        return list(lanes)

    def __getattr__(self, name: str) -> Any:
        lanes = self._swizzle(name)
        if lanes is None:
            raise AttributeError(f"a vector has no attribute {name!r}", name=name, obj=self)
        return self[lanes[0] if len(lanes) == 1 else lanes]

    def __setattr__(self, name: str, value: Any) -> None:
        lanes = self._swizzle(name)
        if lanes is None:
            super().__setattr__(name, value)
        elif len(lanes) == 1:
            self[lanes[0]] = value
        else:
            # By way of a copy, since `value` may be this vector.
            converted = np.empty(len(lanes), self.dtype)
            converted[:] = value
            self[lanes] = converted

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        # NumPy would make a full reduction a 0-d Vector.
        return array[()] if return_scalar else super().__array_wrap__(array, context, False)


class VectorType:
    """A dtype, a constructor and an annotation in one. `float4[:]` annotates an array of shape (n, 4)."""

    def __init__(self, name: str, element: str, lanes: int) -> None:
        self.dtype = np.dtype((element, lanes))
        self._name = name
        self._annotation = Annotation(element, 1, lanes=lanes)

    def __call__(self, *parts: Any) -> Vector:
        """From one number for all lanes, or from numbers, tuples and 1-D arrays laid end to end."""
        lanes = self._annotation.lanes
        values: list[Any] = []
        for part in parts:
            is_sequence = isinstance(part, tuple | list) or (isinstance(part, np.ndarray) and part.ndim > 0)
            values += list(part) if is_sequence else [part] * (lanes if len(parts) == 1 else 1)
        for value in values:
            if not isinstance(value, int | float | complex | np.generic | np.ndarray) or np.ndim(value):
                raise TypeError(
                    f"{self} is made of numbers, tuples of numbers and 1-D arrays, not of {value!r}"
                )
        if parts and len(values) != lanes:
            raise ValueError(f"{self} has {lanes} components, but was given {len(values)} values")
        vector = np.zeros(lanes, self.dtype.base).view(Vector)
        for lane, value in enumerate(values):
            vector[lane] = value
        return vector

    def __getitem__(self, axes: slice | tuple[slice, ...]) -> Any:
        return self._annotation._replace(rank=count_axes(self, axes) + 1)

    def __repr__(self) -> str:
        return f"pyker.{self._name}"

    def __reduce__(self) -> str:
        return self._name


def _family(element: str) -> list[VectorType]:
    return [VectorType(vector_name(element, lanes), element, lanes) for lanes in (2, 3, 4, 8, 16)]


char2, char3, char4, char8, char16 = _family("int8")
uchar2, uchar3, uchar4, uchar8, uchar16 = _family("uint8")
short2, short3, short4, short8, short16 = _family("int16")
ushort2, ushort3, ushort4, ushort8, ushort16 = _family("uint16")
int2, int3, int4, int32x8, int32x16 = _family("int32")
uint2, uint3, uint4, uint32x8, uint32x16 = _family("uint32")
long2, long3, long4, long8, long16 = _family("int64")
ulong2, ulong3, ulong4, ulong8, ulong16 = _family("uint64")
half2, half3, half4, half8, half16 = _family("float16")
float2, float3, float4, float8, float32x16 = _family("float32")
double2, double3, double4, double8, double16 = _family("float64")
