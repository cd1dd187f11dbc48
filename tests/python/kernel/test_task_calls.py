"""The decorator `task`, and the new number types as annotations."""

import pickle
from dataclasses import dataclass

import numpy as np
import pyker as pk
import pytest
from helpers import counting

on_both = pytest.mark.parametrize("device", [None, "host"])


@pk.task
def ends(a, scale=2):
    return a[0] * scale, len(a), a[-1] > 0


@on_both
def test_a_task_gives_python_s_value(device):
    a = np.float32([1.5, 3])
    with counting() as counts:
        assert repr(ends(pk.asarray(a), device=device)) == repr(ends.__wrapped__(a))
    assert counts.launches == (device is None)


def test_a_task_takes_options_and_pickles():
    @pk.task(boundscheck=False, fastmath={"single"})
    def third(n):
        return n / 3

    assert third(1) == np.float32(1 / 3)
    assert pickle.loads(pickle.dumps(ends)) is ends and repr(ends).startswith("<task ")


def test_a_task_has_no_work_sizes():
    bind = pk.bind("global_work_size", 2)
    for mistake in (
        lambda: bind(ends),
        lambda: pk.task(bind(ends.__wrapped__)),
        lambda: ends(np.ones(1), global_work_size=2),
    ):
        with pytest.raises(TypeError, match="runs once"):
            mistake()
    with pytest.raises(TypeError, match="a task already"):
        pk.kernel(ends)


@on_both
def test_half_and_complex_annotations_convert(device):
    @pk.task
    def same(h: pk.float16, c: pk.complex64, z: complex, a: pk.complex128[:]):
        return h, c, z, a[0], pk.complex64(z)

    want = np.float16(0.1), np.complex64(2), 3 + 0j, np.complex128(1j), np.complex64(3)
    assert repr(same(0.1, 2, 3.0, np.array([1j]), device=device)) == repr(want)


@dataclass
class Gain:
    by: float

    @pk.task
    def times(self, x):
        return self.by * x


class Tasks:
    first = ends


@on_both
def test_a_task_may_be_a_method(device):
    gain = Gain(2.0)
    assert gain.times(3.0, device=device) == Gain.times(gain, 3.0, device=device) == 6.0
    assert gain.times.source(3.0) == Gain.times.source(gain, 3.0)
    caller = pk.task(lambda a: gain.times(a[0]) + Tasks.first(a)[0])
    assert caller(np.ones(1), device=device) == 4.0
