import functools

import numpy as np
import pyker as pk
import pytest
from helpers import counting
from pyker import bind, clrt, kernel

EXTRA = 1
on_both = pytest.mark.parametrize("device", [None, "host"])


def mark(out, n=3):
    out[clrt.get_global_id(0)] = 1


@kernel
def groups(out):
    out[clrt.get_global_id(0)] = 10 * clrt.get_group_id(0) + clrt.get_local_id(0)


def marked(launcher, **keywords):
    out = np.zeros(8, np.int32)
    launcher(out, **keywords)
    return np.flatnonzero(out).tolist()


@pytest.mark.parametrize(
    ("value", "count"),
    [
        (2, 2),
        (np.int16(2), 2),
        ((5,), 5),
        ("out.shape", 8),
        (" len(out) // 2 ", 4),
        ("n + EXTRA", 4),
        ("round_up(n, 2)", 4),
        ("pk.round_up(n, 5)", 5),
        ("sum(n for _ in range(2))", 6),
        (lambda n, out: out.size - n, 5),
        (lambda: 1, 1),
        (lambda n, step=2: n * step, 6),
    ],
)
def test_every_form_of_value_in_either_order(value, count):
    assert marked(kernel(bind("global_work_size", value)(mark))) == list(range(count))
    assert marked(bind("global_work_size", value)(kernel(mark))) == list(range(count))


def test_an_expression_reads_the_closure_at_each_call():
    @kernel
    @bind("global_work_size", "count")
    def fill(out):
        out[clrt.get_global_id(0)] = count

    for count in (2, 5):
        assert marked(fill) == list(range(count))


def test_a_wrapper_s_own_parameters_are_what_a_binding_sees():
    @functools.wraps(bind("global_work_size", "n")(mark))
    def swapped(n=2, out=None):
        mark(out)

    out = np.zeros(8, np.int32)
    kernel(swapped)(out=out)
    assert out.sum() == 2


@on_both
def test_the_call_overrides(device):
    launcher = kernel(bind("global_work_size", 2)(bind("global_work_offset", 1)(mark)))
    assert marked(launcher, device=device) == [1, 2]
    assert marked(launcher, device=device, global_work_size="n", global_work_offset=[np.int64(4)]) == [
        4,
        5,
        6,
    ]
    assert marked(launcher, device=device, global_work_size=None) == [1, 2]


@pytest.mark.parametrize(
    ("name", "value", "error", "message"),
    [
        ("global_size", 1, ValueError, "the names are global_work_size"),
        ("global_work_size", 1.5, TypeError, "must be an integer"),
        ("global_work_size", True, TypeError, "must be an integer"),
        ("global_work_size", -1, ValueError, "at least 0"),
        ("local_work_size", 0, ValueError, "at least 1"),
        ("global_work_size", (1, 1, 1, 1), ValueError, "1 to 3 dimensions"),
        ("global_work_size", "out.", ValueError, "not a Python expression"),
        ("global_work_size", lambda a: a.size, TypeError, "'a', which is not a parameter"),
        ("global_work_offset", 0, ValueError, "bound twice"),
        ("global_work_size", (4, 4), ValueError, "same number of dimensions"),
    ],
)
def test_a_bad_binding_is_refused_at_decoration(name, value, error, message):
    with pytest.raises(error, match=message):
        bind(name, value)(kernel(bind("global_work_offset", 0)(mark)))


@on_both
@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({}, TypeError, "no global work size"),
        ({"global_work_size": "n / 1"}, TypeError, "divide with //"),
        ({"global_work_size": "m"}, NameError, "'m'"),
        ({"global_work_size": -2}, ValueError, "at least 0"),
        ({"global_work_size": 2**70}, ValueError, r"2\*\*48"),
        ({"global_work_size": (2**30, 2**30)}, ValueError, r"2\*\*48"),
        ({"global_work_size": ()}, ValueError, "1 to 3 dimensions"),
        ({"global_work_size": 4, "local_work_size": (2, 2)}, ValueError, "same number of dimensions"),
    ],
)
def test_bad_sizes_at_the_call(keywords, error, message, device):
    with pytest.raises(error, match=message):
        marked(kernel(mark), device=device, **keywords)


@on_both
def test_a_local_size_must_divide_only_if_the_kernel_can_tell(device):
    sizes = {"global_work_size": 7, "local_work_size": 4, "device": device}
    assert marked(kernel(mark), **sizes) == list(range(7))
    for launcher in (groups, kernel(exact_work_sizes=True)(mark)):
        with pytest.raises(ValueError, match=r"pk.round_up\(7, 4\)"):
            marked(launcher, **sizes)


def test_a_group_too_large_for_the_device():
    with pytest.raises(ValueError, match="too large for"):
        groups(np.zeros(1 << 20, np.int32), global_work_size=1 << 20, local_work_size=1 << 20)


def test_an_empty_launch_builds_and_enqueues_nothing():
    with counting() as counts:
        kernel(mark)(np.zeros(3, np.uint16), global_work_size=(3, 0))
    assert (counts.launches, counts.compiles, counts.bytes_to_device) == (0, 0, 0)


def test_round_up():
    assert [pk.round_up(n, 4) for n in (0, 1, 4, 5)] == [0, 4, 4, 8]
