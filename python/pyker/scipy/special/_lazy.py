"""Lazy forms, for the functions that have no branch. Such a call fuses with what uses its result."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyker import _native, clrt
from pyker._array.ndarray import ndarray
from ._elementwise import SpecialFunction, exact_type, ufunc


def make_lazy(function: SpecialFunction, formula: Callable[..., Any], is_in_double: bool = False) -> None:
    """`formula` takes numbers or device arrays of one type of float."""

    def lazy_form(*inputs: Any) -> Any:
        # NumPy evaluates the host's lazy arrays, and has none of OpenCL's built-ins.
        devices = _native.devices_for(tuple(x for x in inputs if isinstance(x, ndarray)))
        if np.ndarray in map(type, inputs) or not all(each._runs_compiled_code for each in devices):
            return None
        kind = exact_type(*(x.dtype.type(0) if isinstance(x, ndarray) else x for x in inputs))
        inner = np.float64 if is_in_double else kind
        operands = (x.astype(inner, copy=False) if isinstance(x, ndarray) else inner(x) for x in inputs)
        result = formula(*operands).astype(kind, copy=False)
        return result if result.ndim else result[()]

    function.lazy_form = lazy_form


def built_in(name: str) -> Callable[..., Any]:
    """The function of `clrt`, on device arrays of one type of float."""

    def apply(*arrays: ndarray) -> Any:
        dtype = arrays[0].dtype.name
        return _native.apply(_native.Loop(f"pyker.clrt.{name}", -1, (dtype,) * len(arrays), dtype), arrays)

    return apply


@ufunc
def fma(a: Any, b: Any, c: Any, /) -> Any:
    return clrt.fma(a, b, c)


@ufunc
def lgamma(x: Any, /) -> Any:
    return clrt.lgamma(x)


make_lazy(fma, built_in("fma"))
make_lazy(lgamma, built_in("lgamma"))
