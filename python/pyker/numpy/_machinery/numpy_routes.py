"""Which calls go straight to NumPy on a device whose memory it shares, because it is quicker there.

The choice rests on sizes alone, so that a result never depends on what has been built. Views, element-wise
functions and plain reductions are not listed, since they fuse. Large products, factorisations, sorts and
transforms reach NumPy from their algorithms, which serve the functions that are built on them too.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pyker import _native
from pyker._algorithms.launching import prefers_numpy
from pyker._array.ndarray import ndarray
from pyker._interop.foreign import is_foreign

# NumPy is done with this many elements before a function of several kernels has launched them.
_FEW_ELEMENTS = 1 << 14

_AT_ANY_SIZE = """
    argmax argmin nanargmax nanargmin argpartition convolve correlate
    median nanmedian quantile nanquantile percentile nanpercentile
    isin bincount histogram histogram2d nonzero flatnonzero argwhere repeat insert delete pad
"""
_WHILE_SMALL = """
    matmul dot vdot inner vecdot matvec vecmat tensordot cross trace
    linalg.solve linalg.inv linalg.det linalg.slogdet linalg.cholesky linalg.matrix_power linalg.norm
    fft.fft fft.ifft fft.rfft fft.irfft fft.fft2 fft.ifft2 fft.rfft2 fft.irfft2
    partition lexsort searchsorted digitize unique
    cumsum cumprod nancumsum nancumprod cumulative_sum cumulative_prod
    var std nanvar nanstd nanmean average cov corrcoef ptp
    compress extract interp gradient trapezoid unwrap
    concatenate concat stack hstack vstack dstack column_stack append
"""
_MOST_ELEMENTS: dict[str, float] = {
    **dict.fromkeys(_WHILE_SMALL.split(), _FEW_ELEMENTS),
    **dict.fromkeys(_AT_ANY_SIZE.split(), math.inf),
}


def has_route(name: str) -> bool:
    return name in _MOST_ELEMENTS


def is_quicker_in_numpy(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    arrays, elements = [], 0
    for argument in (*args, *kwargs.values()):
        if is_foreign(argument):
            return False
        for value in argument if type(argument) in (list, tuple) else (argument,):
            if isinstance(value, ndarray):
                if type(value) is not ndarray or not value.device._has_addressable_buffers:
                    return False
                arrays.append(value)
            elements += value.size if isinstance(value, ndarray | np.ndarray) else 1
    if not arrays or elements > _MOST_ELEMENTS[name]:
        return False
    device = _native.devices_for(tuple(arrays))[0]
    return device._runs_compiled_code and prefers_numpy(device)
