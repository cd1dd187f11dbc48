"""Enums, tables of constants, and functions that are computed at compile time."""

import enum
import math

import pyker as pk
from like_python_tasks import like_python, refused


class Edge(enum.IntEnum):
    OPEN = 0
    WALL = 3


class Mode(enum.Enum):
    FAST = 0.5
    EXACT = "exact"


RAGGED = (), (0.5,), (0.25, 0.5)


@like_python(3, 0)
def test_the_values_of_enums(n):
    return n == Edge.WALL.value, int(Edge.OPEN), Mode.FAST.value * n, Mode.EXACT.value == "exact"


@refused("write .value", 3)
def test_a_member_of_an_int_enum_is_no_int(n):
    return n == Edge.WALL


def test_another_member_is_noticed():
    mode = Mode.FAST
    task = pk.task(lambda: mode is Mode.EXACT)
    assert task() is False
    mode = Mode.EXACT
    assert task() is True


@like_python((2, 1), (0, 0), (1, 1))
def test_a_ragged_table(row, column):
    total = sum(RAGGED[i][j] for i in range(3) for j in range(i))
    for each in RAGGED:
        for j in range(len(each)):
            total += each[j]
    return total, RAGGED[row][column], RAGGED[row][1]


@like_python(())
def test_counts_of_constants():
    return 1 / math.factorial(25), math.factorial(0), math.comb(60, 30), math.comb(2, 3), math.perm(5, 2)


@like_python(())
def test_the_largest_constants_compare():
    return 2**126 > -(2**126), -(2**126) >= 2**126, 2**126 == -(2**126)


@refused("too large for a kernel")
def test_a_mask_cannot_pass_the_largest_constant():
    return (~(2**126) & -(2**126)) // -1 > 0


@refused("does not fit in 64 bits", 0)
def test_a_huge_constant_in_a_message(n):
    assert n, f"{2**64}"
