"""The C functions under NumPy's random methods, which it exports for uses such as this."""

from __future__ import annotations

import ctypes
import enum
import functools
import importlib
from typing import Any

import numpy as np


class Parameters(enum.IntEnum):
    NONE = 0
    SCALE = 1
    MEAN_AND_SCALE = 2
    INTERVAL = 3
    MASKED_INTEGERS = 4
    INTEGERS = 5


_COUNTS = (0,), (0, 1), (0, 1, 2), (0, 1, 2), (1, 2), (1, 2)
_UNIT = Parameters.NONE, "random_standard_uniform"
_COMMON = {"random": _UNIT, "uniform": (Parameters.INTERVAL, "random_uniform")}
# The legacy normal keeps a spare number where only its method can see it.
_LEGACY = _COMMON | {
    "rand": _UNIT,
    "random_sample": _UNIT,
    "randint": (Parameters.MASKED_INTEGERS, "random_bounded_uint64_fill"),
}
_MODERN = _COMMON | {
    "integers": (Parameters.INTEGERS, "random_bounded_uint64_fill"),
    "normal": (Parameters.MEAN_AND_SCALE, "random_normal"),
    "standard_normal": (Parameters.NONE, "random_standard_normal"),
    "exponential": (Parameters.SCALE, "random_exponential"),
}


@functools.cache
def _address_of(symbol: str) -> int | None:
    library = ctypes.CDLL(importlib.import_module("numpy.random._generator").__file__)
    return ctypes.cast(library[symbol], ctypes.c_void_p).value


def find_sampler(name: str, generator: Any, count: int, are_integers: bool) -> tuple[int, Any, Any] | None:
    """The kind of parameters, the C function's address and the bit generator, given `count` numbers."""
    if generator is None:
        methods, bits = _LEGACY, np.random.get_bit_generator()  # type: ignore[attr-defined]
    elif type(generator) is np.random.RandomState:
        methods, bits = _LEGACY, generator._bit_generator
    elif type(generator) is np.random.Generator:
        methods, bits = _MODERN, generator.bit_generator
    else:
        return None
    parameters, symbol = methods.get(name.rpartition(".")[2], (Parameters.NONE, ""))
    if not symbol or count not in _COUNTS[parameters]:
        return None
    if parameters >= Parameters.MASKED_INTEGERS and not are_integers:
        return None
    return parameters.value, _address_of(symbol), bits
