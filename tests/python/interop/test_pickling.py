"""Pickles of functions, devices and arrays, loaded by a process that has none of the sender's files."""

import copy
import dataclasses
import inspect
import pickle
import sys
from pathlib import Path

import cloudpickle
import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from helpers import add, counting, output_of, run_python
from like_numpy import left_to_numpy

STORED = Path(__file__).parent / "stored_v1"

# Each case is a function of no arguments, which takes all that it uses along.
SENDER = """
from __future__ import annotations

import dataclasses, math, pickle, typing
import cloudpickle
import numpy as np
import pyker as pk
import pyker.numpy as xp
from pyker import bind, clrt, kernel
from pyker.clrt import get_global_id

SCALE, TABLE, STEP, LIMIT, Row = 3, np.arange(4.0), 2, 3, pk.float32[:]
ON_DEVICE = pk.asarray([10.0, 20, 30, 40])

def inner(x, by=100):
    return x * by

def helper(x):
    return inner(x) + math.floor(0.5)

@dataclasses.dataclass
class Line:
    slope: float
    start: float = 1.0

    def at(self, x):
        return self.start + self.slope * x

    @kernel
    @bind("global_work_size", "out.size")
    def draw(self, out):
        i = get_global_id(0)
        out[i] = self.at(i)

def doubled(x):
    return 2 * x

@dataclasses.dataclass
class Walker:
    x: float

    @property
    def stride(self):
        return doubled(self.x)

    def __neg__(self):
        return -1

@pk.task
def walk(walker):
    return -walker - walker.stride

@dataclasses.dataclass(frozen=True)
class Stock:
    count: int
    spare: int = dataclasses.field(default_factory=lambda: 7)

class Pair(typing.NamedTuple):
    first: int
    second: int = 2

@pk.task
def count(n):
    return Stock(n).spare + Pair(n).second + (Stock(n) == Stock(1))

@kernel
@bind("global_work_size", "out.size")
def everything(out):
    i = clrt.get_global_id(0)
    out[i] = helper(i) + SCALE * TABLE[i] + ON_DEVICE[i]

@bind("global_work_size", "round_up(min(out.size, LIMIT), STEP) // STEP")
@bind("local_work_size", lambda out: STEP)
@kernel
def typed(out: Row, value: pk.float32):
    out[get_global_id(0)] = value

def make_closure(n):
    Vectors = pk.float2[:]

    @kernel
    @bind("global_work_size", "n")
    def closure(out: Vectors):
        out[get_global_id(0)].y = n

    return closure

@pk.task
def apply(function, x):
    return function(x)

@pk.task(boundscheck=True)
def element(a, i):
    return a[i]

@pk.offload
def halving_sums(a):
    total = 0.0
    for i in pk.prange(len(a)):
        total += inner(a[i], 2)
    return total + (halving_sums(a[: len(a) // 2]) if len(a) > 1 else 0)

@pk.vectorize(["float32(float32, float32)"], identity=0)
def plus(x, y):
    return x + y

@pk.extern("int twice(int x) { return 2 * x; }")
def twice(x: pk.int32) -> pk.int32: ...

def filled(launch, *more, shape=4, dtype=float, **options):
    out = pk.zeros(shape, dtype)
    launch(out, *more, **options)
    return out.tolist()

def raised(call, *args):
    try:
        call(*args)
    except Exception as error:
        return type(error).__name__, str(error)

text = pk.from_source("import pyker as pk\\n@pk.task\\ndef answer(): return 42\\ndef negated(x): return -x")
closure, draw, answer, negated = make_closure(1), Line(2.0).draw, text.answer, pk.task(text.negated)
square, cube = pk.vectorize(lambda x: x * x), pk.vectorize(lambda x: x * x * x)
program = pk.Program("kernel void set(global double* a) { a[get_global_id(0)] = V; }", options="-DV=5")
CASES = {
    "globals and helpers": lambda: filled(everything),
    "bindings": lambda: filled(typed, 7, dtype="f4"),
    "annotations": lambda: raised(filled, typed, 7)[0],
    "closure": lambda: filled(closure, shape=(2, 2), dtype="f4"),
    "method": lambda: filled(draw),
    "methods of an argument": lambda: walk(Walker(3.0)),
    "classes": lambda: count(Stock(1).count),
    "function as an argument": lambda: apply(helper, 2),
    "error": lambda: "script.py:%d" % (element.__wrapped__.__code__.co_firstlineno + 2)
        in raised(element, TABLE, 9)[1],
    "recursion": lambda: float(halving_sums(TABLE)),
    "vectorize": lambda: (str(plus(1, 2).dtype), float(plus.reduce(np.ones(0, "f4")))),
    "lambdas": lambda: (square(TABLE).tolist(), cube(TABLE).tolist()),
    "extern": lambda: int(apply(twice, np.int32(4))),
    "from_source": lambda: (answer(), apply(negated, 1)),
    "program": lambda: filled(program.set, global_work_size=2),
    "pyker.numpy": lambda: xp.linalg.norm(xp.asarray([3.0, 4])).item(),
}
with open("../cases.pickle", "wb") as file:
    pickle.dump({name: cloudpickle.dumps(case) for name, case in CASES.items()}, file)
"""
ANSWERS = {
    "globals and helpers": [10, 123, 236, 349],
    "bindings": [7, 7, 0, 0],
    "annotations": "TypeError",
    "closure": [[0, 1], [0, 0]],
    "method": [1, 3, 5, 7],
    "methods of an argument": -7,
    "classes": 10,
    "function as an argument": 200,
    "error": True,
    "recursion": 14,
    "vectorize": ("float32", 0),
    "lambdas": ([0, 1, 4, 9], [0, 1, 8, 27]),
    "extern": 8,
    "from_source": (42, -1),
    "program": [5, 5, 0, 0],
    "pyker.numpy": 5,
}
RECEIVER = """
import pickle, traceback
import pyker as pk

# It has the file name, the function names and the lines of the sender's text.
decoy = pk.from_source("import pyker as pk\\n@pk.task\\ndef answer(): return 0\\ndef negated(x): return x")
answers = {}
with open("cases.pickle", "rb") as file:
    for name, case in pickle.load(file).items():
        try:
            answers[name] = pickle.loads(case)()
        except Exception:
            answers[name] = traceback.format_exc()
print(answers)
"""


