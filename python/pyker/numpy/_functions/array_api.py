"""What the array API standard asks about types and devices. None of it reads an element."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any

import numpy as np

from pyker import _native
from pyker._array.allocation import MAX_RANK
from pyker._array.ndarray import ndarray
from pyker._base.dtypes import NAME_OF
from .._machinery.dispatch import FUNCTIONS, implements
from .._machinery.primitives import result_dtype

VERSIONS = "2021.12", "2022.12", "2023.12", "2024.12"


def namespace(version: str | None) -> ModuleType:
    if version is not None and version not in VERSIONS:
        raise ValueError(f"pyker has the array API standard up to {VERSIONS[-1]}, not {version!r}")
    return sys.modules["pyker.numpy"]


def _dtype_of(value: Any) -> Any:
    return value.dtype if isinstance(value, ndarray | np.ndarray) else value


implements("result_type")(result_dtype)


@implements("can_cast")
def can_cast(from_: Any, to: Any, casting: Any = "safe") -> bool:
    return np.can_cast(_dtype_of(from_), to, casting)


@implements("finfo")
def finfo(dtype: Any) -> Any:
    return np.finfo(_dtype_of(dtype))


@implements("iinfo")
def iinfo(int_type: Any) -> Any:
    return np.iinfo(_dtype_of(int_type))


@implements("isscalar")
def isscalar(element: Any) -> bool:
    return element._stands_for_scalar() if isinstance(element, ndarray) else np.isscalar(element)


@implements("iterable")
def iterable(y: Any) -> bool:
    return y.ndim > 0 if isinstance(y, ndarray) else np.iterable(y)


class NamespaceInfo:
    """What `__array_namespace_info__()` gives."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_RANK}

    def default_device(self) -> _native.Device:
        return _native.devices_for(())[0]

    def devices(self) -> list[_native.Device]:
        return _native.devices()

    def default_dtypes(self, *, device: Any = None) -> dict[str, np.dtype[Any]]:
        kinds = {
            "real floating": float,
            "complex floating": complex,
            "integral": np.int64,
            "indexing": np.int64,
        }
        return {kind: np.dtype(dtype) for kind, dtype in kinds.items()}

    def dtypes(self, *, device: Any = None, kind: Any = None) -> dict[str, np.dtype[Any]]:
        # The standard has no float16.
        wanted = (
            dtype for dtype in NAME_OF if dtype != np.float16 and (kind is None or np.isdtype(dtype, kind))
        )
        return {NAME_OF[dtype]: dtype for dtype in wanted}


FUNCTIONS["__array_namespace_info__"] = NamespaceInfo
