"""Evaluating lazy arrays, and explaining them."""

from __future__ import annotations

from pyker import _native
from .ndarray import ndarray


def _checked(name: str, array: object) -> ndarray:
    if not isinstance(array, ndarray):
        raise TypeError(f"pk.{name} takes a pk.ndarray, not {type(array).__name__}")
    return array


def eval(*arrays: ndarray) -> None:
    """Start evaluating these arrays, with one kernel for those of one shape. It does not wait."""
    checked = [_checked("eval", each) for each in arrays]
    _native.evaluate([array for array in checked if array.dtype.names is None])
    for records in checked:
        if records.dtype.names is not None:
            records._evaluate()


def explain(array: ndarray, /) -> str:
    """The kernel that would evaluate a lazy array, and what was decided for it. Nothing is launched."""
    return _checked("explain", array)._explain() or f"Nothing to evaluate: it is on {array.device.name}."
