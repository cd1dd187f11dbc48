"""Long launches go in chunks on a device with a display, and a lost device is explained."""

import pytest
from helpers import build_shim, output_of, run_python

pytestmark = pytest.mark.opencl

PRELUDE = """
import numpy as np, pyker as pk
from pyker import bind, clrt, kernel

def launches(function, *arguments, **keywords):
    before = pk.stats().launches
    function(*arguments, **keywords)
    return pk.stats().launches - before

def count(out, iterations):
    i, j = clrt.get_global_id(0), clrt.get_global_id(1)
    for k in range(iterations):
        out[i, j] += i * 1000 + j

def counted(rows, columns, iterations):
    return iterations * np.add.outer(np.arange(rows) * 1000, np.arange(columns))
"""


def run(folder, code, **variables):
    return output_of(
        folder, code=code, prelude=PRELUDE, **{"PYKER_WATCHDOG": "on", "PYKER_TUNE": "gpu", **variables}
    )


def test_each_item_runs_once_in_some_chunk(tmp_path):
    code = """
    tuned, exact = kernel(count), kernel(exact_work_sizes=True)(count)
    for make in np.zeros, pk.zeros:
        out = make((901, 703), np.int64)
        iterations = 2 if make is np.zeros else 3
        assert launches(tuned, out, iterations, global_work_size=out.shape) > 1
        assert np.array_equal(out, counted(901, 703, iterations))

    out = np.zeros((905, 710), np.int64)
    sizes = dict(global_work_size=(900, 704), local_work_size=(3, 8), global_work_offset=(5, 6))
    assert launches(exact, out, 2, **sizes) > 1
    assert np.array_equal(out[5:, 6:], counted(905, 710, 2)[5:, 6:])
    assert not out[:5].any() and not out[:, :6].any()
    try:
        exact(out[:-1], 1, **sizes)
    except IndexError as error:
        print(error)
    """
    assert "index 904" in run(tmp_path, code)


def test_what_cannot_be_cut_or_need_not_be_goes_whole(tmp_path):
    code = """
    @kernel
    def by_group(out, iterations):
        for k in range(iterations):
            out[clrt.get_global_id(0)] += clrt.get_group_id(0) + clrt.get_num_groups(0)

    @kernel
    def light(out):
        out[clrt.get_global_id(0)] += 1

    @pk.offload
    def total(n, iterations):
        s = 0
        for i in pk.prange(n):
            for k in range(iterations):
                s += i
        return s

    out = np.zeros(2**19, np.int64)
    assert launches(by_group, out, 1, global_work_size=out.size, local_work_size=64) == 1
    assert launches(light, out, global_work_size=out.size) == 1
    assert np.array_equal(out, np.arange(2**19) // 64 + 2**13 + 1)
    print(total(2**19, 2) == 2**19 * (2**19 - 1))
    """
    assert run(tmp_path, code) == "True"


def test_the_setting(tmp_path):
    code = "print(launches(kernel(count), np.zeros((901, 703), np.int64), 1, global_work_size=(901, 703)))"
    assert run(tmp_path, code, PYKER_WATCHDOG="off") == "1"
    assert "must be on or off" in run_python(tmp_path, code=PRELUDE + code, PYKER_WATCHDOG="1").stderr


@pytest.mark.parametrize("status", [-5, -9999])
def test_a_lost_device_is_explained(tmp_path, status):
    source = f"int clGetEventInfo(void* e, int key, long n, int* state) {{ *state = {status}; return 0; }}"
    code = """
    try:
        pk.zeros(4).get()
    except RuntimeError as error:
        print(error)
    """
    done = run_python(tmp_path, code=code, prelude=PRELUDE, LD_PRELOAD=build_shim(tmp_path, source))
    # Its last work was never seen to end.
    assert done.returncode == 1 and "pyker: at exit" in done.stderr and "Traceback" not in done.stderr
    assert "may have reset the device" in done.stdout and "a new process" in done.stdout
