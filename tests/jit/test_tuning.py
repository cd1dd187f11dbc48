"""What tuning decides, and that its code stays right when the facts that it relied on change."""

import os
import re

import numpy as np
import pytest
from like_python import assert_like_python, assert_raises_like_python, assert_same, on_device
from pyker import bind, clrt, kernel

# The tests of results also run under Oclgrind, with each tuning.
TUNING = os.environ.get("PYKER_TUNE", "cpu")
tuned = pytest.mark.skipif(TUNING == "plain", reason="the plain translation makes no decisions")


def fresh(function, size="out.shape", **options):
    """A kernel with no variants yet, since an earlier one may also suit a later call."""
    return kernel(**options)(bind("global_work_size", size)(function))


def numbers(*shape, order="C"):
    return np.arange(np.prod(shape), dtype=np.int32).reshape(shape, order=order)


def shift(a, by, out):
    i = clrt.get_global_id(0)
    out[i] = a[i + by]


def smooth(a, out):
    i, j = clrt.get_global_id(0), clrt.get_global_id(1)
    if 0 < i < a.shape[0] - 1 and 0 < j < a.shape[1] - 1:
        out[i, j] = a[i - 1, j] + 2 * a[i + 1, j] + 3 * a[i, j - 1] + 4 * a[i, j + 1]
    else:
        out[i, j] = -a[i, j]


def gather(a, order, out):
    i = clrt.get_global_id(0)
    out[i] = a[order[i]]


def write_then_read(a, out):
    i = clrt.get_global_id(0)
    before = a[i]
    out[i] = 5
    out[i] = a[i] * 100 + before


def has_checks(run, *arguments):
    in_words = "No check is left in the kernel." not in run.explain(*arguments)
    assert in_words == ("atomic_cmpxchg" in run.source(*arguments))
    return in_words


@tuned
def test_checks_on_affine_indices_are_hoisted():
    assert not has_checks(fresh(shift), numbers(12), 2, numbers(10))
    assert not has_checks(fresh(smooth), numbers(9, 7), numbers(9, 7))


@tuned
def test_only_the_check_on_an_index_from_data_stays():
    run, arguments = fresh(gather), (numbers(5), numbers(3), numbers(3))
    assert has_checks(run, *arguments)
    assert f"Checks stay in the kernel for line {gather.__code__.co_firstlineno + 2}." in run.explain(
        *arguments
    )
    assert not has_checks(fresh(gather, boundscheck=False), *arguments)


@tuned
def test_a_failed_guard_selects_checked_code():
    run = fresh(shift)
    on_device(run, numbers(12), 2, numbers(10))
    assert has_checks(run, numbers(12), 3, numbers(10))
    assert not has_checks(run, numbers(13), 3, numbers(10))


@pytest.mark.parametrize("length", [10, 1100])
def test_results_as_the_guards_hold_and_fail(length):
    run = fresh(shift)
    a, out = numbers(length + 2), numbers(length)
    for by in (2, 0, -1, -length - 2):
        assert_like_python(run, a, by, out)
    for by in (3, -length - 3, 2**31, 2**32, 2**62, -(2**32)):
        assert_raises_like_python(IndexError, run, a, by, out)
    assert_like_python(run, a[::-1], 2, out)
    assert_like_python(run, a, 1, out, global_work_size=length - 3, global_work_offset=3)
    assert_raises_like_python(IndexError, run, a, 0, out, global_work_offset=1)


def test_a_failed_guard_raises_nothing_by_itself():
    def rarely(a, flags, out):
        i = clrt.get_global_id(0)
        if flags[i]:
            out[i] = a[i]

    run = fresh(rarely)
    assert_like_python(run, numbers(6), numbers(6) < 3, -numbers(6))
    assert_like_python(run, numbers(3), numbers(6) < 3, -numbers(6))
    assert_raises_like_python(IndexError, run, numbers(3), numbers(6) < 4, -numbers(6))


@tuned
@pytest.mark.parametrize(("order", "fastest"), [("C", "j"), ("F", "i")])
def test_the_unit_stride_is_on_the_fastest_axis(order, fastest):
    text = fresh(smooth).explain(numbers(9, 7, order=order), numbers(9, 7, order=order))
    assert re.search(r"(?:chunks|go) along (\w+)", text)[1] == fastest
    assert "A unit stride is built in for a, out." in text
    assert "Addresses are 32-bit." in text
    assert "Away from the borders, tests on the ids are left out." in text


def test_a_stencil_on_every_layout_and_on_thin_grids():
    run = fresh(smooth)
    for shape in [(19, 13), (1, 1), (2, 9), (3, 3), (17, 1), (10, 3)]:
        assert_like_python(run, numbers(*shape), numbers(*shape))
    assert_like_python(run, numbers(19, 13, order="F"), numbers(19, 13, order="F"))
    assert_like_python(run, numbers(19, 26)[::-1, ::2], numbers(13, 19).T)


def test_three_dimensions_with_offsets():
    def number(out):
        i, j, k = clrt.get_global_id(0), clrt.get_global_id(1), clrt.get_global_id(2)
        out[k, i, j] += i * 10000 + j * 100 + k + (i == 2 or k < 4)

    sizes = {"global_work_size": (11, 5, 3), "global_work_offset": (1, 2, 3)}
    assert_like_python(fresh(number), numbers(7, 13, 8), **sizes)


def test_ids_beyond_32_bits():
    def ids(out):
        i = clrt.get_global_id(0)
        out[i - clrt.get_global_offset(0)] = i * 3 + 1

    run = fresh(ids)
    for offset in (0, 2**30 - 4, 2**31 - 4, 2**32 - 4, 2**40):
        assert_like_python(run, np.zeros(9, np.int64), global_work_offset=offset)


@tuned
def test_overlap_loses_restrict():
    run, a = fresh(write_then_read), numbers(8)
    assert "restrict a" in run.source(a, numbers(8))
    assert "restrict" not in run.source(a, a)
    assert "restrict" not in run.source(a[:5], a[3:], global_work_size=3)


def test_overlap_stays_right():
    run, a = fresh(write_then_read), numbers(1100)
    assert_like_python(run, a, numbers(1100))
    on_device(run, a, a)
    assert_same(a, 500 + numbers(1100))


@tuned
def test_a_bound_local_size_is_ignored_where_it_cannot_be_seen():
    run, arguments = fresh(shift), (numbers(12), 2, numbers(10))
    assert "Regrouped" in run.explain(*arguments, local_work_size=3)
    assert_like_python(run, *arguments, local_work_size=3)


def test_exact_work_sizes_keeps_the_sizes():
    run, arguments = fresh(smooth, exact_work_sizes=True), (numbers(6, 4), numbers(6, 4))
    assert "as launched: global (6, 4), local (3, 2)" in run.explain(*arguments, local_work_size=(3, 2))
    assert_like_python(run, *arguments, local_work_size=(3, 2))
    with pytest.raises(ValueError, match="round_up"):
        run(*arguments, local_work_size=(4, 2))


def test_a_kernel_that_sees_its_group_keeps_the_sizes():
    def groups(out):
        out[clrt.get_global_id(0)] = clrt.get_group_id(0)

    run = fresh(groups)
    assert "as launched: global (12,), local (3,)" in run.explain(numbers(12), local_work_size=3)
    assert_like_python(run, numbers(12), local_work_size=3)
