"""pyker.sparse.csr_array against SciPy's: making it, and all but its products."""

import copy
import operator
import os
import pickle
import sys

import numpy as np
import pyker as pk
import pytest
import scipy.sparse
import scipy.sparse.linalg
from pyker.sparse import csr_array, issparse
from test_algorithms import assert_same

# Rows 1 and 4 are empty, row 0 is unsorted, row 2 has a duplicate, and row 3 stores a zero.
DATA = np.array([1.0, 2, 3, 4, 5, 0, 7])
INDICES = np.array([3, 0, 2, 1, 2, 0, 3], np.int32)
INDPTR = np.array([0, 2, 2, 5, 7, 7], np.int32)


def sample(dtype=float):
    data = DATA * (1 + 2j) if np.dtype(dtype).kind == "c" else DATA
    return scipy.sparse.csr_array((data.astype(dtype), INDICES.copy(), INDPTR.copy()), shape=(5, 4))


def assert_same_matrix(ours, theirs):
    assert issparse(ours) and (ours.shape, ours.nnz, ours.ndim) == (theirs.shape, theirs.nnz, 2)
    assert ours.format == theirs.format
    for name in "data", "indices", "indptr":
        assert_same(getattr(ours, name), getattr(theirs, name))


@pytest.fixture(params=["device", "host"])
def anywhere(request):
    with pk.use("host" if request.param == "host" else os.environ["PYKER_DEVICE"]):
        yield


@pytest.fixture
def on_host():
    """For what is the same on all devices, since each expression costs a build."""
    with pk.use("host"):
        yield


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr", "dia", "dok", "lil"])
@pytest.mark.parametrize("kind", [scipy.sparse.csr_array, scipy.sparse.csr_matrix])
def test_from_scipy_and_back(kind, format):
    source = kind(sample()).asformat(format)
    ours, theirs = csr_array(source), scipy.sparse.csr_array(source)
    assert_same_matrix(ours, theirs)
    assert type(ours.get()) is scipy.sparse.csr_array and ours.device.kind != "host"
    assert_same_matrix(ours, ours.to_scipy())


@pytest.mark.parametrize("place", [np.asarray, pk.asarray, np.ndarray.tolist])
def test_from_arrays(anywhere, place):
    dense, rows = sample().toarray(), np.array([3, 0, 2, 1, 2, 0, 3])
    for options in {}, {"shape": (5, 4)}:
        for make in (
            lambda put: put(dense),
            lambda put: (put(DATA), put(INDICES), put(INDPTR)),
            lambda put: (put(DATA), put(np.append(INDICES[:-1], np.int32(99))), put(INDPTR.clip(0, 6))),
            lambda put: (put(DATA), (put(rows), put(INDICES))),
        ):
            theirs = scipy.sparse.csr_array(
                make(np.array if place is pk.asarray else lambda a: place(a.copy())), **options
            )
            assert_same_matrix(csr_array(make(place), shape=theirs.shape), theirs)
    assert csr_array((place(DATA), place(INDICES), place(INDPTR))).shape == (5, 4)
    assert csr_array((place(DATA), place(np.array([rows, INDICES])))).shape == (4, 4)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float32", "complex64"])
def test_dtype_argument(on_host, dtype):
    for source in sample(), sample().toarray() / 2, (DATA, (INDICES, INDICES)), (2, 3):
        assert_same_matrix(csr_array(source, dtype=dtype), scipy.sparse.csr_array(source, dtype=dtype))


def test_coordinates_whose_flat_index_would_overflow(on_host):
    source = DATA, (INDICES, np.array([5, 2**61, 3, 2**61, 3, 0, 4]))
    assert_same_matrix(csr_array(source, shape=(9, 2**62)), scipy.sparse.csr_array(source, shape=(9, 2**62)))


