"""Instances that methods and helpers change, and those that stand on the right of NumPy's values."""

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyker as pk
import pytest
from like_python_tasks import like_python, refused


@dataclass
class Rng:
    state: int

    def next(self):
        self.state = self.state * 16807 % 2147483647
        return self.state

    def uniform(self):
        return self.next() / 2147483647

    def below(self, limit):
        while True:
            if (x := self.uniform()) < limit:
                return x

    def peek(self):
        return self.state

    def __call__(self):
        return self.next()


@dataclass
class Walker:
    rng: Rng
    trail: np.ndarray

    def step(self):
        self.trail = self.trail + noisy(1.0, self.rng)
        return self.trail[0]

    def reseed(self):
        self.rng = Rng(5)
        return 1.0

    def adopt(self, rng):
        self.rng = rng


def noisy(mean, rng):
    return mean + rng.uniform() - rng.uniform()


def exchange(first, second):
    first.state, second.state = second.next(), first.next()


def itself(rng):
    return rng


def rebinds(rng):
    rng.next()
    rng = Rng(1)


@like_python(3, 12345)
def test_methods_and_helpers_pass_a_change_on(seed):
    r, q = Rng(seed), Rng(7)
    x = r.state + noisy(r.uniform(), r) + r.below(0.3) + r.state
    while r.peek() % 3:
        x += noisy(rng=r, mean=x) + (lambda g: g.next())(q)
    exchange(r, q)
    return x, r.uniform() < 0.5 and noisy(0, q), Rng.uniform(q), Rng(2).uniform(), r, q


@like_python(1, 2, 3, 12345)
def test_the_test_of_a_loop_changes_one(seed):
    r, count = Rng(seed), 0
    while r.uniform() < 0.8 and count < 9:
        count += 1
        if r.uniform() < 0.3:
            continue
        if r.uniform() < 0.1:
            break
    while noisy(0, r) > 1e9:
        count = -1
    return count, r


@like_python(0, 3)
def test_a_field_is_changed_through_helpers(n):
    walker = Walker(Rng(n + 1), np.zeros(2))
    other = itself(Rng(4))
    for _ in range(n):
        walker.step()
        exchange(other, walker.rng)
    return walker, other


@like_python(0, 3)
def test_a_loop_keeps_the_fields_that_it_read(n):
    r, total = Rng(1), 0
    for _ in range(n):
        r.state += 1
    for _ in range(r.state):
        total += r.next() % 10
    for k, _ in enumerate(range(3), r.state):
        total += k + r.next()
    return total


@like_python(Rng(3))
def test_a_copy_of_an_argument_can_change(given):
    rng = dataclasses.replace(given)
    return rng.uniform(), rng, given


def second_name(n):
    r = Rng(n)
    q = itself(r)
    return r.uniform(), q


def returned(n):
    r = Rng(n)
    q = itself(r)
    return q.uniform(), r


def twice(n):
    r = Rng(n)
    exchange(r, r)


def adopted(n):
    walker, r = Walker(Rng(1), np.zeros(2)), Rng(n)
    walker.adopt(r)
    return r.next(), walker


def repeated(n):
    r, q = (Rng(n),) * 2
    return r.next(), q


def captured(n):
    r = Rng(n)
    return sum(r.uniform() for _ in range(n))


def rebound(n):
    r = Rng(n)
    rebinds(r)
    return r


def called(n):
    r = Rng(n)
    return r(), r


def replaced(n):
    walker = Walker(Rng(n), np.zeros(2))
    return noisy(rng=walker.rng, mean=walker.reseed())


def outside(n, r=Rng(1)):  # noqa: B008
    return r.uniform()


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        *((function, "a second name") for function in (second_name, returned, twice, adopted, repeated)),
        (captured, "a generator expression"),
        (rebound, "a parameter that is assigned to"),
        (called, "a special method"),
        (replaced, "may replace the instance"),
        (outside, "from outside the kernel"),
    ],
)
def test_a_refusal_gives_its_cause(function, cause):
    with pytest.raises(pk.CompileError, match=cause):
        pk.task(function).source(3)


@dataclass
class Scale:
    by: float

    def __rmul__(self, k):
        return k * self.by

    __rmatmul__ = __gt__ = __rmul__


class Pair(NamedTuple):
    x: float
    y: float

    def __rmul__(self, k):
        return Pair(k * self.x, k * self.y)


class Deferring(Pair):
    __array_ufunc__ = None


class LeftOnly(NamedTuple):
    x: float

    def __mul__(self, k):
        return LeftOnly(k * self.x)


@pytest.mark.slow
@like_python(np.float32([1]), np.uint8([200]), np.complex64([1j]))
def test_numpy_hands_an_instance_a_python_number(a):
    either = a[0] if len(a) else 2
    return (
        a[0] * Scale(1 + 1e-9),
        either * Scale(2),
        a[0] @ Scale(2),
        a[0] * Deferring(1, 2),
        a * Deferring(1, 2),
    )


@refused("NumPy would make an array of a Pair", np.ones(2))
def test_a_numpy_number_before_a_named_tuple(a):
    return a[0] * Pair(1.0, 2.0)


@refused("NumPy would make an array of a LeftOnly", np.int64(2))
def test_a_numpy_integer_does_not_repeat_a_tuple_that_multiplies(n):
    return np.int64(2) * LeftOnly(1.0)


@refused("__array_ufunc__ = None", np.ones(2))
def test_an_array_before_an_instance(a):
    return a < Scale(2.0)