def sent_and_received(folder, sender):
    (folder / "sender").mkdir()
    output_of(folder / "sender", code=sender)
    (folder / "sender/script.py").unlink()
    return eval(output_of(folder, code=RECEIVER))


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    return sent_and_received(tmp_path_factory.mktemp("pickles"), SENDER)


@pytest.mark.slow
@pytest.mark.parametrize("case", ANSWERS)
def test_a_function_runs_where_its_file_is_not(answers, case):
    assert answers[case] == ANSWERS[case], answers[case]


def test_the_cells_of_a_notebook_go_along(tmp_path):
    sender = """
    import ast, pickle, cloudpickle
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    shell = InteractiveShell.instance(config=Config(HistoryManager=Config(enabled=False)), ipython_dir=".")
    for cell in (
        "import pyker as pk\\ndef helper(x): return x + 1",
        "@pk.task\\ndef run(function, x): return function(helper(x))",
        "def helper(x): return x + 2",
        "def apart(x): return x",
        "%%time\\n@pk.task\\ndef timed(x): return helper(x) * 10",
    ):
        shell.run_cell(cell, store_history=True).raise_error()
    cases = {"cells": "lambda: run(timed, 1)", "apart": "lambda: run(apart, 1)"}
    with open("../cases.pickle", "wb") as file:
        pickle.dump({name: cloudpickle.dumps(shell.ev(case)) for name, case in cases.items()}, file)
    """
    answers = sent_and_received(tmp_path, sender)
    assert answers["cells"] == 50, answers["cells"]
    assert "the source of 'apart' is not available" in answers["apart"]


