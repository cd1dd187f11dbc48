"""Products of sparse matrices against SciPy's, in their CPU and GPU forms and on the host."""

import os
from pathlib import Path

import numpy as np
import pyker as pk
import pytest
import scipy.sparse
from oclgrind import run_under_oclgrind
from pyker._algorithms import launching
from pyker._algorithms.sparse import csr
from pyker._algorithms.sparse.csr_gpu import TILE
from pyker.sparse import csr_array
from test_algorithms import assert_same, backwards, numbers


def with_rows(lengths, width=50, dtype="float32"):
    """Its columns are in no order, and repeat."""
    indptr = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    indices = np.random.default_rng(1).integers(0, width, indptr[-1])
    return scipy.sparse.csr_array((numbers(indptr[-1], dtype), indices, indptr), shape=(len(lengths), width))


def check_product(matrix, x, place=pk.asarray):
    assert_same(csr_array(matrix) @ place(x), matrix @ x)


_random = np.random.default_rng(0)
LENGTHS = {
    "short": _random.integers(0, 9, 3000),
    "medium": _random.integers(5, 31, 700),
    "skewed": _random.pareto(0.7, 500).clip(0, 9000).astype(int),
    "on the tiles' edges": [0, 0, TILE, 0, 0, TILE - 1, 1, 1, 3 * TILE - 1, 0],
    "every length": range(520),
    "one tile": [3, 0, 40],
    "many rows in a tile": [40, *[1, 0] * 2000],
    "over several groups of tiles": [5, 300 * TILE, 9, 500 * TILE, 7],
    "mostly empty": [*[0] * 30_000, 2000, 7, *[0] * 30_000, 50, 0],
}


@pytest.fixture(params=["cpu", "gpu", "host"])
def form(request, monkeypatch):
    monkeypatch.setattr(launching, "_FORCED_FORM", request.param)
    with pk.use("host" if request.param == "host" else os.environ["PYKER_DEVICE"]):
        yield request.param


@pytest.mark.slow
@pytest.mark.parametrize("name", LENGTHS)
def test_rows_of_any_lengths(form, name):
    matrix = with_rows(LENGTHS[name])
    for shape in 50, (50, 2), (50, 19):
        check_product(matrix, numbers(shape, "float32", 2))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ours", "theirs"), [("bool", "bool"), ("int8", "int8"), ("uint8", "float16"), ("float64", "complex64")]
)
def test_types_are_scipys(form, ours, theirs):
    check_product(with_rows([3, 0, 2000, 40], dtype=ours), numbers(50, theirs, 2))


@pytest.mark.slow
def test_dense_operands_on_both_sides_with_any_strides(form):
    matrix = with_rows(LENGTHS["medium"])
    ours = csr_array(matrix)
    for place in backwards, np.asfortranarray:
        for extra in (), (5,):
            right, left = numbers((50, *extra), "float32"), numbers((*extra, 700), "float32")
            assert_same(ours @ place(right), matrix @ right)
            assert_same(place(left) @ ours, left @ matrix)
    assert_same(ours.dot(right), matrix.dot(right))


def test_a_nan_stays_in_its_own_rows(form):
    matrix, x = with_rows(LENGTHS["skewed"], width=20_000), numbers(20_000, "float32")
    x[[0, matrix.indices[-1], matrix.indices[TILE]]] = np.nan, np.inf, np.nan
    assert 0 < np.isnan(matrix @ x).sum() < 20
    check_product(matrix, x)


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (3, 4)])
def test_nothing_to_multiply(form, shape):
    matrix = scipy.sparse.csr_array(shape, dtype=np.float32)
    for extra in (), (0,), (2,):
        right, left = np.ones((shape[1], *extra), np.float32), np.ones((*extra, shape[0]), np.float32)
        assert_same(csr_array(matrix) @ right, np.zeros((shape[0], *extra), np.float32))
        assert_same(left @ csr_array(matrix), np.zeros((*extra, shape[1]), np.float32))
    check_product(with_rows([3, 4]), np.ones((50, 0), np.float32))


def test_columns_beyond_32_bits(form):
    matrix = with_rows([3, 0, 2000], width=2**40)
    ours = csr_array(matrix)
    assert ours.indices.dtype == ours.indptr.dtype == np.int64
    twos = np.broadcast_to(pk.asarray(np.float32([2])), 2**40)
    assert_same(ours @ twos, 2 * matrix.sum(axis=1))


def test_rounding_is_small_and_repeats(form):
    matrix = with_rows(LENGTHS["skewed"])
    matrix.data, x = _random.random(matrix.nnz, np.float32), _random.random(50, np.float32)
    first, second = ((csr_array(matrix) @ x).get() for _ in range(2))
    np.testing.assert_allclose(first, matrix.astype(float) @ x, rtol=1e-5)
    assert first.tobytes() == second.tobytes()


def test_a_long_run_of_empty_rows_is_left_out_of_the_tiles():
    def filled(name):
        matrix = csr_array(with_rows(LENGTHS[name]))
        return csr.Rows(matrix.indptr, matrix.nnz).filled

    assert filled("mostly empty")[0].tolist() == [30_000, 30_001, 60_002]
    assert filled("many rows in a tile") is None


CHECKS = """
    from test_sparse_products import *

    for lengths in [0, 3, 1], [0, 9, 2 * TILE, 0, *[1] * 300, 20, 0]:
        for shape in 50, (50, 2):
            check_product(with_rows(lengths, dtype="complex128"), numbers(shape, "complex128"))
    print(pk.last_device().name)
"""


@pytest.mark.parametrize("tuned_for", ["cpu", "gpu"])
def test_no_races_or_stray_accesses(tmp_path, tuned_for):
    folders = str(Path(__file__).parent), str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")
    path = os.pathsep.join(filter(None, folders))
    checks = "--data-races", "--check-api"
    name = run_under_oclgrind(tmp_path, code=CHECKS, checks=checks, PYKER_TUNE=tuned_for, PYTHONPATH=path)
    assert "Oclgrind" in name
