"""A package gives what importing its file gives, or the compile is refused with the cure."""

import subprocess
import sys
import textwrap

import pytest

HEAD = """\
from dataclasses import dataclass
from typing import Literal
import numpy as np
import pyker as pk
from numpy.typing import NDArray
"""


class Project:
    """Each import has a process of its own, since these files change the process."""

    def __init__(self, folder):
        self.root = self.folder = folder

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))

    def python(self, *arguments):
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True, check=False)

    def compile(self, body, *flags):
        self.write("source.py", HEAD + textwrap.dedent(body))
        return self.python("-m", "pyker", "compile", self.folder / "source.py", "-o", "package", *flags)

    def answer(self, body, expression, *flags):
        """What `expression` prints, which must be the same with the file and with the package as `m`."""
        done = self.compile(body, *flags)
        assert done.returncode == 0, done.stderr
        source = ".".join([*self.folder.relative_to(self.root).parts, "source"])
        runs = [
            self.python("-c", f"import random, numpy as np, {name} as m; print({expression})")
            for name in (source, "package")
        ]
        assert [run.returncode for run in runs] == [0, 0], runs[0].stderr + runs[1].stderr
        assert runs[1].stdout == runs[0].stdout
        return runs[1].stdout.strip()

    def refusal(self, body, *flags):
        done = self.compile(body, *flags)
        assert (done.returncode, (self.root / "package").exists()) == (1, False), done.stdout + done.stderr
        return done.stderr


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def with_function(before, value, decorator="offload"):
    return f"{before}\n@pk.{decorator}\ndef f(x: float):\n    return {value}\n"


@pytest.mark.parametrize(
    ("before", "value", "decorator", "setting"),
    [
        ("np.random.seed(0)", "np.random.rand()", "jit", "generators"),
        ("import random\nrandom.seed(0)", "random.random()", "jit", "generators"),
        (
            "from numpy.random import rand, seed as s\ndef start(): s(0)\nstart()",
            "rand()",
            "jit",
            "generators",
        ),
        ("import seeding", "np.random.rand()", "offload", "generators"),
        ("np.seterr(divide='raise')", "np.float64(1) / x", "offload", "floating-point errors"),
        ("import warnings\nwarnings.simplefilter('error')", "np.float64(1) / x", "offload", "warnings"),
        ("np.set_printoptions(precision=2)", "f'{np.full(1, x)}'", "offload", "print options"),
        ("import os\nos.environ['SCALE'] = '2'", "os.getenv('SCALE')", "offload", None),
        ("import decimal\ndecimal.getcontext().prec = 2", "decimal.Decimal(x) / 3", "offload", None),
    ],
)
def test_a_function_that_depends_on_a_changed_setting_is_refused(project, before, value, decorator, setting):
    project.write("seeding.py", "import numpy\nnumpy.random.seed(0)\n")
    body = with_function(before, value, decorator)
    assert "--import" in project.refusal(body)
    error = project.refusal(body, "--import")
    assert (setting or "") in error
    assert 'if __name__ == "__main__":' in error


def test_the_refusal_shows_the_statement(project):
    body = with_function("np.random.seed(0)", "np.random.rand()", "jit")
    for flags in (), ("--import",):
        assert "source.py:6:" in project.refusal(body, *flags)


@pytest.mark.parametrize(
    ("before", "value", "flags"),
    [
        ("np.random.seed(0)\nsample = np.random.rand(3)", "x / 2", ()),
        ("np.random.seed(0)\nrng = np.random.default_rng(1)", "round(rng.random(), 1)", ("--import",)),
        ("if __name__ == '__main__':\n    np.random.seed(1)", "round(np.random.rand(), 1)", ()),
        ("rng = np.random.default_rng(1)", "round(np.random.rand(), 1)", ()),
        ("import warnings\nnp.seterr(all='ignore')\nwarnings.simplefilter('ignore', Warning)", "x / 2", ()),
        ("np.seterr(**np.seterr(all='raise'))", "x / 2", ("--import",)),
    ],
)
def test_settings_that_make_no_difference_are_accepted(project, before, value, flags):
    assert project.answer(with_function(before, value), "np.random.seed(0) or m.f(1.0)", *flags) == "0.5"


