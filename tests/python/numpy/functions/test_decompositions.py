"""eigh, svd and qr, and what stands on them. Builds are slow, so each form takes few dtypes and shapes.

As a script, this checks every dtype at many shapes, in the form that suits the device.
"""

import os
from pathlib import Path

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from decompositions import check_eigh, check_qr, check_svd
from helpers import counting, output_of
from like_numpy import assert_same, check, left_to_numpy
from linear_systems import general
from numerical_rows import rows
from oclgrind import run_under_oclgrind
from pyker._algorithms import launching
from pyker.numpy._machinery import numpy_routes

pytestmark = pytest.mark.filterwarnings("error::pyker.FallbackWarning")

ARRAYS = {
    "m": general((3, 3), "f8"),
    "t": general((2, 2, 3, 3), "f8", 1),
    "v": general((3,), "f8", 2),
    "tall": general((7, 3), "f8", 3),
    "y": general((7, 2), "f8", 4),
    "i": np.array([[2, 1, 0], [1, 3, 1], [0, 1, 4]]),
    "low": np.array([[1.0, 2, 3], [2, 4, 6], [1, 0, 1]]),
}

REFUSED_OR_EMPTY = """
xp.linalg.<eigh | eigvalsh | svd | svdvals | qr | pinv | cond>(<v | v[0] | m.astype('f2')>)
xp.linalg.<eigh | eigvalsh | svd | svdvals | qr | pinv | cond>(<t[:0] | t[..., :0, :0] | m[:0] | m[:, :0]>)
xp.linalg.<eigh | eigvalsh>(<tall | m, 'X' | m, None>)
xp.linalg.svd(<tall, hermitian=True | m[:, :0], False | i[:0]>)
xp.linalg.qr(<m[:0] | m[:, :0]>, <'complete' | 'r' | 'raw' | 'thin'>)
xp.linalg.pinv(m, 0.1, rtol=0.1)
xp.linalg.lstsq(<m, y | t, v | v, v | m, t[0] | m, v[0] | m.astype('f2'), v>)
xp.linalg.matrix_rank(<v | 0 * v | m[:0] | m, 0.1, rtol=0.1>)
"""

BY_KERNELS = """
xp.linalg.<eigvalsh | svdvals | qr | pinv | cond | matrix_rank>(<m | t | i>)
np.linalg.eigvalsh(t, UPLO='U'), abs(np.linalg.eigh(t).eigenvectors), abs(np.linalg.svd(t).Vh)
xp.linalg.svd(t, compute_uv=False, hermitian=True), xp.linalg.pinv(t, hermitian=True)
xp.linalg.qr(tall, <'r' | 'raw'>)
xp.linalg.pinv(<low | 0 * m | m * 1e-200 | m * 1e200 | m, 0.5 | m, rtol=None | t, rtol=[0.01, 0.5]>)
xp.linalg.matrix_rank(<low | 0 * m | t, 1.0 | t, rtol=[0.01, 0.5]>)
xp.linalg.cond(<0 * m | t, -2>)
xp.linalg.norm(t[0], <2 | -2 | 'nuc'>, (2, 1), keepdims=True)
xp.linalg.lstsq(<m | low | 0 * m | m * 1e-200>, v)
xp.linalg.lstsq(tall, <y | y[:, 0] | y, 0.9 | y, -1>)
xp.linalg.lstsq(tall @ low, y)
xp.linalg.<eigh | eigvalsh | svd | svdvals | pinv>(m * np.nan)
xp.linalg.lstsq(<m * np.nan, v | m, v * np.nan>)
xp.linalg.svdvals(m * np.inf)
xp.linalg.pinv(m, [0.1, 0.2])
"""


@pytest.fixture
def kernels_on_native(monkeypatch):
    """That device builds soonest. No call may go to LAPACK."""
    monkeypatch.setattr(launching, "_FORCED_FORM", "cpu")
    for name in numpy_routes._MOST_ELEMENTS:
        if name.startswith("linalg."):
            monkeypatch.setitem(numpy_routes._MOST_ELEMENTS, name, 0)
    with pk.use("native"), pk.profile() as profile:
        yield
    assert not [record.name for record in profile.records if record.name.startswith("linalg.")]


@pytest.mark.parametrize("text", rows(REFUSED_OR_EMPTY))
def test_refused_or_empty(text):
    check(text, **ARRAYS)


@pytest.mark.usefixtures("kernels_on_native")
@pytest.mark.parametrize("text", rows(BY_KERNELS))
def test_like_numpy(text):
    check(text, **ARRAYS)


@pytest.mark.opencl
def test_small_stacks_in_registers():
    check_eigh(3, "f8", values_too=True)
    check_svd(3, 3, "f8", values_too=True)
    check_qr(3, 3, "f8")


@pytest.mark.opencl
@pytest.mark.parametrize(("name", "waits"), [("eigh", 1), ("svd", 1), ("qr", 0)])
def test_one_kernel_and_no_download(name, waits):
    a = pk.asarray(general((500, 3, 3), "f8"))
    with counting() as counts:
        results = getattr(xp.linalg, name)(a)
    assert counts.bytes_to_host == 4 * waits and counts.launches <= 1 + waits
    assert type(results) is type(getattr(np.linalg, name)(np.eye(2)))


