"""pk.random's Poisson, binomial, gamma, beta and lognormal numbers and its choices, against scipy.stats."""

import itertools

import numpy as np
import pyker as pk
import pytest
from helpers import counting, output_of
from pyker import bind, clrt, kernel
from pyker.random import default_rng, stream
from scipy import stats

COUNT = 100_000
UNLIKELY = 1e-4

LAWS = [
    *(("poisson", (lam,), stats.poisson(lam)) for lam in (0.01, 4, 9.99, 10, 17.3, 1000.5, 1e9)),
    *(
        ("binomial", (n, p), stats.binom(n, p))
        for n, p in [(1, 0.3), (19, 0.5), (20, 0.5), (45, 0.77), (1000, 0.999), (10**12, 3e-12), (10**9, 0.4)]
    ),
    *(("gamma", (shape, 2.5), stats.gamma(shape, 0, 2.5)) for shape in (0.02, 0.7, 1, 3.5, 2000, 1e9)),
    *(("beta", ab, stats.beta(*ab)) for ab in [(0.3, 0.5), (0.02, 3), (5, 0.6), (1, 1), (2, 7), (1e7, 3e7)]),
    ("lognormal", (1, 0.5), stats.lognorm(0.5, 0, np.e)),
]


def assert_follows(values, law):
    if values.dtype.kind == "f":
        assert stats.kstest(values, law.cdf).pvalue > UNLIKELY
        return
    edges = np.unique(law.ppf([0.0002, 0.002, *np.linspace(0.01, 0.99, 50), 0.998, 0.9998]))
    edges = edges[law.sf(edges) > 1e-4]
    expected = np.diff([0, *law.cdf(edges), 1]) * len(values)
    found = np.bincount(np.searchsorted(edges, values), minlength=len(expected))
    assert stats.chisquare(found, expected).pvalue > UNLIKELY


@pytest.mark.parametrize(("name", "parameters", "law"), LAWS, ids=[f"{name}{of}" for name, of, _ in LAWS])
def test_arrays_follow_their_laws_and_match_the_hosts(name, parameters, law):
    with counting() as counts:
        values = getattr(default_rng(3), name)(*parameters, COUNT).get()
    assert (
        counts.launches > 0 and values.dtype == getattr(np.random.default_rng(), name)(*parameters, 1).dtype
    )
    assert_follows(values, law)
    on_host = getattr(default_rng(3, device="host"), name)(*parameters, 200).get()
    np.testing.assert_allclose(values[:200], on_host, rtol=1e-11)


