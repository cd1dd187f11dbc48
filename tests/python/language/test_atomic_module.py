"""`pk.atomic` as plain Python, which is what the host runs."""

import math

import numpy as np
import pytest
from pyker import atomic


@pytest.mark.parametrize(
    ("operation", "dtype", "old", "values", "new"),
    [
        (atomic.add, "i4", 2**31 - 1, [1], -(2**31)),
        (atomic.add, "i8", -3, [1.9], -2),
        (atomic.add, "f4", 1, [np.float64(2**-24 + 2**-60)], 1),
        (atomic.sub, "u4", 0, [1], 2**32 - 1),
        (atomic.sub, "u8", 0, [np.int8(1)], 2**64 - 1),
        (atomic.min, "i4", 3, [-4], -4),
        (atomic.min, "f8", 1, [math.nan], 1),
        (atomic.min, "f8", math.nan, [1], math.nan),
        (atomic.min, "f4", 0.0, [-0.0], 0.0),
        (atomic.max, "u8", 3, [2**63], 2**63),
        (atomic.max, "f4", -0.0, [0.0], -0.0),
        (atomic.and_, "i4", 12, [10], 8),
        (atomic.or_, "u4", 12, [10], 14),
        (atomic.xor, "i8", 12, [10], 6),
        (atomic.exchange, "f4", 1, [0.1], 0.1),
        (atomic.compare_exchange, "i4", 1, [1, 5], 5),
        (atomic.compare_exchange, "i4", 1, [2, 5], 1),
        (atomic.compare_exchange, "f4", 0.1, [0.1, 5], 5),
        (atomic.compare_exchange, "f8", 0.0, [-0.0, 5], 0.0),
        (atomic.compare_exchange, ">f8", math.nan, [math.nan, 5], 5),
    ],
)
def test_an_update_gives_the_old_value(operation, dtype, old, values, new):
    a = np.full((2, 2), old, dtype)
    returned = operation(a, (np.int8(1), -1), *values)
    assert repr(returned) == repr(a[0, 0])
    assert repr(a[1, 1]) == repr(a.dtype.type(new))


@pytest.mark.parametrize(
    ("operation", "array", "index", "value", "error", "message"),
    [
        (atomic.add, np.zeros(2, "i2"), 0, 1, TypeError, "not of int16"),
        (atomic.add, np.zeros(2, "c8"), 0, 1, TypeError, "not of complex64"),
        (atomic.xor, np.zeros(2, "f4"), 0, 1, TypeError, "uint64, not of float32"),
        (atomic.add, np.float32(0), 0, 1, TypeError, "takes an array"),
        (atomic.add, np.zeros(2), slice(2), 1, TypeError, "must be an integer"),
        (atomic.add, np.zeros(2), True, 1, TypeError, "must be an integer"),
        (atomic.add, np.zeros((2, 2)), 0, 1, IndexError, "one index for each axis"),
        (atomic.add, np.zeros(2), 2, 1, IndexError, "out of bounds"),
        (atomic.add, np.zeros(2, "u4"), 0, -1, OverflowError, "uint32"),
        (atomic.add, np.zeros(2, "i4"), 0, math.nan, ValueError, "NaN"),
    ],
)
def test_bad_operands(operation, array, index, value, error, message):
    with pytest.raises(error, match=message):
        operation(array, index, value)
    assert not array.any()
