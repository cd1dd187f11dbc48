"""Lists that a whole function is given, and changes."""

import types

import numpy as np
import pyker as pk
import pytest
from helpers import counting
from like_whole import assert_like_python, assert_raises_like_python, cases, rng

ENERGIES = []


class Simulation:
    def __init__(self, history=()):
        self.u = np.linspace(0, 1, 5)
        self.history = list(history)


def records(sim):
    sim.u = sim.u * 0.5
    sim.history.append(sim.u.sum())
    return len(sim.history)


def reads_back(sim):
    for step in range(3):
        sim.history.append(sim.history[-1] * step + sim.u[1])
    return np.mean(sim.history[-2:]), 0.25 in sim.history


def records_pairs(sim):
    sim.history += [(1, sim.u[0])]
    sim.history.extend([(2, sim.u[1]), (3, sim.u[2])])


def keeps_snapshots(sim):
    for _ in range(2):
        sim.u += 1
        later = sim.u * 2
        sim.history.append(later)
        later[0] = -1
    return sim.history


def starts_afresh(sim):
    sim.history = []
    sim.history.append(sim.u[2])


def edits(sim):
    sim.history[0] = sim.history.pop() + 1
    sim.history.sort()


def averages_twice(sim):
    before = np.mean(sim.history)
    sim.history.append(9.0)
    return before, np.mean(sim.history)


def describes_it(sim):
    text = f"{sim.history} and {[sim.u]}"
    sim.history.append(9.0)
    sim.u[0] = 5
    return text


def changes_a_copy(sim):
    other = sim.history.copy()
    other.append(1.0)
    return other, sim.history[:1] + other


@cases(
    averages_twice,
    describes_it,
    changes_a_copy,
    records,
    reads_back,
    records_pairs,
    keeps_snapshots,
    starts_afresh,
    edits,
)
def test_the_list_ends_as_in_python(function):
    assert_like_python(function, Simulation([3.0, 1.0, 2.0]))


def test_a_longer_list_compiles_nothing():
    step, sim = pk.jit(records), Simulation()
    step(sim)
    with counting() as counts:
        assert [step(sim) for _ in range(3)] == [2, 3, 4]
    assert counts.compiles == 0


def test_a_global_list():
    ENERGIES[:] = ["energy"]
    pk.jit(lambda u: ENERGIES.append(u @ u))(np.ones(3))
    assert ENERGIES == ["energy", 3]


def test_an_argument_that_is_appended_is_itself_and_older_items_stay():
    old, u = pk.asarray(np.ones(2)), np.zeros(3)
    frames = [old]
    pk.jit(lambda frames, u: frames.append(u))(frames, u)
    assert frames[0] is old and frames[1] is u


def test_two_names_for_one_list():
    def count(first, second):
        first.append(1.0)
        return len(second)

    compiled, shared = pk.jit(count), [0.0]
    assert [compiled([0.0], [0.0]), compiled(shared, shared), compiled([0.0], [0.0])] == [1, 2, 1]


def test_what_came_before_an_error_is_kept():
    def fails(frames, u):
        for step in range(9):
            frames.append(u * u[step])

    assert_raises_like_python(fails, [], rng.random(3))


def test_a_long_list_of_numbers_is_read():
    assert_like_python(lambda values, k: values[k] + len(values), rng.random(30_000).tolist(), 29_000)


def test_arrays_are_not_read_back():
    def doubles(frames, u):
        frames.append(u * 2)
        frames[0][0] = 5

    u = np.ones(3)
    with pytest.raises(pk.CompileError, match="can only append"):
        pk.jit(doubles)([u], u)


def test_a_list_that_is_returned_is_the_same_list():
    first, second = [1.0, 2.0], [3.0, 4.0]
    choose = pk.jit(lambda first, second, x: first if x[0] > 0 else second)
    assert choose(first, second, np.ones(1)) is first
    assert choose(first, second, np.zeros(1)) is second


def test_numpy_shuffles_it():
    def shuffles(generator, given):
        own = list(range(8))
        generator.shuffle(own)
        generator.shuffle(given)
        return own

    assert_like_python(shuffles, np.random.default_rng(0), [1, 2, 3, 4, 5])


def test_an_attribute_takes_another_list():
    def rebinds(state):
        state.best = state.now
        state.best[0] += 1
        return state.now[0]

    state = types.SimpleNamespace(best=[], now=[1.0, 2.0])
    assert pk.jit(rebinds)(state) == 2
    assert state.best is state.now
