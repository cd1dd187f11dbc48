"""NumPy's modules as pyker.numpy shows them: our functions where we have them, and else NumPy's."""

from __future__ import annotations

import functools
import sys
from types import ModuleType
from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray
from ._machinery.device_ufunc import Ufunc
from ._machinery.dispatch import FUNCTIONS, numpy_named
from ._machinery.nesting import map_nested
from ._machinery.numpy_fallback import on_host

# These are about the host, so using it is no fallback.
_HOST_MODULES = ("random.", "testing.")
IMPORTABLE = (
    "exceptions",
    "fft",
    "lib",
    "lib.stride_tricks",
    "linalg",
    "ma",
    "polynomial",
    "random",
    "testing",
    "typing",
)


def _wrapped(name: str, theirs: Any) -> Any:
    reason = None if name.startswith(_HOST_MODULES) else "pyker lacks it"

    @functools.wraps(theirs, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        return _adopted(on_host(name, theirs, args, kwargs, reason))

    return call


class _Stream:
    """One of NumPy's random generators, whose arrays are put on the device.

    It is derived from NumPy's class so that other libraries take it. A second object does the work, on the
    same bits: NumPy's methods call each other, and must get NumPy's arrays.
    """

    _theirs: Any

    def __getattribute__(self, name: str) -> Any:
        if name.startswith("_"):
            return super().__getattribute__(name)
        found = getattr(self._theirs, name)
        return _wrapped(f"random.{name}", found) if callable(found) else found


class Generator(_Stream, np.random.Generator):
    def __init__(self, bit_generator: Any) -> None:
        super().__init__(bit_generator)
        self._theirs = np.random.Generator(bit_generator)

    def __reduce__(self) -> Any:
        return Generator, (self.bit_generator,)


class RandomState(_Stream, np.random.RandomState):
    def __init__(self, seed: Any = None) -> None:
        self._theirs = on_host("random.RandomState", np.random.RandomState, (seed,), {}, None)
        super().__init__(self._theirs._bit_generator)

    def __reduce__(self) -> Any:
        return RandomState, (self._theirs._bit_generator,), self._theirs.get_state(legacy=False)

    def __setstate__(self, state: Any) -> None:
        self._theirs.set_state(state)


def _adopted(result: Any) -> Any:
    if isinstance(result, list) and result and isinstance(result[0], np.random.Generator):
        return list(map(_adopted, result))
    return Generator(result.bit_generator) if isinstance(result, np.random.Generator) else result


def default_rng(seed: Any = None) -> Any:
    if isinstance(seed, Generator):
        return seed
    theirs = seed._theirs if isinstance(seed, RandomState) else seed
    return _wrapped("random.default_rng", np.random.default_rng)(theirs)


def nditer(op: Any, *args: Any, **kwargs: Any) -> Any:
    """NumPy's, over read-only copies of device arrays: it refuses to write where that would be lost."""
    operands = map_nested(lambda value: np.asarray(value) if isinstance(value, ndarray) else value, op)
    return np.nditer(operands, *args, **kwargs)


_OWN = {
    "nditer": nditer,
    "random.Generator": Generator,
    "random.RandomState": RandomState,
    "random.default_rng": default_rng,
    "ufunc": Ufunc,
}


def look_up(name: str) -> Any:
    """`name` is what follows "numpy."."""
    if name in FUNCTIONS:
        return FUNCTIONS[name]
    if name in _OWN:
        return _OWN[name]
    holder, _, last = name.rpartition(".")
    if last.startswith("_") and last != "__version__":
        raise AttributeError(f"module {f'pyker.numpy.{holder}'.rstrip('.')!r} has no attribute {last!r}")
    theirs = getattr(numpy_named(holder) if holder else np, last)
    if isinstance(theirs, ModuleType):
        return sys.modules.get(f"pyker.numpy.{name}") or Submodule(name)
    is_function = (
        callable(theirs) and not isinstance(theirs, type) and not name.startswith(("ma.", "typing."))
    )
    return _wrapped(name, theirs) if is_function else theirs


def names_in(holder: str) -> list[str]:
    ours = (name.rpartition(".") for name in FUNCTIONS)
    theirs = dir(numpy_named(holder) if holder else np)
    return sorted(
        {*(last for start, _, last in ours if start == holder), *(n for n in theirs if n[0] != "_")}
    )


def starred_in(holder: str) -> list[str]:
    """`__all__`: what a star import takes from NumPy's module."""
    names = getattr(numpy_named(holder) if holder else np, "__all__", None) or names_in(holder)
    return [name for name in names if not name.startswith("_")]


class Submodule(ModuleType):
    def __init__(self, name: str) -> None:
        super().__init__(f"pyker.numpy.{name}", f"`numpy.{name}` for device arrays.")
        self._name = name

    def __getattr__(self, name: str) -> Any:
        found = starred_in(self._name) if name == "__all__" else look_up(f"{self._name}.{name}")
        setattr(self, name, found)
        return found

    def __dir__(self) -> list[str]:
        return names_in(self._name)

    def __reduce__(self) -> tuple[Any, ...]:
        import pkgutil

        return pkgutil.resolve_name, (f"pyker.numpy:{self._name}",)
