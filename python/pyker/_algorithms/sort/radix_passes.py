"""The arrays that the passes of a radix sort move the elements between."""

from collections.abc import Iterator

from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from .ordering import digit_count


def radix_passes(
    a: ndarray, keys: ndarray, order: ndarray | None
) -> Iterator[tuple[int, list[ndarray | None], list[ndarray | None]]]:
    """Each pass's digit place, the keys and order to read, and those to write."""
    spare = [None if x is None else empty(x.shape, x.dtype, device=a.device) for x in (keys, order)]
    passes = digit_count(a.dtype)
    # The last pass must end in the results.
    target, other = ([keys, order], spare) if passes % 2 else (spare, [keys, order])
    source = [a, other[1]]
    for place in range(passes):
        yield place, source, target
        source, target, other = target, other, target
