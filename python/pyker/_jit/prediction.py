"""Calls a library function on made-up operands, to learn the type of its result and what it does to them."""

from __future__ import annotations

import contextlib
import copy
import math
import random
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from .library import is_random_generator

# A trial of one of these would be noticed.
_REFUSED = frozenset(
    [
        "dump",
        "errstate",
        "fromfile",
        "fromregex",
        "genfromtxt",
        "info",
        "load",
        "loadtxt",
        "memmap",
        "printoptions",
        "save",
        "savetxt",
        "savez",
        "savez_compressed",
        "set_printoptions",
        "setbufsize",
        "seterr",
        "seterrcall",
        "setflags",
        "show_config",
        "show_runtime",
        "test",
        "tofile",
    ]
)
# These write even to a read-only array, or find out only from the data that they will.
_WRITERS = frozenset(["at", "nan_to_num", "shuffle"])
# Whether these give a view depends on strides or lengths.
_MAY_SHARE = frozenset(
    [
        "asanyarray",
        "asarray",
        "asarray_chkfinite",
        "ascontiguousarray",
        "asfortranarray",
        "broadcast_arrays",
        "diff",
        "einsum",
        "matrix_power",
        "ravel",
        "real_if_close",
        "require",
        "reshape",
        "trim_zeros",
    ]
)
_MAY_BE_COMPLEX = frozenset(["eig", "eigvals", "real_if_close", "roots"])
_IDENTITY = 3


class Outcome(NamedTuple):
    result: Any
    writes: bool
    shares: bool
    is_pure: bool
    depends_on_data: bool


def sample_array(dtype: str, shape: tuple[int, ...], order: list[int], filling: int) -> np.ndarray:
    """The axes lie in that `order`, from 1 for the fastest.

    The first filling suits most functions: a matrix is positive definite, and a vector rises. Integers are
    then 0 in the second, as indices must be, and a float matrix has complex eigenvalues. In the last, a
    matrix of any type is the identity.
    """
    slowest_first = sorted(range(len(shape)), key=lambda axis: -order[axis])
    array = np.empty([shape[axis] for axis in slowest_first], dtype).transpose(np.argsort(slowest_first))
    size = math.prod(shape)
    if filling == _IDENTITY:
        array[...] = np.eye(shape[-2], shape[-1]) if len(shape) > 1 else 1
    elif array.dtype.kind in "biu":
        array[...] = (np.arange(size).reshape(shape) % shape[-1] if shape else 1, 0, 1)[filling]
    elif len(shape) < 2:
        rising = np.arange(1, size + 1).reshape(shape)
        array[...] = (rising / max(rising.sum(), 1), 1, (-2.0) ** (rising % 8) * (rising % 3 > 0))[filling]
    else:
        rows, columns = np.indices(shape[-2:], sparse=True)
        array[...] = (0.125 + (rows == columns), np.sign(rows - columns) + (rows == columns), 1)[filling]
    return array


def has_outside_effects(name: str) -> bool:
    """Whether NumPy's function of that name works on files or settings."""
    return name in _REFUSED


def _arrays_in(value: object) -> Iterator[np.ndarray]:
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, tuple | list):
        for part in value:
            yield from _arrays_in(part)


@contextlib.contextmanager
def _unnoticed(name: str) -> Iterator[None]:
    state = np.random.get_state(legacy=False) if name.startswith("numpy.random.") else None
    pythons = random.getstate() if name.startswith("random.") else None
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        if state is not None:
            np.random.set_state(state)
        if pythons is not None:
            random.setstate(pythons)


def try_call(
    name: str, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Outcome:
    last = name.rpartition(".")[2]
    if last in _REFUSED or name == "ndarray.resize":
        raise TypeError("it works on files or settings, or changes an array's size")
    args = tuple(copy.deepcopy(each) if is_random_generator(each) else each for each in args)
    operands = list(_arrays_in([args, list(kwargs.values())]))
    writes = last in _WRITERS and (last != "nan_to_num" or len(args) > 1 or "copy" in kwargs)
    writes = writes or "out" in kwargs or "overwrite_input" in kwargs
    with _unnoticed(name):
        for operand in operands:
            operand.flags.writeable = writes
        try:
            result = function(*args, **kwargs)
        except (ValueError, TypeError):
            for operand in operands:
                operand.flags.writeable = writes = True
            result = function(*args, **kwargs)
    results = list(_arrays_in(result))
    shares = last in _MAY_SHARE or "copy" in kwargs or "out" in kwargs
    shares = shares or any(
        one is other or np.may_share_memory(one, other)
        for place, one in enumerate(results)
        for other in (*operands, *results[:place])
    )
    is_random = name.startswith(("numpy.random.", "random.", "generator."))
    may_be_complex = last in _MAY_BE_COMPLEX or name.startswith("numpy.emath.")
    return Outcome(result, writes, shares, not is_random, may_be_complex)
