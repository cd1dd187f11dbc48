"""A quick slice of the random loop nests, and the loops of the other tests under Oclgrind's eye."""

import re
from pathlib import Path

import pytest
from forced_passes import FORCED, name_of
from helpers import output_of
from oclgrind import TUNINGS, run_under_oclgrind, run_with_lanes

HERE = Path(__file__).parent


def assert_mostly_accepted(printed):
    accepted, refused, _, racy, rich, *declined = map(int, re.findall(r"\d+", printed))
    assert accepted >= 19 * refused and accepted > 0 and racy > 0
    assert 2 * rich >= sum(declined) and rich > 0


@pytest.mark.slow
def test_random_nests():
    assert_mostly_accepted(output_of(HERE, "random_nests.py", "0:30"))


@pytest.mark.slow
@pytest.mark.parametrize("tuning", TUNINGS)
def test_random_nests_have_no_race_on_oclgrind(tuning):
    first = 100 * (1 + TUNINGS.index(tuning))
    assert_mostly_accepted(
        run_under_oclgrind(HERE, "random_nests.py", f"{first}:{first + 80}", PYKER_TUNE=tuning)
    )


@pytest.mark.slow
def test_random_nests_in_lanes():
    assert_mostly_accepted(run_with_lanes(HERE, "random_nests.py", "400:480"))


@pytest.mark.slow
@pytest.mark.parametrize("tuning", ["cpu", "gpu"])
@pytest.mark.parametrize("variables", FORCED, ids=name_of)
def test_random_nests_with_a_pass_forced_on_or_off(variables, tuning):
    checks = "--data-races", "--check-api"
    assert_mostly_accepted(
        run_under_oclgrind(HERE, "random_nests.py", "0:20", checks=checks, PYKER_TUNE=tuning, **variables)
    )


def test_the_word_round_a_narrow_element_lies_in_its_buffer(tmp_path):
    code = """
    import numpy as np, pyker as pk

    @pk.offload
    def count(bins):
        for i in pk.prange(9):
            bins[i % 3] += 1
        return bins.tolist()

    print(count(np.zeros(4, np.uint8)[:0:-1]))
    """
    assert run_under_oclgrind(tmp_path, code=code, checks=["--data-races"]) == "[3, 3, 3]"


@pytest.mark.slow
@pytest.mark.parametrize("tuning", TUNINGS)
def test_reductions_and_scatters_on_oclgrind(tuning):
    # The first is too long, the second has a race on purpose, and the third is about one tuning.
    selection = "not (long_float32 or trusted_or_checked or private_bins)"
    options = (
        "-m",
        "pytest",
        "--quiet",
        "--capture=no",
        "--tb=short",
        "-p",
        "no:cacheprovider",
        "-k",
        selection,
    )
    files = "test_loop_reductions.py", "test_loop_running_values.py", "test_loop_writes.py"
    assert re.search(r"\b\d+ passed", run_under_oclgrind(HERE, *options, *files, PYKER_TUNE=tuning))