def test_multiprocessing_sends_a_script_s_kernels(tmp_path):
    code = """
    import multiprocessing
    import pyker as pk

    @pk.task
    def named(x):
        return x + 1

    if __name__ == "__main__":
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(pool.apply(named, (1,)), pool.apply(pk.task(lambda x: x * 5), (2,)))
    """
    assert output_of(tmp_path, code=code) == "2 10"


def test_what_can_be_imported_goes_by_name():
    for dumps in pickle.dumps, cloudpickle.dumps:
        assert pickle.loads(dumps(add)) is add and len(dumps(add)) < 50
    assert copy.deepcopy(add) is add


def test_a_module_that_is_registered_goes_by_value():
    module = sys.modules[add.__module__]
    cloudpickle.register_pickle_by_value(module)
    try:
        loaded = pickle.loads(cloudpickle.dumps(add))
    finally:
        cloudpickle.unregister_pickle_by_value(module)
    out = np.ones(2)
    loaded(out, out, out)
    assert loaded is not add and out.tolist() == [2, 2]


@pytest.mark.parametrize("module", [pk, pk.clrt, pk.atomic])
def test_pyker_s_own_names_load_as_themselves(module):
    values = [getattr(module, name) for name in dir(module) if not name.startswith("_")]
    assert [
        each for each in values if callable(each) and pickle.loads(cloudpickle.dumps(each)) is not each
    ] == []


def shifted_by(amount):
    @dataclasses.dataclass
    class Shift:
        by: float

        def of(self, x):
            return x + self.by

    def helper(x):
        return Shift(amount).of(x)

    return pk.task(lambda x: helper(x))


def test_each_load_has_its_own_values_and_compiles_nothing():
    shift = shifted_by(0.5)
    pickles = [pickle.dumps(shift) for _ in range(3)]
    assert pickle.loads(pickles[0])(1) == 1.5
    with counting() as counts:
        assert [pickle.loads(each)(1) for each in pickles] == [1.5] * 3
    assert counts.compiles == 0 and pickle.loads(pickle.dumps(shifted_by(2.5)))(1) == 3.5


def test_equal_functions_have_equal_pickles():
    function = pk.vectorize(lambda x: x + 123.5)
    first = pickle.dumps(function)
    held = function.__wrapped__.__code__.co_consts[-1], function(1.0)
    assert pickle.dumps(function) == first and held


def test_without_cloudpickle_the_error_says_what_to_install(tmp_path):
    code = """
    import pickle, sys
    sys.modules["cloudpickle"] = None
    import pyker as pk
    pickle.dumps(pk.task(lambda: 1))
    """
    assert "pip install cloudpickle" in run_python(tmp_path, code=code).stderr


def test_devices_go_by_name():
    native, cpu = (pk.empty(0, device=name).device for name in ("native", "cpu:0"))
    for device in *pk.devices(), native.partition(1), cpu.partition(1):
        assert pickle.loads(pickle.dumps(device)) is device
    with pytest.raises(ValueError, match="cpu:9"):
        pickle.loads(pickle.dumps(cpu).replace(b"cpu:0", b"cpu:9"))


@pytest.mark.opencl
def test_what_belongs_to_one_process_is_refused():
    queue = pk.Queue()
    launcher = pk.load_package(STORED.parents[2] / "cli/stored_v1")["sum"]
    for value, advice in (queue, "make another"), (queue.record(), "wait for it"), (launcher, "load_package"):
        for protocol in 0, 5:
            with pytest.raises(TypeError, match=advice):
                pickle.dumps(value, protocol)


RECORD = np.dtype([("position", "f4", (2,)), ("inner", [("flag", "?")]), ("mass", "f8")], align=True)
RECORDS = np.array([((1, 2), (True,), 3), ((4, 5), (False,), 6)], RECORD)
GRID = np.arange(12, dtype=np.int16).reshape(3, 4)


