import pickle

import numpy as np
import pyker as pk
import pytest
from helpers import add
from pyker import bind, clrt, kernel


@pytest.fixture
def spoiled():
    """An array that a failing kernel has been launched to write."""
    out = pk.zeros(4)
    add(pk.zeros(3), pk.zeros(4), out)
    yield out
    pk.synchronize()


def test_a_call_that_waits_raises_itself():
    with pytest.raises(IndexError, match=r"helpers\.py:\d+: out\[i\] = a\[i\] \+ b\[i\]"):
        add(np.ones(3), np.ones(4), np.ones(4))
    pk.synchronize()


def test_reading_the_array_raises_once(spoiled):
    with pytest.raises(IndexError):
        spoiled.get()
    spoiled.get()


def test_synchronize_raises_once(spoiled):
    with pytest.raises(IndexError):
        pk.synchronize()
    spoiled.get()


def test_the_error_follows_the_data_and_no_other(spoiled):
    derived, unrelated = pk.zeros(4), np.ones(4)
    add(spoiled, spoiled, derived)
    add(unrelated, unrelated, unrelated)
    with pytest.raises(IndexError):
        derived.get()


@pytest.mark.parametrize("device", [None, "host"])
def test_a_waiting_call_raises_the_errors_of_its_inputs(spoiled, device):
    with pytest.raises(IndexError):
        add(spoiled, spoiled, np.ones(4), device=device)


def test_a_compile_error_has_its_place_and_can_be_pickled():
    @kernel
    @bind("global_work_size", 1)
    def broken(out):
        out[0] = {1: 2}

    with pytest.raises(pk.CompileError) as caught:
        broken(np.ones(1))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.filename, error.lineno) == (__file__, broken.__wrapped__.__code__.co_firstlineno + 3)
    assert str(error) == str(caught.value)


def test_a_call_that_writes_nothing_raises_at_once():
    @kernel
    @bind("global_work_size", "a.size")
    def validate(a):
        assert a[clrt.get_global_id(0)] > 0, "not positive"

    with pytest.raises(AssertionError, match="not positive"):
        validate(pk.asarray([1.0, -1.0]))
