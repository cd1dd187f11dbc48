"""Numba's helpers and types give in compiled code what Numba gives."""

import math

import numba
import numpy as np
import pyker as pk
import pytest
from pyker import bind, clrt, kernel

SINGLES = np.float32([0.1, 2.7, -3])
BYTES = np.uint8([200, 220, 7])


def agrees(function, *arguments, decorator=pk.task):
    """The undecorated function calls Numba itself."""
    with np.errstate(all="ignore"):
        wanted, found = function(*arguments), decorator(function)(*arguments)
    wanted, found = (each if isinstance(each, tuple) else (each,) for each in (wanted, found))
    for ours, theirs in zip(found, wanted, strict=True):
        assert type(ours) is type(theirs)
        np.testing.assert_array_equal(ours, theirs, strict=True)


@numba.njit("int8(int32, float32)")
def narrow(n, x):
    return n // 3 + x


@numba.njit("Tuple((f4, b1, UniTuple(u1, 2)))(f4[:], UniTuple(i2, 2), optional(i8))")
def parts(a, pair, extra):
    return a[0] / 3, pair[0], (pair[1], 300 if extra is None else extra)


@numba.njit("void(float32[::1], int64)")
def store(a, value):
    a[0] = value


def test_a_signature_converts_arguments_and_results():
    def calls(n, x, a):
        b = a.copy()
        store(b, x)
        return narrow(n, x), narrow(x=n % 7, n=x), b[0], *parts(a, (n, -1), None), parts(a, (0, 1), x)[2]

    agrees(calls, 2**32 + 1000, 2.75, SINGLES)


@numba.njit(["f4(f4, f4)", "f8(f8, f8)", "i8(i8, i8)", "f8(f4[:], i8)", "f8(f4[:, :], i8)"])
def third(x, y):
    return np.sum(np.asarray(x)) / 3 + y


@numba.njit
def thirds(a, b):
    return third(a[0], a[1]) * a[2], third(a[0], 0.1), third(b[0], b[1])


def test_the_best_signature_is_chosen():
    def calls(a, b, m):
        return third(a[0], a[1]), third(a[0], 0.1), third(b[0], 1), third(a, 1), third(m, 1), *thirds(a, b)

    agrees(calls, SINGLES, BYTES, np.float32([[1, 2]]))


def test_an_array_of_another_type_fits_no_signature():
    a = np.ones(2)
    with pytest.raises(TypeError, match=r"store\(\) has no signature for these arguments"):
        pk.task(lambda a: store(a, 5))(a)
    assert a.tolist() == [1, 1]


def test_a_helper_is_looked_at_again_at_each_call():
    def half(x):
        return x / 2

    task = pk.task(lambda f, x: f(x))
    helpers = [numba.njit(half), numba.njit("i8(i8)")(half), numba.njit("f8(i8)")(half)]
    assert [task(f, 7.5) for f in helpers * 2] == [3.75, 3, 3.5] * 2
    helpers[0].compile("f8(i4)")
    helpers[0].disable_compile()
    assert task(helpers[0], 7.5) == 3.5


@numba.vectorize(["u1(u1, u1)", "f4(f4, f4)", "f8(f8, f8)"])
def ratio(x, y):
    return (x + x) / y


@numba.vectorize
def total(x, y):
    return x + y


@numba.njit
def ratios(a, n):
    return ratio(a[0], n), ratio(a[0], 0.7), total(a[0], a[1]) * a[2]


def test_ufuncs_on_numbers():
    def calls(a, b, n):
        signed = ratio(b[0], b[1]), ratio(a[0], 0.7), ratio(a[0], n), ratio(a[0], 0), ratio(0.1, 3)
        signed += (ratio(b[0], 0.7),)
        return *signed, total(b[0], b[1]), total(a[0], a[1]), *ratios(a, n)

    agrees(calls, SINGLES, BYTES, np.int64(7))


