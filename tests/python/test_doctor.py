"""`pyker doctor`, on a sound machine and on broken ones."""

import os
import subprocess
import sys

import pytest
from helpers import build_shim, run_python


def doctor(folder, **variables):
    done = run_python(folder, "-m", "pyker", "doctor", **variables)
    return done.returncode, done.stdout


@pytest.mark.slow
def test_it_runs_a_kernel_on_each_device(tmp_path):
    status, said = doctor(tmp_path, PYKER_CACHE_DIR=tmp_path / "cache", PYKER_DEVICE="cpu,cpu:0,host")
    assert status == 0
    for words in "Portable Computing Language", "cpu:0   works", "host    works", str(tmp_path / "cache"):
        assert words in said
    assert (
        "native  works" in said
        and "It selects native, cpu:0, host." in said
        and "cannot be written" not in said
    )


def test_it_fails_if_the_named_device_is_absent(tmp_path):
    status, said = doctor(tmp_path, PYKER_DEVICE="no such device")
    assert status == 1 and "cpu:0   works" in said and "no device matches 'no such device'" in said


@pytest.mark.slow
def test_it_knows_why_pocl_has_no_device(tmp_path):
    status, said = doctor(tmp_path, POCL_CACHE_DIR="/dev/null/cache", PYKER_DEVICE="cpu:0")
    assert "cpu:0   works" not in said and "set POCL_CACHE_DIR" in said and status == 1


@pytest.mark.slow
def test_it_says_what_is_missing(tmp_path):
    (tmp_path / "gone.icd").write_text("libgone.so.1\n")
    cache = tmp_path / "gone.icd" / "cache"
    variables = {"OCL_ICD_VENDORS": tmp_path, "OCL_ICD_FILENAMES": None, "PYKER_DEVICE": None}
    status, said = doctor(tmp_path, **variables, PYKER_CACHE_DIR=cache)
    assert status == 0 and "native  works" in said
    for words in (
        "finds no driver",
        "libgone.so.1, which does not load",
        "pocl-opencl-icd",
        "cannot be written",
    ):
        assert words in said


@pytest.mark.slow
def test_it_survives_a_driver_that_crashes(tmp_path):
    source = "void abort(void); int clEnqueueNDRangeKernel(void) { abort(); }"
    status, said = doctor(tmp_path, LD_PRELOAD=build_shim(tmp_path, source))
    assert status == 1 and "cpu:0   FAILED: the driver crashed" in said and "host    works" in said


@pytest.mark.parametrize("command", ["doctor", "devices"])
def test_a_reader_that_leaves_gets_no_traceback(command):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-m", "pyker", command], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")
