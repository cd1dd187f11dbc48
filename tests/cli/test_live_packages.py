"""Packages of what the file's text alone cannot describe: each launcher gives what the import gives."""

import copy
import importlib
import itertools
import subprocess
import sys
import textwrap

import numpy as np
import pyker as pk
import pytest

HEAD = """\
import enum
from dataclasses import dataclass
from typing import Literal, NamedTuple
import numpy as np
import pyker as pk
from numpy.typing import NDArray
from pyker import bind, clrt, kernel
"""
numbers = itertools.count()


class Project:
    def __init__(self, folder):
        self.folder, self.name = folder, f"live_{next(numbers)}"
        self.package = folder / f"{self.name}_cl"

    def compile(self, body, *flags):
        source = self.folder / f"{self.name}.py"
        source.write_text(HEAD + textwrap.dedent(body))
        command = [sys.executable, "-m", "pyker", "compile", source, *flags]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def load(self, body, *flags):
        """The file's own module, and the package, which must not need the file."""
        done = self.compile(body, *flags)
        assert done.returncode == 0, done.stderr
        importlib.invalidate_caches()
        source = importlib.import_module(self.name)
        del sys.modules[self.name]
        return source, importlib.import_module(self.package.name)

    def refusal(self, body, *flags):
        done = self.compile(body, *flags)
        assert (done.returncode, self.package.exists()) == (1, False), done.stdout + done.stderr
        return done.stderr


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    return Project(tmp_path)


def assert_alike(modules, name, *args, **kwargs):
    for device in "native", "cpu":
        outcomes = []
        for module in modules:
            own = copy.deepcopy(args)
            with pk.use(device):
                result = getattr(module, name)(*own, **kwargs)
            outcomes.append([result, *(each for each in own if isinstance(each, np.ndarray))])
        np.testing.assert_equal(outcomes[1], outcomes[0])
    assert outcomes[0][0] is not None or not np.array_equal(outcomes[0][1], args[0])


def test_classes_tuples_and_methods(project):
    source, package = modules = project.load("""
        class Span(NamedTuple):
            low: float
            high: float

        @dataclass
        class Gas:
            gamma: float
            span: Span
            weights: NDArray[np.float64]

            def clip(self, value):
                return min(max(value, self.span.low), self.span.high)

            @kernel
            @bind("global_work_size", "len(e)")
            def scale(self, e: pk.float64[:]):
                e[clrt.get_global_id(0)] *= self.gamma

        @kernel
        @bind("global_work_size", lambda e: len(e))
        def pressure(e, gas: Gas, shift: tuple[int, float] = (1, 0.5)):
            i = clrt.get_global_id(0)
            e[i] = gas.clip(e[i] * gas.gamma) * gas.weights[i, shift[0]] + shift[1]
    """)
    e, weights = np.arange(5.0), np.arange(10.0).reshape(5, 2)
    for maker in modules:
        gas = maker.Gas(1.4, maker.Span(1.0, 4.0), weights)
        assert_alike(modules, "pressure", e, gas)
    assert_alike(modules, "pressure", e.astype("f4"), gas, (0, 2.0))
    package.Gas_scale(gas, e)
    assert e[1] == 1.4
    with pytest.raises(TypeError, match="compiled only for"):
        package.pressure(e, source.Span(1.0, 2.0))


def test_records_vectors_and_complex_numbers(project):
    source, package = modules = project.load("""
        Grain = np.dtype([("place", pk.float3), ("mass", "f8")])

        @kernel
        @bind("global_work_size", "len(grains)")
        def move(grains: NDArray[Grain], by: pk.float4[:], turn: complex):
            i = clrt.get_global_id(0)
            grains[i]["place"] += by[i].xyz
            grains[i]["mass"] += abs(turn * turn)
    """)
    grains, by = np.ones(6, source.Grain), np.arange(24, dtype="f4").reshape(6, 4)
    assert_alike(modules, "move", grains, by, 1 + 2j)
    assert_alike(modules, "move", grains, by, 3)
    on_device = pk.asarray(grains)
    package.move(on_device, by, 2j)
    assert on_device.get()["mass"].tolist() == [5] * 6
    with pytest.raises(TypeError):
        package.move(grains, by[:, :3], 1j)


def test_strings_none_and_enums(project):
    modules = project.load(
        """
        class Order(enum.IntEnum):
            SECOND = 2

        @kernel
        @bind("global_work_size", "len(a)")
        def change(a: pk.float64[:], mode, sign: Literal["+", "-"] = "+", w=None):
            i = clrt.get_global_id(0)
            value = a[i] ** Order.SECOND.value if mode == "square" else a[i] + 7
            if w is not None:
                value *= w[i]
            a[i] = value if sign == "+" else -value
    """,
        "--dtype",
        "float64",
    )
    a = np.arange(4.0)
    for mode, sign, w in itertools.product(["square", "other"], "+-", [None, a + 1]):
        assert_alike(modules, "change", a, mode, sign, w)
    with pytest.raises(TypeError):
        modules[1].change(a, "square", "*")