OPERATIONS = {
    "T": lambda a: a.T.tocsr(),
    "twice": lambda a: a.transpose((1, 0)).tocsr().transpose().tocsr(),
    "copy": lambda a: a.copy(),
    "astype": lambda a: a.astype(np.complex64),
    "times": lambda a: np.float32(2) * a * 3,
    "dot": lambda a: a.dot(2j),
    "over": lambda a: a / 3,
    "abs": abs,
    "conj": lambda a: a.conj(),
    "real": lambda a: a.real,
    "imag": lambda a: a.imag,
    "toarray": lambda a: a.toarray(),
    "diagonal": lambda a: a.diagonal(),
    "above": lambda a: a.diagonal(3),
    "below": lambda a: a.diagonal(-1),
    "outside": lambda a: a.diagonal(9),
    "trace": lambda a: a.trace(),
    "sum": lambda a: a.sum(),
    "row sums": lambda a: a.sum(-1),
    "column sums": lambda a: a.sum(0),
    "complex sums": lambda a: a.sum(1, dtype=complex),
}


def check_operation(name, matrix):
    ours, theirs = OPERATIONS[name](csr_array(matrix)), OPERATIONS[name](matrix.copy())
    if not scipy.sparse.issparse(theirs):
        assert_same(ours, theirs)
    elif name == "abs":
        np.testing.assert_allclose(ours.toarray(), theirs.toarray(), rtol=1e-6)
    else:
        assert_same_matrix(ours, theirs)


@pytest.mark.parametrize("name", ["T", "toarray", "below", "column sums", "times"])
def test_operations_on_a_device(name):
    check_operation(name, sample())
    check_operation(name, scipy.sparse.csr_array((0, 3)))


@pytest.mark.parametrize("name", OPERATIONS)
def test_operations_with_any_type(on_host, name):
    for dtype in "int8", "uint16", "float32", "complex64":
        check_operation(name, sample(dtype))
    for shape in (0, 3), (3, 0), (3, 3):
        check_operation(name, scipy.sparse.csr_array(shape))


def test_sums_keep_the_parts_of_an_infinity_apart(on_host):
    matrix = scipy.sparse.csr_array([[complex(np.inf, 1), 2]])
    assert_same(csr_array(matrix).sum(1), matrix.sum(1))


def test_sums_along_a_tuple_of_axes(on_host):
    for axes in (0, 1), (-2,):
        assert_same(csr_array(sample()).sum(axes), sample().toarray().sum(axes))


def test_values_can_change(anywhere):
    ours, theirs, x = csr_array(sample()), sample(), np.arange(5.0)
    kept, negated = ours.copy(), -ours
    for matrix in ours, theirs:
        matrix.data[1] = 9
        matrix.data *= 2
        matrix *= 3
        matrix /= 2
    assert_same(x @ ours, x @ theirs)
    ours.data = theirs.data = DATA[::-1].copy()
    assert_same(x @ ours, x @ theirs)
    for result, expected in (kept, sample()), (negated, -sample()):
        assert_same_matrix(result, expected)


@pytest.mark.parametrize("view", ["T", "real", "imag"])
def test_a_view_shares_its_matrixs_values(anywhere, view):
    products = []
    for matrix in csr_array(sample(complex)), sample(complex):
        other = getattr(matrix, view)
        x = np.arange(other.shape[1] * 1.0)
        seen = [other @ x]
        matrix *= 2
        seen.append(other @ x)
        matrix.data[1] = 9
        seen.append(other @ x)
        other *= 3
        products.append([*seen, other @ x, matrix.data])
    for pair in zip(*products, strict=True):
        assert_same(*pair)


def test_a_transpose_gathers_its_values_once():
    transposed, x = csr_array(sample()).T, pk.asarray(np.ones(5))
    launches = []
    for matrix in transposed, transposed.tocsr():
        pk.eval(matrix @ x)
        before = pk.stats().launches
        pk.eval(matrix @ x)
        launches.append(pk.stats().launches - before)
    assert launches[0] == launches[1]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "a",
            "a.T",
            "a.tocsr()",
            "-a",
            "a * 2",
            "a.copy()",
            "a.astype('f4')",
            "a.toarray()",
            "a.diagonal(1)",
        ),
        *(
            "a.sum(0)",
            "a.sum(1)",
            "a @ np.ones((5, 2))",
            "np.arange(4.0) @ a",
            "pickle.loads(pickle.dumps(a))",
        ),
    ],
)
def test_a_transpose_is_scipys(on_host, text):
    ours, theirs = (eval(text, {**globals(), "a": each.T}) for each in (csr_array(sample()), sample()))
    (assert_same_matrix if issparse(ours) else assert_same)(ours, theirs)
    assert not issparse(ours) or type(ours.get()) is type(theirs)