def test_huge_parameters_keep_their_spread_and_low_bits():
    rng = default_rng(4)
    for values, mean, variance in (
        (rng.poisson(9e18, COUNT), 9 * 10**18, 9e18),
        (rng.binomial(2**63 - 1, 0.75, COUNT), 3 * 2**61, 2**63 * 3 / 16),
    ):
        assert_follows((values.get() - mean) / variance**0.5, stats.norm())
        assert stats.chisquare(np.bincount(values.get() % 8)).pvalue > UNLIKELY
    assert_follows((rng.gamma(1e24, size=COUNT).get() - 1e24) / 1e12, stats.norm())
    assert abs(rng.beta(1e-310, 3e-310, COUNT).get().mean() - 0.25) < 0.01


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("poisson", (0,)),
        *(("binomial", each) for each in [(0, 0.5), (7, 0), (7, 1), (7.9, 1)]),
        *(("gamma", each) for each in [(0, 1), (2, 0), (np.inf, 1), (np.nan, 1)]),
        *(("beta", each) for each in [(np.nan, 1), (0.5, np.nan), (1, np.inf), (np.inf, 1)]),
        *(("lognormal", each) for each in [(0, 0), (1000, 1)]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_edges_are_numpys(name, parameters):
    ours, theirs = (getattr(rng, name) for rng in (default_rng(0), np.random.default_rng(0)))
    with pk.config(fastmath=True):
        values = ours(*parameters, 600).get()
    np.testing.assert_array_equal(values, theirs(*parameters, 600), strict=True)
    assert repr(ours(*parameters)) == repr(theirs(*parameters))


def test_parameters_are_broadcast():
    lams = np.array([[0.5], [300]], np.float32)
    values = default_rng(1).poisson(pk.asarray(lams), (2, COUNT)).get()
    for row, lam in zip(values, lams[:, 0], strict=True):
        assert_follows(row, stats.poisson(float(lam)))
    rng = default_rng(1, device="host")
    assert rng.binomial([[3], [5]], [0, 1]).tolist() == [[0, 3], [0, 5]]
    first, second = rng.gamma(2, [1, 1]).tolist()
    assert first != second and rng.beta([1, 2], 3, (0, 2)).shape == (0, 2)
    out = np.zeros(3, np.float32)
    assert rng.standard_gamma([0, 1, 2], dtype=np.float32, out=out) is out and out[0] == 0 < out[1]
    assert rng.lognormal(size=2, dtype=np.float32).dtype == np.float32


def test_each_call_draws_afresh():
    rng = default_rng(2)
    assert len(np.unique([rng.gamma(2.0, size=1000).get() for _ in range(3)])) == 3000


@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize("p", [None, [0.5, 0, 0.3, 0.2]])
def test_chosen_pairs_follow_their_law(p, replace):
    rng, weights = default_rng(6, device="host"), p or [1 / 9] * 9
    pairs = [tuple(rng.choice(len(weights), 2, replace, p).tolist()) for _ in range(600)]
    chances = {
        (i, j): weights[i] * weights[j] * (1 if replace else (i != j) / (1 - weights[i]))
        for i, j in itertools.product(range(len(weights)), repeat=2)
    }
    possible = [pair for pair, chance in chances.items() if chance]
    assert set(pairs) <= set(possible)
    found, expected = [pairs.count(pair) for pair in possible], [600 * chances[pair] for pair in possible]
    assert stats.chisquare(found, expected).pvalue > UNLIKELY


@pytest.mark.slow
def test_choices_on_a_device_are_the_hosts():
    p = stats.binom(999, 0.5).pmf(np.arange(1000))
    for options in {"p": p}, {"p": p, "replace": False}, {"replace": False}:
        here, there = (default_rng(7, device=each).choice(1000, 200, **options) for each in (None, "host"))
        assert here.device.kind != "host" and here.tolist() == there.tolist()
    assert_follows(default_rng(7).choice(1000, COUNT, p=p).get(), stats.binom(999, 0.5))
    assert len(set(default_rng(7).choice(2**62, 200, replace=False).tolist())) == 200


@pytest.mark.parametrize("size", [None, (), 0, 2, (1, 2)])
@pytest.mark.parametrize(
    ("a", "axis"), [(5, 0), ([1.5, 2], 0), (np.eye(3, 4, dtype=np.int8), 1), (["heads", "tails"], 0)]
)
def test_choices_have_numpys_shapes_and_types(a, axis, size):
    for replace in True, False:
        ours = default_rng(0, device="host").choice(a, size, replace, axis=axis)
        theirs = np.random.default_rng(0).choice(a, size, replace, axis=axis)
        assert np.shape(ours) == np.shape(theirs) and (size is not None or type(ours) is type(theirs))
        assert np.asarray(ours).dtype == np.asarray(theirs).dtype
        assert np.isin(np.asarray(ours), np.arange(a) if isinstance(a, int) else a).all()


BAD_FOR_BOTH = [
    *(lambda rng, lam=lam: rng.poisson(lam) for lam in (-1, np.nan, 1e19)),
    *(lambda rng, each=each: rng.binomial(*each) for each in [(-1, 0.5), (5, 1.1), (5, np.nan), (np.nan, 1)]),
    *(lambda rng, each=each: rng.gamma(*each) for each in [(-1,), (-0.0,), (1, -1)]),
    *(lambda rng, each=each: rng.beta(*each) for each in [(0, 1), (1, -1)]),
    lambda rng: rng.lognormal(0, -1),
    *(lambda rng, a=a: rng.choice(a) for a in (0, [])),
    *(lambda rng, p=p: rng.choice(2, p=p) for p in [(1,), (0.5, 0.6), (-1, 2), (np.nan, 1)]),
]


@pytest.mark.parametrize("draw", BAD_FOR_BOTH)
def test_bad_parameters(draw):
    for rng in np.random.default_rng(0), default_rng(0), stream(0, 0):
        with pytest.raises(ValueError):
            draw(rng)


@pytest.mark.parametrize(
    ("draw", "error"),
    [
        (lambda rng: rng.poisson([1, -1]), ValueError),
        (lambda rng: rng.poisson([1, 2], 3), ValueError),
        (lambda rng: rng.poisson(1j), TypeError),
        (lambda rng: rng.beta(1, 1, -1), ValueError),
        (lambda rng: rng.binomial(np.ones(2), 0.5), TypeError),
        (lambda rng: rng.binomial(2**63, 0.5), OverflowError),
        (lambda rng: rng.standard_gamma(1, dtype=int), TypeError),
        (lambda rng: rng.choice(2.5), ValueError),
        (lambda rng: rng.choice(3, -1), ValueError),
        (lambda rng: rng.choice(3, 4, replace=False), ValueError),
        (lambda rng: rng.choice(2, 2, replace=False, p=[0, 1]), ValueError),
        (lambda rng: rng.choice(2, p=[[0.5, 0.5]]), ValueError),
        (lambda rng: rng.choice(np.eye(2), axis=2), IndexError),
    ],
)
def test_bad_arguments_leave_a_generator_as_it_was(draw, error):
    ours = default_rng(0)
    for rng in np.random.default_rng(0), ours:
        with pytest.raises(error):
            draw(rng)
    assert ours.random() == default_rng(0).random()


@kernel
@bind("global_work_size", "len(out)")
def draw_all(out, seed, lam, p):
    i = clrt.get_global_id(0)
    rng = pk.random.stream(seed, i)
    out[i, 0], out[i, 1], out[i, 2] = rng.poisson(lam), rng.binomial(200, 0.8), rng.choice(4, p=p)
    out[i, 3], out[i, 4] = rng.choice((0, 1, 2)), rng.choice(p)
    out[i, 5], out[i, 6], out[i, 7] = rng.gamma(0.5, 2), rng.beta(2, 0.7), rng.lognormal(1, 0.5)


@pytest.mark.filterwarnings("error")
def test_streams_in_a_kernel():
    out, on_host, p = np.zeros((30_000, 8)), np.zeros((30, 8)), stats.binom(3, 0.4).pmf(range(4))
    draw_all(out, 11, 40.0, p)
    draw_all(on_host, 11, 40.0, p, device="host")
    np.testing.assert_allclose(out[:30], on_host, rtol=1e-11)
    for k, law in enumerate(
        [stats.poisson(40), stats.binom(200, 0.8), stats.binom(3, 0.4), stats.randint(0, 3)]
    ):
        assert_follows(out[:, k].astype(int), law)
    for k, law in enumerate([stats.gamma(0.5, 0, 2), stats.beta(2, 0.7), stats.lognorm(0.5, 0, np.e)], 5):
        assert_follows(out[:, k], law)
    assert set(out[:, 4]) == set(p) and np.abs(np.corrcoef(out.T) - np.eye(8)).max() < 0.03
    with pytest.raises(ValueError, match="lam"):
        draw_all(out, 11, -1.0, p)
    with pytest.raises(ValueError, match="sum to 1"):
        draw_all(out, 11, 40.0, 2 * p)


@pk.jit
def arrivals(count, seed):
    total = 0
    for i in pk.prange(count):
        rng = stream(seed, i)
        total += rng.poisson(4.0)
    return total


def test_streams_in_a_loop():
    assert arrivals(200, 8) == arrivals.__wrapped__(200, 8)


@pytest.mark.slow
def test_streams_in_a_package(tmp_path):
    (tmp_path / "counts.py").write_text("""
import pyker as pk

@pk.kernel
@pk.bind("global_work_size", "a.size")
def counts(a: pk.float64[:], seed: int):
    i = pk.clrt.get_global_id(0)
    rng = pk.random.stream(seed, i)
    a[i] = rng.poisson(rng.gamma(3.0, 5.0)) + rng.binomial(50, rng.beta(1, 2)) + rng.choice(2, p=(0.3, 0.7))
""")
    output_of(tmp_path, "-m", "pyker", "compile", "counts.py")
    a = np.zeros(9)
    pk.load_package(tmp_path / "counts_cl")["counts"](a, 4)
    assert a.tolist() == [
        rng.poisson(rng.gamma(3.0, 5.0)) + rng.binomial(50, rng.beta(1, 2)) + rng.choice(2, p=(0.3, 0.7))
        for rng in (stream(4, i) for i in range(9))
    ]
