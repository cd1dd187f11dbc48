"""A quick slice of the random programs. `python -m random_programs` runs any number."""

import re
from pathlib import Path

import pytest
from forced_passes import FORCED, OPTIONAL_PASSES, name_of
from helpers import ADD_SCRIPT, output_of, run_python

TESTS = Path(__file__).parents[1]
SEEDS = {"plain": range(4), "cpu": range(4, 10), "gpu": range(10, 14)}


def assert_all_right(count, *arguments, **variables):
    done = run_python(TESTS, "-m", "random_programs", *arguments, **variables)
    assert done.returncode == 0, done.stdout + done.stderr
    programs, refused = map(int, re.search(r"programs: (\d+), (\d+) refused", done.stdout).groups())
    assert programs == count
    assert refused <= programs // 4


@pytest.mark.slow
@pytest.mark.parametrize("tuning", SEEDS)
def test_random_programs_give_pythons_answers(tuning):
    seeds = SEEDS[tuning]
    assert_all_right(len(seeds), "--seeds", f"{seeds.start}:{seeds.stop}", "--tunings", tuning)


@pytest.mark.slow
def test_small_programs_that_share_their_builds():
    assert_all_right(60, "--size", "small", "--bundle", "10", "--seeds", "0:60", "--spread")


@pytest.mark.slow
def test_small_programs_on_oclgrind():
    assert_all_right(3 * 40, "--size", "small", "--oclgrind", "--seeds", "200:240")


def test_a_seed_gives_the_same_program_in_every_process():
    arguments = ["-m", "random_programs", "--show", "--seeds", "0:30"]
    assert output_of(TESTS, *arguments, PYTHONHASHSEED=1) == output_of(TESTS, *arguments, PYTHONHASHSEED=2)


@pytest.mark.slow
@pytest.mark.parametrize("variables", FORCED, ids=name_of)
def test_with_a_pass_forced_on_or_off(variables):
    first = 300 + 10 * FORCED.index(variables)
    seeds = f"{first}:{first + 10}"
    assert_all_right(
        20, "--size", "small", "--oclgrind", "--seeds", seeds, "--tunings", "cpu", "gpu", **variables
    )


def test_every_optional_pass_is_among_those_forced(tmp_path):
    done = run_python(tmp_path, code="add(*np.ones((3, 4)))", prelude=ADD_SCRIPT, PYKER_SKIP="none")
    assert set(done.stderr.split("the optional passes are: ")[1].split()) == set(OPTIONAL_PASSES)
