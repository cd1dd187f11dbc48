"""The Python round the loops stays Python."""

# ruff: noqa: B007

import asyncio
import dataclasses
import functools
import pickle
import traceback
import types
import weakref

import cython
import numba
import numpy as np
import pyker as pk
import pytest
from cython.parallel import parallel, threadid
from cython.parallel import prange as cython_prange
from helpers import counting
from like_serial import assert_like_serial, assert_refused
from pyker import prange

X = np.arange(40.0)
calls = 0


@pk.offload
def doubled(x, /, factor=2, *, shift=0):
    """Its docstring."""
    for i in prange(len(x)):
        x[i] = x[i] * factor + shift
    return x


def test_it_looks_like_the_function():
    assert doubled(X.copy(), shift=1)[3] == 7 and doubled.__doc__ == "Its docstring."
    assert pickle.loads(pickle.dumps(doubled)) is doubled
    with pytest.raises(TypeError, match=r"^doubled\(\) missing 1 required"):
        doubled()


def test_any_python_may_stand_between_the_loops():
    def busy(x):
        import contextlib

        class Note:
            def text(self):
                return "noted"

        def scaled(value):
            return value * scale

        log = []
        for scale in sorted({3, 2}):
            with contextlib.suppress(KeyError):
                try:
                    for i in prange(*[2, len(x)]):
                        x[i] = scaled(x[i]) - (lambda k: k + scale)(i)
                    else:
                        log.append(Note().text())
                    raise KeyError
                finally:
                    log += [f"{each}!" for each in log if scale == 3]
        return log, i

    assert_like_serial(busy, X)


def test_tracebacks_keep_their_lines():
    @pk.offload
    def fails(x, divisor):
        for i in prange(len(x)):
            x[i + 1 - divisor] = 0
        return 1 / (divisor - 1)

    first = fails.__wrapped__.__code__.co_firstlineno
    with pytest.raises(ZeroDivisionError) as caught:
        fails(X.copy(), 1)
    frame = traceback.extract_tb(caught.tb)[-1]
    assert (frame.name, frame.lineno - first, frame.line) == ("fails", 4, "return 1 / (divisor - 1)")
    with pytest.raises(IndexError, match=rf"index 40 .*\n.*{first + 3}"):
        fails(X.copy(), 0)


def test_globals_and_nonlocals():
    count = 0

    @pk.offload
    def counted(x):
        global calls
        nonlocal count
        for i in prange(len(x)):
            calls += 1
            count += x[i]

    before = calls
    counted(X)
    counted(X)
    assert (calls - before, count) == (80, 2 * X.sum())


def test_a_helper_cannot_read_what_the_loop_assigns_to():
    def hidden(x):
        def current():
            return i  # here

        for i in prange(len(x)):
            x[i] = current()

    assert_refused(hidden, X.copy(), match="a variable that the parallel loop on line")


def test_an_input_that_is_not_set():
    def perhaps(x, weights):
        if weights is not None:
            scale = 2
        for i in prange(len(x)):
            x[i] = 0 if weights is None else scale

    assert_like_serial(perhaps, X, None)


class Base:
    def prepare(self):
        self.total = 100


class Model(Base):
    def __init__(self):
        self.x, self.gain, self.__secret = X.copy(), 2, 5

    @property
    def twice(self):
        return 2 * self.gain

    def scaled(self, value):
        return value * self.twice

    @pk.offload
    def step(self):
        super().prepare()
        for i in prange(len(self.x)):
            self.x[i] = self.scaled(self.x[i]) + self.__secret
        for i in prange(len(self.x)):
            self.total += self.x[i]
            self.last = i

    @pk.offload
    @staticmethod
    def clear(x):
        for i in prange(len(x)):
            x[i] = 0


def test_a_bound_method_is_like_pythons():
    class Grid:
        @pk.offload
        def clear(self, a):
            """Zeroes it."""
            for i in pk.prange(len(a)):
                a[i] = 0

    grid, a = Grid(), np.ones(3)
    assert grid.clear in {grid.clear} and grid.clear != Grid().clear
    assert (grid.clear.__self__, grid.clear.__func__) == (grid, Grid.clear)
    assert (grid.clear.__name__, grid.clear.__doc__) == ("clear", "Zeroes it.")
    weakref.WeakMethod(grid.clear)()(a)
    assert not a.any()


def test_methods_properties_and_attributes():
    model = Model()
    model.step()
    model.gain = 0
    assert (model.total, model.last) == (100 + (4 * X + 5).sum(), 39)
    model.step()
    assert model.total == 300 and "self.x" in model.step.explain()
    model.clear(model.x)
    assert not model.x.any()