def test_another_name_for_a_global_generator_is_no_copy_of_it(project):
    body = with_function("import random\ndraw, other = random.random, np.random.rand", "draw() + other()")
    expression = "random.seed(0) or np.random.seed(0) or round(m.f(0.0), 4)"
    assert project.answer(body, expression) == "1.3932"


def test_strings_are_those_of_the_kernel_and_not_of_its_namesake(project):
    project.write("other.py", "\n" * 7 + "def pick(mode):\n    return mode == 'other'\n")
    body = """\
        import other
        @pk.task(
        )
        def pick(mode):
            return 1 if mode == "own" else 2
    """
    for flags in (), ("--import",):
        assert project.answer(body, "m.pick('own'), m.pick('other')", *flags) == "1 2"


USERS_OF_CONFIG = """
import config
@dataclass
class Point:
    x: int
@pk.task
def task(point: Point):
    return point.x * config.N
@pk.jit
def whole(x: int):
    return x * config.N
"""
BOTH_ANSWERS = "m.task(m.Point(1)), m.whole(1)"


@pytest.fixture
def two_configs(project):
    project.write("config.py", "N = 1")
    project.write("lib/config.py", "N = 5")
    return project


@pytest.mark.parametrize(
    "change",
    [
        "import sys\nsys.path.insert(0, 'lib')",
        "import sys as s\ns.path = ['lib', *s.path]",
        "from sys import path\npath.insert(0, 'lib')",
        "import sys\nif True:\n sys.path.insert(0, 'lib')\n sys.path.append('more')",
        "import sys\nif True:\n sys.path.insert(0, 'lib')\n import config",
        "import sys\nif False:\n import config\nsys.path.insert(0, 'lib')",
        "import sys\nsys.path.insert(0, 'lib')\nimport config\nsys.path.pop(0)",
    ],
)
def test_a_module_on_an_inserted_path_needs_import(two_configs, change):
    for name in "task", "whole":
        assert "--import" in two_configs.refusal(change + USERS_OF_CONFIG, "--only", name)
    assert two_configs.answer(change + USERS_OF_CONFIG, BOTH_ANSWERS, "--import") == "5 5"


@pytest.mark.parametrize(
    "change", ["import sys\nsys.path.append('lib')", "import sys\nimport config\nsys.path.insert(0, 'lib')"]
)
def test_a_module_that_the_path_cannot_hide_is_read(two_configs, change):
    for flags in (), ("--import",):
        assert two_configs.answer(change + USERS_OF_CONFIG, BOTH_ANSWERS, *flags) == "1 1"


def test_an_appended_path_hides_a_neighbour_in_a_package(project):
    project.write("lib/config.py", "N = 5")
    project.folder /= "inner"
    project.write("__init__.py", "")
    project.write("config.py", "N = 1")
    body = "import sys\nsys.path.append('lib')" + USERS_OF_CONFIG
    assert "--import" in project.refusal(body)
    assert project.answer(body, BOTH_ANSWERS, "--import") == "5 5"


def test_a_neighbour_in_a_package_does_not_hide_a_library(project):
    project.folder /= "inner"
    project.write("__init__.py", "")
    project.write("colorsys.py", "ONE_THIRD = 9")
    project.write("config.py", "N = 2")
    body = with_function("from colorsys import ONE_THIRD", "3 * ONE_THIRD", "jit")
    assert "--import" in project.refusal(body)
    assert project.answer(body, "m.f(0.0)", "--import") == "1.0"
    for flags in (), ("--import",):
        assert project.compile(with_function("import config", "config.N", "jit"), *flags).returncode == 0
        assert project.python("-c", "import package; print(package.f(0.0))").stdout == "2\n"