@pytest.mark.parametrize("device", ["host", None])
@pytest.mark.parametrize("protocol", [2, 5])
def test_an_array_s_elements_are_pickled(device, protocol):
    views = "a", "a.T", "a[::-1, 1::2]", "a[:0]", "a[1, 2, ...]", "a[1, 2]", "np.broadcast_to(a[0], (2, 4))"
    ours = pk.asarray(GRID, device=device)
    for text in views:
        loaded = pickle.loads(pickle.dumps(eval(text, {"a": ours, "np": np}), protocol))
        want = eval(text, {"a": GRID, "np": np})
        np.testing.assert_array_equal(loaded.get(), want, strict=True)
        assert xp.isscalar(loaded) == np.isscalar(want) and loaded.device is pk.empty(0).device
    records = pickle.loads(pickle.dumps(pk.asarray(RECORDS, device=device), protocol))
    assert records.dtype == RECORD and (records.get() == RECORDS).all()


def test_elements_can_travel_out_of_band():
    buffers = []
    stream = pickle.dumps(pk.asarray(np.arange(1e4)), 5, buffer_callback=buffers.append)
    loaded = pickle.loads(stream, buffers=[bytes(each) for each in buffers])
    loaded[0] = 5
    assert len(stream) < 300 and loaded.get()[[0, -1]].tolist() == [5, 9999]


def test_arrays_that_the_first_release_stored_still_load():
    stored = pickle.loads((STORED / "arrays.pickle").read_bytes())
    assert stored.pop("device").kind == "host"
    want = {"grid": GRID, "transposed": GRID.T, "scalar": np.complex64(1 + 2j), "records": RECORDS}
    assert stored.keys() == want.keys() and xp.isscalar(stored["scalar"])
    for name, array in stored.items():
        assert isinstance(array, pk.ndarray)
        np.testing.assert_array_equal(array.get(), want[name], strict=True)


def test_functions_that_the_first_release_stored_still_load():
    """They hold the bytecode of Python 3.11."""
    stored = (STORED / "functions.pickle").read_bytes()
    if sys.version_info[:2] != (3, 11):
        with pytest.raises(pickle.UnpicklingError, match="another version of Python"):
            pickle.loads(stored)
        return
    fill, total, plus = pickle.loads(stored)
    out = np.zeros(4, np.int32)
    fill(out)
    assert (out.tolist(), total(out), plus(1, 2).dtype) == ([0, 2, 4, 0], 6, np.float32)
    with pytest.raises(TypeError, match="int32"):
        fill(np.zeros(4))


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="they hold the bytecode of Python 3.11")
def test_stored_functions_find_globals_whose_modules_have_moved():
    public_names, grids, squares = pickle.loads((STORED / "globals.pickle").read_bytes())
    names = "prange pndrange local_array private_array round_up use kernel extern vectorize each_device eval"
    names += " config zeros profile load_package from_pyopencl"
    random = pk.random.stream, pk.random.Stream, pk.random.default_rng
    assert public_names() == (tuple(getattr(pk, name) for name in names.split()), random, xp.ufunc)
    want = np.mgrid[0:2, 0:2], np.r_[1:3, 7], np.c_[0:2, 2:4], np.hamming(1)
    with left_to_numpy():
        got = grids()
    assert [each.tolist() for each in got] == [each.tolist() for each in want]
    out = np.zeros(4, np.int32)
    squares(out)
    assert out.tolist() == [0, 2, 4, 10]


def test_public_functions_are_pickled_by_their_public_paths():
    functions = [each for name in dir(pk) if name[0] != "_" and inspect.isfunction(each := getattr(pk, name))]
    assert {pk.prange, pk.offload, pk.eval, pk.arange} <= set(functions)
    for each in [*functions, xp.mgrid]:
        stored = pickle.dumps(each)
        assert b"._" not in stored and pickle.loads(stored) is each


@pytest.mark.parametrize("value", [pk.task(lambda: 1), pk.devices()[-1], pk.zeros(1, device="host")])
def test_a_later_format_asks_for_an_upgrade(value):
    restore, (_, *rest) = copy.dispatch_table.get(type(value), lambda value: value.__reduce_ex__(5))(value)
    with pytest.raises(ValueError, match="format 99: upgrade pyker"):
        restore(99, *rest)
