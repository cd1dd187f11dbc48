"""What the compiler learns on one side of a test must not be used on the other, or after both."""

import numpy as np
import pytest
from like_python import assert_like_python
from pyker import bind, clrt, kernel


@kernel
@bind("global_work_size", 1)
def compare_after_branches(out, n, m):
    rest = half = 0
    if n > 0:
        rest = m % n
    if n >= 0:
        half = n // 2
    out[0] = rest < n
    out[1] = half <= n
    out[2] = (m % n if n > 0 else 0) < n
    out[3] = (n >> 1 if n >= 0 else 0) <= n


@pytest.mark.parametrize("n", [5, 0, -5])
def test_a_bound_from_one_branch_settles_no_later_comparison(n):
    assert_like_python(compare_after_branches, np.zeros(4, bool), n, 7)


@kernel
@bind("global_work_size", 1)
def index_after_branch(a, out, n, m):
    place = 10
    if n < 8:
        place = n // 2
        out[1] = 1
    out[0] = a[place - m]


@pytest.mark.parametrize(("n", "m"), [(6, 1), (100, 20)])
def test_a_bound_from_one_branch_makes_no_guard(n, m):
    assert_like_python(index_after_branch, np.arange(200)[50:], np.zeros(2, np.int64), n, m)


@kernel
@bind("global_work_size", "a.size")
def divide_either_way(a, out):
    i = clrt.get_global_id(0)
    x = a[i]
    out[i, 0] = abs(x) // 3 if x >= 0 else x // 3
    out[i, 1] = 1 + max(x, 0) % 3 if x >= 0 else 1 + x % 3


def test_sides_that_become_alike_keep_their_own_rounding():
    assert_like_python(divide_either_way, np.arange(-5, 5), np.zeros((10, 2), np.int64))
