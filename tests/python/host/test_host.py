"""The host device, and `clrt` as plain Python."""

import math
import warnings
from fractions import Fraction

import numpy as np
import pyker as pk
import pytest
from pyker import bind, clrt, kernel


@kernel
def ids(out):
    row = out[clrt.get_global_id(0) - 1, clrt.get_global_id(1) - 2]
    for d in range(3):
        row[d] = [
            clrt.get_local_id(d),
            clrt.get_group_id(d),
            clrt.get_num_groups(d),
            clrt.get_global_offset(d),
        ]


@kernel
@bind("global_work_size", "a.size")
@bind("local_work_size", 4)
def reverse_groups(a):
    i = clrt.get_global_id(0)
    value = a[i + 3 - 2 * clrt.get_local_id(0)]
    clrt.barrier(clrt.CLK_GLOBAL_MEM_FENCE)
    a[i] = value


def test_work_item_functions_in_a_kernel_that_only_python_can_run():
    out = np.zeros((4, 3, 3, 4), int)
    ids(out, global_work_size=(4, 3), local_work_size=(2, 3), global_work_offset=(1, 2), device="host")
    assert out[3, 1].tolist() == [[1, 1, 2, 1], [1, 0, 1, 2], [0, 0, 1, 0]]
    with pytest.raises(ValueError, match="round_up"):
        ids(out, global_work_size=(4, 3), local_work_size=(3, 3), global_work_offset=(1, 2), device="host")


@pytest.mark.parametrize("device", [None, "host"])
def test_a_barrier_holds_the_group_together(device):
    a = np.arange(8)
    reverse_groups(a, device=device)
    assert a.tolist() == [3, 2, 1, 0, 7, 6, 5, 4]


@pytest.mark.parametrize("failing", [0, 2])
def test_an_error_frees_the_items_at_a_barrier(failing):
    @kernel
    def fail(out):
        clrt.barrier()
        out[clrt.get_local_id(0)] = 1 // (clrt.get_local_id(0) - failing)
        clrt.barrier()

    with pytest.raises(ZeroDivisionError):
        fail(np.zeros(4), global_work_size=4, local_work_size=4, device="host")


def test_numpy_does_not_warn():
    @kernel
    def divide(a):
        a[0] = a[0] / a[1]

    a = np.array([1.0, 0.0])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        divide(a, global_work_size=1, device="host")
    assert a[0] == math.inf


def test_ids_outside_a_kernel():
    with pytest.raises(RuntimeError, match="@kernel"):
        clrt.get_global_id(0)


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        ((3, 4.0), float),
        ((np.float32(3), 4.0), np.float32),
        ((np.float32(3), np.int8(4)), np.float32),
        ((np.float32(3), np.int32(4)), np.float64),
        ((np.int8(3), 4), np.float64),
    ],
)
def test_maths_follows_its_arguments_types(arguments, kind):
    assert (type(clrt.hypot(*arguments)), clrt.hypot(*arguments)) == (kind, 5)


@pytest.mark.parametrize(
    ("function", "arguments", "want"),
    [
        (clrt.sqrt, (-1.0,), math.nan),
        (clrt.log, (0,), -math.inf),
        (clrt.exp, (1000,), math.inf),
        (clrt.pow, (-8, 0.5), math.nan),
        (clrt.rsqrt, (0.0,), math.inf),
        (clrt.lgamma, (-1,), math.inf),
        (clrt.tgamma, (-1,), math.nan),
        (clrt.tgamma, (-0.0,), -math.inf),
        (clrt.remainder, (1, 0), math.nan),
        (clrt.round, (-2.5,), -3.0),
        (clrt.round, (0.49999999999999994,), 0.0),
        (clrt.rint, (2.5,), 2.0),
        (clrt.floor, (-0.5,), -1.0),
        (clrt.fmax, (math.nan, 1), 1.0),
        (clrt.fma, (0.1, 10, -1), float(Fraction(0.1) * 10 - 1)),
        (clrt.fma, (np.float32(1 + 2**-12), 1 + 2**-12, 2**-60), np.float32(1 + 2**-11 + 2**-23)),
        (clrt.clamp, (5, 0, 3), 3),
        (clrt.isnan, (np.float32("nan"),), True),
    ],
)
def test_maths_gives_opencl_s_answers(function, arguments, want):
    assert repr(function(*arguments)) == repr(want)


def test_a_device_array_that_is_no_argument_has_numpy_s_operators():
    updating = ["+", "-", "*", "/", "//", "%", "**", "@", "&", "|", "^", "<<", ">>"]
    binary = [*updating, "==", "!=", "<", "<=", ">", ">="]
    lines = [f"z = {a} {name} {b}" for name in binary for a, b in ("xy", "yx")]
    lines += [f"z = {form}" for form in ("divmod(x, y)", "divmod(y, x)", "-x", "+x", "abs(-x)", "~x")]
    lines += [f"x {name}= y; z = x" for name in updating]
    ours, theirs = {}, {}

    @kernel
    def run():
        exec(line, ours)
        ours["z"] = np.array(ours["z"])

    for line in lines:
        start, y = np.array([[7, 2], [3, 5]], float if " /=" in line else int), [[1, 2], [3, 1]]
        ours.update(x=(array := pk.asarray(start, device="host")), y=y)
        theirs.update(x=start, y=y)
        run(global_work_size=1, device="host")
        exec(line, theirs)
        np.testing.assert_array_equal(ours["z"], theirs["z"], line, strict=True)
        assert array.tolist() == start.tolist(), line
