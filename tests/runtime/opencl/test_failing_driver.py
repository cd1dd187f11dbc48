"""Whichever OpenCL call fails, the answer is right or there is a clear exception, and the next run works."""

from pathlib import Path

import pytest
from helpers import build_shim, output_of

HERE = Path(__file__).parent


@pytest.mark.slow
def test_each_call_may_fail(tmp_path):
    shim = build_shim(tmp_path, (HERE / "failing_opencl.c").read_text())
    printed = output_of(
        tmp_path,
        HERE / "fail_each_call.py",
        "1",
        LD_PRELOAD=shim,
        PYKER_DEVICE="cpu:0,host",
        PYKER_PRETEND="discrete",
    )
    for expected in (
        "clCreateBuffer recovered",
        "clEnqueueNDRangeKernel recovered",
        "clEnqueueReadBuffer raised",
    ):
        assert expected in printed
