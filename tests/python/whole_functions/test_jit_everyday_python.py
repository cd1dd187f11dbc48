"""Python as it stands in people's scripts, round their NumPy."""

import random
import sys

import numpy as np
import pyker as pk
import pytest
from like_whole import assert_like_python, assert_raises_like_python, cases, lambdas, rng

INSIDE = slice(1, -1)
ODD = range(1, 6, 2)


class DivergedError(ArithmeticError):
    pass


class State:
    def __init__(self, u):
        self.u = u


def imports(x):
    import math

    import numpy.linalg
    import numpy.linalg as la
    from numpy import sqrt as root

    return root(la.norm(x)) + math.pi + numpy.sum(x)


def searches_a_list(x):
    found = [int(3 * each) for each in x if each > 0.1]
    found.append(7)
    found.remove(7)
    return 1 in found, 9 not in found, found.count(1), found.index(found[-1])


def loops_over_a_comprehension(x):
    total = 0.0
    for place, value in enumerate([x[i] for i in range(len(x))]):
        x[:] = place
        total += value
    for value in [2 * each for each in x]:
        total += value
    return total


def bump(x, i):
    x[i] += 1
    return True


def bumps_all(x):
    return any([bump(x, i) for i in range(4)])


def reads_before_it_bumps(x):
    return sum(bump(x, 3) * value for value in [x[i] for i in range(4)])


@cases(imports, searches_a_list, loops_over_a_comprehension, bumps_all, reads_before_it_bumps)
def test_statements(function):
    assert_like_python(function, rng.random(6))


@cases(bumps_all, reads_before_it_bumps)
def test_a_kernel_makes_all_of_a_comprehension_first(function):
    ours, theirs = np.ones(4), np.ones(4)
    assert pk.task(function)(ours) == function(theirs)
    assert ours.tolist() == theirs.tolist()


@lambdas(
    global_slice=lambda x: x[INSIDE] * 2,
    global_range=lambda x: sum(x[i] for i in ODD),
    plus_a_range=lambda x: x + range(len(x)),
    as_a_list=lambda x: x.tolist(),
    dot_with_a_number=lambda x: np.dot(x.astype(np.float32), 2.0),
    roll_by_an_array=lambda x: np.roll(np.outer(x, x), np.array([1, -2]), (0, 1)),
    order_of_a_broadcast=lambda x: (np.broadcast_to(x, (5, len(x))) + 1).ravel("K"),
    call_on_no_path=lambda x: x[np.random.randint(len(x) - 6)] if len(x) > 6 else 0.0,
)
def test_expressions(function):
    assert_like_python(function, rng.random(6))


def test_a_slice_that_is_passed_may_change():
    part = pk.jit(lambda x, where: x[where].sum())
    assert [part(np.arange(9), where) for where in (slice(2, 5), slice(3, 9), slice(None, None, 4))] == [
        9,
        33,
        12,
    ]


@pytest.mark.parametrize("first", [np.ones(5, np.float32), np.arange(5), 1.0, None])
def test_an_attribute_changes_its_type(first):
    def step(state, change):
        state.u = change * 1 if state.u is None else state.u + change

    assert_like_python(step, State(first), rng.random(5))


def test_an_assertion_shows_an_array():
    def checks(x):
        assert x[0] > 2, f"{x} is too small"

    pk.jit(checks)(np.array([3, 1]))
    with pytest.raises(AssertionError, match=r"\[2 1\] is too small"):
        pk.jit(checks)(np.array([2, 1]))


def test_a_module_as_an_argument():
    assert pk.jit(lambda source=random: source.uniform(2, 2))() == 2


def with_a_shape(x):
    x[0] = 1
    raise ValueError(f"bad shape {x.shape} of {x}")


def with_format(x):
    if x[0] < 2:
        raise KeyError("{} is too small".format(x[0]))  # noqa: UP032


def of_its_own_class(x):
    if x.sum() > 0:
        raise DivergedError(len(x), "steps")


def of_a_rare_class(x):
    raise np.exceptions.TooHardError


