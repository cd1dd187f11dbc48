"""Every ufunc, its keywords and its methods, and casts. The host runs the whole table."""

import itertools
import operator

import every_ufunc
import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from every_ufunc import DTYPES, UFUNCS
from like_numpy import assert_same, check, check_on_host
from oclgrind import run_under_oclgrind
from test_indexing import rows

NUMBERS = [True, 2, -3, 300, 2**62, 0.5, -1e300, 1 + 2j, np.int8(3), np.float32(2), np.uint64(1)]
ARITHMETIC = (
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "and_",
    "or_",
    "xor",
    "lshift",
    "rshift",
)
OPERATORS = *ARITHMETIC, "eq", "ne", "lt", "le", "gt", "ge"

ARRAYS = {
    "f": np.array([[1.5, -2, 0, 4], [8, 0.25, -7, 3], [2, 2, 9, -1]], np.float32),
    "d": np.array([0.5, 3, -1, 2]),
    "i": np.array([[5, -3, 100, 7], [1, 0, 120, -8], [2, 2, 3, 4]], np.int8),
    "u": np.array([1, 200, 3, 0], np.uint8),
    "b": np.array([True, False, True, True]),
    "c": np.array([1 + 2j, 0, -1j, 3], np.complex64),
    "z": np.array(3),
    "e": np.zeros((0, 4), np.float32),
    "is_scalar": lambda x: isinstance(x, np.generic) or getattr(x, "_is_scalar", False),
}