def test_values_are_shared_unless_copied(on_host):
    data = pk.asarray(DATA)
    shared, copied = (csr_array((data, INDICES, INDPTR), copy=each) for each in (False, True))
    data[0] = -1
    assert (shared.data[0], csr_array(shared).data[0], copied.data[0]) == (-1, -1, 1)


def test_checked_indices_cannot_be_spoilt_afterwards(anywhere):
    data, indices, indptr = map(pk.asarray, (DATA, INDICES, INDPTR))
    matrix = csr_array((data, indices, indptr))
    indices[:], indptr[:], data.shape, matrix.data.shape = 10**9, -5, (7, 1), (1, 7)
    for name in "indices", "indptr":
        with pytest.raises(ValueError, match="read-only"):
            getattr(matrix, name)[0] = 10**9
        with pytest.raises(AttributeError):
            setattr(matrix, name, indices)
    with pytest.raises(ValueError, match=r"data must have the shape \(7,\)"):
        matrix.data = DATA[:3]
    assert_same_matrix(matrix, sample())


@pytest.mark.parametrize("place", [np.array, pk.asarray])
@pytest.mark.parametrize(
    ("indices", "indptr", "message"),
    [
        ([0, 3], [0, 1, 2], "indices has 3, which is out of bounds"),
        ([0, 2**32], [0, 1, 2], "indices has 4294967296"),
        ([0, -1], [0, 1, 2], "indices cannot be negative"),
        ([0], [0, 1, 1], "data has 2 elements, but indices has 1"),
        ([[0, 1]], [0, 1, 2], "indices must have 1 dimension"),
        ([0, 1], [0, 2], "indptr must have 3 elements"),
        ([0, 1], [], "indptr must have 3 elements"),
        ([0, 1], [1, 1, 2], "indptr must start with 0"),
        ([0, 1], [0, 2**32, 2], "indptr must not decrease"),
        ([0, 1], [0, -1, 2], "indptr must not decrease"),
        ([0, 1], [0, 1, 3], "indptr ends with 3"),
    ],
)
def test_malformed_rows(place, indices, indptr, message):
    with pytest.raises(ValueError, match=message):
        csr_array(([1.0, 2.0], place(indices), place(indptr)), shape=(2, 3))


@pytest.mark.parametrize("format", ["csr", "csc", "bsr", "coo"])
def test_malformed_scipy_matrix(format):
    source = sample().asformat(format)
    (source.row if format == "coo" else source.indices)[0] = 10**9
    with pytest.raises(ValueError, match="out of bounds"):
        csr_array(source)


@pytest.mark.parametrize(
    ("source", "shape", "error", "message"),
    [
        (([1], [0.5], [0, 1]), None, TypeError, "indices must hold integers"),
        (([1], ([2], [0])), (2, 2), ValueError, "row has 2"),
        (([1], ([0], [-1])), None, ValueError, "col cannot be negative"),
        (([1], ([0, 1], [0])), None, ValueError, "different lengths"),
        (([], ([], [])), None, ValueError, "pass shape="),
        (([1], [0]), None, TypeError, r"\(data, \(row, col\)\)"),
        (([1],) * 4, None, ValueError, "a tuple must be"),
        ((2, -1), None, ValueError, "cannot be negative"),
        ((2.5, 1), None, TypeError, "pair of integers"),
        ([1, 2], None, ValueError, "2 dimensions, not 1"),
        (np.eye(2), (3, 3), ValueError, "the source has the shape"),
        (np.eye(2, dtype=np.float16), None, ValueError, "not float16"),
        ([["a"]], None, ValueError, "a csr_array holds"),
        (np.ma.masked_equal(np.eye(2), 1), None, TypeError, "mask"),
    ],
)
def test_bad_sources(source, shape, error, message):
    with pytest.raises(error, match=message):
        csr_array(source, shape=shape)


