"""What the kernels do with single elements."""

from typing import Any

import numpy as np


def stored(value: Any, out: Any) -> Any:
    """As C converts on the usual processors: towards zero, and then modulo the range of an integer type."""
    if out.dtype.kind == "f" or isinstance(value, out.dtype.type):
        return out.dtype.type(value)
    if out.dtype == np.bool_:
        return np.uint8(np.int64(value)) != 0
    if out.dtype == np.uint64 and value > 0:
        return np.uint64(value)
    return out.dtype.type(np.int64(value))


def lesser(a: Any, b: Any) -> Any:
    """NaN if either is."""
    return b if (b < a) | (b != b) else a


def greater(a: Any, b: Any) -> Any:
    """NaN if either is."""
    return b if (b > a) | (b != b) else a
