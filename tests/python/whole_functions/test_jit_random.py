"""Random numbers under `pk.jit` are those of NumPy and Python, in the same order."""

import random
from random import gauss

import numpy as np
import pyker as pk
import pytest
from like_whole import assert_like_python, assert_raises_like_python, assert_same, lambdas


def test_arrays_from_a_generator_and_from_the_module():
    def noisy(a, generator):
        for _ in range(3):
            a += generator.normal(0, 0.1, a.shape) + generator.random()
        return generator.integers(0, 9, 4)

    assert_like_python(noisy, np.zeros(5), np.random.default_rng(3))

    def legacy(n):
        np.random.seed(4)
        return np.random.rand(n) - np.random.rand(n)

    assert_like_python(legacy, 5)


@pytest.mark.parametrize("bits", [np.random.PCG64, np.random.MT19937, np.random.Philox])
def test_single_numbers_from_a_generator(bits):
    def draw(generator, ends):
        drawn = []
        for low, high in ends:
            drawn.append((generator.integers(low, high), generator.integers(7), generator.random()))
            drawn.append((generator.uniform(low, high), generator.uniform(0.5), generator.uniform()))
            drawn.append((generator.normal(low, 2), generator.normal(), generator.standard_normal()))
            drawn.append((generator.exponential(0.5), generator.exponential(), generator.gamma(2.0)))
        return drawn, generator.random()

    ends = np.array([[0, 1], [-5, 100], [0, 2**32], [0, 2**32 + 1], [-(2**63), 2**63 - 1]] * 9)
    want = draw(np.random.Generator(bits(1)), ends)
    assert pk.jit(draw)(np.random.Generator(bits(1)), ends) == want


@pytest.mark.parametrize("source", [np.random, np.random.RandomState()], ids=["module", "instance"])
def test_single_numbers_from_the_legacy_stream(source):
    def draw(highs):
        drawn = []
        for high in highs:
            source.seed(high % 100)
            drawn.append((source.randint(high), source.randint(-high, high), source.randint(1.5, 9.5)))
            drawn.append((source.rand(), source.random(), source.uniform(high, 0), source.uniform(0, high)))
            drawn.append((source.randn(), source.random_sample(), source.normal(1, 2)))
        return drawn

    highs = np.array([1, 2, 64, 100, 2**31, 2**32, 2**40 + 1])
    assert pk.jit(draw)(highs) == draw(highs)


@lambdas(
    empty_range=lambda generator, a: generator.integers(int(a[0]), 3),
    negative_scale=lambda generator, a: generator.normal(0, -a[0]),
    endless_interval=lambda generator, a: generator.uniform(0, a[1]),
    negative_size=lambda generator, a: generator.random(-int(a[0])),
)
def test_bad_parameters_raise_and_draw_nothing(function):
    assert_raises_like_python(function, np.random.default_rng(0), np.array([3, np.inf]))


@lambdas(
    column=lambda generator, n: generator.random((n, 1)) + np.arange(n)[:, None],
    keyword=lambda generator, n: generator.normal(scale=2, size=(2, n)) * np.arange(n),
    parameters_give_the_shape=lambda generator, n: generator.normal(0, (n,)) + np.arange(n),
    no_size=lambda generator, n: generator.poisson(np.arange(n), None),
    none=lambda generator, n: generator.uniform(0, 1, n - 6).sum(),
)
def test_arrays_have_the_lengths_that_were_asked_for(function):
    assert_like_python(function, np.random.default_rng(0), 6)


def test_pythons_own_module():
    def walk(steps):
        random.seed(steps)
        place = 0.0
        for step in range(steps):
            place += random.choice([-1, 1]) * random.random() + gauss(0, 1)
            place -= random.randint(step, 2 * step) + random.randrange(step, steps)
        return place

    assert_like_python(walk, 20)


def test_compiling_draws_nothing():
    random.seed(0), np.random.seed(0)
    want = random.random() + np.random.rand()
    random.seed(0), np.random.seed(0)
    assert pk.jit(lambda: random.random() + np.random.rand())() == want


def test_a_kernel_is_told_of_its_own_streams():
    with pytest.raises(pk.CompileError, match=r"pk\.random\.stream"):
        pk.task(lambda: random.random())()


def shuffled(n):
    order, values = list(range(n)), np.arange(n) * 0.5
    random.shuffle(order)
    random.shuffle(values)
    return order, values


@lambdas(
    integers=lambda n: [random.randint(-k, 2**k) + random.randrange(k + 1) for k in range(n)],
    with_a_step=lambda n: random.randrange(0, n, 3),
    uniform=lambda n: [random.uniform(k, 2.5) for k in range(n)],
    sample=lambda n: (random.sample(range(n), 2), random.sample([0.5 * k for k in range(n)], n - 1)),
    choices=lambda n: (random.choices([-1, 1], k=n), random.choices(range(n), np.arange(n) + 1.0, k=3)),
    shuffle=shuffled,
    all_of_a_list=lambda n: any([random.random() < 2 for _ in range(n)]),
    lists_in_order=lambda n: np.dot([random.random() for _ in range(n)], [random.random() for _ in range(n)]),
)
def test_pythons_generator_gives_the_same_and_ends_the_same(function):
    random.seed(1)
    want = function(40), random.getstate()
    random.seed(1)
    assert_same((pk.jit(function)(40), random.getstate()), want, 1e-12)


def test_an_instance_of_pythons_generator():
    def draws(source):
        return [source.random() + source.randint(0, 5) for _ in range(3)]

    assert pk.jit(draws)(random.Random(0)) == draws(random.Random(0))


def test_a_generator_fills_an_array():
    assert_like_python(lambda generator, a: generator.random(out=a), np.random.default_rng(0), np.zeros(5))
