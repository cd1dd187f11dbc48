"""Array statements under `pk.jit`: views, aliases, reductions, masks, and the library's functions."""

import warnings

import numpy as np
import pyker as pk
import pytest
from like_whole import assert_like_python, cases, lambdas, rng


def shift_onto_itself(a, b):
    a[1:] = a[:-1] + b[1:]
    b[:-1] += 2 * b[1:]


def reads_before_a_store(a, b):
    old = a * 2
    a[:] = b
    return old + a


def writes_through_a_view(a, b):
    view = a[::2]
    total = a + b
    view[:] = 0
    return total, a * b


def swaps_and_rebinds(a, b):
    for _ in range(3):
        a, b = b, a + b
        a[0] = b[-1]
    return a, b


def two_names_for_one_array(a, b):
    c = a + b
    d = c
    d += 1
    return c * 2


def equal_expressions_are_two_arrays(a, b):
    c, d = a + b, a + b
    c[0] = 7
    return c, d


def out_arguments(a, b):
    c = np.empty_like(a)
    np.add(a, b, out=c)
    np.multiply(c, 2, c)
    return np.sqrt(c, out=b)


def masks(a, b):
    chosen = a > 0.5
    b[chosen] = 1 / a[chosen]
    a[~chosen] += 1
    return a[b > 0.7], b[chosen].sum()


def indices_from_the_data(a, b):
    places = (b * 5).astype(np.int64)
    a[places] = b
    np.add.at(b, places, 1)
    return a[places[::-1]]


VECTORS = cases(
    shift_onto_itself,
    reads_before_a_store,
    writes_through_a_view,
    swaps_and_rebinds,
    two_names_for_one_array,
    equal_expressions_are_two_arrays,
    out_arguments,
    masks,
    indices_from_the_data,
)
# Each makes two vectors out of one.
LAYOUTS = {
    "apart": lambda x: (x[:50_000].copy(), x[-50_000:].copy()),
    "the same": lambda x: (x, x),
    "shifted": lambda x: (x[1:], x[:-1]),
    "reversed": lambda x: (x, x[::-1]),
    "interleaved": lambda x: (x[::2], x[1::2]),
    "byte-swapped": lambda x: (x[:9].astype(">f8"), x[9:18]),
}


@VECTORS
@pytest.mark.parametrize("layout", LAYOUTS)
def test_statements_see_memory_as_python_does(function, layout):
    if layout == "byte-swapped" and function in (
        out_arguments,
        swaps_and_rebinds,
        masks,
        indices_from_the_data,
    ):
        function = shift_onto_itself  # The others give NumPy's byte order to their results.
    assert_like_python(function, rng.random(60_000), make=lambda args: LAYOUTS[layout](args[0].copy()))


@lambdas(
    sums=lambda m: (m.sum(), m.sum(axis=0), np.sum(m * m, axis=1, keepdims=True), m.prod(0)),
    extremes=lambda m: (m.max(), m.min(axis=0), np.argmax(m), m.argmin(axis=1), np.ptp(m)),
    moments=lambda m: (
        m.mean(),
        m.std(),
        m.var(axis=0, ddof=1),
        np.linalg.norm(m),
        np.linalg.norm(m, axis=1),
    ),
    truth=lambda m: ((m > 0.5).any(), (m > 0.1).all(axis=1), np.count_nonzero(m > 0.3), (m > 0.3).sum()),
    products=lambda m: (
        m @ m.T,
        m @ m[0],
        m[:, 0] @ m,
        np.dot(m[0], m[1]),
        np.outer(m[0], m[1]),
        np.trace(m),
    ),
    rearranged=lambda m: (
        np.roll(m, 3, axis=1) + m,
        np.flip(m, 0) * 2,
        m.T.copy(),
        m.reshape(-1, 2),
        m.ravel(),
    ),
    joined=lambda m: (np.concatenate([m, m]), np.stack((m, 2 * m), axis=-1), np.hstack([m[0], m[1]])),
    made=lambda m: (
        np.zeros(m.shape),
        np.ones_like(m),
        np.full((2, 3), m[0, 0]),
        np.eye(3),
        np.arange(len(m)),
    ),
    spaced=lambda m: (np.linspace(0, 1, len(m)), np.arange(0, 1, 0.25), np.meshgrid(m[0], m[:, 0])[1] * 1),
    called=lambda m: (np.sort(m), np.cumsum(m, axis=0), np.median(m), np.diff(m), np.argsort(m[0])),
    from_the_data=lambda m: (
        np.nonzero(m > 0.9),
        np.unique((m * 4).astype(np.int32)),
        np.histogram(m[0], 4)[0],
    ),
    others=lambda m: (
        np.pad(m, 1),
        np.tile(m[0], 2),
        np.einsum("ij,ij->j", m, m),
        np.triu(m),
        np.clip(m, 0.2, 0.6),
    ),
    transforms=lambda m: np.fft.ifft2(np.fft.fft2(m) * 2).real + 1,
    solved=lambda m: np.linalg.solve(m.T @ m + np.eye(m.shape[1], dtype=m.dtype), m[0]),
)
@pytest.mark.parametrize(
    "matrix",
    [rng.random((6, 8)), rng.random((90, 300)).T, rng.random((40, 30), np.float32)],
    ids=["small", "transposed", "float32"],
)
def test_functions_give_numpys_values_and_types(function, matrix):
    assert_like_python(function, matrix, rtol=1e-9 if matrix.dtype == np.float64 else 2e-3)


