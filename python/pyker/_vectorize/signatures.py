"""The lists of types to which `vectorize` may be held."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyker._base.dtypes import dtype_name

_NUMBA_NAMES = {"boolean": "bool", "float_": "float32"}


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


def _dtype(name: Any) -> np.dtype[Any]:
    return np.dtype(dtype_name(np.dtype(_NUMBA_NAMES.get(name, name) if isinstance(name, str) else name)))


def parse_signatures(written: Sequence[object] | str) -> list[Signature]:
    parts = map(_split, [written] if isinstance(written, str) else written)
    return [Signature(tuple(map(_dtype, inputs)), tuple(map(_dtype, outputs))) for inputs, outputs in parts]


def _accepts(signature: Signature, samples: Sequence[Any], are_weak: bool) -> bool:
    # A Python number fits any type of its kind or of a later one, unless nothing else decides the type.
    return all(
        np.result_type(sample if are_weak else np.result_type(sample), dtype) == dtype
        for sample, dtype in zip(samples, signature.inputs, strict=True)
    )


def choose_signature(name: str, signatures: list[Signature], samples: Sequence[Any]) -> Signature:
    """The first that can take these numbers without loss."""
    has_typed = any(isinstance(sample, np.generic) for sample in samples)
    for are_weak in has_typed, True:
        for signature in signatures:
            if _accepts(signature, samples, are_weak):
                return signature
    given = ", ".join(type(sample).__name__ for sample in samples)
    raise TypeError(f"{name}() takes {' or '.join(map(str, signatures))}, and ({given}) fits none safely")
