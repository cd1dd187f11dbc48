"""On a CPU, neighbouring items run in the lanes of vectors. They must still give Python's answers."""

import math

import numpy as np
import pyker as pk
import pytest
from helpers import CPU, output_of
from oclgrind import run_with_lanes
from pyker import bind, clrt, kernel

RANDOM = np.random.default_rng(7)
SIZE = 16 * 18 + 5
X = RANDOM.normal(size=SIZE).astype(np.float32)
N = RANDOM.integers(-9, 40, SIZE).astype(np.int32)


def paths_part(x, n, out):
    i = clrt.get_global_id(0)
    total = np.float32(0)
    for k in range(12):
        if k == n[i]:
            break
        if x[i] * k > 2:
            continue
        if x[i] * k < -6:
            return
        steps = 0
        while steps * steps < n[i] + k:
            steps += 1
        total += x[k] * steps
    else:
        total = -total
    out[i] = total


def guarded_accesses(x, n, out):
    i = clrt.get_global_id(0)
    for k in range(9):
        out[i] += x[i] * x[k] * x[k + 1] * x[k + 2] - k * x[i]
    if i > 2 and x[i - 3] > 0:
        out[i] += x[len(x)] if n[i] > 99 else x[n[i]] + (60 // n[i] if n[i] else x[i + 1 - (i > 9)])


def own_arrays(x, n, out):
    i = clrt.get_global_id(0)
    powers = np.ones(4, np.float32)
    for _ in range(5):
        for k in range(1, 4):
            if x[i] > -1:
                powers[k] = powers[k - 1] * x[i]
    out[i] = powers[n[i] % 4]


def window(x, n, out):
    i = clrt.get_global_id(0)
    if 3 <= i < len(x) - 3:
        for k in range(i - 3, i + 4):
            out[i] = max(out[i], x[k] * 2 - 1)


def launchable(function):
    return kernel(bind("global_work_size", "out.size")(function))


@pytest.mark.slow
@pytest.mark.parametrize("function", [paths_part, guarded_accesses, own_arrays, window])
def test_lanes_give_pythons_answer(function):
    got, want = np.zeros((2, SIZE), np.float32)
    launchable(function)(X, N, want, device="host")
    launchable(function)(X, N, got, device=CPU)
    assert "in vector lanes" in launchable(function).explain(X, N, got, device=CPU)
    np.testing.assert_array_equal(got, want)


def test_an_inner_loop_that_the_driver_can_vectorise_is_left_to_it():
    @pk.offload
    def count(table, out):
        for i in pk.prange(len(table)):
            found = 0
            for j in range(table.shape[1]):
                if 3 < table[i, j] < 7:
                    found += 1
            out[i] = found

    table, out = np.tile(N, (512, 1)), np.zeros(512, np.int64)
    with pk.use(CPU):
        count(table, out)
        assert "in vector lanes" not in count.explain(table, out)
    assert (out == ((N > 3) & (N < 7)).sum()).all()


def test_an_error_names_the_value_of_its_lane():
    def stray(x, n, out):
        i = clrt.get_global_id(0)
        out[i] = math.exp(x[n[i]])

    places = np.where(np.arange(SIZE) == 77, 4321, 0)
    with pytest.raises(IndexError, match="index 4321 "):
        launchable(stray)(X, places, X.copy(), device=CPU)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", ["sin", "cos", "tan", "exp", "log", "tanh", "arctan", "cbrt"])
def test_no_lane_depends_on_its_neighbours_or_its_place(name, dtype):
    function = getattr(np, name)

    def apply(x, out):
        i = clrt.get_global_id(0)
        out[i] = function(x[i])

    edges = [0.0, -0.0, 1e-3, 0.7, -2.5, 88.5, -103, 1e5, 2**23, -1e30, 1e-40, np.inf, -np.inf, np.nan]
    choices = RANDOM.integers(0, len(edges), SIZE)
    x, got = np.array(edges, dtype)[choices], np.zeros(SIZE, dtype)
    launchable(apply)(x, got, device=CPU)
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(
            got, function(x.astype(np.longdouble)).astype(dtype), 4 * np.finfo(dtype).eps, 3e-45
        )
    assert len(set(zip(choices.tolist(), map(repr, got), strict=True))) == len(edges)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_erf_in_lanes_is_within_two_ulps(dtype):
    def apply(x, out):
        i = clrt.get_global_id(0)
        out[i] = clrt.erf(x[i])

    edges = [0.0, -0.0, 1, -1, np.nextafter(dtype(1), 0), 4, 6, 1e30, 1e-40, np.inf, -np.inf, np.nan]
    x = np.concatenate([edges, RANDOM.uniform(-7, 7, 200_000), np.geomspace(1e-30, 2, 20_000)]).astype(dtype)
    got, expected = np.zeros_like(x), np.array([math.erf(each) for each in x.tolist()], dtype)
    launchable(apply)(x, got, device=CPU)
    np.testing.assert_array_max_ulp(got, expected, 2)
    assert np.signbit(got[1]) and not np.signbit(got[0]) and np.nanmax(abs(got)) == 1


def test_plain_element_wise_work_is_left_to_the_driver():
    def double(x, out):
        i = clrt.get_global_id(0)
        out[i] = 2 * x[i]

    assert "lanes" not in launchable(double).explain(X, X.copy(), device=CPU)


@pytest.mark.parametrize("shape", [(3, 5), (300, 70), (2, 257, 65)])
def test_a_transposing_loop_goes_by_tiles(shape):
    @pk.offload
    def turn(a, out):
        for index in pk.pndrange(out.shape, device=CPU):
            i, j = index[-2:]
            out[index] = a[(*index[:-2], j, i)] + (a[(*index[:-2], j - 1, i)] if j > 0 else 0)

    out = np.zeros(shape)
    a = RANDOM.random(out.mT.shape)
    turn(a, out)
    assert "tiles" in turn.explain(a, out)
    np.testing.assert_array_equal(out, a.mT + np.insert(a.mT[..., :-1], 0, 0, axis=-1))


RANDOM_PROGRAMS = """
from random_programs.check import check

for seed in range({}):
    verdict, details, _ = check(seed, "small")
    print(verdict if verdict in ("same", "refused") else f"seed {{seed}}: {{details}}")
"""


@pytest.mark.slow
@pytest.mark.parametrize(("run", "seeds"), [(output_of, "12"), (run_with_lanes, "100, 200")])
def test_random_programs_with_lanes_wherever_they_fit(request, run, seeds):
    tests = request.config.rootpath / "tests"
    printed = run(tests, "-c", RANDOM_PROGRAMS.format(seeds), PYKER_TUNE="cpu", PYKER_LANES="always")
    assert set(printed.splitlines()) - {"refused"} == {"same"}


GPU_FORMS = """
import numpy as np, pyker as pk

@pk.offload
def product(a, b, out):
    for i, j in pk.pndrange(out.shape):
        for k in range(len(b)):
            out[i, j] += a[i, k] * b[k, j]

@pk.offload
def turn(a, out):
    for i, j in pk.pndrange(out.shape):
        out[i, j] = a[j, i]

a, b = (np.random.default_rng(0).integers(0, 9, shape) for shape in [(1027, 3), (3, 1030)])
out, turned = np.zeros((1027, 1030), int), np.zeros((1030, 1027), int)
product(a, b, out)
turn(out, turned)
print("lanes" in product.explain(a, b, out), "band" in turn.source(out, turned), (turned.T == a @ b).all())
"""


def test_a_gpu_takes_rows_in_step_and_transposes_by_blocks(tmp_path):
    assert output_of(tmp_path, code=GPU_FORMS, PYKER_TUNE="gpu") == "True True True"
