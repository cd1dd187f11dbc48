"""Products of floats over runs, which overflow and underflow where a product from left to right does.

A run's own product may leave the range of floats though the running product never does, and the other way
round. So each run is summarised, and one item then goes through a row's summaries in order. Where a summary
cannot tell what becomes of the running product, that item multiplies the run's elements one by one.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .._array import ndarray
from .._creation import empty
from .factoring import is_complex, launch_jobs
from .launching import exact_kernel, own_jobs

_MARGIN = 4  # For rounding, and for the roughness of a complex number's size.


def _size(x: Any) -> Any:
    return abs(x.real) + abs(x.imag) if is_complex(x) else abs(x)


def _is_absorbing(x: Any) -> Any:
    """Whether the size of a finite factor makes no difference to it."""
    if is_complex(x):
        return (x == 0) | (np.isnan(x.real) & np.isnan(x.imag))
    return (x == 0) | ~np.isfinite(x)


def _unit(x: Any) -> Any:
    """A factor that does to an absorbing number what `x` does."""
    if is_complex(x):
        return type(x)(1) if np.isfinite(x) else type(x)(np.nan)
    return np.sign(x) if np.isfinite(x) else x


@exact_kernel
def _summarise_runs(a: Any, run: int, products: Any, units: Any, least: Any, most: Any) -> None:
    """`least` and `most` are the extreme sizes that a run's product has on its way."""
    _, parts, inner = products.shape
    first, stop = own_jobs(products.size)
    for job in range(first, stop):
        rest, column = divmod(job, inner)
        row, part = divmod(rest, parts)
        product = unit = a.dtype.type(1)
        low = high = _size(product)
        for k in range(part * run, min((part + 1) * run, a.shape[1])):
            product *= a[row, k, column]
            unit *= _unit(a[row, k, column])
            low, high = min(low, _size(product)), max(high, _size(product))
        place = row, part, column
        products[place], units[place], least[place], most[place] = product, unit, low, high


@exact_kernel
def _chain_runs(
    a: Any, run: int, products: Any, units: Any, least: Any, most: Any, tiny: Any, huge: Any
) -> None:
    """Replaces each run's product by the running one at its end."""
    outer, parts, inner = products.shape
    first, stop = own_jobs(outer * inner)
    for job in range(first, stop):
        row, column = divmod(job, inner)
        total = a.dtype.type(1)
        for part in range(parts):
            place = row, part, column
            product, low, high, size = products[place], least[place], most[place], _size(total)
            if np.isfinite(product) & (low >= tiny) & (size * low >= tiny) & (size * high <= huge):
                total *= product
            elif _is_absorbing(total):
                total *= units[place]
            else:
                for k in range(part * run, min((part + 1) * run, a.shape[1])):
                    total *= a[row, k, column]
            products[place] = total


def running_products(a: ndarray, parts: int, run: int) -> ndarray:
    """The product along axis 1 of a 3-D array, up to the end of each run."""
    device, (outer, _, inner), limits = a.device, a.shape, np.finfo(a.dtype)
    dtypes = a.dtype, a.dtype, limits.dtype, limits.dtype
    summaries = [empty((outer, parts, inner), dtype, device=device) for dtype in dtypes]
    launch_jobs(_summarise_runs, device, outer * parts * inner, run, a, run, *summaries)
    tiny, huge = limits.tiny * _MARGIN, limits.max / _MARGIN
    launch_jobs(_chain_runs, device, outer * inner, parts, a, run, *summaries, tiny, huge)
    return summaries[0]
