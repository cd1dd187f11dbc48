"""A slice of the seeded whole functions."""

import pytest
from random_functions.check import check


@pytest.mark.parametrize(
    "seed", [*range(10), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(10, 40))]
)
def test_a_random_function_gives_numpys_answer(seed):
    assert check(seed) in ("agrees", "raises")
