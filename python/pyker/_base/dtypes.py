"""The element types and the shapes of device arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

# In the order of abi::DType.
NAMES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64", "complex64", "complex128"),
)
DTYPES = tuple(map(np.dtype, NAMES))
# Looking a dtype up is much quicker than asking for its name.
NAME_OF = dict(zip(DTYPES, NAMES, strict=True))


def dtype_name(dtype: np.dtype[Any]) -> str:
    name = NAME_OF.get(dtype) or dtype.name
    if name not in NAMES:
        raise TypeError(
            "a device holds bool, the integer types, float16, float32, float64, complex64, complex128 and "
            f"records of those, not {dtype}"
        )
    return name


def is_masked(value: object) -> bool:
    """Naming np.ma.MaskedArray would import it."""
    return isinstance(value, np.ndarray) and hasattr(type(value), "filled")


def refuse_masked(value: object) -> None:
    if is_masked(value):
        raise TypeError("a masked array would lose its mask: pass its filled() values")
