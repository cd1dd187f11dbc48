"""What a loop leaves in its names, from the totals of its reductions.

Each result is described as [KIND, NAMES, ...], with the types of pyker._messages:
["fold", [NAME], ROW, NUMBER, OPERATION, MAY_BE_IDLE], ["choice", NAMES, ROW, TUPLE] or ["last", NAMES].
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from .._messages import Reader, parse_site

if TYPE_CHECKING:
    from numpy.typing import NDArray

_NO_RANK = -(2**63)

# What is done with the value before the loop and the total.
_WITH_START: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "multiply": operator.mul,
    "xor": operator.xor,
    "min": min,
    "max": max,
    "minimum": np.minimum,
    "maximum": np.maximum,
}


class _TotalsReader(Reader):
    """A float of less than 64 bits is the bits of a float32, so that a device needs no float64."""

    def _numbers(self, dtype: str, count: int) -> NDArray[Any]:
        if dtype not in ("float16", "float32", "complex64"):
            return super()._numbers(dtype, count)
        parts = super()._numbers("int32", 2 if dtype == "complex64" else 1)
        return parts.view(np.complex64 if dtype == "complex64" else np.float32).astype(dtype)

    def _read_padded(self, width: int, description: list[Any]) -> Any:
        end = self._position + width
        value = self.value(description)
        self._position = end
        return value


def _folded(
    start: Any, words: NDArray[np.int64], number: list[Any], operation: str, may_be_idle: bool
) -> Any:
    total = _TotalsReader(words, {}).value(number)
    if operation not in _WITH_START:
        # Each iteration began with the start.
        return start if may_be_idle and (int(words[0]) - int(start)) % 2**64 == 0 else total
    identities = {"add": 0, "xor": 0, "multiply": 1}
    return (
        start if may_be_idle and total == identities.get(operation) else _WITH_START[operation](start, total)
    )


def read_results(described: str, totals: bytes, last: Any, starts: Mapping[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    if described == "[]":
        return values
    words = np.frombuffer(totals, np.int64)
    with np.errstate(all="ignore"):
        for kind, names, *details in parse_site(described):
            if kind == "last":
                values.update(zip(names, last, strict=True))
            elif kind == "fold":
                values[names[0]] = _folded(starts[names[0]], words[details[0] :], *details[1:])
            elif words[details[0]] != _NO_RANK:
                chosen = _TotalsReader(words[details[0] + 2 :], {}).value(details[1])
                values.update(zip(names, chosen, strict=True))
    return values


def stand_in_results(described: str, starts: Mapping[str, Any]) -> dict[str, Any]:
    """For a loop that is not run: each reduction keeps its first value, in the type that it would get."""
    values = {}
    with np.errstate(all="ignore"):
        for kind, names, *details in parse_site(described):
            if kind == "fold" and not details[1][2]:
                values[names[0]] = np.asarray(starts[names[0]]).astype(details[1][1])[()]
    return values
