"""Python's `random`, in terms of its generator's two draws, so that the numbers are the same."""

import random

import numpy as np

from .._intrinsics import Number, Value, drawn_places, in_programs, refuse


@in_programs("random.uniform")
def python_uniform(a: Number, b: Number) -> Number:
    return a + (b - a) * random.random()


@in_programs("random.randrange")
def python_randrange(start: int, stop: int | None = None) -> int:
    low, high = (0, start) if stop is None else (start, stop)
    if type(low) is not int or type(high) is not int:
        refuse("this takes Python's ints")
    count = high - low
    if count <= 0:
        raise ValueError("empty range for randrange()")
    drawn = count
    while drawn >= count:
        drawn = random.getrandbits(count.bit_length())
    return low + drawn


@in_programs("random.randint")
def python_randint(a: int, b: int) -> int:
    return python_randrange(a, b + 1)


@in_programs("random.sample")
def python_sample(population: Value, k: int) -> list[Value]:
    if isinstance(population, np.ndarray):
        refuse("this takes a list, a tuple or a range")
    return [population[place] for place in drawn_places("sample", len(population), k)]


@in_programs("random.choices")
def python_choices(
    population: Value, weights: Value = None, *, cum_weights: Value = None, k: int = 1
) -> list[Value]:
    places = drawn_places("choices", len(population), k, weights=weights, cum_weights=cum_weights)
    return [population[place] for place in places]


@in_programs("random.shuffle")
def python_shuffle(x: Value) -> None:
    if isinstance(x, np.ndarray) and x.ndim != 1:
        refuse("this takes a list or a vector")
    before = x.copy()
    for place, old in enumerate(drawn_places("shuffle", len(x), 0)):
        x[place] = before[old]