@pytest.mark.parametrize(
    ("use", "error", "message"),
    [
        (lambda a: a @ np.ones(5), ValueError, r"\(5, 4\) and \(5,\) do not match"),
        (lambda a: pk.zeros((2, 4)) @ a, ValueError, r"\(2, 4\) and \(5, 4\) do not match"),
        (lambda a: a @ 2, ValueError, "1 or 2 dimensions, not 0"),
        (lambda a: a @ np.ones((2, 4, 4)), ValueError, "1 or 2 dimensions, not 3"),
        (lambda a: a @ None, TypeError, "array of numbers"),
        (lambda a: a @ a, ValueError, "do not match"),
        (lambda a: a @ sample(), ValueError, "do not match"),
        (lambda a: sample().T @ a, TypeError, "toarray"),
        (lambda a: np.ones(4) * a, TypeError, "use @"),
        (lambda a: operator.setitem(a, 0, 1), TypeError, "assignment"),
        (lambda a: a == a, TypeError, "comparisons"),
        (lambda a: a[0, 1], TypeError, "indexing of columns"),
        (lambda a: a.tocsc(), AttributeError, r"use get\(\)"),
        (lambda a: a.sum(2), np.exceptions.AxisError, "axis 2"),
        (lambda a: a.transpose((0, 1)), ValueError, "axes must be"),
        (lambda a: a.astype(int, casting="safe"), TypeError, "safe"),
        (np.asarray, TypeError, "toarray"),
        (operator.truth, ValueError, "ambiguous"),
    ],
)
def test_what_is_refused(use, error, message):
    with pytest.raises(error, match=message):
        use(csr_array(sample()))


def test_devices():
    there = csr_array(sample())
    here = there.to_device("host")
    assert there.to_device(there.device) is there and there.device.kind != "host"
    for matrix in (
        here,
        csr_array((DATA, (INDICES, INDICES)), device="host"),
        csr_array(np.eye(4), device="host"),
    ):
        results = matrix.data, matrix.indices, matrix.indptr, matrix @ np.ones(4), matrix.T, matrix.toarray()
        assert {each.device.kind for each in results} == {"host"}
    with pk.use(there.device):
        assert_same(here @ np.ones(4), sample() @ np.ones(4))
    assert pk.last_device() is there.device


def test_repr():
    assert (
        repr(csr_array(sample(), device="host")) == "<csr_array of float64, shape (5, 4), 7 entries, on host>"
    )


def test_pickles_and_copies():
    matrix = csr_array(sample())
    for other in pickle.loads(pickle.dumps(matrix)), copy.deepcopy(matrix):
        assert_same_matrix(other, sample())
    restore, (version, *stored) = matrix.__reduce__()
    assert (restore.__module__, restore.__name__, version) == ("pyker.sparse", "_restore", 1)
    with pytest.raises(ValueError, match="later pyker, in format 2"):
        restore(2, *stored)


def test_scipys_solvers_take_it():
    matrix = scipy.sparse.diags_array([-1.0, 3.0, -1.0], offsets=[-1, 0, 1], shape=(30, 30))
    b = np.arange(30.0)
    for given in csr_array(matrix), scipy.sparse.linalg.aslinearoperator(csr_array(matrix)):
        x, failure = scipy.sparse.linalg.cg(given, b, rtol=1e-10)
        assert failure == 0 and np.allclose(matrix @ x, b)


def test_adjoint_of_the_linear_operator(on_host):
    matrix, x = sample(complex), np.arange(10.0).reshape(5, 2) * 1j
    adjoint = scipy.sparse.linalg.aslinearoperator(csr_array(matrix)).H
    for each in x, x[:, 0]:
        np.testing.assert_array_equal(adjoint @ each, matrix.conj().T @ each)


def test_without_scipy(monkeypatch):
    for name in "scipy", "scipy.sparse":
        monkeypatch.setitem(sys.modules, name, None)
    matrix = csr_array([[0.0, 2.0]])
    assert (matrix @ [1.0, 3.0]).tolist() == [6]
    with pytest.raises(ImportError, match="pip install scipy"):
        matrix.get()


@pytest.mark.parametrize("data", [np.array([True, True]), np.int8([100, 100])])
def test_a_sum_adds_duplicates_in_their_own_type_first(data):
    parts = data, [0, 0], [0, 2]
    assert csr_array(parts, shape=(1, 2)).sum() == scipy.sparse.csr_array(parts, shape=(1, 2)).toarray().sum()
