"""What a loop assigns to is seen afterwards, and under other names, as it is in Python."""

# ruff: noqa: B007, B023

import dataclasses
import functools
import sys
import types

import numpy as np
import pyker as pk
import pytest
from like_serial import assert_like_serial, assert_refused
from pyker import prange

X = np.arange(6.0)
total = 0.0


def read_by_a_function(x):
    seen = []
    for _ in range(2):
        t = 0.0

        def report():
            return t

        for i in prange(len(x)):
            x[i] = t = x[i] * 2
        seen.append(report())
    return seen


def read_by_a_lambda_from_an_earlier_loop(x):
    for t in range(2):
        report = lambda: t  # noqa: E731
    for i in prange(len(x)):
        t = x[i]
    return report()


def read_by_a_generator(x):
    t = 0.0
    later = (t + k for k in range(2))
    for i in prange(len(x)):
        t = x[i]
    return list(later)


def read_by_a_method(x):
    class Report:
        t = None

        def value(self):
            return t

    for i in prange(len(x)):
        t = x[i]
    return Report().value()


def read_unless_set_again(x):
    for i in prange(len(x)):
        t = x[i]
    _ = len(x) > 99 and (t := -1)
    return t


def views_that_end_with_their_loops(x):
    for i in prange(2):
        row = x[3 * i : 3 * i + 3]
        row[0] = sum(row[k] for k in range(3))
    for i in prange(2):
        row = x[3 * i : 3 * i + 3]
        row[1] = max(range(3), key=lambda k: row[k])
    for i in range(2):
        row = x[i:]
        x[i] = sum(row[k] for k in range(3))


def one_array_under_two_names(x):
    for i in prange(len(x)):
        v = np.array([x[i], 2.0])
        w = v
    w[0] = -5
    return v, v is w


def arrays_that_may_be_replaced(x):
    first = never = once = np.zeros(2)
    for i in prange(len(x)):
        if x[i] > 99:
            never = never + x[i]
        if x[i] > 4:
            once = once + x[i]
    return never is first, once is first, first, once


@pytest.mark.parametrize(
    "function",
    [
        arrays_that_may_be_replaced,
        read_by_a_function,
        read_by_a_lambda_from_an_earlier_loop,
        read_by_a_generator,
        read_by_a_method,
        read_unless_set_again,
        views_that_end_with_their_loops,
        one_array_under_two_names,
    ],
)
def test_a_private_that_is_read_later(function):
    assert_like_serial(function, X)


@dataclasses.dataclass
class Tally:
    total: float = 0.0
    step: float = 1.0

    @property
    def doubled(self):
        return 2 * self.total


def keeps_a_view_of_a_private(x):
    for i in prange(len(x)):  # here
        v = np.array([x[i], 2.0])
        w = v[1:]
    return v, w


def keeps_an_array_twice_in_a_tuple(x):
    for i in prange(len(x)):  # here
        v = np.array([x[i], 2.0])
        pair = v, v
    return pair


def keeps_an_instance_under_two_names(x):
    for i in prange(len(x)):  # here
        p = Tally(x[i])
        q = p
    return p, q


OUTSIDE = Tally()


def keeps_an_instance_from_outside(x):
    for i in prange(len(x)):  # here
        p = OUTSIDE
    return p


@pytest.mark.parametrize(
    "function",
    [
        keeps_a_view_of_a_private,
        keeps_an_array_twice_in_a_tuple,
        keeps_an_instance_under_two_names,
        keeps_an_instance_from_outside,
    ],
)
def test_privates_that_share_are_not_parted(function):
    assert_refused(function, X.copy(), match="would no longer share")


def test_an_instance_of_the_loops_own_may_be_kept():
    def last(x):
        for i in prange(len(x)):
            p = Tally(x[i])
        return p.total

    assert_like_serial(last, X)


def test_a_name_that_an_empty_inner_loop_leaves_unset():
    @pk.offload
    def ragged(x):
        for i in prange(len(x)):
            for k in range(1 - i % 2):
                t = k + i
            x[i] = t

    with pytest.raises(UnboundLocalError, match="each iteration of a parallel loop must set it"):
        ragged(X.copy())