@pytest.mark.opencl
def test_a_matrix_that_is_not_finite_spoils_only_itself():
    a = general((3, 3, 3), "f8")
    a[1, 2, 0] = np.inf
    for name in "eigh", "svd":
        results = getattr(xp.linalg, name)(pk.asarray(a))
        assert all(np.isnan(x.get()[1]).all() and np.isfinite(x.get()[::2]).all() for x in results)
    a[1, 2, 0] = np.nan
    r = xp.linalg.qr(pk.asarray(a)).R.get()
    assert np.isnan(r[1, 0]).all()
    np.testing.assert_allclose(r[::2], np.linalg.qr(a[::2]).R)


@pytest.mark.opencl
def test_values_far_below_the_largest_keep_their_digits():
    a = pk.asarray(np.array([np.diag([1e-200, -1e200, 3]), np.diag([5e-324, 2e-323, 0])]))
    np.testing.assert_array_equal(xp.linalg.eigvalsh(a).get(), [[-1e200, 1e-200, 3], [0, 5e-324, 2e-323]])
    np.testing.assert_allclose(xp.linalg.svdvals(a).get(), [[1e200, 3, 1e-200], [2e-323, 5e-324, 0]], 1e-15)


def test_a_large_matrix_is_left_to_numpy():
    a = general((70, 70), "f8")
    for name in "eigvalsh", "svdvals", "pinv":
        with left_to_numpy():
            assert_same(getattr(xp.linalg, name)(pk.asarray(a)), getattr(np.linalg, name)(a))


def test_the_native_device_has_kernels_only_for_many_tiny_matrices():
    a = general((5000, 3, 3), "f8")
    for count, kernel in (5000, "diagonalise"), (100, "linalg.eigvalsh"):
        with pk.use("native"), pk.profile() as profile:
            values = xp.linalg.eigvalsh(pk.asarray(a[:count]))
        assert any(kernel in record.name for record in profile.records)
        assert_same(values, np.linalg.eigvalsh(a[:count]))


def test_a_device_without_float64_leaves_it_to_numpy(tmp_path):
    code = """
        import warnings, numpy as np, pyker as pk
        with warnings.catch_warnings(record=True) as caught:
            values = np.linalg.eigvalsh(pk.asarray(np.diag(np.float32([2, 1]))))
        print(values.tolist(), caught[0].category.__name__)
    """
    printed = output_of(tmp_path, code=code, PYKER_DEVICE="cpu:0", PYKER_PRETEND="no-float64")
    assert printed.strip() == "[1.0, 2.0] FallbackWarning"


@pytest.mark.slow
@pytest.mark.usefixtures("kernels_on_native")
@pytest.mark.parametrize(
    ("m", "n", "dtype"), [(1, 1, "f8"), (2, 2, "f4"), (2, 4, "c8"), (9, 6, "c16"), (32, 32, "f8")]
)
def test_an_item_for_each_matrix(m, n, dtype):
    check_eigh(n, dtype)
    check_svd(m, n, dtype)
    check_qr(m, n, dtype, "complete")


@pytest.mark.slow
@pytest.mark.usefixtures("kernels_on_native")
def test_by_panels():
    check_qr(130, 70, "f8")
    check_qr(70, 130, "f4")
    check_svd(5, 130, "f8")
    check("xp.linalg.qr(a, 'raw')", a=general((130, 70), "f8"))
    a, b = general((9000, 3), "f8"), general((9000, 2), "f8", 1)
    check("xp.linalg.lstsq(a, b), xp.linalg.lstsq(a, b[:, 0]), xp.linalg.pinv(a)", a=a, b=b)


@pytest.mark.slow
def test_a_long_fit_of_many_columns_leaves_only_its_triangle_to_numpy(monkeypatch):
    monkeypatch.setattr(launching, "_FORCED_FORM", "cpu")
    a, b = general((900, 40), "f8"), general((900,), "f8", 1)
    with pk.profile() as profile:
        check("xp.linalg.lstsq(a, b)", "native", a=a, b=b)
    assert any("factor_panels" in record.name for record in profile.records)


IN_GROUPS = """
from decompositions import *
from like_numpy import check
from pyker._algorithms.linalg import qr

a = general((1, 6, 5), "c16")
check("w, v = xp.linalg.eigh(a[:, :5]); w, v * w[:, None] @ v.conj().mT", a=a)
check("u, s, vh = xp.linalg.svd(a); s, u[..., :5] * s[:, None] @ vh, u @ u.conj().mT", a=a)
check("xp.linalg.qr(a, 'complete')", a=a)
qr.qr_form = lambda *_: None
check("xp.linalg.qr(a[..., :3], 'raw')", a=a)
print(pk.last_device().name)
"""


@pytest.mark.slow
def test_a_group_for_each_matrix_has_no_races(tmp_path):
    folders = Path(__file__).parent, Path(check.__code__.co_filename).parent, os.environ.get("PYTHONPATH")
    path, checks = os.pathsep.join(map(str, filter(None, folders))), ("--data-races", "--check-api")
    name = run_under_oclgrind(tmp_path, code=IN_GROUPS, checks=checks, PYKER_TUNE="gpu", PYTHONPATH=path)
    assert "Oclgrind" in name


if __name__ == "__main__":
    for each in "float32", "float64", "complex64", "complex128":
        for height, width in (2, 2), (3, 3), (4, 3), (7, 8), (32, 32), (700, 5):
            check_eigh(width, each, values_too=True)
            check_svd(height, width, each, values_too=True)
            check_qr(height, width, each)
        check_qr(333, 200, each)
