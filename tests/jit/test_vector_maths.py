"""A driver's maths on vectors must agree with its maths on scalars, whatever the other lanes hold."""

import numpy as np
import pyker as pk
import pytest
from helpers import output_of

UNARY = """acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs floor log
log10 log1p log2 rint round rsqrt sin sinh sqrt tan tanh tgamma trunc"""
BINARY = "atan2 copysign fmax fmin fmod hypot pow remainder"
CALLS = [f"{name}(x[i])" for name in UNARY.split()] + [f"{name}(x[i], y[i])" for name in BINARY.split()]
CODE = """
import sys, numpy as np
from pyker import bind, clrt, kernel

@kernel
@bind("global_work_size", "x.size")
def each(x, y, out):
    i = clrt.get_global_id(0)
{}

x, y = np.load("operands.npy")
out = np.zeros(({}, x.size), x.dtype)
each(x, y, out)
np.save(sys.argv[1], out)
print("vector lanes" in each.explain(x, y, out))
""".format("\n".join(f"    out[{row}, i] = clrt.{call}" for row, call in enumerate(CALLS)), len(CALLS))


def mixed_numbers(dtype, count):
    random, limits = np.random.default_rng(0), np.finfo(dtype)
    edges = [0, 1, 2, limits.max, limits.tiny, limits.smallest_subnormal, np.inf, np.nan, 2.0**63]
    kinds = (
        random.uniform(0, 1, count),
        random.integers(0, 200, count),
        10 ** random.uniform(-6, 6, count),
        2 ** random.uniform(limits.minexp - 20, limits.maxexp - 1, count),
        random.choice(edges, count),
    )
    return (np.choose(random.integers(0, 5, count), kinds) * random.choice([1, 1, -1], count)).astype(dtype)


def test_the_native_device_overflows_no_earlier_than_numpy():
    largest = np.full(8192, np.finfo(float).max)
    x = np.log(largest) - np.linspace(1e-12, 1e-5, largest.size)
    for function, *operands in (np.exp, x), (np.expm1, x), (np.power, largest, np.ones(largest.size)):
        with pk.use("native"):
            got = function(*map(pk.asarray, operands)).get()
        np.testing.assert_array_max_ulp(got, function(*operands), 4)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_lanes_agree_with_scalars(tmp_path, dtype):
    np.save(tmp_path / "operands.npy", mixed_numbers(dtype, 2**15).reshape(2, -1))
    assert output_of(tmp_path, "lanes", code=CODE, PYKER_LANES="always", PYKER_TUNE="cpu") == "True"
    assert output_of(tmp_path, "alone", code=CODE, PYKER_LANES="never", PYKER_TUNE="cpu") == "False"
    results = (np.load(tmp_path / f"{name}.npy") for name in ("lanes", "alone"))
    tolerances = 4 * np.finfo(dtype).eps, 4 * np.finfo(dtype).smallest_subnormal
    for call, in_lanes, alone in zip(CALLS, *results, strict=True):
        np.testing.assert_allclose(in_lanes, alone, *tolerances, err_msg=call)
