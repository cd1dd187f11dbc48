"""OpenCL C functions that kernels and loops call."""

import inspect
import pickle
import subprocess
import sys

import numpy as np
import pyker as pk
import pytest
from pyker import bind, clrt, kernel, prange

LIBRARY = """
#define i 100
typedef float real;
static inline real lookup(global const real* table, int at) { return table[at] + i; }
void fill(global int* row, int n, int value) { while (n--) row[n] = value; }
float4 turn(float4 v, bool back) { return back ? v.wxyz : v.yzwx; }
double2 square(double2 z) { return (double2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y); }
int neighbour(local int* tile, int value) {
    tile[get_local_id(0)] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    return tile[(get_local_id(0) + 1) % get_local_size(0)];
}
kernel void use(global int* a) { a[0] = 0; }
"""


@pk.extern(LIBRARY)
def lookup(table: pk.float32[:], at: pk.int32) -> pk.float32: ...


@pk.extern(LIBRARY)
def fill(row: pk.int32[:], n: pk.int32, value: pk.int32) -> None: ...


@pk.extern(LIBRARY, name="turn")
def turned(v: pk.float4, back: bool) -> pk.float4: ...


@pk.extern(LIBRARY)
def square(z: complex) -> complex:
    return z * z


@pk.extern(LIBRARY)
def neighbour(tile: pk.int32[:], value: pk.int32) -> pk.int32: ...


def test_numbers_arrays_and_vectors_go_both_ways():
    @kernel
    @bind("global_work_size", "len(out)")
    def use(table, out, rows, z):
        i = clrt.get_global_id(0)
        out[i] = turned(out[i], back=i == 1) + lookup(table[1:], i)
        before = rows[i, 1]
        fill(rows[i, 1:], 2, i + 5)
        rows[i, 0] = before * 10 + rows[i, 1]
        z[i] = square(z[i])

    out, rows = np.array([[1, 2, 3, 4]] * 2, np.float32), np.ones((2, 4), np.int32)
    z = np.array([1 + 2j, 3j])
    use(np.array([0, 10, 20], np.float32), out, rows, z)
    assert out.tolist() == [[112, 113, 114, 111], [124, 121, 122, 123]]
    assert rows.tolist() == [[15, 5, 5, 1], [16, 6, 6, 1]]
    assert z.tolist() == [-3 + 4j, -9]


def test_it_sees_the_groups_that_were_bound():
    @kernel
    def rotate(a):
        tile = pk.local_array(4, np.int32)
        clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)
        a[clrt.get_global_id(0)] = neighbour(tile, a[clrt.get_global_id(0)])

    a = np.arange(8, dtype=np.int32)
    rotate(a, global_work_size=8, local_work_size=4)
    assert a.tolist() == [1, 2, 3, 0, 5, 6, 7, 4]


@pk.offload
def reverse(table, out):
    total = 0.0
    for k in prange(len(out)):
        out[k] = lookup(table, len(out) - 1 - k)
        total += out[k]
    return total


def test_a_loop_calls_one_unless_that_could_race():
    table, out = np.arange(1000, dtype=np.float32), np.zeros(1000, np.float32)
    assert reverse(table, out) == table.sum() + 100_000
    assert out.tolist() == list(table[::-1] + 100)
    with pytest.raises(pk.CompileError, match="iteration"):
        reverse(table, table)
    with pytest.raises(ValueError, match="must be contiguous"):
        reverse(pk.asarray(table)[::2], out[:5])

    @pk.offload
    def clear(rows):
        for k in prange(len(rows)):
            fill(rows[k], 1, 0)

    with pytest.raises(pk.CompileError, match="cannot tell which elements are written"):
        clear(np.zeros((3, 3), np.int32))


@pk.task
def apply(function, *, x):
    return function(x)


def test_a_new_text_is_never_stale():
    for factor in 2, 3:

        @pk.extern(f"long times(long x) {{ return {factor} * x; }}")
        def times(x: int) -> int: ...

        assert apply(times, x=7) == 7 * factor


def test_the_host_runs_the_python_body():
    assert apply(square, x=2j, device="host") == -4
    with pytest.raises(RuntimeError, match="Give the Python function a body"):
        lookup(None, 0)


@pytest.mark.parametrize(
    ("text", "argument", "words"),
    [
        ("int f(float x) { return x; }", 1, "annotated int32, but its OpenCL C has float32"),
        ("typedef unsigned t; t f(int x) { return x; }", 1, "the result of f.. is annotated int32"),
        ("int f(int x, int y) { return x; }", 1, "its OpenCL C has 2"),
        ("int f(global int* x) { return *x; }", 1, "is a pointer"),
        ("void f(int x) {}", 1, "cannot give the result"),
        ("int f(int x) { return x; }", 1.5, "takes an int32 for 'x', not"),
    ],
)
def test_a_mismatch_is_refused(text, argument, words):
    @pk.extern(text)
    def f(x: pk.int32) -> pk.int32: ...

    with pytest.raises(pk.CompileError, match=words):
        apply(f, x=argument)


def test_a_declaration_needs_its_types():
    with pytest.raises(TypeError, match="needs a type for 'x'"):

        @pk.extern("")
        def f(x) -> None: ...


def test_the_drivers_log_names_the_users_line():
    line = inspect.currentframe().f_lineno

    @pk.extern("""int f(int x) {
        return missing;
    }""")
    def f(x: pk.int32) -> pk.int32: ...

    with pytest.raises(RuntimeError, match=f"test_externs.py:{line + 3}:.*missing"):
        apply(f, x=1)


def test_a_package_holds_the_text(tmp_path):
    (tmp_path / "cubes.py").write_text('''
import pyker as pk

TEXT = """
void cube(global float* out, float2 x) { *out = x.x * x.x * x.x + x.y; }
"""

@pk.extern(TEXT, writes=["out"])
def cube(out: pk.float32[:], x: pk.float2) -> None: ...

@pk.kernel
@pk.bind("global_work_size", "a.size")
def cubes(a: pk.float32[:]):
    i = pk.clrt.get_global_id(0)
    cube(a[i:], pk.float2(a[i], 1))
''')
    subprocess.run([sys.executable, "-m", "pyker", "compile", tmp_path / "cubes.py"], check=True)
    a = np.arange(4, dtype=np.float32)
    pk.load_package(tmp_path / "cubes_cl")["cubes"](a)
    assert a.tolist() == [1, 2, 9, 28]


def test_a_const_pointer_still_writes():
    @pk.extern("typedef global float* Row; void clear(const Row a) { a[0] = 0; }")
    def clear(a: pk.float32[:]) -> None: ...

    a = pk.asarray(np.ones(2, np.float32))
    before = a + 0
    apply(clear, x=a)
    assert (before.tolist(), a.tolist()) == ([1, 1], [0, 1])


@pytest.mark.parametrize("writes", [None, (), ("row",)])
def test_a_pickle_keeps_the_whole_declaration(writes):
    @pk.extern(LIBRARY, name="other", writes=writes)
    def local(row: pk.float4[:], z: pk.complex64, table: pk.complex128[:], on: bool) -> pk.int32x8: ...

    assert pickle.loads(pickle.dumps(local))._declaration == local._declaration


def test_a_kernel_notices_another_declaration():
    def scaling(factor):
        @pk.extern(f"int scale(int x) {{ return {factor} * x; }}")
        def scale(x: pk.int32) -> pk.int32: ...

        return pk.task(lambda: scale(7))

    assert [scaling(factor)() for factor in (2, 3, 2)] == [14, 21, 14]
