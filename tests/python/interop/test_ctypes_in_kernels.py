"""ctypes' casts, numbers and structures in kernels, as CLyther has them."""

import ctypes
from ctypes import c_float

import numpy as np
import pyker as pk
import pytest
from helpers import counting
from pyker import bind, clrt, kernel


class Point(ctypes.Structure):
    _fields_ = ("x", c_float), ("y", c_float)


class Setting(ctypes.Structure):
    _fields_ = ("origin", Point), ("steps", ctypes.c_int * 3), ("flags", ctypes.c_uint, 3)


def test_types_are_casts_and_dtypes():
    @pk.task
    def casts(x):
        zero = np.zeros(1, ctypes.c_short)[0]
        return c_float(x) / c_float(3), ctypes.c_uint8(x), ctypes.c_longlong(x), ctypes.c_bool(x), zero

    found = casts(2.5)
    assert found == (np.float32(2.5) / np.float32(3), 2, 2, True, 0)
    assert list(map(type, found)) == [np.float32, np.uint8, np.int64, np.bool_, np.int16]


def test_numbers_and_structures_are_read_at_each_call():
    @kernel
    @bind("global_work_size", "len(out)")
    def place(out, scale, setting):
        i = clrt.get_global_id(0)
        out[i] = scale * setting.steps[i] + setting.origin.y + setting.flags

    out, scale, setting = np.zeros(3), c_float(), Setting(Point(), (1, 2, 3), 9)

    def check(value):
        scale.value = setting.origin.y = value
        place(out, scale, setting)
        y = setting.origin.y
        assert out.tolist() == [np.float32(value) * step + y + 1 for step in (1, 2, 3)]

    check(0.1)
    check(0.2)
    with counting() as counts:
        check(0.3)
    assert counts.compiles == 0


def test_a_structure_cannot_be_changed():
    def move(point):
        point.x = 5
        return point.x

    point = Point(1, 2)
    for decorator in pk.task, pk.jit:
        with pytest.raises(pk.CompileError):
            decorator(move)(point)
    assert point.x == 1


def test_the_class_of_a_structure_is_refused():
    with pytest.raises(pk.CompileError, match="ctypes' class Point"):
        pk.task(lambda point: isinstance(point, Point))(Point())


def test_a_pointer_is_refused():
    with pytest.raises(TypeError, match=r"np\.ctypeslib\.as_array"):
        pk.task(lambda p: p[0])(ctypes.pointer(c_float(1)))
