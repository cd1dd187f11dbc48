"""Whichever OpenCL call fails, the answer is right or there is a clear exception, and the next run works."""

import subprocess
from pathlib import Path

from helpers import output_of

HERE = Path(__file__).parent


def test_each_call_may_fail(tmp_path):
    shim = tmp_path / "failing_opencl.so"
    flags = ["-shared", "-fPIC", "-Wall", "-Wl,--no-as-needed", "-lOpenCL", "-ldl"]
    subprocess.run(["cc", HERE / "failing_opencl.c", "-o", shim, *flags], check=True)
    printed = output_of(
        tmp_path,
        HERE / "fail_each_call.py",
        "1",
        LD_PRELOAD=shim,
        PYKER_DEVICE="cpu,host",
        PYKER_PRETEND="discrete",
    )
    for expected in (
        "clCreateBuffer recovered",
        "clEnqueueNDRangeKernel recovered",
        "clEnqueueReadBuffer raised",
    ):
        assert expected in printed