def test_vectorize_by_a_call(project):
    body = """
        STEP = 2
        def plain(x):
            return x + STEP
        shifted = pk.vectorize(lambda x: x + STEP)
        named = pk.vectorize(plain)
        added = pk.vectorize(["float32(float32, float32)"], identity=7)(lambda x, y: x + y)
        both = pk.vectorize("f->fd")(lambda x: (x, x))
    """
    expression = (
        "m.shifted(np.arange(2)), m.named(np.arange(2)), m.added(np.ones(1, 'i1'), 1).dtype, "
        "m.added.reduce(np.ones(0, 'f4')), *(each.dtype for each in m.both(np.ones(1, 'f4')))"
    )
    for flags in (), ("--import",):
        assert project.answer(body, expression, *flags) == "[2 3] [2 3] float32 7.0 float32 float64"


@pytest.mark.parametrize(
    ("default", "value"),
    [("np.full(2, 5.0)", "w[0]"), ("(np.full(2, 5.0), 1)", "w[0][0]"), ("Box(np.full(2, 5.0))", "w.a[0]")],
)
def test_a_default_is_carried_once_for_all_forms(project, default, value):
    body = f"""
        @dataclass
        class Box:
            a: NDArray[np.float64]
        @pk.task
        def get(sign: Literal["+", "-"], w={default}):
            return {value} if sign == "+" else -{value}
    """
    assert project.answer(body, "m.get('+'), m.get('-')") == "5.0 -5.0"


def test_a_change_reaches_a_view_of_a_view(project):
    before = "outer = None\nT = np.zeros(1)\ninner = T[:]\nouter = inner[:]\nT[0] = 5"
    body = with_function(before, "outer[0]", "jit")
    assert "--import" in project.refusal(body)
    assert project.answer(body, "m.f(0.0)", "--import") == "5.0"


def test_a_plain_kernel_does_not_read_a_module_that_the_path_hides(project):
    project.write("config.py", "N = 1")
    project.write("lib/config.py", "N = 5")
    body = """
        import sys
        sys.path.insert(0, "lib")
        import config
        @pk.task
        def get():
            return config.N
    """
    assert "--import" in project.refusal(body)
    assert project.answer(body, "m.get()", "--import") == "5"
    assert project.answer(body.replace("insert(0, ", "append("), "m.get()") == "1"


def test_a_generator_with_no_seed_is_not_frozen(project):
    body = with_function("RANDOM = np.random.default_rng(SEED)", "RANDOM.random()", "offload")
    assert "it has no seed" in project.refusal(body.replace("SEED", ""), "--import")
    assert project.answer(body.replace("SEED", hex(3**75)), "m.f(0.0)", "--import")


def test_a_method_of_a_plain_class_has_a_file_if_the_class_annotates_its_attributes(project):
    body = """
        class Field:
            values: pk.float64[:]
            def __init__(self):
                self.values = np.ones(3)
            @pk.jit
            def total(self):
                self.values *= 2
                return self.values.sum()
    """
    assert project.answer(body, "m.Field().total()", "--emit", "c") == "6.0"
    assert "global double* self_values" in (project.root / "package/Field_total.cl").read_text()


def test_two_classes_of_one_name_are_not_taken_for_each_other(project):
    body = """
        def made(sign):
            @dataclass
            class Point:
                x: float
                def signed(self):
                    return sign * self.x
            return Point
        Up, Down = made(1), made(-1)
        @pk.task
        def get(point: Up | Down):
            return point.signed()
    """
    assert "two classes that have one name" in project.refusal(body, "--import")


def test_the_rank_of_records_follows_from_the_kernels_own_uses(project):
    body = """
        POINT = np.dtype([("x", "f8")])
        @pk.task
        def of_grid(p: NDArray[POINT]):
            return p[0, 0]["x"]
        @pk.task
        def of_line(p: NDArray[POINT]):
            (x,) = p[0]
            return x
    """
    assert project.answer(body, "m.of_line(np.ones(1, [('x', 'f8')]))") == "1.0"
