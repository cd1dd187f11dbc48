"""The prelude's functions of real numbers and of iterables, on the device."""

import numpy as np
import pytest
from prelude_cases import Case, Group, assert_group_is_like_python, cases, column, combinations, edges

random = np.random.default_rng(1)

EXACT_ON_ONE = (
    "square conjugate real imag logical_not signbit frexp modf spacing isposinf isneginf nan_to_num"
)
EXACT_ON_ONE += " degrees rad2deg radians deg2rad round around"
EXACT_ON_TWO = "fmod divmod heaviside logical_and logical_or logical_xor isclose allclose"

# Before NumPy 2.5, np.where itself wraps a Python int that does not fit.
CHECKED_WHERE = "np.where(x > 1, np.result_type(x, y).type(x), np.result_type(x, y).type(y))[()]"


def ufuncs(first, second):
    kind = np.dtype(first).kind
    found = cases("np.{}(x)", EXACT_ON_ONE) + cases("np.{}(x, y)", EXACT_ON_TWO)
    found += cases("np.{}(x, y)", "logaddexp logaddexp2", 8, scale="1")
    found += [Case("np.reciprocal(x)", when="x != 0" if kind != "f" else "True"), Case("np.angle(x)", 8)]
    found += [Case("np.sinc(x)", 8, scale="1"), Case("np.where(x > 1, x, y)", like=CHECKED_WHERE)]
    found += [Case("np.float_power(x, y)", 16, when="x >= 0 or y != 0.5")]
    found += [Case("np.clip(x, y, 100)", 0.1), Case("np.clip(x, max=y)", 0.1)]
    if kind != "b":
        found += [Case("np.sign(x)"), Case("np.clip(x, -300, 300)")]
    if np.result_type(first(1), second(1)).kind in "iu":
        found += [*cases("np.{}(x, y)", "gcd lcm"), Case("np.bitwise_count(x)")]
    if kind == "f":
        found += [Case("np.nan_to_num(x, nan=1, posinf=2, neginf=-3.5)"), Case("np.angle(x, deg=True)", 8)]
        found += [Case("np.isclose(x, y, 0.5, 0.1, equal_nan=True)")]
    return Group(combinations(first, second), found)


def scaling(type_):
    values = [*edges(type_), 0.125, 1234.5678, -0.0015, 2.675]
    exponents = [-(2**40), -1100, -150, -25, -3, -1, 0, 1, 2, 7, 20, 25, 140, 1100, 2**40]
    rounding = cases("{}(x, y)", "round np.round", when="abs(y) < 2000")
    return Group(combinations((type_, values), (int, exponents)), [Case("np.ldexp(x, y)"), *rounding])


def decimal_rounding():
    digits = random.integers(-40, 60, 3000)
    digits[:300] = random.integers(-310, 326, 300)
    # Many of these lie next to a tie.
    values = [float(f"{random.integers(10 ** random.integers(17))}5e{-d - 1}") for d in digits]
    ends = combinations(float, (int, [-400, -308, -1, 0, 1, 17, 323, 324]))
    columns = [column(float, [*values, *ends[0][1]]), column(int, [*digits, *ends[1][1]])]
    return Group(columns, [Case("round(x, y)"), Case("round(-x, ndigits=y)"), Case("round(x, 2)")])


def of_math(type_):
    return Group(
        combinations(type_, type_),
        [
            *cases("math.{}(x)", "frexp modf ulp"),
            Case("math.dist((x, y), (y, y))", 4),
            Case("math.dist((x, y), (-y, x))", 4),
            Case("math.isclose(x, y)"),
            Case("math.isclose(x, y, rel_tol=0.5, abs_tol=0.25)"),
            Case("math.isclose(x, 1, rel_tol=y)", when="abs(x) < 1e7 and y < 1e18"),
        ],
    )


