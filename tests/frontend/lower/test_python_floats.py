"""A Python float is a double: from `math`, beside a float32, and where paths meet."""

import cmath
import math

import numpy as np
import pyker as pk
import pytest
from like_python import assert_like_python
from like_python_tasks import like_python
from pyker import bind, clrt, kernel

INF, NAN = math.inf, math.nan


@kernel
@bind("global_work_size", "out.size")
def apply(function, a, out):
    i = clrt.get_global_id(0)
    out[i] = function(a[i])


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except (ValueError, ArithmeticError) as error:
        return type(error)


def assert_same_outcome(got, expected, arguments):
    if isinstance(expected, type) or isinstance(got, type):
        assert got is expected, arguments
    else:
        assert got == pytest.approx(expected, rel=1e-12, nan_ok=True), arguments


ONE_ARGUMENT = "sqrt log log2 log10 log1p acos asin acosh atanh sin cos tan exp expm1 sinh cosh gamma lgamma"
LIMITS = [709.782712893384, 710.4758600739439, 171.6243769563027]
VALUES = [0.0, 1e-320, 0.5, 1.0, 1.5, 2.0, 1e308, INF, *LIMITS, *(x * (1 + 1e-15) for x in LIMITS)]


def test_math_raises_where_python_does():
    functions = tuple(getattr(math, name) for name in ONE_ARGUMENT.split())

    def call(number, x):
        for k, function in enumerate(functions):
            if k == number:
                return function(x)
        return 0.0

    task = pk.task(call)
    for number, function in enumerate(functions):
        for x in [NAN, *VALUES, *(-x for x in VALUES)]:
            expected = outcome(function, x)
            if function is math.lgamma and not isinstance(expected, type):
                assert not isinstance(outcome(task, number, x), type)
            else:
                assert_same_outcome(outcome(task, number, x), expected, (function, x))


def two_arguments(number, a):
    x, y = float(a[0]), float(a[1])
    match number:
        case 0:
            return math.pow(x, y)
        case 1:
            return math.fmod(x, y)
        case 2:
            return math.remainder(x, y)
        case 3:
            return math.log(x, y)
        case 4:
            return math.ldexp(x, 1000)
        case 5:
            return x**2
        case 6:
            return abs(x) ** y
        case 7:
            return abs(complex(x, y))
    return math.fsum((x, y))


def test_functions_of_two_floats_raise_where_python_does():
    values = [0.0, 0.5, 1.0, -2.0, 400.0, 1.5e308, INF, -INF, NAN]
    task = pk.task(two_arguments)
    for number in range(9):
        for pair in (np.array([x, y]) for x in values for y in values):
            assert_same_outcome(
                outcome(task, number, pair), outcome(two_arguments, number, pair), (number, pair)
            )


@pytest.mark.parametrize("name", ["exp", "log", "sin", "cosh", "tanh", "atan", "atanh"])
def test_cmath_raises_where_python_does(name):
    function = getattr(cmath, name)
    task = pk.task(lambda z: function(z))
    parts = [0.0, 1.0, 800.0, INF, -INF]
    for z in (complex(x, y) for x in parts for y in parts):
        got, expected = outcome(task, z), outcome(function, z)
        assert got is expected or not (isinstance(got, type) or isinstance(expected, type)), z


def test_fastmath_native_gives_nan_instead():
    assert math.isnan(pk.task(fastmath={"native"})(lambda x: math.sqrt(x))(-1.0))


def test_math_of_float32_has_a_doubles_range_and_precision():
    def both(x):
        e = math.exp(x)
        return e / (1 + e) + (1 - math.cos(x)) * 1e8

    a, out = np.float32([1e-4, 90, 100, 700]), np.zeros(4)
    apply(both, a, out)
    np.testing.assert_allclose(out, list(map(both, a)), rtol=1e-7)


@like_python(np.float32(2), np.float16(3), np.uint8(5))
def test_math_gives_python_numbers(x):
    return math.sqrt(x), math.fabs(x), math.frexp(x), math.modf(x), math.ulp(x), cmath.sqrt(x), np.sqrt(x)


def through_a_name(x):
    size = math.exp(-x)
    return x * size


SINGLE = {
    "root": lambda x: math.sqrt(x),
    "scaled": lambda x: x + 2 * math.sin(x),
    "product": lambda x: math.sin(x) * math.cos(x),
    "name": through_a_name,
    "clamp": lambda x: min(max(x, 0.0), 1.0) * 255,
    "whole_clamp": lambda x: min(max(x, 0), 1) * 255,
}


