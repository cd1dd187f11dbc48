"""What lets `pyker compile` take its place among other steps of a build."""

import runpy
import typing

import numpy as np
import pyker as pk
import pytest
from helpers import output_of, run_python
from numpy.typing import NDArray

SOURCE = """
import pyker as pk
from constants import RATE

@pk.kernel
@pk.bind("global_work_size", "len(a)")
def float(a: pk.float32[:], by: pk.float32, times=1):
    a[pk.clrt.get_global_id(0)] *= RATE * by * times
"""
COMPILE = "-m", "pyker", "compile", "scale.py"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "a b#$"
    folder.mkdir()
    (folder / "scale.py").write_text(SOURCE)
    (folder / "constants.py").write_text("RATE = 2\n")
    return folder


def test_a_depfile_names_each_module(folder):
    output_of(folder, *COMPILE, "--depfile", "scale.d")
    place = f"{folder.parent}/a\\ b\\#$$"
    wanted = f"{place}/scale_cl/manifest.json: \\\n  {place}/constants.py \\\n  {place}/scale.py\n"
    assert (folder / "scale.d").read_text() == wanted


@pytest.mark.parametrize("name", ["scale.py", "scale_cl/scale.d"])
def test_a_depfile_replaces_no_source_and_spoils_no_package(folder, name):
    assert run_python(folder, *COMPILE, "--depfile", name).returncode == 2
    assert (folder / "scale.py").read_text() == SOURCE and not (folder / "scale_cl").exists()


def test_committed_output_is_compared_and_not_written(folder):
    assert run_python(folder, *COMPILE, "--up-to-date").returncode == 1
    assert not (folder / "scale_cl").exists()
    output_of(folder, *COMPILE)
    plain = folder / "scale_cl/float.cl"
    as_git_may_give_it = plain.read_bytes().replace(b"\n", b"\r\n")
    plain.write_bytes(as_git_may_give_it)
    assert "up to date" in output_of(folder, *COMPILE, "--up-to-date")
    (folder / "constants.py").write_text("RATE = 3\n")
    done = run_python(folder, *COMPILE, "--up-to-date")
    assert done.returncode == 1 and "float.cl" in done.stderr
    assert plain.read_bytes() == as_git_may_give_it


def test_a_launcher_has_type_annotations(folder):
    output_of(folder, *COMPILE)
    hints = typing.get_type_hints(runpy.run_path(str(folder / "scale_cl/__init__.py"))["float"])
    assert hints["a"] == pk.ndarray | NDArray[np.float32]
    assert hints["by"] == float | np.float32
    assert {int, float} <= set(typing.get_args(hints["times"]))
    assert hints["return"] is type(None)
