"""Compares a kernel on the device with the same function as plain Python."""

import itertools
import tempfile
from pathlib import Path

import numpy as np
import pyker as pk
import pytest
from helpers import import_text

INTEGERS = (np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64)
FLOATS = (np.float32, np.float64)
DTYPES = (np.bool_, *INTEGERS, *FLOATS)

IMPORTS = "import math\nimport numpy as np\nimport pyker as pk\nfrom pyker import bind, clrt, kernel\n"

_folder = tempfile.TemporaryDirectory(prefix="pyker-kernels-")
_numbers = itertools.count()


class NotLaunched(Exception):
    """Not an AssertionError, which a kernel may raise itself."""


def module_of(text):
    """Imports `text` after IMPORTS. It goes through a file, as a kernel needs its source."""
    return import_text(Path(_folder.name) / f"kernels_{next(_numbers)}.py", IMPORTS + text)


def edge_values(dtype):
    """An array of the values at which arithmetic on this type tends to go wrong."""
    if dtype is np.bool_:
        return np.array([False, True])
    if dtype in FLOATS:
        info = np.finfo(dtype)
        sizes = [
            0,
            0.1,
            0.5,
            1,
            1.5,
            2.5,
            3,
            255,
            2.0**31,
            2.0**63,
            info.smallest_subnormal,
            info.max,
            np.inf,
        ]
        return np.array([*sizes, *(-size for size in sizes), np.nan], dtype)
    info = np.iinfo(dtype)
    values = {0, 1, 2, 3, 7, -1, -2, -7, info.bits - 1, info.bits, 100, 2**24 + 1, 2**53 + 1}
    values |= {info.min, info.min + 1, info.max // 2 + 1, info.max - 1, info.max}
    return np.array(sorted(value for value in values if info.min <= value <= info.max), dtype)


def copy_of(value):
    """A copy of an argument. A view is made again over a copy of its base, to keep its strides."""
    if type(value) is tuple:
        return tuple(map(copy_of, value))
    if not isinstance(value, np.ndarray):
        return value
    if value.base is None:
        return value.copy(order="K")
    memory = value.base.ravel(order="K").copy()
    start = value.ctypes.data - value.base.ctypes.data
    return np.ndarray(value.shape, value.dtype, memory, start, value.strides)


def differs(got, expected):
    """Where two arrays differ. A NaN equals any NaN, and the sign of a zero counts."""
    if expected.dtype.kind != "f":
        return got != expected
    same = (got == expected) & (np.signbit(got) == np.signbit(expected))
    return ~(same | (np.isnan(got) & np.isnan(expected)))


def assert_same(got, expected, name="the array"):
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    places = [tuple(place) for place in np.argwhere(differs(got, expected)).tolist()]
    assert not places, f"{name} differs in {len(places)} of {got.size} places: " + "; ".join(
        f"{list(place)} is {got[place]!r}, not {expected[place]!r}" for place in places[:5]
    )


def _assert_same_arrays(got, expected, name):
    if isinstance(got, np.ndarray):
        assert_same(got, expected, name)
    elif type(got) is tuple:
        for place, (mine, pythons) in enumerate(zip(got, expected, strict=True)):
            _assert_same_arrays(mine, pythons, f"{name}[{place}]")


def on_device(kernel, *arguments, **keywords):
    """Calls the kernel, which must really launch, even if it raises."""
    before = pk.stats()
    try:
        kernel(*arguments, **keywords)
    except Exception as error:
        if pk.stats().launches == before.launches and not isinstance(error, pk.CompileError):
            raise NotLaunched(f"before any launch: {error!r}") from error
        raise
    if pk.stats().launches == before.launches or pk.stats().fallbacks > before.fallbacks:
        raise NotLaunched("the kernel did not run on the device")


def assert_like_python(kernel, *arguments, **keywords):
    """The device must leave in every array just what Python does. Gives the arguments as it left them."""
    expected, got = copy_of(arguments), copy_of(arguments)
    kernel(*expected, **keywords, device="host")
    on_device(kernel, *got, **keywords)
    _assert_same_arrays(got, expected, "arguments")
    return got


def assert_raises_like_python(exception, kernel, *arguments, **keywords):
    """Python and the device must both raise just this exception. Gives the device's message."""
    with pytest.raises(exception) as pythons:
        kernel(*copy_of(arguments), **keywords, device="host")
    with pytest.raises(exception) as mine:
        on_device(kernel, *copy_of(arguments), **keywords)
    assert pythons.type is mine.type is exception
    return str(mine.value)