def test_ufuncs_on_arrays():
    agrees(lambda a, b: (ratio(a, b), total(a, a), total(b, b)), SINGLES, BYTES, decorator=pk.jit)


def test_helpers_in_a_parallel_loop():
    def mapped(a):
        out = np.empty(len(a))
        for i in numba.prange(len(a)):
            out[i] = narrow(i, a[i]) + ratio(a[i], 3) + third(a[i], a[i])
        return out

    for decorator in pk.offload, pk.jit:
        agrees(mapped, np.linspace(0, 9, 50, dtype=np.float32), decorator=decorator)


@numba.stencil
def blur(a):
    return 0.25 * (a[0, 1] + a[2, 0] + a[0, -1] + a[-1, 0])


@numba.stencil(neighborhood=((-2, 0),), standard_indexing=("weights",), cval=-1.5)
def trailing(a, b, weights, scale):
    s = a[0] - a[0]
    for k in range(-2, 1):
        s += a[k] * weights[k + 2] + b[k]
    return s * scale


@numba.stencil(neighborhood=((-1, 1), (-1, 1)))
def peak(a):
    return a[-1:2, -1:2].max() - a[0, -1:1].sum() + a[0, 0]


@pytest.mark.slow
def test_stencils():
    def calls(image, a, out):
        out = out.copy()
        blur(image, out=out)
        weighted = trailing(a, a[::-1], SINGLES, a[1])
        return blur(image), peak(image * 0.5), out, weighted, trailing(a, a, SINGLES, 2, out=np.ones(len(a)))

    random = np.random.default_rng(0)
    image = random.integers(0, 256, (7, 6), np.uint8)
    agrees(calls, image, random.random(7, np.float32), np.ones((7, 6)), decorator=pk.jit)
    no_interior = pk.jit(lambda image: blur(image))(image[:2])
    np.testing.assert_array_equal(no_interior, np.zeros((2, 6)), strict=True)
    with pytest.raises(ValueError, match="b is smaller"):
        pk.jit(lambda a: trailing(a, a[1:], SINGLES, 1))(np.ones(5))


def test_a_stencil_keeps_its_closure_and_its_names():
    def make(i0):
        return numba.stencil(lambda a: a[1] * i0 - a[-2] + SINGLES[0] / a.shape[0], cval=np.nan)

    for weight in 2, 0.5:
        agrees(lambda a, stencil: stencil(a), np.arange(6.0), make(weight))


def test_types_are_dtypes_and_casts():
    @pk.task
    def casts(x):
        scratch = np.zeros(2, numba.float32)
        scratch[0] = x
        return scratch[0], numba.int32(x), numba.types.boolean(x), wrapped(300)

    wrapped = numba.njit(lambda n: numba.uint8(n) + np.ones(1, numba.int16)[0])
    found = casts(2.7)
    assert found == (np.float32(2.7), 2, True, wrapped(300))
    assert list(map(type, found)) == [np.float32, np.int32, np.bool_, int]


def first(a):
    return a[0]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: numba.njit(locals={"a": numba.int8})(first), "remove its locals="),
        (lambda: numba.jit(forceobj=True)(first), "forceobj="),
        (lambda: numba.vectorize(["f8(f8)"], target="parallel")(lambda x: math.sin(x)), "remove its target="),
        (lambda: numba.guvectorize("(n)")(first), "call it on each row"),
        (lambda: numba.stencil(lambda a: a[1] + first(a)), "use its arrays only as in"),
        (lambda: numba.stencil(lambda a: a[len(SINGLES)]), "neighborhood="),
        (lambda: numba.float64[:], "np.float64"),
    ],
)
def test_what_cannot_be_matched_is_refused_with_the_cure(make, words):
    helper = make()

    @kernel
    @bind("global_work_size", "len(a)")
    def call(a):
        a[clrt.get_global_id(0)] = helper(a)

    with pytest.raises(pk.CompileError, match=words):
        call(np.ones(3))
