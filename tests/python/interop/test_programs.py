"""Hand-written OpenCL C on pyker's arrays."""

import inspect
import pickle

import numpy as np
import pyker as pk
import pytest

TEXT = """
typedef float real;
typedef struct { int id; float3 place; } Body;

kernel void scale(global real* a, real by) { a[get_global_id(0)] *= by; }
kernel void add(global const int* a, constant int* b, global int* out) {
    int i = get_global_id(0);
    out[i] = a[i] + (b ? b[i] : -1);
}
kernel void scalars(global long* out, char c, ushort u, ulong big, int3 v) {
    out[0] = c; out[1] = u; out[2] = big >> 60; out[3] = v.x * 100 + v.y * 10 + v.z;
}
kernel void move(global Body* bodies, Body by) {
    int i = get_global_id(0);
    bodies[i].id += by.id;
    bodies[i].place += by.place;
}
kernel void swap(global float2* z) { z[get_global_id(0)] = z[get_global_id(0)].yx; }
kernel void halve(global float3* v) { v[get_global_id(0)] /= 2; }
__attribute__((reqd_work_group_size(4, 1, 1)))
kernel void mirror(global int* a, local int* tile) {
    tile[get_local_id(0)] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = tile[3 - get_local_id(0)];
}
"""
BODY = np.dtype({"names": ["id", "place"], "formats": ["i4", "3f4"], "offsets": [0, 16], "itemsize": 32})
program = pk.Program(TEXT)


def floats(count=8):
    return np.arange(count, dtype=np.float32)


def test_a_device_array_is_used_in_place_and_in_order():
    a = pk.asarray(floats()) + 1
    before = a * 10
    program.scale(pk.zeros(1, np.float32), 1, global_work_size=1)
    copied = pk.stats().bytes_to_host
    program.scale(a, 3, global_work_size=a.size)
    assert pk.stats().bytes_to_host == copied
    assert a.get().tolist() == list(3 * (floats() + 1))
    assert before.get().tolist() == list(10 * (floats() + 1))


@pytest.mark.parametrize("make", [np.array, pk.asarray, lambda a: pk.asarray(a, device="host")])
@pytest.mark.parametrize("view", [np.s_[:], np.s_[2:], np.s_[:3], np.s_[::-2]])
def test_a_view_is_written_through(make, view):
    a, expected = make(floats()), floats()
    program.scale(a[view], by=-2, global_work_size=len(a[view]))
    expected[view] *= -2
    assert np.asarray(a).tolist() == expected.tolist()


def test_work_sizes_and_null_pointers():
    a, out = np.arange(6, dtype=np.int32), np.zeros(6, np.int32)
    program.add(a, None, out, global_work_size=2, global_work_offset=3)
    assert out.tolist() == [0, 0, 0, 2, 3, 0]
    program["add"](a, a, a, global_work_size=(6,), local_work_size=(3,))
    assert a.tolist() == [0, 2, 4, 6, 8, 10]
    program.add(a, a, a, global_work_size=0)
    assert a[1] == 2


def test_numbers_and_vectors_take_their_parameters_types():
    out = np.zeros(4, np.int64)
    program.scalars(out, -3, np.int64(65535), 2**64 - 1, (1, 2, 3), global_work_size=1)
    assert out.tolist() == [-3, 65535, 15, 123]
    z = np.array([1 + 2j], np.complex64)
    program.swap(z, global_work_size=1)
    assert z[0] == 2 + 1j


@pytest.mark.parametrize("make", [np.array, pk.asarray])
def test_records_lie_as_structs(make):
    records = np.zeros(2, BODY)
    records["id"], records["place"] = (1, 2), ((1, 2, 3), (4, 5, 6))
    bodies = make(records)
    program.move(bodies, records[0], global_work_size=2)
    result = np.asarray(bodies)
    assert result["id"].tolist() == [2, 3]
    assert result["place"].tolist() == [[2, 4, 6], [5, 7, 9]]


def test_local_memory_and_a_demanded_group():
    a = np.arange(8, dtype=np.int32)
    program.mirror(a, pk.LocalMemory(16), global_work_size=8)
    assert a.tolist() == [3, 2, 1, 0, 7, 6, 5, 4]
    with pytest.raises(ValueError, match="demands groups"):
        program.mirror(a, pk.LocalMemory(16), global_work_size=8, local_work_size=2)
    with pytest.raises(RuntimeError, match="bytes of local memory"):
        program.mirror(a, pk.LocalMemory(2**40), global_work_size=8)


INTS = np.zeros(8, np.int32)


