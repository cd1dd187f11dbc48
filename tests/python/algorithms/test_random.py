"""pk.random. The host draws with Random123's own code, so agreeing with the host is agreeing with that."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyker as pk
import pytest
from helpers import counting, output_of
from pyker import _native, bind, clrt, kernel
from pyker.random import default_rng, stream
from scipy import stats

COUNT = 70_001  # Several of the host's pieces, and a tile that is cut short.
FLOATS = np.float32, np.float64


def here_and_on_the_host(draw):
    with counting() as counts:
        here = draw(default_rng(5)).get()
    assert counts.launches > 0
    return here, draw(default_rng(5, device="host")).get()


def words(key, position, stream_id, count=1):
    return np.frombuffer(_native.philox(key, position, stream_id, count), np.uint32).reshape(count, 4)


@pytest.mark.parametrize("dtype", FLOATS)
def test_uniform_floats_have_the_same_bits_everywhere(dtype):
    with pk.config(fastmath=True):
        here, there = here_and_on_the_host(lambda rng: rng.random(COUNT, dtype))
        scaled = here_and_on_the_host(lambda rng: rng.uniform(-0.3, 7.1, COUNT, dtype))
    assert here.dtype == scaled[0].dtype == dtype
    assert here.tobytes() == there.tobytes() and scaled[0].tobytes() == scaled[1].tobytes()
    assert here.min() >= 0 and here.max() < 1
    assert stats.kstest(here, "uniform").pvalue > 0.001
    assert all(abs(np.corrcoef(here[lag:], here[:-lag])[0, 1]) < 0.02 for lag in (1, 256, 512, 1024))


def test_the_layout_is_the_manuals():
    key = int(np.random.SeedSequence(9).generate_state(1, np.uint64)[0])
    rng = default_rng(9)
    singles, doubles = rng.random(1000, np.float32).get(), rng.random(512).get()
    assert singles.tolist() == ((words(key, 0, 0, 256).T.ravel() >> 8) / 2**24).tolist()[:1000]
    assert doubles.tolist() == ((words(key, 256, 0, 256).view(np.uint64).T.ravel() >> 11) / 2**53).tolist()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("method", "law"), [("standard_normal", "norm"), ("standard_exponential", "expon")])
def test_normals_and_exponentials(method, law, dtype):
    here, there = here_and_on_the_host(lambda rng: getattr(rng, method)(COUNT, dtype))
    assert here.dtype == dtype
    np.testing.assert_allclose(here, there, 0, 200 * np.finfo(dtype).eps)
    assert stats.kstest(here, law).pvalue > 0.001
    assert abs(np.corrcoef(here[256:] ** 2, here[:-256] ** 2)[0, 1]) < 0.02


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [(-3, 4, np.int8), (0, 2, bool), (-(2**63), 2**63, np.int64), (0, 3 << 62, np.uint64), (7, 8, np.int64)],
)
def test_integers_are_fair(low, high, dtype):
    here, there = here_and_on_the_host(lambda rng: rng.integers(low, high, COUNT, dtype))
    assert here.dtype == dtype and np.array_equal(here, there)
    assert low <= int(here.min()) and int(here.max()) < high
    # Without rejection, the multiples of 3 would be twice as common below 3 << 62.
    classes = min(high - low, 7 if high - low == 7 else 3)
    counts = np.bincount(((here.astype(object) - low) % classes).astype(int))
    assert classes == 1 or stats.chisquare(counts).pvalue > 0.001


def test_parameters_broadcast():
    here, there = here_and_on_the_host(
        lambda rng: rng.integers([[0], [10]], [11, 12], (999, 2, 2), endpoint=True)
    )
    assert np.array_equal(here, there)
    assert here.min(0).tolist() == [[0, 0], [10, 10]] and here.max(0).tolist() == [[11, 12], [11, 12]]
    drawn = default_rng(1).normal(pk.asarray([0, 100]), [1, 5], (20_000, 2), np.float32).get()
    assert drawn.dtype == np.float32
    np.testing.assert_allclose([drawn.mean(0), drawn.std(0)], [[0, 100], [1, 5]], atol=0.15)
    assert default_rng(1).exponential([0, 0]).get().tolist() == [0, 0]


def test_sizes_scalars_and_out():
    rng = default_rng(3)
    assert default_rng(3).random() == rng.random(5)[0]
    assert [type(x) for x in (rng.random(), rng.normal(), rng.integers(5))] == [float, float, np.int64]
    assert [rng.random(size).shape for size in ((), 0, (2, 0, 3), [2, 3])] == [(), (0,), (2, 0, 3), (2, 3)]
    expected = copy.copy(rng).random((4, 3)).get()
    out = pk.zeros((3, 4))
    assert rng.random(out=out.T).shape == (4, 3)
    assert np.array_equal(out.get().T, expected)


def test_permutations():
    order = default_rng(4).permutation(1000).get()
    assert sorted(order) == list(range(1000)) != list(order)
    table = np.arange(2000).reshape(2, 1000)
    assert np.array_equal(default_rng(4).permutation(table, 1).get(), table[:, order])


def test_no_numbers_are_given_twice():
    rng = default_rng(2)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda each: each.random(700).get(), [rng] * 8 + rng.spawn(2) + rng.spawn(2)))
    assert len(np.unique(parts)) == 12 * 700
    assert default_rng().random() != default_rng().random()


def test_a_pickle_goes_on_from_where_it_was():
    rng = default_rng([1, 2])
    rng.random(3), rng.spawn(1)
    again = pickle.loads(pickle.dumps(rng))
    assert (again.random(), again.spawn(1)[0].random()) == (rng.random(), rng.spawn(1)[0].random())


def test_a_pickle_of_format_1_still_opens():
    stored = (
        b"cpyker._generator\nrestore\n(I1\n(dVentropy\nI9\nsVspawn_key\n(tsVpool_size\nI4\n"
        b"sVn_children_spawned\nI0\nsI256\ntR."
    )
    rng = default_rng(9)
    rng.random()
    assert pickle.loads(stored).random() == rng.random()
    with pytest.raises(ValueError, match="later pyker"):
        pickle.loads(stored.replace(b"(I1", b"(I2"))


@pytest.mark.parametrize(
    ("draw", "error", "text"),
    [
        (lambda rng: rng.random(3, np.int32), TypeError, "float32 or float64"),
        (lambda rng: rng.random((-1, -1)), ValueError, "negative"),
        (lambda rng: rng.random(out=np.zeros(3, np.float32)), TypeError, "out must be"),
        (lambda rng: rng.random(4, out=np.zeros(3)), ValueError, "shape of out"),
        (lambda rng: rng.normal(0, -1, 3), ValueError, "scale < 0"),
        (lambda rng: rng.normal([[1], [2]], 1, 3), ValueError, "cannot hold"),
        (lambda rng: rng.uniform(0, np.inf), OverflowError, "finite"),
        (lambda rng: rng.uniform(-3e38, 3e38, 2, np.float32), OverflowError, "finite in float32"),
        (lambda rng: rng.integers(3, 3), ValueError, "low >= high"),
        (lambda rng: rng.integers(0, 257, 3, np.uint8), ValueError, "out of bounds for uint8"),
        (lambda rng: rng.integers(2.5), TypeError, "must be integers"),
        (lambda rng: rng.permutation(-1), ValueError, "negative"),
    ],
)
def test_bad_arguments(draw, error, text):
    with pytest.raises(error, match=text):
        draw(default_rng(1))


def jump(rng):
    return rng.integers(-(2**63), 2**62) % 3


@kernel
@bind("global_work_size", "len(out)")
def draw_all(out, seed):
    i = clrt.get_global_id(0)
    rng = pk.random.stream(seed, i)
    out[i, 0], out[i, 1] = rng.random(), rng.uniform(-1, 1, dtype=np.float32)
    out[i, 2], out[i, 3] = rng.integers(6, endpoint=True), jump(rng)
    out[i, 4], out[i, 5], out[i, 6] = rng.normal(), rng.normal(1, 2, dtype=np.float32), rng.exponential(3)


@pytest.mark.filterwarnings("error")
def test_streams_in_a_kernel():
    out, on_host = np.zeros((20_000, 7)), np.zeros((50, 7))
    draw_all(out, 2**40 + 1)
    draw_all(on_host, 2**40 + 1, device="host")
    assert np.array_equal(out[:50, :4], on_host[:, :4])
    np.testing.assert_allclose(out[:50], on_host, atol=1e-4)
    assert (
        out[77, 0]
        == stream(2**40 + 1, 77).random()
        == (words(2**40 + 1, 0, 77).view(np.uint64)[0, 0] >> 11) / 2**53
    )
    laws = {1: stats.uniform(-1, 2), 4: stats.norm(), 5: stats.norm(1, 2), 6: stats.expon(0, 3)}
    assert all(stats.kstest(out[:, column], law.cdf).pvalue > 0.001 for column, law in laws.items())
    assert all(stats.chisquare(np.bincount(out[:, column].astype(int))).pvalue > 0.001 for column in (2, 3))
    assert out[:, 2].max() == 6
    assert np.abs(np.corrcoef(out.T) - np.eye(7)).max() < 0.03
    with pytest.raises(pk.CompileError):
        draw_all(out, 0.5)
    with pytest.raises(OverflowError):
        draw_all(out, -1)


@pk.offload
def hits(count, seed):
    total = 0
    for i in pk.prange(count):
        rng = stream(seed, i)
        while rng.random() < 0.7:
            total += 1
        total += rng.integers(1000)
    return total


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_streams_in_a_loop():
    with counting() as counts:
        assert hits(300, 8) == hits.__wrapped__(300, 8) != hits(300, 9)
    assert counts.launches > 0


def test_a_generator_in_a_kernel_is_told_of_streams():
    with pytest.raises(TypeError, match=r"pk\.random\.stream"):
        draw_all(np.zeros((1, 7)), default_rng(1))


def test_no_draw_serves_twice():
    @pk.offload
    def shared(out):
        rng = stream(1, 0)
        for i in pk.prange(len(out)):
            out[i] = rng.random()

    @pk.task
    def spread(row):
        row[:] = stream(1, 0).normal(row, 1)

    with pytest.raises(pk.CompileError, match="a generator of its own"):
        shared(np.zeros(3))
    for device in None, "host":
        with pytest.raises(TypeError, match="one number at a time"):
            spread(np.zeros(3), device=device)
    with pytest.raises(TypeError, match="positional"):
        stream(1, 0).integers(0, 3, 4)


@pytest.mark.slow
def test_streams_in_a_package(tmp_path):
    (tmp_path / "noise.py").write_text("""
import pyker as pk
from pyker.random import stream

@pk.kernel
@pk.bind("global_work_size", "a.size")
def noise(a: pk.float64[:], seed: int):
    i = pk.clrt.get_global_id(0)
    first, second = pk.random.stream(seed, i), stream(seed + 1, i)
    a[i] = first.random() + second.integers(100)
""")
    output_of(tmp_path, "-m", "pyker", "compile", "noise.py")
    a = np.zeros(9)
    pk.load_package(tmp_path / "noise_cl")["noise"](a, 4)
    assert a.tolist() == [stream(4, i).random() + stream(5, i).integers(100) for i in range(9)]
