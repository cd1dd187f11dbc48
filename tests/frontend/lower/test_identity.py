"""`is`, and the containers that take an object as equal to itself."""

import math
from dataclasses import dataclass

import numpy as np
import pyker as pk
import pytest
from like_python_tasks import like_python, refused


class Material:
    pass


def scaling(factor):
    return lambda x: factor * x


@pytest.mark.parametrize(
    "make", [Material, lambda: scaling(2), lambda: type("Kind", (), {})], ids=["object", "closure", "class"]
)
def test_two_outside_objects_become_one_and_part_again(make):
    first, second = make(), make()
    are_one = pk.task(lambda: (first is second, first == second, first in (None, second)))
    assert are_one() == (False, False, False)
    second = first
    assert are_one() == (True, True, True)
    second = make()
    assert are_one() == (False, False, False)


@refused("two functions that it has made")
def test_closures_of_one_definition():
    return scaling(1) is scaling(1)


@refused("two equal strings", "wall", "wall")
def test_equal_strings(first, second):
    return first is second


@dataclass
class Reading:
    value: float

    def __eq__(self, other):
        return self.value == other.value


@pytest.mark.parametrize(
    "test",
    [
        lambda x: x in (1.0, x),
        lambda x: (x, 1) == (x, 1),
        lambda x: (x, 1) < (x, 2),
        lambda x: (r := Reading(x)) in (r,),
    ],
    ids=["in", "equal", "less", "instance"],
)
def test_a_nan_that_may_be_one_object_raises(test):
    task = pk.task(test)
    assert task(2.0) is True
    with pytest.raises(ValueError, match="are one object"):
        task(math.nan)


@like_python((np.array([math.nan, math.nan]), math.nan), (np.array([1.0, math.nan]), 1.0))
def test_nans_whose_identity_does_not_matter(a, x):
    y = a[1]
    return a[0] in (a[1], y), (a[0], 0) == (a[1], 0), x in (y, 2.0), (x, 1) == (x, 2), (x, 2) < (x, 1)