CALLS = """
    xp.add(f, d, out=f) is f | xp.add(f, d, f) | xp.add(f, d, out=(f,)) | xp.add(f, 1, out=i)
    xp.add(d, 1, out=f) | xp.add(f, 1, out=d) | xp.add(f, 1, out=i, casting='unsafe') | xp.add(i, u, out=f)
    xp.add(1, 2, out=d) | xp.add(f, d, out=None) | xp.add(f, d, out=[1]) | xp.add(f, d, out=(f, f))
    xp.add(f) | xp.add(f, f, f, f) | xp.add(f, 1, out=xp.broadcast_to(d, (3, 4))) | xp.add(z, 1, out=z)
    xp.add(z, 1, out=d[0]) | xp.add(f, d[:3]) | xp.add(c, 1, out=d) | xp.add(c, 1, out=d, casting='unsafe')
    xp.add(i, i, out=f) | xp.add(f, 1, bogus=1) | o = np.zeros(4); r = xp.add(d, 1, out=o); r is o, o.tolist()
    o = np.ones(4); o += d; type(o) is np.ndarray | xp.add(i, i, dtype='int16') | xp.add(f, f, dtype='int16')
    xp.add(f, f, dtype='int16', casting='unsafe') | xp.add(i, 300, dtype='int16') | xp.sqrt(i, dtype=float)
    xp.less(f, d, dtype=bool) | xp.divide(i, 2, dtype='f4') | xp.add(c, c, dtype='f4', casting='unsafe')
    xp.add(f, d, casting='no') | xp.add(f, 1.0, casting='no') | xp.add(i, 1.5, dtype='i2', casting='unsafe')
    xp.add(f, d, casting='bogus') | xp.add(i, u, casting='safe') | xp.add(f, 1, out=f, where=b)
    xp.add(f, 1, out=f, where=f > 1) | xp.add(d, 1, out=f, where=f > 1) | xp.add(f, 1, out=f, where=False)
    xp.add(f, 1, out=f, where=[1, 0, 0, 1]) | xp.add(f, 1, out=f, where=u) | xp.add(d, 1, out=d, where=f > 1)
    xp.add(d, 1, out=None, where=f > 1).shape | xp.add(1, 2, out=d, where=b)
    xp.logical_not(b, out=b, where=b[::-1]) | xp.power(i, i, out=i, where=i > 0)
    xp.add(u, u, out=d, where=b) | xp.divmod(i, 3) | divmod(f, d) | divmod(7, u) | xp.modf(f, f[::-1])
    xp.frexp(f, out=(None, i)) | xp.divmod(f[0], f[1], out=(f[1], f[0])) | xp.divmod(f, 2, out=f)
    xp.modf(f, out=(f, i)) | xp.modf(d, out=(f[0], f[1]), where=b) | xp.add(f.T, 1, order='C').strides
    xp.add(f, 1, order='F').strides | i ** -1 | 2 ** i | u ** -1 | i[:0] ** -1 | b ** 2 | b[0] ** 2
    f ** 2, f ** 0.5, f ** -1, i ** 2, i ** 0.5, c ** 2 | i **= 2 | i **= 0.5 | f **= 0.5 | b **= 2 | i /= 2
    i += 1.5 | f += d | u += i[0] | u += 300 | u -= -1 | b += b | b -= b | -b | +b | ~f | f += 1j | d += f
    f @= f[:, :1] | u < -1, u != 300, 2**70 > i, z < 2**63, i[0, 0] == 999 | f + [1, 2, 3, 4]
    (1, 2, 3, 4) * f | f + np.float64(2) | np.float64(2) * f | np.arange(4) - f | f + np.array(2.0)
    z + 2**63 | f + 2**70 | z / -(2**70) | u.astype('uint64') + 2**63 | xp.less(u[0].item(), 2**70, out=b)
    f + z | f + d[0] | u + u[1] | f == None, f != None, f == 'x' | f + None | f + 'x' | f == d[:3]
    pow(i, 2, 5) | [0] * u[2] | u[2] * [0] | (1,) * u[2] | '-' * u[2] | [0] * z | [1] * d[0] | [1] + u[2]
    [1.5] * u
    [is_scalar(x) for x in (z + 1, -z, xp.sin(z), f.sum(), z.copy(), z.T, d[0].T, z.astype(float))]
    [is_scalar(x) for x in (d[0].astype(int), c[0].real, d[0].imag, d[0][...], xp.asarray(d[0]))]
    [is_scalar(x) for x in (d[0].copy(), z.reshape(()), z.real)]
    [is_scalar(x) for x in (xp.add(1, 2), xp.sin(np.array(1.0)), xp.add(z, 1, out=...), *divmod(z, 2))]
    int(d[1]), float(z), complex(c[0]), bool(b[1]), round(d[0]), round(d[0], 1), range(z), [1, 2, 3, 4][z]
    int(d) | bool(d) | bool(e) | bool(d[:1]) | range(d[0]) | range(u[:1]) | hash(z) | len(z) | {3: 'x'}[u[2]]
    e + d, xp.sin(e), e[:, :1] * e, e.sum(), e.sum(0), e.sum(1), e.prod(0), e.max(1) | e.max() | e + f
    e += 1 | xp.add.reduce(f) | xp.add.reduce(i, None) | xp.add.reduce(u) | xp.add.reduce(b)
    xp.add.reduce(f, ()) | xp.add.reduce(f, (0, -1), keepdims=True) | xp.add.reduce(f, 2)
    xp.add.reduce(f, (0, 0)) | xp.add.reduce(z) | xp.add.reduce(z, 1) | xp.add.reduce(i, 0, 'int8')
    xp.add.reduce(f, 0, int) | xp.add.reduce(c, 0, float) | xp.add.reduce(i, out=d)
    xp.add.reduce(i, out=i[0]) | xp.add.reduce(f, out=u) | xp.add.reduce(f, out=d[:3])
    xp.add.reduce(d, out=z) | xp.add.reduce(f, out=f[0]) | xp.add.reduce(f, initial=5)
    xp.add.reduce(i, initial=z) | xp.add.reduce(f, initial=None) | xp.hypot.reduce(d[2:3], initial=None)
    xp.add.reduce(e, initial=None) | xp.maximum.reduce(e, initial=2) | xp.maximum.reduce(u, initial=-1)
    xp.add.reduce(f, 1, where=b) | xp.add.reduce(f, 1, where=[1, 0, 0, 1]) | xp.minimum.reduce(f, where=b)
    xp.minimum.reduce(f, where=b, initial=1) | xp.add.reduce(f, where=b[:3]) | xp.add.reduce(f, where=u)
    xp.add.reduce(e, where=b[:3]) | xp.subtract.reduce(f, None) | xp.sin.reduce(f)
    xp.subtract.reduce(f, initial=1) | xp.divide.reduce(i[2]) | xp.subtract.reduce(z) | xp.add.reduce([1, 2])
    xp.logical_or.reduce(f, out=d) | xp.add.reduce(b, out=z) | xp.add.reduce(d, out=...) | xp.equal.reduce(b)
    xp.add.accumulate(i, 1) | xp.add.accumulate(i, 1, 'int8') | xp.add.accumulate(f, out=f)
    xp.add.accumulate(z) | xp.add.accumulate(f, None) | xp.add.accumulate(d, None) | xp.add.accumulate(e)
    xp.add.accumulate(f, 2) | xp.add.accumulate(u, out=d) | xp.add.accumulate(d, out=f)
    xp.add.reduceat(d, [0, 2]) | xp.sin.outer(d, d) | xp.subtract.outer(f, d) | xp.add.outer(u, 300)
    xp.multiply.outer(2.5, f) | xp.subtract.outer(u, 3) | xp.add.outer(1, 2)
    xp.add.outer([1, 2], d) | xp.add.outer(u[:3], d, out=f) | xp.add.at(d, [0, 0, 3], 1)
    xp.add.at(f, ([0, 0], [1, 1]), d[:2]) | xp.add.at(f, [1, 1], d) | xp.add.at(d, b, 1)
    xp.add.at(u, [1, 1], 100) | xp.add.at(u, [0, 0], 1.6) | xp.add.at(d, [0, 4], 1) | xp.add.at(d, [0, 1], d)
    xp.add.at(d, 1, 1) | xp.add.at(f, np.s_[:, [0, 0]], 1) | xp.add.at(d, [1, 2, 3], d[:3])
    xp.add.at(d, [0]) | xp.negative.at(d, [0, 1, 1]) | xp.subtract.at(f.T, [3, 3], 2) | xp.add.at(d, [], 1)
    xp.add.at(z, (), 1) | xp.add.nin, xp.modf.nout, xp.add.identity, xp.add.__name__
    xp.abs is xp.absolute, isinstance(xp.add, xp.ufunc) | f.astype(int, casting='safe')
    f.astype('f4', copy=False) is f | f.astype('f4') is f | f.astype('bogus') | f.view('int32')
    f.view('uint8') | f.view('complex64') | f.T.view('uint8') | u[:3].view('int16') | z.view('i1')
    f.view('int32')[0] += 1 | c.view('f4')[1::2] = 5 | f.view('int32')[...] = f | u.view('int8').sum()
"""

