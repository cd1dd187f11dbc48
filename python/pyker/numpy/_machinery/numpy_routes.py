"""Which calls go straight to NumPy on a device whose memory it shares, because it is quicker there.

The choice rests on sizes alone, so that a result never depends on what has been built. Views, element-wise
functions and plain reductions are not listed, since they fuse. Large products, factorisations, sorts and
transforms reach NumPy from their algorithms, which serve the functions that are built on them too.
"""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from pyker import _native

_AT_ANY_SIZE = """
    argmax argmin nanargmax nanargmin argpartition convolve correlate
    median nanmedian quantile nanquantile percentile nanpercentile
    isin bincount histogram histogram2d insert delete
"""
# NumPy's result has to be copied, which past this size costs more than setting up the kernels.
_WHILE_MIDDLING = "nonzero flatnonzero argwhere repeat pad"
_WHILE_SMALL = """
    matmul dot vdot inner vecdot matvec vecmat tensordot cross trace
    linalg.solve linalg.inv linalg.det linalg.slogdet linalg.cholesky linalg.matrix_power linalg.norm
    linalg.eigh linalg.eigvalsh linalg.svd linalg.svdvals linalg.qr linalg.lstsq linalg.pinv
    linalg.matrix_rank linalg.cond
    fft.fft fft.ifft fft.rfft fft.irfft fft.fft2 fft.ifft2 fft.rfft2 fft.irfft2
    partition lexsort searchsorted digitize unique
    cumsum cumprod nancumsum nancumprod cumulative_sum cumulative_prod
    var std nanvar nanstd nanmean average cov corrcoef ptp
    compress extract interp gradient trapezoid unwrap
    concatenate concat stack hstack vstack dstack column_stack append
"""
_MOST_ELEMENTS = {
    **dict.fromkeys(_WHILE_SMALL.split(), _native.FEW_ELEMENTS),
    **dict.fromkeys(_WHILE_MIDDLING.split(), 16 * _native.FEW_ELEMENTS),
    **dict.fromkeys(_AT_ANY_SIZE.split(), sys.maxsize),
}
# With one of these, a call writes to an argument or places its result.
_OWN_OPTIONS = frozenset(["out", "overwrite_input", "device"])


@functools.cache
def _most_positional(function: Callable[..., Any]) -> int:
    parameters = list(inspect.signature(function).parameters.values())
    for place, parameter in enumerate(parameters):
        if parameter.kind is parameter.VAR_POSITIONAL:
            return sys.maxsize
        if parameter.name in _OWN_OPTIONS:
            return place
    return len(parameters)


def route_for(name: str, ours: Callable[..., Any], theirs: Any) -> Callable[[Any, Any], Any] | None:
    """A function of a call's arguments and keywords. It gives NumPy's result, or None to decline."""
    if theirs is None or name not in _MOST_ELEMENTS:
        return None
    function = np.errstate(all="ignore")(getattr(theirs, "_implementation", theirs))

    def route(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if len(args) > _most_positional(ours) or not _OWN_OPTIONS.isdisjoint(kwargs):
            return None
        return _native.read_by_numpy(name, function, args, kwargs, _MOST_ELEMENTS[name])

    return route
