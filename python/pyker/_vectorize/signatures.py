"""The lists of types to which `vectorize` may be held."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyker._base.dtypes import dtype_name

_KIND_RANKS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 2}
_NUMBA_NAMES = {"boolean": "bool", "float_": "float32", "long_": "long", "uchar": "uint8", "char": "int8"}


class Signature(NamedTuple):
    inputs: tuple[np.dtype[Any], ...]
    outputs: tuple[np.dtype[Any], ...]  # Empty if they are left to the function.

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.inputs))})"


def _split(written: object) -> tuple[Sequence[Any], Sequence[Any]]:
    if isinstance(written, tuple):
        return written, ()
    # Numba's own signatures print in the second form.
    text = re.sub(r"\s", "", str(written))
    if found := re.fullmatch(r"(?P<outputs>\w*)\((?P<inputs>[\w,]+)\)", text) or re.fullmatch(
        r"\((?P<inputs>[\w,]+)\)->(?P<outputs>\w+)", text
    ):
        return re.findall(r"\w+", found["inputs"]), re.findall(r"\w+", found["outputs"])
    if found := re.fullmatch(r"([a-zA-Z?]+)->([a-zA-Z?]+)", text):
        return found[1], found[2]
    raise TypeError(f"a signature is written as 'float32(float32, int8)' or 'fb->f', not as {written!r}")


def is_numbas(value: object) -> bool:
    return type(value).__module__.startswith("numba.")


def dtype_for(name: Any) -> np.dtype[Any]:
    """Given anything that NumPy takes for one, or a type of Numba's or its name."""
    name = str(name) if is_numbas(name) else name
    return np.dtype(dtype_name(np.dtype(_NUMBA_NAMES.get(name, name) if isinstance(name, str) else name)))


def is_signatures(value: object) -> bool:
    return isinstance(value, str | list | tuple) or (is_numbas(value) and hasattr(value, "return_type"))


def parse_signatures(written: Sequence[object] | str) -> list[Signature]:
    parts = map(_split, written if isinstance(written, list | tuple) else [written])
    return [Signature(*(tuple(map(dtype_for, side)) for side in sides)) for sides in parts]


def _accepts(signature: Signature, samples: Sequence[Any]) -> bool:
    # A Python number fits any type of its kind or of a later one.
    return all(
        np.result_type(sample, dtype) == dtype
        for sample, dtype in zip(samples, signature.inputs, strict=True)
    )


def with_default_types(samples: Sequence[Any]) -> list[Any]:
    """As a ufunc sees them: Python's numbers adapt only if none is of a later kind than all the rest."""
    ranks = [(_KIND_RANKS[np.result_type(x).kind], isinstance(x, np.generic)) for x in samples]
    return list(samples) if max(ranks)[1] else [np.result_type(x).type(1) for x in samples]


def choose_signature(name: str, signatures: list[Signature], samples: Sequence[Any]) -> Signature:
    """The first that can take these numbers without loss."""
    for seen in with_default_types(samples), samples:
        for signature in signatures:
            if _accepts(signature, seen):
                return signature
    given = ", ".join(type(sample).__name__ for sample in samples)
    raise TypeError(f"{name}() takes {' or '.join(map(str, signatures))}, and ({given}) fits none safely")
