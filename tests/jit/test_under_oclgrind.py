"""The emitted code makes no stray access, has no race, and uses no unset value, under any tuning."""

import re
from pathlib import Path

import pytest
from oclgrind import CHECKS, TUNINGS, run_under_oclgrind

TESTS = Path(__file__).parents[1]
FEATURES = (
    "statements",
    "functions",
    "sequences",
    "closures",
    "aliases",
    "classes",
    "arrays",
    "number_types",
    "groups",
)
FILES = (*(f"frontend/lower/test_{feature}.py" for feature in FEATURES), "jit/test_tuning.py")

# These run without the check for unset values.
SEEMING_UNSET = (
    # Oclgrind gives a new buffer the record of unset bytes that a freed one had.
    "test_making_arrays or test_each_item_has_its_own_arrays"
    # It misses that vstore_half of a double writes.
    " or test_float16_rounds_after_each_operation"
)
TOO_LONG = "3000"

# The optimiser would hide a stray load whose value is unused, and emits instructions that Oclgrind lacks.
AS_WRITTEN = {"OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable"}

RANDOM_PROGRAMS = """
from random_programs.check import check

for seed in range(100, 160, 10):
    verdict, details, _ = check(seed, "small")
    print(verdict if verdict in ("same", "refused") else f"seed {seed}: {details}")
"""


def assert_pass(files, selection, tuning, checks, **variables):
    # If pytest captured stderr, Oclgrind's reports would be lost.
    options = ("--quiet", "--capture=no", "--tb=short", "-p", "no:cacheprovider", "-k", selection)
    code = ("-m", "pytest", *options, *files)
    printed = run_under_oclgrind(TESTS, *code, checks=checks, PYKER_TUNE=tuning, **AS_WRITTEN, **variables)
    assert re.search(r"\b\d+ passed", printed)


@pytest.mark.slow
@pytest.mark.parametrize("tuning", TUNINGS)
def test_the_language_and_tuning(tuning):
    assert_pass(FILES, f"not ({SEEMING_UNSET})", tuning, CHECKS)


@pytest.mark.slow
@pytest.mark.parametrize("tuning", TUNINGS)
def test_what_seems_to_use_unset_values(tuning):
    checks = [check for check in CHECKS if check != "--uninitialized"]
    assert_pass(FILES, f"({SEEMING_UNSET}) and not {TOO_LONG}", tuning, checks)


def test_stencils_in_vectors():
    assert_pass(["jit/test_stencil_tiles.py"], "test", "gpu", CHECKS, PYKER_LANES=None)


@pytest.mark.parametrize("tuning", TUNINGS)
def test_random_programs(tuning):
    printed = run_under_oclgrind(TESTS, "-c", RANDOM_PROGRAMS, PYKER_TUNE=tuning, **AS_WRITTEN)
    assert set(printed.splitlines()) - {"refused"} == {"same"}


@pytest.mark.slow
def test_random_stencils():
    printed = run_under_oclgrind(
        TESTS, "jit/random_stencils.py", "0:8", PYKER_TUNE="gpu", PYKER_LANES="always"
    )
    assert re.fullmatch(r"8 agree, [1-9]\d* of them in vectors", printed)


@pytest.mark.slow
def test_time_loops_inside_one_kernel():
    assert_pass(["python/whole_functions/test_jit_time_loops.py"], "test", "gpu", CHECKS)
