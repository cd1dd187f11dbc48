"""An array as text: just what NumPy would print."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray

# Up to this much, fetching all the elements is quicker than building a kernel to pick some.
_FEW_BYTES = 16 << 20


def shown(a: ndarray) -> Any:
    """A NumPy array or scalar that has at least the elements that get printed."""
    if a._stands_for_scalar():
        return a.get()[()]
    options = np.get_printoptions()
    if a.nbytes <= _FEW_BYTES or a.size <= options["threshold"] or a.dtype.names is not None:
        return a.get()
    edge = max(options["edgeitems"], 1)
    edges = np.ix_(*(np.arange(n) if n <= 2 * edge else np.r_[:edge, n - edge : n] for n in a.shape))
    # Only the pages that are written take memory.
    sparse_copy = np.zeros(a.shape, a.dtype)
    sparse_copy[edges] = a[edges].get()
    return sparse_copy
