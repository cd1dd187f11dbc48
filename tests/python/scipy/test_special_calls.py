"""Where pyker.scipy.special may be called, with what types, and how SciPy's own functions reach it."""

import itertools
import pickle
import warnings

import numpy as np
import pyker as pk
import pytest
import scipy.special as theirs
from helpers import counting, output_of
from pyker._stand_ins import scipy_special, stand_in
from pyker.scipy import special

X = np.linspace(0.05, 0.95, 12)
UFUNCS = [name for name in special.__all__ if isinstance(getattr(theirs, name), np.ufunc)]
SAMPLES = [True, 1, 1.0, *(np.ones(1, code) for code in "?bHilefd")]


def assert_same(ours, expected, rtol=1e-12):
    ours = ours.get() if isinstance(ours, pk.ndarray) else ours
    assert (ours.dtype, ours.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(ours, expected, rtol=rtol if ours.dtype == np.float64 else 2e-6)


@pytest.mark.parametrize("name", UFUNCS)
def test_result_types_are_scipys(name):
    function = getattr(special, name)
    for inputs in itertools.product(SAMPLES[:: 1 if function.nin < 3 else 3], repeat=function.nin):
        numbers = [x[0] if isinstance(x, np.ndarray) else x for x in inputs]
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            assert function.__wrapped__(*numbers).dtype == getattr(theirs, name)(*inputs).dtype, inputs


def test_each_of_scipys_functions_has_its_stand_in():
    assert scipy_special.NAMES | {"digamma", "jn"} == set(special.__all__)
    for name in special.__all__:
        ours = getattr(special, name)
        assert stand_in(getattr(theirs, name)) is ours
        assert pickle.loads(pickle.dumps(ours)) is ours
        assert ours.__doc__


def test_another_function_has_none_and_imports_nothing(tmp_path):
    code = """
        import sys, numpy, scipy.special
        from pyker._stand_ins import stand_in
        def erf(x): pass
        found = [stand_in(each) for each in (scipy.special.airy, numpy.i0, erf, 1)]
        print(found, "pyker.scipy" in sys.modules)
    """
    assert output_of(tmp_path, code=code) == "[None, None, None, None] False"


def test_numbers_lists_broadcasting_and_out():
    assert type(special.erf(0.5)) is np.float64 and special.erf(0.5) == pytest.approx(theirs.erf(0.5))
    assert_same(special.erf([0, 1, 2]), theirs.erf([0, 1, 2]))
    assert_same(special.xlogy(X[:, None], pk.asarray(X)), theirs.xlogy(X[:, None], X))
    assert_same(special.j0(pk.asarray(X, np.float32)), theirs.j0(X.astype(np.float32)))
    assert special.erf(pk.asarray(X[:0])).shape == (0,)
    out = pk.zeros(12)
    assert theirs.erf(pk.asarray(X), out=out) is out
    assert_same(out, theirs.erf(X))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_short_formulas_fuse(dtype):
    def formula(module, x):
        total = module.erf(x) + module.erfc(x) + module.ndtr(-9 * x) + module.gammaln(x) + module.expit(x)
        return total - module.log_expit(x) + module.logit(x) ** 2 - module.xlogy(x, x) + module.xlog1py(x, x)

    x = np.linspace(0.01, 0.99, 50_000, dtype=dtype)
    on_device = pk.asarray(x)
    with counting() as counts:
        result = formula(theirs, on_device)
        pk.eval(result)
    assert (counts.launches, counts.bytes_to_host) == (1, 0)
    assert_same(result, formula(theirs, x))


@pytest.mark.parametrize("name", ["ndtr", "gammaln", "log_expit", "logit"])
def test_lazy_forms_keep_the_edges(name):
    x = np.array([np.nan, -np.inf, np.inf, -1e200, 1e200, -37, -2, -0.0, 0, 1e-30, 0.5, 1, 2, 800])
    with np.errstate(all="raise"):
        ours = getattr(special, name)(pk.asarray(x))
    assert_same(ours, getattr(theirs, name)(x))


def test_scipys_ufunc_stays_on_the_device():
    x = pk.asarray(np.tile(X, 5000))
    with counting() as counts:
        result = theirs.j0(x * 2 + 1)
    assert (counts.launches, counts.bytes_to_host) == (1, 0)
    assert_same(result, theirs.j0(np.tile(X, 5000) * 2 + 1))


@pytest.mark.filterwarnings("ignore:.*ran on the host")
def test_other_forms_are_left_to_scipy():
    assert_same(theirs.erf(pk.asarray(X + 1j)), theirs.erf(X + 1j))
    assert_same(theirs.xlogy.outer(pk.asarray(X), X), theirs.xlogy.outer(X, X))
    out = pk.zeros(12)
    theirs.erf(pk.asarray(X), out=out, where=X > 0.5)
    assert_same(out, np.where(X > 0.5, theirs.erf(X), 0))


def test_bad_input():
    for function in special.erf, special.j0, special.logsumexp, special.softmax:
        with pytest.raises(TypeError, match="complex"):
            function(pk.asarray(X + 1j))
    with pytest.raises(TypeError):
        special.erf("one")
    with pytest.raises(TypeError):
        special.beta(X)
    with pytest.raises(ValueError):
        special.xlogy(pk.asarray(X), pk.asarray(X[:5]))
    out = pk.zeros(12, np.int32)
    with pytest.raises(TypeError):
        theirs.erf(pk.asarray(X), out=out)
    assert not out.get().any()
    with pytest.raises(np.exceptions.AxisError):
        special.logsumexp(pk.asarray(X), axis=1)


def row_formula(row):
    return theirs.erfcx(row[0]) + special.gamma(3) * theirs.k0(row).sum() + special.logsumexp(row, b=row)


@pk.kernel
@pk.bind("global_work_size", "len(out)")
def in_a_kernel(a, out):
    i = pk.clrt.get_global_id(0)
    out[i] = row_formula(a[i])


@pk.offload
def in_a_loop(a, out):
    for i in pk.prange(len(out)):
        out[i] = row_formula(a[i])


@pytest.mark.parametrize("function", [in_a_kernel, in_a_loop])
def test_in_compiled_code(function):
    a, out = X.reshape(4, 3), np.zeros(4)
    with counting() as counts:
        function(a, out)
    assert counts.launches > 0
    expected = theirs.erfcx(a[:, 0]) + 2 * theirs.k0(a).sum(1) + theirs.logsumexp(a, 1, a)
    assert_same(out, expected)


def test_in_a_whole_function():
    def mixture(module, a):
        return module.logsumexp(theirs.log_ndtr(a), axis=1) + module.softmax(a, axis=0).max()

    a = X.reshape(4, 3).astype(np.float32)
    assert_same(pk.jit(lambda a: mixture(special, a))(a), mixture(theirs, a))


def test_on_the_host():
    with pk.use("host"):
        x = pk.asarray(np.array([-1, 0, 0.3, 7, np.inf]))
        for name in "ndtr", "gammaln", "y1", "logit":
            assert_same(getattr(special, name)(x), getattr(theirs, name)(x.get()))
        assert_same(special.jv(2.5, x), theirs.jv(2.5, x.get()))


def test_derivative_of_spherical_jn():
    n, x = np.arange(-1, 5)[:, None], np.array([0, 0.3, -2, 9, np.inf, np.nan])
    with pk.use("native"):  # PoCL takes long to build it.
        assert_same(special.spherical_jn(n, x, derivative=True), theirs.spherical_jn(n, x, derivative=True))


def rows_with_edges(values):
    return np.array(list(itertools.product(values, repeat=3)))


EXPONENTS = rows_with_edges([0, -40, 1000, np.inf, -np.inf, np.nan])


@pytest.mark.parametrize("place", [np.asarray, pk.asarray])
def test_logsumexp_at_the_edges(place):
    assert_same(special.logsumexp(place(EXPONENTS), axis=1), theirs.logsumexp(EXPONENTS, axis=1))
    a, b = np.broadcast_arrays(EXPONENTS[:, None], rows_with_edges([0, 2, -0.75]))
    with np.errstate(all="ignore"):
        expected = theirs.logsumexp(np.where(b == 0, -np.inf, a), -1, b, return_sign=True)
        ours = special.logsumexp(place(a), -1, place(b), return_sign=True)
    # Where the answer is not finite SciPy sums plainly, and so takes exp(1000) for an infinity.
    is_plain = ~((a == 1000).any(-1) & (a == np.inf).any(-1))
    for mine, right in zip(ours, expected, strict=True):
        assert_same(np.asarray(mine.get() if place is pk.asarray else mine)[is_plain], right[is_plain])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("a", "options"),
    [
        (X.reshape(2, 3, 2), {"axis": (0, 2), "keepdims": True}),
        (X.astype(np.float32), {"b": 0.5}),
        (X.astype(np.float32), {"b": X}),
        (X.reshape(4, 3), {"axis": 0, "b": [1, -1, 0]}),
        (X, {"b": X.reshape(12, 1), "axis": -1}),
        ([1, 2, 3], {}),
        (2.0, {"keepdims": True}),
        (np.zeros((2, 0)), {"axis": 1}),
        ([-np.inf, -np.inf], {}),
    ],
)
def test_forms_of_logsumexp(a, options):
    assert_same(special.logsumexp(a, **options), theirs.logsumexp(a, **options))


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
def test_softmax(name):
    with np.errstate(all="ignore"):
        expected = getattr(theirs, name)(EXPONENTS, axis=1)
    assert_same(getattr(special, name)(pk.asarray(EXPONENTS), axis=1), expected)
    assert_same(getattr(special, name)([[1, 2], [3, 4]]), getattr(theirs, name)([[1, 2], [3, 4]]))
