"""pyker.sparse.linalg against SciPy's: the same iterates, the same stops and the same errors."""

import os
from pathlib import Path

import numpy as np
import pyker as pk
import pytest
import scipy.sparse
import scipy.sparse.linalg as reference
from helpers import counting, import_text
from oclgrind import run_under_oclgrind
from PIL import Image
from pyker.sparse import csr_array, linalg

SOLVERS = ["cg", "bicgstab", "gmres"]
SAMPLE = Path(__file__).parents[3] / "samples" / "poisson.py"


def problem(name, dtype=np.float64, n=60):
    """Well conditioned, so that rounding does not change the count of iterations. Hermitian for cg."""
    rng = np.random.default_rng(n)

    def draw(size):
        return rng.uniform(-1, 1, size) + (
            1j * rng.uniform(-1, 1, size) if np.dtype(dtype).kind == "c" else 0
        )

    above = draw(n - 1)
    bands = above.conj() if name == "cg" else draw(n - 1), rng.uniform(3, 9, n), above
    matrix = scipy.sparse.diags_array(bands, offsets=(-1, 0, 1), dtype=dtype, format="csr")
    return matrix, draw(n).astype(dtype)


def jacobi(matrix):
    return scipy.sparse.diags_array(1 / matrix.diagonal(), format="csr")


def assert_as_scipy(name, matrix, b, ours=None, **options):
    expected, expected_info = getattr(reference, name)(matrix, b, **options)
    x, info = getattr(linalg, name)(matrix if ours is None else ours, b, **options)
    assert isinstance(x, pk.ndarray) and type(info) is int and info == expected_info
    # Far below the solver's tolerance, so one iteration more or less would show.
    close = 200 * np.finfo(expected.dtype).eps * np.abs(expected).max(initial=0)
    np.testing.assert_allclose(x.get(), expected, rtol=0, atol=close, strict=True)
    return info


@pytest.fixture
def on_host():
    """For what is the same on all devices, since each step costs a build."""
    with pk.use("host"):
        yield


def check_stops(name, dtype):
    matrix, b = problem(name, dtype)
    assert assert_as_scipy(name, matrix, b, csr_array(matrix), rtol=1e-3) == 0
    assert assert_as_scipy(name, matrix, b, x0=b[::-1], rtol=0, atol=0.01, M=jacobi(matrix)) == 0
    short = {"restart": 3} if name == "gmres" else {}
    infos = [assert_as_scipy(name, matrix, b, rtol=1e-3, maxiter=k, **short) for k in range(1, 11)]
    assert infos[0] == 1 and infos[-1] == 0


@pytest.mark.parametrize(
    ("name", "dtype"),
    [*((name, np.float64) for name in SOLVERS), ("cg", np.float32), ("gmres", np.complex64)],
)
def test_stops_where_scipy_does(name, dtype):
    check_stops(name, dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
@pytest.mark.parametrize("name", SOLVERS)
def test_stops_where_scipy_does_on_the_host(on_host, name, dtype):
    check_stops(name, dtype)


@pytest.mark.parametrize("name", SOLVERS[:2])
def test_long_vectors_stay_on_the_device(name):
    matrix, b = problem(name, n=70_001)
    ours, right = csr_array(matrix), pk.asarray(b)
    assert assert_as_scipy(name, matrix, b, ours, rtol=1e-9) == 0
    with counting() as counts:
        getattr(linalg, name)(ours, right, rtol=1e-9)
    assert counts.bytes_to_host + counts.bytes_to_device < 2000
    assert np.array_equal(right.get(), b)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("cg", {}),
        ("bicgstab", {}),
        ("bicgstab", {"rtol": 1e-4}),
        ("gmres", {"callback_type": "x", "restart": 4}),
        ("gmres", {"callback_type": "pr_norm", "restart": 4}),
        ("gmres", {"callback_type": "legacy", "restart": 4, "maxiter": 6}),
    ],
)
def test_callbacks_and_operators_are_called_as_in_scipy(name, options):
    matrix, b = problem(name)

    def history(module, matrix, inverse):
        seen, products = [], []

        def multiply(x):
            products.append(type(x))
            return matrix @ x

        operator = module.LinearOperator(matrix.shape, multiply, dtype=float)
        _, info = getattr(module, name)(
            operator, b, M=inverse, callback=lambda x: seen.append(np.array(x)), **options
        )
        return seen, products, info

    seen, products, info = history(linalg, csr_array(matrix), jacobi(matrix))
    expected, expected_products, expected_info = history(reference, matrix, jacobi(matrix))
    np.testing.assert_allclose(seen, expected, rtol=0, atol=1e-13)
    assert products == [pk.ndarray] * len(expected_products) and info == expected_info


