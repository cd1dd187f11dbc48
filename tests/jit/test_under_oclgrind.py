"""The emitted code makes no stray access, has no race, and uses no unset value, under any tuning."""

import re
from pathlib import Path

import pytest
from oclgrind import TUNINGS, run_under_oclgrind

TESTS = Path(__file__).parents[1]
FILES = ("frontend/test_statements.py", "frontend/test_functions.py", "jit/test_tuning.py")

# The optimiser would hide a stray load whose value is unused, and emits instructions that Oclgrind lacks.
AS_WRITTEN = {"OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable"}

RANDOM_PROGRAMS = """
from random_programs.check import check

for seed in range(100, 106):
    verdict, details, _ = check(seed)
    print(verdict if verdict in ("same", "refused") else f"seed {seed}: {details}")
"""


@pytest.mark.parametrize("tuning", TUNINGS)
def test_statements_functions_and_tuning(tuning):
    # If pytest captured stderr, Oclgrind's reports would be lost.
    options = ("--quiet", "--capture=no", "--tb=short", "-p", "no:cacheprovider")
    code = ("-m", "pytest", *options, *FILES)
    assert re.search(r"\b\d+ passed", run_under_oclgrind(TESTS, *code, PYKER_TUNE=tuning, **AS_WRITTEN))


@pytest.mark.parametrize("tuning", TUNINGS)
def test_random_programs(tuning):
    printed = run_under_oclgrind(TESTS, "-c", RANDOM_PROGRAMS, PYKER_TUNE=tuning, **AS_WRITTEN)
    assert set(printed.splitlines()) - {"refused"} == {"same"}
