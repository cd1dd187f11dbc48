"""Lists, instances, helpers, kernels and printing under `pk.jit`."""

import dataclasses
import pickle
from typing import NamedTuple

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from helpers import add
from like_whole import assert_like_python, cases, rng
from numpy.fft import rfft
from pyker.numpy import linalg, sqrt


def numbers_in_a_list(a):
    history = []
    for step in range(5):
        a = a * 0.5
        history.append((step, a.sum()))
    return history, len(history), history[-1][1]


def arrays_in_a_list(a):
    frames = [a]
    while len(frames) < 4:
        frames.append(frames[-1] + 1)
    frames[0][0] = 9
    return np.array(frames), frames


def comprehensions(a):
    powers = [a**k for k in range(3)]
    return sum(powers), np.array([x for x in a if x > 0.5]), max(p.sum() for p in powers)


def ints_in_a_list(a):
    places = []
    for i in range(len(a)):
        if a[i] > 0.5:
            places.append(i)
    return a[np.array(places)], places


def lists_in_a_list(a):
    grid = [[i * j for j in range(3)] for i in range(len(a))]
    grid[1][2] = 7
    table = np.array(grid)
    del grid
    return table


def nested_helpers(a):
    def scaled(x, by=2):
        return x * by + a[0]

    return scaled(scaled(a), by=3), (lambda x: x - 1)(a)


def by_other_names(a):
    return np.abs(rfft(a))


@cases(
    numbers_in_a_list,
    arrays_in_a_list,
    comprehensions,
    ints_in_a_list,
    lists_in_a_list,
    nested_helpers,
    by_other_names,
)
def test_values_are_pythons(function):
    assert_like_python(function, np.linspace(0, 1, 12))


class Fluid:
    def __init__(self):
        self.u, self.previous = rng.random(40), np.zeros(40)
        self.time, self.dt = 0.0, 0.1

    @property
    def energy(self):
        return np.sum(self.u**2)

    def laplacian(self):
        return np.roll(self.u, 1) + np.roll(self.u, -1) - 2 * self.u

    def advance(self, steps):
        for _ in range(steps):
            self.u, self.previous = self.u + self.dt * self.laplacian(), self.u
            self.time += self.dt
        self.last_energy = self.energy

    fast = pk.jit(advance)


@dataclasses.dataclass
class Particles:
    x: np.ndarray
    steps: int = 0


class Span(NamedTuple):
    low: float
    values: np.ndarray


def test_methods_read_and_set_attributes():
    assert_like_python(Fluid.advance, Fluid(), 3)
    fluid = Fluid()
    first = fluid.u
    fluid.fast(1)
    assert fluid.previous is first
    for _ in range(3):
        fluid.fast(2)
    assert fluid.time == pytest.approx(0.7)


def test_dataclasses_and_named_tuples_come_and_go():
    def move(particles, span):
        particles.x = particles.x + span.low
        particles.steps += 1
        return Span(span.low, span.values * 2), Particles(particles.x * 2, 5)

    assert_like_python(move, Particles(rng.random(5)), Span(0.5, rng.random(3)))


class Spring:
    def __init__(self):
        self.stiffness, self.order = 3.0, [2, 0, 1]

    def __call__(self, x):
        return -self.stiffness * x[self.order]


def test_dicts_lists_and_callable_objects_from_outside():
    def step(state, force, weights):
        global SCALE
        for k in range(len(weights)):
            state["x"] = state["x"] + weights[k] * force(state["x"]) * SCALE
            state["steps"] += 1
        state["sorted"] = sorted(weights)[0]

    assert_like_python(step, {"x": rng.random(3), "steps": 0}, Spring(), [0.2, 0.1])
    first = pk.jit(lambda items: items[0] + len(items))
    assert [first([1, 2]), first([5, 2]), first([5, 2, 3]), first([0.5])] == [3, 7, 8, 1.5]


def test_float_errors_may_be_silenced():
    def ratio(a):
        with np.errstate(divide="ignore", invalid="ignore"):
            return a / a, np.cumsum(1 / a - 1 / a[::-1])

    assert_like_python(ratio, np.array([0.0, 2, 0]))


def test_it_calls_kernels_tasks_and_other_compiled_functions():
    inner = pk.jit(lambda a: a + 1)

    @pk.offload
    def double(a):
        for i in pk.prange(len(a)):
            a[i] *= 2

    @pk.task
    def first(a):
        return a[0]

    @pk.jit
    def outer(a):
        b = inner(a)
        add(a, b, b)
        double(b)
        return b, first(b)

    b, head = outer(np.arange(4.0))
    assert (b.tolist(), head) == ([2, 6, 10, 14], 2)


def test_a_kernel_sees_what_the_function_has_set_or_is_refused():
    particles, shared = Particles(np.zeros(3)), np.zeros(3)

    @pk.kernel
    @pk.bind("global_work_size", "3")
    def gather(out):
        i = pk.clrt.get_global_id(0)
        out[i] = particles.steps + shared[i]

    @pk.jit
    def count(out):
        particles.steps = 4
        gather(out)

    @pk.jit
    def change(out):
        shared[:] = 1
        gather(out)

    out = np.zeros(3)
    count(out)
    assert out.tolist() == [4, 4, 4]
    with pytest.raises(ValueError, match="'shared' from outside"):
        change(out)


def test_print_comes_in_order(capsys):
    def talk(a):
        for step in range(2):
            a += 1
            print(f"step {step}: {a.sum():.2f}", a, sep=" | ")
            print("%d and %.1f" % (step, a[0]), "%s" % a, "{} {:g}".format(a, a[1]))  # noqa: UP031, UP032

    talk(np.zeros(2))
    want = capsys.readouterr().out
    pk.jit(talk)(np.zeros(2))
    assert capsys.readouterr().out == want


def test_numpy_may_be_pyker_numpy():
    @pk.jit
    def lengths(n):
        return sqrt(xp.arange(n)) * xp.pi + linalg.norm(xp.ones(4))

    assert isinstance(lengths(3), pk.ndarray)
    np.testing.assert_allclose(lengths(3).get(), np.sqrt(np.arange(3)) * np.pi + 2)

    @pk.task
    def sine(x):
        return xp.sin(xp.float64(x)) + sqrt(4.0)

    assert sine(0) == 2


def test_a_changed_global_is_seen(monkeypatch):
    scaled = pk.jit(lambda a: a * SCALE)
    for scale in 2, 3, 0.5, np.arange(2.0):
        monkeypatch.setitem(globals(), "SCALE", scale)
        np.testing.assert_array_equal(scaled(np.ones(2)), np.ones(2) * scale)


SCALE = 1


def test_it_is_pickled_by_value():
    loaded = pickle.loads(pickle.dumps(pk.jit(fastmath=True)(lambda a: (a * 2).sum())))
    assert loaded(np.ones(3)) == 6


def test_the_host_runs_it_as_python():
    with pk.use("host"):
        assert pk.jit(lambda a: {"sum": a.sum()})(np.ones(3)) == {"sum": 3}


def test_a_list_keeps_the_type_of_each_number():
    def churn(a, counts):
        items = [0] * len(a)
        for i in range(len(a)):
            items[i - 3] = a[i] if i % 2 else counts[i]
            items.append(i / 2 if i % 3 else i)
            items.append(np.float32(items[i]))
        return items.pop(), items.pop(), items[-len(items)], items

    assert_like_python(churn, rng.random(9), np.arange(9))