LAYOUTS = """
    a + 1 | a.T + 1 | a.T + a.T | a.T + a.T.copy() | -a.transpose(1, 2, 0) | a[::-1, :, ::-2] * 2
    a.T * a.T[0] | a.T[:, :, :1] + a.T[:1] | a.T.copy() | a.T.copy('K') | a.T.copy('A') | a.copy('F')
    xp.copy(a.T) | xp.array(a.transpose(2, 0, 1)) | a.T.astype('f4') | a.T.astype('f4', 'C')
    xp.asfortranarray(a) | a.T.sum(1) | xp.ascontiguousarray(a.T) | a.T > 3 | xp.where(a.T > 3, a.T, 0)
    a.reshape(6, 4, order='F') | a.T.reshape(4, 6) | a[:, :, ::2].reshape(6, 2) | a[:, ::2].reshape(4, 4)
    a.T.reshape(12, 2, order='A') | xp.ones((2, 3), order='F') | xp.full((2, 3), a[0, 0, :3], order='F')
    xp.asarray(np.ones((2, 3, 4)).transpose(1, 2, 0)) | a.T.flatten() | xp.broadcast_to(a[0, 0], (3, 4)) + 1
    a.T.reshape(-1, copy=False) | a.reshape(-1, copy=True) | a.reshape(5, -1) | xp.array(a[0].T, ndmin=3)
    a.mT | a.transpose(0, 0, 1) | a.transpose(0, 1, 3) | a.copy('X') | a.reshape(-1, -1)
"""


def sample(dtype):
    return np.array([1, 0, 3, 100, -2 if dtype.kind in "ifc" else 2]).astype(dtype)


def outcome(function, *operands):
    """The result, or the class of the exception."""
    try:
        return function(*operands)
    except (TypeError, ValueError, OverflowError) as error:
        return next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")


