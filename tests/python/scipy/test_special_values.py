"""The values of pyker.scipy.special, against SciPy's, and against exact ones where SciPy loses digits."""

import contextlib
import math

import numpy as np
import pyker as pk
import pytest
import scipy.special as theirs
from pyker.scipy import special

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

EDGES = np.array([0, -0.0, np.inf, -np.inf, np.nan, 1, -1, 2, -2, 3, -3, 0.5, -0.5, 1.5, -1.5, 2.5])
COUNT = 3000


def spread(rng, low, high):
    return 10 ** rng.uniform(low, high, COUNT)


def line():
    rng = np.random.default_rng(0)
    wide, near = spread(rng, -300, 9), spread(rng, -17, 4)
    even = [rng.uniform(-size, size, COUNT) for size in (1, 10, 40, 800)]
    return np.concatenate([EDGES, wide, -wide, near, -near, 1 - near, *even, np.arange(-200, 200, 0.5)])


def with_edges(*columns):
    grid = np.meshgrid(*[EDGES] * len(columns))
    return [np.concatenate([edges.ravel(), *column]) for edges, column in zip(grid, columns, strict=True)]


# PoCL takes long to build these, and they share nearly all their code with others.
NATIVE_ONLY = {"yv", "yn", "iv", "spherical_jn", "gammainc", "betaln", "rgamma", "erfinv", "erfcinv"}
NATIVE_ONLY |= {"j1", "y0", "i1", "i0e", "k1", "k0e"}


def computed(name, arguments):
    with pk.use("native") if name in NATIVE_ONLY else contextlib.nullcontext():
        return getattr(special, name)(*arguments)


def check(name, arguments, tolerance, floor=0.0, ours=None, signed_zeros=True):
    """The error is measured against the value, or against `floor` where that is larger."""
    ours = computed(name, arguments) if ours is None else ours
    expected = getattr(theirs, name)(*arguments)
    assert ours.dtype == expected.dtype
    tiny = 1e-285 if ours.dtype == np.float64 else 1e-37  # SciPy rounds some tails to zero early.
    scale = np.maximum(abs(expected), np.nan_to_num(floor, posinf=0))
    is_right = np.where(
        np.isfinite(expected),
        abs(ours - expected) <= tolerance * scale + tiny,
        (ours == expected) | (np.isnan(ours) & np.isnan(expected)) | (ours * np.sign(expected) > 1e302),
    )
    if signed_zeros:
        is_right &= (ours != 0) | (expected != 0) | (np.signbit(ours) == np.signbit(expected))
    wrong = np.flatnonzero(~is_right)[:5]
    assert is_right.all(), (name, [each[wrong] for each in arguments], ours[wrong], expected[wrong])


# The looser ones allow for SciPy's error in exp(-x * x).
RELATIVE = {
    **dict.fromkeys(["erf", "erfinv", "erfcinv", "ndtri", "gamma", "rgamma", "gammasgn"], 5e-15),
    **dict.fromkeys(["i0", "i1", "i0e", "i1e", "k0", "k1", "k0e", "k1e"], 5e-15),
    **dict.fromkeys(["expit", "log_expit", "logit"], 2e-15),
    **dict.fromkeys(["erfc", "erfcx", "ndtr", "log_ndtr"], 5e-13),
}


@pytest.mark.parametrize("name", RELATIVE)
def test_relative_error(name):
    check(name, [line()], RELATIVE[name])


def test_gammaln():
    check("gammaln", [line()], 1e-14, floor=1)


def test_digamma():
    """SciPy rounds the angle of its reflection, which tells beside a pole."""
    x = line()
    check("digamma", [x], 1e-14, floor=np.where(x < -0.5, (x - np.rint(x)) ** -2, 0.1))


@pytest.mark.parametrize("name", ["j0", "j1", "y0", "y1"])
def test_waves(name):
    """SciPy rounds the phase."""
    x = line()
    check(name, [x], 3e-15, floor=np.where(abs(x) > 0.5, np.sqrt(abs(x)), 0))


@pk.vectorize
def in_single_precision(x):
    first = special.erf(x), special.erfc(x), special.erfcx(x), special.ndtr(x), special.log_ndtr(x)
    second = special.erfinv(x), special.erfcinv(x), special.ndtri(x)
    return (*first, *second, special.expit(x), special.log_expit(x), special.logit(x))


def test_float32_keeps_its_relative_accuracy():
    x = line().astype(np.float32)
    names = "erf erfc erfcx ndtr log_ndtr erfinv erfcinv ndtri expit log_expit logit"
    for name, ours in zip(names.split(), in_single_precision(x), strict=True):
        check(name, [x], 2.5e-6, ours=ours)


@pytest.mark.parametrize("name", ["xlogy", "xlog1py"])
def test_products_with_logarithms(name):
    x = line()
    check(name, with_edges([x[::-1]], [x]), 2e-15)


@pytest.mark.parametrize("name", ["gammainc", "gammaincc"])
def test_incomplete_gamma(name):
    rng = np.random.default_rng(1)
    near = spread(rng, -1, 3.3)
    a = spread(rng, -3, 3), spread(rng, -30, 30), near
    x = spread(rng, -3, 3), spread(rng, -30, 30), near * rng.uniform(0.4, 1.8, COUNT)
    check(name, with_edges(a, x), 2e-11)


