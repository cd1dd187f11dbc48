"""A Python int is exact or raises OverflowError, and hashes and generators do not raise."""

import math

import numpy as np
import pyker as pk
import pytest
from like_python_tasks import like_python
from pyker import bind, clrt, kernel

MASK64 = 2**64 - 1
EDGES = [
    0,
    1,
    -1,
    2,
    -3,
    63,
    64,
    2**21,
    2**31,
    3037000500,
    -3037000500,
    2**53 + 1,
    2**62,
    2**63 - 1,
    -(2**63),
]


@kernel
@bind("global_work_size", "out.size")
def apply(function, a, b, out):
    i = clrt.get_global_id(0)
    out[i] = function(int(a[i]), int(b[i]))


def on_device(function, pairs, dtype=np.int64):
    out = np.zeros(len(pairs), dtype)
    apply(function, *np.int64(pairs).T.copy(), out)
    return out.tolist()


def all_pairs(function):
    pairs = [(x, y) for x in EDGES for y in EDGES]
    return pairs, [function(x, y) for x, y in pairs]


OVERFLOWING = {
    "add": lambda x, y: x + y,
    "subtract": lambda x, y: x - y,
    "multiply": lambda x, y: x * y,
    "constants": lambda x, y: x * -5 if y > 0 else 7 - x,
    "negate": lambda x, y: -x if y > 0 else abs(x),
    "floor_divide": lambda x, y: x // (y or 1),
    "shift": lambda x, y: x << y % 70,
    "power": lambda x, y: x ** (y % 70),
    "constant_powers": lambda x, y: x**3 if y > 2 else x**7 if y > 0 else 3 ** (x % 70),
    "sum": lambda x, y: sum((x, y)) if x > y else math.prod((x, y)),
    "lcm": lambda x, y: math.lcm(x, y),
    "negative_mask": lambda x, y: x * 3 & y,
}


@pytest.mark.parametrize("name", OVERFLOWING)
def test_an_int_is_exact_if_it_fits_and_raises_if_not(name):
    function = OVERFLOWING[name]
    cases = list(zip(*all_pairs(function), strict=True))
    fitting = [(pair, value) for pair, value in cases if -(2**63) < value < 2**63]
    if name == "negative_mask":
        fitting = [((x, y), value) for (x, y), value in fitting if y >= 0 or abs(x) < 2**61]
    assert on_device(function, [pair for pair, _ in fitting]) == [value for _, value in fitting]
    too_large = [pair for pair, value in cases if not -(2**63) <= value < 2**63]
    assert too_large
    for pair in too_large:
        with pytest.raises(OverflowError, match="64 bits"):
            on_device(function, [pair])


def murmur(h, k):
    h ^= k
    h *= 0x85EBCA6B
    h &= 0xFFFFFFFF
    h ^= h >> 13
    h = h * 0xC2B2AE35 + k
    h %= 2**32
    return h


def splitmix(state, count):
    z = 0
    for _ in range(count % 3 + 1):
        state = (state * 6364136223846793005 + 0x9E3779B97F4A7C15) & MASK64
        z = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 & MASK64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        z ^= z >> 31
    return z - 2**64 if z >= 2**63 else z


def xorshift(x, y):
    x = x & MASK64 | 1
    x ^= x << 13
    x &= MASK64
    x = (x << 7 | x >> 57) & MASK64
    return x % (y % 1000 + 1)


def fnv(x, y):
    h = 0xCBF29CE484222325
    for shift in range(0, y % 64, 8):
        h = (h ^ x >> shift & 255) * 0x100000001B3 & MASK64
    return h >> 1


def fnv_bucket(x, y):
    h = 0xCBF29CE484222325
    for shift in 0, 8:
        for _ in range(y % 3):
            h = (h ^ x >> shift & 255) * 0x100000001B3 % (abs(y >> 1) + 1)
    return h % 1001


def scrambled(x):
    return x * 0x2545F4914F6CDD1D


EXACT = {
    "murmur": murmur,
    "splitmix": splitmix,
    "xorshift": xorshift,
    "fnv": fnv,
    "fnv_bucket": fnv_bucket,
    "rotate": lambda x, y: (x & 0xFFFFFFFF) * (2**32 + 1) >> y % 32 & 0xFFFFFFFF,
    "to_signed": lambda x, y: (x * y & MASK64) - 2**63,
    "helper": lambda x, y: scrambled(x + y) >> 40 & 0xFFFFFF,
    "mask_from_data": lambda x, y: x * x * x & (y & 2**63 - 1),
    "modulus": lambda x, y: (427419669081 * x + y) % 999999999989,
    "modulus_from_data": lambda x, y: (x * x - 3 * x) % (y or 2**61 - 1),
    "modulus_of_powers": lambda x, y: (x**5 + 7 ** (y % 200) - (x << 70)) % (2**63 - 25),
    "modulus_of_64_bits": lambda x, y: (x & MASK64) * (y & MASK64) % (2**64 - 59) // 2,
    "unused": lambda x, y: (x * y, 1)[1],
    "guarded": lambda x, y: x * y if -(2**31) < x < 2**31 and -(2**31) < y < 2**31 else 0,
}