@pk.offload
def counted_beside(tally, other, out):
    for i in prange(len(out)):
        tally.total += tally.step
        out[i] = other[0].total


def test_a_dataclass_under_another_name():
    tally, out = Tally(), np.zeros(3)
    counted_beside(tally, (Tally(7.0),), out)
    with pytest.raises(pk.CompileError, match=r"'tally\.total', and in this call it may read that under"):
        counted_beside(tally, (tally,), out)
    assert tally.total == 3 and out.tolist() == [7, 7, 7]


def outside_total():
    return OUTSIDE.total


def module_total():
    return total


def through_a_helper(tally, out):
    for i in prange(len(out)):
        tally.total += 1
        out[i] = outside_total()


def through_a_property(tally, out):
    for i in prange(len(out)):
        tally.total += 1
        out[i] = tally.doubled


def attribute_as_a_global(module, out):
    for i in prange(len(out)):
        module.total += 1
        out[i] = module_total()


def global_as_an_attribute(module, out):
    global total
    for i in prange(len(out)):
        total += 1
        out[i] = module.total


def global_and_attribute(module, out):
    global total
    for i in prange(len(out)):
        total += 1
        module.total += 2


@pytest.mark.parametrize(
    ("function", "holder"),
    [
        (through_a_helper, OUTSIDE),
        (through_a_property, Tally()),
        (attribute_as_a_global, sys.modules[__name__]),
        (global_as_an_attribute, sys.modules[__name__]),
        (global_and_attribute, sys.modules[__name__]),
    ],
)
def test_a_reduction_is_not_reached_in_another_way(function, holder):
    with pytest.raises(pk.CompileError, match=r"under another name|one attribute"):
        pk.offload(function)(holder, np.zeros(3))
    assert holder.total == 0


def test_a_global_and_an_attribute_may_share_a_name():
    holder, out = types.SimpleNamespace(total=1), np.ones(3)
    pk.offload(attribute_as_a_global)(holder, out)
    assert holder.total == 4 and not out.any()


class WithSetter:
    _level = 0.0
    level = property(lambda self: self._level, lambda self, value: vars(self).update(_level=min(value, 10)))


class WithHook:
    level = 0.0

    def __setattr__(self, name, value):
        vars(self)[name] = min(value, 10)


class Capped:
    def __get__(self, holder, owner):
        return vars(holder).get("_level", 0.0)

    def __set__(self, holder, value):
        holder._level = min(value, 10)


class WithDescriptor:
    level = Capped()


class WithSlot:
    __slots__ = ("level",)

    def __init__(self):
        self.level = 0.0


class WithCache:
    level = functools.cached_property(lambda self: 0.0)


def fill(tank, flows):
    for i in prange(len(flows)):
        tank.level += flows[i]


def set_level(tank, flows):
    for i in prange(len(flows)):
        tank.level = flows[i]


@pytest.mark.parametrize("function", [fill, set_level])
@pytest.mark.parametrize("kind", [WithSetter, WithHook, WithDescriptor])
def test_an_assignment_that_runs_code_is_refused(function, kind):
    tank, flows = kind(), np.array([20.0, -5])
    with pytest.raises(pk.CompileError, match=r"'tank\.level', and Python runs code"):
        pk.offload(function)(tank, flows)
    assert tank.level == 0


@pytest.mark.parametrize("kind", [WithSlot, WithCache])
def test_an_assignment_that_only_stores(kind):
    tank = kind()
    pk.offload(fill)(tank, np.array([20.0, -5]))
    assert tank.level == 15


@pytest.mark.parametrize(
    "between",
    [
        f"c = {' + '.join(['c'] * 400)}",
        f"c = a{'.copy()' * 200}[0]",
        f"c = {'0 if c < 0 else ' * 150}c",
        "if c < 0: c = 0\n" + "    elif c < 0: c = 0\n" * 300 + "    else: c = a[0]",
    ],
    ids=["sum", "methods", "conditionals", "elifs"],
)
def test_long_code_between_loops(between):
    loop = "    for i in pk.prange(len(a)): a[i] += 1\n"
    text = f"def f(a, c):\n{loop}    {between}\n{loop}    return c\n"
    assert_like_serial(pk.from_source(text, globals={"pk": pk}).f, X, 1)
