"""solve, inv, det and cholesky, and what stands on them. Builds are slow, so each form takes few dtypes.

As a script, this checks every dtype at every size, in the form that suits the device.
"""

import os
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from like_numpy import check, left_to_numpy
from linear_systems import (
    check_cholesky,
    check_determinants,
    check_indefinite,
    check_singular,
    check_solve,
    definite,
    factored_panels,
    general,
)
from numerical_rows import checking, rows
from oclgrind import run_under_oclgrind
from pyker._algorithms import launching
from pyker._algorithms.linalg import lu_cpu, lu_gpu

ARRAYS = {
    "m": general((3, 3), "f8"),
    "t": general((2, 1, 3, 3), "f8", 1),
    "r": general((4, 3, 2), "f8", 2),
    "v": general((3,), "f8", 3),
    "s": definite(2, 3, "f8"),
    "w": general((2, 2, 4), "f8", 4),
    "i": np.array([[2, 1, 0], [1, 3, 1], [0, 1, 4]]),
    "e": np.zeros((0, 3, 3)),
    "z": np.zeros((2, 0, 0)),
}

ON_HOST = """
xp.linalg.<inv | det | slogdet | cholesky>(i.astype(<'?' | 'u1' | 'f2' | 'f4' | 'c8' | 'c16'>))
xp.linalg.solve(i.astype(<'i1' | 'f2' | 'f4' | 'c8'>), v.astype(<'i2' | 'f2' | 'f4' | 'f8' | 'c8'>))
xp.linalg.<inv | det | slogdet | cholesky>(<v | r | v[0] | [[4, 1], [1, 3]]>)
xp.linalg.solve(<m | t | t[:, 0] | r | v | e>, <v | v[:2] | v[0] | m | r | r.mT | r[:1] | [1, 2, 3]>)
xp.linalg.matrix_power(<m | i | t | e | r | v | 0 * m>, <0 | 1 | 5 | -1 | -6 | -1.0>)
xp.linalg.tensorsolve(<w | w.T | r | m>, <w[..., 0] | w[0, 0] | v><, (0,) | , (1, 0, 1) | , (3,) | >)
xp.linalg.tensorinv(<w | w.T | r>, <0 | 1 | 2 | 3>)
"""

ON_DEVICE = """
xp.linalg.solve(<m | t>, <v | r | r[..., :0] | r[:0]>)
np.linalg.solve(i, v)
xp.linalg.<inv | det | slogdet>(<m | t | i | e | z | m[:1, :1] | 0 * m>)
xp.linalg.cholesky(<s | i | e | z | -s | 0 * s>)
xp.linalg.cholesky(xp.triu(s), upper=True)
xp.linalg.solve(0 * m, r[..., :0])
xp.linalg.matrix_power(m, -1)
xp.linalg.tensorinv(w), xp.linalg.tensorsolve(w, w[..., 0])
xp.linalg.inv(<[[1, 2], [3, 6]] | [[1, 2, 3], [4, 5, 6], [1, 2, 3]]>)
xp.linalg.<inv | cholesky>([[<np.nan | np.inf>, 1], [0, 1]])
xp.linalg.<det | slogdet>([[np.inf, 1], [1, 1]])
xp.linalg.<det | slogdet>(np.diag([1e300, -1e300, 1e-310, <1e-280 | 1e300>]))
"""

THROUGH_THE_HOST = """
xp.linalg.<eig | eigvals>(s)
xp.linalg.cond(s, 1)
"""


def check_row(text, device, **options):
    check(text, device, **options, **ARRAYS)


test_row = checking(ON_HOST, ON_DEVICE, check_row=check_row)


@pytest.mark.parametrize("text", rows(THROUGH_THE_HOST))
def test_the_rest_is_left_to_numpy(text):
    check_row(text, None, may_fall_back=True)
    with left_to_numpy():
        eval(text, {"xp": xp, **{name: pk.asarray(a) for name, a in ARRAYS.items()}})


def test_tensorsolve_counts_negative_axes_from_the_end():
    a = pk.asarray(np.random.default_rng(0).random((4, 2, 2)), device="host")
    assert xp.linalg.tensorsolve(a, a[0], (-3,)).tolist() == xp.linalg.tensorsolve(a, a[0], (0,)).tolist()


