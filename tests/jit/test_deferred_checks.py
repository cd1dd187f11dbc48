"""On a GPU, an inner loop runs first with its checks only noted. Errors and results must stay Python's."""

import pytest
from helpers import output_of
from oclgrind import run_under_oclgrind

CODE = """
import numpy as np, pyker as pk

@pk.offload
def row_sums(starts, columns, x, out):
    for i in pk.prange(len(out)):
        total = 100
        for k in range(starts[i], starts[i + 1]):
            total += x[columns[k]]
        out[i] = total

def outcome(starts, columns):
    out = np.zeros(len(starts) - 1, int)
    try:
        row_sums(np.array(starts), np.array(columns), np.arange(10, 15), out)
    except IndexError as error:
        return str(error).split("index ")[1].split()[0]
    return out.tolist()

print("passed" in row_sums.source(*np.zeros((4, 3), int)))
print(outcome([0, 2, 2, 1, 4], [0, -1, 2, -5]))
print(outcome([-2, 1], [0, 1, 2]))
print(outcome([0, 4], [0, 7, 2**40, 1]))
print(outcome([1, 9], [0, 1, 2]))
print(outcome([0, 2**62], [0, 1]))
"""
EXPECTED = ["True", "[124, 100, 100, 136]", "[133]", "7", "3", "2"]


@pytest.mark.opencl
def test_the_first_error_is_reported(tmp_path):
    assert output_of(tmp_path, code=CODE, PYKER_TUNE="gpu").splitlines() == EXPECTED


def test_nothing_is_loaded_after_a_failed_check(tmp_path):
    assert run_under_oclgrind(tmp_path, code=CODE, PYKER_TUNE="gpu").splitlines() == EXPECTED
