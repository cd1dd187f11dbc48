"""Stable sorts of rows by NumPy's unstable ones, which are vectorised and several times as quick."""

import numpy as np


def _has_no_quicker_sort(a: np.ndarray) -> bool:
    return a.dtype.kind == "c" or a.dtype == np.float16


def sort(a: np.ndarray, keys: np.ndarray) -> None:
    keys[...] = a
    if _has_no_quicker_sort(a):
        keys.sort(kind="stable")
        return
    keys.sort()
    if a.dtype.kind != "f":
        return
    # Only zeros and NaNs can be told from their equals.
    if len(a) > 1 or keys[0, min(keys[0].searchsorted(a.dtype.type(0)), a.size - 1)] == 0:
        is_zero = keys == 0
        if is_zero.any():
            keys[is_zero] = a[a == 0]
    if np.isnan(keys[:, -1]).any():
        keys[np.isnan(keys)] = a[np.isnan(a)]


def argsort(a: np.ndarray, order: np.ndarray) -> None:
    length = a.shape[1]
    if _has_no_quicker_sort(a) or a.itemsize <= 2 or not 256 < length < 1 << 31:
        order[...] = np.argsort(a, kind="stable")
        return
    unstable, keys = np.argsort(a), np.sort(a)
    # NaNs are last, and all tie.
    starts_run = (keys[:, 1:] != keys[:, :-1]) & (keys[:, :-1] == keys[:, :-1])
    if starts_run.all():
        order[...] = unstable
        return
    # Each run of ties is put in order by one more sort, of the run's number above the column.
    order[:, 0] = 0
    np.cumsum(starts_run, axis=1, out=order[:, 1:])
    order <<= 32
    order |= unstable
    order.sort()
    order &= 0xFFFF_FFFF
