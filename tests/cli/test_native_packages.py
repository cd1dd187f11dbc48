"""Compiled packages on the native device."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyker as pk
import pytest
from helpers import NO_OPENCL, output_of, run_python

SOURCE = r"""
import numpy as np
import pyker as pk
from pyker import bind, clrt, kernel, task

@kernel
@bind("global_work_size", "out.size")
def scale(a: pk.float32[:], by: np.float16, out: pk.float32[:]):
    i = clrt.get_global_id(0)
    if a[i] < 0:
        raise ValueError('{minus} " \\ \n; @déjà %x')
    out[i] = a[i] * by + 1234

@kernel
def ids(out: pk.int64[:, :, :]):
    i, j, k = clrt.get_global_id(0), clrt.get_global_id(1), clrt.get_global_id(2)
    out[i, j, k] = 1000 * clrt.get_work_dim() + 100 * i + 10 * j + k

@kernel
@bind("global_work_size", "a.size")
@bind("local_work_size", 4)
def reverse_groups(a: pk.int32[:]):
    shared = pk.local_array(clrt.get_local_size(0), np.int32)
    shared[clrt.get_local_id(0)] = a[clrt.get_global_id(0)]
    clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)
    a[clrt.get_global_id(0)] = shared[clrt.get_local_size(0) - 1 - clrt.get_local_id(0)]

@kernel
@bind("global_work_size", "a.size")
def count(a: pk.int64[:], bins: pk.int64[:]):
    bins[a[clrt.get_global_id(0)]] += 1

@task
def total(a: pk.float64[:]):
    print("size", a.size)
    return a.sum()

@pk.extern("int twice(int x) { return 2 * x; }")
def twice(x: pk.int32) -> pk.int32: ...

@task
def calls_extern():
    return twice(21)
