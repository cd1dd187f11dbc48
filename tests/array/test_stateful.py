"""Random programs of views, writes, pending expressions and moves give NumPy's answers.

PYKER_TEST_EFFORT=N runs N times as many programs, and new ones each time.
"""

import json
import os
import random
from pathlib import Path

import pytest
from helpers import output_of
from oclgrind import run_under_oclgrind

MACHINE = str(Path(__file__).with_name("array_machine.py"))
EFFORT = float(os.environ.get("PYKER_TEST_EFFORT", 0))


def arguments(dtype, devices, programs):
    rest = (round(programs * EFFORT), random.getrandbits(32)) if EFFORT else (programs,)
    print("array_machine.py", dtype, devices, *rest)
    return MACHINE, dtype, devices, *map(str, rest)


def counts_in(output):
    print(output)
    return json.loads(output)


@pytest.mark.slow
def test_on_the_device(tmp_path):
    assert counts_in(output_of(tmp_path, *arguments("int64", os.environ["PYKER_DEVICE"], 6)))["launches"] > 20


@pytest.mark.slow
@pytest.mark.parametrize("tuning", ["cpu", "gpu"])
def test_on_oclgrind(tmp_path, tuning):
    # It takes what `zeros` has filled to be uninitialised.
    checks = "--data-races", "--check-api"
    output = run_under_oclgrind(
        tmp_path, *arguments("int64", "oclgrind", 40), checks=checks, PYKER_TUNE=tuning
    )
    assert counts_in(output)["launches"] > 200


def test_when_every_kernel_falls_back_to_the_host(tmp_path):
    output = output_of(tmp_path, *arguments("float64", "cpu:0,host", 40), PYKER_PRETEND="no-float64")
    assert counts_in(output)["fallbacks"] > 200
