"""How an axis is extended beyond its ends. A mode becomes a few numbers, so one kernel serves them all."""

from typing import Any, NamedTuple

import numpy as np

_MODES = {
    **{name: name for name in ("reflect", "mirror", "wrap", "nearest", "constant")},
    "grid-mirror": "reflect",
    "grid-wrap": "wrap",
    "grid-constant": "constant",
}


class Extension(NamedTuple):
    """Indices repeat after `period`, and within that `i` and `pivot - i` are one element."""

    length: Any
    period: Any
    pivot: Any
    is_constant: bool


def checked_mode(mode: Any) -> str:
    """The mode's name among a filter's five."""
    if not isinstance(mode, str) or mode not in _MODES:
        raise RuntimeError(f"the mode must be one of {', '.join(_MODES)}, not {mode!r}")
    return _MODES[mode]


def is_periodic(mode: str) -> bool:
    return mode not in ("nearest", "constant")


def index_type(most: int) -> type[np.signedinteger[Any]]:
    """The narrowest type, and so the quickest, for arithmetic on indices of up to `most`."""
    return np.int32 if most < 2**28 else np.int64


def extension_of(mode: str, length: int, reach: int, index: type[np.signedinteger[Any]]) -> Extension:
    """`reach` is how far beyond the ends an index may lie."""
    period = pivot = 2 * (length + reach)
    if mode == "reflect":
        period, pivot = 2 * length, 2 * length - 1
    elif mode == "mirror" and length > 1:
        period = pivot = 2 * length - 2
    elif is_periodic(mode):
        period = length
    return Extension(index(length), index(period), index(pivot), mode == "constant")


def folded(index: Any, extension: Extension) -> tuple[Any, Any]:
    """The element that stands at `index`, and whether `cval` does instead. It neither divides nor branches.

    In a periodic mode, the index must lie in the first two periods.
    """
    index = index - extension.period if index >= extension.period else index
    index = min(index, extension.pivot - index)
    nearest = min(max(index, type(index)(0)), extension.length - 1)
    return nearest, extension.is_constant & (nearest != index)
