"""The ranges of parallel loops. Outside an offloaded function they are plain, serial ones."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterator
from typing import Any, SupportsIndex

from pyker._base.devices import DeviceName


def prange(
    *bounds: SupportsIndex, device: DeviceName | None = None, num_threads: SupportsIndex | None = None
) -> range:
    """As `range`. In a function with `@pk.offload`, a `for` loop over it runs in parallel.

    `device` names where, and `num_threads` limits the cores that it takes on a CPU.
    """
    return range(*bounds)


def lengths_of(shape: tuple[Any, ...]) -> tuple[int, ...]:
    is_sequence = len(shape) == 1 and isinstance(shape[0], tuple | list)
    lengths = tuple(map(operator.index, shape[0] if is_sequence else shape))
    if min(lengths, default=0) < 0:
        raise ValueError("negative dimensions are not allowed")
    return lengths


def pndrange(
    *shape: SupportsIndex | tuple[SupportsIndex, ...],
    device: DeviceName | None = None,
    num_threads: SupportsIndex | None = None,
) -> Iterator[tuple[int, ...]]:
    """Each index of an array of that shape, as `np.ndindex` gives them. Otherwise it is as `prange`."""
    return itertools.product(*map(range, lengths_of(shape)))