@pytest.mark.parametrize("name", EXACT)
def test_masks_and_remainders_are_exact(name):
    pairs, expected = all_pairs(EXACT[name])
    assert on_device(EXACT[name], pairs) == expected


def test_remainders_of_random_products():
    def step(x, y):
        return x * (x ^ y) % (abs(y >> 1) + 1)

    random = np.random.default_rng(0)
    pairs = (random.integers(-(2**63), 2**63, (5000, 2)) >> random.integers(0, 40, (5000, 2))).tolist()
    assert on_device(step, pairs) == [step(*pair) for pair in pairs]


@like_python((12345, 2**48, 2**40 - 1), (2**62, 2**61 - 1, 255), (7, 1000, -1))
def test_a_modulus_and_a_mask_that_are_arguments(seed, modulus, mask):
    x = y = seed
    for _ in range(2 if mask < 0 else 9):
        x = (25214903917 * x + 11) % modulus
        y *= 1103515245
        y &= mask
    return x, y, (seed * seed + 1) % modulus


@like_python(5, -1, 2**63 - 1)
def test_an_int_of_64_unsigned_bits_is_an_int(x):
    word = x * 3 & MASK64
    return (
        word,
        isinstance(word, int),
        word / 2**64,
        word / 7,
        word > x,
        float(word),
        np.uint64(word),
        max(word, 9),
    )


def test_a_quotient_of_ints_is_rounded_once():
    def divide(x, y):
        return x / (y or 3)

    random = np.random.default_rng(1)
    pairs = (random.integers(-(2**63), 2**63, (3000, 2)) >> random.integers(0, 30, (3000, 2))).tolist()
    pairs += all_pairs(divide)[0]
    expected = [divide(*pair) for pair in pairs]
    assert on_device(divide, pairs, np.float64) == expected
    on_host = pk.task(divide)
    assert [on_host(*pair) for pair in pairs[::10]] == expected[::10]


def test_an_int_and_a_float_compare_by_their_values():
    def compare(x, y):
        return (x < float(y)) + 2 * (x == float(y)) + 4 * (float(y) <= x) + 8 * (float(x) > 2**53 + 1)

    pairs, expected = all_pairs(compare)
    assert on_device(compare, pairs) == expected


@like_python(np.int64(2**53 + 1), np.int64(-7))
def test_floor_of_a_numpy_integer_goes_by_way_of_a_float(x):
    return math.floor(x), math.ceil(x)


@like_python(2**31, 2**40)
def test_a_cast_sees_the_whole_int(x):
    return int(np.int64(x * x)) & 255


def test_the_test_of_a_while_loop_is_checked_each_time():
    @pk.task
    def steps(x):
        count = 0
        while x * x > 0 and count < 100:
            x += x
            count += 1
        return count

    with pytest.raises(OverflowError):
        steps(3)


def test_fastmath_lets_ints_wrap():
    assert pk.task(fastmath={"wrap"})(lambda x: x * x + 1)(2**32) == 1
    with pytest.raises(OverflowError):
        pk.task(fastmath={"contract"})(lambda x: x * x + 1)(2**32)


def test_guards_prove_ordinary_index_arithmetic():
    @kernel
    @bind("global_work_size", "n, n, n")
    def fill(n, out):
        i, j, k = clrt.get_global_id(0), clrt.get_global_id(1), clrt.get_global_id(2)
        out[(i * n + j) * n + k] = i**3 + j * j * k

    out = np.zeros(27, np.int64)
    assert "report_error" not in fill.source(3, out)
    fill(3, out)
    assert out.tolist() == [i**3 + j * j * k for i, j, k in np.ndindex(3, 3, 3)]


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: (x * x - 1) % 1000003,
        lambda x, y: (x * 25214903917 + ((y & 255) >> 35)) % (2**61 - 1),
        lambda x, y: (x * x - (y & 7)) & 0xFFFFFFFF,
    ],
)
def test_a_term_that_cannot_overflow_leaves_a_product_under_its_modulus(function):
    pairs = [(x, y) for x in EDGES for y in EDGES]
    assert on_device(function, pairs) == [function(x, y) for x, y in pairs]
