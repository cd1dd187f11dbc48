"""Sums, products and rows of sparse matrices, against SciPy's."""

import operator
import pickle

import numpy as np
import pyker as pk
import pytest
import scipy.sparse
from pyker.sparse import _arithmetic, csr_array, issparse
from test_algorithms import assert_same
from test_sparse import assert_same_matrix, sample

DTYPES = [bool, np.int8, np.uint64, np.float32, np.complex128]


@pytest.fixture
def on_host():
    with pk.use("host"):
        yield


def scattered(shape, count, seed):
    """Small integers, so that some sums cancel. One row is long, and many are empty."""
    rng = np.random.default_rng(seed)
    rows, columns = (rng.integers(0, length, count) for length in shape)
    rows[: count // 20] = shape[0] // 2
    places = (rows // 3 * 3).astype(np.int32), columns.astype(np.int32)
    return scipy.sparse.csr_array((rng.integers(-2, 3, count).astype(float), places), shape)


def assert_as_scipy(operation, left, right):
    def ours(matrix):
        return csr_array(matrix) if matrix.format == "csr" else csr_array(matrix.T).T

    result, expected = operation(ours(left), ours(right)), operation(left, right)
    expected.sort_indices()
    assert_same_matrix(result, expected)


def test_large_matrices():
    a, b = scattered((900, 700), 12_000, 0), scattered((900, 700), 9_000, 1)
    assert_as_scipy(operator.add, a, b)
    assert_as_scipy(operator.sub, a, b)
    assert_as_scipy(operator.sub, a, a)
    assert_as_scipy(operator.matmul, a, b.T.tocsr())
    rows = np.random.default_rng(2).integers(-900, 900, 2000)
    assert_same_matrix(csr_array(a)[pk.asarray(rows)], a[rows])
    assert_same_matrix(csr_array(a)[100:700], a[100:700])


def test_a_product_too_wide_for_dense_rows_is_sorted_in_batches(monkeypatch):
    monkeypatch.setattr(_arithmetic, "_FEWEST_IN_BATCH", 1)
    assert_as_scipy(operator.matmul, scattered((40, 30), 500, 0), scattered((30, 3_000_000), 400, 1))


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.matmul])
def test_types_and_formats(on_host, operation):
    other = (lambda m: m.T.tocsr()) if operation is operator.matmul else (lambda m: m[::-1])
    for first in DTYPES:
        for second in DTYPES:
            assert_as_scipy(operation, sample(first), other(sample(second)))
    a, b = sample(), other(sample())
    for left, right in (
        (a, b.tocsc()),
        (a.tocsc(), b),
        (a.tocsc(), b.tocsc()),
        (a, b * 0),
        (a * 0, b * np.nan),
    ):
        assert_as_scipy(operation, left, right)
    for shape in (0, 0), (3, 3):
        assert_as_scipy(operation, scipy.sparse.csr_array(shape), scipy.sparse.csr_array(shape))
    assert_same(operation(csr_array(a), b.tocoo()).toarray(), operation(a, b).toarray())


@pytest.mark.slow
def test_bools_on_the_device():
    a = sample(bool)
    assert_as_scipy(operator.sub, a, a[::-1])
    assert_as_scipy(operator.matmul, a, a.T.tocsr())


def test_sums_with_other_things(on_host):
    theirs, dense = sample(), np.arange(20, dtype=np.float32).reshape(5, 4)
    ours = csr_array(theirs)
    for use in lambda a: a + dense, lambda a: dense - a, lambda a: a - dense[0], lambda a: dense[:, :1] + a:
        assert_same(use(ours), use(theirs))
    for use in lambda a: a + 0, lambda a: 0 - a, lambda a: sum([a, a]), lambda a: 2 * theirs - a:
        assert_same(use(ours).toarray(), use(theirs).toarray())
    total = ours
    total += ours
    assert_same(total.toarray(), 2 * theirs.toarray())
    assert_same_matrix(ours, theirs)


@pytest.mark.parametrize(
    "key",
    [
        *(
            np.s_[1:4],
            np.s_[:],
            np.s_[3:1],
            np.s_[9:],
            np.s_[::-2],
            np.s_[-2:, :],
            np.s_[..., :],
            np.s_[2::9],
        ),
        *(
            [2, 2, -5],
            [],
            np.array([3], np.uint8),
            np.s_[[0, 3], :],
            np.s_[[4, 1], ...],
            np.arange(5) % 2 == 0,
        ),
    ],
)
def test_rows(on_host, key):
    theirs = sample()
    ours = csr_array(theirs)
    rows = ours[key]
    assert_same_matrix(rows, theirs[key])
    rows.data[:] = 99
    assert_same_matrix(ours, theirs)
    by_columns = csr_array(theirs.T).T[key]
    assert by_columns.format == "csc"
    assert_same(by_columns.toarray(), theirs[key].toarray())


@pytest.mark.parametrize("key", [0, 1, -3, np.int8(3), np.s_[2, :]])
def test_one_row(on_host, key):
    matrix = sample()
    ours, theirs = csr_array(matrix)[key], matrix[key]
    assert issparse(ours) and (ours.shape, ours.nnz, ours.format) == (theirs.shape, theirs.nnz, theirs.format)
    assert_same(ours.data, theirs.data)
    assert_same(ours.coords[0], theirs.coords[0])
    assert np.array_equal(ours.get().toarray(), theirs.toarray())
    x = np.arange(8.0).reshape(4, 2)
    for use in (
        lambda row, a: row.toarray(),
        lambda row, a: pickle.loads(pickle.dumps(row)).toarray(),
        lambda row, a: row @ x,
        lambda row, a: x.T @ row,
        lambda row, a: x[:, 0] - row,
        lambda row, a: (2 * row - a[0] / 4).toarray(),
        lambda row, a: (a @ row).toarray(),
        lambda row, a: (row @ a.T).toarray(),
    ):
        assert_same(use(ours, csr_array(matrix)), use(matrix[key], matrix))
    dense = matrix.toarray()[key]
    assert (ours @ x[:, 0], ours @ ours, ours.sum()) == (dense @ x[:, 0], dense @ dense, dense.sum())


@pytest.mark.parametrize(
    ("use", "error"),
    [
        (lambda a: a + a.T, ValueError),
        (lambda a: a - np.ones(5), ValueError),
        (lambda a: a + np.ones((2, 5, 4)), ValueError),
        (lambda a: a + a[0], ValueError),
        (lambda a: a + 1, NotImplementedError),
        (lambda a: a + None, TypeError),
        (lambda a: a[5], IndexError),
        (lambda a: a[-6], IndexError),
        (lambda a: a[[0, 5]], IndexError),
        (lambda a: a[1.5], IndexError),
        (lambda a: a[[True, False]], IndexError),
        (lambda a: a[0, :, :], IndexError),
        (lambda a: a[::0], ValueError),
    ],
)
def test_bad_operands(on_host, use, error):
    for matrix in sample(), csr_array(sample()):
        with pytest.raises(error):
            use(matrix)
