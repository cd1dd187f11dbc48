"""Which calls make a parallel loop: pyker's own, Numba's and Cython's."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable, Iterable
from types import MethodType
from typing import Any, NamedTuple

from pyker import _native
from pyker._base.devices import DeviceName
from pyker._language.parallel_ranges import lengths_of, pndrange, prange


class Iterations(NamedTuple):
    """What a parallel loop goes through, and where."""

    serial: Iterable[Any]
    counts: tuple[int, ...]
    # A prange's start and step, or a pndrange's lengths.
    bounds: tuple[int, ...]
    last: int | tuple[int, ...]
    device: DeviceName | None
    num_threads: int | None


def _thread_count(num_threads: Any) -> int | None:
    if num_threads is not None and operator.index(num_threads) < 1:
        raise ValueError(f"num_threads must be at least 1, not {num_threads}")
    return None if num_threads is None else operator.index(num_threads)


def _prange(*bounds: Any, device: DeviceName | None = None, num_threads: Any = None) -> Iterations:
    steps = range(*bounds)
    last = steps[-1] if steps else 0
    if steps and max(abs(steps.start), abs(last), abs(steps.step)) > sys.maxsize:
        raise OverflowError(
            f"the numbers of a parallel loop must fit in 64 bits, and those of {steps} do not"
        )
    return Iterations(
        steps, (len(steps),), (steps.start, steps.step), last, device, _thread_count(num_threads)
    )


def _pndrange(*shape: Any, device: DeviceName | None = None, num_threads: Any = None) -> Iterations:
    lengths = lengths_of(shape)
    counts = lengths if len(lengths) <= 3 else (math.prod(lengths[:-2]), *lengths[-2:])

    def serial() -> Iterable[tuple[int, ...]]:
        yield from pndrange(*lengths)  # Not before it is needed, since it lists each axis.

    last = tuple(length - 1 for length in lengths)
    return Iterations(serial(), counts, lengths, last, device, _thread_count(num_threads))


def _cython_prange(
    start: Any = 0,
    stop: Any = None,
    step: Any = 1,
    nogil: Any = False,
    schedule: Any = None,
    chunksize: Any = None,
    num_threads: Any = None,
    use_threads_if: Any = True,
    device: DeviceName | None = None,
) -> Iterations:
    bounds = (0, start, step) if stop is None else (start, stop, step)
    # To OpenMP, 0 threads are as many as there are.
    return _prange(*bounds, device=device, num_threads=(num_threads or None) if use_threads_if else 1)


_prange.__qualname__ = _cython_prange.__qualname__ = "prange"
_pndrange.__qualname__ = "pndrange"
_readers: dict[int, Callable[..., Iterations]] = {id(prange): _prange, id(pndrange): _pndrange}
_registered: set[str] = set()


def _register_cython(cython: Any) -> None:
    parallel: Any = sys.modules["cython.parallel"]
    _readers[id(type(parallel).prange)] = _cython_prange
    _native.add_to_library(parallel, "cython.parallel")
    for name in ("prange", "threadid"):
        _native.add_to_library(getattr(type(parallel), name), f"cython.parallel.{name}")
    for name, meaning in (("nogil", "nogil"), ("gil", "nogil"), ("cast", "cast"), ("declare", "declare")):
        _native.add_to_library(getattr(cython, name), f"cython.{meaning}")
    # In Python, a C type converts as the Python type that it stands for.
    for value in list(vars(cython).values()):
        base = value
        while type(base) is cython.typedef:
            base = base._basetype
        if base is not value and any(base is kind for kind in (bool, int, float, complex)):
            _native.add_to_library(value, f"builtins.{base.__name__}")


def register_libraries() -> None:
    """Tells the compiler of Numba's and Cython's names, if the program has imported them."""
    numba: Any = sys.modules.get("numba")
    if "numba" not in _registered and hasattr(numba, "prange"):
        _readers[id(numba.prange)] = _prange
        _native.add_to_library(numba.prange, "pyker.prange")
        _native.add_to_library(numba.get_thread_id, "cython.parallel.threadid")
        _registered.add("numba")
    if "cython" not in _registered and "cython.parallel" in sys.modules and "Cython.Shadow" in sys.modules:
        _register_cython(sys.modules["Cython.Shadow"])
        _registered.add("cython")


def reader_for(callee: object) -> Callable[..., Iterations] | None:
    """What takes the arguments of `callee`, if a loop over its result is a parallel one."""
    key = id(callee.__func__ if type(callee) is MethodType else callee)
    if key not in _readers:
        register_libraries()
    return _readers.get(key)
