"""Matrix products by CLBlast, and the choice between those and ours."""

from types import SimpleNamespace

import numpy as np
import pyker as pk
import pytest
from pyker import _native
from pyker._algorithms.linalg import matmul_clblast
from pyker._algorithms.linalg.matmul import matmul
from test_algorithms import assert_same, backwards, check_matmul, numbers, repeated, transposed

pytestmark = pytest.mark.opencl


def goes_to_clblast(*sizes, dtype):
    with pk.profile() as profile:
        check_matmul(*sizes, dtype)
    return any(record.name == "CLBlast" for record in profile.records)


@pytest.fixture
def always(monkeypatch):
    monkeypatch.setenv("PYKER_CLBLAST", "always")


def within_more(values):
    room = np.pad(values, 3, constant_values=np.nan)
    return pk.asarray(room)[3:-3, 3:-3, 3:-3]


def by_columns(values):
    return within_more(values.mT.copy()).mT


@pytest.mark.slow
@pytest.mark.parametrize("place", [pk.asarray, within_more, by_columns, transposed, backwards])
def test_any_layout(always, place):
    for sizes in (2, 19, 35, 21), (1, 1, 7, 5), (2, 5, 1, 1):
        check_matmul(*sizes, "complex64", place)


def test_one_matrix_for_a_whole_stack(always):
    a, b = numbers((3, 9, 8), "complex64"), numbers((3, 8, 7), "complex64", 1)
    assert_same(matmul(pk.asarray(a), repeated(b)), a @ b[0])


def test_it_keeps_its_place_among_other_work(always):
    values = numbers((1, 12, 12), "complex64")
    a = pk.asarray(values)
    product = matmul(a + 1, a)
    a[...] = 0
    assert_same(product + 1, (values + 1) @ values + 1)


@pytest.mark.parametrize(
    ("setting", "dtype", "is_used"),
    [("always", "complex64", True), ("always", "int32", False), ("never", "complex64", False)],
)
def test_the_setting(monkeypatch, setting, dtype, is_used):
    monkeypatch.setenv("PYKER_CLBLAST", setting)
    assert goes_to_clblast(1, 9, 8, 7, dtype=dtype) == is_used


@pytest.mark.parametrize(
    ("kind", "dtype", "sizes", "is_used"),
    [
        ("gpu", "complex64", (2048, 2048, 2048), False),
        ("gpu", "complex128", (4000, 2000, 3000), True),
        ("gpu", "float64", (2048, 2048, 2048), False),
        ("gpu", "complex128", (4096, 64, 4096), False),
        ("gpu", "complex128", (4096, 4096, 64), False),
        ("cpu", "complex128", (2048, 2048, 2048), False),
    ],
)
def test_the_rule(kind, dtype, sizes, is_used):
    (m, k, n), device = sizes, SimpleNamespace(_has_parallel_groups=kind == "gpu", _matrix_unit_rows=0)
    a, out = (SimpleNamespace(device=device, dtype=np.dtype(dtype), shape=(1, m, width)) for width in (k, n))
    assert matmul_clblast._is_faster(a, out) == is_used


def test_without_it_our_kernels_serve(monkeypatch):
    monkeypatch.setattr(matmul_clblast, "_is_faster", lambda a, out: True)
    assert goes_to_clblast(1, 9, 8, 7, dtype="complex64")
    monkeypatch.setattr(_native, "has_clblast", lambda: False)
    assert not goes_to_clblast(1, 9, 8, 7, dtype="complex64")


def test_a_wrong_setting(monkeypatch):
    monkeypatch.setenv("PYKER_CLBLAST", "1")
    with pytest.raises(ValueError, match="auto, always or never, not '1'"):
        check_matmul(1, 9, 8, 7, "complex64")


def test_forced_but_missing(always, monkeypatch):
    monkeypatch.setattr(_native, "has_clblast", lambda: False)
    with pytest.raises(RuntimeError, match="install libclblast1"):
        check_matmul(1, 9, 8, 7, "complex64")


def test_shapes_that_do_not_fit_never_reach_it():
    a = pk.zeros((1, 2, 3), "float32")
    with pytest.raises(ValueError, match="cannot multiply"):
        _native.clblast_multiply(a, a, pk.empty((1, 2, 3), "float32"))
