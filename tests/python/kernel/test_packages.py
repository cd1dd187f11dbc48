"""`load_package`, on what `pyker compile` writes."""

import shutil

import numpy as np
import pyker as pk
import pytest
from helpers import ADD_SCRIPT, output_of

FILL = """
@kernel
@bind("global_work_size", "n")
def fill(out: pk.float64[:], n: int, value: float):
    out[clrt.get_global_id(0)] = value
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    (folder / "kernels.py").write_text(ADD_SCRIPT + FILL)
    output_of(folder, "-m", "pyker", "compile", "kernels.py")
    return folder / "kernels_cl"


@pytest.mark.parametrize("step", [1, -2])
def test_numpy_and_device_arrays(package, step):
    a = np.arange(1001, dtype=np.float32)[::step]
    out = pk.empty(a.size, np.float32)
    pk.load_package(package)["add"](a, a, out)
    np.testing.assert_array_equal(out.get(), a + a)


def test_sizes_are_overridden(package):
    fill, out = pk.load_package(package)["fill"], np.zeros(5)
    fill(out, 2, 7.0)
    fill(out, 0, 0.5, global_work_size=1, global_work_offset=4, device=None)
    assert out.tolist() == [7, 7, 0, 0, 0.5]
    with pytest.raises(IndexError, match=r"kernels\.py"):
        fill(out, 6, 1.0)


@pytest.mark.parametrize(
    "arguments",
    [
        (np.zeros(1, int), 1, 1.0),
        (np.zeros(1), 1.0, 1.0),
        (np.zeros(1), 1),
        (np.zeros(1), 1, 1),
        (np.zeros(1), np.uint8(1), 1.0),
        (np.zeros(1), 1, np.float64(1)),
    ],
)
def test_other_types_name_the_flags(package, arguments):
    with pytest.raises(
        TypeError, match=r"(?s)fill\(out: float64\[:\], n: int, value: float\).*--dtype or --signature"
    ):
        pk.load_package(package)["fill"](*arguments)


def test_the_text_at_load_is_what_runs(package, tmp_path):
    folder = shutil.copytree(package, tmp_path / "copy")
    before, out = pk.load_package(folder), np.zeros(1)
    (folder / "fill.cl").write_text("#error edited\n")
    before["fill"](out, 1, 2.0)
    assert out[0] == 2
    with pytest.raises(RuntimeError, match=r"(?s)fill\.cl does not build.*edited"):
        pk.load_package(folder)["fill"](out, 1, 2.0, device="cpu:0")


def test_a_missing_or_damaged_manifest(tmp_path):
    with pytest.raises(FileNotFoundError):
        pk.load_package(tmp_path)
    (tmp_path / "manifest.json").write_text("{")
    with pytest.raises(ValueError, match=r"manifest\.json"):
        pk.load_package(tmp_path)


def test_a_package_cannot_run_on_the_host(package):
    with pytest.raises(RuntimeError, match="cannot run on the host"):
        pk.load_package(package)["fill"](np.zeros(1), 1, 1.0, device="host")
