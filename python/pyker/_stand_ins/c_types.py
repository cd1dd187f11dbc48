"""ctypes in compiled code, as CLyther has it: a type is a cast, and an instance is its value."""

import ctypes
import dataclasses
import functools
import keyword
from typing import Any

import numpy as np

from pyker._interop.c_types import CTYPES_NUMBERS

_LONGEST_FIELD = 256


class _NoValueError(Exception):
    """A field is a pointer, or something else that a kernel cannot read."""


@functools.lru_cache(maxsize=256)
def _class_for(structure: type) -> type | None:
    names = [field[0] for base in reversed(structure.__mro__) for field in vars(base).get("_fields_", ())]
    usable = [name for name in dict.fromkeys(names) if name.isidentifier() and not keyword.iskeyword(name)]
    return dataclasses.make_dataclass(structure.__name__, usable, frozen=True, eq=False) if usable else None


def _field_value(value: Any) -> object:
    if isinstance(value, ctypes.Structure) and (kind := _class_for(type(value))):
        return kind(*(_field_value(getattr(value, field.name)) for field in dataclasses.fields(kind)))
    if isinstance(value, ctypes.Array) and len(value) <= _LONGEST_FIELD:
        return tuple(map(_field_value, value))
    if type(value) in (bool, int, float):
        return value
    raise _NoValueError


def stand_in(value: Any) -> object:
    """An instance gives a new object at each launch, since it may have changed."""
    if isinstance(value, type):
        return CTYPES_NUMBERS.get(value) if type(value) is type(ctypes.c_int) else None
    if type(type(value)) is type(ctypes.c_int):
        number: type[np.generic] | None = CTYPES_NUMBERS.get(type(value))
        return number and number(value.value)
    try:
        return _field_value(value) if issubclass(type(value), ctypes.Structure) else None
    except _NoValueError:
        return None
