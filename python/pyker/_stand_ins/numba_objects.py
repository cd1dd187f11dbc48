"""Which of Numba's objects compiled code can use: its types, its kinds of helper, and `numba.cuda`."""

from __future__ import annotations

import sys
import weakref
from importlib import import_module
from typing import Any

import numpy as np

from . import numba_cuda
from .numba_wrappers import NUMBER_TYPES, UnmatchedError

_NUMBERS: dict[str, type] = {np.dtype(kind).name: kind for kind in (*NUMBER_TYPES, np.float16)}

# By the name of a helper's class. These modules import Numba's own, so they wait until one is met.
_MAKERS = {
    "CPUDispatcher": (".numba_functions", "for_jit"),
    "CUDADispatcher": (".numba_functions", "for_device_function"),
    "DUFunc": (".numba_functions", "for_ufunc"),
    "StencilFunc": (".numba_stencils", "for_stencil"),
}
_helpers: weakref.WeakKeyDictionary[Any, tuple[object, object]] = weakref.WeakKeyDictionary()


def _state_of(helper: Any, kind: str) -> object:
    """What a program can change about a helper after it is made."""
    if kind == "DUFunc":
        return helper._frozen and len(helper._dispatcher.overloads)
    return kind == "StencilFunc" or (helper.py_func, helper._can_compile or tuple(helper.overloads))


def _for_helper(helper: Any, kind: str) -> object:
    state, known = _state_of(helper, kind), _helpers.get(helper)
    if known is None or known[0] != state:
        module, maker = _MAKERS[kind]
        try:
            known = state, getattr(import_module(module, __package__), maker)(helper)
        except UnmatchedError:
            known = state, None
        _helpers[helper] = known
    return known[1]


def stand_in(value: Any) -> object:
    kind = value if issubclass(type(value), type) else type(value)
    if not str(kind.__module__).startswith(("numba.", "numba_cuda.")):
        return None
    if kind is not value and kind.__name__ in _MAKERS:
        return _for_helper(value, kind.__name__)
    if kind is not value and kind.__name__ in ("Boolean", "Integer", "Float", "Complex"):
        return _NUMBERS.get(value.name)
    cuda = getattr(sys.modules.get("numba.cuda"), "__dict__", {})
    for name, ours in numba_cuda.STAND_INS.items():
        if cuda.get(name) is value:
            return ours
    return None
