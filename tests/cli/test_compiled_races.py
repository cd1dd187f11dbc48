"""`pyker compile` on kernels and loops whose writes may meet."""

import numpy as np
import pyker as pk
import pytest
from helpers import run_python

KERNELS = """\
import pyker as pk

@pk.kernel
@pk.bind("global_work_size", "x.size")
def fold(x: pk.float64[:], bins: pk.float64[:]):
    i = pk.clrt.get_global_id(0)
    bins[i % len(bins)] += x[i]

@pk.kernel
@pk.bind("global_work_size", "len(a) - 1")
def differences(a: pk.float64[:], out: pk.float64[:]):
    i = pk.clrt.get_global_id(0)
    out[i] += a[i + 1] - a[i]

@pk.kernel
def far(a: pk.float64[:]):
    i = pk.clrt.get_global_id(0)
    a[i + 1024] = a[i]
"""

RACE = """\
import pyker as pk

@pk.kernel({})
@pk.bind("global_work_size", "len(a) - 1")
def running_total(a):
    i = pk.clrt.get_global_id(0)
    a[i + 1] += a[i]
"""

LOOP = """\
import pyker as pk

@pk.offload({})
def f(places: pk.int64[:], x: pk.float64[:], out: pk.float64[:]):
    for i in pk.prange(len(x)):
        out[places[i]] {} x[i]
"""


def compiled(folder, text):
    (folder / "k.py").write_text(text)
    return run_python(folder, "-m", "pyker", "compile", "k.py")


def test_a_packaged_kernel_loses_no_update_and_refuses_one_array_for_two(tmp_path):
    done = compiled(tmp_path, KERNELS)
    assert done.returncode == 0, done.stderr
    kernels = pk.load_package(tmp_path / "k_cl")
    bins = np.zeros(2)
    kernels["fold"](np.ones(1 << 20), bins)
    assert bins.tolist() == [1 << 19] * 2

    assert "atom_" not in (tmp_path / "k_cl/differences.cl").read_text()
    a = np.arange(8.0)
    with pytest.raises(ValueError, match="'a' and 'out' are one array"):
        kernels["differences"](a, a)
    kernels["differences"](a[:4], a[4:])
    assert a.tolist() == [0, 1, 2, 3, 5, 6, 7, 7]


def test_a_race_in_a_kernel_is_an_error(tmp_path):
    done = compiled(tmp_path, RACE.format(""))
    assert done.returncode == 1 and "k.py:7:5: error: the items of this launch race" in done.stderr
    assert compiled(tmp_path, RACE.format("check_races=False")).returncode == 0


@pytest.mark.parametrize(
    ("operator", "reason", "option"),
    [("=", "indices from the data", "check_races=False"), ("*=", "may overflow", "fastmath={'reassociate'}")],
)
def test_a_loop_that_needs_an_inspector_has_no_file_of_its_own(tmp_path, operator, reason, option):
    done = compiled(tmp_path, LOOP.format("", operator))
    assert done.returncode == 0 and reason in done.stderr
    assert not (tmp_path / "k_cl/f_loop1.cl").exists()
    assert compiled(tmp_path, LOOP.format(option, operator)).returncode == 0
    assert (tmp_path / "k_cl/f_loop1.cl").exists()
