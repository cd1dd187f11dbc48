"""The prefilter, which turns samples into the coefficients of the B-spline that passes through them.

It is Unser's recursive filter: for each pole, one pass forwards along each line and one backwards.
"""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pyker import clrt
from pyker._algorithms.launching import reshaped, tuned_kernel
from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from ._arguments import as_input, by_parts, checked_output, in_c_order
from ._boundaries import checked_mode
from ._elements import stored

_MIRROR, _REFLECT, _WRAP = 0, 1, 2
_HORIZON = 160  # The largest pole to this power is below 1e-58, so elements further off add nothing.


def _pole(total: float) -> float:
    """The root of `z + 1 / z = total` that is within the unit circle."""
    return 2 / (total - math.sqrt(total * total - 4))


# The zeros of the sampled B-splines: (1, 6, 1), (1, 4, 1), (1, 76, 230, 76, 1) and (1, 26, 66, 26, 1).
_POLES = {
    2: (_pole(-6),),
    3: (_pole(-4),),
    4: (_pole(-228 / (38 + math.sqrt(1216))), _pole(-38 - math.sqrt(1216))),
    5: (_pole(-64 / (13 + math.sqrt(105))), _pole(-13 - math.sqrt(105))),
}


def checked_order(order: int, least: int = 0) -> int:
    if order < least or order > max(_POLES):
        raise RuntimeError(f"the order of the spline must be from {least} to {max(_POLES)}, not {order}")
    return operator.index(order)


def _series(line: Any, first: int, step: int, count: int, z: Any) -> Any:
    """The sum of `count` elements, `step` apart, times the powers of `z` from 0."""
    total, power = np.float64(0), np.float64(1)
    for k in range(min(count, _HORIZON)):
        total += power * line[first + k * step]
        power *= z
    return total


def _forward_start(line: Any, z: Any, z_n: Any, ends: int) -> Any:
    """The sum over the line's endless extension to the left. `z_n` is `z` to the line's length."""
    n = len(line)
    if ends == _WRAP:
        return (line[0] + z * _series(line, n - 1, -1, n - 1, z)) / (1 - z_n)
    count, turn = (n - 1, z_n / z) if ends == _MIRROR else (n, z_n)
    total = _series(line, 0, 1, count, z) + turn * _series(line, n - 1, -1, count, z)
    if ends == _MIRROR:
        return total / (1 - turn * turn)
    # SciPy's last term takes the sum so far for the first element, which shows in lines of under 14 or so.
    last_power = z_n / z * z_n
    total += last_power * (total - line[0] - z_n / z * line[n - 1] - last_power * line[0])
    return line[0] + z * total / (1 - z_n * z_n)


def _backward_start(line: Any, z: Any, z_n: Any, ends: int) -> Any:
    n = len(line)
    if ends == _WRAP:
        return (line[n - 1] + z * _series(line, 0, 1, n - 1, z)) * z / (z_n - 1)
    if ends == _MIRROR:
        return (line[n - 1] + z * line[n - 2]) * z / (z * z - 1)
    return line[n - 1] * z / (z - 1)


@tuned_kernel
def _apply_pole(lines: Any, z: Any, z_n: Any, gain: Any, ends: int) -> None:
    """In place, along the middle axis. Neighbouring items take neighbouring lines."""
    line = lines[clrt.get_global_id(1), :, clrt.get_global_id(0)]
    n = len(line)
    value = _forward_start(line, z, z_n, ends) * gain
    line[0] = value
    for k in range(1, n):
        value = line[k] * gain + z * value
        line[k] = value
    value = _backward_start(line, z, z_n, ends)
    line[n - 1] = value
    for k in range(n - 2, -1, -1):
        value = z * (value - line[k])
        line[k] = value


@tuned_kernel
def _convert(x: Any, out: Any) -> None:
    k = clrt.get_global_id(0)
    out[k] = stored(x[k], out)


def _copy_as(x: ndarray, dtype: Any) -> ndarray:
    x = in_c_order(x)
    out = empty(x.shape, dtype, device=x.device)
    _convert(reshaped(x, x.size), reshaped(out, x.size), global_work_size=x.size)
    return out


def prefilter_in_place(c: ndarray, order: int, axis: int, mode: str) -> None:
    """`c` holds doubles in C order."""
    before, n, after = math.prod(c.shape[:axis]), c.shape[axis], math.prod(c.shape[axis + 1 :])
    if n < 2 or c.size == 0:
        return
    ends = (
        _WRAP
        if mode == "grid-wrap"
        else _REFLECT
        if checked_mode(mode) in ("reflect", "nearest")
        else _MIRROR
    )
    lines = reshaped(c, before, n, after)
    lines = lines if after >= min(before, 8) else lines.T
    for z in _POLES[order]:
        numbers = map(np.float64, (z, z**n, (1 - z) * (1 - 1 / z)))
        _apply_pole(lines, *numbers, ends, global_work_size=(lines.shape[2], lines.shape[0]))


def coefficients(x: ndarray, order: int, axes: Any, mode: str, dtype: Any = np.float64) -> ndarray:
    """A new array. As in SciPy, it is rounded to `dtype` after each axis."""
    for number, axis in enumerate(axes):
        if number == 0 or x.dtype != np.float64:
            x = _copy_as(x, np.float64)
        prefilter_in_place(x, order, axis, mode)
        x = x if x.dtype == dtype else _copy_as(x, dtype)
    return x


def _spline_filter(x: ndarray, order: int, axes: Any, output: Any, mode: str) -> ndarray:
    out = checked_output(output, x)
    if order < 2 or not axes:
        return out.deliver_copy(x)
    checked_mode(mode)
    return by_parts(lambda part, _, to: coefficients(part, order, axes, mode, to.dtype), x, 0.0, out)


def spline_filter1d(
    input: Any, order: int = 3, axis: int = -1, output: Any = np.float64, mode: str = "mirror"
) -> ndarray:
    """The coefficients of the B-spline through each line along `axis`."""
    order, x = checked_order(order), as_input(input, output)
    return _spline_filter(x, order, [normalize_axis_index(axis, x.ndim)], output, mode)


def spline_filter(input: Any, order: int = 3, output: Any = np.float64, mode: str = "mirror") -> ndarray:
    """The coefficients of the B-spline through the array, for `map_coordinates` with `prefilter=False`."""
    order, x = checked_order(order, least=2), as_input(input, output)
    return _spline_filter(x, order, range(x.ndim), output, mode)