def test_a_float32_sum_does_not_drift():
    assert_like_python(lambda x: x.sum(), np.full(3_000_000, 0.1, np.float32), rtol=2e-5)


def test_nans_reach_the_extremes():
    values = rng.random(100_000)
    values[77_777] = np.nan
    assert_like_python(lambda x: (x.max(), x.min(), x.argmax(), np.maximum(x, 0.5)), values)


def test_complex_arrays_and_their_parts():
    def function(z):
        z.imag[:] = 2 * z.real
        return np.abs(z * z.conj()).sum(), z.sum(), z[0]

    assert_like_python(function, rng.random(50) + 1j)


def test_an_array_that_a_loop_carries_in_several_layouts():
    def function(m, steps):
        for _ in range(steps):
            m = np.abs((m[:, ::-1] - m).copy())
        return m[1]

    assert_like_python(function, rng.random((9, 9)).T, 2)


def test_results_of_several_ranks_and_lengths_that_only_the_data_tell():
    def function(m, v):
        values, vectors = np.linalg.eigh(m @ m.T)
        return values * 2, np.abs(vectors), np.interp(m[0], np.sort(v), v)

    assert_like_python(function, rng.random((5, 9)), rng.random(6), rtol=1e-6)


def test_empty_arrays():
    assert_like_python(lambda a: (a + 1, a.sum(), a[a > 0], a.sum(axis=0)), np.zeros((0, 7)))


def test_a_result_whose_type_the_data_decide():
    def spectrum(m):
        return np.abs(np.linalg.eigvals(m)).max()

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pk.FallbackWarning)
        for matrix in np.array([[2.0, 1], [1, 2]]), np.array([[0.0, 1], [-2, 0]]):
            assert_like_python(spectrum, matrix)


def test_results_share_the_memory_that_they_do_in_python():
    a = np.arange(12.0)
    same, part, own, of_own = pk.jit(lambda a: (a, a[2:5], (b := a + 1), b[::2]))(a)
    assert same is a
    part[0], of_own[1] = -1, -2
    assert (a[2], own[2]) == (-1, -2)


def test_device_arrays_give_device_arrays_and_see_lazy_work():
    a = pk.asarray(np.arange(6.0))
    before = a * 2

    @pk.jit
    def bump(a):
        a += 1
        return a.reshape(2, 3), [a + 1], a.sum()

    table, (more,), total = bump(a)
    after = a * 2
    table[0, 0] = 100
    assert isinstance(more, pk.ndarray)
    assert (total, more.tolist()) == (21, [2, 3, 4, 5, 6, 7])
    assert (before[0], after[0], a[0]) == (0, 2, 100)


@pytest.mark.parametrize("order", "CF")
def test_large_transforms_are_shared_between_threads(order):
    def filtered(a):
        spectrum = np.fft.fftn(a) * (a > 0.5)
        return np.fft.ifft2(spectrum).real + np.fft.irfft(np.fft.rfft(a, axis=0), len(a), 0)

    a = np.asarray(rng.random((301, 520)), order=order)
    np.testing.assert_allclose(pk.jit(filtered)(a), filtered(a), atol=1e-9)


@pytest.mark.parametrize("hits", [0, 1, 4])
@lambdas(
    ndim=lambda x: x[x > 0].squeeze().ndim,
    size=lambda x: x[x > 0].squeeze().size,
    shape=lambda x: x[x > 0].squeeze().shape,
    dtype=lambda x: np.zeros(2, np.emath.sqrt(-x).dtype),
)
def test_a_type_that_the_data_decide_is_followed(function, hits):
    assert_like_python(function, np.where(np.arange(6) < hits, 1.0, -1.0))


@lambdas(
    inverse=lambda x: np.linalg.inv(x.T @ x),
    cholesky=lambda x: np.linalg.cholesky(x.T @ x),
    squeezed_solution=lambda x: np.linalg.solve(x.T @ x, x[1:3, :1]).squeeze(),
    squeezed_vector=lambda x: abs(np.linalg.eigh(x.T @ x)[1][:, 0].squeeze()[1]),
)
def test_linear_algebra_of_integer_matrices(function):
    assert_like_python(function, np.array([[1, 0], [1, 1], [1, 2], [1, 3], [1, 5]]))
