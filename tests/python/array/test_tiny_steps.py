"""A program that spends its time in tiny steps is told, once, which function to compile."""

import pytest
from helpers import output_of

PROGRAM = """
    import warnings
    import pyker as pk

    def bump(a):
        a[1] = a[0] + a[1]

    def simulate(a, steps):
        for _ in range(steps):
            bump(a)

    def main(a, steps):
        for _ in range(3):
            simulate(a, steps)

    a, large = pk.zeros(8), pk.zeros(1 << 26, "u1")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        {}
    for each in caught:
        print(each.category.__name__, each.lineno, each.message)
"""


def warnings_of(tmp_path, statement):
    return output_of(tmp_path, code=PROGRAM.format(statement), PYKER_DEVICE="native").splitlines()


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ("main(a, 300_000)", "Compile simulate(), at "),
        ("for _ in range(400_000): bump(a)", "Compile bump(), at "),
        ("for _ in range(400_000): a += 1", "Move this loop into a function"),
    ],
)
def test_the_warning_names_the_function_with_the_loop(tmp_path, statement, advice):
    (warning,) = warnings_of(tmp_path, statement)
    assert warning.startswith("PerformanceWarning") and advice in warning and "@pk.jit" in warning


@pytest.mark.parametrize("statement", ["main(a, 1000)", "for _ in range(100): main(a, 2000); large + 1"])
def test_a_few_tiny_steps_or_those_between_large_ones_are_fine(tmp_path, statement):
    assert warnings_of(tmp_path, statement) == []
