"""Functions that are written around a Numba helper, and what they call as they are compiled.

Under Numba's rules a test of a number drops no branch, and the types of all branches are promoted together.
So a choice by type is made by indexing a tuple of functions with a constant.
"""

from __future__ import annotations

import dataclasses
import inspect
from types import FunctionType
from typing import Any

import numpy as np

from pyker._source.from_source import from_source

# fmt: off
NUMBER_TYPES = (
    np.bool_, np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64,
    np.float32, np.float64, np.complex64, np.complex128,
)
# fmt: on


class UnmatchedError(Exception):
    """Compiled code could not be sure to give what Numba gives."""


@dataclasses.dataclass(frozen=True)
class Typed:
    """Carries a result past the point where Numba would make Python's numbers of it."""

    value: Any


def type_number(value: Any) -> int:
    """The place in NUMBER_TYPES of the type of a number, or of an array's elements."""
    dtype = np.asarray(value).dtype
    number = 0
    for place, kind in enumerate(NUMBER_TYPES):
        number += place * int(dtype == kind)
    return number


def follows_numba() -> int:
    """1 in code that is compiled by Numba's rules, which widen small integers, and otherwise 0."""
    return int((np.int8(0) + np.int8(0)).itemsize > 1)


def _is_pythons(value: Any) -> bool:
    return type(value) is int or type(value) is float or type(value) is complex


def _kind_rank(value: Any) -> int:
    """Even for a Python number. A NumPy value of its kind has the odd number after it."""
    dtype = np.asarray(value).dtype
    return 2 * (int(dtype.kind != "b") + int(dtype.kind in ("f", "c"))) + int(not _is_pythons(value))


def _with_default_type(value: Any) -> Any:
    return np.asarray(value).dtype.type(value) if _is_pythons(value) else value


def call_as_ufunc(function: Any, *inputs: Any) -> Any:
    """Python's numbers adapt to a loop's types only if none is of a later kind than all the other inputs."""
    if max(_kind_rank(each) for each in inputs) % 2:
        return function(*inputs)
    return function(*tuple(_with_default_type(each) for each in inputs))


class Wrappers:
    """The text of some functions with the parameters of `function`, and the objects that they name."""

    def __init__(self, function: FunctionType) -> None:
        parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
        if any(each.kind not in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD) for each in parameters):
            raise UnmatchedError
        self._title = function.__name__ if function.__name__.isidentifier() else "helper"
        self._objects: dict[str, object] = {}
        self.parameters = [each.name for each in parameters]
        code = function.__code__
        self._taken = {self._title, *code.co_varnames, *code.co_names, *code.co_freevars, *code.co_cellvars}
        self.arguments = ", ".join(self.parameters)
        self._heading = [
            each.name if each.default is each.empty else f"{each.name}={self.name('default', each.default)}"
            for each in parameters
        ]

    def fresh(self, name: str) -> str:
        """A name that hides no other."""
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def name(self, name: str, value: object) -> str:
        """What the text calls `value`."""
        known = next((key for key, each in self._objects.items() if each is value), None)
        self._objects[name := known or self.fresh(name)] = value
        return name

    def function(self, *lines: str, more_parameters: str = "") -> FunctionType:
        heading = ", ".join(filter(None, [*self._heading, more_parameters]))
        text = "\n    ".join([f"def {self._title}({heading}):", *lines])
        made: FunctionType = getattr(from_source(text, name="wrapper", globals=self._objects), self._title)
        return made
