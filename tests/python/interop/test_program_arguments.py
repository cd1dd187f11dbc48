"""`pk.Program` takes the arrays that PyOpenCL takes, and ctypes' values."""

import ctypes

import numpy as np
import pyker as pk
import pytest

TYPES = (
    "bool",
    "char",
    "uchar4",
    "ushort",
    "half",
    "int",
    "uint",
    "long",
    "float",
    "Pair",
    "enum Side",
    "void",
)
program = pk.Program(
    """
    typedef struct { float re, im; } Pair;
    typedef struct { char tag; double weight; short more[2]; } Setting;
    enum Side { LEFT, RIGHT };
    kernel void numbers(global double* out, float x, long n, int2 v, Setting s) {
        out[0] = x; out[1] = n; out[2] = v.y; out[3] = s.tag; out[4] = s.weight; out[5] = s.more[1];
    }
    kernel void weigh(global Setting* s) { s[get_global_id(0)].weight *= 2; }
    """
    + "".join(
        f"""
        kernel void copy_{name.split()[-1]}(global const {name}* a, global {name}* b) {{
            ((global uchar*)b)[get_global_id(0)] = ((global const uchar*)a)[get_global_id(0)];
        }}"""
        for name in TYPES
    )
)


class Setting(ctypes.Structure):
    _fields_ = ("tag", ctypes.c_int8), ("weight", ctypes.c_double), ("more", ctypes.c_short * 2)


@pytest.mark.parametrize(
    ("pointer", "dtypes"),
    [
        ("bool", ["?", "i1"]),
        ("char", ["u1", "S3", "i2,f4"]),
        ("uchar4", ["u1", "V4"]),
        ("ushort", ["f2", "i2"]),
        ("half", ["u2", "f2"]),
        ("int", ["u4", "U2"]),
        ("uint", ["i4", "f4", "u1"]),
        ("long", ["M8[s]", "m8[s]", "u8"]),
        ("float", ["c8", "f4,f4,f4"]),
        ("Pair", ["c8", "f4", "f4,f4"]),
        ("Side", ["i4"]),
        ("void", ["f8", "?", "c16", "g"]),
    ],
)
def test_the_kernel_sees_the_bytes_of_the_array(pointer, dtypes):
    for dtype in map(np.dtype, dtypes):
        memory = np.random.default_rng(0).integers(0, 2, 8 * dtype.itemsize, np.uint8)
        out = np.zeros(8, dtype)
        program[f"copy_{pointer}"](memory.view(dtype), out, global_work_size=memory.size)
        assert out.tobytes() == memory.tobytes()


@pytest.mark.parametrize("make", [np.asarray, pk.asarray])
def test_an_array_in_fortran_order_is_passed_as_it_lies(make):
    a = np.arange(6, dtype=np.float32).reshape(2, 3)
    flat, turned = make(np.zeros(6, np.float32)), make(np.zeros_like(a)).T
    for _ in range(2):
        program.copy_float(make(a).T, flat, global_work_size=24)
        program.copy_float(flat, turned, global_work_size=24)
        assert np.asarray(flat).tolist() == list(range(6))
        assert (np.asarray(turned) == a.T).all()


@pytest.mark.parametrize(
    ("pointer", "dtype"),
    [("Pair", "c16"), ("int", "i8"), ("int", "f4"), ("float", "i4"), ("float", "u1"), ("char", "i8")],
)
def test_numbers_that_c_would_misread_are_refused(pointer, dtype):
    a = np.zeros(8, dtype)
    with pytest.raises(TypeError, match="convert it with astype, or keep its bytes with view"):
        program[f"copy_{pointer}"](a, a, global_work_size=1)


def test_ctypes_by_value():
    out, pair = np.zeros(6), (ctypes.c_int * 2)(1, -2)
    setting = Setting(-3, 0.1, (4, 5))
    program.numbers(out, ctypes.c_float(0.5), ctypes.c_int(-7), pair, setting, global_work_size=1)
    assert out.tolist() == [0.5, -7, -2, -3, 0.1, 5]
    with pytest.raises(TypeError, match="ctypes structure of 24 bytes"):
        program.numbers(out, 0, 0, pair, pair, global_work_size=1)
    with pytest.raises(TypeError, match="'n' is long"):
        program.numbers(out, 0, ctypes.c_double(1.5), pair, setting, global_work_size=1)


def test_ctypes_by_pointer():
    settings, one = (Setting * 2)(Setting(1, 1.5), Setting(2, 4)), Setting(3, 8)
    program.weigh(settings, global_work_size=2)
    program.weigh(one, global_work_size=1)
    assert [(each.tag, each.weight) for each in (*settings, one)] == [(1, 3), (2, 8), (3, 16)]
    floats = (ctypes.c_float * 2)()
    program.copy_float(np.float32([1, 2]), floats, global_work_size=8)
    assert list(floats) == [1, 2]