"""
OPENCL = "cpu:0"
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    (folder / "kernels.py").write_text(SOURCE, encoding="utf-8")
    output_of(folder, "-m", "pyker", "compile", "kernels.py")
    return folder / "kernels_cl"


@pytest.fixture(scope="module")
def kernels(package):
    return pk.load_package(package)


@pytest.fixture
def copy(package, tmp_path):
    return shutil.copytree(package, tmp_path / "kernels_cl")


def replace(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


def scaled(folder, device):
    out = np.zeros(1, np.float32)
    pk.load_package(folder)["scale"](np.ones(1, np.float32), np.float16(2), out, device=device)
    return out[0]


def error_with_no_driver(folder, call):
    code = f"import numpy as np, pyker as pk; k = pk.load_package({str(folder)!r}); {call}"
    done = run_python(folder.parent, "-c", code, **NO_OPENCL)
    assert done.returncode == 1
    return done.stderr


def test_a_launcher_needs_no_driver(package):
    code = "import numpy, kernels_cl, pyker; print(kernels_cl.total(numpy.ones(5)), pyker.last_device().kind)"
    assert output_of(package.parent, "-Werror", "-c", code, **NO_OPENCL) == "size 5\n5.0 cpu"


@pytest.mark.parametrize("step", [1, -3])
def test_arrays_with_any_strides(kernels, step):
    a = np.arange(300_001, dtype=np.float32)[::step]
    out = np.empty_like(a)
    kernels["scale"](a, np.float16(0.5), out, device="native")
    np.testing.assert_array_equal(out, a * 0.5 + 1234)


def test_an_error_keeps_its_text_and_line(kernels):
    a = np.float32([1, -1])
    with pytest.raises(ValueError, match=r"kernels\.py.*11") as raised:
        kernels["scale"](a, np.float16(1), a.copy(), device="native")
    assert str(raised.value).startswith('{minus} " \\ \n; @déjà %x')


@pytest.mark.parametrize("size", [(2,), (2, 3), (2, 3, 4)])
def test_launches_of_each_rank(kernels, size):
    out = np.zeros((*size, 1, 1)[:3], np.int64)
    kernels["ids"](out, global_work_size=size, device="native")
    i, j, k = np.indices(out.shape)
    np.testing.assert_array_equal(out, 1000 * len(size) + 100 * i + 10 * j + k)


@pytest.mark.parametrize(("whole", "group"), [(None, None), (24, 3), ((24, 1), (6, 1))])
def test_barriers(kernels, whole, group):
    a = np.arange(24, dtype=np.int32)
    kernels["reverse_groups"](a, global_work_size=whole, local_work_size=group, device="native")
    np.testing.assert_array_equal(a, np.arange(24).reshape(-1, np.prod(group or 4))[:, ::-1].ravel())


def test_shared_updates_are_atomic(kernels):
    bins = np.zeros(2, np.int64)
    kernels["count"](np.arange(1 << 20) % 2, bins, device="native")
    assert bins.tolist() == [1 << 19, 1 << 19]


def test_externs_need_opencl(package, kernels):
    assert kernels["calls_extern"](device=["native", OPENCL]) == 42
    assert "calls externs" in error_with_no_driver(package, "k['calls_extern']()")


def test_an_edited_cl_file_is_what_runs(copy):
    replace(copy / "scale.cl", b"1234", b"4321")
    assert scaled(copy, ["native", OPENCL]) == 4323
    call = "a = np.ones(1, 'f4'); k['scale'](a, np.float16(1), a)"
    assert "scale.cl has been edited" in error_with_no_driver(copy, call)
    assert pk.load_package(copy)["total"](np.ones(2), device="native") == 2


def test_an_edited_manifest_is_heeded(copy):
    replace(copy / "manifest.json", b'"ValueError"', b'"KeyError"')
    a = np.float32([-1])
    with pytest.raises(KeyError):
        pk.load_package(copy)["scale"](a, np.float16(1), a, device=["native", OPENCL])
    assert "manifest.json has been edited" in error_with_no_driver(copy, "k['total'](np.ones(1))")


def test_other_line_ends_are_no_edits(copy):
    for name in "scale.cl", "manifest.json", "native/scale.txt":
        replace(copy / name, b"\n", b"\r\n")
    assert scaled(copy, "native") == 1236


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: b"",
        lambda text: text[: len(text) // 2],
        lambda text: text.replace(b"fadd", b"fsub"),
        lambda text: b"\xff" * len(text),
    ],
    ids=["empty", "truncated", "changed", "overwritten"],
)
def test_a_damaged_native_file_never_runs(copy, damage):
    path = copy / "native/scale.txt"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(RuntimeError, match=r"native/scale\.txt is damaged"):
        scaled(copy, "native")
    assert scaled(copy, OPENCL) == 1236


def test_compiling_again_heeds_edited_and_foreign_native_files(package, copy):
    def compile_again(*flags):
        command = [sys.executable, "-m", "pyker", "compile", package.parent / "kernels.py", "-o", copy]
        return subprocess.run([*command, *flags], capture_output=True, text=True)

    (copy / "native/scale.txt").write_text("")
    assert "native/scale.txt has been edited" in compile_again().stderr
    assert compile_again("--force").returncode == 0
    assert scaled(copy, "native") == 1236
    (copy / "native/calls_extern.txt").write_text("mine")
    assert "native/calls_extern.txt, which pyker did not write" in compile_again("--force").stderr


def test_a_version_2_package_with_no_native_code_runs_on_opencl(copy):
    shutil.rmtree(copy / "native")
    assert json.loads((copy / "manifest.json").read_bytes())["version"] == 2
    assert scaled(copy, ["native", OPENCL]) == 1236
    assert "run `pyker compile` again" in error_with_no_driver(copy, "k['total'](np.ones(1))")


def test_the_stored_version_1_package_runs_on_opencl():
    stored, a = Path(__file__).parent / "stored_v1", np.ones(3, np.float32)
    pk.load_package(stored)["sum"](a, a, a, device=["native", OPENCL])
    assert a.tolist() == [2, 2, 2]
    assert "run `pyker compile` again" in error_with_no_driver(
        stored, "a = np.ones(1, 'f4'); k['sum'](a, a, a)"
    )
