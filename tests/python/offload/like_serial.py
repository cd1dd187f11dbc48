"""An offloaded function must do what it does as plain Python."""

import copy
import inspect

import numpy as np
import pyker as pk
import pytest
from helpers import counting


def assert_same(got, want, rtol):
    if isinstance(want, tuple | list):
        assert type(got) is type(want) and len(got) == len(want)
        for one, other in zip(got, want, strict=True):
            assert_same(one, other, rtol)
    elif want is None or isinstance(want, str):
        assert got == want
    else:
        assert type(got) is type(want), f"{got!r} is not {want!r}"
        if np.asarray(want).dtype.kind in "fc":
            np.testing.assert_allclose(got, want, rtol=rtol, strict=True)
        else:
            np.testing.assert_array_equal(got, want, strict=True)


def assert_like_serial(function, *arguments, rtol=1e-12, **options):
    """In its result, the types of that too, and its arguments; and it runs on the device."""
    serial, parallel = copy.deepcopy(arguments), copy.deepcopy(arguments)
    with np.errstate(all="ignore"):
        want = function(*serial)
    with counting() as counts:
        got = pk.offload(function, **options)(*parallel)
    assert counts.launches > 0
    assert_same((got, *parallel), (want, *serial), rtol)


def assert_refused(function, *arguments, match, **options):
    """At the line that ends in "# here", before anything is written."""
    before = copy.deepcopy(arguments)
    with pytest.raises(pk.CompileError, match=match) as caught:
        pk.offload(function, **options)(*arguments)
    lines, first = inspect.getsourcelines(function)
    assert lines[caught.value.lineno - first].rstrip().endswith("# here"), caught.value
    assert "\nnote: " in str(caught.value)
    assert_same(arguments, before, 0)
