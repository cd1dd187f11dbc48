"""The arrays, and the way to write tables, for the tests of reductions, products and calculus."""

import itertools
import re

import numpy as np
import pytest
from like_numpy import check

_rng = np.random.default_rng(4)
_nan, _inf = np.nan, np.inf
ARRAYS = {
    "v": _rng.normal(size=5),
    "w": _rng.random(5) + 0.5,
    "m": _rng.normal(size=(4, 5)),
    "t": _rng.normal(size=(3, 4, 5)),
    "big": _rng.normal(size=(12, 12)),
    "long": _rng.normal(size=400),
    "f": _rng.normal(size=(4, 5)).astype("f4"),
    "h": _rng.integers(-8, 8, (4, 5)).astype("f2") / 4,
    "i": _rng.integers(-9, 9, (4, 5)),
    "u": _rng.integers(0, 256, (4, 5)).astype("u1"),
    "b": _rng.random((4, 5)) < 0.5,
    "c": _rng.normal(size=(4, 5)) + 1j * _rng.normal(size=(4, 5)),
    "holes": np.array([[1, _nan, 3, _nan, 0], [2, 2, -1, -1, 7], [_nan, 5, 5, 4, _nan], [9, 8, _nan, 1, 1]]),
    "odd": np.array([[_nan] * 5, [_inf, 1, 2, 3, 4], [-_inf, _inf, 0, -0.0, 1], [0.5, 1.5, 2.5, -2.5, _nan]]),
    "e": np.zeros((0, 5)),
    "z": np.array(2.5),
}
_KINDS = "m f h i u b c"


def rows(table):
    """A row for each line. `<p | q>` gives a row with each choice, and ANY one with each kind of matrix."""
    result = []
    for line in table.strip().splitlines():
        pieces = re.split(r"<((?:->|[^<>])+)>", line)
        choices = [piece.split(" | ") if k % 2 else [piece] for k, piece in enumerate(pieces)]
        for text in map("".join, itertools.product(*choices)):
            result += [text.replace("ANY", name) for name in _KINDS.split()] if "ANY" in text else [text]
    return result


def check_row(text, device, **options):
    used = set(re.findall(r"\w+", text))
    check(text, device, **options, **{name: a for name, a in ARRAYS.items() if name in used})


def checking(on_host, on_device, left_to_numpy="", check_row=check_row):
    """A test of every row of the tables. Those for a device run on the host too."""
    cases = [(text, "host", False) for text in rows(on_host) + rows(on_device)]
    cases += [(text, None, False) for text in rows(on_device)]
    cases += [(text, "host", True) for text in rows(left_to_numpy)]

    @pytest.mark.parametrize(("text", "device", "may_fall_back"), cases)
    def test_row(text, device, may_fall_back):
        check_row(text, device, may_fall_back=may_fall_back)

    return test_row