@pytest.mark.parametrize(
    ("name", "arguments", "error", "words"),
    [
        ("scale", (np.zeros(8), 1), TypeError, "array of float32, not of float64"),
        ("scale", (floats(),), TypeError, "takes 2 arguments"),
        ("scale", (floats(), "1"), TypeError, "'by' is real"),
        ("scale", ([1.0], 1), TypeError, "plain array, not list"),
        ("scale", (np.broadcast_to(floats(), (8,)), 1), ValueError, "read-only"),
        ("scale", (floats().reshape(2, 4).T[1:], 1), ValueError, "Fortran order"),
        ("add", (INTS[1:], INTS, INTS[:-1]), ValueError, "overlaps"),
        ("scalars", (np.zeros(4, np.int64), 128, 0, 0, (1, 2, 3)), OverflowError, "'c' is char"),
        ("scalars", (np.zeros(4, np.int64), 1.5, 0, 0, (1, 2, 3)), TypeError, "1.5"),
        ("scalars", (np.zeros(4, np.int64), 1, 0, 0, (1, 2)), TypeError, "takes 3 numbers"),
        ("move", (np.zeros(2, "i4,3f4"), np.zeros(1, BODY)[0]), TypeError, "records of 32 bytes"),
        ("halve", (np.zeros((4, 3), np.float32),), ValueError, "takes 16 bytes"),
        ("mirror", (INTS, 16), TypeError, "LocalMemory"),
    ],
)
def test_a_wrong_argument_is_refused(name, arguments, error, words):
    with pytest.raises(error, match=words):
        program[name](*arguments, global_work_size=1)


def test_other_mistakes():
    with pytest.raises(TypeError, match="global_work_size"):
        program.scale(floats(), 1)
    with pytest.raises(ValueError, match="does not divide"):
        program.scale(floats(), 1, global_work_size=8, local_work_size=3)
    with pytest.raises(RuntimeError, match="cannot run on the host"):
        program.scale(floats(), 1, global_work_size=8, device="host")
    with pytest.raises(AttributeError, match="it has: add, halve"):
        program.real(global_work_size=1)
    assert not hasattr(program, "absent")


def test_the_log_names_the_line_in_the_python_file():
    line = inspect.currentframe().f_lineno
    broken = pk.Program("""
        kernel void f(global int* a) {
            a[0] = missing;
        }""")
    with pytest.raises(pk.CompileError, match=f"test_programs.py:{line + 3}:20: error: .*missing") as caught:
        broken.build()
    assert (caught.value.filename, caught.value.lineno) == (__file__, line + 3)


def test_files_headers_and_options(tmp_path):
    folder = tmp_path / 'my "headers"'
    folder.mkdir()
    (folder / "seven.h").write_bytes(b"// caf\xe9\r\n#pragma once\r\nint seven(void) { return 7; }\r\n")
    (tmp_path / "near.h").write_text("#include <seven.h>\n#if BROKEN\noops\n#endif\n")
    (tmp_path / "f.cl").write_text(
        '\ufeff#include "near.h"\n#include "seven.h"\n/*\n#include "near.h"\n*/\n'
        "kernel void f(global int* a) { a[0] = seven() * BY; }"
    )
    loaded = pk.Program.from_file(tmp_path / "f.cl", options=["-I", folder, "-DBY=(1 + 2)"])
    a = np.zeros(1, np.int32)
    pickle.loads(pickle.dumps(loaded.f))(a, global_work_size=1)
    assert a[0] == 21
    with pytest.raises(pk.CompileError) as caught:
        pk.Program.from_file(tmp_path / "f.cl", options=["-I", folder, "-DBY", "-D", "BROKEN"]).build()
    assert (caught.value.filename, caught.value.lineno) == (str(tmp_path / "near.h"), 3)
    with pytest.raises(ValueError, match="options"):
        pk.Program("kernel void f() {}", options="-cl-nonsense").build()


@pytest.mark.parametrize(
    ("name", "array", "words"),
    [
        ("rows", np.zeros((4, 3), np.float32), "does not suit"),
        ("rows", np.zeros((4, 4), np.float32, order="F")[:2], "Fortran order"),
        ("pairs", np.zeros(4), "records of 8 bytes"),
    ],
)
def test_a_layout_that_c_would_misread_is_refused(name, array, words):
    text = "struct P { int a; float b; }; kernel void pairs(global struct P* p) {} "
    both = pk.Program(text + "kernel void rows(global V* v) {}", "-DV=float4").build()
    assert sorted(both.kernel_names()) == ["pairs", "rows"]
    with pytest.raises((TypeError, ValueError), match=words):
        both[name](array, global_work_size=1)
