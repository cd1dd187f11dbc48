"""What the array API standard asks for beyond NumPy's answers, and where NumPy's answers win over it."""

import inspect

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from like_numpy import check, check_on_host

ARRAYS = {
    "x": np.array([np.inf, np.inf, -np.inf, -np.inf, 1.0, -1.0]),
    "y": np.array([2.0, -2.0, 2.0, -2.0, -np.inf, np.inf]),
    "z": np.array([complex(np.inf, 0), complex(-np.inf, np.inf), complex(np.nan, 0)]),
}


@pytest.mark.parametrize(
    "text",
    [
        "xp.where(x > 0, x, y), xp.where(x > 0)",
        "xp.where(x > 0, x)",
        "xp.where(x > 0, x, y, y)",
        "xp.where(x > 0, x=x, y=y)",
        "xp.clip(y, min=-1, max=1), xp.clip(y, a_min=-1, a_max=1)",
        "type(xp.meshgrid(x, y)), type(xp.broadcast_arrays(x, y))",
        "type(xp.finfo(xp.float32).eps)",
    ],
)
def test_calls_are_numpys(text):
    check_on_host(text, **ARRAYS)


def test_the_signature_of_where_shows_its_three_arguments():
    kinds = [each.kind for each in inspect.signature(xp.where).parameters.values()]
    assert kinds == [inspect.Parameter.POSITIONAL_ONLY] * 3


@pytest.mark.parametrize("text", ["x // y", "w = xp.expm1(z); w.real, w.imag"])
def test_special_values_are_numpys_where_the_standard_differs(text):
    check(text, None, exact=True, **ARRAYS)


def test_dlpack_refuses_host_memory_that_would_be_a_copy():
    with pytest.raises(BufferError, match="without a copy"):
        pk.zeros(3, device="cpu:0").__dlpack__(dl_device=(1, 0), copy=False)
