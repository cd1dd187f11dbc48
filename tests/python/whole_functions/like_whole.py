"""Compares a function under `pk.jit` with the same function as Python."""

import copy
import dataclasses

import numpy as np
import pyker as pk
import pytest
from helpers import counting

rng = np.random.default_rng(0)


def assert_same(got, want, rtol):
    assert type(got) is type(want) or (hasattr(want, "_fields") and got._fields == want._fields)
    if isinstance(want, tuple | list):
        for ours, theirs in zip(got, want, strict=True):
            assert_same(ours, theirs, rtol)
    elif isinstance(want, dict):
        assert_same(list(got.items()), list(want.items()), rtol)
    elif isinstance(want, np.ndarray | np.generic | int | float | complex):
        np.testing.assert_allclose(got, want, rtol=rtol, atol=rtol * 1e-3, strict=True)
    elif isinstance(want, np.random.Generator):
        assert got.bit_generator.state == want.bit_generator.state
    elif dataclasses.is_dataclass(want) or type(want).__module__.startswith("test_"):
        assert vars(got).keys() == vars(want).keys()
        assert_same([vars(got)[name] for name in vars(want)], list(vars(want).values()), rtol)
    else:
        assert got == want


def assert_like_python(function, *args, rtol=1e-9, make=copy.deepcopy):
    """It returns and writes the same. `make` gives a fresh set of arguments from `args`."""
    plain, compiled = make(args), make(args)
    want = function(*plain)
    with counting() as counts:
        got = pk.jit(function)(*compiled)
    assert counts.launches > 0
    assert_same((got, compiled), (want, plain), rtol)
    return got


def assert_raises_like_python(function, *args):
    """It raises the same class of error, after the same writes. Gives the error."""
    plain, compiled = copy.deepcopy(args), copy.deepcopy(args)
    with pytest.raises(Exception) as wanted:
        function(*plain)
    with pytest.raises(wanted.type) as raised:
        pk.jit(function)(*compiled)
    assert_same(compiled, plain, 1e-9)
    return raised.value


def cases(*functions):
    return pytest.mark.parametrize("function", functions, ids=lambda function: function.__name__)


def lambdas(**functions):
    return pytest.mark.parametrize("function", functions.values(), ids=functions)
