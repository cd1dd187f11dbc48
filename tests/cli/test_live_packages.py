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


IN_ANOTHER_MODULE = [
    "import config\nconfig.N = 5",
    "import config as c\nc.N += 4",
    "import config\ndef tune(m): m.N = 5\ntune(config)",
    "import config\nvars(config).update(N=5)",
    "import config\nconfig.__dict__['N'] = 5",
    "import config, sys\nsys.modules['config'].N = 5",
    "__import__('config').N = 5",
    "import config\nexec('config.N = 5')",
]
HOLDER = "@dataclass\nclass P:\n x: int\n K = 1\nclass Q(P): pass\np = Q(0)\n"


@pytest.mark.parametrize(
    ("before", "value", "local"),
    [
        *(("import local, config", "config.N", change) for change in IN_ANOTHER_MODULE),
        *(("if 1: import local\nfrom config import N", "N", change) for change in IN_ANOTHER_MODULE[::3]),
        *(
            (HOLDER + change, "p.x + p.K", "")
            for change in ["p.x = 4", "q = p\nq.x += 4", "P.K = 5", "p.K = 5", "vars(p).update(x=4)"]
        ),
        ("N = 1\nfrom local import *", "N", "__all__ = []\nN = 5\n__all__.append('N')"),
        ("N = 1\nprint(N := 5)", "N", ""),
        ("it = iter(range(7))\nseen = 1 in it\nN = len(list(it))", "N", ""),
        ("T = np.zeros(1)\nput = T.fill\nput(5)", "T[0]", ""),
        ("T = np.zeros(1)\nboth = (T, 1)\nT[0] = 5", "both[0][0]", ""),
        ("T = np.zeros(1)\n_ = T.fill(5)", "T[0]", ""),
        ("T = np.zeros(1)\ndef note(f):\n T[0] = 5\n@note\ndef other(): pass", "T[0]", ""),
        ("T = np.zeros(1)\nclass Filler:\n T[0] = 5", "T[0]", ""),
        ("import local\nfrom config import T", "T[0]", "from config import T as U\nU += 5"),
    ],
)
def test_a_change_is_seen_or_refused(project, before, value, local):
    (project.folder / "config.py").write_text("import numpy\nN = 1\nT = numpy.zeros(1)\n")
    (project.folder / "local.py").write_text(local)
    done = project.compile(f"{before}\n@pk.task\ndef read():\n    return {value}\n")
    if done.returncode == 0:
        assert importlib.import_module(project.package.name).read() == 5
    else:
        assert (done.returncode, "--import" in done.stderr) == (1, True), done.stderr


@pytest.mark.parametrize(
    "before",
    [
        "class C:\n W = np.zeros(1)\nfor i in [0]: C.W[i] = 5\ndef read(): return C.W[0]",
        "class C:\n options = {'g': 1}\nC.options['g'] = 5\ndef read(): return C.options['g']",
        "class C:\n W = np.loadtxt(__file__ + '.txt')\ndef read(): return C.W[1]",
        "class C:\n def g(): return 1\ndef other(): return 5\nC.g = other\ndef read(): return C.g()",
        "@dataclass\nclass C:\n g: int = 5\nC.g = 1\ndef read(): return C().g * C.g",
        "def read(w=np.zeros(1)): return w[0]\nread.__defaults__[0][0] = 5",
        "G = 5\ndef read(g=G): return g\nG = 1",
        "L = []\ndef note(f):\n L.append(1)\n return f\n@note\ndef read(): return len(L) + 4",
        "import sys\nsys.path.insert(0, __file__ + '.lib')\nfrom elsewhere import read",
    ],
)
def test_a_function_is_carried_as_the_import_left_it(project, before):
    numbers_file, library = (
        project.folder / f"{project.name}.py.txt",
        project.folder / f"{project.name}.py.lib",
    )
    numbers_file.write_text("1 5")
    library.mkdir()
    (library / "elsewhere.py").write_text("def read(): return 5")
    done = project.compile(f"{before}\n@pk.jit\ndef whole():\n    return read()\n", "--import")
    assert done.returncode == 0, done.stderr
    numbers_file.unlink()
    assert importlib.import_module(project.package.name).whole() == 5


def test_a_launcher_refuses_a_class_that_is_not_as_it_was_compiled(project):
    source, package = project.load("""
        @dataclass
        class G:
            x: float
            c = 2

        @pk.task
        def get(g: G, w: pk.float64[:] | None = None):
            return g.x * g.c
    """)
    g = source.G(1.0)
    assert package.get(g) == package.get(g, np.zeros(1)) == 2
    g.c = 7
    with pytest.raises(TypeError, match=r"g\.c == 2"):
        package.get(g)