@cases(with_a_shape, with_format, of_its_own_class, of_a_rare_class)
def test_any_error_can_be_raised(function):
    x = np.array([0.5, 0.25])
    error = assert_raises_like_python(function, x)
    with pytest.raises(type(error)) as wanted:
        function(x)
    assert error.args == wanted.value.args


def sums_a_list_of_arrays(x):
    parts = []
    parts.append(x)
    before = np.sum(parts)
    x += 1
    return before, np.sum(parts)


def adds_an_array_to_a_list(x):
    place = [0.0, 0.0]
    place += x[:2]
    return place


def sorts_downwards(x):
    items = x.tolist()
    items.sort(reverse=True)
    return items, sorted(items, reverse=False), [len(x), 7] == [6, 7]


def finds_peaks(x):
    peaks, levels = [], [0]
    for i in range(len(x)):
        if x[i] > 1:
            peaks.append(i)
            levels.append(x[i])
    return np.array(peaks), np.array(levels)


def indexes_by_peaks(x):
    return x[np.array([i for i in range(len(x)) if x[i] >= 0])]


@cases(sums_a_list_of_arrays, adds_an_array_to_a_list, sorts_downwards, finds_peaks, indexes_by_peaks)
@pytest.mark.parametrize("scale", [1, 9])
def test_lists(function, scale):
    assert_like_python(function, scale * rng.random(6))


def test_a_nan_is_not_looked_for_in_a_list():
    with pytest.raises(ValueError, match="which object"):
        pk.jit(lambda x: x[0] in x.tolist())(np.array([np.nan]))


def test_only_an_array_of_one_element_is_true_or_false():
    def sign(x):
        return 1 if x[0] > 0 else -1

    assert_like_python(sign, np.ones((5, 1)))
    assert_raises_like_python(sign, np.ones((5, 7)))


def test_one_array_comes_back_as_one_object():
    def step(state):
        state.u = state.v = state.u * 2
        later = state.u + 1
        return state.u, later, later

    state = State(np.ones(5))
    u, first, second = pk.jit(step)(state)
    assert u is state.u is state.v and first is second


class Clock:
    time = 0.0


def through_an_instance(clock):
    Clock.time += 0.5
    return clock.time


def through_its_dict(clock, attributes):
    clock.time += 0.5
    return attributes["time"]


def through_its_module(module):
    module.ODD = 1
    return len(ODD)


def test_an_attribute_that_is_assigned_is_not_reached_in_two_ways():
    clock = Clock()
    clock.time = 1.0
    calls = [
        (through_an_instance, Clock()),
        (through_its_dict, clock, vars(clock)),
        (through_its_module, sys.modules[__name__]),
    ]
    for function, *arguments in calls:
        with pytest.raises(pk.CompileError, match="also reaches it in another way"):
            pk.jit(function)(*arguments)
    assert Clock.time == 0


@lambdas(
    columns=lambda m, k: m[0][:, k],
    rows_of_a_transpose=lambda m, k: m.T[k],
    middle=lambda m, k: m[:, k],
    middle_of_a_transpose=lambda m, k: m.T[:, k],
    two_axes=lambda m, k: m[:, k, k],
    matrix_of_indices=lambda m, k: m[:, :, np.add.outer(k, k) % 5],
    mask=lambda m, k: m[:, m[0, :, 0] >= 0] * 2,
    stacked_transposes=lambda m, k: np.vstack((m[0].T, m[1].T)),
    stacked_both_ways=lambda m, k: np.hstack((m[0].T, m[1].T.copy())),
    sorted_transpose=lambda m, k: np.sort(m[0].T, axis=0),
)
def test_the_order_in_memory_is_numpys(function):
    assert_like_python(
        lambda m, k: function(m, k).ravel("K"), rng.random((5, 6, 7)), np.array([0, 2, 3, 4, 1])
    )


def test_what_is_made_from_a_sum_of_arrays_has_its_axes():
    def function(w, count):
        running = np.cumsum(sum(w * factor for factor in range(count)), axis=0)
        row = np.dot(sum(w[0] * factor for factor in range(count)), w.T)
        row[1:][row[1:] > row[:-1]] = 0
        return running[1:, 1], row

    assert_like_python(function, np.arange(12.0).reshape(4, 3), 3)
