import copy
import operator
import pickle

import numpy as np
import pyker as pk
import pytest
from helpers import add, counting

on_both = pytest.mark.parametrize("device", [None, "host"])
GRID = np.arange(24).reshape(2, 3, 4)


@on_both
@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "q", "u8", "f2", "f4", "f8", "c8", "c16"])
@pytest.mark.parametrize("data", [GRID, GRID.T, GRID[::-1, :, ::2], GRID[:0], np.array(7)])
def test_a_round_trip_keeps_values_and_order(data, dtype, device):
    array = pk.asarray(data, dtype, device=device)
    np.testing.assert_array_equal(array.get(), data.astype(dtype), strict=True)
    assert array.get().flags.fnc == data.flags.fnc


def test_attributes_are_numpy_s():
    data = np.asfortranarray(GRID, np.float32)
    array = pk.asarray(data)
    for name in ("shape", "dtype", "strides", "size", "ndim", "nbytes", "itemsize"):
        assert getattr(array, name) == getattr(data, name)
    assert len(array) == 2
    assert repr(array) == repr(data)
    assert pk.asarray(np.arange(3, dtype=">i2"), np.int16).get().tolist() == [0, 1, 2]


@on_both
def test_asarray_and_get_copy(device):
    data = np.ones(3)
    array = pk.asarray(data, device=device)
    data[0] = array.get()[1] = 5
    assert array.get().tolist() == [1, 1, 1]
    assert pk.asarray(array) is array
    for other in (copy.copy(array), pickle.loads(pickle.dumps(array)), pk.asarray(array, "i4")):
        assert other is not array
        assert other.get().tolist() == [1, 1, 1]


@pytest.mark.opencl
def test_copies_are_counted():
    with counting() as counts:
        np.asarray(pk.asarray(np.ones(10, np.float32)))
    assert (counts.bytes_to_device, counts.bytes_to_host) == (40, 40)
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(pk.zeros(1), copy=False)


@on_both
@pytest.mark.parametrize("size", [0, 1, 7, 1000])
def test_zeros_clears_reused_memory(size, device):
    pk.asarray(np.full(size, 9, np.uint8), device=device)
    assert not pk.zeros(size, np.uint8, device=device).get().any()


@on_both
@pytest.mark.parametrize(
    ("shape", "dtype", "error"),
    [
        (-1, "f8", ValueError),
        (1.5, "f8", TypeError),
        ((1,) * 65, "f8", ValueError),
        (1, "M8[s]", TypeError),
        (2**44, "f8", MemoryError),
        ((2**40, 2**40), "f8", MemoryError),
        (2**70, "f8", MemoryError),
    ],
)
def test_impossible_arrays(shape, dtype, error, device):
    with pytest.raises(error):
        pk.empty(shape, dtype, device=device)


@pytest.mark.parametrize(
    "operation",
    [operator.add, operator.eq, operator.ne, operator.lt, operator.getitem, operator.contains, np.maximum],
)
def test_operators_are_numpy_s(operation):
    got = operation(pk.asarray(GRID, device="host"), 1)
    np.testing.assert_array_equal(np.asarray(got), operation(GRID, 1), strict=True)


def test_truth_is_numpy_s():
    assert (bool(pk.zeros(1)), bool(pk.asarray(2))) == (False, True)
    with pytest.raises(ValueError, match="ambiguous"):
        bool(pk.zeros(2))


@pytest.mark.opencl
def test_a_kernel_moves_its_arrays_and_to_device_copies():
    a = pk.asarray([1.0, 2.0])
    device = a.device
    on_host = a.to_device("host")
    assert (a.device, on_host.device.kind) == (device, "host") and a.to_device(device) is a
    add(a, a, a, device="host")
    assert a.device.kind == "host"
    add(a, on_host, a, device=device)
    assert a.device is on_host.device is device
    assert a.get().tolist() == [3, 6]


def test_a_host_array_that_numpy_shares_stays_shared():
    a = pk.asarray([1.0, 2.0], device="host")
    shared = np.asarray(a)
    add(a, shared, a, device=pk.zeros(1).device)
    assert a.device.kind == "host"
    del a
    assert shared.tolist() == [2, 4]
