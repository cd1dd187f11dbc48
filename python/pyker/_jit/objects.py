"""Makes and changes the Python objects that compiled code hands over."""

from __future__ import annotations

import collections
import dataclasses
import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray

_CONVERSIONS: dict[str, Callable[[object], object]] = {
    "": lambda value: value,
    "r": repr,
    "s": str,
    "a": ascii,
}


def formatted_field(value: Any, specification: str | None, conversion: str) -> str:
    """The conversion may also say that the specification is a whole pattern, for `%` or for `format`."""
    if specification is not None and conversion in ("%", "format"):
        return str(specification % value if conversion == "%" else specification.format(*value))
    return format(_CONVERSIONS[conversion](value), specification or "")


def joined_text(parts: list[object]) -> str:
    return "".join(map(str, parts))


@functools.cache
def _result_class(fields: tuple[str, ...]) -> Any:
    return collections.namedtuple("Result", fields)


def named_tuple(fields: list[str], parts: list[object]) -> Any:
    """As NumPy gives from `eigh` or `qr`."""
    return _result_class(tuple(fields))(*parts)


def with_arrays_changed(value: Any, change: Callable[[Any], Any], outside: set[int]) -> Any:
    """Lists and instances change in place, so that two names for one stay so.

    `outside` has the ids of the lists that are not the function's own, and are passed over.
    """
    if isinstance(value, np.ndarray | ndarray):
        return change(value)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), [with_arrays_changed(part, change, outside) for part in value])
    if isinstance(value, list) and id(value) not in outside:
        value[:] = [with_arrays_changed(item, change, outside) for item in value]
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        for field in dataclasses.fields(value):
            object.__setattr__(
                value, field.name, with_arrays_changed(getattr(value, field.name), change, outside)
            )
    return value


def sees_attributes_of(reader: object, holder: object) -> bool:
    """A function stands for its globals."""

    def namespace_of(each: object) -> object:
        return each if isinstance(each, dict) else getattr(each, "__dict__", each)

    own = reader.__globals__ if isinstance(reader, FunctionType) else namespace_of(reader)
    lineage = (reader if isinstance(reader, type) else type(reader)).__mro__
    return own is namespace_of(holder) or any(holder is each for each in lineage)


def add_place(error: BaseException, place: str) -> None:
    """No frame of the user's function is in the traceback. `add_note` came with Python 3.11."""
    vars(error).setdefault("__notes__", []).append(place.strip("\n"))
