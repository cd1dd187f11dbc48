"""`ndarray(...)` makes an array, as NumPy's class does."""

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from like_numpy import check


@pytest.mark.parametrize(
    "text",
    [
        "x = xp.ndarray((3, 4), dtype='f4'); x[...] = 1; x, x.strides",
        "x = xp.ndarray(5); x[...] = 1; x",
        "x = xp.ndarray(shape=[2, 3], dtype=int, order='F'); x[...] = 1; x, x.strides",
        "x = xp.ndarray((2, 2), 'i4', strides=(4, 0)); x[:, 0] = 1, 2; x",
        "x = xp.ndarray((2, 2), 'i8', a, 8); x[1] = -1; x",
        "xp.ndarray((2, 2), 'i4', a[2:], strides=(4, 16))",
        "raw = bytearray(16); xp.ndarray(2, 'f8', raw)[1] = 3; bytes(raw)",
        "xp.ndarray(7, 'i8', a[:6])",
        "xp.ndarray(2, 'i8', a[::2])",
        "xp.ndarray(2, strides=(16,))",
        "xp.ndarray(-1)",
        "xp.ndarray()",
    ],
)
def test_the_class_makes_an_array(text):
    check(text, a=np.arange(8))


def test_it_makes_records_but_no_subclass():
    records = xp.ndarray(3, [("x", "f4"), ("n", "i8")])
    assert isinstance(records, pk.ndarray) and records["n"].shape == (3,)
    with pytest.raises(TypeError, match="subclass"):
        type("Mine", (pk.ndarray,), {})(3)
