import gc
import inspect
import math
import pickle
import weakref

import numpy as np
import pyker as pk
import pytest
from helpers import add, counting
from pyker import bind, clrt, kernel


@kernel
@bind("global_work_size", 1)
def affine(out, x, /, scale=2.0, *, shift=1.0):
    """Scales and shifts."""
    out[0] = x * scale + shift


@kernel
@bind("global_work_size", 1)
def apply(f, x, out):
    out[0] = f(x)


def halve(x):
    return x / 2


def test_arguments_by_position_keyword_and_default():
    out = np.zeros(1)
    for args, kwargs, want in [((), {}, 7), ((4.0,), {}, 13), ((), {"shift": 0.5, "scale": 3.0}, 9.5)]:
        assert affine(out, 3.0, *args, **kwargs) is None
        assert out[0] == want


@pytest.mark.parametrize(
    ("args", "kwargs", "message"),
    [
        ((), {}, "missing the argument 'x'"),
        ((1.0, 2.0, 3.0), {}, "takes 3 positional arguments but 4"),
        ((1.0, 2.0), {"scale": 1.0}, "multiple values for argument 'scale'"),
        ((1.0,), {"shfit": 1.0}, "unexpected keyword argument 'shfit'"),
        ((), {"x": 1.0}, "unexpected keyword argument 'x'"),
        (([1.0],), {}, "'x' is a list; make it an array"),
        ((b"one",), {}, "'x' is a bytes"),
        (((1.0, [2.0]),), {}, r"'x\[1\]' is a list"),
        ((np.timedelta64(1, "s"),), {}, "NumPy timedelta64"),
        ((np.datetime64("2020"),), {}, "NumPy datetime64"),
    ],
)
def test_a_wrong_call_is_a_type_error(args, kwargs, message):
    with pytest.raises(TypeError, match=message):
        affine(np.zeros(1), *args, **kwargs)


def test_an_int_beyond_64_bits_overflows():
    with pytest.raises(OverflowError, match="'x'"):
        affine(np.zeros(1), 2**63)


def test_numpy_scalars_are_strong_and_python_numbers_weak():
    out, x = np.zeros(1), np.float32(3)
    for scale in (0.1, np.float64(0.1)):
        affine(out, x, scale)
        assert out[0] == x * scale + 1.0
    assert float(x * 0.1 + 1.0) != x * np.float64(0.1) + 1.0


def test_tuples_and_none():
    @kernel
    @bind("global_work_size", 1)
    def pick(parts, unused, out):
        out[0] = parts[0][1] + parts[1][0]

    out = np.zeros(1)
    pick((np.array([1.0, 2.0]), (10, True)), None, out)
    assert out[0] == 12


def test_functions_library_functions_and_kernels_as_arguments():
    out = np.zeros(1)
    for function, want in [(halve, 2), (math.sqrt, 2), (abs, 4), (kernel(halve), 2), (pk.float32, 4)]:
        out[0] = 0
        apply(function, 4.0, out)
        assert out[0] == want


@pytest.mark.parametrize("device", [None, "host"])
def test_a_kernel_called_from_a_kernel_is_a_helper(device):
    @kernel
    @bind("global_work_size", "out.size")
    def double(a, out):
        add(a, a, out)

    out = np.zeros(3)
    double(np.arange(3.0), out, device=device)
    assert out.tolist() == [0, 2, 4]


def test_a_parameter_wins_over_a_launch_keyword():
    @kernel
    @bind("global_work_size", 1)
    def store(out, device):
        out[0] = device

    out = np.zeros(1)
    store(out, device=5.0)
    assert out[0] == 5


def test_a_kernel_looks_like_its_function():
    assert (affine.__name__, affine.__doc__, affine.__module__) == ("affine", "Scales and shifts.", __name__)
    assert list(inspect.signature(affine).parameters) == ["out", "x", "scale", "shift"]
    assert affine.__wrapped__.__code__.co_name == "affine"
    assert pickle.loads(pickle.dumps(add)) is add


def test_what_cannot_be_a_kernel():
    with pytest.raises(TypeError, match="needs a function"):
        kernel(math.sin)
    with pytest.raises(TypeError, match="kernel already"):
        kernel(add)
    with pytest.raises(pk.CompileError, match=r"\*args"):
        kernel(lambda *args: None)


def test_a_kernel_keeps_neither_its_arguments_nor_its_closure_alive():
    def run():
        table, out = np.ones(1), np.zeros(1)

        @kernel
        @bind("global_work_size", 1)
        def copy(out):
            out[0] = table[0]

        copy(out)
        copy.__wrapped__.cycle = copy
        return weakref.ref(table), weakref.ref(out)

    references = run()
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_source_and_explain_neither_build_copy_nor_launch():
    a = np.ones(100, np.int16)
    with counting() as counts:
        source, text = add.source(a, a, a.copy()), add.explain(a, a, out=a.copy(), global_work_size=50)
    assert set(vars(counts).values()) == {0}
    assert "get_global_id" in source
    for part in ("PYKER_DEVICE names it", "a: int16[:], read", "out: int16[:], written", "global (50,)"):
        assert part in text


def test_config_sets_defaults_and_a_kernel_s_own_options_win():
    def gather(a, where, out):
        i = clrt.get_global_id(0)
        out[i] = a[where[i]]

    def source(**options):
        return kernel(**options)(gather).source(np.ones(4), np.zeros(4, int), np.ones(4), global_work_size=4)

    checked, unchecked = source(), source(boundscheck=False)
    assert checked != unchecked
    with pk.config(boundscheck=False):
        assert (source(), source(boundscheck=True)) == (unchecked, checked)
        with pk.config(fastmath=False):
            assert source() == unchecked
    assert source() == checked


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"fastmath": {"quick"}}, ValueError),
        ({"fastmath": "contract"}, TypeError),
        ({"boundscheck": 0}, TypeError),
    ],
)
def test_bad_options(options, error):
    for takes_options in (kernel, pk.config):
        with pytest.raises(error):
            takes_options(**options)


def test_the_number_of_variants_is_bounded():
    @kernel
    def total(a, b, c, d, e, f, out):
        i = clrt.get_global_id(0)
        out[i] = a[i] + b[i] + c[i] + d[i] + e[i] + f[i]

    sources = set()
    for pattern in range(64):
        views = [np.ones(16)[:: 1 + (pattern >> bit & 1)][:8] for bit in range(6)]
        sources.add(total.source(*views, np.ones(8), global_work_size=8))
    assert 1 <= len(sources) <= 17
