"""How the factorisations take their arguments: as stacks of matrices, of LAPACK's types."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from pyker._array.ndarray import ndarray
from ..numeric_helpers import inexact_dtype


def check_matrices(name: str, a: ndarray) -> None:
    if a.ndim < 2:
        raise LinAlgError(f"{name} needs matrices, not shape {a.shape}")


def check_square(name: str, a: ndarray) -> None:
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise LinAlgError(f"{name} needs square matrices, not shape {a.shape}")


def factor_dtype(name: str, *arrays: ndarray) -> np.dtype[Any]:
    if any(a.dtype == np.float16 for a in arrays):
        raise TypeError(f"{name} does not take float16: convert the array to float32")
    return np.result_type(*(inexact_dtype(a.dtype) for a in arrays))


def stacked(a: ndarray) -> ndarray:
    return a.reshape(math.prod(a.shape[:-2]), *a.shape[-2:])
