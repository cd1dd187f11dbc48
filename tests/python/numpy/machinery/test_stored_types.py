"""A scalar that does not fit is not stored, and a byte order is kept or refused."""

import pickle

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from like_numpy import check, check_on_host

STORES = """
    a[0] = s | a[:] = s | a[...] = s | a[[0]] = s | a[a == 0] = s | a[:] = [s, s] | a.fill(s) | a.flat = s
    a[0] += s | a[0] = s[...] | a.put(0, s) | xp.putmask(a, a == 0, s) | xp.copyto(a, s, 'unsafe')
    xp.array([s], a.dtype) | xp.array(s, a.dtype) | xp.full(2, s, a.dtype) | xp.full_like(a, s)
    xp.sum(v, out=a[0, ...]) | xp.insert(a, 0, s) | xp.fill_diagonal(a[None], s) | xp.place(a, a == 0, s)
    xp.pad(a, 1, constant_values=s)
"""


@pytest.mark.parametrize("store", [each.strip() for each in STORES.strip().replace("\n", "|").split("|")])
@pytest.mark.parametrize("dtype", [np.int16, np.uint8])
def test_scalars_are_stored_as_numpy_stores_them(store, dtype):
    for value in 7, -7, 70_000, 7.5, 70_000.0:
        check_on_host(f"s = v[0]; {store}", a=np.zeros(2, dtype), v=np.array([value]))


def test_a_total_that_does_not_fit():
    check("a[0] = v.sum()", a=np.zeros(2, np.int32), v=np.full(3, 2**30))
    check("a[0] = v.sum()", a=np.zeros(2, np.int32), v=np.array([np.nan]))


SWAPPED = np.array([[3, 1], [2, 0]], np.dtype(np.uint16).newbyteorder())


@pytest.mark.filterwarnings("ignore::pyker.FallbackWarning")
@pytest.mark.parametrize(
    "call",
    [
        *("reshape(a, 4)", "transpose(a)", "asarray(a)", "array(a)", "copy(a)", "sort(a)", "take(a, [1])"),
        *("repeat(a, 2)", "roll(a, 1)", "zeros_like(a)", "full_like(a, 1)", "ones(2, a.dtype)", "tile(a, 2)"),
        *("array([1, 2], a.dtype)", "arange(2, dtype=a.dtype)", "add(a, 1)", "concatenate([a, a])", "sum(a)"),
        *("astype(a, a.dtype)", "frombuffer(b'ab', a.dtype)", "arange(4)[a]", "eye(2, dtype=a.dtype)"),
    ],
)
def test_byte_order_is_numpys(call):
    with pk.use("host"):
        ours, theirs = (eval(f"xp.{call}", {"xp": each, "a": SWAPPED}) for each in (xp, np))
    assert (ours.dtype, ours.tobytes()) == (theirs.dtype, theirs.tobytes())


def test_a_device_refuses_another_byte_order():
    records = np.zeros(2, [("a", SWAPPED.dtype)])
    for make in pk.asarray, lambda a: pk.zeros(2, a.dtype), lambda a: pk.asarray(pk.zeros(2), a.dtype):
        for a in SWAPPED, records:
            with pytest.raises(TypeError, match="byte order"):
                make(a)
    assert pk.asarray(SWAPPED, np.uint16).tolist() == SWAPPED.tolist()


def test_a_pickle_from_a_machine_with_another_byte_order_loads():
    restore, (version, _, is_scalar) = pk.zeros(1).__reduce__()
    assert restore(version, pickle.loads(pickle.dumps(SWAPPED)), is_scalar).tolist() == SWAPPED.tolist()
