"""NumPy's modules as pyker.numpy shows them: our functions where we have them, and else NumPy's."""

from __future__ import annotations

import functools
from types import ModuleType
from typing import Any

import numpy as np

from ._dispatch import FUNCTIONS, numpy_named
from ._fallback import on_host

# These are about the host, so using it is no fallback.
_HOST_MODULES = ("random.", "testing.")


def _wrapped(name: str, theirs: Any) -> Any:
    reason = None if name.startswith(_HOST_MODULES) else "pyker lacks it"

    @functools.wraps(theirs, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        return _adopted(on_host(name, theirs, args, kwargs, reason))

    return call


class _Generator:
    """One of NumPy's random generators, with its own stream, whose arrays are put on the device."""

    def __init__(self, theirs: Any) -> None:
        self._theirs = theirs

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self._theirs, name)
        return _wrapped(f"random.{name}", found) if callable(found) else found

    def __repr__(self) -> str:
        return repr(self._theirs)


def _adopted(result: Any) -> Any:
    if isinstance(result, list) and result and isinstance(result[0], np.random.Generator):
        return list(map(_adopted, result))
    return _Generator(result) if isinstance(result, np.random.Generator | np.random.RandomState) else result


def _default_rng(seed: Any = None) -> Any:
    return (
        seed if isinstance(seed, _Generator) else _wrapped("random.default_rng", np.random.default_rng)(seed)
    )


def look_up(name: str) -> Any:
    """`name` is what follows "numpy."."""
    if name in FUNCTIONS:
        return FUNCTIONS[name]
    holder, _, last = name.rpartition(".")
    if last.startswith("_") and last != "__version__":
        raise AttributeError(f"module {f'pyker.numpy.{holder}'.rstrip('.')!r} has no attribute {last!r}")
    theirs = getattr(numpy_named(holder) if holder else np, last)
    if isinstance(theirs, ModuleType):
        return Submodule(name)
    if name == "random.default_rng":
        return _default_rng
    is_function = (
        callable(theirs) and not isinstance(theirs, type) and not name.startswith(("ma.", "typing."))
    )
    return (
        _wrapped(name, theirs)
        if is_function or name in ("random.Generator", "random.RandomState")
        else theirs
    )


def names_in(holder: str) -> list[str]:
    ours = (name.rpartition(".") for name in FUNCTIONS)
    theirs = dir(numpy_named(holder) if holder else np)
    return sorted(
        {*(last for start, _, last in ours if start == holder), *(n for n in theirs if n[0] != "_")}
    )


class Submodule(ModuleType):
    def __init__(self, name: str) -> None:
        super().__init__(f"pyker.numpy.{name}", f"`numpy.{name}` for device arrays.")
        self._name = name

    def __getattr__(self, name: str) -> Any:
        found = look_up(f"{self._name}.{name}")
        setattr(self, name, found)
        return found

    def __dir__(self) -> list[str]:
        return names_in(self._name)
