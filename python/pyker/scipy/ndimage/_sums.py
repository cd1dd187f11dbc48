"""The reducers of the linear filters.

They add doubles in SciPy's order. An integer result is truncated, so a last bit would change it by 1.
"""

from typing import Any

import numpy as np

from pyker import clrt
from pyker._algorithms.launching import tuned_kernel
from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from pyker._native import Device
from ._elements import stored
from ._windows import Reducer, table_on

NEGLIGIBLE = 2.0**-52  # SciPy takes a weight up to this for zero, and weights this close for equal.


def weighted_sum(read: Any, count: int, weights: Any, has_gaps: bool, out: Any) -> Any:
    """With `has_gaps`, some weights may be negligible. A NaN under one of those does not count."""
    total = np.float64(0)
    for k in range(count):
        term = np.float64(read(k)) * weights[k]
        total += term if not has_gaps or abs(weights[k]) > NEGLIGIBLE else np.float64(0)
    return total


def mean(read: Any, count: int, data: None, plan: None, out: Any) -> Any:
    total = np.float64(0)
    for k in range(count):
        total += np.float64(read(k))
    return total / count


def second_differences(read: Any, count: int, data: None, plan: None, out: Any) -> Any:
    """The taps are the centre, and then each axis's two neighbours. The output's type holds the sum."""
    twice, total = 2 * np.float64(read(0)), out.dtype.type(0)
    for k in range(1, count, 2):
        total += stored(np.float64(read(k)) + np.float64(read(k + 1)) - twice, out)
    return total


def _line_sum(read: Any, count: int, weights: Any, plan: None, out: Any) -> Any:
    """The weights are followed by their symmetry. With one, taps are taken in pairs from the ends."""
    sign = weights[count]
    if count % 2 == 1 and sign != 0:
        total = np.float64(read(count // 2)) * weights[count // 2]
        for k in range(count // 2):
            total += (np.float64(read(k)) + sign * np.float64(read(count - 1 - k))) * weights[k]
    else:
        total = np.float64(read(count - 1)) * weights[count - 1]
        for k in range(count - 1):
            total += np.float64(read(k)) * weights[k]
    return total


def _symmetry(weights: Any) -> float:
    """1 for an odd number of weights that are even about their centre, -1 if they are odd, or else 0."""
    is_even = is_odd = len(weights) % 2 == 1
    for k in range(len(weights) // 2):
        is_even = is_even and not abs(weights[k] - weights[len(weights) - 1 - k]) > NEGLIGIBLE
        is_odd = is_odd and not abs(weights[k] + weights[len(weights) - 1 - k]) > NEGLIGIBLE
    return 1.0 if is_even else -1.0 if is_odd else 0.0


@tuned_kernel
def _append_symmetry(weights: Any, out: Any) -> None:
    k = clrt.get_global_id(0)
    out[k] = weights[k] if k < len(weights) else _symmetry(weights)


def line_sum(weights: Any, device: Device) -> Reducer:
    """`weights` is a vector of doubles, of NumPy or on a device."""
    if isinstance(weights, ndarray):
        table = empty(weights.size + 1, np.float64, device=device)
        _append_symmetry(weights, table, global_work_size=table.size)
        return Reducer(_line_sum, table)
    values = weights.tolist()
    return Reducer(_line_sum, table_on(device, np.array([*values, _symmetry(values)])))