TABLES = """
    SMALL = np.array([1 / 6, np.inf, -0.0])
    LARGE = np.sqrt(np.arange(200.0)).reshape(100, 2)
    raise_if_run = 1

    @pk.task
    def look(i: int):
        return SMALL[i], LARGE[i, 1]
"""


def test_tables_are_copied_and_the_output_is_reproducible(project):
    assert_alike(project.load(TABLES), "look", 1)
    assert project.compile(TABLES, "--up-to-date").returncode == 0
    assert project.compile(TABLES).returncode == 0
    assert not any(str(project.folder) in str(file.read_bytes()) for file in project.package.glob("*.*"))


def test_the_file_is_not_run_without_import(project):
    body = TABLES + "    open(__file__ + '.ran', 'w')\n    print('ran')\n    raise SystemExit(3)\n"
    done = project.compile(body)
    assert (done.returncode, "ran" in done.stdout.split(), list(project.folder.glob("*.ran"))) == (
        0,
        False,
        [],
    )


@pytest.mark.parametrize(
    "change",
    [
        "T[0] = 5",
        "def fill(): T[:] = 5\nfill()",
        "view = T[:1]\nview += 5",
        "np.add(T, 5, out=T)",
        "def make(): return np.full(2, 5.0)\nT = make()",
        "if len(T): T = T + 5",
        "def bump():\n    global T\n    T = T + 5\nbump()",
        "other = np.zeros(2)\nT = other\nother.fill(5)",
        "globals()['T'] = T + 5",
    ],
)
def test_what_only_running_tells_needs_import(project, change):
    body = f"T = np.zeros(2)\n{change}\n@pk.task\ndef first():\n    return T[0]\n"
    assert "--import" in project.refusal(body)
    assert project.load(body, "--import")[1].first() == 5


def test_a_kernel_cannot_write_to_a_table(project):
    assert "cannot write" in project.refusal("T = np.zeros(2)\n@pk.task\ndef put():\n    T[0] = 1\n")


def test_factories_need_import_or_are_left_out_by_name(project):
    body = """
        def make(factor):
            @pk.task
            def times(x: float):
                return x * factor
            @pk.jit(fastmath={"contract"})
            def whole(a, extra=factor):
                return a * factor + extra
            return times, whole

        triple, whole = make(3)

        @pk.task
        def plain(x: float):
            return x
    """
    assert "--import" in project.refusal(body)
    assert project.compile(body, "--only", "plain").returncode == 0
    assert project.compile(body, "--only", "absent").returncode == 2
    modules = project.load(body, "--import")
    assert_alike(modules, "triple", 2.0)
    assert_alike(modules, "whole", np.arange(3.0))


def test_whole_offloaded_and_vectorized_functions(project):
    (project.folder / f"{project.name}_settings.py").write_text(
        "RATE = 0.25\ndef twice(x):\n    return 2 * x\n"
    )
    modules = project.load(f"""
        import time
        import {project.name}_settings as settings
        WEIGHTS = np.array([1.0, 2.0, 3.0])

        @pk.vectorize
        def soft(x):
            return x / (1 + abs(x))

        @pk.jit
        def smooth(u, steps):
            for _ in range(steps):
                u[1:-1] += settings.RATE * (u[2:] + u[:-2] - settings.twice(u[1:-1]))
            return u.max() * WEIGHTS[steps]

        @pk.offload
        def shift(a: pk.float64[:], b: pk.float64[:]):
            time.sleep(0)
            for i in pk.prange(len(a)):
                a[i] = b[i] + 1
    """)
    u = np.arange(9.0) ** 2
    assert_alike(modules, "smooth", u, 2)
    assert_alike(modules, "shift", u, u + 1)
    assert_alike(modules, "soft", u)
    assert sorted(file.name for file in project.package.glob("*.cl")) == ["shift_loop1.cl", "smooth.cl"]
    with pytest.raises(IndexError):
        modules[1].smooth(u, 3)


def test_a_whole_function_that_cannot_be_compiled_is_an_error(project):
    assert "try" in project.refusal(
        "@pk.jit\ndef f(a):\n    try:\n        return a[0]\n    finally:\n        pass\n"
    )


def test_newer_syntax_elsewhere_is_accepted(project):
    done = project.compile(
        TABLES
        + "    def other[T: int = bool, *Ts = *tuple[int]](x: T):\n        return t'{x}'\n"
        + "    type A[T = int] = list[T]\n"
    )
    assert done.returncode == 0, done.stderr