@pytest.mark.parametrize("name", SINGLE)
def test_no_double_is_used_where_float32_gives_the_same(name):
    a, out = np.float32([0, 0.25, 3, 50]), np.zeros(4, np.float32)
    assert "double" not in apply.source(SINGLE[name], a, out)
    apply(SINGLE[name], a, out)
    np.testing.assert_allclose(out, list(map(SINGLE[name], a)), rtol=1e-6)


@kernel
@bind("global_work_size", "len(out)")
def row_means(a, out):
    i = clrt.get_global_id(0)
    total, squares, count = 0.0, 0, 0
    for x in a[i]:
        squares += x * x
        if x > 0:
            total += x
            count += 1
    out[i] = (total / count if count else total) + squares * 2 + total * total


def test_a_sum_that_starts_as_a_python_number_stays_single():
    a = np.float32([[1, 2, 0.1], [-1, -2, -3]])
    assert "double" not in row_means.source(a, np.zeros(2, np.float32))
    assert_like_python(row_means, a, np.zeros(2, np.float32))
    assert_like_python(row_means, a[:, :0], np.zeros(2, np.float32))


@like_python((np.float32([]), 0.1), (np.float32([0.3, 7]), 0.1), (np.float32([2]), 1e100))
def test_a_python_float_keeps_its_value_until_a_float32_comes(a, start):
    total, least, count = start, 1e100, 0
    for x in a:
        total = total * 0.5 + x
        least = min(least, x)
        count += x
    return total, least, count, total + 1_700_000_050.0, count / 3, least > 1e99


@like_python(np.float32(-1), np.float32(0.5), np.float64(-1))
def test_a_branch_that_is_not_taken_rounds_nothing(x):
    wait = x if x > 0 else 0.0
    return 1_700_000_050.0 + wait, max(x, 0.1), max(x, 0) + 2**53 + 1, (x > 0 and x) or 16777217.0


@like_python(np.float64([]), np.float64([0]), np.float64([2]))
def test_an_empty_sum_is_pythons_zero(a):
    total = 0.0
    for x in a:
        total += x
    return 1 / total


@like_python(np.complex64([]), np.complex64([1j, 2]))
def test_a_python_number_beside_a_complex_one(a):
    z, total = 0.1j, 0
    for c in a:
        z = z * z + c
        total += c
    return z, total, total.real


@pytest.mark.parametrize(
    "function",
    [lambda x: math.sqrt(x * x + 1), lambda x: math.exp(-50 * (x - 1) ** 2), lambda x: math.exp(-x * x / 3)],
    ids=["root", "square", "product"],
)
def test_signs_spare_a_check(function):
    a, out = np.array([0, -0.5, 3, NAN]), np.zeros(4)
    assert "report_error" not in apply.source(function, a, out)
    apply(function, a, out)
    np.testing.assert_allclose(out, list(map(function, a)), rtol=1e-14)


def test_a_negative_zero_keeps_a_check():
    with pytest.raises(ValueError):
        apply(lambda x: math.sqrt(1 / np.sqrt(x)), np.array([-0.0, 1]), np.zeros(2))


def test_numpys_traps_are_not_ignored():
    @pk.offload
    def invert(a):
        for i in pk.prange(len(a)):
            a[i] = 1 / a[i]

    def reciprocal(x):
        return 1 / x

    calls = [invert, pk.vectorize(reciprocal), lambda a: apply(reciprocal, a, a)]
    with np.errstate(divide="raise"):
        for call in calls:
            with pytest.raises(pk.CompileError, match="divide='raise'"):
                call(np.zeros(2))
            with pk.use("host"), pytest.raises(FloatingPointError if call is invert else pk.CompileError):
                call(np.zeros(2))
        assert pk.task(fastmath={"native"})(reciprocal)(np.float64(0)) == INF
        assert pk.asarray([3.0, 1.0]).cumsum().get().tolist() == [3, 4]


def test_an_array_of_a_sum_has_the_type_that_the_sum_has_on_that_path():
    @kernel
    @bind("global_work_size", "len(out)")
    def gather(a, small, out):
        i = clrt.get_global_id(0)
        s = t = 0.0
        n = 0
        for k in range(i):
            s += a[k]
            t -= a[k]
            n += small[k]
        pair = np.array([s, t])
        pair += 0.1
        out[i, 0] = pair[0]
        out[i, 1] = (np.array([[s, a[0]], [t, a[1]]]) + 0.1)[1, 0]
        out[i, 2] = (np.full(2, s) + 0.1)[1]
        out[i, 3] = (np.array([n, n]) * 100)[0]

    assert_like_python(gather, np.float32([1.5, 1e8, 3]), np.int8([3, 4, 5]), np.zeros((4, 4)))