@pytest.mark.parametrize("name", SOLVERS)
def test_kinds_of_argument(on_host, name):
    matrix, b = problem(name)
    factors = reference.splu(jacobi(jacobi(matrix)).tocsc())
    for ours in matrix.toarray(), pk.asarray(matrix.toarray()), csr_array(matrix.T).T, matrix.tocoo():
        assert_as_scipy(name, matrix, b[:, None], ours)
    assert_as_scipy(name, reference.aslinearoperator(matrix), list(b))
    assert_as_scipy(name, matrix, b, M=reference.LinearOperator(matrix.shape, factors.solve), x0="Mb")
    assert_as_scipy(name, matrix, b * 1j)
    assert_as_scipy(name, matrix.astype(np.float32), np.arange(60, dtype=np.int8))
    assert_as_scipy(name, matrix.astype(int), b.astype(np.float32))
    assert_as_scipy(name, matrix, 0 * b, x0=b)
    assert_as_scipy(name, np.zeros((0, 0)), np.zeros(0))
    assert_as_scipy(name, matrix, b, x0=reference.spsolve(matrix, b))
    guess = pk.asarray(b)
    x, info = getattr(linalg, name)(linalg.LinearOperator((60, 60), lambda x: x), 2 * b, guess)
    assert info == 0 and np.allclose(x.get(), 2 * b) and np.array_equal(guess.get(), b)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_breakdowns():
    swap, first = scipy.sparse.csr_array([[0.0, 1], [1, 0]]), np.array([1.0, 0])
    assert assert_as_scipy("bicgstab", swap, first) == -11
    assert assert_as_scipy("bicgstab", swap, first * 1e-20) == -10
    assert assert_as_scipy("gmres", swap, first) == 0
    assert assert_as_scipy("gmres", scipy.sparse.csr_array([[0.0, 0], [0, 1]]), first) == 20
    for name in SOLVERS:
        x, info = getattr(linalg, name)(swap, [np.nan, 1], maxiter=3)
        assert info == 3 and np.isnan(x.get()).all()


@pytest.mark.parametrize("name", SOLVERS)
@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"A": np.ones((3, 2))}, ValueError),
        ({"A": np.ones((3, 3, 3))}, ValueError),
        ({"A": "matrix"}, TypeError),
        ({"b": np.ones(4)}, ValueError),
        ({"x0": np.ones((1, 3))}, ValueError),
        ({"M": np.eye(2)}, ValueError),
        ({"atol": -1}, ValueError),
        ({"atol": None}, ValueError),
        ({"maxiter": 2.5}, TypeError),
    ],
)
def test_bad_arguments(on_host, name, change, error):
    for module in reference, linalg:
        with pytest.raises(error):
            getattr(module, name)(**{"A": np.eye(3), "b": np.ones(3), **change})


def test_a_complex_preconditioner_does_not_lose_its_imaginary_part(on_host):
    with pytest.raises(TypeError):
        linalg.cg(np.eye(3), np.ones(3), M=1j * np.eye(3))


def test_operators_combine_as_in_scipy(on_host):
    rng = np.random.default_rng(0)
    a, b = rng.random((4, 3)) + 1j * rng.random((4, 3)), rng.random((3, 3))

    def operators(module):
        class Subclass(module.LinearOperator):
            def _matmat(self, x):
                return a @ x

            def _adjoint(self):
                return module.aslinearoperator(a.conj().T)

        one = module.LinearOperator((4, 3), lambda x: a @ x, lambda x: a.conj().T @ x)
        two, three = Subclass(complex, (4, 3)), module.aslinearoperator(scipy.sparse.csr_array(b))
        return one, two, three, one.H, one.T, two.T.H, 2j * one - two / 4, -one @ three**2, one.H * two

    for ours, theirs in zip(operators(linalg), operators(reference), strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        right, left = rng.random((ours.shape[1], 2)) + 1j, rng.random((ours.shape[0], 2)) - 1j
        for use in (
            lambda op: op @ right,  # noqa: B023
            lambda op: op(right[:, 0]),  # noqa: B023
            lambda op: op.matvec(right[:, :1]),  # noqa: B023
            lambda op: op.rmatvec(left[:, 0]),  # noqa: B023
            lambda op: op.rmatmat(left),  # noqa: B023
            lambda op: left.T @ op,  # noqa: B023
        ):
            np.testing.assert_allclose(use(ours).get(), use(theirs), rtol=1e-13, strict=True)


@pytest.mark.parametrize(
    ("use", "error"),
    [
        (lambda op: op @ np.ones(3), ValueError),
        (lambda op: op.matmat(np.ones(2)), ValueError),
        (lambda op: op @ 2, ValueError),
        (lambda op: op @ op, ValueError),
        (lambda op: op + op.H, ValueError),
        (lambda op: op**2, ValueError),
        (lambda op: op.rmatvec(np.ones(3)), NotImplementedError),
        (lambda op: type(op)((2, 2), op.matvec), ValueError),
        (lambda op: type(op)((2,), op.matvec), ValueError),
    ],
)
def test_bad_uses_of_an_operator(on_host, use, error):
    for module in reference, linalg:
        with pytest.raises(error):
            use(module.LinearOperator((3, 2), lambda x: np.ones((3, 2)) @ x))


@pytest.mark.slow
def test_a_gpus_steps_have_no_races(tmp_path):
    code = """
        from test_sparse_solvers import *

        for n in 30, 2100:    # One work-group, and two.
            assert_as_scipy("cg", *problem("cg", n=n), rtol=0.01)
        print(pk.last_device().name)
    """
    folders = Path(__file__).parent, Path(__file__).parents[2], os.environ.get("PYTHONPATH")
    path, checks = os.pathsep.join(map(str, filter(None, folders))), ("--data-races", "--check-api")
    name = run_under_oclgrind(tmp_path, code=code, checks=checks, PYKER_TUNE="gpu", PYTHONPATH=path)
    assert "Oclgrind" in name


def test_the_sample_solves_its_equation(tmp_path):
    sample = import_text(tmp_path / "poisson.py", SAMPLE.read_text())
    density = np.random.default_rng(0).normal(size=(9, 14))
    u = np.pad(sample.solve(density, 0.5, 1e-12), 1)
    curvature = (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]) / 0.25
    np.testing.assert_allclose(-curvature, density, atol=1e-10)


def test_the_sample_writes_its_picture(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.argv", ["poisson.py", "--side", "40", "--out", str(tmp_path)])
    import_text(tmp_path / "poisson.py", SAMPLE.read_text()).main()
    with Image.open(tmp_path / "poisson.png") as image:
        assert image.size == (40, 40) and len(np.unique(image)) > 10
