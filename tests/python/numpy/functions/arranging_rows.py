"""Arrays for the tables of creating, joining, selecting and sorting, and a reader of those tables.

A row that starts with `*` runs on the OpenCL device as well as on the host.
"""

import re
import warnings

import numpy as np
import pytest
from like_numpy import check

_rng = np.random.default_rng(7)
ARRAYS = {
    "v": _rng.random(7),
    "m": _rng.random((4, 5)),
    "f": np.asfortranarray(_rng.random((4, 5))),
    "t": _rng.random((2, 3, 4)),
    "h": _rng.random(5).astype("f4"),
    "z": np.array([1 + 2j, 1 - 1j, -3j, 1 + 2j, 0]),
    "n": np.array([2.0, np.nan, -1.0, np.inf, 2.0, np.nan, 0.0]),
    "i": np.array([3, -1, 0, 3, 2, -4, 2]),
    "k": _rng.integers(0, 3, (4, 5)),
    "u": np.array([200, 1, 0, 1, 255], "u1"),
    "b": np.array([True, False, True, True, False, False, True]),
    "s": np.array(2.5),
    "e": np.zeros((0, 3)),
}


def rows(table):
    lines = table.strip().splitlines()
    on_host = [pytest.param(line.removeprefix("* "), "host", id=f"host: {line}") for line in lines]
    on_device = [pytest.param(line[2:], None, id=f"device: {line}") for line in lines if line[0] == "*"]
    return pytest.mark.parametrize(("text", "device"), on_host + on_device)


def arrays_in(text):
    return {name: ARRAYS[name].copy("K") for name in set(re.findall(r"\w+", text)) & set(ARRAYS)}


def _run_numpy(text):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec(text, {"xp": np, "np": np, **arrays_in(text)})


def check_works(text, device):
    _run_numpy(text)
    check(text, device, **arrays_in(text))


def check_fails(text, device):
    with pytest.raises((ValueError, TypeError, IndexError, ArithmeticError)):
        _run_numpy(text)
    check(text, device, **arrays_in(text))