def test_results_have_numpys_fields():
    s = pk.asarray(ARRAYS["s"])
    assert type(xp.linalg.slogdet(s)) is type(np.linalg.slogdet(ARRAYS["s"]))
    with left_to_numpy():
        assert isinstance(xp.linalg.eig(s).eigenvectors, pk.ndarray)


@pytest.mark.opencl
def test_a_nan_spreads_and_is_no_error():
    a = pk.asarray([[[0, 1], [np.nan, 1]], [[1, 0], [0, 2]]])
    np.testing.assert_array_equal(xp.linalg.det(a).get(), [np.nan, 2])
    np.testing.assert_array_equal(xp.linalg.solve(a, [1.0, 1.0]).get(), [[np.nan, 1], [1, 0.5]])


def test_without_memory_it_moves_on():
    a, device = general((40, 40), "f8"), pk.empty(0).device
    with pk.use([device, "host"]):
        ours = pk.asarray(a)
        with pk.memory_limit(device, 0), pytest.warns(pk.FallbackWarning):
            got = xp.linalg.inv(ours).get()
    np.testing.assert_allclose(got, np.linalg.inv(a))


def check_size(n, dtype):
    check_solve(3, n, 135, dtype)
    check_singular(3, n, dtype)
    check_determinants(3, n, dtype)
    check_cholesky(3, n, dtype)
    check_indefinite(3, n, dtype)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("form", "dtype", "sizes"),
    [("cpu", "float64", (2, 4)), ("cpu", "complex64", (5, 64, 290)), ("gpu", "float32", (8, 9, 70, 165))],
)
def test_each_form(monkeypatch, form, dtype, sizes):
    monkeypatch.setattr(launching, "_FORCED_FORM", form)
    for n in sizes:
        check_size(n, dtype)


@pytest.mark.parametrize("is_wide_refused", [False, True])
def test_both_forms_pick_the_same_pivots_in_a_tall_panel(monkeypatch, is_wide_refused):
    """It has many ties, and more rows than a group loads at once."""
    if is_wide_refused:
        monkeypatch.setattr(lu_gpu, "launch_rows", Mock(side_effect=ValueError("too large for the kernel")))
    results = [factored_panels(steps, (2, 6, 4200)) for steps in (lu_cpu, lu_gpu)]
    np.testing.assert_equal(*results)
    assert np.abs(results[0][0][..., 6:]).max() <= 1


def test_a_long_float64_product_in_large_tiles(monkeypatch):
    monkeypatch.setattr(launching, "_FORCED_FORM", "gpu")
    count = pk.empty(0).device.compute_units
    a, b = general((count, 130, 259), "f8"), general((count, 259, 133), "f8", 1)
    np.testing.assert_allclose((pk.asarray(a) @ pk.asarray(b)).get(), a @ b, atol=1e-11)


OCLGRIND_CHECKS = {
    "cpu": "check_solve(1, 67, 2, 'f4'); check_cholesky(1, 67, 'f4'); check_solve(2, 3, 17, 'c8')",
    # Its local memory holds no complex128 matrix of this size, so they go by panels.
    "gpu": "check_solve(1, 45, 2, 'c16'); check_cholesky(1, 45, 'c16'); check_solve(2, 9, 9, 'f4'); "
    "factored_panels(lu_gpu, (1, 3, 1100))",
}


@pytest.mark.slow
@pytest.mark.parametrize("form", OCLGRIND_CHECKS)
def test_no_races_or_stray_accesses(tmp_path, form):
    path = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
    code = "from linear_systems import *\nfrom pyker._algorithms.linalg import lu_gpu\n"
    code += f"{OCLGRIND_CHECKS[form]}\nprint(pk.last_device().name)"
    checks = "--data-races", "--check-api"
    name = run_under_oclgrind(tmp_path, code=code, checks=checks, PYKER_TUNE=form, PYTHONPATH=path)
    assert "Oclgrind" in name


if __name__ == "__main__":
    for each in "float32", "float64", "complex64", "complex128":
        for size in 1, 3, 7, 20, 64, 100, 333:
            check_size(size, each)