def compare_calls(ours, theirs, operands):
    what = f"{theirs.__name__}{operands}"
    want = outcome(theirs, *operands)
    operands = [pk.asarray(x) if isinstance(x, np.ndarray) else x for x in operands]
    # The second call finds the loop that the first one chose.
    for got in outcome(ours, *operands), outcome(ours, *operands):
        for one, other in zip(*(x if isinstance(x, tuple) else (x,) for x in (got, want)), strict=True):
            if isinstance(one, type) or isinstance(other, type):
                assert one is other, what
            else:
                assert one.dtype == other.dtype, what
                assert one.tobytes() == other.tobytes() or assert_same(one, other, what) is None


@pytest.fixture
def quietly_on_host():
    with pk.use("host"), np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize("name", UFUNCS)
def test_types_and_numbers(name, quietly_on_host):
    theirs, arrays = getattr(np, name), [sample(dtype) for dtype in DTYPES]
    cases = [(a,) for a in arrays]
    if theirs.nin == 2:
        some = [arrays[k] for k in (0, 1, 2, 7, 8, 9, 12)]
        cases = [(a, a[::-1]) for a in arrays] + list(itertools.permutations(some, 2))
        cases += [pair[:: (-1) ** k] for k, pair in enumerate(itertools.product(some, [*NUMBERS, 1]))]
    for operands in cases:
        compare_calls(getattr(xp, name), theirs, operands)


@pytest.mark.parametrize("name", OPERATORS)
def test_operators(name, quietly_on_host):
    function, arrays = getattr(operator, name), [sample(np.dtype(code)) for code in "?BlfD"]
    for a, other in itertools.product(arrays, [*NUMBERS, 2.0, 1, -1, arrays[1]]):
        compare_calls(function, function, (a, other))
        compare_calls(function, function, (other, a))
        if in_place := getattr(operator, f"i{name.strip('_')}", None):
            update = lambda a, other, in_place=in_place: in_place(a.copy(), other)  # noqa: E731
            compare_calls(update, update, (a, other))


@pytest.mark.parametrize("name", [name for name in UFUNCS if getattr(np, name).nin == 2])
def test_every_reduction(name, quietly_on_host):
    for code, method in itertools.product("?bLeD", ["reduce", "accumulate"]):
        a = np.array([[3, 1, 2], [1, 2, 0], [2, 1, 1]]).astype(code)
        compare_calls(getattr(getattr(xp, name), method), getattr(getattr(np, name), method), (a,))


@pytest.mark.parametrize("text", rows(CALLS))
def test_calls(text):
    check_on_host(text, **ARRAYS)


@pytest.mark.parametrize("text", rows(LAYOUTS))
def test_layouts_and_views(text):
    facts = "[s for s, n in zip(r.strides, r.shape) if n > 1], r.flags.c_contiguous, r.flags['F_CONTIGUOUS']"
    check_on_host(f"r = {text}; r[...] = r[::-1].copy(); r, {facts}", a=np.arange(24.0).reshape(2, 3, 4))


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_casts(source):
    for target in DTYPES:
        text = f"b[...] = a; c[[0, 1]] = a[3:]; a.astype('{target}'), xp.asarray(a, '{target}')"
        check_on_host(text, a=abs(sample(source)).astype(source), b=sample(target), c=sample(target))


@pytest.mark.slow
def test_every_ufunc_reduction_and_cast_as_a_kernel(tmp_path):
    """Oclgrind builds a kernel many times faster than a real device does."""
    *differences, count = run_under_oclgrind(tmp_path, every_ufunc.__file__, checks=()).splitlines()
    assert differences == [] and int(count.split()[0]) > 1000


def test_a_cast_that_drops_imaginary_parts_warns():
    with pytest.warns(np.exceptions.ComplexWarning):
        pk.asarray([1j], device="host").astype(float)


@pytest.mark.parametrize(
    "text",
    [
        "xp.add(d, 1, out=f, where=f > 1)",
        "xp.divmod(f[0], f[1], out=(f[1], f[0]))",
        "xp.minimum.reduce(f, where=b, initial=1)",
        "xp.add.at(f, ([0, 0], [1, 1]), d[:2])",
        "f.view('int32')[...] = f",
        "(c * 2j).imag + (d + 1).view('int64') % 7 + (u < -1) + xp.where(c, u, 2.5)",
        "e + d, e.sum(0), e.max(1), z + 1",
    ],
)
def test_on_the_device(text):
    check(text, **ARRAYS)
