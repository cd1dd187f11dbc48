"""The Oclgrind runner must catch planted faults, or its silence elsewhere would mean nothing."""

import pytest
from oclgrind import TUNINGS, run_under_oclgrind

SCRIPT = """
import numpy as np
import pyker as pk
from pyker import bind, clrt, kernel

@kernel(boundscheck=False)
@bind("global_work_size", "a.size")
def copy(a, out):
    i = clrt.get_global_id(0)
    {line}

out = np.zeros(5000, np.int32)
copy(np.arange(5000, dtype=np.int32), out)
print(pk.last_device().name, out[-1])
"""


@pytest.mark.parametrize("tuning", TUNINGS)
def test_a_sound_kernel_passes(tmp_path, tuning):
    printed = run_under_oclgrind(tmp_path, code=SCRIPT.format(line="out[i] = a[i]"), PYKER_TUNE=tuning)
    assert printed == "Oclgrind Simulator 4999"


@pytest.mark.parametrize("tuning", TUNINGS)
@pytest.mark.parametrize(
    ("line", "report"),
    [
        ("out[i] = a[i + 1]", "Invalid read"),
        ("out[i + 1] = a[i]", "Invalid write"),
        ("out[a[i] % 7] = i", "data race"),
    ],
)
def test_a_planted_fault_is_caught(tmp_path, line, report, tuning):
    with pytest.raises(AssertionError, match=report):
        run_under_oclgrind(tmp_path, code=SCRIPT.format(line=line), PYKER_TUNE=tuning)


def test_a_failing_script_is_caught(tmp_path):
    with pytest.raises(AssertionError, match="exit status 3"):
        run_under_oclgrind(tmp_path, code="raise SystemExit(3)")


def test_a_kernel_error_leaves_no_stale_record_of_uninitialised_bytes(tmp_path):
    code = """
    import numpy as np, pyker as pk

    @pk.kernel
    @pk.bind("global_work_size", "out.size")
    def pick(a, index, out):
        out[pk.clrt.get_global_id(0)] = a[index]

    for size in 3, 40, 1000:
        a, out = pk.asarray(np.arange(size)), pk.zeros(size, np.int64)
        try:
            pick(a, size, out)
            out.get()
        except IndexError:
            pick(a, size - 1, out)
            print(out.get()[0], end=" ")
    """
    assert run_under_oclgrind(tmp_path, code=code) == "2 39 999"
