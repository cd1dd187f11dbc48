"""The benchmarks run, and check their results. Their times are not tested."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers import output_of

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.mark.slow
def test_quick_run_gets_every_result_right(tmp_path):
    printed = output_of(tmp_path, BENCHMARKS / "run.py", "--quick", "--device", "cpu")
    assert "FAILED" not in printed and "left out" not in printed
    sections = dict(section.split(":", 1) for section in printed.split("\n\n")[1:])
    assert list(sections)[:6] == ["memory", "import", "start", "translate", "transfers", "others"]
    assert all("\n  pyker " in sections[name] for name in ("numerics", "random", "csr"))
    assert sections["loops"].count("geometric mean of 12") == 2
    assert (tmp_path / "out/benchmarks.png").read_bytes().startswith(b"\x89PNG")
    assert sections["start"].count("a ratio of") == 2 and "\n  a copy" in sections["sum"]
    for name in "expression", "slices", "total", "dot", "chain", "gradients":
        assert "\n  pyker " in sections[name] and "\n  NumPy " in sections[name]
    for name in "sum", "jacobi", "mandelbrot", "solver", "launch":
        assert "\n  pyker launchers" in sections[name] and "\n  Numba" in sections[name]
    for name in "sum", "jacobi", "mandelbrot", "dot":
        assert "\n  pyker, loop" in sections[name]


@pytest.mark.slow
def test_the_comparison_with_numpy_has_a_ratio_for_each_call(tmp_path):
    options = "--device", "native", "--size", "400", "--repeats", "1"
    _, *rows = output_of(tmp_path, BENCHMARKS / "against_numpy.py", *options).splitlines()
    assert len(rows) == 11 and all(float(row.split()[-1]) > 0 for row in rows)


def test_one_wrong_element_is_noticed():
    for make, sizes in runpy.run_path(str(BENCHMARKS / "workloads.py"))["WORKLOADS"].values():
        work = make(sizes["quick"])
        result = np.zeros(work.output_shape, work.expected.dtype)
        sampled = result[(slice(None, None, work.stride),) * result.ndim]
        sampled[...] = work.expected
        work.check(result, is_ours=True)
        sampled.flat[-1] += abs(result).max()
        with pytest.raises(ValueError, match=r"^1 of \d+ elements"):
            work.check(result, is_ours=True)


@pytest.mark.slow
def test_whole_programs_are_right_and_have_ratios(tmp_path):
    options = "--device", "native", "--side", "16", "--repeats", "1"
    _, *rows = output_of(tmp_path, BENCHMARKS / "whole_programs.py", *options).splitlines()
    assert len(rows) == 7 and all(float(ratio) > 0 for row in rows for ratio in row.split()[-2:])
