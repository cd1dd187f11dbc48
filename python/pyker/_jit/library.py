"""The functions that compiled code knows by name, and calls."""

from __future__ import annotations

import functools
import importlib
import operator
import pkgutil
import random
import re
import sys
from collections.abc import Callable
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any, NoReturn

import numpy as np

from pyker._base.devices import use

_LARGE_SIGNAL = 1 << 17
_OURS = "pyker.numpy"
_LATE_MODULES = "numpy.fft", "numpy.random", "numpy.lib.stride_tricks"


def _name_in_numpy(value: object) -> str | None:
    name = getattr(value, "__name__", None)
    if not isinstance(name, str):
        return None
    if isinstance(value, ModuleType):
        return name if name in _LATE_MODULES else None
    homes = (
        home
        for home in ("numpy", "numpy.linalg", *_LATE_MODULES)
        if home in sys.modules and vars(sys.modules[home]).get(name) is value
    )
    return next((f"{home}.{name}" for home in homes), None)


def _name_in_random(value: object) -> str | None:
    """Python's own `random`, or one of its functions, which are methods of one generator."""
    if value is random:
        return "random"
    is_method = isinstance(value, MethodType | BuiltinMethodType)
    name = value.__name__ if is_method else ""  # type: ignore[attr-defined]
    return f"random.{name}" if vars(random).get(name, random) is value else None


def late_library_name(value: object) -> tuple[str, bool] | None:
    """The dotted name of a module or function that is not known from the start, and whether it is ours."""
    if name_in_random := _name_in_random(value):
        return name_in_random, False
    if isinstance(value, ModuleType):
        name = vars(value).get("__name__", "")
        if f"{name}.".startswith(f"{_OURS}.") and "._" not in name:
            return name.removeprefix("pyker."), True
    elif isinstance(value, FunctionType) or type(value).__module__.startswith(_OURS):
        home = str(value.__module__)
        if f"{home}.".startswith(f"{_OURS}.") and "._" not in home:
            return f"{home.removeprefix('pyker.')}.{vars(value).get('__name__') or value.__name__}", True  # type: ignore[attr-defined]
        if isinstance(value, FunctionType) and value.__globals__.get("__name__") == f"{_OURS}._namespaces":
            theirs = _name_in_numpy(getattr(value, "__wrapped__", None))
            return (theirs, True) if theirs else None
    # No code of the user's may run, so only NumPy's own objects are asked for their names.
    home = value.__module__ if isinstance(value, FunctionType) else type(value).__module__
    is_numpys = isinstance(value, ModuleType) or str(home).startswith(("numpy", "_cython", "builtins"))
    theirs = _name_in_numpy(value) if is_numpys and not isinstance(value, type) else None
    return (theirs, False) if theirs and theirs.startswith(_LATE_MODULES) else None


def is_random_generator(value: object) -> bool:
    if type(value) is random.Random:
        return True
    return "numpy.random" in sys.modules and isinstance(value, np.random.Generator | np.random.RandomState)


def _method(name: str) -> Callable[..., Any]:
    return lambda holder, *args, **kwargs: getattr(holder, name)(*args, **kwargs)


def _draw_for_device(name: str, generator: Any, /, *args: Any, out: Any = None, **kwargs: Any) -> Any:
    if out is None:
        return getattr(generator, name)(*args, **kwargs)
    out[...] = getattr(generator, name)(*args, out=out.get(), **kwargs)
    return out


def _store_product(out: Any, left: Any, right: Any) -> None:
    np.matmul(left, right, out=out)


def _store_product_on_device(out: Any, left: Any, right: Any) -> None:
    out[...] = left @ right


def _raise(kind: type[BaseException] | BaseException, *args: Any) -> NoReturn:
    raise kind if isinstance(kind, BaseException) else kind(*args)


def _drawn_places(name: str, count: int, k: int, **weights: Any) -> np.ndarray:
    """The places that Python's `sample`, `choices` or `shuffle` takes from any sequence of that length."""
    if name == "shuffle":
        random.shuffle(places := list(range(count)))
    else:
        given = {key: list(np.asarray(value)) for key, value in weights.items() if value is not None}
        places = getattr(random, name)(range(count), k=k, **given)
    return np.array(places, np.int64)


def _transform(name: str) -> Callable[..., Any]:
    """NumPy's FFTs keep to one thread, and ours share the lines of a large array between the cores."""
    theirs = getattr(np.fft, name)

    def transform(*args: Any, **kwargs: Any) -> Any:
        signal = args[0] if args else None
        is_large = isinstance(signal, np.ndarray) and signal.ndim > 1 and signal.size >= _LARGE_SIGNAL
        if not is_large or "out" in kwargs or len(args) > 4:
            return theirs(*args, **kwargs)
        with use("native"):
            return np.asarray(getattr(importlib.import_module(_OURS).fft, name)(*args, **kwargs))

    return transform


_OWN = {"pyker.raise": _raise, "random.drawn_places": _drawn_places}


def library_object(name: str, is_for_device: bool) -> Any:
    """The object with that dotted name, from pyker.numpy if it is for an OpenCL device."""
    module, _, rest = name.partition(".")
    if name in _OWN:
        return _OWN[name]
    if name == "pyker.store_product":
        return _store_product_on_device if is_for_device else _store_product
    if module == "generator" and is_for_device:
        return functools.partial(_draw_for_device, rest)
    if module == "generator" or (module == "ndarray" and is_for_device):
        return _method(rest)
    if module == "ndarray":
        return getattr(np.ndarray, rest)
    if not is_for_device and re.fullmatch(r"numpy\.fft\.i?r?fft[2n]?", name):
        return _transform(rest.removeprefix("fft."))
    if module == "numpy":
        library = importlib.import_module(_OURS) if is_for_device else np
        return operator.attrgetter(rest)(library) if rest else library
    return pkgutil.resolve_name(name)