def exact_sums():
    values = random.normal(size=(400, 6)) * 2.0 ** random.integers(-1074, 1000, (400, 1))
    values *= 2.0 ** -random.choice([0, 0, 1, 30, 53, 54, 106, 200], (400, 6))
    values[::2, 5] = -values[::2, 0]
    ties = [[1, 2.0**-53, tail, 0, 0, 0] for tail in (0, 2.0**-70, 2.0**-900, -(2.0**-900))]
    special = [
        [np.inf, 1, 0, 0, 0, 0],
        [np.nan, 1, 0, 0, 0, 0],
        [1e308, -1e308, 1e308, 5e-324, 0, 0],
        [0] * 6,
    ]
    return Group(
        [column(np.float64, [*values, *ties, *special])],
        [Case("math.fsum(x)"), Case("math.fsum(-v for v in x)")],
    )


def iterables(dtype):
    values = random.choice(edges(dtype), (60, 5))
    texts = ["sum(x)", "sum(x, start=x[0])", "sum(v * v for v in x)", "sum((x[0], x[1]))", "math.prod(x)"]
    texts += ["any(x[:y])", "all(x[:y])", "any(v > 2 for v in x)", "all((x[0], y))", "sum(v > 1 for v in x)"]
    texts += [
        "min(x[:y])",
        "max(x[:y])",
        "max(x[:y], default=x[4])",
        "min(x, key=abs)",
        "math.prod(x, start=2)",
    ]
    texts += ["max(x[0], x[1], x[2], key=lambda v: v % 3)", "min(range(5), key=lambda k: x[k])"]
    found = [Case(text) for text in texts]
    found += [Case("max((v, k) for k, v in enumerate(x))", when="not np.isnan(x).any()")]
    found += [Case("math.sumprod(x, x[::-1])", like="sum(a * b for a, b in zip(x, x[::-1]))")]
    return Group([column(dtype, values), column(int, np.arange(60) % 6)], found)


SMALL = (int, [-1, 0, 1, 2, 5, 20, 21, 33, 66, 67, 1000])
LARGE = (int, [-(2**63), -(2**61) + 1, -7, -1, 0, 1, 2, 12, 65537, 2**32, 2**32 + 15, 2**63 - 25])
PAIRS = [(np.float32, np.float32), (float, float), (np.float16, np.uint8), (np.int8, np.int8)]
PAIRS += [(np.uint64, np.uint64), (int, np.int16), (np.bool_, np.bool_)]

GROUPS = {
    **{f"ufuncs-{a.__name__}-{b.__name__}": ufuncs(a, b) for a, b in PAIRS},
    **{f"scaling-{type_.__name__}": scaling(type_) for type_ in (np.float16, np.float32, np.float64)},
    **{f"math-{type_.__name__}": of_math(type_) for type_ in (np.float32, np.float64)},
    **{f"iterables-{type_.__name__}": iterables(type_) for type_ in (np.uint8, np.float32)},
    "decimal-rounding": decimal_rounding(),
    "integer-rounding": Group(
        combinations(
            (int, [*LARGE[1], 5, 15, 25, -25, 250, 251, 5 * 10**18]), (int, [-20, -19, -18, -2, -1, 0, 3])
        ),
        [Case("round(x, y)"), Case("round(np.int32(x % 1000), y)")],
    ),
    "exact-sums": exact_sums(),
    "counting": Group(
        combinations(SMALL, SMALL),
        [
            *map(Case, ["math.factorial(x)", "math.perm(x)", "math.perm(x, y)", "math.comb(x, y)"]),
            *map(
                Case, ["math.gcd()", "math.gcd(x)", "math.gcd(x, y, 30)", "math.lcm(x)", "math.lcm(x, y, -6)"]
            ),
            Case("pow(x, exp=2)"),
        ],
    ),
    "modular-powers": Group(combinations(LARGE, LARGE, LARGE), [Case("pow(x, y, z)")]),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", GROUPS)
def test_like_python(name):
    assert_group_is_like_python(GROUPS[name])
