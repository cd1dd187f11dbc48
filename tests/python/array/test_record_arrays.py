"""Device arrays of NumPy records."""

import copy
import pickle

import numpy as np
import pyker as pk
import pytest
from helpers import add
from pyker import bind, clrt, kernel

on_both = pytest.mark.parametrize("device", [None, "host"])
FIELDS = [("hits", "u1"), ("at", "f4", (3,)), ("parts", [("on", "?"), ("mass", "f8")], (2,))]


def numbered(shape, align=False, order="C"):
    records = np.zeros(shape, np.dtype(FIELDS, align=align), order)
    for field in records["hits"], records["at"], records["parts"]["on"], records["parts"]["mass"]:
        field[...] = np.arange(field.size).reshape(field.shape)
    return records


@on_both
@pytest.mark.parametrize("align", [False, True])
@pytest.mark.parametrize(("shape", "order"), [((), "C"), (0, "C"), (5, "C"), ((2, 3), "C"), ((2, 3), "F")])
def test_a_round_trip_keeps_values_and_attributes(shape, order, align, device):
    records = numbered(shape, align, order)
    array = pk.asarray(records, device=device)
    assert isinstance(array, pk.ndarray)
    for name in ("shape", "dtype", "strides", "size", "ndim", "nbytes", "itemsize"):
        assert getattr(array, name) == getattr(records, name)
    for other in array, copy.copy(array), pickle.loads(pickle.dumps(array)), array.to_device("host"):
        np.testing.assert_array_equal(np.asarray(other), records, strict=True)
    np.testing.assert_array_equal(array["parts"]["mass"].get(), records["parts"]["mass"], strict=True)
    np.testing.assert_array_equal(array["parts"].get(), records["parts"], strict=True)


def test_zeros_and_other_byte_orders():
    pk.asarray(numbered(4))
    assert pk.zeros(4, FIELDS).get().tobytes() == np.zeros(4, FIELDS).tobytes()
    swapped = np.array([(1, 2.5)], [("n", ">i2"), ("x", "<f4")])
    array = pk.asarray(swapped, swapped.dtype.newbyteorder("="))
    assert (len(array), array.dtype.isnative, array.get().tolist()) == (1, True, [(1, 2.5)])


def test_a_field_is_the_records_own_memory():
    array = pk.asarray(numbered(3))
    add(array["hits"], array["hits"], array["hits"])
    assert array.get()["hits"].tolist() == [0, 2, 4]


@pytest.mark.parametrize(
    ("dtype", "message"),
    [
        ([("name", "U3")], "not <U3"),
        ([], "at least one field"),
        ({"names": ["a", "b"], "formats": ["i4", "f4"], "offsets": [0, 2]}, "'a' and 'b' overlap"),
    ],
)
def test_impossible_records(dtype, message):
    with pytest.raises(TypeError, match=message):
        pk.empty(1, dtype)


def test_only_fields_can_be_taken():
    array = pk.zeros(2, FIELDS, device="host")
    with pytest.raises(ValueError, match="the fields are hits, at, parts"):
        array["hit"]
    with pytest.raises(TypeError, match="outside a kernel"):
        array[0]
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(array, copy=False)


@on_both
def test_a_kernel_sees_one_memory_through_records_fields_and_globals(device):
    def step(hits, records, same):
        i = clrt.get_global_id(0)
        hits[i] += 1
        records[i]["at"][1] = records[i]["hits"]
        same["parts"]["mass"][i, 0] = records["at"][i, 1] + shared[i]["hits"]
        shared[i]["hits"] *= 2

    shared = pk.asarray(numbered(3))
    kernel(bind("global_work_size", 3)(step))(shared["hits"], shared, shared, device=device)
    want = numbered(3)
    want["hits"], want["at"][:, 1], want["parts"]["mass"][:, 0] = (2, 4, 6), (1, 2, 3), (2, 4, 6)
    np.testing.assert_array_equal(shared.get(), want, strict=True)


@pytest.mark.parametrize("use", [lambda r: r.T, lambda r: r.view("u1"), lambda r: r.__iadd__(1)])
def test_what_only_fields_can_do_says_so(use):
    with pytest.raises(TypeError, match=r"field's name|does not compute with"):
        use(pk.zeros(2, [("x", "f4")]))