def test_beta_and_its_logarithm():
    rng = np.random.default_rng(2)
    a, b = ([spread(rng, -3, 3), rng.uniform(-30, 30, COUNT), spread(rng, -200, 0)] for _ in range(2))
    check("beta", with_edges(a, b), 2e-11, signed_zeros=False)
    check("betaln", with_edges(a, b), 1e-11, floor=1)


def test_incomplete_beta():
    rng = np.random.default_rng(3)
    a, b = ([spread(rng, -2, 2), spread(rng, -20, 2), spread(rng, -1, 6)] for _ in range(2))
    mean = a[2] / (a[2] + b[2])
    about_mean = mean + np.sqrt(mean * (1 - mean) / (a[2] + b[2] + 1)) * rng.normal(0, 3, COUNT)
    x = rng.random(COUNT), rng.random(COUNT) ** 8, np.clip(about_mean, 0, 1)
    check("betainc", with_edges(a, b, x), 1e-10)


@pytest.fixture
def on_native():
    """Short arrays would need other kernels built."""
    with pk.use("native"):
        yield


@pytest.mark.usefixtures("on_native")
@pytest.mark.parametrize("size", [1e3, 9e7, 2e8, 1e13])
def test_large_parameters_keep_their_recurrences(size):
    """A step of 1 in `a` takes away one term of the density."""
    z = np.array([-6, -2, -0.05, 0, 0.3, 1])
    x = np.rint(size + z * size**0.5)
    term = np.exp(size * np.log1p((x - size) / size) - (x - size)) / math.sqrt(2 * math.pi * size)
    a = np.full_like(x, size)
    step = special.gammainc(a, x) - special.gammainc(a + 1, x)
    np.testing.assert_allclose(step, term * math.exp(-1 / (12 * size)), rtol=1e-7)

    # With equal parameters, it is a Student's t, which tends to the normal distribution.
    offset = np.rint(z / math.sqrt(8 * size) * 2.0**50) / 2.0**50
    t = 2 * offset * np.sqrt(2 * size / (1 - 4 * offset**2))
    normal = theirs.ndtr(t) - (t**3 + t) / (8 * size) * np.exp(-t * t / 2) / math.sqrt(2 * math.pi)
    np.testing.assert_allclose(special.betainc(a, a, 0.5 + offset), normal, rtol=2e4 / size**2 + 1e-12)


@pytest.mark.usefixtures("on_native")
def test_incomplete_beta_of_huge_and_unequal_parameters():
    a, b = np.full(7, 2e8), np.full(7, 9e9)
    x = a / (a + b) + np.array([-5, -1, -0.11, -0.05, 0, 0.09, 2]) * np.sqrt(a * b / (a + b) ** 3)
    check("betainc", [a, b, x], 1e-9)


@pytest.mark.usefixtures("on_native")
def test_incomplete_beta_where_its_methods_meet():
    """With a huge b it is the incomplete gamma function."""
    a, b = np.array([1e-20, 0.3, 1, 2, 7, 30]), np.full(6, 2.0**70)
    np.testing.assert_allclose(special.betainc(a, b, (a + 1) / b), theirs.gammainc(a, a + 1), rtol=1e-12)


def orders_and_arguments(is_whole):
    rng = np.random.default_rng(4)
    large = spread(rng, 1, 3.3)
    v = rng.uniform(-60, 60, COUNT), rng.integers(-60, 60, COUNT), spread(rng, -3, 3), large
    x = rng.uniform(0, 100, COUNT), rng.uniform(-20, 100, COUNT), spread(rng, -8, 4)
    v, x = with_edges(v, (*x, large * rng.uniform(0.5, 1.5, COUNT)))
    kept = np.isfinite(v) if is_whole else ~np.isinf(v)
    return (np.trunc(v) if is_whole else v)[kept], x[kept]


@pytest.mark.parametrize("name", ["jv", "yv", "yn", "spherical_jn"])
def test_waves_of_any_order(name):
    v, x = orders_and_arguments(name in ("yn", "spherical_jn"))
    envelope = np.where(abs(x) > abs(v), abs(x) ** (-1 if name == "spherical_jn" else -0.5), 0)
    check(name, [v, x], 2e-11, floor=envelope, signed_zeros=False)


@pytest.mark.parametrize("name", ["iv", "kv"])
def test_modified_bessel_functions_of_any_order(name):
    check(name, orders_and_arguments(False), 1e-11)


@pytest.mark.usefixtures("on_native")
def test_values_that_scipy_has_less_exactly():
    """The references are from 50-digit arithmetic."""
    assert special.gamma(np.arange(1.0, 24)).tolist() == [math.factorial(n) for n in range(23)]
    cases = [
        (special.j0, [1.467491768357911e133], 1.4636870911685219e-67),
        (special.y1, [1.3182582843834832e250], -4.909303377283492e-126),
        (special.beta, [908946.2224737451, 0.015108930576775112], 53.337487397045344),
        (special.betaln, [0.12644945299629656, 300793.933725319], 0.41227173666233985),
    ]
    for function, arguments, expected in cases:
        assert function(*(np.full(2, each) for each in arguments)) == pytest.approx(
            expected, rel=2e-14, abs=0
        )
