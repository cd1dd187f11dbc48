"""Device arrays beside other libraries' objects, and as the scalars of ordinary Python."""

import copy
import pickle

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
import scipy.sparse
import scipy.stats
from like_numpy import left_to_numpy
from pyker import clrt

M = np.array([[1.0, 2.0], [3.0, 4.0]])


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize(
    "text", ["matrix * a", "a * matrix", "a + sparse", "sparse / a[0, 1]", "a @ sparse", "a + np.ma.masked"]
)
def test_an_operand_with_its_own_arithmetic_keeps_it(text):
    names = {"np": np, "matrix": np.matrix(M.T), "sparse": scipy.sparse.csr_matrix(M)}
    want = eval(text, {**names, "a": M})
    with left_to_numpy():
        got = eval(text, {**names, "a": pk.asarray(M)})
    assert str(got) == str(want)


def test_a_masked_scalar_keeps_its_mask_in_a_ufunc():
    with left_to_numpy():
        assert xp.add(pk.asarray(M), np.ma.masked).mask.all()


@pytest.mark.opencl
def test_nditer_refuses_to_write_to_a_copy():
    assert [float(x) for x in xp.nditer(pk.asarray(M))] == [1, 2, 3, 4]
    with pytest.raises(ValueError, match="read-only"):
        xp.nditer(pk.asarray(M), op_flags=["readwrite"])


@pytest.mark.parametrize("name", ["default_rng", "RandomState"])
def test_scipy_takes_our_generators_and_copies_keep_their_place(name):
    ours, theirs = getattr(xp.random, name)(3), getattr(np.random, name)(3)
    draws = [np.asarray(scipy.stats.norm.rvs(size=3, random_state=each)) for each in (ours, theirs)]
    np.testing.assert_allclose(*draws, rtol=1e-15)
    want = theirs.standard_normal(3)
    for each in copy.deepcopy(ours), pickle.loads(pickle.dumps(ours)), ours:
        np.testing.assert_array_equal(each.standard_normal(3).get(), want)


def test_questions_about_an_array_read_none_of_it():
    a = pk.asarray(M)
    before = pk.stats()
    assert (xp.isscalar(a), xp.isscalar(a[0, 0]), xp.iterable(a), xp.iterable(a[0, 0])) == (0, 1, 1, 0)
    assert pk.stats() == before


def test_a_kernel_takes_an_element_as_a_number():
    @pk.kernel
    def count(n, out):
        for j in range(n):
            out[clrt.get_global_id(0)] += j

    out = pk.zeros(1, int)
    count(pk.asarray([2, 5])[1], out, global_work_size=1)
    assert out.tolist() == [10]


@pytest.mark.opencl
def test_exact_arithmetic_on_scalars_that_are_read_needs_no_kernel():
    def steps(a):
        x, y = a[0, 1], a[1, 0]
        seen = []
        for k in range(60):
            x = (x * y + k) / (1 + abs(x)) if x < y else np.sqrt(x) - 0.1
            seen.append(float(x))
        return seen

    a = pk.asarray(M)
    before = pk.stats().launches
    assert steps(a) == steps(M) and pk.stats().launches == before