def test_a_dataclass_as_self():
    @dataclasses.dataclass
    class Counter:
        x: np.ndarray
        seen: int = 0

        def so_far(self):
            return self.seen

        @pk.offload
        def count(self):
            for i in prange(len(self.x)):
                self.seen += self.x[i] > 9

        @pk.offload
        def peek(self):
            for i in prange(len(self.x)):
                self.seen += 1
                self.x[i] = self.so_far()

    counter = Counter(X.copy())
    counter.count()
    assert counter.seen == 30
    with pytest.raises(pk.CompileError, match=r"assigns to 'self\.seen', so it cannot hand 'self' on"):
        counter.peek()


def test_generators_and_coroutines():
    @pk.offload
    def rounds(x):
        while True:
            for i in prange(len(x)):
                x[i] += 1
            yield x[0]

    @pk.offload
    async def later(x):
        await asyncio.sleep(0)
        for i in prange(len(x)):
            x[i] += 1
        return x[0]

    with counting() as counts:
        made = rounds(X.copy())
        assert [next(made), next(made), asyncio.run(later(X.copy()))] == [1, 2, 1]
    assert counts.launches == 3
    assert "x is disjoint" in rounds.explain(X) and "x is disjoint" in later.explain(X)


def test_an_offloaded_function_is_a_helper_inside_a_loop():
    def rows(table):
        for i in prange(len(table)):
            doubled(table[i], 3)

    assert_like_serial(rows, X.reshape(5, 8))


@pytest.mark.parametrize(("loop", "launches"), [(prange, 1), (numba.prange, 1), (range, 0)])
def test_the_range_is_looked_at_when_the_loop_runs(loop, launches):
    @pk.offload
    def fill(x):
        for i in loop(len(x)):
            x[i] = 1
        return x.sum()

    with counting() as counts:
        assert fill(X.copy()) == 40
    assert counts.launches == launches


def test_two_names_for_one_object():
    @pk.offload
    def count(a, b):
        for i in prange(9):
            a.total += 1
            b.total += 2

    first, second = types.SimpleNamespace(total=0), types.SimpleNamespace(total=0)
    count(first, second)
    with pytest.raises(pk.CompileError, match="one attribute in this call"):
        count(first, first)
    assert (first.total, second.total) == (9, 18)


def test_a_wrapper_must_not_hide_the_loops():
    @functools.wraps(doubled.__wrapped__)
    def wrapper(x):
        return doubled.__wrapped__(x)

    with pytest.raises(TypeError, match="offload below it"):
        pk.offload(wrapper)(X.copy())


@pytest.mark.slow
def test_numba_style():
    @numba.njit
    def negated(x):
        return -x

    def nest(table):
        for i in numba.prange(5):
            for j in numba.prange(i):
                table[i, j] = negated(table[i, j])

    assert_like_serial(nest, X.reshape(5, 8))


@pytest.mark.slow
def test_cython_style():
    @cython.boundscheck(False)
    def nest(table: cython.double[:, ::1]):
        i: cython.Py_ssize_t
        total: cython.double = 0
        by_thread = np.zeros(4)
        with cython.nogil, parallel(num_threads=2):
            for i in cython_prange(0, stop=5, schedule="static", chunksize=2, num_threads=2):
                part = cython.declare(cython.double, 0)
                for j in cython_prange(8, nogil=True):
                    part = part + cython.cast(cython.double, j) * table[i, j] + cython.int(2.5)
                with cython.gil:
                    total += part
                by_thread[threadid()] += part
        return total, by_thread

    assert_like_serial(nest, X.reshape(5, 8))


def test_print_is_in_order(capsys):
    @pk.offload
    def talk():
        for i in prange(2):
            for j in range(9):
                print(i, j, end=";")

    talk()
    assert capsys.readouterr().out == "".join(f"{i} {j};" for i in range(2) for j in range(9))


def test_source_and_explain_change_and_launch_nothing():
    @pk.offload
    def relax(x):
        x[0], change = 7, 1.0
        while change > 0.1:
            change = 0.0
            for i in prange(len(x)):
                change += x[i]
        for i in prange(len(x), device="host"):
            x[i] = 0
        if len(x) == 0:
            for i in prange(3):
                pass

    x = X.copy()
    with counting() as counts:
        source, text = relax.source(x), relax.explain(x)
    assert counts.launches == 0 and x.tolist() == X.tolist()
    assert "kernel void relax_line" in source
    assert "change is a reduction" in text and "on the host, in order" in text and "was not reached" in text


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: pk.offload(len), TypeError, "written with def"),
        (lambda: pk.offload(doubled), TypeError, "compiled already"),
        (lambda: pk.offload(check_races=1), TypeError, "True or False"),
        (lambda: doubled([1.0, 2.0]), pk.CompileError, "this is a list"),
        (lambda: pk.pndrange(2, -1), ValueError, "negative"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_ids_have_no_meaning_in_a_loop():
    def confused(x):
        for i in prange(len(x)):
            x[i] = pk.clrt.get_global_id(0)  # here

    assert_refused(confused, X.copy(), match="no work-items")
