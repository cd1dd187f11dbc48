"""Which matrix products go to CLBlast."""

import os

import numpy as np

from pyker import _native
from pyker._array.ndarray import ndarray

_VARIABLE = "PYKER_CLBLAST"
_LEAST_SIDE = 2000


def _is_faster(a: ndarray, out: ndarray) -> bool:
    """CLBlast gains a tenth on large complex128 products on a GPU with no matrix units, and loses the rest.

    It takes a stack one matrix at a time, and never splits the shared axis, so each side must be long.
    """
    is_large = min(*a.shape[1:], out.shape[2]) >= _LEAST_SIDE
    return (
        is_large
        and a.dtype == np.complex128
        and a.device._has_parallel_groups
        and not a.device._matrix_unit_rows
    )


def is_chosen(a: ndarray, out: ndarray) -> bool:
    setting = os.environ.get(_VARIABLE) or "auto"
    if setting not in ("auto", "always", "never"):
        raise ValueError(f"{_VARIABLE} must be auto, always or never, not {setting!r}")
    if setting == "never" or (setting == "auto" and not _is_faster(a, out)) or not _native.clblast_takes(out):
        return False
    if setting == "always" and not _native.has_clblast():
        raise RuntimeError(
            f"{_VARIABLE}=always needs CLBlast: install libclblast1 (Debian, Ubuntu) or clblast (conda-forge)"
        )
    return _native.has_clblast()


def multiply(a: ndarray, b: ndarray, out: ndarray) -> None:
    a, b = (x if _native.clblast_takes(x) else x.copy() for x in (a, b))
    _native.clblast_multiply(a, b, out)
